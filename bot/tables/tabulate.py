"""The stages from a grid of text to its typed tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bot.tables.choices import NO_CHOICES, Choices, header_key
from bot.tables.conversion.columns import column_notices, type_columns
from bot.tables.conversion.converted import Converted
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Grid
from bot.tables.layout.blocks import split_tables
from bot.tables.layout.naming import name_columns
from bot.tables.layout.totals import balance_notices, find_totals
from bot.tables.layout.trimming import LOOK, cut_comments, cut_header, cut_notes, cut_repeated_header, cut_rule
from bot.tables.sheet import Sheet
from bot.tables.wording import rows_named


def tabulate(grid: Grid, said: Choices, remembered: Mapping[str, Choices]) -> list[Sheet]:
    """`said` is about this file. `remembered` is what was said about earlier ones, by header."""
    grid = grid.where(grid.filled())
    if not len(grid):
        return []
    choices, notices = _choices_for(grid, said, remembered)
    header_rows = choices.header_rows.get(grid.name or "")
    blocks = [grid] if grid.is_records or header_rows is not None else split_tables(grid)
    if len(blocks) > 1:
        notices.append(f"There are {len(blocks)} tables here, and each is read by itself.")
    return [_table(block, choices, header_rows, [*grid.notices, *notices]) for block in blocks]


def _table(grid: Grid, choices: Choices, header_rows: Sequence[int] | None, notices: list[str]) -> Sheet:
    if grid.is_records:
        header, body = grid.between(0, 1), grid.between(1, len(grid))
    else:
        header, body, above = cut_header(grid, header_rows)
        body, rule = cut_rule(body)
        body, repeats = cut_repeated_header(header, body)
        body, comments = cut_comments(body)
        body, below = cut_notes(body)
        notices += [*above, *rule, *repeats, *comments, *below, *balance_notices(body)]
    names, body, renamed = name_columns(header, body)
    columns = type_columns(names, body, choices)
    if not (choices.keep_totals or grid.is_records):
        totals = find_totals([column.values for column in columns], body)
        columns = _without_rows(totals.indexes, names, columns, body, choices) if totals.indexes else columns
        notices += totals.notices
    table = pa.table([column.values for column in columns], names=names)
    key = header_key(header.rows(0, 1)[0]) if len(header) else ""
    return Sheet(table, grid.name, (*notices, *renamed, *column_notices(names, columns)), key, choices)


def _without_rows(
    places: Sequence[int], names: list[str], columns: list[Converted], body: Grid, choices: Choices
) -> list[Converted]:
    """A column that held the word "Total" is typed again, since the rest of it may be years or dates."""
    is_kept = np.ones(len(body), dtype=bool)
    is_kept[list(places)] = False
    cut = body.cells.filter(~is_kept)
    worded = [
        n for n, cells in enumerate(cut.columns) if {*map(kind_of, cells.to_pylist())} - {Kind.NUMBER, Kind.EMPTY}
    ]
    rest = replace(body, cells=body.cells.select(worded)).where(is_kept)
    again = dict(zip(worded, type_columns([names[n] for n in worded], rest, choices), strict=True))
    return [again.get(n) or replace(column, values=column.values.filter(is_kept)) for n, column in enumerate(columns)]


def _choices_for(grid: Grid, said: Choices, remembered: Mapping[str, Choices]) -> tuple[Choices, list[str]]:
    """The choices that hold for this sheet, with the header rows of no other."""
    carried = _carried(grid, remembered)
    choices = carried.then(said)
    notices = [f"As I was told for an earlier file with this header: {carried}."] if choices != said else []
    rows = said.header_rows.get(grid.name or "", said.header_rows.get("", carried.header_rows.get(grid.name or "")))
    if rows and not np.isin(rows, grid.numbers).all():
        notices.append(f"I looked for the header myself, since there is nothing in {rows_named(rows)}.")
        rows = None
    return replace(choices, header_rows={} if rows is None else {grid.name or "": rows}), notices


def _carried(grid: Grid, remembered: Mapping[str, Choices]) -> Choices:
    for row, number in zip(grid.rows(0, LOOK) if remembered else (), grid.numbers, strict=False):
        if choices := remembered.get(header_key(row)):
            if not choices.header_rows:
                return choices
            # The header may have moved, under a longer title.
            height = max(map(len, choices.header_rows.values()))
            return replace(choices, header_rows={grid.name or "": list(range(number, number + height))})
    return NO_CHOICES
