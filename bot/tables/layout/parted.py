"""Joins the sections of a sheet that repeat one header, and doubts tables that only nearly line up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.file_names import correction_marks, stem_of
from bot.tables.grid import TEXT, Grid
from bot.tables.layout.naming import distinct_names
from bot.tables.layout.sums import is_numeric, is_same, known_floats
from bot.tables.layout.trimming import cut_header, cut_notes
from bot.tables.sheet import Sheet


@dataclass(frozen=True)
class Sectioned:
    """A table's rows, which may come in sections."""

    grid: Grid
    between: Sequence[int] = ()
    """The numbers of the titles and notes that part them."""
    starts: Sequence[int] = ()
    titles: Sequence[str | None] = ()

    def with_titles(self, table: pa.Table, body: Grid) -> pa.Table:
        """Adds a column of the sections' titles, where those tell them apart."""
        if len({*self.titles} - {None}) < 2:
            return table
        titles = pa.array(self.titles, TEXT).take(np.searchsorted(self.starts, body.numbers, "right") - 1)
        return table.append_column(distinct_names([*table.column_names, "section"])[-1], titles)


@dataclass(frozen=True)
class _Section:
    place: int
    grid: Grid
    header: Grid
    body: Grid

    def continues(self, first: "_Section", *, any_title: bool) -> bool:
        """A copy of the rows does not, such as a bill's counterfoil."""
        is_alike = any_title or _stems(self.body.text_above) <= _stems(first.body.text_above)
        return is_alike and len(self.header) > 0 and not self.body.cells.equals(first.body.cells)


def in_sections(blocks: Sequence[Grid], *, any_title: bool = False) -> list[Sectioned]:
    """Joins the blocks under the same header, unless their titles differ in more than a period or a number."""
    if len(blocks) < 2:
        return [*map(Sectioned, blocks)]
    groups: list[list[_Section]] = []
    for place, block in sorted(enumerate(blocks), key=lambda pair: pair[1].numbers[0]):
        section = _Section(place, block, *cut_header(block, None)[:2])
        same = [group for group in groups if section.header.cells.equals(group[0].header.cells)]
        # Once Costs have followed Income, an untitled block may belong to either.
        if len(same) == 1 and section.continues(same[0][0], any_title=any_title):
            same[0].append(section)
        else:
            groups.append([section])
    groups.sort(key=lambda group: min(one.place for one in group))
    return [_joined(group) if group[1:] else Sectioned(group[0].grid) for group in groups]


def has_grand_total(sheet: Sheet) -> bool:
    """Whether a total that was set aside adds up a whole column, which shows that its sections are one table."""
    totals = [row for row in (sheet.set_aside.to_pylist() if sheet.set_aside else ()) if row["kind"] == "total"]
    figures = [
        (printed, known_floats(column))
        for name, column in zip(sheet.data.column_names, sheet.data.columns, strict=True)
        if totals and is_numeric(column) and isinstance(printed := totals[-1].get(name), float) and printed
    ]
    # The last section's own total adds up a column that the first leaves empty.
    return any(own[:1].any() for _, own in figures) and all(is_same(printed, own.sum()) for printed, own in figures)


def _joined(sections: Sequence[_Section]) -> Sectioned:
    between = [number for one in sections for number in one.grid.numbers[one.grid.numbers < one.header.numbers[0]]]
    for one in sections[:-1]:
        notes = one.body.between(len(cut_notes(one.body)[0]), len(one.body))
        between += [*notes.numbers[notes.widths() == 1]]
    shared = set.intersection(*({*one.body.text_above} for one in sections))
    titles = [next((line for line in one.body.text_above[::-1] if line not in shared), None) for one in sections]
    grids = [one.grid for one in sections]
    cells, numbers = pa.concat_tables(one.cells for one in grids), np.concatenate([one.numbers for one in grids])
    return Sectioned(
        replace(grids[0], cells=cells, numbers=numbers), between, [one.numbers[0] for one in grids], titles
    )


def _stems(titles: Iterable[str]) -> set[str]:
    """Their words without periods and numbers. A revised budget is no part of the budget, so such marks stay."""
    return {word for title in titles for word in (stem_of(title[:80]), *correction_marks(title[:80]))} - {""}


def doubting_parts(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Gives a doubt to those that line up, unless a sheet's titles differ in more than a period or a number."""
    parts: set[int] = set()
    titles = cache(lambda place: _stems(one.text for one in sheets[place].asides if one.kind == "above"))
    for first, later in combinations((n for n, one in enumerate(sheets) if not one.choices.keep_doubted), 2):
        one, other = sheets[first], sheets[later]
        # What stands over a page's table may be only the page's head.
        if _line_up(one, other) and (one.document or titles(later) <= titles(first)):
            parts |= {first, later}
    doubt = Notice(NoticeKind.TABLE_IN_PARTS)
    return [replace(one, notices=(*one.notices, doubt)) if n in parts else one for n, one in enumerate(sheets)]


def _line_up(one: Sheet, other: Sheet) -> bool:
    """Whether they have the same kinds of column and mostly the same names."""
    fields = [*zip(one.data.schema, other.data.schema, strict=False)]
    same = [a.name.casefold() == b.name.casefold() and not a.name.startswith("column_") for a, b in fields]
    if sum(same) < max(2, one.data.num_columns / 2, other.data.num_columns / 2):
        return False
    # The first name often says what the table lists, as Income and Costs do.
    is_typed_alike = all((a.type == TEXT) == (b.type == TEXT) for a, b in fields)
    return is_typed_alike and fields[0][0].name[:4] == fields[0][1].name[:4]
