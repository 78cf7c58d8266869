"""Splits a sheet that holds several tables, one under another or side by side."""

import re
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

import numpy as np

from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Grid, Row
from bot.tables.layout.labels import FORWARD_LABEL
from bot.tables.layout.shape import filled, gaps_of, is_all_text, shape_of

_MOST_GAPS = 300
_LOOK = 30
_LONGEST_LIST = 200


def split_tables(grid: Grid) -> list[Grid]:
    """The tables in a sheet, the main one first. `grid` has no blank rows; gaps in its numbers show them."""
    sides = _sides(grid)
    if len(sides) > 1 and any(_has_own_header(side, sides[0]) for side in sides[1:]):
        return _main_first([block for side in _joined_to_first(grid, sides) for block in stacked(side)])
    return _main_first([part for block in stacked(grid) for part in _side_by_side(block)])


def beside_main(grid: Grid) -> list[Grid]:
    """The tables at the left or the right of the largest one."""
    blocks = split_tables(grid)
    main = max(blocks, key=lambda block: len(block) * _used(block))
    return [block for block in blocks if {*main.cells.column_names}.isdisjoint(block.cells.column_names)]


def _main_first(blocks: list[Grid]) -> list[Grid]:
    """Puts the largest block first if those before it are slight, as the account details over a statement are."""
    main = max(blocks, key=lambda block: len(block) * _used(block))
    above = [*takewhile(lambda block: block is not main, blocks)]
    widths = [max(map(filled, block.rows(0, _LOOK))) for block in above]
    is_slight = all(len(one) <= 3 or width <= max(2, _used(main) / 2) for one, width in zip(above, widths, strict=True))
    if above and is_slight and np.dot([*map(len, above)], widths) <= len(main) * _used(main) / 2:
        return [main, *(block for block in blocks if block is not main)]
    return blocks


def _used(grid: Grid) -> int:
    return sum(column.null_count < len(grid) for column in grid.cells.columns)


def stacked(grid: Grid) -> list[Grid]:
    """The tables that stand one under another."""
    gaps: list[int] = (np.flatnonzero(np.diff(grid.numbers) > 1) + 1).tolist()
    if not 0 < len(gaps) <= _MOST_GAPS:
        return [grid]
    starts, has_data, titles = [0], False, None
    for start, stop in pairwise([0, *gaps, len(grid)]):
        rows = grid.rows(start, min(stop, start + _LOOK))
        if all(filled(row) == 1 for row in rows):
            titles = start
            continue
        before = grid.rows(max(starts[-1], start - _LOOK), start)
        if _is_carried_over(rows, before, grid.rows(starts[-1], min(start, starts[-1] + _LOOK))):
            titles = None
            continue
        is_far = len(starts) > 1 and grid.numbers[start] - grid.numbers[start - 1] > 2
        has_rows = any(filled(row) > 1 for row in before[1:])
        is_report = has_rows and all((block[0][0] or "").startswith("#") for block in (rows, before))
        if ((has_data or is_report) and _opens_table(rows, before)) or _are_lists_of_words(rows, before, is_far=is_far):
            starts.append(start if titles is None or filled(rows[0]) == 1 else titles)
            has_data = False
        has_data = has_data or _is_table(rows)
        titles = None
    return [grid.between(start, stop) for start, stop in pairwise([*starts, len(grid)])]


def _is_carried_over(rows: list[Row], before: list[Row], first: list[Row]) -> bool:
    """Whether it is a ledger's next page, with the header of its `first` and the figures that closed the last."""
    wide, earlier = ([row for row in own if filled(row) > 1] for own in (rows, before))
    if len(wide) < 2 or not earlier or wide[0] not in first:
        return False
    brought, carried = ([cell for cell in row if kind_of(cell) == Kind.NUMBER] for row in (wide[1], earlier[-1]))
    # Where only the new page has such a row, it has a label in place of a date.
    is_undated = kind_of(earlier[-1][0]) == Kind.DATE != kind_of(wide[1][0])
    is_labelled = any(re.fullmatch(FORWARD_LABEL, cell or "", re.IGNORECASE) for cell in wide[1])
    return bool(brought) and (brought == carried or is_undated or is_labelled)


def _is_table(rows: list[Row]) -> bool:
    """Whether the rows make a table. Lines such as "Printed:", 2024-01-31 are part of a title."""
    wide = [row for row in rows if filled(row) > 1 and not next(filter(None, row)).endswith(":")]
    return len(wide) > 1 and bool(shape_of(wide).typed)


def _opens_table(rows: list[Row], before: list[Row]) -> bool:
    wide = [row for row in rows if filled(row) > 1]
    if len(wide) < 2:
        # An export of several reports gives even an empty one its title, as a comment, and its header.
        return bool(wide) and (rows[0][0] or "").startswith("#") and not shape_of(before).values(wide[0])
    shape, earlier = shape_of(wide), shape_of(before)
    if shape.typed:
        if shape.width == 2 and filled(rows[0]) == shape.labels(rows[0]) == 1 and rows[0][0] is None:
            # A list of amounts needs no name for its labels.
            return True
        # A few names of groups may stand over the header.
        has_groups = len(wide) > 2 and filled(wide[0]) < shape.width / 2 and not shape.values(wide[0])
        names = wide[1] if has_groups else wide[0]
        return shape.labels(names) > len(shape.typed) / 2 and not shape.values(names)
    return len(wide) > 2 and earlier.labels(wide[0]) > 0 and not any(map(earlier.values, wide))


def _are_lists_of_words(rows: list[Row], before: list[Row], *, is_far: bool) -> bool:
    """Whether two full blocks with no numbers are two tables, as they are if they fill different columns."""
    own, earlier = ({gaps_of(row) for row in block} for block in (rows, before))
    are_even = len(own) == len(earlier) == 1
    if min(len(rows), len(before)) < 3 or not are_even or min(filled(rows[0]), filled(before[0])) < 2:
        return False
    return (own != earlier or is_far) and not shape_of(rows).typed and not shape_of(before).typed


def _sides(grid: Grid) -> list[Grid]:
    """The runs of columns between empty ones."""
    runs = groupby(grid.cells.column_names, key=lambda name: grid.cells[name].null_count < len(grid))
    return [replace(grid, cells=grid.cells.select(list(names))) for is_used, names in runs if is_used]


def _has_own_header(side: Grid, main: Grid) -> bool:
    """Whether the side starts with names or a labelled figure in a row where the table at its left has data."""
    if min(side.cells.num_columns, main.cells.num_columns) < 2:
        return False
    own = side.where(side.filled())
    rows = own.rows(0, _LOOK)
    first = next((index for index, row in enumerate(rows) if filled(row) > 1), None)
    if first is None or kind_of(next(filter(None, rows[first]))) != Kind.TEXT:
        return False
    place = int(np.searchsorted(main.numbers, own.numbers[first]))
    beside = {kind_of(cell) for cell in main.rows(place, place + 1)[0]}
    kinds = [{kind_of(cell) for cell in row if cell} for row in rows[first:]]
    is_header = kinds[0] == {Kind.TEXT} and any(Kind.NUMBER in one for one in kinds[1:3])
    is_summary = not first and Kind.NUMBER in kinds[0] and len(own) <= main.filled().sum() / 2 and place > 0
    return bool(beside & {Kind.NUMBER, Kind.DATE}) and (is_header or is_summary)


def _joined_to_first(grid: Grid, sides: list[Grid]) -> list[Grid]:
    """Joins each side that has no header of its own to the one at its left."""
    groups = [sides[0].cells.column_names]
    for side in sides[1:]:
        if _has_own_header(side, sides[0]):
            groups.append([])
        groups[-1] += side.cells.column_names
    parts = [replace(grid, cells=grid.cells.select(names)) for names in groups]
    return [part.where(part.filled()) for part in parts]


def _side_by_side(grid: Grid) -> list[Grid]:
    """Splits the grid at empty columns, but only if each side has rows or labels of its own: one may be a spacer."""
    sides = _sides(grid)
    if len(sides) > 1 and all(_is_side_list(side, sides[0]) for side in sides[1:]):
        return [side.where(side.filled()) for side in sides]
    if len(sides) < 2 or any(side.cells.num_columns < 2 for side in sides):
        return [grid]
    sides = [side.where(side.filled()) for side in sides]
    # A total may stand under only one part of a table.
    ends = {int(side.numbers[side.widths() == side.widths().max()][-1]) for side in sides}
    are_peers = all(Kind.NUMBER in shape_of(side.rows(0, _LOOK)).typed.values() for side in sides)
    # Sides that end together under one row of different names are one table.
    firsts = [side.rows(0, 1)[0] for side in sides]
    names = ({cell for row in side.rows(0, 2) for cell in row if kind_of(cell) == Kind.TEXT} for side in sides)
    are_peers &= bool(set.intersection(*names)) or not all(map(is_all_text, firsts))
    return sides if all(map(_stands_alone, sides)) and (len(ends) > 1 or are_peers) else [grid]


def _is_side_list(side: Grid, main: Grid) -> bool:
    """One short column of different words, such as the choices for a drop-down cell."""
    if side.cells.num_columns > 1 or main.cells.num_columns < 2:
        return False
    places = np.flatnonzero(side.filled())
    if not 2 < len(places) <= min(_LONGEST_LIST, len(main) - 2) or places[-1] - places[0] >= len(places):
        return False
    cells = [row[0] for row in side.rows(places[0], places[-1] + 1)]
    is_words = all(kind_of(cell) == Kind.TEXT for cell in cells)
    return is_words and len(set(cells)) == len(cells) and main.filled()[places[-1] + 1 :].sum() > 1


def _stands_alone(side: Grid) -> bool:
    rows = side.rows(0, _LOOK)
    is_dense = sum(map(filled, rows)) >= 0.7 * len(rows) * side.cells.num_columns
    has_labels = sum(kind_of(row[0]) in (Kind.TEXT, Kind.DATE) for row in rows) >= 0.8 * len(rows)
    return len(rows) > 2 and is_dense and has_labels
