"""Checks an alert: runs its pin, holds the result against its line, and words what has changed."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.channel.channel import Channel
from bot.channel.fence import Overtaken
from bot.channel.thread import Thread
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Check
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.alerts import Alert, Line, State, alert_records, digest_of, tables_fingerprint
from bot.pins.fetching import NotFetched, fetch_inputs, follow_inputs
from bot.pins.matching import DoesNotFit
from bot.pins.pin import Pin, key_of, pin_records
from bot.pins.readings import Reading, read_against
from bot.pins.rerun import PinRun, run_on_stored, show_run
from bot.runtime.bearing import reading_notices
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown

_SECONDS_TO_SPARE = 2
"""A check ends before its turn would, so that it can say which alert it was."""
_SILENCE = Answer(text="", is_silent=True)


@dataclass(frozen=True)
class Checked:
    """What one check found."""

    tables: str
    run: PinRun | None = None
    reading: Reading | None = None
    fault: ThreadsheetError | None = None
    """Why there is no reading."""
    warnings: Sequence[Notice] = ()
    """What may keep the result from crossing the line when it should."""

    def applied_to(self, alert: Alert, told: State) -> Alert:
        is_crossed = self.reading.is_crossed if self.reading else told.is_crossed
        is_clear = self.run and self.reading and not is_crossed
        doubts = _subjects(self.warnings, self.run.tables) if self.run and is_clear else told.doubts
        # What was told of a column is remembered until that column has no warning at all.
        doubts |= {old for old in told.doubts if any(_same_column(old, new) for new in doubts)}
        state = State(is_crossed=is_crossed, is_blind=not self.reading, doubts=doubts)
        down = self.fault.feeds if isinstance(self.fault, NotFetched) else ()
        return alert.model_copy(update={"state": state, "tables": self.tables, "down": down})

    @property
    def why(self) -> str:
        return self.fault.why if isinstance(self.fault, DoesNotFit) else str(self.fault)


async def check_again(turn: Turn, asked: Check) -> Answer:
    """Posts only what changes the state. Of two checks at once, the one that stores it second starts again."""
    question, records = turn.question, alert_records(turn.channel)
    while True:
        old, as_read = await records.read(asked.alert)
        if not old or not (pin := await pin_records(turn.channel).get(key_of(old.pin))):
            return _SILENCE
        # A fetch for each new version would never end on a source that always differs.
        only = (*old.down, *await _expired_links(turn.channel, pin)) if asked.is_for_a_version else None
        check = await check_pin(turn, pin, old.line, only)
        told = old.before if old.changed_by == question.id else old.state
        new = check.applied_to(old, told)
        if is_news := new.state.is_news_after(told):
            new = new.model_copy(update={"changed_by": question.id, "before": told})
        if await turn.channel.store.commit([records.entry(asked.alert, new)], expect=[as_read]):
            return await _post(turn, new, told, check) if is_news else _SILENCE


async def _expired_links(channel: Channel, pin: Pin) -> list[str]:
    """Retention takes a link's table and keeps the link."""
    fetched = (await channel.tables.current()).latest_fetches
    return [one.feed for one in pin.inputs if one.feed and not one.query and one.feed not in fetched]


async def _post(turn: Turn, now: Alert, told: State, check: Checked) -> Answer:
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


async def check_pin(turn: Turn, pin: Pin, line: Line, only: Collection[str] | None = None) -> Checked:
    tables, run = "", None
    try:
        async with asyncio.timeout_at(turn.clock.deadline - _SECONDS_TO_SPARE):
            try:
                await fetch_inputs(turn, pin, (), only)
                await follow_inputs(turn, pin)
            finally:
                tables = tables_fingerprint(pin, await turn.channel.tables.current())
            run = await run_on_stored(turn, pin, ())
            if not run.steps[-1].ok:
                raise ThreadsheetError(f"Its code failed. {markdown.code(f'run: {pin.name}')} shows how.")
            return Checked(tables, run, read_against(line, run.shown[-1]), warnings=_warnings(run))
    except (StoreUnavailable, Overtaken):
        raise
    except ThreadsheetError as error:
        return Checked(tables, run, fault=error)
    except TimeoutError:
        return Checked(tables, fault=ThreadsheetError("It took too long (THREADSHEET_TURN_SECONDS)."))


def _warnings(run: PinRun) -> list[Notice]:
    """Those that `run:` would show, less what every run says, and a table's ordinary growth."""
    own = (
        notice
        for notice in run.notices
        if notice not in run.pin.cautions and notice.kind not in (NoticeKind.ROWS_GREW, NoticeKind.ISSUES_COMPARED)
    )
    readings = reading_notices((), run.tables, Thread("", ()), run.steps, is_card=False)
    hidden = (
        Notice(NoticeKind.TESTS_HIDDEN, tables=[table.name], columns=[column.name])
        for wanted, table in zip(run.pin.inputs, run.tables, strict=True)
        for column in table.columns
        if column.is_hidden and column.name in wanted.needs
    )
    return [*own, *(notice for notice in readings if notice.is_pressing), *hidden]


def _subjects(warnings: Sequence[Notice], tables: Sequence[Table]) -> frozenset[str]:
    """Each warning's kind with each of its columns. That is the same when it comes again with other cells.

    A table of the run is known by its place, since next week's has another name. A filter's value is in the pin's
    code, so each one that goes missing is a subject of its own.
    """
    places = {table.name: str(place) for place, table in enumerate(tables)}
    return frozenset(
        f"{places.get(table, table)} {notice.kind} {column}"
        + (f" {digest_of(*notice.values)}" if notice.kind in (NoticeKind.VALUE_GONE, NoticeKind.VALUE_RESPELT) else "")
        for notice in warnings
        for table in notice.tables or [""]
        for column in notice.columns or [""]
    )


def _same_column(one: str, other: str) -> bool:
    return one.split(" ", 2)[::2] == other.split(" ", 2)[::2]
