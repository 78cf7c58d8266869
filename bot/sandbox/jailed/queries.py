"""`sql(query)` in a cell: DuckDB on the namespace's frames and large tables. Its first use imports this module."""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from fsspec import AbstractFileSystem
from pyarrow.parquet import read_schema

from bot.sandbox.jailed.frames import LargeTable

_MOST_THREADS, _BATCH_ROWS = 4, 2**18
_UNORDERED = re.compile(r"(?is)(?!.*\b(?:order\s+by|union)\b).*\b(?:group\s+by|select\s+distinct|pivot)\b")
"""The parts of a union come in the order in which they were written, and code relies on that."""
_MICROSECONDS_A_DAY = 86_400_000_000


class Queries:
    def __init__(self, folder: Path, limits: Mapping[str, int]) -> None:
        self._limits = limits
        self._files = _MappedFiles()
        # DuckDB does not see the jail's limit on memory. It gets half, and spills to disk beyond that.
        config: dict[str, Any] = {
            "memory_limit": f"{limits['memory_mb'] // 2}MiB",
            "temp_directory": str(folder / ".spill"),
            "max_temp_directory_size": f"{limits['spill_mb']}MiB",
            "threads": 1,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        self._database = duckdb.connect(config=config)
        self._database.register_filesystem(self._files)

    def run(self, query: str, variables: Mapping[str, object], zone: str) -> pd.DataFrame:
        """Runs the query in a transaction that is never committed, so that no later cell can depend on it unseen."""
        named = {name: variables[name] for name in set(re.findall(r"\w+", query)) if name in variables}
        is_large = any(isinstance(value, LargeTable) for value in named.values())
        with closing(self._database.cursor()) as cursor:
            # One thread gives the same digits and order each time, and is quick enough for whatever fits in a frame.
            threads = min(_MOST_THREADS, self._limits["processors"]) if is_large else 1
            cursor.execute(f"SET threads = {threads}; BEGIN")
            schemas = []
            for name, value in named.items():
                if isinstance(value, LargeTable):
                    schema = read_schema(pa.BufferReader(value.parts[0]))
                    cursor.register(name, _with_intervals(cursor.read_parquet(self._files.offer(value)), schema))
                    schemas.append(schema)
                elif isinstance(value, pd.DataFrame | pd.Series):
                    table = _as_arrow(pd.DataFrame(value))
                    cursor.register(name, _with_intervals(cursor.from_arrow(table), table.schema))
                    schemas.append(table.schema)
            cursor.execute("SET TimeZone = ?", [_zone_of(query, schemas) or zone])
            if [one.type.name for one in cursor.extract_statements(query)][-1:] not in (["SELECT"], ["MULTI"]):
                raise ValueError("sql() takes a query that gives rows. To keep them, assign it to a variable.")
            try:
                result = cursor.sql(query)
                return self._as_frame(result.order("ALL") if _UNORDERED.match(query) else result)
            except (duckdb.OutOfMemoryException, OSError) as error:
                if "max_temp_directory_size" in str(error):
                    limit = f"{self._limits['spill_mb']:,} MB of disk (THREADSHEET_SPILL_MB)"
                    raise RuntimeError(f"The query needs more than {limit}. Filter or aggregate sooner.") from None
                raise (MemoryError if "Out of Memory" in str(error) else error) from None

    def _as_frame(self, result: duckdb.DuckDBPyRelation) -> pd.DataFrame:
        room, batches = self._limits["memory_mb"] * 2**20 // 4, []
        with result.to_arrow_reader(_BATCH_ROWS) as reader:
            for batch in reader:
                if (room := room - batch.nbytes) < 0:
                    raise ValueError("The result is too large for a DataFrame. Aggregate it, or add a LIMIT.")
                batches.append(batch)
            table = pa.Table.from_batches(batches, reader.schema)
        frame: pd.DataFrame = pa.table(list(map(_plain, table.columns)), table.column_names).to_pandas(
            date_as_object=False
        )
        return frame


def _zone_of(query: str, schemas: Sequence[pa.Schema]) -> str:
    """The zone of the times that the query reads. DuckDB counts all days in one zone, and pandas in each time's."""
    zoned = [(field.name, field.type.tz) for schema in schemas for field in schema if getattr(field.type, "tz", None)]
    zones = sorted({zone for name, zone in zoned if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", query)})
    if len(zones) > 1:
        raise ValueError(f"These times are in different zones ({', '.join(zones)}). Give them one, with dt.tz_convert.")
    # After "UTC", DuckDB would drop an offset's minutes.
    return re.sub(r"^[+-]", r"GMT\g<0>", next(iter([*zones, *(zone for _, zone in zoned)]), ""))


def _with_intervals(rows: duckdb.DuckDBPyRelation, schema: pa.Schema) -> duckdb.DuckDBPyRelation:
    """Gives each duration its days, as the difference of two times has them. Parquet holds one as a bare number."""
    replaced = []
    for column, own, kind in zip(rows.columns, rows.types, schema.types, strict=True):
        if pa.types.is_duration(kind):
            name = '"' + column.replace('"', '""') + '"'
            micros = name + {"s": " * 1000000", "ms": " * 1000", "us": "", "ns": " // 1000"}[kind.unit]
            span = name if str(own) == "INTERVAL" else f"to_microseconds({micros})"
            replaced.append(f"TIMESTAMP 'epoch' + {span} - TIMESTAMP 'epoch' AS {name}")
    return rows.project(f"* REPLACE ({', '.join(replaced)})") if replaced else rows


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Casts a column to a type that suits pandas, which has no decimals and overflows small integers in silence."""
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz:
        return column.cast(pa.timestamp(kind.unit, re.sub(r"^GMT(?=[+-]\d\d:)", "", kind.tz)))
    if pa.types.is_interval(kind):
        spans = column.to_pylist()
        if any(span and span.months for span in spans):
            return column
        micros = [span and span.days * _MICROSECONDS_A_DAY + span.nanoseconds // 1000 for span in spans]
        return pa.chunked_array([pa.array(micros, pa.duration("us"))])
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and not kind.scale):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    # Arrow's direct cast is not always to the nearest float.
    return column.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(kind) else column


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    """A named index becomes columns. What SQL has no type for, such as a period, becomes text."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()

    def converted(column: pd.Series) -> pa.Array:
        with suppress(pa.ArrowException):
            values = pa.array(column)
            if not isinstance(getattr(values.type, "value_type", values.type), pa.BaseExtensionType):
                return values
        return pa.array(column.astype("str"))

    return pa.table([converted(column) for _, column in frame.items()], [str(name) for name in frame.columns])


class _MappedFiles(AbstractFileSystem):  # type: ignore[misc]
    """Lets DuckDB's own Parquet reader at tables that the jail has only as descriptors, with no path."""

    protocol = "table"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._tables: dict[str, pa.Buffer] = {}

    def offer(self, table: LargeTable) -> list[str]:
        parts = {f"{table.table_id}-{place}": part for place, part in enumerate(table.parts)}
        self._tables |= parts
        return [f"{self.protocol}://{name}" for name in parts]

    def info(self, path: str, **_: object) -> dict[str, object]:
        name = self._strip_protocol(path)
        if name not in self._tables:
            raise FileNotFoundError(path)
        return {"name": name, "size": self._tables[name].size, "type": "file"}

    def modified(self, path: str) -> pd.Timestamp:
        return pd.Timestamp(0, tz="UTC")

    def _open(self, path: str, *_: object, **__: object) -> "_SharedFile":
        return _SharedFile(self._tables[path])


class _SharedFile:
    """DuckDB's threads seek and then read in one open file, so each needs a position of its own."""

    def __init__(self, data: pa.Buffer) -> None:
        self._data = memoryview(data)
        self._positions: dict[int, int] = {}

    def seek(self, position: int) -> None:
        self._positions[threading.get_ident()] = position

    def tell(self) -> int:
        return self._positions.get(threading.get_ident(), 0)

    def read(self, size: int) -> bytes:
        start = self.tell()
        self.seek(start + len(piece := self._data[start : start + size]))
        return piece.tobytes()

    def close(self) -> None:
        """Does nothing, since the mapping belongs to the table."""
