"""Finds the columns that name a group only on its first row, as a pivot table's do, and fills them down."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from bot.tables.grid import Grid, Mask, mask

_LABEL_COLUMNS, _SAMPLE = 6, 2000


def parted_by_totals(body: Grid, is_aside: Mask) -> list[int]:
    """The places of the columns that have a cell just where a group starts, between the rows that are set aside."""
    starts = (~is_aside & np.concatenate([[True], is_aside[:-1]]))[~is_aside]
    if starts.sum() < 2 or starts.all():
        return []
    own = [mask(column.is_valid())[~is_aside] for column in body.cells.columns[:_LABEL_COLUMNS]]
    # An outer group has several inner ones, and stands at their left.
    places = [place for place, has_cell in enumerate(own) if np.array_equal(has_cell, starts)]
    outer = (place for place in range(min(places, default=0)) if own[place][0] and (own[place] <= starts).all())
    return [*outer, *places]


def looks_named_once(body: Grid) -> bool:
    """Whether the first column has many blanks, each under a name that never comes again, beside full columns."""
    if body.cells.num_columns < 2 or not (first := body.cells[0][:_SAMPLE]).null_count or not first[0].is_valid:
        return False
    has_cell, names = mask(first.is_valid()), first.drop_null()
    is_grouped = np.sum(has_cell[:-1] & ~has_cell[1:]) >= max(2, len(names) / 2)
    is_full = sum(column[:_SAMPLE].null_count <= len(first) / 10 for column in body.cells.columns[1:]) > 1
    return bool(is_grouped and is_full and len(names.unique()) >= 0.9 * len(names))


def filled_down(body: Grid, places: Collection[int], above: Sequence[str | None] = ()) -> Grid:
    """`above` is the row before the first, if the table comes in pieces."""
    cells = body.cells
    for place in places:
        column = pc.fill_null_forward(cells[place])
        cells = cells.set_column(place, cells.column_names[place], column.fill_null(above[place]) if above else column)
    return replace(body, cells=cells)
