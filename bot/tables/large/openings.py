"""Finds the totals that stand above their groups. A group may end many pieces after the row that sums it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bot.tables.grid import Grid, mask
from bot.tables.layout.sums import SLACK, as_floats, is_numeric

_MOST_ALIKE, _NAME_COLUMNS = 20_000, 20
_LABELLED = 1 << _NAME_COLUMNS
_BEYOND_CHANCE = 100
"""Rows in a group. A few may add up to the row above them by chance."""


class _Row(NamedTuple):
    """One that says "total", or lacks a name which most rows have."""

    number: int
    is_total: bool
    """Its own piece showed that."""
    figures: dict[int, float]
    sums: dict[int, float]
    """Of each column, down to this row and with it, less the totals."""


class Openings:
    def __init__(self) -> None:
        self._layouts: dict[int, list[_Row]] = defaultdict(list)
        self._last_row = 0

    def add(
        self,
        columns: Sequence[pa.ChunkedArray],
        body: Grid,
        totals: Sequence[int],
        labelled: Sequence[int],
        before: Mapping[int, float],
    ) -> None:
        """Notes this piece's marked rows. `before` has each column's sum over earlier pieces, less their totals."""
        self._last_row = int(body.numbers[-1])
        layouts = self._layouts_of(columns, body)
        layouts[[row for row in (*totals, *labelled) if not layouts[row]]] = _LABELLED
        if not len(marked := np.flatnonzero(layouts)):
            return
        figures, sums = {}, {}
        for place, column in enumerate(columns):
            if is_numeric(column):
                numbers = as_floats(column).fill_null(0).to_numpy().copy()
                figures[place] = numbers[marked]
                numbers[list(totals)] = 0
                sums[place] = before.get(place, 0) + np.cumsum(numbers)[marked]
        is_total = np.isin(marked, totals)
        for at, row in enumerate(marked.tolist()):
            if len(alike := self._layouts[layouts[row]]) <= _MOST_ALIKE:
                own, so_far = ({place: values[at] for place, values in one.items()} for one in (figures, sums))
                alike.append(_Row(int(body.numbers[row]), is_total[at], own, so_far))

    def missed(self, whole: dict[int, float]) -> set[int]:
        """The numbers of the rows that sum all down to the next of their layout, where most of that layout are sums."""
        found: list[_Row] = []
        end = _Row(self._last_row + 1, True, {}, whole)
        # The innermost are the most numerous, and must be out of the way of the outer ones.
        for alike in sorted(self._layouts.values(), key=len, reverse=True):
            pairs = zip(alike, [*alike[1:], end], strict=True) if len(alike) <= _MOST_ALIKE else ()
            sums = [(row, following) for row, following in pairs if not row.is_total and _opens(row, following, found)]
            known = sum(row.is_total for row in alike)
            is_meant = known or any(following.number - row.number > _BEYOND_CHANCE for row, following in sums)
            if is_meant and len(sums) + known >= 2 / 3 * len(alike):
                found += [row for row, _ in sums]
        return {row.number for row in found}

    def _layouts_of(self, columns: Sequence[pa.ChunkedArray], body: Grid) -> np.ndarray:
        """For each row, a bit for every name that it lacks. None in a layout too common to mean anything."""
        layouts = np.zeros(len(body), np.int64)
        for place, (cells, column) in enumerate(zip(body.cells.columns[:_NAME_COLUMNS], columns, strict=False)):
            if 0 < cells.null_count < len(body) / 2 and not is_numeric(column):
                layouts |= mask(cells.is_null()).astype(np.int64) << place
        if common := [layout for layout, alike in self._layouts.items() if len(alike) > _MOST_ALIKE]:
            layouts[np.isin(layouts, common)] = 0
        return layouts


def _opens(row: _Row, following: _Row, inner: Sequence[_Row]) -> bool:
    counted = [one for one in inner if row.number < one.number < following.number]
    counted += [] if following.is_total else [following]

    def group_sum(place: int) -> float:
        again = sum(one.figures.get(place, 0) for one in counted)
        return following.sums.get(place, 0) - row.sums[place] - again

    agree = [math.isclose(one, group_sum(place), abs_tol=SLACK) for place, one in row.figures.items() if abs(one) > 1]
    return following.number - row.number > 2 and sum(agree) >= max(1, len(agree) / 2)
