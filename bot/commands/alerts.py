"""`alert:` sets an alert. Said by a schedule, or for a new table version, it checks that alert."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from bot.answer.quiet import reading_notices
from bot.channel.channel import Channel
from bot.channel.fence import Overtaken
from bot.channel.thread import Thread
from bot.commands.command import Command, Item
from bot.errors import Refused, StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Offer
from bot.pins.alerts import (
    Alert,
    Line,
    State,
    alert_entries,
    alert_key,
    alert_records,
    is_for_a_version,
    kind_of_doubt,
    read_line,
    tables_fingerprint,
)
from bot.pins.drift import ROW_COUNT
from bot.pins.fetching import NotFetched, fetch_inputs
from bot.pins.fit import is_candidate, misfits, resembles
from bot.pins.matching import DoesNotFit
from bot.pins.pin import Pin, commit_if_pinned, find_pin, key_of, pin_records
from bot.pins.readings import NotAReading, Reading, read_against
from bot.pins.rerun import PinRun, run_on_stored, show_run
from bot.pins.schedules import Schedule, only_checks, schedule_records
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown

_SECONDS_TO_SPARE = 2
"""A check ends before its turn would, so that it can say which alert it was."""
_SILENCE = Answer(text="", is_silent=True)


@dataclass(frozen=True)
class _Check:
    tables: str
    run: PinRun | None = None
    reading: Reading | None = None
    fault: ThreadsheetError | None = None
    """Why there is no reading."""
    warnings: Sequence[str] = ()
    """What may keep the result from crossing the line when it should."""

    def applied_to(self, alert: Alert, told: State) -> Alert:
        is_crossed = self.reading.is_crossed if self.reading else told.is_crossed
        doubts = told.doubts.union(map(kind_of_doubt, () if is_crossed else self.warnings))
        state = State(is_crossed=is_crossed, is_blind=not self.reading, doubts=doubts)
        down = self.fault.feeds if isinstance(self.fault, NotFetched) else ()
        return alert.model_copy(update={"state": state, "tables": self.tables, "down": down})

    @property
    def why(self) -> str:
        return self.fault.why if isinstance(self.fault, DoesNotFit) else str(self.fault)


async def alert(turn: Turn, text: str) -> Answer:
    if turn.question.is_scheduled:
        return await _check_again(turn)
    question, (pin, words) = turn.question, await find_pin(turn.channel, text)
    line, alerts = read_line(words), await alert_records(turn.channel).all()
    old = alerts.get(alert_key(pin.name, line, question.author))
    if not old and len(alerts) >= (limit := turn.settings.max_alerts):
        raise Refused(f"A channel can have {limit} alerts (THREADSHEET_MAX_ALERTS). Say `forget: alert NAME` first.")
    check = await _check(turn, pin, line)
    if isinstance(check.fault, NotAReading):
        raise Refused(f"I set no alert on {markdown.code(pin.name)}. {check.why}")
    place = {"author": question.author, "place": question.place, "is_direct": question.is_direct}
    new = check.applied_to(Alert(pin=pin.name, line=line, is_posted=question.is_queued, **place), State())
    if not await commit_if_pinned(turn.channel, pin.key, pin, alert_entries(turn.channel, new)):
        raise ThreadsheetError(f"Someone changed {markdown.code(pin.name)} at the same moment. Try again.")
    schedule = await schedule_records(turn.channel).get(pin.key)
    now = f"Now it {check.reading.words}." if check.reading else f"I can't check it now. {check.why}"
    is_unfetched = new.is_posted and not schedule and any(one.feed for one in pin.inputs)
    return Answer(
        text=f"{_promise(new, old)} {now}\n\n{_when(new, schedule, is_unfetched=is_unfetched)}",
        sources=tuple(table.source for table in check.run.tables) if check.run and check.reading else (),
        notices=tuple(check.warnings),
        offers=(Offer(label="Check every hour", text=f"schedule: {pin.name} every hour"),) if is_unfetched else (),
        changes=(f"{'replaced' if old else 'added'} alert {pin.name}",),
    )


def _promise(new: Alert, old: Alert | None) -> str:
    name = f"**{markdown.escape(new.pin)}**"
    instead = f", in place of {old.line}" if old and old.line != new.line else ""
    if not new.is_posted:
        return f"I noted an alert on {name}, {new.line}{instead}."
    crosses = "has any row" if new.line.side == "on any row" else f"goes {new.line}"
    return f"I'll mention you here when {name} {crosses}{instead}, when that ends, and if I can't check."


def _when(new: Alert, schedule: Schedule | None, *, is_unfetched: bool) -> str:
    if not new.is_posted:
        return "Nothing will be posted: alerts post only in Slack and Discord. Here, say this again to check it."
    when = "I check it whenever its tables get a new version"
    if schedule:
        when += f", and {markdown.escape(str(schedule.timetable))}"
        when += ", in place of the hourly posts" if only_checks(schedule, [new]) else ""
    elif is_unfetched:
        when += f". I won't fetch them unasked until you say {markdown.code(f'schedule: {new.pin} every hour')}"
    return f"{when}. To end it, say {markdown.code(f'forget: alert {new.pin}')}."


async def _check_again(turn: Turn) -> Answer:
    """Posts only what changes the state. Of two checks at once, the one that stores it second starts again."""
    question, records = turn.question, alert_records(turn.channel)
    own = (one for one in (await records.all()).values() if one.author.id == question.author.id)
    key = next((one.key for one in own if one.command == question.text), "")
    while True:
        old, as_read = await records.read(key)
        if not old or not (pin := await pin_records(turn.channel).get(key_of(old.pin))):
            return _SILENCE
        # A fetch for each new version would never end on a source that always differs.
        only = (*old.down, *await _expired_links(turn.channel, pin)) if is_for_a_version(question) else None
        check = await _check(turn, pin, old.line, only)
        told = old.before if old.changed_by == question.id else old.state
        new = check.applied_to(old, told)
        if new.state != told:
            new = new.model_copy(update={"changed_by": question.id, "before": told})
        if await turn.channel.store.commit([records.entry(key, new)], expect=[as_read]):
            return await _post(turn, new, told, check) if new.state != told else _SILENCE


async def _expired_links(channel: Channel, pin: Pin) -> list[str]:
    """Retention takes a link's table and keeps the link."""
    fetched = (await channel.tables.all()).latest_fetches
    return [one.feed for one in pin.inputs if one.feed and not one.query and one.feed not in fetched]


async def _post(turn: Turn, now: Alert, told: State, check: _Check) -> Answer:
    name = f"**{markdown.escape(now.pin)}**"
    if not (check.run and check.reading):
        text = f"I can't check the alert on {name} ({now.line}). {check.why} I'll say when I can check it again."
        return Answer(status="failed", text=text, mentions_asker=True)
    if now.state.is_crossed != told.is_crossed:
        opening = "Alert" if now.state.is_crossed else "Cleared"
    else:
        opening = "I can check the alert again" if told.is_blind else "Check the warning below"
    answer = await show_run(turn, check.run)
    text, notices = f"{opening}: {name} {check.reading.words}.\n\n{answer.text}", (*check.warnings, *answer.notices)
    return answer.model_copy(update={"text": text, "notices": notices, "mentions_asker": True})


async def _check(turn: Turn, pin: Pin, line: Line, only: Collection[str] | None = None) -> _Check:
    tables, run = "", None
    try:
        async with asyncio.timeout_at(turn.clock.deadline - _SECONDS_TO_SPARE):
            try:
                await fetch_inputs(turn, pin, (), only)
            finally:
                tables = tables_fingerprint(pin, stored := await turn.channel.tables.all())
            run = await run_on_stored(turn, pin, ())
            if not run.steps[-1].ok:
                raise ThreadsheetError(f"Its code failed. {markdown.code(f'run: {pin.name}')} shows how.")
            _require_newest(pin, run.tables, stored)
            return _Check(tables, run, read_against(line, run.shown[-1]), warnings=_warnings(run))
    except (StoreUnavailable, Overtaken):
        raise
    except ThreadsheetError as error:
        return _Check(tables, run, fault=error)
    except TimeoutError:
        return _Check(tables, fault=ThreadsheetError("It took too long (THREADSHEET_TURN_SECONDS)."))


def _warnings(run: PinRun) -> list[str]:
    """Those that `run:` would show, less what every run says, and a table's ordinary growth."""
    inputs = list(zip(run.pin.inputs, run.tables, strict=True))
    has_shrunk = any(table.rows < wanted.rows for wanted, table in inputs)
    own = (one for one in run.notices if one not in run.pin.cautions and (has_shrunk or not one.startswith(ROW_COUNT)))
    readings = reading_notices((), run.tables, Thread("", ()), run.steps, is_card=False)
    used = (column for wanted, table in inputs for column in table.columns if column.name in wanted.needs)
    hidden = (column.name for column in used if column.is_hidden)
    return [
        *own,
        *(one.text for one in readings if one.could_matter),
        *(f'The code uses "{name}", which is hidden, so a test of its values matches no row.' for name in hidden),
    ]


def _require_newest(pin: Pin, tables: Sequence[Table], stored: Sequence[Table]) -> None:
    """A run may fall back on last week's file and say so. An alert that did would keep silent about this week's."""
    for wanted, chosen in zip(pin.inputs, tables, strict=True):
        alike = [table for table in stored if is_candidate(wanted, table) and resembles(wanted, table)]
        newest = max((table.origin.at for table in alike), default=0)
        faults = [(table, misfits(wanted, table)) for table in alike if table.origin.at == newest > chosen.origin.at]
        if faults and all(own for _, own in faults):
            raise DoesNotFit(pin, f"In the newer {markdown.code(faults[0][0].label)}, {'; '.join(faults[0][1])}.")


async def items(channel: Channel) -> list[Item]:
    records = alert_records(channel)
    return [
        Item("alert", one.pin, one.author.id, partial(records.delete, key), (f"{one.pin} {one.line}",), "pin")
        for key, one in (await records.all()).items()
    ]


_SUMMARY = "mentions you when a pin crosses that line. Also `below 500`, or `on any row`."
COMMANDS = [Command("alert: NAME above 500", _SUMMARY, alert, button="Set alert")]
