"""Any database that SQLAlchemy has a dialect and a driver for."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import pyarrow as pa
from sqlalchemy import URL, NullPool, create_engine, inspect
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlglot import Dialect

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import Connection
from bot.sources.databases.results import batches_of, turned_down
from bot.sources.databases.schema import ANY_COLUMN, Schema, SourceColumn, SourceTable

_SQLGLOT_NAMES = {"awsathena": "athena", "cockroachdb": "postgres", "postgresql": "postgres"}
_SYSTEM_SCHEMAS = "information_schema", "pg_catalog", "sys", "system", "crdb_internal", "pg_extension"


class General(Connection):
    """There is no general way to make a transaction read-only, so this one is only never committed."""

    def __init__(
        self, source: Source, settings: Settings, seconds: float, url: URL | None = None, **options: Any
    ) -> None:
        self._source = source
        self._connection = create_engine(url or source.url, poolclass=NullPool, **options).connect()
        self._is_interrupted = False

    def schema(self) -> Schema:
        inspector, kind = inspect(self._connection), self._connection.dialect.name
        near = inspector.default_schema_name or ""
        others = [one for one in inspector.get_schema_names() if one.lower() not in (near.lower(), *_SYSTEM_SCHEMAS)]
        tables = [table for schema in (None, *others) for table in self._tables(schema, near)]
        dialect = _SQLGLOT_NAMES.get(kind, kind)
        return Schema(
            dialect if Dialect.get(dialect) else "", tuple(tables), self._connection.engine.url.database or ""
        )

    def _tables(self, schema: str | None, near: str) -> Iterator[SourceTable]:
        inspector, comments, keys, views = inspect(self._connection), {}, {}, []
        with suppress(NotImplementedError):
            comments = inspector.get_multi_table_comment(schema, kind=ObjectKind.ANY)
        with suppress(NotImplementedError):
            keys = inspector.get_multi_foreign_keys(schema)
        with suppress(NotImplementedError):
            views = inspector.get_view_names(schema)
        # SQLAlchemy writes in lower case the names that a database such as Oracle keeps in upper case.
        dialect = self._connection.dialect
        stored = dialect.denormalize_name if dialect.requires_name_normalize else str
        for table, found in sorted(inspector.get_multi_columns(schema, kind=ObjectKind.ANY).items()):
            leads = {name: key["referred_table"] for key in keys.get(table, ()) for name in key["constrained_columns"]}
            columns = tuple(
                SourceColumn(
                    stored(one["name"]),
                    str(one["type"]).lower(),
                    one.get("comment") or "",
                    leads.get(one["name"], ""),
                    formula=one["computed"]["sqltext"] or ANY_COLUMN if "computed" in one else "",
                )
                for one in found
            )
            comment = (comments[table]["text"] if table in comments else None) or ""
            is_view, sql = table[1] in views, None
            with suppress(NotImplementedError, SQLAlchemyError):
                sql = (inspector.get_view_definition(table[1], schema) or None) if is_view else ""
            yield SourceTable(stored(schema or near), stored(table[1]), columns, comment, not schema, is_view, sql)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            streaming = {"stream_results": True, "max_row_buffer": 100, "no_parameters": True}
            result = self._connection.exec_driver_sql(sql, execution_options=streaming)
            yield from batches_of(list(result.keys()), takewhile(lambda _: not self._is_interrupted, result))
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise turned_down(self._source, str(error.orig)) from None

    def interrupt(self) -> None:
        """Stops the reading. Nobody waits for the result any more, so the rest of it can be left."""
        self._is_interrupted = True

    def close(self) -> None:
        self._connection.close()
