"""Offers sheets with the same columns as one more table."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from bot.tables.grid import TEXT
from bot.tables.layout.naming import distinct_names
from bot.tables.sheet import Sheet
from bot.tables.wording import quoted


def combine_sheets(sheets: Sequence[Sheet]) -> list[Sheet]:
    alike = defaultdict(list)
    for sheet in sheets:
        if sheet.name and sheet.data.num_rows and sheet.data.column_names[0:2] != ["column_1", "column_2"]:
            alike[frozenset(name.casefold() for name in sheet.data.column_names)].append(sheet)
    groups = [group for group in alike.values() if len({sheet.name for sheet in group}) > 1]
    return [_stack(group, "all" if position == 1 else f"all {position}") for position, group in enumerate(groups, 1)]


def _stack(sheets: Sequence[Sheet], name: str) -> Sheet:
    names = sheets[0].data.column_names
    notices = [f"This is the sheets {quoted([str(sheet.name) for sheet in sheets])} as one table: the same rows again."]
    columns = []
    for column in names:
        parts = [_column(sheet.data, column) for sheet in sheets]
        kind = _shared_type({part.type for part in parts if part.null_count < len(part)})
        if kind == TEXT and any(part.type != TEXT and part.null_count < len(part) for part in parts):
            notices.append(f"The sheets hold different kinds of value in {quoted([column])}, so it is text here.")
        cast = [
            part.cast(kind, safe=False)
            if part.null_count < len(part)
            else pa.chunked_array([pa.nulls(len(part), kind)])
            for part in parts
        ]
        columns.append(pa.chunked_array([chunk for part in cast for chunk in part.chunks], kind))
    origin = pa.chunked_array([pa.repeat(pa.scalar(sheet.name, TEXT), sheet.data.num_rows) for sheet in sheets])
    return Sheet(pa.table([*columns, origin], names=distinct_names([*names, "sheet"])), name, tuple(notices))


def _column(table: pa.Table, name: str) -> pa.ChunkedArray:
    folded = [other.casefold() for other in table.column_names]
    return table[name] if name in table.column_names else table[folded.index(name.casefold())]


def _shared_type(kinds: set[pa.DataType]) -> pa.DataType:
    if len(kinds) == 1:
        return next(iter(kinds))
    if kinds <= {pa.int64(), pa.float64()}:
        return pa.float64()
    return pa.timestamp("us") if kinds <= {pa.date32(), pa.timestamp("us")} else TEXT
