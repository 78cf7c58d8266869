"""The stages from a grid of text to its typed tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.aside import Aside, AsideKind
from bot.tables.choices import NO_CHOICES, Choices, header_key
from bot.tables.conversion.columns import proved_by, type_columns
from bot.tables.conversion.converted import Converted
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.formats.fitting import with_rows_parted
from bot.tables.grid import Grid, Mask
from bot.tables.keeping import around, fitted, form_cells, within
from bot.tables.layout.blocks import split_tables
from bot.tables.layout.closing import SHORT, Above, find_group_totals, find_statistics
from bot.tables.layout.dittos import Dittos, filled_down, to_fill
from bot.tables.layout.doubts import about_records, header_doubts, income_doubts, lost_cells, row_doubts
from bot.tables.layout.headings import find_headings, with_sections
from bot.tables.layout.labels import BALANCE_NAME
from bot.tables.layout.naming import captions, name_columns
from bot.tables.layout.parted import Sectioned, doubting_parts, has_grand_total, in_sections
from bot.tables.layout.totals import Totals, find_totals
from bot.tables.layout.trimming import (
    LOOK,
    cut_comments,
    cut_counts,
    cut_filler,
    cut_header,
    cut_notes,
    cut_repeated_header,
    cut_rule,
    in_header_order,
)
from bot.tables.printed_totals import document_notices
from bot.tables.set_aside import cells_aside, lines_aside, number_habits, rows_aside, together
from bot.tables.sheet import Sheet
from bot.tables.sides import side_doubts
from bot.tables.units import (
    codes_in,
    heading_currencies,
    percent_doubts,
    recorded,
    scale_doubts,
    section_currencies,
    units_of,
    value_notices,
    with_units,
)
from bot.text.shortening import clip

_FORMATTED_ROWS, _FORMATTED_COLUMNS = 5, 12
_NEAR_LINES, _LONGEST_LINE = 40, 800


def tabulate(grid: Grid, said: Choices, remembered: Mapping[str, Choices]) -> list[Sheet]:
    """The grid's tables. `said` is about this file, and `remembered` was said about earlier ones, by header."""
    grid = grid.without_blanks()
    if not len(grid):
        return []
    grid = with_rows_parted(grid)
    choices, notices = choices_for(grid, said, remembered)
    header_rows = choices.header_rows.get(grid.name or "")
    blocks = [grid] if grid.is_records or header_rows is not None else split_tables(grid)

    def read(tables: Sequence[Sectioned]) -> list[Sheet]:
        several = [Notice(NoticeKind.SEVERAL_TABLES, count=len(tables))] if tables[1:] else []
        return [_table(one, choices, header_rows, [*_about(one.grid, grid), *notices, *several]) for one in tables]

    sheets = read(tables := in_sections(blocks, any_title=True))
    if not all(has_grand_total(sheet) for sheet, one in zip(sheets, tables, strict=True) if one.starts):
        sheets = read(apart) if len(apart := in_sections(blocks)) > len(tables) else sheets
    # Tables side by side may well have one header.
    if len({block.cells.column_names[0] for block in blocks}) == 1:
        sheets = doubting_parts(sheets)
    return [replace(sheets[0], form=form_cells(grid, sheets)), *sheets[1:]]


def _about(block: Grid, grid: Grid) -> list[Notice]:
    """The sheet's notices, but for one about long rows that are all in its other tables."""
    if not grid.notices or len(block) == len(grid):
        return [*grid.notices]
    others = np.setdiff1d(grid.numbers, block.numbers)
    return [one for one in grid.notices if one.kind != NoticeKind.LONG_ROWS or not np.isin(one.rows, others).all()]


def _table(whole: Sectioned, choices: Choices, header_rows: Sequence[int] | None, notices: list[Notice]) -> Sheet:
    counted = grid = whole.grid
    if grid.is_records:
        header, body = grid.between(0, 1), grid.between(1, len(grid))
    else:
        counted, counts = (grid, []) if choices.keep_totals else cut_counts(grid)
        header, body, above = cut_header(counted, header_rows)
        body, rule = cut_rule(body.where(~np.isin(body.numbers, whole.between)) if whole.between else body)
        body, moved, _ = in_header_order(header, body)
        body, repeats = cut_repeated_header(header, body, titles_of(grid, header, body))
        body, comments = cut_comments(body)
        body, filler = cut_filler(body)
        body, below = cut_notes(body)
        notices += [*above, *rule, *moved, *repeats, *comments, *filler, *below, *counts]
    names, body, renamed = name_columns(header, body)
    beside = captions(header, body.cells.column_names)
    outside = [*(Aside("above", clip(line, _LONGEST_LINE)) for line in beside), *_outside(grid, header, body)]
    by_place = dict(zip(map(int, body.cells.column_names), names, strict=True))
    notices = [
        with_names(notice, by_place) for notice in notices if not notice.places or by_place.keys() & notice.places
    ]
    typed = _Typed(names, type_columns(names, body, choices), body, choices)
    rows: dict[int, AsideKind] = {}
    totals = Totals()
    if not choices.keep_totals:
        typed, rows, totals, said = _without_summaries(typed)
        notices += said
    typed, said = _with_groups_named(typed, body, totals)
    notices += said
    table, proved = pa.table(typed.values, names=typed.names), proved_by(typed.columns)
    if grid.document:
        notices = [*document_notices(grid, table, names, totals.stated), *notices]
    if any(notice.kind == NoticeKind.PRINTED_TOTAL_AGREES for notice in notices):
        # A total over all the pages shows that they are one table.
        notices = [one for one in notices if one.kind not in (NoticeKind.TITLES_DIFFER, NoticeKind.TITLES_JOINED)]
    notices += side_doubts(table, choices)
    if not grid.is_records:
        notices += row_doubts(typed.names, typed.values, typed.body)
        notices += scale_doubts(grid)
        notices += percent_doubts(typed.names, typed.values, typed.body, choices)
        notices += header_doubts(header, typed.names, typed.values, typed.body) if header_rows is None else ()
    kinds = {int(body.numbers[place]): kind for place, kind in rows.items()}
    kinds |= dict.fromkeys(grid.numbers[len(counted) :].tolist(), "total")
    units, asides = units_of(typed.names, typed.columns, typed.body), fitted([*outside, *within(body, rows)])
    said = value_notices(
        typed.names,
        typed.columns,
        units,
        choices,
        schema=table.schema,
        codes=codes_in(table),
        asides=asides,
        sections=section_currencies(heading_currencies(grid), [*body.numbers[:1], *body.numbers[-1:]]),
    )
    return Sheet(
        whole.with_titles(with_units(table, units, typed.body.cells, choices), typed.body),
        grid.name,
        (*about_records(notices, int(typed.body.numbers.max(initial=0)), kinds, choices), *renamed, *said),
        header_key(header.rows(0, 1)[0]) if len(header) else "",
        choices,
        asides=asides,
        document=grid.document,
        head_formats=_head_formats(typed.body),
        is_file=grid.is_file,
        proved=proved,
        set_aside=_set_aside(replace(grid, text_above=(*grid.text_above, *beside)), header, typed, kinds, proved),
        units=recorded(units, choices),
    )


def titles_of(grid: Grid, header: Grid, body: Grid) -> Grid:
    """The rows above the table."""
    first = header if len(header) else body
    return grid.between(0, int(np.searchsorted(grid.numbers, first.numbers[0])) if len(first) else 0)


def with_names(notice: Notice, by_place: Mapping[int, str]) -> Notice:
    names = [by_place[place] for place in notice.places if place in by_place]
    return replace(notice, columns=names, places=()) if notice.places else notice


def named_notices(totals: Totals, names: Sequence[str]) -> list[Notice]:
    """The totals' notices with the columns' names, less that of a balance which stands only among balances."""
    notices = [with_names(notice, dict(enumerate(names))) for notice in totals.notices()]
    return [
        notice
        for notice in notices
        if notice.kind != NoticeKind.BALANCE_KEPT or not all(map(BALANCE_NAME.search, notice.columns))
    ]


def _set_aside(grid: Grid, header: Grid, typed: "_Typed", kinds: Mapping[int, str], proved: Choices) -> pa.Table | None:
    """The rows set aside: what remains of the grid without the header and the data, so that no rule can lose one."""
    body, parts = typed.body, [lines_aside(grid.text_above, "above")]
    if len(rest := rest_of(grid, header, body)):
        span = (int(body.numbers[0]), int(body.numbers[-1])) if len(body) else (0, 0)
        habits = number_habits(typed.names, typed.columns, body, typed.choices, proved)
        parts.append(rows_aside(rest, kinds, span, habits))
    lost = cells_aside(body, lost_cells(typed.values, body), typed.names)
    return together([*parts, lines_aside(grid.text_below, "below"), *lost])


def rest_of(grid: Grid, header: Grid, body: Grid) -> Grid:
    if len(header) + len(body) == len(grid):
        return grid.between(0, 0)
    return grid.where(~np.isin(grid.numbers, np.concatenate([header.numbers, body.numbers]), kind="table"))


def _head_formats(body: Grid) -> tuple[tuple[str, ...], ...]:
    rows, columns = body.numbers[:_FORMATTED_ROWS].tolist(), body.cells.column_names[:_FORMATTED_COLUMNS]
    formats = tuple(tuple(body.formats.get((row, column), "") for column in columns) for row in rows)
    return formats if any(map(any, formats)) else ()


def _outside(grid: Grid, header: Grid, body: Grid) -> list[Aside]:
    """The titles and notes: every row that is neither data nor the header, and a document's own text."""
    asides = [Aside("above", clip(line, _LONGEST_LINE)) for line in grid.text_above[-_NEAR_LINES:]]
    if len(rest := rest_of(grid, header, body)):
        start = int(np.searchsorted(rest.numbers, body.numbers[0])) if len(body) else len(rest)
        names = {aside.text for aside in around(header, "above")}
        rows = [*around(rest.between(0, start), "above"), *around(rest.between(start, len(rest)), "below")]
        asides += [aside for aside in dict.fromkeys(rows) if aside.text not in names and aside.text.strip("-=| ")]
    return [*asides, *(Aside("below", clip(line, _LONGEST_LINE)) for line in grid.text_below[:_NEAR_LINES])]


@dataclass(frozen=True)
class _Typed:
    """A body with its columns' names and types."""

    names: list[str]
    columns: list[Converted]
    body: Grid
    choices: Choices

    @property
    def values(self) -> list[pa.ChunkedArray]:
        own = (column.values for column in self.columns)
        return [one if isinstance(one, pa.ChunkedArray) else pa.chunked_array([one]) for one in own]

    def without(self, places: Sequence[int], headings: Sequence[int] = ()) -> "_Typed":
        """The table without these rows. A column that held "Total" is typed again, as it may be years or dates."""
        if not places:
            return self
        is_aside = np.zeros(len(self.body), dtype=bool)
        is_aside[list(places)] = True
        body, sections = with_sections(self.body, is_aside, headings)
        cut, rest = body.cells.filter(is_aside), body.where(~is_aside)
        worded = [
            place
            for place, cells in enumerate(cut.columns)
            if place in sections
            or _alone_has_fractions(self.values[place], is_aside)
            or {*map(kind_of, cells.unique().to_pylist())} - {Kind.NUMBER, Kind.EMPTY}
        ]
        names = [self.names[place] for place in worded]
        again = type_columns(names, replace(rest, cells=rest.cells.select(worded)), self.choices)
        columns = [replace(column, values=column.values.filter(~is_aside)) for column in self.columns]
        for place, column in zip(worded, again, strict=True):
            columns[place] = column
        # A column with no name may have held only the labels.
        used = [
            place
            for place, cells in enumerate(rest.cells.columns)
            if cells.null_count < len(rest) or not self.names[place].startswith("column_")
        ]
        rest = replace(rest, cells=rest.cells.select(used))
        return _Typed([self.names[n] for n in used], [columns[n] for n in used], rest, self.choices)


def _alone_has_fractions(column: pa.ChunkedArray, is_aside: Mask) -> bool:
    """Whether only the rows set aside have fractions, as the mean under a column of whole numbers has."""
    if column.type != pa.float64():
        return False
    has_fraction = np.nan_to_num(column.to_numpy(), posinf=0, neginf=0) % 1 != 0
    return bool(has_fraction.any() and not has_fraction[~is_aside].any())


def _without_summaries(typed: _Typed) -> tuple[_Typed, dict[int, AsideKind], Totals, list[Notice]]:
    """Takes out statistics, totals and headings. Also gives their places, what is known of the totals, and notices."""
    above, is_told = Above(), typed.choices.keep_totals is False
    statistics, notices = find_statistics(typed.values, typed.body, above, is_told=is_told)
    places = np.delete(np.arange(len(typed.body)), statistics)
    typed = typed.without(statistics)
    body = typed.body
    if len(body) > 5 and typed.values and (len(body) <= SHORT or above.is_dwarfed_by(typed.values)):
        above.add_groups(typed.values)
    by_group = find_group_totals(typed.values, above) if above.groups else []
    totals = find_totals(typed.values, body, by_group, is_told=is_told)
    headings, unsure = find_headings(body, totals.found)
    if typed.choices.keep_totals is None:
        notices += [with_names(doubt, dict(enumerate(typed.names))) for doubt in unsure]
    notices += named_notices(totals, typed.names)
    is_whole_first = 0 in totals.opening and any(one.row == body.numbers[0] for one in totals.stated)
    if is_whole_first and len(body) - 1 not in totals.found and typed.choices.keep_totals is None:
        notices += income_doubts(typed.names, body)
    if headings:
        notices.append(Notice(NoticeKind.HEADINGS, rows=body.numbers[headings].tolist()))
    kinds: dict[int, AsideKind] = dict.fromkeys([*statistics, *places[list(totals.found)].tolist()], "total")
    kinds.update((place, "heading") for place in places[headings].tolist())
    openings = [*headings, *totals.opening]
    return typed.without([*totals.found, *headings], openings), kinds, totals, notices


def _with_groups_named(typed: _Typed, body: Grid, totals: Totals) -> tuple[_Typed, list[Notice]]:
    """Fills down where someone has said so, or where subtotals show the groups. `body` still has those."""
    is_aside = ~np.isin(body.numbers, typed.body.numbers) if len(typed.body) < len(body) else np.zeros(len(body), bool)
    (dittos := Dittos()).add(replace(body, cells=body.cells.select(typed.body.cells.column_names)), is_aside)
    shown, notices = dittos.shown(typed.names, typed.columns, typed.choices, has_totals=bool(totals.found))
    if filling := to_fill(typed.names, shown, typed.choices):
        filled = filled_down(typed.body, filling)
        typed = _Typed(typed.names, type_columns(typed.names, filled, typed.choices), filled, typed.choices)
    return typed, notices


def choices_for(grid: Grid, said: Choices, remembered: Mapping[str, Choices]) -> tuple[Choices, list[Notice]]:
    """The choices that hold for this sheet, with the header rows of no other."""
    carried = _carried(grid, remembered)
    choices = carried.then(said)
    notices = [Notice(NoticeKind.AS_TOLD_BEFORE, [str(carried)])] if choices != said else []
    rows = said.header_rows.get(grid.name or "", said.header_rows.get("", carried.header_rows.get(grid.name or "")))
    if rows and not np.isin(rows, grid.numbers).all():
        notices.append(Notice(NoticeKind.HEADER_ROW_EMPTY, rows=rows))
        rows = None
    return replace(choices, header_rows={} if rows is None else {grid.name or "": rows}), notices


def _carried(grid: Grid, remembered: Mapping[str, Choices]) -> Choices:
    for row, number in zip(grid.rows(0, LOOK) if remembered else (), grid.numbers, strict=False):
        if choices := remembered.get(header_key(row)):
            if not choices.header_rows:
                return choices
            # The header may have moved, under a longer title.
            height = max(map(len, choices.header_rows.values()))
            return replace(choices, header_rows={grid.name or "": list(range(number, number + height))})
    return NO_CHOICES
