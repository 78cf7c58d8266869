"""A table's rows as the search for totals sees them."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT, Grid, Mask, mask
from bot.tables.layout.labels import EVERY_ROW, ONLY_TOTAL, TOTAL_LABEL, WHOLE_LABEL, labels_in, totalled
from bot.tables.layout.sums import Figures, Values, has_days, is_numeric

MOST_SEGMENTS, NAME_COLUMNS, FEW_ROWS, CLOSING, SHORT, STATEMENT = 500, 20, 5, 8, 30, 500
_DASHES = pa.array(["-", "--", "---", "—", "–"], TEXT)


def labelled_rows(columns: Sequence[pa.ChunkedArray], body: Grid, pattern: str) -> list[int]:
    """The rows whose label matches the pattern. A word that nearly all of a column's rows have marks none of them."""
    most = len(body) - 1 if len(body) <= SHORT else 0.8 * len(body)
    marks = [rows for rows in labels_in(columns, body, pattern) if rows.sum() <= most]
    indexes: list[int] = np.flatnonzero(np.any(marks, axis=0)).tolist() if marks else []
    return indexes if len(indexes) < len(body) else []


class Rows:
    """A body's numbers, with the labels and the gaps that tell which sums are meant."""

    def __init__(
        self, columns: Sequence[pa.ChunkedArray], body: Grid, values: Values, labelled: list[int], apart: list[int]
    ) -> None:
        """The rows in `apart` are in no sum, and are not tested here."""
        self.columns, self.body, self.values, self.labelled, self.apart = columns, body, values, labelled, apart
        self.heads: dict[int, Values] = {}
        self.suspects: list[int] = []
        """Rows that lack a name and are sums, but too few or too small to prove it."""
        self.last = len(body) - 1
        self.has_figures = np.asarray(~np.isnan(values).all(axis=1))
        self.names = [
            cells
            for place, (cells, column) in enumerate(zip(body.cells.columns, columns, strict=True))
            if place == 0 or not is_numeric(column)
        ][:NAME_COLUMNS]
        self.is_ordinary = self.has_figures.copy()
        self.is_ordinary[[*labelled, *apart]] = False
        blanks = (mask(cells.is_null()) | mask(pc.is_in(cells, _DASHES)) for cells in self.names)
        self.gaps = np.zeros(len(body), dtype=np.int64)
        """For each row, a bit for every name or date that it lacks and that most ordinary rows have."""
        for bit, is_blank in enumerate(blanks):
            if np.sum(is_blank & self.is_ordinary) < self.is_ordinary.sum() / 2:
                self.gaps |= is_blank.astype(np.int64) << bit
        self.breaks = np.flatnonzero(~self.has_figures | (np.diff(body.numbers, prepend=0) > 1)).tolist()
        self.is_dated = np.zeros(len(body), dtype=bool)
        """Which rows have a day of their own, as a payment that settles the rows above it does."""
        for column in filter(has_days, columns):
            low, high = pc.min_max(column).values()
            self.is_dated |= mask(column.is_valid()) & (low != high)

    def figures(self, apart: Collection[int]) -> Figures:
        return Figures(self.values, [*self.labelled, *self.apart, *apart])

    def is_unlike(self, index: int) -> bool:
        """Whether it lacks a name or a date that most rows have."""
        return bool(self.gaps[index])

    def looks_like_total(self, index: int) -> bool:
        """Whether a labelled row that nothing adds up to has a gap, or is at an end and larger than any other."""
        sizes = np.abs(np.nan_to_num(self.values))
        is_largest = (sizes[index] > sizes[self.is_ordinary].max(axis=0, initial=0))[sizes[index] > 0]
        is_end = index == self.last or (index == 0 and index in self.matching(ONLY_TOTAL))
        stands_out = is_end and 2 * is_largest.sum() >= len(is_largest)
        return not self.is_dated[index] and (self.is_unlike(index) or stands_out)

    def above_their_parts(self, others: Collection[int]) -> list[int]:
        """The rows of a name such as World, if they are more than the rest together, or the largest of a long list."""
        named = [n for n in self.matching(WHOLE_LABEL) if n not in others] if len(self.body) <= EVERY_ROW else []
        if not named:
            return []
        rest = self.figures([*others, *named])
        is_more = (rest.values[named].sum(axis=0) > rest.total) & (rest.total > 0)
        if rest.counts.sum() > CLOSING * len(named):
            is_more |= (rest.values[named].max(axis=0) > rest.plain.max(axis=0)).all()
        return named if is_more.any() and rest.counts.sum() > 2 * len(named) else []

    def withholds(self, place: int) -> bool:
        """Whether a column of numbers has a mark or a word in place of some."""
        return bool(self.columns[place].null_count > self.body.cells[place].null_count)

    def segments(self, index: int) -> Iterator[Mask]:
        """The rows that share one of this row's names, or all of them, or that have the name in its label."""
        own = self.cells(index)
        named = {totalled(cell) for cell in own if cell and re.fullmatch(TOTAL_LABEL, cell, re.IGNORECASE)} - {""}
        shared, is_other = [], self.is_ordinary & (np.arange(len(self.body)) != index)
        for cells, cell in zip(self.names, own, strict=True):
            if cell and (rows := mask(pc.equal(cells, cell)) & is_other).any():
                shared.append(rows)
            if named and (rows := mask(pc.is_in(pc.utf8_lower(cells), pa.array(named, TEXT)))).any():
                shared.append(rows)
        yield from shared
        if len(shared) > 1:
            yield np.all(shared, axis=0)

    def cells(self, index: int) -> list[str | None]:
        return [cells[index].as_py() for cells in self.names]

    def doubted(self, *, has_totals: bool) -> list[int]:
        """The labelled rows that deserve a warning if they stay."""
        only = {*self.matching(ONLY_TOTAL)} if self.labelled else set()
        return [
            index
            for index in self.labelled
            if np.nan_to_num(self.values[index]).any()
            and (has_totals or index == self.last or self.gaps[index] or index in only)
        ]

    def matching(self, pattern: str) -> list[int]:
        return labelled_rows(self.columns, self.body, pattern)
