"""Measures a table once, inside the jail that read it. The keys are the fields of `Profile`."""

import pyarrow as pa

from bot.tables.values import plain


def profile(table: pa.Table, head_rows: int) -> dict[str, object]:
    head = [column.slice(0, head_rows).to_pylist() for column in table.columns]
    return {
        "rows": table.num_rows,
        "columns": [
            {"name": name, "type": column_type(column.type), "missing": column.null_count}
            for name, column in zip(table.column_names, table.columns, strict=True)
        ],
        "head": [[plain(value) for value in row] for row in zip(*head, strict=True)],
    }


def column_type(kind: pa.DataType) -> str:
    if pa.types.is_boolean(kind):
        return "boolean"
    if pa.types.is_integer(kind):
        return "integer"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_date(kind):
        return "date"
    return "datetime" if pa.types.is_timestamp(kind) else "text"
