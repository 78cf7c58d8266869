"""Finds the columns that name a group only on its first row, as a pivot table's do, and fills them down."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.converted import Converted
from bot.tables.grid import Grid, Mask, mask
from bot.tables.layout.sums import is_numeric

_LABEL_COLUMNS, _SAMPLE = 6, 2000


class Dittos:
    """Sees a table whole or piece by piece, with its totals still in it."""

    def __init__(self) -> None:
        self._rows = self._groups = 0
        self._is_between, self._looks_so = True, False
        self._named: dict[int, int] = {}
        """For each column that has a cell only where a group starts, how many it has."""

    def add(self, body: Grid, is_aside: Mask) -> None:
        starts = (~is_aside & np.concatenate([[self._is_between], is_aside[:-1]]))[~is_aside]
        if not self._rows and len(first := body.between(0, _SAMPLE).where(~is_aside[:_SAMPLE])):
            self._named = {n: 0 for n, cell in enumerate(first.rows(0, 1)[0][:_LABEL_COLUMNS]) if cell}
            self._looks_so = _looks_named_once(first)
        own = {n: mask(body.cells[n].is_valid())[~is_aside] for n in self._named if body.cells[n].null_count}
        own |= {n: np.ones_like(starts) for n in self._named if n not in own and starts.all()}
        self._named = {n: self._named[n] + has.sum() for n, has in own.items() if (has <= starts).all()}
        self._rows, self._groups = self._rows + len(starts), self._groups + starts.sum()
        self._is_between = bool(is_aside[-1:].all())

    def shown(
        self, names: Sequence[str], columns: Sequence[Converted], choices: Choices, *, has_totals: bool
    ) -> tuple[list[int], list[Notice]]:
        """The places of the columns whose groups the subtotals show, and a notice of those or of a doubt."""
        inner = [n for n, count in self._named.items() if has_totals and 1 < count == self._groups < self._rows]
        # An order's own figure, on its first line, must not be counted again.
        free = [
            place
            for place, (name, column) in enumerate(zip(names, columns, strict=True))
            if name.casefold() not in choices.filled_down and not is_numeric(column.values)
        ]
        # An outer group has several inner ones, and stands at their left.
        if places := [n for n in free if n in inner or (n in self._named and n < min(inner, default=0))]:
            return places, [Notice(NoticeKind.FILLED_DOWN, columns=[names[n] for n in places])]
        return [], [Notice(NoticeKind.NAMED_ONCE, columns=names[:1])] if self._looks_so and 0 in free else []


def to_fill(names: Sequence[str], shown: Collection[int], choices: Choices) -> list[int]:
    return [n for n, name in enumerate(names) if n in shown or choices.filled_down.get(name.casefold())]


def _looks_named_once(body: Grid) -> bool:
    """Whether the first column has many blanks, each under a name that never comes again, beside full columns."""
    if body.cells.num_columns < 2 or not (first := body.cells[0]).null_count or not first[0].is_valid:
        return False
    has_cell, names = mask(first.is_valid()), first.drop_null()
    is_grouped = np.sum(has_cell[:-1] & ~has_cell[1:]) >= max(2, len(names) / 2)
    is_full = sum(column.null_count <= len(first) / 10 for column in body.cells.columns[1:]) > 1
    return bool(is_grouped and is_full and len(names.unique()) >= 0.9 * len(names))


def filled_down(body: Grid, places: Collection[int], above: Sequence[str | None] = ()) -> Grid:
    """Fills these columns' blanks from above. `above` is the row before the first, if the table comes in pieces."""
    cells = body.cells
    for place in places:
        column = pc.fill_null_forward(cells[place])
        cells = cells.set_column(place, cells.column_names[place], column.fill_null(above[place]) if above else column)
    return replace(body, cells=cells)
