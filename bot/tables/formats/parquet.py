"""Parquet has its own header and types, so it is taken as it is, in types that pandas works with."""

import pyarrow as pa

from bot.tables.grid import TEXT, grid_of_values
from bot.tables.layout.naming import distinct_names
from bot.tables.sheet import DAMAGED, Sheet, Unreadable, check_unpacked, check_width

PARQUET = b"PAR1"


def read_parquet(data: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_width(len(file.schema_arrow))
        check_unpacked(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        table = file.read()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise Unreadable(DAMAGED) from error
    # pandas saves even a meaningless row index.
    kept = [
        index
        for index, field in enumerate(table.schema)
        if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
    ]
    table = table.select(kept)
    return Sheet(pa.table([_ordinary(column) for column in table.columns], names=distinct_names(table.column_names)))


def _ordinary(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _ordinary(column.cast(kind.value_type))
    if pa.types.is_decimal(kind) or pa.types.is_null(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_integer(kind) and kind != pa.uint64():
        # Arithmetic in a narrow type overflows without a word.
        return column.cast(pa.int64())
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_time(kind):
        return column.cast(TEXT)
    return column if pa.types.is_primitive(kind) else grid_of_values([column.to_pylist()]).cells[0]
