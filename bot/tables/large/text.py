"""From a stream of delimited text to the typed pieces of its one table, with the notices of the whole."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.aside import Aside
from bot.tables.choices import Choices, header_key
from bot.tables.conversion.columns import column_notices, habits_of, proved_by, sample_of
from bot.tables.grid import TEXT, Grid
from bot.tables.keeping import around, fitted
from bot.tables.large.columns import Column
from bot.tables.large.rows import grids_of
from bot.tables.large.totals import RunningTotals
from bot.tables.layout.blocks import split_tables
from bot.tables.layout.headings import find_headings
from bot.tables.layout.naming import names_for
from bot.tables.layout.totals import balance_notices
from bot.tables.layout.trimming import LOOK, cut_comments, cut_header, cut_notes, cut_repeated_header, cut_rule
from bot.tables.sheet import Sheet
from bot.tables.tabulate import choices_for

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_MOST_READINGS = 4


@dataclass
class _Found:
    """What one reading of the file has found beside its rows."""

    header: Grid
    choices: Choices
    notices: list[Notice]
    asides: list[Aside]
    totals: RunningTotals


class LargeText:
    def __init__(self, opener: Opener, piece_bytes: int, said: Choices, remembered: Mapping[str, Choices]) -> None:
        self._opener, self._piece_bytes, self._said, self._remembered = opener, piece_bytes, said, remembered
        self._opening = said
        self._columns: dict[int, Column] = {}
        """By their place in the file."""
        self._readings = 0
        self._openings: set[int] = set()
        self.sheet: Sheet | None = None
        """All but the data. It is set once `pieces` has given the table as it should be read."""

    def pieces(self) -> Iterator[pa.Table]:
        """Reads the file through. It stops giving pieces if a later one shows that they were misread."""
        self._readings += 1
        with self._opener() as stream, ThreadPoolExecutor(pa.cpu_count()) as threads:
            grids = grids_of(stream, self._piece_bytes, self._opening)
            found, first = self._begin(next(grids))
            if (
                carried := found.choices
            ).separator != self._opening.separator or carried.encoding != self._opening.encoding:
                self._opening = carried
                return
            is_settled, places = True, None
            for body in self._bodies(first, grids, found):
                body, renamed = self._used(body, found)
                is_settled &= (places := places or [*self._columns]) == [*self._columns]
                table = self._typed(body, found, threads)
                if is_settled := is_settled and all(column.is_settled for column in self._columns.values()):
                    yield table
        verdicts = [column.verdict() for column in self._columns.values()]
        missed = found.totals.missed()
        self._openings |= missed
        if missed or not (is_settled and all(is_right for is_right, _ in verdicts)):
            is_last = self._readings >= _MOST_READINGS - 1
            self._columns = {place: column.anew(is_last_time=is_last) for place, column in self._columns.items()}
            return
        totals = [] if found.choices.keep_totals else found.totals.notices(body)
        typing = column_notices(table.column_names, [whole for _, whole in verdicts])
        self.sheet = Sheet(
            table.slice(0, 0),
            notices=(*_across_pieces(found.notices), *totals, *renamed, *typing),
            header_key=header_key(found.header.rows(0, 1)[0]) if len(found.header) else "",
            choices=found.choices,
            asides=fitted(found.asides),
            proved=proved_by([whole for _, whole in verdicts]),
        )

    def _begin(self, grid: Grid) -> tuple[_Found, Grid]:
        grid = grid.where(grid.filled())
        choices, notices = choices_for(grid, self._said, self._remembered)
        header_rows = choices.header_rows.get("")
        last = max(split_tables(grid), key=lambda block: block.numbers[0]) if header_rows is None else grid
        # A few lines of account details may stand above the table.
        start = int(np.searchsorted(grid.numbers, last.numbers[0])) if last.numbers[0] <= LOOK else 0
        if start:
            notices.append(Notice(NoticeKind.ROWS_ABOVE, rows=grid.numbers[:start].tolist()))
        header, body, above = cut_header(grid.between(start, len(grid)), header_rows)
        body, rule = cut_rule(body)
        titles = grid.between(0, int(np.searchsorted(grid.numbers, (header if len(header) else body).numbers[0])))
        totals = RunningTotals(self._openings)
        return _Found(header, choices, [*notices, *above, *rule], [*around(titles, "above")], totals), body

    def _bodies(self, first: Grid, grids: Iterator[Grid], found: _Found) -> Iterator[Grid]:
        """The rows of data. The next piece is parsed meanwhile, and a short last one joins the piece before it."""
        with ThreadPoolExecutor(1) as ahead:
            body: Grid | None = first
            coming = ahead.submit(next, grids, None)
            while body is not None:
                following = coming.result()
                coming = ahead.submit(next, grids, None)
                if following is not None and len(following) < LOOK and coming.result() is None:
                    body, following = _joined(body, following), None
                if len(body := self._trimmed(body, found, is_last=following is None)):
                    yield body
                body = following

    def _trimmed(self, grid: Grid, found: _Found, *, is_last: bool) -> Grid:
        width = max(grid.cells.num_columns, found.header.cells.num_columns)
        found.header, body = _widened(found.header, width), _widened(grid.where(grid.filled()), width)
        body, repeats = cut_repeated_header(found.header, body)
        whole, comments = cut_comments(body)
        body, below = cut_notes(whole) if is_last else (whole, [])
        found.asides += around(whole.between(len(body), len(whole)), "below")
        found.notices += [*grid.notices, *repeats, *comments, *below]
        if later := sorted({int(block.numbers[0]) for block in split_tables(body)} if len(body) else ())[1:]:
            found.notices.append(Notice(NoticeKind.ANOTHER_TABLE, rows=later[:1]))
        return body

    def _used(self, body: Grid, found: _Found) -> tuple[Grid, list[Notice]]:
        """The columns that have a name, or have had a value anywhere."""
        body = _widened(body, max([0, *self._columns]) + 1)
        filled = [n in self._columns or one.null_count < len(body) for n, one in enumerate(body.cells.columns)]
        names, used, renamed = names_for(_widened(found.header, len(filled)), filled)
        body = replace(body, cells=body.cells.select(used))
        if used != [*self._columns]:
            habits = habits_of(body, [*map(sample_of, body.cells.columns)], found.choices)
            new = (Column(name, own) for name, own in zip(names, habits, strict=True))
            self._columns = {
                n: replace(self._columns.get(n, one), name=one.name) for n, one in zip(used, new, strict=True)
            }
        return body, renamed

    def _typed(self, body: Grid, found: _Found, threads: ThreadPoolExecutor) -> pa.Table:
        def read(rows: Grid) -> tuple[tuple[Column, ...], tuple[pa.ChunkedArray, ...]]:
            columns, values = zip(*threads.map(Column.read, self._columns.values(), rows.cells.columns), strict=True)
            return columns, values

        columns, values = read(body)
        found.notices += balance_notices(values, body)
        totals = [] if found.choices.keep_totals else found.totals.find(values, body)
        if headings := find_headings(body, totals):
            found.notices.append(Notice(NoticeKind.HEADINGS_KEPT, rows=body.numbers[headings].tolist()))
        if totals:
            # The word "Total" must not count against a column of dates.
            columns, values = read(body.where(~np.isin(np.arange(len(body)), totals)))
        self._columns = dict(zip(self._columns, columns, strict=True))
        return pa.table(values, [column.name for column in columns])


def _widened(grid: Grid, width: int) -> Grid:
    cells = grid.cells
    for place in range(cells.num_columns, width):
        cells = cells.append_column(str(place), pa.nulls(len(grid), TEXT))
    return replace(grid, cells=cells)


def _joined(grid: Grid, following: Grid) -> Grid:
    cells = pa.concat_tables([grid.cells, following.cells], promote_options="default")
    numbers = np.concatenate([grid.numbers, following.numbers])
    return replace(grid, cells=cells, numbers=numbers, notices=(*grid.notices, *following.notices))


def _across_pieces(notices: list[Notice]) -> list[Notice]:
    """Makes one notice of those that the pieces gave, and that differ only in their rows."""
    merged: dict[Notice, Notice] = {}
    for notice in dict.fromkeys(notices):
        if earlier := merged.get(key := replace(notice, rows=(), count=0)):
            # Each piece is parsed behind the file's first lines, so it may name some of those rows again.
            rows = sorted({*earlier.rows, *notice.rows})
            repeated = len(earlier.rows) + len(notice.rows) - len(rows)
            notice = replace(notice, rows=rows, count=earlier.count + notice.count - repeated)
        merged[key] = notice
    return list(merged.values())
