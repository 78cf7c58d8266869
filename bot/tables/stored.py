"""The two forms of a table's data: an Arrow file that a frame can map, or Parquet if it is too large for pandas.

A long collection is in several files of one form, which have the same columns.
"""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetWriter

PARQUET = b"PAR1"
SET_ASIDE = pa.schema({"row": pa.int64(), **dict.fromkeys(("kind", "label", "text"), pa.large_string())})
"""The first columns of what was set aside from a table. Its figures follow, under the names of the table's columns."""
_SET_ASIDE_KEY = b"set_aside"


def is_parquet(file: pa.NativeFile) -> bool:
    return bool(file.read_at(len(PARQUET), 0) == PARQUET)


def footer_with(set_aside: pa.Table | None) -> dict[bytes, bytes] | None:
    """The footer that holds what was set aside, so that this goes with the table's file and no copy of its rows."""
    if set_aside is None:
        return None
    with pa.ipc.new_stream(packed := pa.BufferOutputStream(), set_aside.schema) as writer:
        writer.write_table(set_aside.combine_chunks())
    return {_SET_ASIDE_KEY: base64.b64encode(packed.getvalue())}


def footer_of(file: pa.NativeFile) -> dict[bytes, bytes]:
    from pyarrow.parquet import read_metadata

    return (read_metadata(file) if is_parquet(file) else pa.ipc.open_file(file)).metadata or {}


def set_aside_in(file: pa.NativeFile) -> pa.Table:
    if _SET_ASIDE_KEY not in (footer := footer_of(file)):
        return SET_ASIDE.empty_table()
    table = pa.ipc.open_stream(base64.b64decode(footer[_SET_ASIDE_KEY])).read_all()
    table.validate(full=True)
    return table


def set_aside_at(path: Path) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return set_aside_in(file)


def pieces_of(file: pa.NativeFile, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The rows in order, in pieces that fit in memory. An Arrow file is one piece."""
    if is_parquet(file):
        from pyarrow.parquet import ParquetFile

        parquet = ParquetFile(file, pre_buffer=False)
        groups = range(parquet.num_row_groups)
        return (parquet.read_row_group(group, columns).replace_schema_metadata() for group in groups)
    table = pa.ipc.open_file(file).read_all()
    return iter([table if columns is None else table.select(columns)])


def last_pieces(files: Sequence[pa.NativeFile], rows: int) -> pa.Table:
    """At least that many of the last rows, if there are so many. Of Arrow files, which need no reading, all."""
    if not is_parquet(files[0]):
        return pa.concat_tables(piece for file in files for piece in pieces_of(file))
    from pyarrow.parquet import ParquetFile

    pieces: list[pa.Table] = []
    for parquet in (ParquetFile(file, pre_buffer=False) for file in reversed(files)):
        for group in reversed(range(parquet.num_row_groups)):
            pieces.insert(0, parquet.read_row_group(group).replace_schema_metadata())
            if sum(map(len, pieces)) >= rows:
                return pa.concat_tables(pieces)
    return pa.concat_tables(pieces)


def shape_of(file: pa.NativeFile) -> tuple[int, pa.Schema]:
    """Its number of rows and its columns."""
    from pyarrow.parquet import ParquetFile

    if is_parquet(file):
        return (parquet := ParquetFile(file)).metadata.num_rows, parquet.schema_arrow
    return len(table := next(pieces_of(file))), table.schema


def pieces_at(paths: Sequence[Path], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """As `pieces_of`, for the bot's own process. A jail wrote the files, so their offsets are checked first."""
    is_large = is_parquet(pa.OSFile(str(paths[0])))
    files = ((pa.OSFile if is_large else pa.memory_map)(str(path)) for path in paths)
    pieces = (piece for file in files for piece in pieces_of(file, columns))
    for piece in pieces if is_large else [pa.concat_tables(pieces)]:
        piece.validate(full=True)
        yield piece


def parquet_writer(target: IO[bytes], schema: pa.Schema) -> "ParquetWriter":
    """A writer with a dictionary only for text. Whole numbers and days go as steps, which is quicker and smaller."""
    from pyarrow.parquet import ParquetWriter

    texts = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    steps = {field.name: "DELTA_BINARY_PACKED" for field in schema if field.type in (pa.int64(), pa.date32())}
    return ParquetWriter(target, schema, use_dictionary=texts, column_encoding=steps)


def writer_like(source: Path, target: Path, schema: pa.Schema) -> "pa.ipc.RecordBatchFileWriter":
    """Writes batches in the form that `source` has."""
    from pyarrow.parquet import ParquetWriter

    return (ParquetWriter if is_parquet(pa.OSFile(str(source))) else pa.ipc.new_file)(str(target), schema)
