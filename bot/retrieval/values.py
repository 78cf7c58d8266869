"""The values that a question names, as the tables spell them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.channel.caches import TableCache
from bot.retrieval.value_index import ValueIndex, distinct_values
from bot.retrieval.words import name_words
from bot.store.files import Files
from bot.tables.arrow import open_table
from bot.tables.table import Table

MAX_TABLES = 6
MAX_VALUES, MAX_PLACES = 10, 4


@dataclass(frozen=True)
class Named:
    table: Table
    column: str
    value: str


async def named_values(question: str, tables: Sequence[Table], files: Files) -> list[Named]:
    """The likeliest first. Only the first few tables are searched."""
    with_text = [table for table in tables if any(c.type == "text" and c.missing < table.rows for c in table.columns)]
    paths = [(table, await _values_file(table, files)) for table in with_text[:MAX_TABLES]]
    return await asyncio.to_thread(_search, question, paths) if paths else []


async def _values_file(table: Table, files: Files) -> Path:
    """The first question about a table makes it, so that no later one, on any worker, reads the whole table."""
    digest = f"{table.arrow}-values"
    if not await files.has(digest):
        path = await files.path(table.arrow)
        await files.put(await asyncio.to_thread(lambda: distinct_values(open_table(path))), digest=digest)
    return await files.path(digest)


@TableCache
def _index(path: Path) -> ValueIndex:
    return ValueIndex(path.read_bytes())


def _search(question: str, paths: Sequence[tuple[Table, Path]]) -> list[Named]:
    scored = []
    for table, path in paths:
        column_words = set(name_words(" ".join(column.name for column in table.columns)))
        for found in _index(path).search(question, column_words):
            scored.append((found.score, Named(table, found.column, found.value)))
    ranked = [named for _, named in sorted(scored, key=lambda pair: -pair[0])]
    # One value may be in many columns, and must not crowd out the others.
    places: dict[str, list[Named]] = {}
    for named in ranked:
        places.setdefault(named.value, []).append(named)
    return [named for same in list(places.values())[:MAX_VALUES] for named in same[:MAX_PLACES]]
