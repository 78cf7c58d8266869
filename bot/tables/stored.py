"""The two forms of a table's data: an Arrow file that a frame can map, or Parquet if it is too large for pandas."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

PARQUET = b"PAR1"


def is_parquet(file: pa.NativeFile) -> bool:
    return bool(file.read_at(len(PARQUET), 0) == PARQUET)


def pieces_of(file: pa.NativeFile, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The rows in order, in pieces that fit in memory. An Arrow file is one piece."""
    if is_parquet(file):
        from pyarrow.parquet import ParquetFile

        parquet = ParquetFile(file, pre_buffer=False)
        return (parquet.read_row_group(group, columns) for group in range(parquet.num_row_groups))
    table = pa.ipc.open_file(file).read_all()
    return iter([table if columns is None else table.select(columns)])


def pieces_at(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """For the bot's own process. A jail wrote the file, so its offsets are checked before they are followed."""
    file = pa.OSFile(str(path))
    for piece in pieces_of(file if is_parquet(file) else pa.memory_map(str(path)), columns):
        piece.validate(full=True)
        yield piece


def writer_like(source: Path, target: Path, schema: pa.Schema) -> "pa.ipc.RecordBatchFileWriter":
    """Writes batches in the form that `source` has."""
    from pyarrow.parquet import ParquetWriter

    return (ParquetWriter if is_parquet(pa.OSFile(str(source))) else pa.ipc.new_file)(str(target), schema)
