"""Offers sheets with the same columns as one more table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import TEXT, grid_of_values
from bot.tables.layout.naming import distinct_names
from bot.tables.sheet import Sheet


def with_stacks(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Files of one kind are parts of one table, which comes before them. Sheets may be a plan and its outcome."""
    alike = defaultdict(list)
    for sheet in sheets:
        if sheet.name and sheet.data.num_rows and sheet.data.column_names[0:2] != ["column_1", "column_2"]:
            alike[frozenset(name.casefold() for name in sheet.data.column_names)].append(sheet)
    groups = [group for group in alike.values() if len({sheet.name for sheet in group}) > 1]
    ordered = list(sheets)
    for number, group in enumerate(groups, 1):
        first = next(place for place, sheet in enumerate(ordered) if sheet is group[0])
        place = first if all(sheet.is_file for sheet in group) else len(ordered)
        ordered.insert(place, _stack(group, "all" if number == 1 else f"all {number}"))
    return ordered


def _stack(sheets: Sequence[Sheet], name: str) -> Sheet:
    names = sheets[0].data.column_names
    stacked = tuple(str(sheet.name) for sheet in sheets)
    are_files = all(sheet.is_file for sheet in sheets)
    notices = [Notice(NoticeKind.STACKED_FILES if are_files else NoticeKind.STACKED_SHEETS, stacked)]
    columns = []
    for column in names:
        parts = [_column(sheet.data, column) for sheet in sheets]
        kind = shared_type([part for part in parts if part.null_count < len(part)])
        if kind == TEXT and any(part.type != TEXT and part.null_count < len(part) for part in parts):
            notices.append(Notice(NoticeKind.STACKED_AS_TEXT, columns=[column]))
        cast = [cast_to(part, kind) for part in parts]
        columns.append(pa.chunked_array([chunk for part in cast for chunk in part.chunks], kind))
    origin = pa.chunked_array([pa.repeat(pa.scalar(sheet.name, TEXT), sheet.data.num_rows) for sheet in sheets])
    table = pa.table([*columns, origin], names=distinct_names([*names, "sheet"]))
    return Sheet(table, name, (*notices, *(_passed_on(sheets) if are_files else ())), parts=stacked)


def _passed_on(sheets: Sequence[Sheet]) -> list[Notice]:
    """A stack that comes first answers in place of its parts, so it must carry their warnings."""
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
