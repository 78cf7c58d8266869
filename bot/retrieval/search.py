"""Searches a thread's tables. The first search of a table builds its index, so that an upload costs nothing."""

import asyncio
import hashlib
import io
import json
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from bot.channel.caches import TableCache
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.messages import Result, Step
from bot.models.failures import explaining_model_errors
from bot.retrieval.index import MAX_TEXTS, RowIndex
from bot.runtime.turn_state import Turn
from bot.tables.arrow import open_table
from bot.tables.measures import Value
from bot.tables.table import Table
from bot.tables.values import plain
from bot.text.shortening import MAX_OUTPUT, clip, keep_ends

MAX_EMBEDDED_TEXTS = 5000
MAX_TABLES = 3
ROWS = 5
_EMBEDDED_CHARACTERS, _BATCH = 1000, 256


async def search_tables(turn: Turn, query: str) -> Step:
    tables = _searchable(turn)
    if not tables:
        return Step(ok=False, output="There is no table with a text column to search.")
    lines, notices, results = [], [], []
    for table in tables:
        index = await asyncio.to_thread(row_index, await turn.channel.files.path(table.arrow))
        vector, shortfall = await _query_vector(turn, table, index, query)
        notices += shortfall
        if index.is_partial:
            notices.append(f"Only the first {MAX_TEXTS:,} different texts of {table.file_name} were searched.")
        found = await asyncio.to_thread(index.search, query, vector, ROWS)
        rows = [tuple(plain(column[row].as_py()) for column in index.table.columns) for row in found]
        names = tuple(index.table.column_names)
        results.append(Result(columns=names, rows=tuple(rows), total_rows=len(rows)))
        lines.append(f"Best matches in {table.name}:" if rows else f"Nothing in {table.name} matches.")
        room = MAX_OUTPUT // (len(tables) * (ROWS + 1))
        lines += [f"Row {number}: {_row_text(names, row, room)}" for number, row in zip(found, rows, strict=True)]
    return Step(
        output=keep_ends("\n".join(lines)),
        tables=tuple(table.id for table in tables),
        notices=tuple(dict.fromkeys(notices)),
        result=results[0],
    )


@TableCache
def row_index(path: Path) -> RowIndex:
    return RowIndex(open_table(path))


def _searchable(turn: Turn) -> list[Table]:
    """`df` first, then the newest of the others."""
    current = [table for name, table in turn.scope.items() if name == table.name]
    ordered = [*([turn.scope["df"]] if "df" in turn.scope else []), *sorted(current, key=lambda t: -t.uploaded_at)]
    with_text = {t.id: t for t in ordered if any(c.type == "text" and c.missing < t.rows for c in t.columns)}
    return list(with_text.values())[:MAX_TABLES]


async def _query_vector(turn: Turn, table: Table, index: RowIndex, query: str) -> tuple[list[float] | None, list[str]]:
    """The query's vector, or a notice that says why the search is by words alone."""
    models, by_words = turn.services.models, "The search was by words alone, not by meaning."
    if not (name := models.embeddings_name):
        return None, [f"{by_words} THREADSHEET_EMBEDDINGS turns that on."]
    if not 0 < len(index.texts) <= MAX_EMBEDDED_TEXTS:
        return None, [f"{by_words} That is done for tables of up to {MAX_EMBEDDED_TEXTS:,} different texts."]
    try:
        embeddings = await asyncio.to_thread(models.embeddings)
        with explaining_model_errors(name, "THREADSHEET_EMBEDDINGS"):
            vector = await embeddings.aembed_query(query[:_EMBEDDED_CHARACTERS])
            if index.vectors_from != name:
                vectors = await _vectors(turn, table, index.texts, name, embeddings)
                await asyncio.to_thread(index.add_vectors, name, vectors, embeddings)
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        return None, [f"{by_words} {error}"]
    return vector, []


async def _vectors(
    turn: Turn, table: Table, texts: list[str], name: str, embeddings: Embeddings
) -> NDArray[np.float32]:
    files = turn.channel.files
    # A file derived from a table starts with the table's digest, by which it is removed with it.
    digest = f"{table.arrow}-vectors-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    if await files.has(digest):
        cached: NDArray[np.float32] = np.load(io.BytesIO(await files.get(digest)), allow_pickle=False)
        return cached
    rows: list[list[float]] = []
    for start in range(0, len(texts), _BATCH):
        turn.replies.show_progress(f"Indexing {table.file_name} for search: {start:,} of {len(texts):,} rows")
        rows += await embeddings.aembed_documents(
            [text[:_EMBEDDED_CHARACTERS] for text in texts[start : start + _BATCH]]
        )
    vectors, saved = np.array(rows, dtype=np.float32), io.BytesIO()
    np.save(saved, vectors)
    await files.put(saved.getvalue(), digest=digest)
    return vectors


def _row_text(names: tuple[str, ...], row: tuple[Value, ...], room: int) -> str:
    """Every column, with the longest texts cut until the row fits."""
    for widest in 2000, 600, 300, 150, 60:
        cut = [clip(value, widest) if isinstance(value, str) else value for value in row]
        if len(text := json.dumps(dict(zip(names, cut, strict=True)), ensure_ascii=False)) <= room:
            break
    return text
