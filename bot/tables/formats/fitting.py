"""Where damaged text can be read in several ways, finds the one in which its rows fit their columns' types."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.formats.dialects import Dialect
from bot.tables.grid import TEXT, Grid, Mask
from bot.tables.layout.shape import shape_of

_SAMPLE, _MOST_MENDED = 100, 5000

Kinds = dict[int, Kind]
"""Of the columns that hold something other than text."""


def kinds_of(grid: Grid) -> Kinds:
    return shape_of(grid.rows(0, _SAMPLE)).typed


def fits(row: Sequence[str | None], kinds: Kinds) -> bool:
    return all(kind_of((row[place] or "").strip()) in (kind, Kind.EMPTY, Kind.MISSING) for place, kind in kinds.items())


def with_cells_joined(
    grid: Grid, is_long: Mask, texts: dict[int, str], dialect: Dialect, width: int
) -> tuple[Grid, Mask]:
    """Mends each long row that fits in just one way with cells joined. `texts` has those rows, by place."""
    sound = replace(grid, cells=grid.cells.select(range(width))).where(~is_long)
    kinds, mended = kinds_of(sound), {}
    for index in np.flatnonzero(is_long)[:_MOST_MENDED].tolist() if kinds else ():
        [cells] = dialect.rows(texts[index])
        size = len(cells) - width + 1
        ways = {
            place: [*cells[:place], dialect.separator.join(cells[place : place + size]), *cells[place + size :]]
            for place in range(width)
            # A figure or a date does not go on from a word, unless a space shows that it is part of a sentence.
            if place in kinds
            or all(one[:1] == " " or kind_of(one) == Kind.TEXT for one in cells[place + 1 : place + size])
        }
        # A number is only ever cut between its thousands.
        ways = {
            n: row
            for n, row in ways.items()
            if fits(row, kinds) and (kinds.get(n) != Kind.NUMBER or _is_grouped(cells[n : n + size]))
        }
        spaced = {place: row for place, row in ways.items() if cells[place + 1][:1] == " "}
        if len(ways := spaced or ways) == 1:
            mended[index] = [cell.strip() or None for cell in next(iter(ways.values()))] + [
                None
            ] * grid.cells.num_columns
    is_mended = np.isin(np.arange(len(grid)), [*mended])
    if not mended:
        return grid, is_mended
    columns = [
        pc.replace_with_mask(
            column.combine_chunks(), is_mended, pa.array([row[place] for row in mended.values()], TEXT)
        )
        for place, column in enumerate(grid.cells.columns)
    ]
    return replace(grid, cells=pa.table(columns, grid.cells.column_names)), is_mended


def _is_grouped(parts: Sequence[str]) -> bool:
    first = parts[0].strip().lstrip("-$€£(")
    return (
        first.isdecimal() and len(first) < 4 and all(len(one.partition(".")[0].rstrip(")")) == 3 for one in parts[1:])
    )
