"""A DuckDB file, opened read-only and with no way to any other file or address."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import Connection
from bot.sources.databases.results import BATCH_BYTES, batch_of, column_of, turned_down
from bot.sources.databases.schema import Schema, tables_of
from bot.sources.databases.syntax import in_quotes

_BATCH_ROWS = 64
_VIEWS = "select schema_name, view_name, sql from duckdb_views() where not internal"
_COLUMNS = """
    select c.schema_name, c.table_name, coalesce(t.comment, v.comment), c.schema_name = 'main', v.view_oid is not null,
        column_name, if(data_type like 'ENUM(%', 'enum', lower(data_type)), c.comment, '',
        if(data_type like 'ENUM(%', regexp_extract_all(data_type, '\'\'((?:\'\'\'\'|[^\'\'])*)\'\'', 1), null),
        true, column_default
    from duckdb_columns() c left join duckdb_tables() t using (database_name, table_oid)
    left join duckdb_views() v on v.database_name = c.database_name and v.view_oid = c.table_oid
    where not c.internal and c.database_name = current_database() order by 1, 2, column_index"""


class DuckDB(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        path = source.folder / (make_url(source.url).database or "")
        self._source, self._name = source, path.name.partition(".")[0]
        self._spill = TemporaryDirectory(dir=settings.open_home())
        # An instance of its own for each query, since those that open one path would share their settings.
        self._database = duckdb.connect(
            config={
                "memory_limit": f"{settings.duckdb_memory_mb}MiB",
                "temp_directory": self._spill.name,
                "max_temp_directory_size": f"{settings.spill_mb}MiB",
                "threads": 1,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        file, name = str(path).replace("'", "''"), in_quotes(self._name, "duckdb")
        self._database.execute(
            f"attach '{file}' as {name} (read_only); use {name}; set TimeZone = '{settings.timezone.key}'; "
            "set enable_external_access = false; set lock_configuration = true"
        )

    def schema(self) -> Schema:
        columns, views = (self._database.execute(sql).fetchall() for sql in (_COLUMNS, _VIEWS))
        return Schema("duckdb", tables_of(columns, views), self._name)

    def can_write(self) -> bool:
        return False

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            with self._database.sql(sql).to_arrow_reader(_BATCH_ROWS) as reader:
                # Few rows are read at a time, since each may be large.
                held, size = [empty := pa.RecordBatch.from_pylist([], reader.schema)], 0
                for batch in reader:
                    held.append(batch)
                    if (size := size + batch.get_total_buffer_size()) > BATCH_BYTES:
                        yield _plain(pa.concat_batches(held))
                        held, size = [empty], 0
                yield _plain(pa.concat_batches(held))
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            said = str(error).partition("\n\nLINE")[0]
            memory = "It needs more memory than THREADSHEET_DUCKDB_MEMORY_MB allows. Filter or aggregate sooner."
            raise turned_down(self._source, memory if "Out of Memory" in said else said) from None

    def interrupt(self) -> None:
        self._database.interrupt()

    def close(self) -> None:
        self._database.close()
        self._spill.cleanup()


def _plain(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Leaves the types that a table has as they are. Any other goes the way of a Python driver's values."""
    columns = []
    for field, values in zip(batch.schema, batch.columns, strict=True):
        if pa.types.is_date32(field.type) or pa.types.is_timestamp(field.type):
            field = field.with_type((values := _finite(values)).type)
        is_kept = field.type in (pa.bool_(), pa.int64(), pa.float64(), pa.string(), pa.month_day_nano_interval())
        is_kept = is_kept or pa.types.is_date32(field.type) or getattr(field.type, "unit", "") == "us"
        if pa.types.is_float32(field.type):
            values = values.cast(pa.string()).cast(pa.float64())
        columns.append((field, values) if is_kept else column_of(field.name, values.to_pylist()))
    return batch_of(columns)


def _finite(times: pa.Array) -> pa.Array:
    """Drops infinity, which DuckDB gives as the largest whole number, and counts every time in microseconds."""
    counts = times.view(pa.int32() if times.type == pa.date32() else pa.int64())
    times = pc.if_else(pc.equal(pc.abs(counts), 2 ** (times.type.bit_width - 1) - 1), None, times)
    return times if times.type == pa.date32() else times.cast(pa.timestamp("us", times.type.tz), safe=False)
