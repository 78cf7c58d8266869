"""Notices that a pin's data ends before the period that it asks about. Its results would be zeros that mean nothing."""

from collections.abc import Sequence
from datetime import date

from bot.code.ageing import uses_today
from bot.following.coverage import gap_in_tables, gap_in_words
from bot.pins.matching import DoesNotFit
from bot.pins.pin import Pin
from bot.runtime.loading import load
from bot.sandbox.sandbox import Run
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.table import Queried, Table


def require_period_in_tables(pin: Pin, tables: Sequence[Table], probed: str, last_run: Run, today: date) -> None:
    """Raises DoesNotFit if the code counts from today, and the tables end before the period that it asks about."""
    if not any(uses_today(cell.code) for cell in pin.cells):
        return
    inputs = zip(pin.inputs, tables, strict=True)
    used = ((table, column) for wanted, table in inputs for column in table.columns if column.name in wanted.needs)
    if gap := gap_in_tables(used, probed, today, is_nothing=_is_nothing(last_run)):
        raise DoesNotFit(pin, gap)


def _is_nothing(run: Run) -> bool:
    cells = [one for row in run.result.rows for one in row if not isinstance(one, str)] if run.result else []
    values = [*cells, *(piece.value for line in run.lines for piece in line if not isinstance(piece, str))]
    return not any(values) and bool(values or (run.result and not run.result.rows))


async def require_period_in_sources(fetcher: Fetcher, pin: Pin, tables: Sequence[Table]) -> None:
    """Raises DoesNotFit if a query's database ends before its period. Its result has no dates that would show it."""
    for query in dict.fromkeys(table.origin.query for table in tables if isinstance(table.origin, Queried)):
        await load("bot.sources.databases.periods")
        from bot.sources.databases.periods import gap_in_source

        try:
            gap = await gap_in_source(fetcher, query)
        except Unreachable as error:
            raise DoesNotFit(pin, str(error)) from None
        if gap:
            raise DoesNotFit(pin, gap_in_words(query.source, *gap))
