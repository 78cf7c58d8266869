"""PostgreSQL, through ADBC, which gives Arrow without a Python object for each value."""

import os
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from adbc_driver_manager import Error
from adbc_driver_postgresql.dbapi import connect

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import CONNECT_SECONDS, LONGEST_VALUE, Connection, Seen
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.results import BATCH_BYTES, DECIMALS, batch_of, turned_down
from bot.sources.databases.schema import Schema, SourceTable, tables_of
from bot.sources.databases.syntax import in_quotes

_TABLES = """
    from pg_class t join pg_namespace s on s.oid = t.relnamespace {joins}
    where t.relkind in ('r', 'p', 'v', 'm', 'f') and s.nspname !~ '^pg_' and s.nspname <> 'information_schema'
        and has_schema_privilege(s.oid, 'usage')"""
# An extension's views, such as pg_stat_statements, are not the team's data.
_COLUMNS = f"""
    select s.nspname::text, t.relname::text, obj_description(t.oid, 'pg_class'),
        pg_table_is_visible(t.oid), t.relkind in ('v', 'm', 'f'),
        c.attname::text, format_type(c.atttypid, c.atttypmod), col_description(t.oid, c.attnum),
        (select min(k.confrelid::regclass::text) from pg_constraint k
            where k.conrelid = t.oid and k.contype = 'f' and c.attnum = any(k.conkey)),
        array(select enumlabel::text from pg_enum where enumtypid = c.atttypid order by enumsortorder), true,
        (select pg_get_expr(adbin, adrelid) from pg_attrdef
            where adrelid = t.oid and adnum = c.attnum and c.attgenerated <> '')
    {_TABLES.format(joins="join pg_attribute c on c.attrelid = t.oid")}
        and not t.relispartition and c.attnum > 0 and not c.attisdropped
        and has_column_privilege(t.oid, c.attnum, 'select')
        and not exists (select from pg_depend d where d.objid = t.oid and d.deptype = 'e')
    order by 1, 2, c.attnum"""
_VIEWS = f"""select s.nspname::text, t.relname::text, pg_get_viewdef(t.oid) {_TABLES.format(joins="")}
    and t.relkind in ('v', 'm') and has_any_column_privilege(t.oid, 'select')"""
_CAN_WRITE = f"""
    select (select rolsuper from pg_roles where rolname = current_user) or exists (
        select {_TABLES.format(joins="")} and (has_any_column_privilege(t.oid, 'insert, update')
            or has_table_privilege(t.oid, 'delete, truncate')))"""
# A view reads its tables as its owner, unless it is marked `security_invoker`. A policy of `true` hides nothing.
_POLICED = """
    with recursive reads(top, part, reader) as (
        select oid, oid, (select oid from pg_roles where rolname = current_user) from pg_class
        where relkind in ('r', 'p', 'v') and exists (select from pg_class where relrowsecurity)
        union
        select top, d.refobjid, case when v.reloptions::text ~ 'security_invoker=(true|on|1|yes)'
            then (select oid from pg_roles where rolname = current_user) else v.relowner end
        from reads join pg_class v on v.oid = part and v.relkind = 'v' join pg_rewrite w on w.ev_class = v.oid
        join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = w.oid
            and d.refclassid = 'pg_class'::regclass
    )
    select s.nspname::text, t.relname::text, bool_or(p.granting = 0)
    from reads join pg_class b on b.oid = part join pg_roles r on r.oid = reader
    join pg_class t on t.oid = top join pg_namespace s on s.oid = t.relnamespace,
    lateral (
        select count(*) filter (where polpermissive) as granting,
            count(*) filter (where polpermissive and is_all) as open,
            count(*) filter (where not polpermissive and not is_all) as narrowing
        from pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as is_all) q
        where polrelid = b.oid and polcmd in ('r', '*') and exists (
            select from unnest(polroles) u where case when u = 0 then true else pg_has_role(reader, u, 'usage') end)
    ) p
    where b.relrowsecurity and not (r.rolsuper or r.rolbypassrls)
        and (b.relforcerowsecurity or not pg_has_role(reader, b.relowner, 'usage')) and (p.open = 0 or p.narrowing > 0)
    group by 1, 2"""
_FINITE = "case when isfinite({0}) then {0} end"
# How each type is asked for. The driver would give money in cents, and most other types as the server's own bytes.
_ASKED_AS = dict.fromkeys(("bool", "int2", "int4", "int8", "float8", "numeric", "interval"), "{0}") | {
    "float4": "{0}::text::float8",
    "money": "{0}::numeric",
    "date": _FINITE,
    "timestamp": _FINITE,
    "timestamptz": _FINITE,
}
_AS_TEXT = f"left({{0}}::text, {LONGEST_VALUE + 1})"
_SERVERS_WORDS = re.compile(r"(?:ERROR|HINT): +(.*)")
# What hosts add to a URL for other clients than libpq.
_NOT_LIBPQS = {"pgbouncer", "connection_limit", "pool_timeout", "statement_cache_size", "supa", "sslaccept", "schema"}
_MARKS = count()
_NOT_THE_QUERYS_FAULT = ("08", "57P")


class PostgreSQL(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        address, _, query = re.sub(r"^[\w+]+", "postgresql", source.url).partition("?")
        given = {name: value for name, _, value in (one.partition("=") for one in query.split("&") if one)}
        mark = round(seconds * 1000) + next(_MARKS) % 10_000
        options = {"connect_timeout": CONNECT_SECONDS, **given, "tcp_user_timeout": mark}
        query = "&".join(f"{name}={value}" for name, value in options.items() if name not in _NOT_LIBPQS)
        near = f"; set local search_path = {in_quotes(given['schema'], 'postgres')}" if "schema" in given else ""
        self._source, self._is_interrupted = source, False
        self._watchdog = threading.Timer(seconds + 1, _hang_up, [mark])
        self._watchdog.daemon = True
        self._watchdog.start()
        self._connection = connect(f"{address}?{query}", autocommit=True)
        self._cursor = self._connection.cursor()
        try:
            self._cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(BATCH_BYTES)})
            # The guard reads strings as the standard has them, and so must the server.
            self._cursor.executescript(
                f"begin read only; set local statement_timeout = {seconds * 1000:.0f}; "
                f"set local time zone '{settings.timezone.key}'; set local standard_conforming_strings = on{near}"
            )
        except Error:
            self.close()
            raise

    def schema(self) -> Schema:
        tables = tables_of(self._rows(_COLUMNS), self._rows(_VIEWS))
        return Schema("postgres", tables, self._rows("select current_database()::text")[0][0])

    def can_write(self) -> bool:
        return bool(self._rows(_CAN_WRITE)[0][0])

    def rows_seen(self, tables: Sequence[SourceTable]) -> dict[SourceTable, Seen]:
        policed = {(schema, name): is_closed for schema, name, is_closed in self._rows(_POLICED)}

        def has_rows(table: SourceTable) -> bool:
            name = ".".join(in_quotes(part, "postgres") for part in (table.schema, table.name))
            self._cursor.executescript("savepoint looking")
            try:
                return not policed[table.schema, table.name] and self._rows(f"select exists (select from {name})")[0][0]
            except Error as error:
                # A policy may read a setting that only the application's own sessions have.
                if (error.sqlstate or "08").startswith(("08", "57")):
                    raise
                self._cursor.executescript("rollback to looking")
                return False

        return {one: "some" if has_rows(one) else "none" for one in tables if (one.schema, one.name) in policed}

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            fields = self._cursor.adbc_execute_schema(sql)
            kinds = [(field.metadata or {}).get(b"POSTGRESQL:type", b"").decode() for field in fields]
            places = [f"c{number}" for number in range(len(kinds))]
            asked = (_ASKED_AS.get(kind, _AS_TEXT).format(place) for kind, place in zip(kinds, places, strict=True))
            self._cursor.execute(f"select {', '.join(asked)} from ({sql}) as result({', '.join(places)})")
            reader = self._cursor.fetch_record_batch()
            yield _plain(pa.RecordBatch.from_pylist([], _storage(reader.schema)), fields.names, kinds)
            yield from (_plain(batch, fields.names, kinds) for batch in reader)
        except (Error, OSError, pa.ArrowException) as error:
            said = _SERVERS_WORDS.findall(str(error))
            if not said or (getattr(error, "sqlstate", None) or "").startswith(_NOT_THE_QUERYS_FAULT):
                raise
            raise turned_down(self._source, ". ".join(dict.fromkeys(said))) from None

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._cursor.adbc_cancel()

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()
        # The request to cancel has a socket of its own, and may still wait.
        if not self._is_interrupted:
            self._watchdog.cancel()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        self._cursor.execute(sql)
        return list(self._cursor.fetchall())


def _hang_up(mark: int) -> None:
    """Shuts a connection's sockets, since libpq waits for a silent server for ever.

    The driver does not give them out, so they are known by their timeout, which differs for each connection.
    """
    for number in os.listdir("/dev/fd"):  # noqa: PTH208
        with suppress(OSError, AttributeError):
            own = socket.socket(fileno=int(number))
            try:
                if own.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == mark:
                    own.shutdown(socket.SHUT_RDWR)
            finally:
                own.detach()


def _storage(schema: pa.Schema) -> pa.Schema:
    return pa.schema((field.name, getattr(field.type, "storage_type", field.type)) for field in schema)


def _plain(batch: pa.RecordBatch, names: list[str], kinds: list[str]) -> pa.RecordBatch:
    columns = []
    for name, kind, values in zip(names, kinds, batch.columns, strict=True):
        values = getattr(values, "storage", values)
        if kind not in _ASKED_AS and (pc.max(pc.binary_length(values)).as_py() or 0) > LONGEST_VALUE:
            raise BadQuery(f"A value in {name} is longer than {LONGEST_VALUE // 2**20} MB. Select a part of it.")
        columns.append(
            (pa.field(name, values.type, metadata=DECIMALS if kind in ("numeric", "money") else None), values)
        )
    return batch_of(columns)
