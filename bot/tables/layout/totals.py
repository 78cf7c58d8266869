"""Finds the rows that would count other rows again.

There are three signs of a total: arithmetic, a label, and a layout unlike that of the other rows. Two of them set a
row aside. One only gets a warning.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import TEXT, Grid, Mask, mask
from bot.tables.layout.labels import BALANCE_LABEL, EVERY_ROW, ONLY_TOTAL, TOTAL_LABEL, labels_in, totalled
from bot.tables.layout.sums import ROUNDING, UNLIKELY, Figures, Values, closest

_MOST_MARKED, _MOST_SEGMENTS, _MOST_LAYOUTS, _NAME_COLUMNS = 20_000, 500, 6, 20
_FEW_ROWS, _SHORT = 5, 30
_DASHES = pa.array(["-", "--", "---", "—", "–"], TEXT)


@dataclass(frozen=True)
class Stated:
    """One figure of a total row, beside the sum of the rows that it stands for."""

    row: int
    """As the sheet numbers it."""
    column: int
    printed: float
    summed: float


@dataclass(frozen=True)
class Totals:
    """Rows are places in the body."""

    found: Sequence[int] = ()
    """The rows to set aside."""
    unproven: Sequence[int] = ()
    """Those of them to which no rows add up."""
    only_labelled: Sequence[int] = ()
    only_sums: Sequence[int] = ()
    opening: Sequence[int] = ()
    """Those found that have no label and stand above their group, whose name they may hold."""
    stated: Sequence[Stated] = ()

    def notices(self, body: Grid | None) -> list[Notice]:
        """With no body, the rows are taken to be numbers on the sheet already."""
        kinds = {
            NoticeKind.TOTALS: self.found,
            NoticeKind.TOTAL_UNPROVEN: self.unproven,
            NoticeKind.LABELLED_TOTAL_KEPT: self.only_labelled,
            NoticeKind.SUM_KEPT: self.only_sums,
        }
        return [
            Notice(kind, rows=rows if body is None else body.numbers[list(rows)].tolist())
            for kind, rows in kinds.items()
            if rows
        ]


def is_numeric(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_duration(kind))


def as_floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return (column.cast(pa.int64()) if pa.types.is_duration(column.type) else column).cast(pa.float64(), safe=False)


def numbers_of(columns: Sequence[pa.ChunkedArray]) -> tuple[list[int], Values]:
    """The places of the columns that hold numbers, and those numbers, with NaN for a missing one."""
    places = [place for place, column in enumerate(columns) if is_numeric(column) and column.null_count < len(column)]
    whole = (columns[n].cast(pa.int64()) if pa.types.is_duration(columns[n].type) else columns[n] for n in places)
    arrays = [column.to_numpy(zero_copy_only=False) for column in whole]
    return places, np.column_stack(arrays).astype(float, copy=False) if arrays else np.empty((0, 0))


def find_totals(columns: Sequence[pa.ChunkedArray], body: Grid) -> Totals:
    """`columns` are those of `body`, with their types."""
    labelled = _labelled(columns, body, TOTAL_LABEL) if len(body) > 1 else []
    if len(body) < 2 or (len(body) > EVERY_ROW and not labelled and not _may_have_totals(columns)):
        return Totals()
    places, values = numbers_of(columns)
    if not places:
        return Totals()
    rows = _Rows(columns, body, values, labelled)
    sums = rows.by_layout()
    sums |= rows.by_label(sums)
    if heads := Figures(values, [*labelled, *sums]).outline():
        # A pivot table marks only its grand total, which is then the sum of the rows that head no group.
        confirmed = rows.by_label({*sums, *heads} - {*labelled})
        if any(np.allclose(one, Figures(values, [*labelled, *sums, *heads]).total) for one in confirmed.values()):
            sums |= confirmed | heads
    unproven = rows.by_label_and_layout(sums)
    # A ledger also has totals for its empty accounts.
    nil = [n for n in (labelled if len(sums) > 1 else unproven) if not np.nan_to_num(values[n]).any()]
    rest = Figures(values, [*labelled, *sums])
    if rows.ends_in_sum(rest):
        sums[rows.last] = rest.total - rest.values[rows.last]
    found = {*sums, *unproven, *nil}
    rest = Figures(values, [*labelled, *found])
    is_outline = len(heads) > 1 and sum(rest.surprise(*head) for head in [*heads.items()][:_SHORT]) >= UNLIKELY
    only_sums = {*(heads if is_outline else ()), *rest.of_all_others()}
    only_sums |= {*rest.of_neighbours(), *rest.of_totals(found)} if len(body) <= EVERY_ROW else set()
    sums |= dict.fromkeys(unproven, rest.total)
    stated = [
        Stated(int(body.numbers[index]), place, float(printed), float(summed))
        for index in sorted(sums)[-_SHORT:]
        for place, printed, summed in zip(places, values[index], sums[index], strict=True)
        if not np.isnan(printed)
    ]
    doubted = [index for index in rows.doubted(has_totals=bool(found)) if index not in found]
    bare = found - {*labelled}
    opening = sorted(bare) if bare and min(bare) < rest.counts.argmax() else []
    return Totals(sorted(found), sorted({*unproven} - {*nil}), doubted, sorted(only_sums - found), opening, stated)


def balance_notices(columns: Sequence[pa.ChunkedArray], body: Grid) -> list[Notice]:
    """A statement's balances are worth asking about, so they stay."""
    rows = body.numbers[_labelled(columns, body, BALANCE_LABEL)].tolist()
    return [Notice(NoticeKind.BALANCE_KEPT, rows=rows)] if rows else []


def _labelled(columns: Sequence[pa.ChunkedArray], body: Grid, pattern: str) -> list[int]:
    """A word that nearly all of a column's rows have marks none of them."""
    most = len(body) - 1 if len(body) <= _SHORT else 0.8 * len(body)
    marks = [rows for rows in labels_in(columns, body, pattern) if rows.sum() <= most]
    indexes: list[int] = np.flatnonzero(np.any(marks, axis=0)).tolist() if marks else []
    return indexes if len(indexes) < len(body) else []


def _may_have_totals(columns: Sequence[pa.ChunkedArray]) -> bool:
    """A quick look at a long table with no labels: an end that is half of its column, or a few rows with no name."""
    if any(not is_numeric(column) and 0 < column.null_count <= _MOST_SEGMENTS for column in columns[:3]):
        return True
    numeric = [column for column in columns if is_numeric(column) and not pa.types.is_duration(column.type)]
    ends = [(pc.sum(column).as_py(), column[end].as_py()) for column in numeric for end in (0, -1)]
    return any(end and np.isclose(total, 2 * end, rtol=ROUNDING) for total, end in ends)


class _Rows:
    """A body's numbers, with the labels and the gaps that tell which sums are meant."""

    def __init__(self, columns: Sequence[pa.ChunkedArray], body: Grid, values: Values, labelled: list[int]) -> None:
        self._columns, self._body, self._values, self._labelled = columns, body, values, labelled
        self.last = len(body) - 1
        self._has_figures = np.asarray(~np.isnan(values).all(axis=1))
        self._names = [
            cells
            for place, (cells, column) in enumerate(zip(body.cells.columns, columns, strict=True))
            if place == 0 or not is_numeric(column)
        ][:_NAME_COLUMNS]
        is_ordinary = self._has_figures.copy()
        is_ordinary[labelled] = False
        blanks = (mask(cells.is_null()) | mask(pc.is_in(cells, _DASHES)) for cells in self._names)
        self._gaps = np.zeros(len(body), dtype=np.int64)
        """For each row, a bit for every name or date that it lacks and that most ordinary rows have."""
        for bit, is_blank in enumerate(blanks):
            if np.sum(is_blank & is_ordinary) < is_ordinary.sum() / 2:
                self._gaps |= is_blank.astype(np.int64) << bit
        self._is_ordinary = is_ordinary
        self._breaks = np.flatnonzero(~self._has_figures | (np.diff(body.numbers, prepend=0) > 1)).tolist()

    def by_layout(self) -> dict[int, Values]:
        """Unlabelled rows that lack the same names, where most such rows are the sum of their neighbours."""
        layouts, counts = np.unique(self._gaps[self._is_ordinary & (self._gaps > 0)], return_counts=True)
        found: dict[int, Values] = {}
        # The innermost subtotals are the most numerous, and must be out of the way of the outer ones.
        for layout in layouts[np.argsort(-counts, kind="stable")][:_MOST_LAYOUTS]:
            alike = np.flatnonzero(self._is_ordinary & (self._gaps == layout)).tolist()
            figures = Figures(self._values, [*self._labelled, *found, *alike])
            edges = sorted({*self._labelled, *found, *alike, *self._breaks})
            sums: dict[int, Values] = {}
            for tried, index in enumerate(alike[:_MOST_MARKED]):
                if tried - len(sums) > min(_SHORT, len(alike) / 3):
                    break
                candidates = np.vstack([figures.beside(index, edges), figures.total])
                is_exact = figures.same(candidates, figures.values[index]).any(axis=1)
                if (one := closest(figures.values[index], candidates[is_exact])) is not None:
                    sums[index] = one
            if len(sums) >= 2 / 3 * len(alike) and self._is_meant(figures, sums):
                found |= sums
        return found

    def _is_meant(self, figures: Figures, sums: dict[int, Values]) -> bool:
        """A row that only repeats another may be data with a name left out. So may one sum of small numbers."""
        new = [n for n in [*sums][:_SHORT] if (figures.same(sums[n], figures.values[n]) & figures.is_new(n)).any()]
        closes = any(index in (0, self.last) and np.array_equal(sums[index], figures.total) for index in new)
        return closes or sum(figures.surprise(index, sums[index]) for index in new) >= UNLIKELY

    def by_label(self, others: Collection[int]) -> dict[int, Values]:
        """The labelled rows that add up their neighbours or their segment, each with that sum."""
        labelled = self._labelled if len(self._labelled) <= _MOST_MARKED else []
        figures = Figures(self._values, [*labelled, *others])
        edges = sorted({*labelled, *others, *self._breaks})
        due = [index for index in labelled if figures.values[index].any()]
        sums = {n: closest(figures.values[n], np.vstack([figures.beside(n, edges), figures.total])) for n in due}
        if len(left := [index for index in due if sums[index] is None]) <= _MOST_SEGMENTS:
            for index in left:
                segments = np.array([figures.plain[rows].sum(axis=0) for rows in self._segments(index)])
                one = closest(figures.values[index], segments) if len(segments) else None
                sums[index] = figures.near(index) if one is None else one
        found = {index: one for index, one in sums.items() if one is not None}
        is_weak = len(found) == 1 and self._values.shape[1] == 1 and not self._is_meant(figures, found)
        if is_weak or len(found) < len(due) / 2:
            # The word is common here, or one number equals another: chance, unless the row also looks different.
            return {
                index: one
                for index, one in found.items()
                if index == self.last or self._gaps[index] or self._is_sum_of_several(figures, index, one)
            }
        return found

    def _is_sum_of_several(self, figures: Figures, index: int, sums: Values) -> bool:
        is_label = any(re.fullmatch(ONLY_TOTAL, cell or "", re.IGNORECASE) for cell in self._cells(index))
        is_sure = is_label or figures.surprise(index, sums) >= UNLIKELY
        return len(self._labelled) <= 2 and is_sure and bool(figures.is_new(index).all())

    def _segments(self, index: int) -> Iterator[Mask]:
        """The rows that share one of this row's names, or all of them, or that have the name in its label."""
        own = self._cells(index)
        named = {totalled(cell) for cell in own if cell and re.fullmatch(TOTAL_LABEL, cell, re.IGNORECASE)} - {""}
        shared = []
        for cells, cell in zip(self._names, own, strict=True):
            if cell and (rows := mask(pc.equal(cells, cell)) & self._is_ordinary).any():
                shared.append(rows)
            if named and (rows := mask(pc.is_in(pc.utf8_lower(cells), pa.array(named, TEXT)))).any():
                shared.append(rows)
        yield from shared
        if len(shared) > 1:
            yield np.all(shared, axis=0)

    def _cells(self, index: int) -> list[str | None]:
        return [cells[index].as_py() for cells in self._names]

    def by_label_and_layout(self, sums: dict[int, Values]) -> list[int]:
        """Labelled rows to which nothing adds up, but which lack names and stand at an end or among other totals."""
        ordinary = np.flatnonzero(self._is_ordinary)
        if not len(ordinary):
            return []
        is_usual = len(sums) >= len(self._labelled) / 2
        only = _labelled(self._columns, self._body, ONLY_TOTAL) if self._labelled[:1] == [0] else []
        found = [
            index
            for index in self._labelled
            if index not in sums
            and (
                (self._gaps[index] and (index > ordinary[-1] or is_usual or (index < ordinary[0] and index in only)))
                or (index == self.last and (self._body.document or self._closes([*sums])))
            )
        ]
        return found[:_MOST_MARKED]

    def _closes(self, subtotals: list[int]) -> bool:
        """Whether a labelled last row is the total of rows that are all zero, are nested, or have figures withheld."""
        values = self._values
        above, row = np.nan_to_num(np.delete(values[:-1], subtotals, axis=0)), values[-1]
        if not (has_value := np.nan_to_num(row) != 0).any():
            return not above.any()
        is_withheld = np.isnan(values[:-1, has_value]).any(axis=0).all()
        above, row = above[:, has_value], row[has_value]
        if len(above) < _FEW_ROWS:
            return False
        if is_withheld and (row > above.sum(axis=0)).all():
            return True
        largest = above[above[:, 0].argmax()]
        return len(row) > 1 and bool(np.isclose(above + largest, row, rtol=ROUNDING).all(axis=1).any())

    def ends_in_sum(self, rest: Figures) -> bool:
        """A last row that is exactly the sum in several columns is a total, in whatever language its label is."""
        if not rest.counts[-1] or rest.counts.sum() < 4:
            return False
        row = rest.values[-1]
        agrees = rest.same(rest.total - row, row) & (np.count_nonzero(rest.plain, axis=0) > 2)
        return bool(agrees.sum() >= max(2, len(row) / 2) and np.abs(row[agrees]).max() > 20)

    def doubted(self, *, has_totals: bool) -> list[int]:
        """The labelled rows that deserve a warning if they stay."""
        only = {*_labelled(self._columns, self._body, ONLY_TOTAL)} if self._labelled else set()
        return [
            index
            for index in self._labelled
            if np.nan_to_num(self._values[index]).any()
            and (has_totals or index == self.last or self._gaps[index] or index in only)
        ]
