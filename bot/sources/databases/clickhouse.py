"""ClickHouse over HTTP, through its own client."""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import clickhouse_connect
import numpy as np
import pyarrow as pa
from clickhouse_connect.driver.exceptions import DatabaseError, OperationalError, StreamFailureError
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.clocks import with_times_moved
from bot.sources.databases.connection import CONNECT_SECONDS, Connection, Seen
from bot.sources.databases.guard import Checked
from bot.sources.databases.results import Column, batches_of, column_of, turned_down
from bot.sources.databases.schema import Schema, SourceColumn, SourceTable, tables_of
from bot.sources.databases.syntax import in_quotes
from bot.sources.fetcher import Unreachable

_COLUMNS = """
    select c.database, c.table, t.comment, c.database = currentDatabase(), t.engine = 'View', c.name, c.type, c.comment,
        c.default_kind in ('', 'DEFAULT'), c.default_expression
    from system.columns c join system.tables t on t.database = c.database and t.name = c.table
    where {where} and not startsWith(c.table, '.') order by c.database, c.table, c.position"""
_VIEWS = "select database, name, as_select from system.tables c where {where} and as_select != ''"
_ALL = "lower(c.database) not in ('system', 'information_schema')"
_TIME = re.compile(r"(?:Array\()?(?:Nullable\(|LowCardinality\()*DateTime(?:[^']*'([^']+)')?")
_FORMATS = {"FixedString": "string"}
"""The client would give a country's code as bytes."""
_POLICY, _FILTER = re.compile("Row.level (security )?filter"), re.compile("[Ff]ilter column")
_ENUM = re.compile(r"Enum\d+\(.*= -?\d+\)")


class ClickHouse(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        url = make_url(source.url)
        self._source, self._is_one_database = source, bool(url.database)
        options = {name: value for name, value in url.query.items() if name not in ("protocol", "sslmode")}
        self._client = clickhouse_connect.get_client(
            host=url.host,
            port=url.port,
            username=url.username,
            password=url.password or "",
            database=url.database,
            secure=url.port in (443, 8443) or "https" in (url.query.get("protocol"), url.drivername[-5:]),
            connect_timeout=CONNECT_SECONDS,
            send_receive_timeout=ceil(seconds) + 1,
            autogenerate_session_id=False,
            tz_mode="aware",
            generic_args=options,
        )
        wanted = {
            "session_timezone": settings.timezone.key,
            "max_execution_time": ceil(seconds),
            # A limit of the role's own must fail the query. With `break` it would give a part of the result.
            **{f"{one}_overflow_mode": "throw" for one in ("timeout", "read", "result", "group_by", "sort")},
            "max_block_size": 1024,
            "cancel_http_readonly_queries_on_client_close": 1,
            "readonly": 1,
        }
        known = self._client.server_settings
        self._settings = {name: value for name, value in wanted.items() if name in known and not known[name].readonly}
        self._zone, self._servers_zone = settings.timezone.key, str(self._client.command("select timezone()"))
        if "session_timezone" not in self._settings and self._servers_zone.removeprefix("Etc/") != self._zone:
            raise Unreachable(
                f"The source `{source.name}` cannot be set to my time zone. Whoever runs me can give its role "
                "`readonly = 2`, on ClickHouse 23.6 or later."
            )

    def _to_our_zone(self, column: SourceColumn) -> str:
        """SQL that moves a column to our zone. Its days would go by its own or the server's, not the session's."""
        found = _TIME.match(column.type)
        is_other = found and (found[1] or self._servers_zone).removeprefix("Etc/") != self._zone
        moved = (
            "arrayMap(one -> toTimeZone(one, '{1}'), {0})"
            if column.type.startswith("Array")
            else "toTimeZone({0}, '{1}')"
        )
        return moved.format("{0}", self._zone) if is_other else ""

    def schema(self) -> Schema:
        where = "c.database = currentDatabase()" if self._is_one_database else _ALL
        rows = (
            (*row[:6], _ENUM.sub("Enum", row[6]), row[7], "", re.findall(r"'((?:\\.|[^'])*)' = ", row[6]), *row[8:])
            for row in self._client.query(_COLUMNS.format(where=where)).result_rows
        )
        return Schema("clickhouse", tables_of(rows, self._client.query(_VIEWS.format(where=where)).result_rows))

    def rows_seen(self, tables: Sequence[SourceTable]) -> dict[SourceTable, Seen]:
        """Finds row policies in the tables' plans, which any role may see. `system.row_policies` needs a grant."""
        seen: dict[SourceTable, Seen] = {}
        for table in tables:
            name = ".".join(in_quotes(part, "clickhouse") for part in (table.schema, table.name))
            try:
                plan = self._rows(f"explain actions = 1 select 1 from {name}")
            except OperationalError:
                raise
            except DatabaseError:
                # A query on it fails too, as on a broken view.
                continue
            # A Merge table's plan does not say whose filter it is, but only a view can have one of its own.
            if any((_POLICY if table.is_view else _FILTER).search(line) for (line,) in plan):
                seen[table] = "some" if self._rows(f"select 1 from {name} limit 1") else "none"
        return seen

    def on_our_clock(self, query: Checked) -> str:
        return with_times_moved(query, self._to_our_zone)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            with self._client.query_rows_stream(sql, settings=self._settings, query_formats=_FORMATS) as rows:
                # A result with no rows comes without its columns.
                names = rows.source.column_names or self._names(sql)
                single = {at for at, kind in enumerate(rows.source.column_types) if kind.base_type == "Float32"}

                def column(at: int, values: Sequence[Any]) -> Column:
                    """Gives a Float32 the digits that the server prints, and not those of its nearest double."""
                    return column_of(
                        names[at], [one and float(str(np.float32(one))) for one in values] if at in single else values
                    )

                yield from batches_of(names, rows, column)
        except (DatabaseError, StreamFailureError) as error:
            if isinstance(error, OperationalError):
                raise
            said = re.search(r"DB::Exception: (.*?)(?: \(version | \(for url |$)", str(error), re.DOTALL)
            raise turned_down(self._source, said[1] if said else "It gave no reason.") from None

    def _names(self, sql: str) -> list[str]:
        return [row[0] for row in self._rows(f"describe ({sql})")]

    def _rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return self._client.query(sql, settings=self._settings).result_rows

    def interrupt(self) -> None:
        """Does nothing, since the server ends the statement at its deadline, or when the client leaves."""

    def close(self) -> None:
        self._client.close()
