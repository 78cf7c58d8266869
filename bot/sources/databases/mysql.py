"""MySQL and MariaDB, through PyMySQL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, date, datetime, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor
from sqlalchemy import make_url

from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import CONNECT_SECONDS
from bot.sources.databases.general import BATCH_ROWS
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.results import batch_of, column_of
from bot.sources.databases.schema import Schema, tables_of

_TABLES = "select table_name, table_comment from information_schema.tables where table_schema = database()"
_KEYS = """select table_name, column_name, referenced_table_name from information_schema.key_column_usage
    where table_schema = database() and referenced_table_name is not null"""
_COLUMNS = """select table_schema, table_name, column_name, column_type, column_comment from information_schema.columns
    where table_schema = database() order by table_name, ordinal_position"""
_READING = {"SELECT", "USAGE", "SHOW VIEW", "SHOW DATABASES"}
_EMPTY_AS = {
    FIELD_TYPE.DATE: pa.date32(),
    FIELD_TYPE.DATETIME: pa.timestamp("us"),
    FIELD_TYPE.TIMESTAMP: pa.timestamp("us", "UTC"),
}
_TEXT = FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING, FIELD_TYPE.BLOB, FIELD_TYPE.JSON
_CLIENT_ERRORS, _SERVER_GOING = range(2000, 3000), (1053, 1927)
_CUT = re.compile("was cut by|may be incomplete|larger than max_allowed_packet")


class MySQL:
    def __init__(self, source: Source, zone: ZoneInfo, seconds: float) -> None:
        url = make_url(source.url).set(drivername="mysql+pymysql")
        options = url.get_dialect()().create_connect_args(url)[1]
        # With no flags, the server takes neither several statements in one nor a local file.
        self._options = {"connect_timeout": CONNECT_SECONDS, **options, "client_flag": 0, "local_infile": False}
        self._source, self._zone = source, zone
        self._connection = pymysql.connect(**self._options, read_timeout=seconds + 1, write_timeout=seconds + 1)
        self._streaming: SSCursor | None = None
        is_mariadb = "MariaDB" in self._rows("select version()")[0][0]
        deadline = f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000:.0f}"
        # The guard reads quotes and backslashes in the default mode, and so must the server.
        self._rows(
            f"set {deadline}, sql_mode = 'ONLY_FULL_GROUP_BY', sql_select_limit = {2**64 - 1}, "
            f"group_concat_max_len = {2**24}"
        )
        self._clock = self._set_zone()
        self._rows("set session transaction read only")
        self._rows("start transaction read only")

    def schema(self) -> Schema:
        comments = {table: "" if comment == "VIEW" else comment for table, comment in self._rows(_TABLES)}
        keys = {(table, column): other for table, column, other in self._rows(_KEYS)}
        rows = (
            (schema, table, comments.get(table), "near", column, kind, comment, keys.get((table, column)))
            for schema, table, column, kind, comment in self._rows(_COLUMNS)
        )
        return Schema("mysql", tables_of(rows))

    def can_write(self) -> bool:
        grants = (re.match(r"GRANT (.+?) ON ", re.sub(r" \(.*?\)", "", row[0])) for row in self._rows("show grants"))
        return any(not set(found[1].split(", ")) <= _READING for found in grants if found)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            self._streaming = cursor = self._connection.cursor(SSCursor)
            cursor.execute("set @query = %s", [sql])
            cursor.execute("prepare checked from @query")
            cursor.execute("execute checked")
            fields = [(name, kind) for name, kind, *_ in cursor.description]
            yield batch_of([self._column(*field, []) for field in fields])
            while rows := cursor.fetchmany(BATCH_ROWS):
                columns = zip(fields, zip(*rows, strict=True), strict=True)
                yield batch_of([self._column(*field, values) for field, values in columns])
            self._streaming = None
            if cut := next((text for _, _, text in self._rows("show warnings") if _CUT.search(text)), None):
                raise BadQuery(f"The database cut the result short, so none of it was kept: {cut}")
        except pymysql.DatabaseError as error:
            if error.args[0] in (*_SERVER_GOING, 0) or error.args[0] in _CLIENT_ERRORS:
                raise
            # Such an error names the role and its host.
            said = re.sub(r" (to|for) user '.*?'@'.*?'", "", str(error.args[-1]))
            self._streaming = None
            raise BadQuery(f"The database said: {self._source.without_secrets(said)}") from None

    def interrupt(self) -> None:
        with closing(pymysql.connect(**self._options, read_timeout=CONNECT_SECONDS)) as other:
            other.cursor().execute(f"kill query {self._connection.thread_id()}")

    def close(self) -> None:
        # A cursor reads the rest of its rows as it closes.
        if self._streaming:
            with suppress(pymysql.Error, AttributeError):
                self.interrupt()
                self._streaming.close()
        with suppress(pymysql.Error):
            self._connection.close()

    def _set_zone(self) -> tzinfo:
        """A server that has no tables of zones takes only today's offset."""
        with suppress(pymysql.OperationalError):
            self._rows(f"set time_zone = '{self._zone.key}'")
            return self._zone
        now = datetime.now(self._zone)
        self._rows(f"set time_zone = '{now.isoformat()[-6:]}'")
        return timezone(now.replace(tzinfo=UTC) - now)

    def _column(self, name: str, kind: int, values: Sequence[Any]) -> tuple[pa.Field, pa.Array]:
        if not values and (empty := pa.string() if kind in _TEXT else _EMPTY_AS.get(kind)):
            return pa.field(name, empty), pa.array([], empty)
        if kind == FIELD_TYPE.TIMESTAMP:
            values = [one.replace(tzinfo=self._clock) if isinstance(one, datetime) else None for one in values]
        elif kind in (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME):
            # The driver gives the date 0000-00-00 as text.
            values = [one if isinstance(one, date) else None for one in values]
        elif kind == FIELD_TYPE.BIT:
            values = [int.from_bytes(one) if isinstance(one, bytes) else one for one in values]
        return column_of(name, values)

    def _rows(self, sql: str) -> Sequence[Sequence[Any]]:
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())
