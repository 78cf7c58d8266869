"""Snowflake, through its own connector, in a transaction that is never committed."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from typing import Any

import pyarrow as pa
from snowflake.connector import Error, ProgrammingError, connect
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.clocks import with_times_moved
from bot.sources.databases.connection import CONNECT_SECONDS, Connection
from bot.sources.databases.guard import Checked
from bot.sources.databases.results import batches_of, turned_down
from bot.sources.databases.schema import ANY_COLUMN, Schema, tables_of

_SMALLEST_CHUNK_MB = 48
_VIEWS = "select table_schema, table_name, view_definition from information_schema.views"
_COLUMNS = """
    select c.table_schema, c.table_name, t.comment, c.table_schema = current_schema(), t.table_type = 'VIEW',
        c.column_name, lower(c.data_type), c.comment
    from information_schema.columns c join information_schema.tables t
        on t.table_catalog = c.table_catalog and t.table_schema = c.table_schema and t.table_name = c.table_name
    where upper(c.table_schema) <> 'INFORMATION_SCHEMA' order by c.table_schema, c.table_name, c.ordinal_position"""


class Snowflake(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        url, self._source, self._zone = make_url(source.url), source, settings.timezone.key
        database, _, schema = (url.database or "").partition("/")
        account = (url.host or "").removesuffix(".snowflakecomputing.com")
        where = {"host": url.host, "port": url.port} if url.port else {}
        options: dict[str, Any] = {"account": account, **where, **url.query}
        self._connection = connect(
            user=url.username,
            password=url.password,
            database=database,
            schema=schema or None,
            autocommit=False,
            session_parameters={
                "TIMEZONE": settings.timezone.key,
                "STATEMENT_TIMEOUT_IN_SECONDS": ceil(seconds),
                "MULTI_STATEMENT_COUNT": 1,
                "CLIENT_RESULT_CHUNK_SIZE": _SMALLEST_CHUNK_MB,
            },
            login_timeout=4 * CONNECT_SECONDS,
            network_timeout=ceil(seconds),
            client_prefetch_threads=1,
            # It would ask every cloud's metadata address where it is running.
            platform_detection_timeout_seconds=0,
            **options,
        )

    def schema(self) -> Schema:
        [(database,)] = self._run("select current_database()")
        rows = list(self._run(_COLUMNS))
        formulas = dict(pair for schema in {row[0] for row in rows} for pair in self._formulas(schema))
        # The listing ends at 10,000 columns, and any that it leaves out may be generated.
        rows = [(*row, "", (), True, "" if row[4] else formulas.get((*row[:2], row[5]), ANY_COLUMN)) for row in rows]
        return Schema("snowflake", tables_of(rows, self._run(_VIEWS)), database)

    def _formulas(self, schema: str) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each column's schema, table and name, with its formula if it is generated."""
        with suppress(ProgrammingError):
            shown = self._run('show columns in schema "{}"'.format(schema.replace('"', '""')))
            for row in shown:
                column = dict(zip((field.name for field in shown.description), row, strict=True))
                formula = column["expression"] or (ANY_COLUMN if column["kind"] == "VIRTUAL_COLUMN" else "")
                yield (schema, column["table_name"], column["column_name"]), formula

    def on_our_clock(self, query: Checked) -> str:
        """Moves each `timestamp_tz` to our zone. It counts days by its own offset, whatever the session's is."""
        moved = f"convert_timezone('{self._zone}', {{0}})"
        return with_times_moved(query, lambda column: moved if column.type == "timestamp_tz" else "")

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            rows = self._run(sql)
            yield from batches_of([column.name for column in rows.description], rows)
        except ProgrammingError as error:
            raise turned_down(self._source, error.raw_msg or "") from None

    def interrupt(self) -> None:
        self._run(f"select system$cancel_all_queries({self._connection.session_id:d})")

    def close(self) -> None:
        with suppress(Error):
            self._connection.close(retry=False)

    def _run(self, sql: str) -> Any:
        return self._connection.cursor().execute(sql)
