"""PostgreSQL, through ADBC, which gives Arrow without a Python object for each value."""

import re
from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
from adbc_driver_manager import Error
from adbc_driver_postgresql.dbapi import connect

from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import CONNECT_SECONDS
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.results import DECIMALS, batch_of
from bot.sources.databases.schema import Schema, tables_of

_BATCH_BYTES = 2**21
_TABLES = """
    from pg_class t join pg_namespace s on s.oid = t.relnamespace {joins}
    where t.relkind in ('r', 'p', 'v', 'm', 'f') and s.nspname !~ '^pg_' and s.nspname <> 'information_schema'
        and has_schema_privilege(s.oid, 'usage')"""
# An extension's views, such as pg_stat_statements, are not the team's data.
_COLUMNS = f"""
    select s.nspname::text, t.relname::text, obj_description(t.oid, 'pg_class'),
        case when pg_table_is_visible(t.oid) then 'near' end,
        c.attname::text, format_type(c.atttypid, c.atttypmod), col_description(t.oid, c.attnum),
        (select min(k.confrelid::regclass::text) from pg_constraint k
            where k.conrelid = t.oid and k.contype = 'f' and c.attnum = any(k.conkey))
    {_TABLES.format(joins="join pg_attribute c on c.attrelid = t.oid")}
        and not t.relispartition and c.attnum > 0 and not c.attisdropped
        and has_column_privilege(t.oid, c.attnum, 'select')
        and not exists (select from pg_depend d where d.objid = t.oid and d.deptype = 'e')
    order by 1, 2, c.attnum"""
_CAN_WRITE = f"""
    select (select rolsuper from pg_roles where rolname = current_user) or exists (
        select {_TABLES.format(joins="")} and (has_any_column_privilege(t.oid, 'insert, update')
            or has_table_privilege(t.oid, 'delete, truncate')))"""
_FINITE = "case when isfinite({0}) then {0} end"
# How each type is asked for. The driver would give money in cents, and most other types as the server's own bytes.
_ASKED_AS = dict.fromkeys(("bool", "int2", "int4", "int8", "float8", "numeric", "text", "varchar"), "{0}") | {
    "float4": "{0}::text::float8",
    "money": "{0}::numeric",
    "interval": "(extract(epoch from {0}) * 1e6)::int8",
    "date": _FINITE,
    "timestamp": _FINITE,
    "timestamptz": _FINITE,
}
_SERVERS_WORDS = re.compile(r"ERROR: +(.*)")
_NOT_THE_QUERYS_FAULT = ("08", "57P")


class PostgreSQL:
    def __init__(self, source: Source, zone: ZoneInfo, seconds: float) -> None:
        url = re.sub(r"^[\w+]+", "postgresql", source.url)
        wait = "" if "connect_timeout=" in url else f"{'&' if '?' in url else '?'}connect_timeout={CONNECT_SECONDS}"
        self._source, self._connection = source, connect(url + wait, autocommit=True)
        self._cursor = self._connection.cursor()
        try:
            self._cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(_BATCH_BYTES)})
            # The guard reads strings as the standard has them, and so must the server.
            self._cursor.executescript(
                f"begin read only; set local statement_timeout = {seconds * 1000:.0f}; "
                f"set local time zone '{zone.key}'; set local standard_conforming_strings = on"
            )
        except Error:
            self.close()
            raise

    def schema(self) -> Schema:
        return Schema("postgres", tables_of(self._rows(_COLUMNS)))

    def can_write(self) -> bool:
        return bool(self._rows(_CAN_WRITE)[0][0])

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            fields = self._cursor.adbc_execute_schema(sql)
            kinds = [(field.metadata or {}).get(b"POSTGRESQL:type", b"").decode() for field in fields]
            places = [f"c{number}" for number in range(len(kinds))]
            asked = (_ASKED_AS.get(kind, "{0}::text").format(place) for kind, place in zip(kinds, places, strict=True))
            self._cursor.execute(f"select {', '.join(asked)} from ({sql}) as result({', '.join(places)})")
            reader = self._cursor.fetch_record_batch()
            yield _plain(pa.RecordBatch.from_pylist([], _storage(reader.schema)), fields.names, kinds)
            yield from (_plain(batch, fields.names, kinds) for batch in reader)
        except (Error, OSError, pa.ArrowException) as error:
            said = _SERVERS_WORDS.search(str(error))
            if not said or (getattr(error, "sqlstate", None) or "").startswith(_NOT_THE_QUERYS_FAULT):
                raise
            raise BadQuery(f"The database said: {self._source.without_secrets(said[1])}") from None

    def interrupt(self) -> None:
        self._cursor.adbc_cancel()

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        self._cursor.execute(sql)
        return list(self._cursor.fetchall())


def _storage(schema: pa.Schema) -> pa.Schema:
    return pa.schema((field.name, getattr(field.type, "storage_type", field.type)) for field in schema)


def _plain(batch: pa.RecordBatch, names: list[str], kinds: list[str]) -> pa.RecordBatch:
    columns = []
    for name, kind, values in zip(names, kinds, batch.columns, strict=True):
        values = values.cast(pa.duration("us")) if kind == "interval" else getattr(values, "storage", values)
        columns.append(
            (pa.field(name, values.type, metadata=DECIMALS if kind in ("numeric", "money") else None), values)
        )
    return batch_of(columns)
