"""The stages from a grid of text to its typed tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from bot.tables.cells.columns import type_columns
from bot.tables.choices import Choices, header_key
from bot.tables.grid import Grid, mask
from bot.tables.layout.blocks import split_tables
from bot.tables.layout.footer import count_notes
from bot.tables.layout.header import find_header
from bot.tables.layout.naming import distinct_names, header_names
from bot.tables.layout.totals import find_totals
from bot.tables.sheet import Sheet
from bot.tables.wording import quoted, rows_named

_LOOK = 100


def tabulate(grid: Grid, said: Choices, remembered: Mapping[str, Choices]) -> list[Sheet]:
    """`said` is about this file. `remembered` is what was said about earlier ones, by header."""
    grid = grid.where(grid.filled())
    if not len(grid):
        return []
    carried = _carried(grid, remembered)
    choices = carried.then(said)
    notices = grid.notices
    if choices != said:
        notices += (f"As I was told for an earlier file with this header: {carried}.",)
    if grid.is_records:
        return [_records(replace(grid, notices=notices), choices)]
    header_rows = choices.header_rows.get(grid.name or "", choices.header_rows.get(""))
    if header_rows and not np.isin(header_rows, grid.numbers).all():
        notices += (f"I looked for the header myself, since there is nothing in {rows_named(header_rows)}.",)
        header_rows = None
    choices = replace(choices, header_rows={} if header_rows is None else {grid.name or "": header_rows})
    blocks = _join_preamble(grid, split_tables(grid)) if header_rows is None else [grid]
    if len(blocks) > 1:
        notices += (f"There are {len(blocks)} tables here, and each is read by itself.",)
    return [_table(replace(block, notices=notices), choices, header_rows) for block in blocks]


def _carried(grid: Grid, remembered: Mapping[str, Choices]) -> Choices:
    for row, number in zip(grid.rows(0, _LOOK) if remembered else (), grid.numbers, strict=False):
        if choices := remembered.get(header_key(row)):
            if not choices.header_rows:
                return choices
            # The header may have moved, under a longer title.
            height = max(map(len, choices.header_rows.values()))
            return replace(choices, header_rows={grid.name or "": list(range(number, number + height))})
    return Choices()


def _join_preamble(grid: Grid, blocks: list[Grid]) -> list[Grid]:
    """A few lines of account details above a statement are its title, and must not become the main table."""
    main = max(blocks, key=lambda block: len(block) * _used(block))
    above = [block for block in blocks if block.numbers[-1] < main.numbers[0]]
    if not above or any(len(block) > 3 and _used(block) > max(2, _used(main) / 2) for block in above):
        return blocks
    if sum(len(block) * _used(block) for block in above) > len(main) * _used(main) / 2:
        return blocks
    return [main, *(block for block in blocks if block is not main)]


def _used(grid: Grid) -> int:
    return sum(column.null_count < len(grid) for column in grid.cells.columns)


def _records(grid: Grid, choices: Choices) -> Sheet:
    header = grid.between(0, 1)
    names, body, renamed = _name_columns(header, grid.between(1, len(grid)))
    table, typing = type_columns(names, body, choices)
    return Sheet(table, grid.name, (*grid.notices, *renamed, *typing), header_key(header.rows(0, 1)[0]), choices)


def _table(grid: Grid, choices: Choices, header_rows: Sequence[int] | None) -> Sheet:
    header, body, above = _cut_header(grid, header_rows)
    body, repeats = _cut_repeated_header(header, body)
    body, below = _cut_notes(body)
    names, body, renamed = _name_columns(header, body)
    table, typing = type_columns(names, body, choices)
    totals = None if choices.keep_totals else find_totals(table, body)
    if totals and totals.places:
        # Without the word "Total" in it, a column may turn out to be years or dates.
        body = body.where(~np.isin(np.arange(len(body)), totals.places))
        table, typing = type_columns(names, body, choices)
    notices = (*grid.notices, *above, *repeats, *below, *renamed, *(totals.notices if totals else ()), *typing)
    key = header_key(header.rows(0, 1)[0]) if len(header) else ""
    return Sheet(table, grid.name, notices, key, choices)


def _cut_header(grid: Grid, header_rows: Sequence[int] | None) -> tuple[Grid, Grid, list[str]]:
    if header_rows is None:
        places = find_header(grid.rows(0, _LOOK), grid.numbers[:_LOOK].tolist())
    else:
        start = int(np.searchsorted(grid.numbers, min(header_rows, default=0)))
        places = range(start, start + len(header_rows))
    header = grid.between(places.start, places.stop)
    notices = []
    if places.start:
        first = next(filter(None, grid.rows(0, 1)[0]))
        notices.append(
            f"I set aside {rows_named(grid.numbers[: places.start].tolist())} above the table ({quoted([first])})."
        )
    if len(places) > 1:
        notices.append(f"I joined {rows_named(header.numbers.tolist())} into one header.")
    if not places and header_rows is None:
        notices.append(
            "I found no header, so the columns are numbered. "
            f'If that is wrong, say "the header is row {grid.numbers[places.start]}".'
        )
    return header, grid.between(places.stop, len(grid)), notices


def _cut_repeated_header(header: Grid, body: Grid) -> tuple[Grid, list[str]]:
    """Files that were joined end to end, and printed pages, have the header again further down."""
    is_repeat = np.zeros(len(body), dtype=bool)
    for row in header.rows(0, len(header)):
        named = [(name, column) for name, column in zip(row, body.cells.columns, strict=True) if name]
        is_same = np.full(len(body), len(named) > 1)
        for name, column in named:
            if is_same.any():
                is_same &= mask(pc.equal(column, name))
        is_repeat |= is_same
    if not is_repeat.any():
        return body, []
    return body.where(~is_repeat), [
        f"I set aside {rows_named(body.numbers[is_repeat].tolist())}, where the header is repeated."
    ]


def _cut_notes(body: Grid) -> tuple[Grid, list[str]]:
    start = max(0, len(body) - _LOOK)
    rows = body.rows(start, len(body))
    if not (count := count_notes(rows, body.numbers[start:].tolist(), body.rows(0, _LOOK))):
        return body, []
    numbers, first = body.numbers[-count:].tolist(), next(filter(None, rows[-count]))
    return body.between(0, len(body) - count), [
        f"I set aside {rows_named(numbers)} below the table ({quoted([first])})."
    ]


def _name_columns(header: Grid, body: Grid) -> tuple[list[str], Grid, list[str]]:
    """Leaves out the columns that have neither a name nor a value."""
    names = header_names(header)
    used = [place for place, column in enumerate(body.cells.columns) if names[place] or column.null_count < len(body)]
    names = [names[place] for place in used]
    distinct = distinct_names(names)
    renamed = [new for old, new in zip(names, distinct, strict=True) if old and old != new]
    notices = [f"Some columns share a name, so the later ones are called {quoted(renamed)}."] if renamed else []
    return distinct, replace(body, cells=body.cells.select(used)), notices
