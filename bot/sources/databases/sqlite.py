"""A SQLite file, opened read-only, whose date functions are given the bot's time zone."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from sqlalchemy import make_url
from sqlglot import TokenType, tokenize

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import LONGEST_VALUE, Connection
from bot.sources.databases.guard import BadQuery, Checked
from bot.sources.databases.results import batches_of, turned_down
from bot.sources.databases.schema import Schema, tables_of
from bot.sources.databases.sqlite_clock import Clock, as_written

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_TABLES = """select name, type, sql from sqlite_master
    where type in ('table', 'view') and name not glob 'sqlite_*' order by 1"""
_VIEWS = "select 'main', name, sql from sqlite_master where type = 'view'"
_COLUMNS = """select name, lower(type), '', (select min("table") from pragma_foreign_key_list(?1) where "from" = name),
    hidden > 1 from pragma_table_xinfo(?1) where hidden <> 1"""


class SQLite(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        path = source.folder / (make_url(source.url).database or "")
        self._source, self._clock = source, Clock(settings.timezone)
        self._database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
        # Its first use declares a table, which the authorizer would take for a write.
        self._database.execute("select * from json_each('[]')")

    def schema(self) -> Schema:
        rows = []
        for table, kind, sql in self._database.execute(_TABLES).fetchall():
            # A view may read a table that has been dropped.
            with suppress(sqlite3.OperationalError):
                columns = self._database.execute(_COLUMNS, [table]).fetchall()
                for place, (*column, is_generated) in enumerate(columns):
                    formula = _declarations(sql)[place] if is_generated else ""
                    rows.append(("main", table, "", True, kind == "view", *column, (), True, formula))
        return Schema("sqlite", tables_of(rows, self._database.execute(_VIEWS)))

    def can_write(self) -> bool:
        return False

    def on_our_clock(self, query: Checked) -> str:
        return self._clock.set_in(self._database, query)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        # Read-only mode alone would still let a statement attach another file, or write to a new one.
        self._database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        mixed, has_begun = self._clock.mixed_spans, False
        try:
            rows = self._database.execute(sql)
            for batch in batches_of([as_written(name) for name, *_ in rows.description or ()], rows, is_loose=True):
                has_begun = True
                yield batch
        except sqlite3.Error as error:
            if self._clock.mixed_spans == mixed:
                raise turned_down(self._source, str(error)) from None
            if has_begun:
                raise BadQuery("It subtracts times with and without an offset. Put each in datetime().") from None
            yield from self.batches(sql)

    def interrupt(self) -> None:
        self._database.interrupt()

    def close(self) -> None:
        self._database.close()
        self._clock.plain.close()


def _declarations(sql: str) -> list[str]:
    """Each column's part of a CREATE TABLE. SQLite keeps a generated column's formula nowhere else."""
    parts, depth = [""], 0
    for token in tokenize(sql, "sqlite"):
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth == 1 and token.token_type == TokenType.COMMA:
            parts.append("")
        elif depth:
            parts[-1] += f" {sql[token.start : token.end + 1]}"
    return parts
