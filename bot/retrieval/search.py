"""Searches a thread's tables. The first search of a table builds its index, so that an upload costs nothing."""

import asyncio
import hashlib
import io
import json
from functools import partial
from typing import TYPE_CHECKING

from bot.channel.scope import Scope
from bot.channel.tables import Tables
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.faces import Replies
from bot.messages import Result, Step
from bot.models.clients import EMBEDDING_BATCH, Models
from bot.models.failures import explaining_model_errors
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.record import Value
from bot.runtime.loading import load
from bot.tables.table import Table
from bot.tables.values import plain
from bot.text.shortening import MAX_OUTPUT, clip, keep_ends

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from bot.retrieval.index import RowIndex

MAX_EMBEDDED_TEXTS = 5000
MAX_TABLES = 3
ROWS = 5
_EMBEDDED_CHARACTERS = 1000


async def search_tables(scope: Scope, query: str, door: Tables, models: Models, replies: Replies) -> Step:
    await load("bot.retrieval.index")
    from bot.retrieval.index import MAX_TEXTS, RowIndex

    tables, large = _searchable(scope), {table.name for table in scope.values() if table.is_large}
    lines = [f"{name} is too large to search in this way. Use sql with ILIKE." for name in sorted(large)]
    if not tables:
        return Step(ok=False, output="\n".join(lines) or "There is no table with a text column to search.")
    notices, results = [], []
    for table in tables:
        index = await door.cached(table, "rows", partial(door.read, table, RowIndex))
        vector, shortfall = await _query_vector(table, index, query, door, models, replies)
        notices += shortfall
        if index.is_partial:
            notices.append(Notice(NoticeKind.SEARCHED_IN_PART, [table.origin.file_name], [table.name], count=MAX_TEXTS))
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


def _searchable(scope: Scope) -> list[Table]:
    """`df` first, then the newest of the others."""
    current = [table for name, table in scope.items() if name == table.name]
    ordered = [*([scope["df"]] if "df" in scope else []), *sorted(current, key=lambda t: -t.origin.at)]
    with_text = {t.id: t for t in ordered if any(c.type == "text" and c.missing < t.rows for c in t.columns)}
    return [table for table in with_text.values() if not table.is_large][:MAX_TABLES]


async def _query_vector(
    table: Table, index: "RowIndex", query: str, door: Tables, models: Models, replies: Replies
) -> tuple[list[float] | None, list[Notice]]:
    """The query's vector, or a notice that says why the search is by words alone."""
    if not (name := models.embeddings_name):
        return None, [Notice(NoticeKind.EMBEDDINGS_OFF)]
    if not 0 < len(index.texts) <= MAX_EMBEDDED_TEXTS:
        return None, [Notice(NoticeKind.TOO_MANY_TO_EMBED, count=MAX_EMBEDDED_TEXTS)]
    try:
        embeddings = await asyncio.to_thread(models.embeddings)
        with explaining_model_errors(
            models.settings, name, "THREADSHEET_EMBEDDINGS", lambda: " ".join([query, *index.texts])
        ):
            vector = await embeddings.aembed_query(query[:_EMBEDDED_CHARACTERS])
            if index.vectors_from != name:
                stored_as = f"vectors-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
                vectors = await door.derived(table, stored_as, lambda: _embed(table, index.texts, embeddings, replies))
                await asyncio.to_thread(index.load_vectors, name, vectors, embeddings)
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        return None, [Notice(NoticeKind.EMBEDDINGS_FAILED, [str(error)])]
    return vector, []


async def _embed(table: Table, texts: list[str], embeddings: "Embeddings", replies: Replies) -> bytes:
    """A vector for each text, in NumPy's file format."""
    import numpy as np

    rows: list[list[float]] = []
    for start in range(0, len(texts), EMBEDDING_BATCH):
        replies.show_progress(f"Indexing {table.origin.file_name} for search: {start:,} of {len(texts):,} rows")
        rows += await embeddings.aembed_documents(
            [clip(text, _EMBEDDED_CHARACTERS) for text in texts[start : start + EMBEDDING_BATCH]]
        )
    np.save(saved := io.BytesIO(), np.array(rows, dtype=np.float32))
    return saved.getvalue()


def _row_text(names: tuple[str, ...], row: tuple[Value, ...], room: int) -> str:
    """Every column, with the longest texts cut until the row fits."""
    for widest in 2000, 600, 300, 150, 60:
        cut = [clip(value, widest) if isinstance(value, str) else value for value in row]
        if len(text := json.dumps(dict(zip(names, cut, strict=True)), ensure_ascii=False)) <= room:
            break
    return text
