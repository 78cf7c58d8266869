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
from bot.tables.file_names import stem_of
from bot.tables.grid import TEXT, grid_of_values
from bot.tables.layout.labels import TOTAL_LABEL
from bot.tables.layout.naming import distinct_names
from bot.tables.layout.sums import PROVEN, as_floats, digits_of, is_numeric, is_same
from bot.tables.sheet import Sheet
from bot.tables.units import rescaled


def with_stacks(sheets: Sequence[Sheet]) -> list[Sheet]:
    """The stack of a series of files comes before them. Other sheets may be a plan and its outcome."""
    alike = defaultdict(list)
    for sheet in sheets:
        if sheet.name and sheet.data.num_rows and sheet.data.column_names[0:2] != ["column_1", "column_2"]:
            alike[frozenset(name.casefold() for name in sheet.data.column_names)].append(sheet)
    groups = [group for group in alike.values() if len({sheet.name for sheet in group}) > 1]
    ordered = list(sheets)
    for number, group in enumerate(groups, 1):
        first = next(place for place, sheet in enumerate(ordered) if sheet is group[0])
        summary = _summary_among(group)
        parts = [sheet for sheet in group if sheet is not summary]
        stack = _stack(parts, "all" if number == 1 else f"all {number}")
        if summary:
            stack = replace(stack, notices=(*stack.notices, Notice(NoticeKind.SUMMARY_SHEET, [str(summary.name)])))
        ordered.insert(first if _is_series(parts) else len(ordered), stack)
    return ordered


def _is_series(sheets: Sequence[Sheet]) -> bool:
    """Their names differ only in a period or a number."""
    stems = (stem_of(str(sheet.name).replace("/", " ")) for sheet in sheets)
    return all(sheet.is_file for sheet in sheets) and len({*stems}) == 1


def _summary_among(sheets: Sequence[Sheet]) -> Sheet | None:
    """The sheet whose columns add up to what all the others' do together."""
    names = [
        one.name for one in sheets[0].data.schema if all(is_numeric(_column(own.data, one.name)) for own in sheets)
    ]
    if len(sheets) < 3 or not names:
        return None
    sums = np.array([[pc.sum(as_floats(_column(one.data, name))).as_py() or 0 for name in names] for one in sheets])
    for sheet, own in zip(sheets, sums, strict=True):
        agree = [n for n, total in enumerate(sums.sum(axis=0)) if own[n] and is_same(total - own[n], own[n])]
        digits = sum(digits_of(own[n], sums[:, n]) for n in agree) + PROVEN * bool(
            re.fullmatch(TOTAL_LABEL, str(sheet.name), re.IGNORECASE)
        )
        if (
            agree
            and len(agree) >= len(names) / 3
            and (digits >= PROVEN or _adds_up_by_row(sheet, sheets, names[agree[0]]))
        ):
            return sheet
    return None


def _adds_up_by_row(sheet: Sheet, sheets: Sequence[Sheet], name: str) -> bool:
    if len({one.data.num_rows for one in sheets}) > 1 or sheet.data.num_rows < 2:
        return False
    own, *every = (as_floats(_column(one.data, name)).fill_null(0).to_numpy() for one in (sheet, *sheets))
    return bool(np.allclose(2 * own, np.sum(every, axis=0)))


def _stack(sheets: Sequence[Sheet], name: str) -> Sheet:
    names = sheets[0].data.column_names
    stacked = tuple(str(sheet.name) for sheet in sheets)
    are_files = all(sheet.is_file for sheet in sheets)
    notices = [Notice(NoticeKind.STACKED_FILES if are_files else NoticeKind.STACKED_SHEETS, stacked)]
    columns, units, origin_name = [], {}, distinct_names([*names, "sheet"])[-1]
    for column in names:
        parts = [_column(sheet.data, column) for sheet in sheets]
        own = [
            next((unit for name, unit in one.units.items() if name.casefold() == column.casefold()), "")
            for one in sheets
        ]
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
    origin = pa.chunked_array([pa.repeat(pa.scalar(sheet.name, TEXT), sheet.data.num_rows) for sheet in sheets])
    table = pa.table([*columns, origin], names=distinct_names([*names, "sheet"]))
    passed = [
        one
        for one in _passed_on(sheets)
        if are_files or one.kind.level == Level.DOUBT or one.kind == NoticeKind.STATED_SCALE
    ]
    return Sheet(table, name, (*notices, *passed), parts=stacked, units=units)


def _passed_on(sheets: Sequence[Sheet]) -> list[Notice]:
    """A stack answers in place of its parts, so it must carry their doubts."""
    holders = defaultdict(list)
    for sheet in sheets:
        for notice in sheet.notices:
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
    folded = [other.casefold() for other in table.column_names]
    return table[name] if name in table.column_names else table[folded.index(name.casefold())]


def shared_type(columns: Sequence[pa.ChunkedArray]) -> pa.DataType:
    """The type that holds the values of all these columns."""
    if len(kinds := {column.type for column in columns}) == 1:
        return next(iter(kinds))
    if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in kinds):
        is_whole = bool(kinds) and all(map(pa.types.is_integer, kinds))
        return pa.int64() if is_whole else TEXT if any(map(_is_long, columns)) else pa.float64()
    is_dated = all(pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz) for kind in kinds)
    return pa.timestamp("us") if is_dated else TEXT
