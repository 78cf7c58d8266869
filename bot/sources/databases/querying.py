"""Checks a query, runs it within the limits, and stores its result as a table."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping

from cachetools import TTLCache

from bot.channel.channel import Channel
from bot.errors import Hidden, UnreadableFile
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.settings import Settings
from bot.sources.databases.catalog import Source, source_named
from bot.sources.databases.connection import Connection
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.guard import BadQuery, Checked, UnknownName, check
from bot.sources.databases.lineage import UNKNOWN, columns_behind, columns_shown, columns_under_views
from bot.sources.databases.results import write_parquet
from bot.sources.databases.schema import Schema
from bot.sources.fetcher import Fetcher
from bot.tables.measures import ColumnType
from bot.tables.personal.headers import kinds_named
from bot.tables.table import Queried, Query, Table
from bot.text import markdown

_QUOTED_CODE = re.compile(r"""(["'])(?=(?:[^"'\d]*\d){5})([^"']*)\1""")
_SHOWING_VIEWS = {"mysql": "`SHOW VIEW`", "tsql": "`VIEW DEFINITION`", "snowflake": "the role that owns the view"}
_schemas: TTLCache[Source, Schema] = TTLCache(maxsize=64, ttl=300)


async def schema_of(source: Source, settings: Settings) -> Schema:
    """The source's schema, up to five minutes old. Raises Unreachable."""
    if not (schema := _schemas.get(source)):
        _schemas[source] = schema = await with_connection(source, settings, lambda connection: connection.schema())
    return schema


async def checked_query(fetcher: Fetcher, query: Query) -> tuple[Source, Checked]:
    """The source and the checked query. Every statement for a database comes here. Raises Refused or Unreachable."""
    source = source_named(query.source, fetcher.place, fetcher.channel.standing, fetcher.settings)
    fetcher.channel.standing.use([source.name])
    was_known = source in _schemas
    schema = await schema_of(source, fetcher.settings)
    try:
        checked = await asyncio.to_thread(check, query.sql, schema)
    except UnknownName:
        if not was_known:
            raise
        _schemas.pop(source, None)
        return await checked_query(fetcher, query)
    is_hidden = await hidden_columns(fetcher.channel, source, schema)
    _require_none_hidden(checked.columns, is_hidden)
    for table in checked.tables if (await fetcher.channel.tables.hiding()).hidden else ():
        under = await asyncio.to_thread(columns_under_views, table, schema)
        renamed = {name.casefold() for name in under if any(map(is_hidden, under[name] - {UNKNOWN}))}
        _require_none_hidden(checked.columns, renamed.__contains__)
        is_unknown = any(UNKNOWN in under[name] for name in under if name.casefold() in checked.columns)
        if is_unknown and any(map(is_hidden, {column.name for one in schema.tables for column in one.columns})):
            # The grant then counts at once.
            _schemas.pop(source, None)
            raise Hidden(
                f"The view {markdown.code(table.label)} may show a hidden column under another name, and I can't read "
                "all of its definition. Query its tables. Whoever runs me can grant my role "
                f"{_SHOWING_VIEWS.get(schema.dialect, 'the right to read definitions')}."
            )
    return source, checked


async def hidden_columns(channel: Channel, source: Source, schema: Schema) -> Callable[[str], bool]:
    """Tells the names that the channel has hidden, and those from which a query made a column that it then hid."""
    hiding = await channel.tables.hiding()
    behind = {column for one in hiding.hidden for name, column in one.behind if name == source.name}
    for table in await channel.whole.tables.current() if hiding.hidden else ():
        if isinstance(table.origin, Queried) and table.origin.query.source == source.name:
            names = [column.name for column in table.columns if hiding.covering(column.name)]
            behind |= columns_behind(table.origin.query.sql, schema.dialect, names) if names else set()
    return lambda name: hiding.covering(name) is not None or name.casefold() in behind


def _require_none_hidden(columns: Iterable[str], is_hidden: Callable[[str], bool]) -> None:
    """Raises Hidden for a hidden column. The database has the real values, which even a filter would give away."""
    if hidden := sorted(filter(is_hidden, columns)):
        raise Hidden(
            f"The column {markdown.code(hidden[0])} is hidden in this channel, so no query may read it or give a "
            "column of that name. Name the other columns of its table, in place of `*`."
        )


async def fetch_query(fetcher: Fetcher, query: Query, name: str, like: Mapping[str, ColumnType]) -> Table:
    """The result as a table, which is the last fetch's if it is the same. `like` has its types in an earlier result.

    Raises Refused or Unreachable.
    """
    source, checked = await checked_query(fetcher, query)
    query, settings = Query(source=source.name, sql=checked.sql), fetcher.settings
    feed = f"query:{name}:{hashlib.sha256(query.model_dump_json().encode()).hexdigest()[:16]}"
    data = fetcher.new_file()

    def run(connection: Connection) -> tuple[list[str], list[str]]:
        seen = connection.rows_seen(checked.tables)
        if closed := [table.label for table in seen if seen[table] == "none"]:
            raise BadQuery(
                f"Row-level security lets me see no row of {markdown.code(closed[0])}, so any figure from it would "
                "be wrong. Whoever runs me can give my role a policy."
            )
        batches = connection.batches(connection.on_our_clock(checked))
        return write_parquet(batches, data, settings, like), [table.label for table in seen]

    try:
        names, policed = await with_connection(source, settings, run)
    except BadQuery as error:
        raise BadQuery(_without_identifiers(str(error), checked)) from None
    # A column may get a hidden name from the database, as `lower(…)` does, or through an alias.
    hiding = await fetcher.channel.tables.hiding()
    _require_none_hidden(names, lambda column: hiding.covering(column) is not None)
    shown = await asyncio.to_thread(columns_shown, checked.tree, list(names))
    personal = {own: one for own, behind in shown.items() for one in sorted(behind - {own}) if kinds_named(one)}
    fields = await fetcher.origin_fields(feed, data)
    origin = Queried(**fields, file_name=f"{name}.parquet", query=query, personal_sources=personal)
    uploaded = {table.name for table in await fetcher.channel.tables.current() if not table.is_saved}
    try:
        notices = [Notice(NoticeKind.ROWS_POLICED, policed)] if policed else []
        (table,) = await fetcher.add(origin, data, taken=uploaded, notices=notices)
    except UnreadableFile as error:
        raise BadQuery(f"{error} Filter or aggregate in the query.") from None
    return table


def _without_identifiers(said: str, checked: Checked) -> str:
    """Withholds the value that a database's error quotes. It is in no table, so it would get no stand-in."""

    def withheld(quoted: re.Match[str]) -> str:
        return quoted[0] if quoted[2] in checked.sql else "(withheld)"

    return _QUOTED_CODE.sub(withheld, said) if any(map(kinds_named, checked.columns)) else said
