"""Finds the common values of the columns that have few, so that a filter is written with their real spelling."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import pyarrow as pa
from cachetools import TTLCache
from sqlglot import exp

from bot.errors import ThreadsheetError
from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import Connection
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.schema import Schema, SourceTable
from bot.tables.personal.judging import personal_kinds

Values = Mapping[str, Sequence[str]]
"""By the column's name."""

_ROWS, _COLUMNS, _FEW, _LONGEST, _SECONDS = 5000, 30, 20, 60, 3
_TEXT = re.compile(r"(?i)^(?!array|struct|map|tuple)[^\[]*(char|text|string)[^\[]*$|^$")
_SECRET = re.compile(r"(?i)pass|pwd|secret|token|hash|salt|key|credential")
_found: TTLCache[tuple[Source, SourceTable], Values] = TTLCache(maxsize=4096, ttl=3600)


async def common_values(
    source: Source, schema: Schema, tables: Sequence[SourceTable], settings: Settings
) -> dict[SourceTable, Values]:
    """An enum's labels, and what the first rows of a table repeat. Personal columns have none.

    Each table is looked at once an hour. Those that there is no time for wait for the next question.
    """
    new: dict[SourceTable, Values] = {}

    def look(connection: Connection) -> None:
        for table in due:
            # A table that fails or is slow is not tried again.
            new[table] = {}
            new[table] = _repeated(connection, table, schema.dialect)

    # BigQuery would bill each look for the whole of its columns.
    due = [one for one in tables if (source, one) not in _found and _texts(one) and schema.dialect != "bigquery"]
    if due:
        with suppress(ThreadsheetError):
            await with_connection(source, settings.model_copy(update={"fetch_seconds": _SECONDS}), look)
        _found.update({(source, table): values for table, values in new.copy().items()})
    labels = await asyncio.to_thread(lambda: list(map(_labels, tables)))
    return {table: {**own, **_found.get((source, table), {})} for table, own in zip(tables, labels, strict=True)}


def _texts(table: SourceTable) -> list[str]:
    return [one.name for one in table.columns if _TEXT.match(one.type) and not _SECRET.search(one.name)][:_COLUMNS]


def _labels(table: SourceTable) -> Values:
    labelled = {one.name: one.labels for one in table.columns if one.labels}
    return {name: own for name, own in labelled.items() if not personal_kinds(pa.table({name: own}))[0]}


def _repeated(connection: Connection, table: SourceTable, dialect: str) -> Values:
    names, whole = _texts(table), exp.table_(table.name, table.schema or None, quoted=True)
    cut = (exp.func("substring", exp.column(name, quoted=True), 1, _LONGEST + 1) for name in names)
    sql = exp.select(*(one.as_(f"c{place}") for place, one in enumerate(cut))).from_(whole).limit(_ROWS).sql(dialect)
    batches = list(connection.batches(sql))
    columns = {name: [value for one in batches for value in one[at].to_pylist()] for at, name in enumerate(names)}
    found = {}
    for name, kind in zip(names, personal_kinds(pa.table(columns)), strict=True):
        counts = Counter(value for value in columns[name] if value)
        is_few = len(counts) <= min(_FEW, counts.total() / 2) and all(len(value) <= _LONGEST for value in counts)
        if counts and is_few and not kind:
            found[name] = [value for value, _ in counts.most_common()]
    return found
