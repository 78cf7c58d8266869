"""Notices that data ends before the period that code counts from today. Its results would be meaningless zeros."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta

from pydantic import TypeAdapter, ValidationError

from bot.code.ageing import uses_today
from bot.code.periods import probe_for
from bot.messages import Cell
from bot.tables.measures import Column
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import day_in_words

_LATE_DAYS = 3
_BOUNDS = TypeAdapter(list[tuple[str, date, date, bool]])


def probes_after(cells: Sequence[Cell]) -> list[Cell]:
    """The cell whose output `gap_in_tables` reads, if there is anything to find out."""
    code = probe_for([cell.code for cell in cells]) if any(uses_today(cell.code) for cell in cells) else ""
    probe = {"id": uuid.uuid4().hex, "code": code, "tables": {}, "files": {}}
    return [cells[-1].model_copy(update=probe)] if code else []


def gap_in_tables(used: Iterable[tuple[Table, Column]], probed: str, today: date, *, is_nothing: bool) -> str:
    """Says if the data ends before the code's bounds on its dates. With no bounds, an empty result is not trusted."""
    # Of the issues of one export, only the newest need reach the period.
    dated = ((table, column) for table, column in used if column.type in ("date", "datetime") and column.high)
    ends = sorted(((date.fromisoformat(str(one.high)[:10]), table, one) for table, one in dated), key=lambda e: e[0])
    bounds = []
    with suppress(ValidationError):
        bounds = _BOUNDS.validate_json(probed)
    for name, seen, start, is_after in bounds:
        # The code may have filtered its rows first, and a week without refunds is no gap in the data.
        whole = [end for end in ends if end[2].name == name and end[0] >= seen][:1] or ends[-1:]
        last, where, kind = next(((day, table.label, one.type) for day, table, one in whole), (seen, name, ""))
        is_ahead = start > today or (is_after and start == today)
        if not is_ahead and max(last, seen) < (start := start + timedelta(is_after and kind == "date")):
            return gap_in_words(where, max(last, seen), start)
    if ends and not bounds and is_nothing and ends[-1][0] < today - timedelta(_LATE_DAYS):
        return (
            f"Its result is empty, and the data in {markdown.code(ends[-1][1].label)} ends on "
            f"{day_in_words(ends[-1][0])}, which may be before the period asked about."
        )
    return ""


def gap_in_words(where: str, last: date, start: date) -> str:
    return (
        f"The data in {markdown.code(where)} ends on {day_in_words(last)}, before the period asked about, "
        f"which starts on {day_in_words(start)}."
    )
