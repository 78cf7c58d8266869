"""Checks a query, runs it within the limits, and stores its result as a table."""

import asyncio
import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from cachetools import TTLCache

from bot.errors import UnreadableFile
from bot.settings import Settings
from bot.sources.databases.catalog import Source, source_named
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.guard import BadQuery, Checked, UnknownName, check
from bot.sources.databases.results import write_parquet
from bot.sources.databases.schema import Schema
from bot.sources.fetcher import Fetcher
from bot.tables.measures import ColumnType
from bot.tables.table import Queried, Query, Table

_schemas: TTLCache[Source, Schema] = TTLCache(maxsize=64, ttl=300)


async def schema_of(source: Source, settings: Settings) -> Schema:
    """Up to five minutes old. Raises Unreachable."""
    if not (schema := _schemas.get(source)):
        _schemas[source] = schema = await with_connection(source, settings, lambda connection: connection.schema())
    return schema


async def checked_query(fetcher: Fetcher, query: Query) -> tuple[Source, Checked]:
    """Every statement that reaches a database comes through here. Raises BadQuery or Unreachable."""
    source = source_named(query.source, fetcher.place, fetcher.settings)
    was_known = source in _schemas
    try:
        return source, await asyncio.to_thread(check, query.sql, await schema_of(source, fetcher.settings))
    except UnknownName:
        if not was_known:
            raise
    _schemas.pop(source, None)
    return await checked_query(fetcher, query)


async def fetch_query(fetcher: Fetcher, query: Query, name: str, like: Mapping[str, ColumnType]) -> Table:
    """The result as a table, which is the last fetch's if it is the same. `like` has its types in an earlier result.

    Raises BadQuery or Unreachable.
    """
    source, checked = await checked_query(fetcher, query)
    query, settings = Query(source=source.name, sql=checked.sql), fetcher.settings
    feed = f"query:{name}:{hashlib.sha256(query.model_dump_json().encode()).hexdigest()[:16]}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "result.parquet")
        await with_connection(
            source, settings, lambda one: write_parquet(one.batches(checked.sql), path, settings, like)
        )
        stored = await fetcher.channel.tables.all()
        origin = Queried(**await fetcher.origin_fields(feed, path), file_name=f"{name}.parquet", query=query)
        uploaded = {table.name for table in stored if not table.is_saved}
        try:
            (table,) = await fetcher.add(origin, path, taken=uploaded)
        except UnreadableFile as error:
            raise BadQuery(f"{error} Filter or aggregate in the query.") from None
    return table
