"""Any database that SQLAlchemy has a dialect and a driver for, and SQLite with guards of its own."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
from sqlalchemy import NullPool, create_engine, inspect, make_url
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import DBAPIError
from sqlglot import Dialect

from bot.sources.databases.catalog import Source
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.results import batch_of, column_of
from bot.sources.databases.schema import Schema, SourceColumn, SourceTable

BATCH_ROWS = 10_000
_SQLGLOT_NAMES = {"mssql": "tsql", "awsathena": "athena", "cockroachdb": "postgres"}
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_LONGEST_VALUE = 2**24


class General:
    """There is no general way to make a transaction read-only, so this one is only never committed."""

    keeps_dates_as_text = False

    def __init__(self, source: Source, **options: Any) -> None:
        self._source = source
        self._connection = create_engine(source.url, poolclass=NullPool, **options).connect()
        self._is_interrupted = False

    def schema(self) -> Schema:
        inspector, kind = inspect(self._connection), self._connection.dialect.name
        comments, keys = {}, {}
        with suppress(NotImplementedError):
            comments = inspector.get_multi_table_comment(kind=ObjectKind.ANY)
        with suppress(NotImplementedError):
            keys = inspector.get_multi_foreign_keys()
        tables = []
        for table, found in sorted(inspector.get_multi_columns(kind=ObjectKind.ANY).items()):
            leads = {name: key["referred_table"] for key in keys.get(table, ()) for name in key["constrained_columns"]}
            columns = (
                SourceColumn(
                    one["name"], str(one["type"]).lower(), one.get("comment") or "", leads.get(one["name"], "")
                )
                for one in found
            )
            comment = comments[table]["text"] if table in comments else None
            tables.append(SourceTable(inspector.default_schema_name or "", table[1], tuple(columns), comment or ""))
        dialect = _SQLGLOT_NAMES.get(kind, kind)
        return Schema(dialect if Dialect.get(dialect) else "", tuple(tables))

    def can_write(self) -> bool | None:
        return None

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            streaming = {"stream_results": True, "no_parameters": True}
            result = self._connection.exec_driver_sql(sql, execution_options=streaming)
            names = list(result.keys())
            yield batch_of([column_of(name, []) for name in names])
            while not self._is_interrupted and (rows := result.fetchmany(BATCH_ROWS)):
                columns = zip(names, zip(*rows, strict=True), strict=True)
                yield batch_of([column_of(*one, may_hold_dates=self.keeps_dates_as_text) for one in columns])
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise BadQuery(f"The database said: {self._source.without_secrets(str(error.orig))[:500]}") from None

    def interrupt(self) -> None:
        """Nobody waits for the result any more, so the rest of it can be left."""
        self._is_interrupted = True

    def close(self) -> None:
        self._connection.close()


class SQLite(General):
    keeps_dates_as_text = True

    def __init__(self, source: Source) -> None:
        path = source.folder / (make_url(source.url).database or "")
        self._database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        super().__init__(source, creator=lambda: self._database)
        self._database.set_progress_handler(lambda: self._is_interrupted, 100_000)

    def can_write(self) -> bool:
        return False

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        # Read-only mode alone would still let a statement attach another file, or write to a new one.
        self._database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        return super().batches(sql)
