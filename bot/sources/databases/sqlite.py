"""A SQLite file, opened read-only, whose date functions are given the bot's time zone."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import LONGEST_VALUE, Connection
from bot.sources.databases.results import batches_of, turned_down
from bot.sources.databases.schema import Schema, tables_of

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_TABLES = "select name, type from sqlite_master where type in ('table', 'view') and name not glob 'sqlite_*' order by 1"
_COLUMNS = """select name, lower(type), '', (select min("table") from pragma_foreign_key_list(?1) where "from" = name)
    from pragma_table_xinfo(?1) where hidden <> 1"""
_ZONED = re.compile(r"(?i)\d:\d\d(?:\.\d+)? *(?:z|[+-]\d\d:\d\d) *$")
_SCALES = "unixepoch", "auto", "julianday"


class SQLite(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        path = source.folder / (make_url(source.url).database or "")
        self._source, self._clock = source, _Clock(settings.timezone)
        self._database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
        # Its first use declares a table, which the authorizer would take for a write.
        self._database.execute("select * from json_each('[]')")

    def schema(self) -> Schema:
        rows = []
        for table, kind in self._database.execute(_TABLES).fetchall():
            # A view may read a table that has been dropped.
            with suppress(sqlite3.OperationalError):
                columns = self._database.execute(_COLUMNS, [table]).fetchall()
                rows += [("main", table, "", True, kind == "view", *column) for column in columns]
        return Schema("sqlite", tables_of(rows))

    def can_write(self) -> bool:
        return False

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        if self._clock.zone.key != "UTC" or "localtime" in sql.lower():
            self._clock.set_in(self._database)
        # Read-only mode alone would still let a statement attach another file, or write to a new one.
        self._database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        try:
            rows = self._database.execute(sql)
            yield from batches_of([name for name, *_ in rows.description or ()], rows, is_loose=True)
        except sqlite3.Error as error:
            raise turned_down(self._source, str(error)) from None

    def interrupt(self) -> None:
        self._database.interrupt()

    def close(self) -> None:
        self._database.close()
        self._clock.plain.close()


class _Clock:
    """SQLite takes every moment to UTC. These take it to the zone, and leave the rest to SQLite's own functions.

    A moment is `'now'`, a time with an offset, a Unix time, or one that is given `'localtime'`.
    """

    def __init__(self, zone: ZoneInfo) -> None:
        self.zone, self.plain, self._now = zone, sqlite3.connect(":memory:"), datetime.now(zone)

    def set_in(self, database: sqlite3.Connection) -> None:
        for name in "date", "time", "datetime", "julianday", "unixepoch", "strftime":
            database.create_function(name, -1, partial(self._call, name), deterministic=True)
        for name, own in ("current_date", "date"), ("current_time", "time"), ("current_timestamp", "datetime"):
            database.create_function(name, 0, partial(self._call, own), deterministic=True)

    def _call(self, name: str, *arguments: Any) -> Any:
        layout, rest = (arguments[:1], arguments[1:]) if name == "strftime" else ((), arguments)
        value, *modifiers = rest or ["now"]
        value, words = self._now.isoformat() if str(value).lower() == "now" else value, [*map(str, modifiers)]
        scale = [one for one in words[:1] if one.lower() in _SCALES]
        steps = [one for one in modifiers[len(scale) :] if str(one).lower() != "localtime"]
        is_moment = len(steps) < len(modifiers) or _ZONED.search(str(value))
        is_seconds = name == "unixepoch" or layout == ("%s",)
        if not is_moment or (is_seconds and not steps):
            return self._own(name, *layout, value, *scale, *steps)
        if (utc := self._own("strftime", "%Y-%m-%d %H:%M:%f", value, *scale)) is None:
            return None
        # With one offset for all moments, the difference of two is the time that has passed between them.
        moment = datetime.fromisoformat(utc).replace(tzinfo=UTC)
        offset = (self._now if name == "julianday" and not steps else moment.astimezone(self.zone)).utcoffset()
        local = (moment + (offset or timedelta())).replace(tzinfo=None).isoformat()
        if is_seconds or "utc" in words:
            moved = self._own("strftime", "%Y-%m-%d %H:%M:%f", local, *(one for one in steps if one != "utc"))
            local, steps = moved and datetime.fromisoformat(moved).replace(tzinfo=self.zone).isoformat(), []
        return self._own(name, *layout, local, *steps)

    def _own(self, name: str, *arguments: Any) -> Any:
        return self.plain.execute(f"select {name}({','.join('?' * len(arguments))})", arguments).fetchone()[0]
