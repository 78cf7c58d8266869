"""Where damaged text can be read in several ways, finds the one in which its rows fit their columns' types."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.formats.dialects import Dialect
from bot.tables.grid import TEXT, Grid, Mask, mask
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
) -> tuple[Grid, Mask, Mask]:
    """Mends each row with too many cells that fits in just one way. Also gives those rows, and the ones in doubt.

    `texts` has the rows with too many cells, by place. In those that `is_long` leaves out, the extra ones are empty.
    """
    is_over = np.isin(np.arange(len(grid)), [*texts])
    sound = replace(grid, cells=grid.cells.select(range(width))).where(~is_over)
    kinds, mended, is_unsure = kinds_of(sound), {}, is_long.copy()
    usual = {*map(_pattern, sound.rows(0, 10 * _SAMPLE))}
    places = [*np.flatnonzero(is_long)[:_MOST_MENDED], *(padded := np.flatnonzero(is_over & ~is_long))[:_MOST_MENDED]]
    for index in sorted(map(int, places)) if kinds else ():
        [cells] = dialect.rows(texts[index])
        ways = _ways(cells, kinds, dialect.separator, width)
        if not is_long[index]:
            # The last separator may be a stray one, or an empty last cell may have been pushed out.
            likely = {place: row for place, row in ways.items() if _pattern(row) in usual}
            is_usual = _pattern(cells[:width]) in usual
            is_unsure[index] = bool(likely or (not is_usual and Kind.NUMBER in map(kinds.get, ways)))
            ways = {} if is_usual else likely
        if len(ways) == 1:
            [row] = ways.values()
            mended[index] = [cell.strip() or None for cell in row] + [None] * grid.cells.num_columns
    is_unsure[padded[_MOST_MENDED:]] = is_unsure[padded].any()
    is_mended = np.isin(np.arange(len(grid)), [*mended])
    return _with_rows(grid, is_mended, [*mended.values()]) if mended else grid, is_mended, is_unsure & ~is_mended


def with_rows_parted(grid: Grid) -> Grid:
    """Rows that were added with another separator lie in the first cell. Those that fit once parted are records."""
    first, *others = grid.cells.columns
    if not others or not others[-1].null_count or grid.document or grid.is_records:
        return grid
    is_short = mask(others[-1].is_null()) & (grid.widths() <= len(others) // 2 + 1)
    for mark in ",;\t|".replace(grid.separator or " ", "") if is_short.any() else ():
        is_odd = is_short.copy()
        is_odd[is_short] = mask(pc.greater_equal(pc.count_substring(first.filter(is_short), mark), min(2, len(others))))
        if not is_odd.any() or not (kinds := kinds_of(sound := grid.where(~is_odd))):
            continue
        # A decimal comma may have cut such a row elsewhere.
        lines = ((grid.separator or ",").join(filter(None, row)) for row in grid.where(is_odd).rows(0, len(grid)))
        rows = [[cell.strip() or None for cell in next(iter(Dialect(mark).rows(line)))] for line in lines]
        is_fit = [len(row) == len(others) + 1 and fits(row, kinds) and any(row[n] for n in kinds) for row in rows]
        if any(is_fit):
            header = [*sound.rows(0, 1)[0]]
            is_odd[is_odd] = is_fit = [one or row == header for one, row in zip(is_fit, rows, strict=True)]
            notice = Notice(NoticeKind.ROWS_PARTED, rows=grid.numbers[is_odd].tolist())
            return replace(_with_rows(grid, is_odd, [*compress(rows, is_fit)]), notices=(*grid.notices, notice))
    return grid


def _with_rows(grid: Grid, is_new: Mask, rows: Sequence[Sequence[str | None]]) -> Grid:
    columns = [
        pc.replace_with_mask(column.combine_chunks(), is_new, pa.array([row[place] for row in rows], TEXT))
        for place, column in enumerate(grid.cells.columns)
    ]
    return replace(grid, cells=pa.table(columns, grid.cells.column_names))


def _ways(cells: Sequence[str], kinds: Kinds, separator: str, width: int) -> dict[int, list[str]]:
    """The rows of the right width that fit, by the place at which cells are joined."""
    size = len(cells) - width + 1
    ways = {
        place: [*cells[:place], separator.join(cells[place : place + size]), *cells[place + size :]]
        for place in range(width)
        # A figure or a date does not go on from a word, unless a space shows that it is part of a sentence.
        if place in kinds or all(one[:1] == " " or kind_of(one) == Kind.TEXT for one in cells[place + 1 : place + size])
    }
    # A number is only ever cut between its thousands.
    ways = {
        n: row
        for n, row in ways.items()
        if fits(row, kinds) and (kinds.get(n) != Kind.NUMBER or _is_grouped(cells[n : n + size]))
    }
    return {place: row for place, row in ways.items() if cells[place + 1][:1] == " "} or ways


def _pattern(row: Sequence[str | None]) -> tuple[Kind, ...]:
    return tuple(kind_of((cell or "").strip()) for cell in row)


def _is_grouped(parts: Sequence[str]) -> bool:
    first = parts[0].strip().lstrip("-$€£(")
    return (
        first.isdecimal() and len(first) < 4 and all(len(one.partition(".")[0].rstrip(")")) == 3 for one in parts[1:])
    )
