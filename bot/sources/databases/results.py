"""Collects a query's rows on disk, within the limits, and writes them as Parquet.

A column's type is settled only at the end: the last row may have 20 digits, or SQLite's one text among numbers.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from operator import length_hint
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bot.blob import Blob
from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.guard import BadQuery
from bot.tables.conversion.spellings import MISSING
from bot.tables.layout.naming import distinct_names
from bot.tables.measures import ColumnType

DECIMALS = {b"holds": b"decimals"}
"""The metadata of a field whose texts are exact numbers."""
MAYBE_DATES = {b"holds": b"maybe dates"}
"""That of a field from a database which keeps its dates as text."""

BATCH_BYTES, _BATCH_ROWS = 2**21, 10_000
_BLANK, _ONLY_BLANKS = re.compile(rf"(?i)^\s*(?:{MISSING})?\s*$"), pa.large_string()
"""A text that stands for no value among numbers or dates, and the type that a batch of nothing else asks for."""
_SPANS = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
_FLOAT_DIGITS, _DECIMAL_DIGITS = 15, 76
_QUOTIENT_DECIMALS, _ROUNDS_WELL = 8, 10**13
_PLAIN: tuple[set[type], ...] = (
    {bool},
    {int},
    {float},
    {str},
    {date},
    {datetime},
    {time},
    {timedelta},
    {int, float},
    set(),
)
_TYPES = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "text": pa.string(),
}


def write_parquet(
    batches: Iterable[pa.RecordBatch], target: Blob, settings: Settings, like: Mapping[str, ColumnType]
) -> list[str]:
    """Writes one batch or more, and returns the columns' names. One with no value or type gets its type in `like`."""
    spool, ends, rows, wanted = Blob.empty(settings.open_home()), [0], 0, []
    with pa.OSFile(_path(spool), "wb") as file:
        for batch in batches:
            with pa.ipc.new_stream(file, batch.schema) as stream:
                stream.write_batch(batch)
            ends.append(file.tell())
            _check_size(rows := rows + batch.num_rows, ends[-1], settings)
            wanted.append([_type_for(*column) for column in zip(batch.schema, batch.columns, strict=True)])
            names = distinct_names(batch.schema.names)
    kinds = [_common_type(own, settings.timezone.key) for own in zip(*wanted, strict=True)]
    schema = pa.schema(
        (name, kind or _TYPES[like.get(name, "number")]) for name, kind in zip(names, kinds, strict=True)
    )
    quickly = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with pa.OSFile(_path(spool)) as file, pq.ParquetWriter(_path(target), schema, **quickly) as writer:
        file.seek(0)
        for start, end in pairwise(ends):
            batch = pa.ipc.open_stream(file.read_buffer(end - start)).read_next_batch()
            writer.write_batch(pa.record_batch(list(map(_cast, batch.columns, schema.types)), schema=schema))
    return names


def _path(blob: Blob) -> str:
    """A path for the blob. Given a Python file, Arrow would take the interpreter's lock for each write."""
    return f"/dev/fd/{blob.file.fileno()}"


Column = tuple[pa.Field, pa.Array]


def column_of(name: str, values: Sequence[Any], *, is_loose: bool = False) -> Column:
    """One column of a batch, from a Python driver's values. `is_loose` is for SQLite, where any value may be a text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in _PLAIN:
        # A whole number may be too large for its type.
        with suppress(OverflowError, pa.ArrowInvalid):
            array = pa.array(values)
            return pa.field(name, array.type, metadata=MAYBE_DATES if is_loose and str in kinds else None), array
    if is_loose and all(_BLANK.match(one) for one in values if isinstance(one, str)):
        kinds.discard(str)
    texts = pa.array([None if value is None else _as_text(value) for value in values], pa.string())
    return pa.field(name, pa.string(), metadata=DECIMALS if kinds <= {Decimal, int, float} else None), texts


def batches_of(
    names: Sequence[str], rows: Iterable[Sequence[Any]], column: Callable[..., Column] | None = None, **how: bool
) -> Iterator[pa.RecordBatch]:
    """Ends a batch by its size too, so that a limit is met before much is in memory. `column` gets a column's place."""

    def batch(rows: Sequence[Sequence[Any]]) -> pa.RecordBatch:
        columns = enumerate(zip(*rows, strict=True) if rows else [()] * len(names))
        return batch_of([column(at, own) if column else column_of(names[at], own, **how) for at, own in columns])

    held, size = [], 0
    for row in rows:
        held.append(row)
        if (size := size + sum(map(length_hint, row))) > BATCH_BYTES or len(held) == _BATCH_ROWS:
            yield batch(held)
            held, size = [], 0
    yield batch(held)


def turned_down(source: Source, said: str) -> BadQuery:
    return BadQuery(f"The database said: {source.without_secrets(' '.join(said.split()))[:600]}")


def batch_of(columns: Sequence[Column]) -> pa.RecordBatch:
    return pa.record_batch([array for _, array in columns], schema=pa.schema(field for field, _ in columns))


def _as_text(value: object) -> str:
    if isinstance(value, Decimal | float):
        return format(Decimal(str(value)), "f")
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def _check_size(rows: int, size: int, settings: Settings) -> None:
    if rows > settings.max_query_rows:
        limit = f"{settings.max_query_rows:,} rows (THREADSHEET_MAX_QUERY_ROWS)"
    elif size > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
    else:
        return
    raise BadQuery(
        f"The result is past the limit of {limit}, so none of it was kept. Filter or aggregate in the query."
    )


def _type_for(field: pa.Field, values: pa.Array) -> pa.DataType:
    """The narrowest type that holds these values as they are."""
    if field.metadata == DECIMALS:
        return _number_type(_without_blanks(values))
    if field.metadata == MAYBE_DATES:
        if (filled := _without_blanks(values)).null_count == len(values):
            return _ONLY_BLANKS
        for kind in pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"):
            with suppress(pa.ArrowInvalid):
                return filled.cast(kind).type
    # A month has no fixed length, so a span that has one is no duration.
    if pa.types.is_interval(field.type):
        return pa.string() if _spans(values.drop_null())["months"].any() else pa.duration("us")
    return field.type


def _without_blanks(texts: pa.Array) -> pa.Array:
    if pc.all(pc.utf8_is_digit(pc.utf8_slice_codeunits(texts, -1))).as_py():
        return texts
    return pc.if_else(pc.match_substring_regex(texts, _BLANK.pattern), None, texts)


def _spans(values: pa.Array) -> Any:
    return np.frombuffer(values.buffers()[1] or b"", _SPANS, len(values), values.offset * _SPANS.itemsize)


def _span_in_words(span: Any) -> str:
    rest = timedelta(microseconds=abs(span.nanoseconds) // 1000)
    time = f" {'-' * (span.nanoseconds < 0)}{rest}" if rest else ""
    return f"{span.months} months {span.days} days{time}"


def _number_type(texts: pa.Array) -> pa.DataType:
    # The zeros that fill a column's scale are no digits to keep.
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > _FLOAT_DIGITS:
        texts = pc.replace_substring_regex(texts, r"(\.\d+?)0+$", r"\1")
    lengths, points = pc.binary_length(texts), pc.find_substring(texts, ".")
    longest, last_point = pc.max(lengths).as_py(), pc.max(points).as_py()
    if longest is None:
        return pa.null()
    if longest <= _FLOAT_DIGITS and last_point >= 0:
        return pa.float64()
    if pc.any(pc.match_substring(texts, "n", ignore_case=True)).as_py():  # Infinity.
        return pa.float64()
    if longest <= _FLOAT_DIGITS:
        return pa.int64()
    scale = pc.max(pc.if_else(pc.less(points, 0), 0, pc.subtract(pc.subtract(lengths, points), 1))).as_py()
    # The endless fraction of an average is no digit that anyone stored.
    if scale >= _QUOTIENT_DECIMALS and pc.max(pc.abs(texts.cast(pa.float64()))).as_py() < _ROUNDS_WELL:
        return pa.float64()
    # The reader of Parquet decides what becomes of digits that a float cannot hold, and says so.
    return pa.decimal256(_DECIMAL_DIGITS, scale) if scale <= _DECIMAL_DIGITS // 2 else pa.float64()


def _common_type(wanted: Iterable[pa.DataType], zone: str) -> pa.DataType | None:
    kinds = {pa.timestamp("us", zone) if getattr(kind, "tz", None) else kind for kind in wanted} - {pa.null()}
    kinds = kinds - {_ONLY_BLANKS} or ({pa.string()} if kinds else kinds)
    if len(kinds) <= 1:
        return next(iter(kinds), None)
    if kinds == {pa.date32(), pa.timestamp("us")}:
        return pa.timestamp("us")
    decimals = set(filter(pa.types.is_decimal, kinds))
    if not kinds - decimals <= {pa.int64(), pa.float64()}:
        return pa.string()
    scales = [kind.scale for kind in decimals] + ([_FLOAT_DIGITS] if pa.float64() in kinds else [])
    return pa.decimal256(_DECIMAL_DIGITS, max(scales)) if decimals else pa.float64()


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_interval(values.type) and pa.types.is_duration(kind):
        spans, gaps = _spans(values), values.is_null().to_numpy(zero_copy_only=False)
        return pa.array(spans["days"].astype("i8") * 86_400_000_000 + spans["nanoseconds"] // 1000, kind, mask=gaps)
    if pa.types.is_interval(values.type):
        return pa.array([one and _span_in_words(one) for one in values.to_pylist()], kind)
    values = _without_blanks(values) if values.type == pa.string() != kind else values
    try:
        return pa.nulls(len(values), kind) if values.null_count == len(values) else values.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise BadQuery("A column's values fit no one type without loss. Round it, or cast it to text.") from None
