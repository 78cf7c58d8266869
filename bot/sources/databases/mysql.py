"""MySQL and MariaDB, through PyMySQL."""

import re
import ssl
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.clocks import changes_of, without_zone_tables
from bot.sources.databases.connection import CONNECT_SECONDS, Connection
from bot.sources.databases.grouping import probes_for_arbitrary_values
from bot.sources.databases.guard import BadQuery, Checked, check
from bot.sources.databases.results import Column, batches_of, column_of, turned_down
from bot.sources.databases.schema import Schema, SourceTable, tables_of
from bot.sources.databases.syntax import in_quotes

# As in PostgreSQL, a URL that names a database gives that one alone.
_OWN = """table_schema = coalesce(database(), table_schema)
    and (database() is not null or table_schema not in ('information_schema', 'mysql', 'performance_schema', 'sys'))"""
_TABLES = f"""select table_schema, table_name, if(table_type = 'VIEW', '', table_comment), database() is not null,
    table_type = 'VIEW' from information_schema.tables where {_OWN}"""
_KEYS = f"""select table_schema, table_name, column_name, referenced_table_name from information_schema.key_column_usage
    where {_OWN} and referenced_table_name is not null"""
_COLUMNS = f"""select table_schema, table_name, column_name, column_type, column_comment, generation_expression
    from information_schema.columns where {_OWN} order by table_schema, table_name, ordinal_position"""
_VIEWS = f"select table_schema, table_name, view_definition from information_schema.views where {_OWN}"
_LABEL = re.compile(r"'((?:''|[^'])*)'")
_NOT_GROUPED, _SAMPLE = 1055, 100_000
_GROUP_BY_ALL = ". Group by each expression that is not aggregated."
_READING = {"SELECT", "USAGE", "SHOW VIEW", "SHOW DATABASES"}
_EMPTY_AS = {
    FIELD_TYPE.DATE: pa.date32(),
    FIELD_TYPE.DATETIME: pa.timestamp("us"),
    FIELD_TYPE.TIMESTAMP: pa.timestamp("us", "UTC"),
}
_TEXT = FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING, FIELD_TYPE.BLOB, FIELD_TYPE.JSON
_CLIENT_ERRORS, _SERVER_GOING = range(2000, 3000), (1053, 1927)
_CUT = re.compile("was cut by|may be incomplete|larger than max_allowed_packet")


class MySQL(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        options, zone = _options(source.url), settings.timezone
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
        tables, keys = ({row[:size]: row[size:] for row in self._rows(sql)} for sql, size in ((_TABLES, 2), (_KEYS, 3)))
        rows = []
        for schema, table, column, kind, comment, formula in self._rows(_COLUMNS):
            labels = [one.replace("''", "'") for one in _LABEL.findall(kind)]
            leads = keys.get((schema, table, column), [""])[0]
            own = column, kind.partition("(")[0] if labels else kind, comment, leads, labels, True, formula
            rows += [(schema, table, *tables[schema, table], *own)] if (schema, table) in tables else []
        return Schema("mysql", tables_of(rows, self._rows(_VIEWS)))

    def advice(self) -> list[str]:
        slow = "It has no time zone tables, so queries on times are slower, and some are refused."
        return [f"{slow} Load them with `mysql_tzinfo_to_sql`."] if self._lacks_zone and changes_of(self._zone) else []

    @property
    def _lacks_zone(self) -> bool:
        return self._clock is not self._zone

    def can_write(self) -> bool:
        grants = (re.match(r"GRANT (.+?) ON ", re.sub(r" \(.*?\)", "", row[0])) for row in self._rows("show grants"))
        return any(not set(found[1].split(", ")) <= _READING for found in grants if found)

    def on_our_clock(self, query: Checked) -> str:
        for view in (table for table in query.tables if table.is_view and self._lacks_zone):
            if self._reads_the_clock(view, query.columns):
                raise BadQuery(
                    f"This server has no time zone tables, so the view {view.label} would count its days or hours "
                    "wrongly for part of the year. Query its tables. Whoever runs me can run `mysql_tzinfo_to_sql`."
                )
        self._check_grouping(query)
        return self._moved(query)

    def _moved(self, query: Checked) -> str:
        return without_zone_tables(query, self._zone, self._clock) if self._lacks_zone else query.sql

    def _reads_the_clock(self, view: SourceTable, read: Collection[str]) -> bool:
        """Whether its first rows differ between summer's offset and winter's. The role may not see its definition."""
        now = datetime.now(self._zone)
        if not (others := {_offset(now + timedelta(days)) for days in (-91, -182, -273)} - {_offset(now)}):
            return False
        names = (
            one.name for one in view.columns if one.name.casefold() in read and not one.type.startswith("timestamp")
        )
        row = ", ".join(["1", *(f"crc32({in_quotes(name, 'mysql')})" for name in names)])
        whole = ".".join(in_quotes(part, "mysql") for part in (view.schema, view.name))
        sums = set()
        for offset in *others, _offset(now):
            # The clock on the wall is held still, since a view may count from today.
            wall = datetime.fromisoformat(f"{now.replace(tzinfo=None)}{offset}").timestamp()
            self._rows(f"set time_zone = '{offset}', timestamp = {wall:.0f}")
            with suppress(pymysql.DatabaseError):
                sums.add(
                    self._rows(
                        f"select sum(crc32(r)) from (select concat_ws(',', {row}) r from {whole} limit {_SAMPLE}) s"
                    )[0]
                )
        return len(sums) > 1

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            self._streaming = cursor = self._connection.cursor(SSCursor)
            cursor.execute("set @query = %s", [sql])
            cursor.execute("prepare checked from @query")
            cursor.execute("execute checked")
            fields = [(name, kind) for name, kind, *_ in cursor.description]
            names = [name for name, _ in fields]
            yield from batches_of(names, [], lambda place, _: self._column(*fields[place], []))
            yield from batches_of(names, cursor, lambda place, values: self._column(*fields[place], values))
            self._streaming = None
            if cut := next((text for _, _, text in self._rows("show warnings") if _CUT.search(text)), None):
                raise BadQuery(f"The database cut the result short, so none of it was kept: {cut}")
        except pymysql.DatabaseError as error:
            if error.args[0] in (*_SERVER_GOING, 0) or error.args[0] in _CLIENT_ERRORS:
                raise
            # Such an error names the role and its host.
            said = re.sub(r" (to|for) user '.*?'@'.*?'", "", str(error.args[-1]))
            self._streaming = None
            hint = _GROUP_BY_ALL if error.args[0] == _NOT_GROUPED else ""
            raise turned_down(self._source, said + hint) from None

    def _check_grouping(self, query: Checked) -> None:
        """Refuses a value that differs within its group. MariaDB's own check is too strict, and misses moved times."""
        if not (probes := list(probes_for_arbitrary_values(query.tree, query.schema))):
            return
        self._rows("set sql_mode = ''")
        try:
            is_arbitrary = any(self._rows(self._moved(check(sql, query.schema))) for sql in probes)
        except (BadQuery, pymysql.DatabaseError):
            # A part may not stand alone, as when it names a column of an outer query.
            self._rows("set sql_mode = 'ONLY_FULL_GROUP_BY'")
        else:
            if is_arbitrary:
                raise BadQuery(f"A selected value differs within a group, so any one would be shown{_GROUP_BY_ALL}")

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
        """Sets the session's zone, and returns it. A server with no tables of zones takes only today's offset."""
        with suppress(pymysql.OperationalError):
            self._rows(f"set time_zone = '{self._zone.key}'")
            return self._zone
        now = datetime.now(self._zone)
        self._rows(f"set time_zone = '{_offset(now)}'")
        return timezone(now.replace(tzinfo=UTC) - now)

    def _column(self, name: str, kind: int, values: Sequence[Any]) -> Column:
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


def _offset(time: datetime) -> str:
    return time.isoformat()[-6:]


def _options(address: str) -> dict[str, Any]:
    """PyMySQL's arguments for a URL, which may ask for TLS in the words of MySQL's own client or of a host."""
    url = make_url(address).set(drivername="mysql+pymysql")
    spellings = "ssl-mode", "ssl_mode", "sslmode", "sslMode", "sslaccept", "ssl"
    mode = next((str(url.query[name]).lower() for name in spellings if name in url.query), "disabled")
    url = url.difference_update_query([*spellings, "connection_limit", "pool_timeout"])
    options: dict[str, Any] = dict(url.get_dialect()().create_connect_args(url)[1])
    if mode not in ("disabled", "disable", "false", "0", "preferred"):
        given = options.get("ssl", {})
        options["ssl"] = context = ssl.create_default_context(cafile=given.get("ca"))
        if "cert" in given:
            context.load_cert_chain(given["cert"], given.get("key"))
        # As in MySQL's client, `required` encrypts, and checks the server only against a CA that is given.
        is_unchecked = mode in ("required", "require", "accept_invalid_certs")
        context.check_hostname = not is_unchecked and mode.replace("-", "_") != "verify_ca"
        context.verify_mode = ssl.CERT_NONE if is_unchecked and "ca" not in given else ssl.CERT_REQUIRED
    return options
