"""Checks an alert: runs its pin, holds the result against its line, and words what has changed."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.channel.baselines import Baseline, baseline_records
from bot.channel.fence import Overtaken
from bot.channel.thread import Thread
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Check
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import sentences
from bot.pins.alerts import Alert, State, alert_records, tables_fingerprint
from bot.pins.fetching import NotFetched, expired_feeds, fetch_inputs, follow_inputs
from bot.pins.matching import DoesNotFit, Held
from bot.pins.pin import Pin, digest_of, key_of, pin_records
from bot.pins.readings import Reading, read_against
from bot.pins.reliance import hidden_tests
from bot.pins.rerun import PinRun, run_on_stored, show_run
from bot.runtime.bearing import reading_notices
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import first_few

_SECONDS_TO_SPARE = 2
"""A check ends before its turn would, so that it can say which alert it was."""
_SILENCE = Answer(text="", is_silent=True)
_ORDINARY = {NoticeKind.ROWS_GREW, NoticeKind.ISSUES_COMPARED, NoticeKind.VALUE_GONE}
_LOSE_CELLS = {NoticeKind.BAD_CELLS, NoticeKind.ERRORS, NoticeKind.ERROR_CELLS}
_FEW_ROWS = 20
"""A shorter list, such as one of open incidents, may well shrink by a third."""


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
    baseline: Baseline | None = None
    """For a line that watches for a change, what later results are compared with."""

    def applied_to(self, alert: Alert) -> Alert:
        """The alert as it is once the channel has been told."""
        told, down = alert.state, self.fault.feeds if isinstance(self.fault, NotFetched) else ()
        fields: dict[str, object] = {"tables": self.tables, "down": down, "is_refused": False}
        if not (self.run and self.reading):
            return alert.model_copy(
                update=fields | {"state": told.model_copy(update={"is_blind": True, "is_unsure": False})}
            )
        doubts = _subjects(self.warnings, self.run.tables)
        # What was told of a column is remembered until that column has no warning at all.
        doubts |= {old for old in told.doubts if any(_same_column(old, new) for new in doubts)}
        state = State(
            is_crossed=self.reading.is_crossed and alert.line.side != "changes by",
            doubts=doubts,
            rows=frozenset(self.reading.rows),
            total_rows=self.reading.total_rows,
        )
        sizes = tuple(table.rows for table in self.run.tables)
        return alert.model_copy(update=fields | {"state": state, "sizes": sizes, "lost_cells": _lost(self.warnings)})

    @property
    def why(self) -> str:
        return self.fault.why if isinstance(self.fault, DoesNotFit) else str(self.fault)


async def check_again(turn: Turn, asked: Check) -> Answer:
    """Gives a post only for news. The alert takes that in when it has been delivered, and anything else at once."""
    records = alert_records(turn.channel)
    old, as_read = await records.read(asked.alert)
    if not old or not (pin := await pin_records(turn.channel).get(key_of(old.pin))):
        return _SILENCE
    # A fetch for each new version would never end on a source that always differs.
    only = (*old.down, *(one.key for one in await expired_feeds(turn.channel, pin))) if asked.is_for_a_version else None
    baselines = baseline_records(turn.channel)
    check = await check_pin(turn, pin, old, only, before := await baselines.get(asked.alert))
    new = check.applied_to(old)
    opening = _opening(old.state, new.state, check) or ("Changes count anew" if check.baseline and not before else "")
    if not opening:
        moved = [baselines.entry(asked.alert, check.baseline)] if check.baseline else []
        await turn.channel.store.commit([records.entry(asked.alert, new), *moved], expect=[as_read])
        return _SILENCE
    told = new.model_dump(mode="json", include={"line", "state", "tables", "down", "sizes", "lost_cells", "is_refused"})
    told |= {"baseline": check.baseline.model_dump(mode="json")} if check.baseline else {}
    return (await _post(turn, old, opening, check)).model_copy(update={"told": told, "mentions_asker": True})


def _opening(told: State, now: State, check: Checked) -> str:
    """The first words of the post. Empty if there is no news: a warning that has gone is none."""
    if not check.reading:
        return "I can't check the alert" if not told.is_blind or told.is_unsure else ""
    has_more = now.total_rows > told.total_rows or (told.rows is not None and not told.rows >= (now.rows or set()))
    if check.reading.is_crossed and (not told.is_crossed or has_more):
        return "Alert"
    if told.is_crossed and not now.is_crossed:
        return "Cleared"
    if told.is_blind:
        return "I can check the alert again"
    if not now.is_crossed and not now.doubts <= told.doubts:
        return "Check the warning below"
    return "Still past the line" if told.is_unsure and now.is_crossed else ""


async def _post(turn: Turn, alert: Alert, opening: str, check: Checked) -> Answer:
    name, told = f"**{markdown.escape(alert.pin)}**", alert.state
    if not (check.run and check.reading):
        text = (
            f"{opening} on {name} ({markdown.escape(str(alert.line))}). {check.why} I'll say when I can check it again."
        )
        return Answer(status="failed", text=text, offers=(check.fault.offer,) if isinstance(check.fault, Held) else ())
    new = [label for row, label in check.reading.rows.items() if told.is_crossed and row not in (told.rows or {row})]
    answer = await show_run(turn, check.run)
    headline = f"{opening}: {name} {check.reading.words}." + (f" New: {first_few(new, 5)}." if new else "")
    return answer.model_copy(
        update={"text": f"{headline}\n\n{answer.text}".strip(), "notices": (*check.warnings, *answer.notices)}
    )


async def check_pin(
    turn: Turn, pin: Pin, alert: Alert, only: Collection[str] | None = None, before: Baseline | None = None
) -> Checked:
    tables, run, code = "", None, digest_of(*(cell.code for cell in pin.cells))
    before = before if before and before.code == code else Baseline(code=code)
    try:
        async with asyncio.timeout_at(turn.clock.deadline - _SECONDS_TO_SPARE):
            try:
                await fetch_inputs(turn, pin, (), only)
                await follow_inputs(turn, pin)
            finally:
                tables = tables_fingerprint(pin, await turn.channel.tables.current(), turn.unread)
            run = await run_on_stored(turn, pin, (), rows=alert.sizes if len(alert.sizes) == len(pin.inputs) else ())
            if not run.steps[-1].ok:
                raise ThreadsheetError(f"Its code failed. {markdown.code(f'run: {pin.name}')} shows how.")
            reading, warnings = read_against(alert.line, run.shown[-1], before.numbers), _warnings(run)
            if alert.state.is_crossed and not reading.is_crossed and (doubts := _against_clearing(warnings, alert)):
                again = f"To accept that, set the alert again: {markdown.code(alert.command)}."
                raise ThreadsheetError(f"{markdown.escape(' '.join(sentences(doubts)[:3]))} {again}")
            baseline = before.moved_to(reading.numbers, run.tables) if reading.numbers else None
            return Checked(tables, run, reading, warnings=warnings, baseline=baseline)
    except (StoreUnavailable, Overtaken):
        raise
    except ThreadsheetError as error:
        return Checked(tables, run, fault=error)
    except TimeoutError:
        return Checked(tables, fault=ThreadsheetError("It took too long (THREADSHEET_TURN_SECONDS)."))


def _warnings(run: PinRun) -> list[Notice]:
    """Those that `run:` would show, less what every run says, and what ordinary new data brings."""
    own = (notice for notice in run.notices if notice not in run.pin.cautions and notice.kind not in _ORDINARY)
    readings = reading_notices((), run.tables, Thread("", ()), run.steps, is_card=False)
    code, inputs = run.pin.code, zip(run.pin.inputs, run.tables, strict=True)
    hidden = (notice for wanted, table in inputs for notice in hidden_tests(wanted, table, code))
    return [*own, *(notice for notice in readings if notice.is_pressing), *hidden]


def _against_clearing(warnings: Sequence[Notice], alert: Alert) -> list[Notice]:
    """The warnings that could be the very reason why the result is no longer past the line."""
    kinds = _LOSE_CELLS if _lost(warnings) > alert.lost_cells else set()
    kinds = kinds | ({NoticeKind.ROWS_SHRANK} if max(alert.sizes, default=0) >= _FEW_ROWS else set())
    new = {NoticeKind.TESTS_HIDDEN, NoticeKind.PASSED_OVER, NoticeKind.COLUMNS_MOVED, NoticeKind.READ_UNLIKE_BEFORE}
    kinds |= {kind for kind in new if not any(f" {kind} " in told for told in alert.state.doubts)}
    return [notice for notice in warnings if notice.kind in kinds]


def _lost(warnings: Sequence[Notice]) -> int:
    return sum(notice.count for notice in warnings if notice.kind in _LOSE_CELLS)


def _subjects(warnings: Sequence[Notice], tables: Sequence[Table]) -> frozenset[str]:
    """Each warning's kind with each of its columns. That is the same when it comes again with other cells.

    A table of the run is known by its place, since next week's has another name.
    """
    places = {table.name: str(place) for place, table in enumerate(tables)}
    return frozenset(
        f"{places.get(table, table)} {notice.kind} {column}"
        for notice in warnings
        for table in notice.tables or [""]
        for column in notice.columns or [""]
    )


def _same_column(one: str, other: str) -> bool:
    return one.split(" ", 2)[::2] == other.split(" ", 2)[::2]
