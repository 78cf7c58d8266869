"""From a stream of delimited text to the typed pieces of its one table, with the notices of the whole."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.aside import Aside, AsideKind
from bot.tables.choices import Choices, header_key
from bot.tables.conversion.columns import habits_of, proved_by, sample_of
from bot.tables.conversion.converted import Converted
from bot.tables.grid import TEXT, Grid, without
from bot.tables.keeping import around, fitted, within
from bot.tables.large.columns import Column
from bot.tables.large.rows import grids_of, joined
from bot.tables.large.sections import Sections
from bot.tables.large.totals import RunningTotals
from bot.tables.layout.blocks import beside_main, split_tables, stacked
from bot.tables.layout.closing import MOST_GROUPS, find_statistics
from bot.tables.layout.dittos import Dittos, filled_down, to_fill
from bot.tables.layout.doubts import about_records, header_doubts, lost_cells, row_doubts
from bot.tables.layout.naming import captions, names_for
from bot.tables.layout.parted import doubting_parts
from bot.tables.layout.trimming import (
    LOOK,
    cut_comments,
    cut_filler,
    cut_header,
    cut_notes,
    cut_repeated_header,
    cut_rule,
    in_header_order,
)
from bot.tables.set_aside import cells_aside, lines_aside, number_habits, rows_aside, together
from bot.tables.sheet import COUNTRY, Sheet
from bot.tables.sides import side_doubts
from bot.tables.tabulate import choices_for, named_notices, rest_of, tabulate, titles_of
from bot.tables.units import (
    codes_in,
    heading_currencies,
    recorded,
    section_currencies,
    unit_notices,
    units_of,
    value_notices,
    with_units,
)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_MOST_READINGS, _MOST_BLANK = 4, 3


@dataclass
class _Found:
    """What one reading of the file has found beside its rows."""

    header: Grid
    choices: Choices
    notices: list[Notice]
    titles: Grid
    totals: RunningTotals
    sections: Sections
    dittos: Dittos = field(default_factory=Dittos)
    order: Sequence[int] = ()
    """That of the columns, since the header last came again."""
    asides: list[Aside] = field(default_factory=list)
    rest: list[Grid] = field(default_factory=list)
    """The rows that were set aside, and `kinds` what some of them are."""
    kinds: dict[int, str] = field(default_factory=dict)
    lost: list[pa.Table] = field(default_factory=list)
    codes: dict[str, set[str]] | None = None
    """As `codes_in` gives them, for the rows so far."""
    currencies: dict[int, str] = field(default_factory=dict)
    """As `heading_currencies` gives them."""
    before_filler: Grid | None = None
    last_row: Sequence[str | None] = ()
    rows: int = 0
    span: tuple[int, int] = (0, 0)
    others: list[Sheet] = field(default_factory=list)


class LargeText:
    def __init__(self, opener: Opener, piece_bytes: int, said: Choices, remembered: Mapping[str, Choices]) -> None:
        self._opener, self._piece_bytes, self._said, self._remembered = opener, piece_bytes, said, remembered
        self._opening = said
        self._columns: dict[int, Column] = {}
        """By their place in the file."""
        self._readings = 0
        self._totals: set[int] = set()
        self._headings: set[int] = set()
        self._wholes: dict[str, str] = {}
        self._by_group = False
        self._units: dict[str, str] = {}
        self._shown: list[int] = []
        self._noticed: list[Notice] = []
        """These seven are what earlier readings have shown."""
        self.others: list[Sheet] = []
        """The small tables beside and under the large one."""
        self.sheet: Sheet | None = None
        """All but the data. It is set once `pieces` has given the table as it should be read."""

    def pieces(self) -> Iterator[pa.Table]:
        """Reads the file through. It stops giving pieces if a later one shows that they were misread."""
        self._readings += 1
        with self._opener() as stream, ThreadPoolExecutor(pa.cpu_count()) as threads:
            grids = grids_of(stream, self._piece_bytes, self._opening)
            found, first = self._begin(next(grids))
            if (found.choices.separator, found.choices.encoding) != (self._opening.separator, self._opening.encoding):
                self._opening = found.choices
                return
            is_settled, places = True, None
            for grid, is_last in _pieces(first, grids):
                if not len(body := self._trimmed(grid, found, is_last=is_last)):
                    continue
                body, renamed = self._used(body, found)
                is_settled &= (places := places or [*self._columns]) == [*self._columns]
                table = self._typed(body, found, threads, is_last=is_last)
                if is_settled := is_settled and all(column.is_settled for column in self._columns.values()):
                    yield table
        verdicts = [column.verdict() for column in self._columns.values()]
        names, wholes = [column.name for column in self._columns.values()], [whole for _, whole in verdicts]
        shown, said = found.dittos.shown(names, wholes, found.choices, has_totals="total" in found.kinds.values())
        is_settled = is_settled and all(is_right for is_right, _ in verdicts)
        if self._learn(found, units_of(names, wholes, body), shown) or not is_settled:
            is_last = self._readings >= _MOST_READINGS - 1
            self._columns = {place: column.anew(is_last_time=is_last) for place, column in self._columns.items()}
            return
        sheet = self._sheet(table.slice(0, 0), wholes, body, found, [*said, *renamed])
        self.sheet, *self.others = doubting_parts([sheet, *found.others])

    def _learn(self, found: _Found, units: dict[str, str], shown: list[int]) -> bool:
        """Keeps what showed only at the file's end, and says whether the pieces must be read again for it."""
        if not self._wholes and (wholes := found.totals.wholes.named()):
            self._wholes = wholes
            return True
        totals, headings = found.totals.missed(), found.sections.missed()
        before, now = ([*unit_notices([*own], own, found.choices)] for own in (self._units, units))
        self._totals |= totals
        self._headings |= headings
        self._by_group |= found.totals.needs_groups
        is_new = (before != now or shown != self._shown) and self._readings <= _MOST_READINGS
        self._units, self._shown, self._noticed = units, shown, found.notices
        return bool(totals or headings or found.totals.needs_groups or is_new)

    def _sheet(self, empty: pa.Table, wholes: list[Converted], last: Grid, found: _Found, more: list[Notice]) -> Sheet:
        names, choices, proved = [column.name for column in self._columns.values()], found.choices, proved_by(wholes)
        notices, asides = _across_pieces(found.notices), fitted([*around(found.titles, "above"), *found.asides])
        notices += [Notice(NoticeKind.SEVERAL_TABLES, count=len(found.others) + 1)] if found.others else []
        notices += named_notices(found.totals.whole(), names)
        notices += [Notice(NoticeKind.HEADINGS, rows=found.sections.headings)] if found.sections.headings else []
        said = value_notices(
            names,
            wholes,
            self._units,
            choices,
            schema=empty.schema,
            codes=found.codes or {},
            asides=asides,
            sections=section_currencies(heading_currencies(found.titles) | found.currencies, found.span),
        )
        habits = number_habits(names, wholes, last, choices, proved)
        rest = (rows_aside(rows, found.kinds, found.span, habits) for rows in (found.titles, *found.rest) if len(rows))
        beside = lines_aside(captions(found.header, [*map(str, self._columns)]), "above")
        return Sheet(
            empty,
            notices=(*about_records(notices, found.span[1], found.kinds, choices), *more, *said),
            header_key=header_key(found.header.rows(0, 1)[0]) if len(found.header) else "",
            choices=choices,
            asides=asides,
            proved=proved,
            set_aside=together([beside, *rest, *found.lost]),
            units=recorded(self._units, choices),
        )

    def _begin(self, grid: Grid) -> tuple[_Found, Grid]:
        grid = grid.where(grid.filled())
        choices, notices = choices_for(grid, self._said, self._remembered)
        header_rows = choices.header_rows.get("")
        grid, others, said = _without_sides(grid, choices)
        last = max(split_tables(grid), key=lambda block: block.numbers[0]) if header_rows is None else grid
        # A few lines of account details may stand above the table.
        start = int(np.searchsorted(grid.numbers, last.numbers[0])) if last.numbers[0] <= LOOK else 0
        if start:
            notices.append(Notice(NoticeKind.ROWS_ABOVE, rows=grid.numbers[:start].tolist()))
        header, body, above = cut_header(grid.between(start, len(grid)), header_rows)
        totals = RunningTotals(
            self._totals, self._wholes, by_group=self._by_group, is_told=choices.keep_totals is False
        )
        titles = titles_of(grid, header, body).copied()
        found = _Found(
            header.copied(), choices, [*notices, *said, *above], titles, totals, Sections(self._headings), others=others
        )
        ruled, rule = cut_rule(body)
        found.notices += rule
        found.rest.append(body.between(0, len(body) - len(ruled)).copied())
        return found, ruled

    def _trimmed(self, grid: Grid, found: _Found, *, is_last: bool) -> Grid:
        width = max(grid.cells.num_columns, found.header.cells.num_columns)
        found.header, grid = _widened(found.header, width), _widened(grid.without_blanks(), width)
        found.notices += grid.notices
        if found.rows and len(grid):
            grid, others, said = _without_sides(grid, found.choices, {*map(str, self._columns)})
            found.others += others
            found.notices += said
        first, *later = stacked(grid) if len(grid) and not found.choices.header_rows else [grid]
        if later and is_last:
            found.others += _small_tables(later, found.choices)
            grid = first
        elif later:
            found.notices.append(Notice(NoticeKind.ANOTHER_TABLE, rows=later[0].numbers[:1].tolist()))
        found.currencies |= heading_currencies(grid)
        body, moved, found.order = in_header_order(found.header, grid, found.order)
        body, repeats = cut_repeated_header(found.header, body, _widened(found.titles, width))
        body, comments = cut_comments(body)
        # A piece may hold nothing but filler, which shows only beside some records.
        whole, filler = cut_filler(joined(records, body) if (records := found.before_filler) else body)
        whole = whole.between(len(records or ()), len(whole))
        found.before_filler = records or (whole.between(0, LOOK).copied() if filler else None)
        body, below = cut_notes(whole) if is_last else (whole, [])
        found.asides += around(whole.between(len(body), len(whole)), "below")
        found.notices += [*moved, *repeats, *comments, *filler, *below]
        found.rest.append(rest_of(grid, grid.between(0, 0), body).copied())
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

    def _typed(self, body: Grid, found: _Found, threads: ThreadPoolExecutor, *, is_last: bool) -> pa.Table:
        def read(rows: Grid) -> tuple[tuple[Column, ...], tuple[pa.ChunkedArray, ...]]:
            columns, values = zip(*threads.map(Column.read, self._columns.values(), rows.cells.columns), strict=True)
            return columns, values

        columns, values = read(body)
        kinds = {} if found.choices.keep_totals else _summaries(values, body, found, is_last=is_last)
        is_aside = np.isin(np.arange(len(body)), [*kinds])
        found.kinds |= {int(body.numbers[place]): kind for place, kind in kinds.items()}
        found.rest.append(body.where(is_aside).copied())
        found.asides += [replace(one, before=one.before + found.rows) for one in within(body, kinds)]
        found.dittos.add(body, is_aside)
        body, names = found.sections.rest(body, is_aside), [column.name for column in columns]
        if (filling := to_fill(names, self._shown, found.choices)) and len(body):
            body = filled_down(body, filling, found.last_row)
            [found.last_row] = body.rows(len(body) - 1, len(body))
        if kinds or found.sections.headings or filling:
            # The word "Total" must not count against a column of dates.
            columns, values = read(body)
        self._columns = dict(zip(self._columns, columns, strict=True))
        found.notices += row_doubts(names, values, body)
        if not (found.rows or found.choices.header_rows):
            first = replace(body, notices=(*body.notices, *self._noticed))
            found.notices += header_doubts(_widened(found.header, max(self._columns) + 1), names, values, first)
        found.lost += cells_aside(body, lost_cells(values, body), names)
        codes = codes_in(table := pa.table(values, names))
        found.notices += side_doubts(table, found.choices)
        before = codes if found.codes is None else found.codes
        found.codes = {name: own | before.get(name, set()) for name, own in codes.items()}
        if len(body):
            found.rows += len(body)
            found.span = found.span[0] or int(body.numbers[0]), int(body.numbers[-1])
        return with_units(table, self._units, body.cells, found.choices)


def _pieces(first: Grid, grids: Iterator[Grid]) -> Iterator[tuple[Grid, bool]]:
    """Each piece, and whether it is the last. The next is parsed meanwhile; a short last one joins the one before."""
    with ThreadPoolExecutor(1, initializer=COUNTRY.set, initargs=(COUNTRY.get(),)) as ahead:
        grid: Grid | None = first
        coming = ahead.submit(next, grids, None)
        while grid is not None:
            following = coming.result()
            coming = ahead.submit(next, grids, None)
            if following is not None and len(following) < MOST_GROUPS and coming.result() is None:
                grid, following = joined(grid, following), None
            yield grid, following is None
            grid = following


def _without_sides(
    grid: Grid, choices: Choices, used: Set[str] = frozenset()
) -> tuple[Grid, list[Sheet], list[Notice]]:
    """Takes out the tables beside this one, whose columns are `used`. One that goes on in the next piece is a doubt."""
    sides = [] if choices.header_rows else [one for one in beside_main(grid) if used.isdisjoint(one.cells.column_names)]
    if going_on := [int(side.numbers[0]) for side in sides if side.numbers[-1] > grid.numbers[-1] - _MOST_BLANK]:
        return grid, [], [Notice(NoticeKind.ANOTHER_TABLE, rows=going_on[:1])]
    cells = grid.cells
    for side in sides:
        is_own = np.isin(grid.numbers, side.numbers)
        for name in side.cells.column_names:
            cells = cells.set_column(cells.column_names.index(name), name, without(cells[name], pa.array(is_own)))
    rest = replace(grid, cells=cells)
    return rest.where(rest.filled()) if sides else grid, _small_tables(sides, choices), []


def _small_tables(blocks: Sequence[Grid], choices: Choices) -> list[Sheet]:
    sheets = (sheet for block in blocks for sheet in tabulate(replace(block, notices=()).copied(), choices, {}))
    return [replace(sheet, form=()) for sheet in sheets]


def _summaries(values: Sequence[pa.ChunkedArray], body: Grid, found: _Found, *, is_last: bool) -> dict[int, AsideKind]:
    """The places of a piece's statistics, totals and headings."""
    places, statistics = np.arange(len(body)), list[int]()
    if is_last:
        is_told = found.choices.keep_totals is False
        statistics, notices = find_statistics(values, body, found.totals.above, is_told=is_told)
        found.notices += notices
    else:
        found.totals.above.add(values)
    if statistics:
        stays = ~np.isin(places, statistics)
        places, values, body = places[stays], [one.filter(stays) for one in values], body.where(stays)
    totals = found.totals.find(values, body, is_last=is_last)
    kinds: dict[int, AsideKind] = dict.fromkeys([*statistics, *places[totals].tolist()], "total")
    kinds.update((place, "heading") for place in places[found.sections.find(body, totals)].tolist())
    return kinds


def _widened(grid: Grid, width: int) -> Grid:
    cells = grid.cells
    for place in range(cells.num_columns, width):
        cells = cells.append_column(str(place), pa.nulls(len(grid), TEXT))
    return replace(grid, cells=cells)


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
