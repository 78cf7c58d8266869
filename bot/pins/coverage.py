"""Notices that a pin's data ends before the period that it asks about. Its results would be zeros that mean nothing."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from pydantic import TypeAdapter, ValidationError

from bot.code.ageing import uses_today
from bot.code.periods import probe_for
from bot.pins.figures import day_in_words
from bot.pins.matching import DoesNotFit
from bot.pins.pin import Pin
from bot.runtime.loading import load
from bot.sandbox.sandbox import Run
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.measures import Column
from bot.tables.table import Queried, Table
from bot.text import markdown

_LATE_DAYS = 3
_BOUNDS = TypeAdapter(list[tuple[str, date, date, bool]])


class DataEnds(DoesNotFit):
    def __init__(self, pin: Pin, where: str, last: date, start: date) -> None:
        super().__init__(
            pin,
            f"The data in {markdown.code(where)} ends on {day_in_words(last)}, before the period asked about, "
            f"which starts on {day_in_words(start)}.",
        )


def probe_of(codes: Sequence[str]) -> str:
    """The cell whose output `require_period_in_tables` reads. Empty if there is nothing to find out."""
    return probe_for(codes) if any(map(uses_today, codes)) else ""


def require_period_in_tables(pin: Pin, tables: Sequence[Table], probed: str, last_run: Run, today: date) -> None:
    """Goes by the bounds that the code set on its dates. Where it shows none, a result of nothing is not trusted."""
    if not any(uses_today(cell.code) for cell in pin.cells):
        return
    # Of the issues of one export, only the newest need reach the period.
    ends = sorted(
        (
            (date.fromisoformat(str(column.high)[:10]), table, column)
            for wanted, table in zip(pin.inputs, tables, strict=True)
            for column in table.columns
            if column.type in ("date", "datetime") and column.high and column.name in wanted.needs
        ),
        key=lambda end: end[0],
    )
    bounds = []
    with suppress(ValidationError):
        bounds = _BOUNDS.validate_json(probed)
    for name, seen, start, is_after in bounds:
        # The code may have filtered its rows first, and a week without refunds is no gap in the data.
        whole = [end for end in ends if end[2].name == name and end[0] >= seen][:1] or ends[-1:]
        last, table, column = whole[0] if whole else (seen, tables[-1], None)
        is_ahead = start > today or (is_after and start == today)
        if not is_ahead and max(last, seen) < (start := _first_day(start, column, is_after=is_after)):
            raise DataEnds(pin, table.label, max(last, seen), start)
    if ends and not bounds and _is_nothing(last_run) and ends[-1][0] < today - timedelta(_LATE_DAYS):
        raise DoesNotFit(
            pin,
            f"Its result is empty, and the data in {markdown.code(ends[-1][1].label)} ends on "
            f"{day_in_words(ends[-1][0])}, which may be before the period asked about.",
        )


def _is_nothing(run: Run) -> bool:
    cells = [one for row in run.result.rows for one in row if not isinstance(one, str)] if run.result else []
    values = [*cells, *(piece.value for line in run.lines for piece in line if not isinstance(piece, str))]
    return not any(values) and bool(values or (run.result and not run.result.rows))


def _first_day(bound: date, column: Column | None, *, is_after: bool) -> date:
    return bound + timedelta(1) if is_after and column and column.type == "date" else bound


async def require_period_in_sources(fetcher: Fetcher, pin: Pin, tables: Sequence[Table]) -> None:
    """A query that counts from the clock leaves no dates to look at, so its database is asked."""
    for query in dict.fromkeys(table.origin.query for table in tables if isinstance(table.origin, Queried)):
        await load("bot.sources.databases.periods")
        from bot.sources.databases.periods import gap_in_source

        try:
            gap = await gap_in_source(fetcher, query)
        except Unreachable as error:
            raise DoesNotFit(pin, str(error)) from None
        if gap:
            raise DataEnds(pin, query.source, *gap)
