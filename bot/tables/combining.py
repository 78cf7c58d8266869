"""Offers sheets with the same columns as one more table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import Level, NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import FRACTION, PERCENT
from bot.tables.currencies import currencies_of
from bot.tables.file_names import read_sheet_name, stem_of, without_copy_marks
from bot.tables.grid import TEXT, grid_of_values
from bot.tables.layout.labels import TOTAL_LABEL
from bot.tables.layout.naming import distinct_names
from bot.tables.layout.sums import PROVEN, as_floats, digits_of, is_numeric, is_same, known_floats
from bot.tables.sheet import Sheet
from bot.tables.units import rescaled, stated_currencies

_LONGEST_RUN = 12


def with_stacks(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Adds a stack of each set of like sheets: first for a series of files, else last, as they may be unrelated."""
    groups = [group for group in _like_sheets(sheets) if len({sheet.name for sheet in group}) > 1 or _titles(group)]
    ordered = list(sheets)
    for number, group in enumerate(groups, 1):
        first = next(place for place, sheet in enumerate(ordered) if sheet is group[0])
        if titles := _titles(group):
            # A title is a cell's value, which may have to be hidden, so notices go by numbers.
            group = [replace(one, name=f"section {n}", is_file=False) for n, one in enumerate(group, 1)]
        summaries = _summaries_among(group)
        if len(parts := [sheet for place, sheet in enumerate(group) if place not in summaries]) < 2:
            continue
        titles = [title for place, title in enumerate(titles) if place not in summaries]
        stack = _stack(parts, "all" if number == 1 else f"all {number}", titles)
        if left_out := [str(group[place].name) for place in sorted(summaries)]:
            stack = replace(stack, notices=(*stack.notices, Notice(NoticeKind.SUMMARY_SHEET, left_out)))
        ordered.insert(first if _is_series(parts) else len(ordered), stack)
    return ordered


def _titles(group: Sequence[Sheet]) -> list[str]:
    """Those of one sheet's sections, if each has its own."""
    titles = [next((one.text for one in sheet.asides[::-1] if one.kind == "above"), "") for sheet in group]
    return titles if len({sheet.name for sheet in group}) == 1 < len(group) == len({*titles} - {""}) else []


def _like_sheets(sheets: Sequence[Sheet]) -> list[list[Sheet]]:
    """Groups those with the same columns. One that is named for another period may have gained or lost a few."""
    groups: list[list[Sheet]] = []
    alike: dict[frozenset[str], list[Sheet]] = {}
    for sheet in sheets:
        if sheet.data.num_rows and sheet.data.column_names[0:2] != ["column_1", "column_2"]:
            names = frozenset(name.casefold() for name in sheet.data.column_names)
            series = (own for own in groups if any(_goes_on(sheet, one) for one in own))
            if not (group := alike.get(names) or next(series, [])):
                groups.append(group)
            alike[names] = group
            group += [] if any(_is_copy(sheet, one) for one in group) else [sheet]
    return groups


def _goes_on(sheet: Sheet, before: Sheet) -> bool:
    ours, theirs = ({name.casefold() for name in one.data.column_names} for one in (sheet, before))
    if len(ours & theirs) < max(2, 0.6 * len(ours), 0.6 * len(theirs)):
        return False
    own, other = read_sheet_name(sheet.name), read_sheet_name(before.name)
    return own.is_dated and other.is_dated and own.family == other.family and own.period != other.period


def _is_copy(sheet: Sheet, other: Sheet) -> bool:
    """Whether it is a tab that was copied and not yet changed, as `Nov (2)` may be."""
    names = {without_copy_marks(f"{one.name}.xlsx") for one in (sheet, other)}
    return sheet.name != other.name and len(names) == 1 and sheet.data.equals(other.data)


def _is_series(sheets: Sequence[Sheet]) -> bool:
    """Whether the sheets are files whose names differ only in a period or a number."""
    stems = (stem_of(str(sheet.name).replace("/", " ")) for sheet in sheets)
    return all(sheet.is_file for sheet in sheets) and len({*stems}) == 1


def _summaries_among(sheets: Sequence[Sheet]) -> set[int]:
    """The places of the sheets that add up all the others, or those beside them, as a quarter does its months."""
    names = [
        one.name for one in sheets[0].data.schema if all(is_numeric(_column(own.data, one.name)) for own in sheets)
    ]
    sums = np.array([[pc.sum(as_floats(_column(one.data, name))).as_py() or 0 for name in names] for one in sheets])
    found: set[int] = set()
    # A year that stands first shows only once its quarters are out of the way.
    for place in [*range(len(sheets))] * 2 if names else ():
        others = [n for n in range(len(sheets)) if n != place and n not in found]
        before, after = [n for n in others[::-1] if n < place], [n for n in others if n > place]
        runs = [side[:size] for side in (before, after) for size in range(2, min(len(side), _LONGEST_RUN) + 1)]
        for parts in (others, *runs) if others and place not in found else ():
            own, total = sums[place], sums[parts].sum(axis=0)
            agree = [n for n in np.flatnonzero(np.isclose(total, own, 1e-4) & (own != 0)) if is_same(total[n], own[n])]
            if len(agree) < max(1, len(names) / 3):
                continue
            digits = sum(digits_of(own[n], sums[:, n] if parts[1:] else [1]) for n in agree)
            digits += PROVEN * bool(re.fullmatch(TOTAL_LABEL, str(sheets[place].name), re.IGNORECASE))
            digits += PROVEN * _adds_up_by_row(sheets[place], [sheets[n] for n in parts], names[agree[0]])
            # A plan may have the same total as its outcome, and of many runs one may agree by chance.
            is_shorter = sheets[place].data.num_rows < sheets[parts[0]].data.num_rows
            if (parts[1:] or is_shorter) and digits >= PROVEN + 2 * (parts is not others):
                found.add(place)
                break
    return found


def _adds_up_by_row(sheet: Sheet, parts: Sequence[Sheet], name: str) -> bool:
    """Whether each of its rows is the sum of one of the parts, or of that row in them all."""
    own, *others = (as_floats(_column(one.data, name)).fill_null(0).to_numpy() for one in (sheet, *parts))
    if len(own) == len(others) > 1 and np.allclose(np.sort(own), np.sort([one.sum() for one in others])):
        return True
    return len(own) > 1 and {*map(len, others)} == {len(own)} and bool(np.allclose(own, np.sum(others, axis=0)))


def _stack(sheets: Sequence[Sheet], name: str, titles: Sequence[str]) -> Sheet:
    names: list[str] = []
    for sheet in sheets:
        known = {name.casefold() for name in names}
        names += [name for name in sheet.data.column_names if name.casefold() not in known]
    stacked = tuple(str(sheet.name) for sheet in sheets)
    are_files = all(sheet.is_file for sheet in sheets)
    notices = [Notice(NoticeKind.STACKED_FILES if are_files else NoticeKind.STACKED_SHEETS, stacked)]
    columns, units, origin_name = [], {}, distinct_names([*names, "section" if titles else "sheet"])[-1]
    titled = [stated_currencies([str(one.name), *(a.text for a in one.asides if a.kind == "above")]) for one in sheets]
    for column in names:
        parts = [_column(sheet.data, column) for sheet in sheets]
        if lacking := [str(one.name) for one in sheets if _place(one.data, column) is None]:
            notices.append(Notice(NoticeKind.COLUMN_DROPPED, columns=[column], parts=lacking))
        own = [
            next((unit for name, unit in one.units.items() if name.casefold() == column.casefold()), "")
            for one in sheets
        ]
        if not any(own) and all(map(is_numeric, parts)):
            stated = {min(codes) for codes in titled if len(codes) == 1}
            own = [*stated] if len({*currencies_of(stated).values()}) > 1 else own
        elif _has_other_scale(parts, own):
            notices.append(Notice(NoticeKind.SOME_PERCENTAGES, columns=[column]))
        if {*own} >= {PERCENT, FRACTION}:
            parts = [
                rescaled(part, PERCENT) if unit == FRACTION else part for part, unit in zip(parts, own, strict=True)
            ]
            own = [PERCENT]
        if len(shared := {*currencies_of({*own} - {""}).values()}) > 1:
            notices.append(Notice(NoticeKind.CURRENCY_BY_ROW, [origin_name], columns=[column]))
        elif shared:
            units[column] = shared.pop()
        kind = shared_type([part for part in parts if part.null_count < len(part)])
        if kind == TEXT and any(part.type != TEXT and part.null_count < len(part) for part in parts):
            notices.append(Notice(NoticeKind.STACKED_AS_TEXT, columns=[column]))
        cast = [cast_to(part, kind) for part in parts]
        columns.append(pa.chunked_array([chunk for part in cast for chunk in part.chunks], kind))
    origin = pa.array(titles or stacked, TEXT).take(np.repeat(range(len(sheets)), [len(one.data) for one in sheets]))
    table = pa.table([*columns, origin], names=[*names, origin_name])
    passed = [
        one
        for one in _passed_on(sheets)
        if are_files or one.kind.level == Level.DOUBT or one.kind == NoticeKind.STATED_SCALE
    ]
    if len({one.facts[0] for one in passed if one.kind == NoticeKind.STATED_SCALE}) > 1:
        notices.append(Notice(NoticeKind.MIXED_SCALES))
    return Sheet(table, name, (*notices, *passed), parts=stacked, units=units)


def _has_other_scale(parts: Sequence[pa.ChunkedArray], units: Sequence[str]) -> bool:
    """Whether one sheet has plain numbers that look unlike another's percentages, as 0.4 does beside 30%."""
    bare = (part for part, unit in zip(parts, units, strict=True) if not unit and is_numeric(part))
    sizes = [np.abs(known_floats(part)).max() for part in bare] if {PERCENT, FRACTION} & {*units} else []
    return any(0 < size <= 1 if PERCENT in units else size > 2 for size in sizes)


def _passed_on(sheets: Sequence[Sheet]) -> list[Notice]:
    """The sheets' notices, each with the sheets that have it. A stack answers in their place, so it carries them."""
    holders = defaultdict(list)
    for sheet in sheets:
        for notice in sheet.notices:
            # The stack of a document's tables has all the parts.
            if not (sheet.document and notice.kind == NoticeKind.TABLE_IN_PARTS):
                holders[notice].append(str(sheet.name))
    return [replace(notice, parts=names) for notice, names in holders.items()]


def _is_long(column: pa.ChunkedArray) -> bool:
    """Whether it has whole numbers that a float would round."""
    return pa.types.is_integer(column.type) and any(
        abs(end.as_py() or 0) > 2**53 for end in pc.min_max(column).values()
    )


def cast_to(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if column.null_count == len(column):
        return pa.chunked_array([pa.nulls(len(column), kind)])
    if kind == TEXT and pa.types.is_duration(column.type):
        return grid_of_values([column.to_pylist()]).cells[0]
    return column.cast(kind, safe=False)


def _column(table: pa.Table, name: str) -> pa.ChunkedArray:
    """Empty where the table lacks it."""
    return pa.chunked_array([pa.nulls(len(table), pa.float64())]) if (at := _place(table, name)) is None else table[at]


def _place(table: pa.Table, name: str) -> int | None:
    if name in (names := table.column_names):
        return int(names.index(name))
    return next((at for at, other in enumerate(names) if other.casefold() == name.casefold()), None)


def shared_type(columns: Sequence[pa.ChunkedArray]) -> pa.DataType:
    """The type that holds the values of all these columns."""
    if len(kinds := {column.type for column in columns}) == 1:
        return next(iter(kinds))
    if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in kinds):
        is_whole = bool(kinds) and all(map(pa.types.is_integer, kinds))
        return pa.int64() if is_whole else TEXT if any(map(_is_long, columns)) else pa.float64()
    is_dated = all(pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz) for kind in kinds)
    return pa.timestamp("us") if is_dated else TEXT
