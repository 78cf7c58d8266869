"""Measures a table once, inside the jail that read it. The keys are the fields of `Profile`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.duplicates import count_duplicates
from bot.tables.personal.judging import personal_kinds
from bot.tables.values import plain
from bot.text.shortening import clip

# An upload waits for its profile, so the text of a large table is measured on a sample.
_WHOLE_TEXT_CELLS, _SAMPLE_RUNS, _SAMPLE_RUN_ROWS = 400_000, 20, 500
ALL_LISTED, EXAMPLES, _EXAMPLE_LENGTH = 12, 3, 60


def profile(table: pa.Table, head_rows: int) -> dict[str, object]:
    head = [column.slice(0, head_rows).to_pylist() for column in table.columns]
    kinds = [column_type(kind) for kind in table.schema.types]
    sample = table if table.num_rows * kinds.count("text") <= _WHOLE_TEXT_CELLS else _sample(table)
    return {
        "rows": table.num_rows,
        "columns": [
            {"name": name, "type": kind, "missing": column.null_count, "personal": personal}
            | (_commonest(part, is_whole=len(part) == len(column)) if kind == "text" else _range(column))
            for name, kind, personal, column, part in zip(
                table.column_names, kinds, personal_kinds(table), table.columns, sample.columns, strict=True
            )
        ],
        "duplicates": count_duplicates(table),
        "head": [[plain(value) for value in row] for row in zip(*head, strict=True)],
    }


def _sample(table: pa.Table) -> pa.Table:
    """Runs of rows from all over the table, which may be sorted."""
    step = max(table.num_rows // _SAMPLE_RUNS, _SAMPLE_RUN_ROWS)
    return pa.concat_tables(table.slice(start, _SAMPLE_RUN_ROWS) for start in range(0, table.num_rows, step))


def _range(column: pa.ChunkedArray) -> dict[str, object]:
    if pa.types.is_boolean(column.type):
        return {}
    # Arrow has no order for durations.
    ends = pc.min_max(column.cast(pa.int64()) if pa.types.is_duration(column.type) else column)
    try:
        low, high = (plain(pa.array([ends[end]]).cast(column.type)[0].as_py()) for end in ("min", "max"))
        return {"low": low, "high": high}
    except (OverflowError, ValueError):  # A date beyond Python's calendar.
        return {}


def _commonest(column: pa.ChunkedArray, *, is_whole: bool) -> dict[str, object]:
    if column.null_count == len(column):
        return {}
    if pa.types.is_duration(column.type):
        return {"is_duration": True, **(_range(column) if is_whole else {})}
    counts = pc.value_counts(column.drop_null())
    order = np.argsort(-counts.field("counts").to_numpy(), kind="stable")
    shown = order if len(order) <= ALL_LISTED else order[:EXAMPLES]
    values = counts.field("values").take(shown).to_pylist()
    examples = [clip(str(plain(value)), _EXAMPLE_LENGTH) for value in values]
    width = padded_width(counts.field("values")) if isinstance(values[0], str) and values[0].isdecimal() else 0
    return {"examples": examples, "distinct": len(counts) if is_whole else None, "width": width}


def padded_width(values: pa.Array | pa.ChunkedArray) -> int:
    """The one length to which leading zeros bring the codes among these texts, or else 0."""
    lengths = pc.utf8_length(digits := values.filter(pc.utf8_is_decimal(values))).unique()
    return int(lengths[0].as_py()) if len(lengths) == 1 and pc.any(pc.starts_with(digits, "0")).as_py() else 0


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
