"""Finds the totals of a table that comes in pieces. Two made-up rows carry the sums of the pieces before."""

import re
from collections.abc import Collection, Sequence
from dataclasses import fields, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import Grid
from bot.tables.large.openings import Openings
from bot.tables.layout.statistics import STATISTIC_LABEL
from bot.tables.layout.sums import ROUNDING
from bot.tables.layout.totals import Totals, as_floats, find_totals, is_numeric

_CARRIED, _LAST_ROWS = 2, 12
_LISTS = [field.name for field in fields(Totals)][:4]


class RunningTotals:
    def __init__(self, known: Collection[int]) -> None:
        """`known` are the numbers of rows that an earlier reading found to be totals only at its end."""
        self._known, self._openings = list(known), Openings()
        self._sums: dict[int, tuple[float, float]] = {}
        """For each column of numbers, its sum down to the last total, and its sum since."""
        self._first: dict[int, float] = {}
        self._first_row = 0
        self._rows: dict[str, list[int]] = {name: [] for name in _LISTS}

    def find(self, columns: Sequence[pa.ChunkedArray], body: Grid) -> list[int]:
        """The places of this piece's totals, which then count as set aside."""
        carried = _CARRIED if self._sums else 0
        totals = find_totals(*self._behind_sums(columns, body)) if carried else find_totals(columns, body)
        places = {name: [one - carried for one in getattr(totals, name) if one >= carried] for name in _LISTS}
        if known := np.flatnonzero(np.isin(body.numbers, self._known)).tolist():
            places = {name: sorted({*own} - {*known}) for name, own in places.items()}
            places["found"] = sorted([*places["found"], *known])
        if not self._known:
            self._openings.add(columns, body, places["found"], places["only_labelled"], self._so_far())
        for name, own in places.items():
            self._rows[name] += body.numbers[own].tolist()
        self._add(columns, body, places["found"])
        return places["found"]

    def missed(self) -> set[int]:
        """The numbers of the totals that show only now, at the table's end. Nothing, once some are known."""
        return self._openings.missed(self._so_far())

    def _so_far(self) -> dict[int, float]:
        return {place: sum(sums) for place, sums in self._sums.items()}

    def notices(self, last: Grid) -> list[Notice]:
        """`last` is the table's last piece."""
        halves = [one for place, one in self._first.items() if np.isclose(2 * one, sum(self._sums[place]), ROUNDING)]
        if any(halves) and self._first_row not in self._rows["only_sums"]:
            self._rows["only_sums"].insert(0, self._first_row)
        notices = Totals(**self._rows).notices(None)  # type: ignore[arg-type]
        end = last.between(max(0, len(last) - _LAST_ROWS), len(last))
        labels = [next(filter(None, row), "") for row in end.rows(0, len(end))]
        is_named = [bool(re.fullmatch(STATISTIC_LABEL, label, re.IGNORECASE)) for label in labels]
        if any(is_named) and not all(is_named):
            notices.append(Notice(NoticeKind.STATISTIC_KEPT, rows=end.numbers[is_named].tolist()))
        return notices

    def _behind_sums(self, columns: Sequence[pa.ChunkedArray], body: Grid) -> tuple[list[pa.ChunkedArray], Grid]:
        """The made-up rows have the names of the piece's fullest row, and a gap between them as a total would leave."""
        start = body.rows(0, _LAST_ROWS)
        place = min(range(len(start)), key=lambda place: start[place].count(None))

        def behind(column: pa.ChunkedArray, sums: tuple[float, float] | None) -> pa.ChunkedArray:
            if sums is None:
                return pa.chunked_array([*column[place : place + 1].chunks * _CARRIED, *column.chunks], column.type)
            return pa.chunked_array([pa.array(sums, pa.float64()), *as_floats(column).chunks])

        cells = pa.concat_tables([*[body.cells.slice(place, 1)] * _CARRIED, body.cells])
        numbers = np.concatenate([[body.numbers[0] - 3, body.numbers[0] - 1], body.numbers])
        values = [behind(one, self._sums.get(n) if is_numeric(one) else None) for n, one in enumerate(columns)]
        return values, replace(body, cells=cells, numbers=numbers)

    def _add(self, columns: Sequence[pa.ChunkedArray], body: Grid, found: Sequence[int]) -> None:
        is_first, end = not self._sums, found[-1] + 1 if found else 0
        for place, column in enumerate(columns):
            if is_numeric(column):
                numbers = as_floats(column)
                closed, since = self._sums.get(place, (0, 0))
                if found:
                    closed, since = closed + since + _sum(numbers[:end]) - _sum(numbers.take(found)), 0
                self._sums[place] = closed, since + _sum(numbers[end:])
                if is_first and 0 not in found:
                    self._first[place], self._first_row = numbers[0].as_py() or 0, int(body.numbers[0])


def _sum(numbers: pa.ChunkedArray) -> float:
    return pc.sum(numbers).as_py() or 0
