"""The values that a question names, as the tables spell them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from bot.channel.tables import Tables
from bot.retrieval.value_index import IN_PART, ValueIndex, distinct_values
from bot.retrieval.words import name_words
from bot.tables.table import Table

MAX_TABLES = 6
MAX_VALUES, MAX_PLACES = 10, 4


@dataclass(frozen=True)
class Named:
    table: Table
    column: str
    value: str


async def named_values(question: str, tables: Sequence[Table], door: Tables) -> list[Named]:
    """The first few tables' values that the question names, likeliest first. A personal one must be named in full."""
    with_text = islice(filter(_texts, tables), MAX_TABLES)
    indexes = [(one, await door.cached(one, "values", partial(_index, one, door))) for one in with_text]
    return await asyncio.to_thread(_search, question, indexes) if indexes else []


async def _index(table: Table, door: Tables) -> ValueIndex:
    """The index of the table's distinct values. They are stored, so that no later question reads the whole table."""
    distinct = await door.derived(table, "values", lambda: door.scan(table, distinct_values, _texts(table)))
    return await asyncio.to_thread(ValueIndex, distinct)


def _texts(table: Table) -> list[str]:
    return [
        one.name for one in table.columns if one.type == "text" and not one.is_duration and one.missing < table.rows
    ]


def _search(question: str, indexes: Sequence[tuple[Table, ValueIndex]]) -> list[Named]:
    scored = []
    for table, index in indexes:
        column_words = set(name_words(" ".join(column.name for column in table.columns)))
        personal = {column.name for column in table.columns if column.personal}
        for found in index.search(question, column_words):
            if found.score > IN_PART or found.column not in personal:
                scored.append((found.score, Named(table, found.column, found.value)))
    # One value may be in many columns, and must not crowd out the others.
    places: dict[str, list[Named]] = {}
    for _, named in sorted(scored, key=lambda pair: -pair[0]):
        places.setdefault(named.value, []).append(named)
    return [named for same in list(places.values())[:MAX_VALUES] for named in same[:MAX_PLACES]]
