"""Parquet has its own header and types, so it is taken as it is, in types that pandas works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.columns import column_notices
from bot.tables.conversion.converted import Converted
from bot.tables.grid import TEXT, grid_of_values, without
from bot.tables.layout.naming import distinct_names
from bot.tables.sheet import DAMAGED, Sheet, Unreadable, check_unpacked, check_width

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_FLOAT_DIGITS = 15
_ROUNDS_WELL = 10**11
"""Below this, a float still has four decimals right."""


@contextmanager
def opening_parquet(file: IO[bytes] | pa.NativeFile) -> Iterator["ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=2**20)
        check_width(len(parquet.schema_arrow))
        check_unpacked(unpacked_size(parquet))
        yield parquet
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise Unreadable(DAMAGED) from error


def unpacked_size(file: "ParquetFile") -> int:
    return sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))


def parquet_pieces(source: IO[bytes], piece_bytes: int) -> Iterator[pa.Table]:
    """The file in pieces, typed for SQL, which has decimals and wide integers but takes NaN for a number."""

    def for_sql(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_dictionary(column.type):
            return for_sql(column.cast(column.type.value_type))
        if pa.types.is_decimal(column.type) or pa.types.is_integer(column.type):
            return column.cast(pa.int64()) if column.type.bit_width < 64 else column
        values = _ordinary(column, as_numbers=False).values
        return without(values, pc.is_nan(values)) if pa.types.is_floating(values.type) else values

    with opening_parquet(source) as file:
        row_bytes = max(unpacked_size(file) // max(1, file.metadata.num_rows), 16 * len(file.schema_arrow))
        for batch in file.iter_batches(max(1, piece_bytes // row_bytes)):
            table = _named(pa.table(batch))
            yield pa.table(list(map(for_sql, table.columns)), table.column_names)


def _named(table: pa.Table) -> pa.Table:
    # pandas saves even a meaningless row index.
    kept = [
        index
        for index, field in enumerate(table.schema)
        if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
    ]
    return (table := table.select(kept)).rename_columns(distinct_names(table.column_names))


def read_parquet(data: bytes, choices: Choices) -> Sheet:
    with opening_parquet(pa.BufferReader(data)) as file:
        table = _named(file.read())
    names = table.column_names
    columns = [
        _ordinary(column, as_numbers=choices.column_types.get(name.casefold()) == "numbers")
        for name, column in zip(names, table.columns, strict=True)
    ]
    table = pa.table([column.values for column in columns], names=names)
    return Sheet(table, notices=tuple(column_notices(names, columns)), choices=choices)


def _ordinary(column: pa.ChunkedArray, *, as_numbers: bool) -> Converted:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _ordinary(column.cast(kind.value_type), as_numbers=as_numbers)
    if pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        return _exact(column, as_numbers=as_numbers)
    if pa.types.is_null(kind) or pa.types.is_floating(kind):
        return Converted(column.cast(pa.float64()))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_time(kind):
        return Converted(column.cast(TEXT))
    return Converted(column if pa.types.is_primitive(kind) else grid_of_values([column.to_pylist()]).cells[0])


def _exact(column: pa.ChunkedArray, *, as_numbers: bool) -> Converted:
    """Whole numbers and decimals, as the first of integers, floats and text that keeps their digits."""
    is_whole = pa.types.is_integer(column.type) or column.type.scale <= 0
    largest = max(abs(end.as_py() or 0) for end in pc.min_max(column).values())
    # Arithmetic in a narrow type overflows without a word, and pandas makes floats of integers with a gap.
    if is_whole and largest < (2**53 if column.null_count else 2**63):
        return Converted(column.cast(pa.int64()))
    if column.type == pa.uint64() and not column.null_count:
        return Converted(column)
    texts = column.cast(TEXT)
    # Arrow's direct cast is not always to the nearest float.
    floats = texts.cast(pa.float64())
    digits = pc.utf8_length(pc.utf8_trim(pc.replace_substring_regex(texts, r"E.*|\D", ""), "0"))
    if not is_whole and pc.max(digits).as_py() in (None, *range(_FLOAT_DIGITS + 1)):
        return Converted(floats)
    if as_numbers or (largest < _ROUNDS_WELL and pc.count_distinct(floats) == pc.count_distinct(texts)):
        return Converted(floats, (Notice(NoticeKind.ROUNDED, [str(_FLOAT_DIGITS + 1)]),))
    return Converted(texts, (Notice(NoticeKind.LONG_DECIMALS),))
