"""Finds the totals of a table that comes in pieces. Two made-up rows carry the sums of the pieces before."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.tables.grid import Grid, mask
from bot.tables.large.openings import Openings
from bot.tables.large.unmarked import Unmarked
from bot.tables.large.wholes import Wholes
from bot.tables.layout.closing import Above, find_group_totals
from bot.tables.layout.sums import as_floats, has_days, is_numeric, is_same, is_serial, known_floats
from bot.tables.layout.totals import Stated, Totals, find_totals

_CARRIED, _LAST_ROWS = 2, 12


class RunningTotals:
    def __init__(self, known: Collection[int], names: Mapping[str, str], *, by_group: bool, is_told: bool) -> None:
        """`known` are the numbers of rows that an earlier reading found to be totals only at its end.

        `names` is as `wholes` gave it then. `by_group` keeps each name's sums, which takes time.
        `is_told` is as for `find_totals`.
        """
        self._known, self._by_group, self._is_told, self._openings = list(known), by_group, is_told, Openings()
        self._names, self.wholes, self.above = names, Wholes(), Above()
        self._stated: list[Stated] = []
        self.needs_groups = False
        """The table may end in totals by group, so it must be read again with those."""
        self._sums: dict[int, tuple[float, float]] = {}
        """For each column of numbers, its sum down to the last total, and its sum since."""
        self._largest: dict[int, tuple[float, int, bool]] = {}
        """Its largest figure, that one's row, and whether the row has a date."""
        self._unmarked: dict[int, Unmarked] = defaultdict(Unmarked)
        self._said: dict[NoticeKind, list[int]] = defaultdict(list)
        self._places: dict[NoticeKind, set[int]] = defaultdict(set)
        self._balances: list[int] = []

    def find(self, columns: Sequence[pa.ChunkedArray], body: Grid, *, is_last: bool) -> list[int]:
        """The places of this piece's totals, which then count as set aside."""
        known = np.flatnonzero(np.isin(body.numbers, self._known)).tolist()
        for place, name in self._names.items():
            known += np.flatnonzero(mask(pc.equal(body.cells[place], name))).tolist()
        if not self._names:
            self.wholes.add([*columns], body)
        if self._by_group:
            self.above.add_groups(columns)
            known += find_group_totals(columns, self.above) if is_last else []
        carried = _CARRIED if self._sums else 0
        behind = self._behind_sums(columns, body) if carried else (columns, body)
        totals = find_totals(*behind, [one + carried for one in known], is_told=self._is_told, goes_on=not is_last)
        found, labelled, balances = (
            [one - carried for one in own if one >= carried]
            for own in (totals.found, totals.only_labelled, totals.balances)
        )
        if not self._known:
            self._openings.add(columns, body, found, labelled, self._so_far())
        for kind, rows in totals.said.items():
            self._said[kind] += [row for row in rows if row >= body.numbers[0]]
            self._places[kind].update(totals.places.get(kind, ()))
        self._stated += [one for one in totals.stated if one.row in totals.said.get(NoticeKind.TOTAL_DIFFERS, ())]
        self._balances += body.numbers[balances].tolist()
        if is_last and not self._by_group and len(body) - 2 not in found:
            self.needs_groups = self.above.is_dwarfed_by(columns)
        self._add(columns, body, found)
        return found

    def missed(self) -> set[int]:
        """The numbers of the totals that show only now, at the table's end. Nothing, once some are known."""
        if self._known:
            return set()
        # A closing balance that adds up bears out the opening one, which was in its sum.
        kept = self._said[NoticeKind.BALANCE_KEPT]
        balances = {kept[0], *self._balances} if kept and self._balances else set()
        wholes = {row for row, is_dated in self._halves() if not is_dated}
        if self._is_told and (unmarked := self._unmarked_rows()):
            wholes |= {*unmarked, *self._said[NoticeKind.TOTALS]}
        return self._openings.missed(self._so_far()) | wholes | balances

    def whole(self) -> Totals:
        """What there is to say of the whole table."""
        kind, unmarked = NoticeKind.SUM_KEPT, set() if self._is_told else self._unmarked_rows()
        said = self._said | {kind: sorted({*self._said[kind], *dict(self._halves()), *unmarked})}
        # A total at the top was checked against its own piece alone.
        differing = {one.row for one in self._stated if not is_same(self._so_far().get(one.column, 0), one.printed)}
        said[NoticeKind.TOTAL_DIFFERS] = [row for row in self._said[NoticeKind.TOTAL_DIFFERS] if row in differing]
        places = {kind: sorted(own) for kind, own in self._places.items()}
        return Totals(said=said, places=places | ({kind: []} if unmarked else {}))

    def _unmarked_rows(self) -> set[int]:
        named = {row for rows in self._said.values() for row in rows}
        return {row for column in self._unmarked.values() for row in column.rows()} - named

    def _halves(self) -> list[tuple[int, bool]]:
        """The rows that add up all the others."""
        sums = self._so_far()
        return [
            (row, dated) for n, (most, row, dated) in self._largest.items() if most and is_same(sums[n] - most, most)
        ]

    def _so_far(self) -> dict[int, float]:
        return {place: sum(sums) for place, sums in self._sums.items()}

    def _behind_sums(self, columns: Sequence[pa.ChunkedArray], body: Grid) -> tuple[list[pa.ChunkedArray], Grid]:
        """The piece behind made-up rows that carry the sums so far, with its fullest row's names and a gap between."""
        start = body.rows(0, _LAST_ROWS)
        place = min(range(len(start)), key=lambda place: start[place].count(None))

        def behind(column: pa.ChunkedArray, sums: tuple[float, float] | None) -> pa.ChunkedArray:
            if sums is None:
                return pa.chunked_array([*column[place : place + 1].chunks * _CARRIED, *column.chunks], column.type)
            return pa.chunked_array([pa.concat_arrays([pa.array(sums, pa.float64()), *as_floats(column).chunks])])

        cells = pa.concat_tables([*[body.cells.slice(place, 1)] * _CARRIED, body.cells])
        numbers = np.concatenate([[body.numbers[0] - 3, body.numbers[0] - 1], body.numbers])
        values = [behind(one, self._sums.get(n) if is_numeric(one) else None) for n, one in enumerate(columns)]
        return values, replace(body, cells=cells, numbers=numbers)

    def _add(self, columns: Sequence[pa.ChunkedArray], body: Grid, found: Sequence[int]) -> None:
        end, dates = found[-1] + 1 if found else 0, [*filter(has_days, columns)]
        for place, column in enumerate(columns):
            if is_numeric(column):
                numbers = as_floats(column)
                if not is_serial(column):
                    self._unmarked[place].add(known_floats(numbers), body.numbers)
                closed, since = self._sums.get(place, (0, 0))
                if found:
                    closed, since = closed + since + _sum(numbers[:end]) - _sum(numbers.take(found)), 0
                self._sums[place] = closed, since + _sum(numbers[end:])
                rest = numbers.filter(~np.isin(np.arange(len(body)), found)) if found else numbers
                if (most := float(np.fmax.reduce(rest.to_numpy(), initial=0))) > self._largest.get(place, (0,))[0]:
                    row = pc.index(numbers, most).as_py()
                    self._largest[place] = most, int(body.numbers[row]), any(one[row].is_valid for one in dates)


def _sum(numbers: pa.ChunkedArray) -> float:
    return pc.sum(numbers).as_py() or 0
