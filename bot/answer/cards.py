"""Describes a table for people: the card after an upload, and the answer to "what is this data?"."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from bot.answer.offers import run_offers
from bot.messages import Answer, Offer
from bot.runtime.turn_state import Turn
from bot.tables.measures import Value
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import counted

_LISTED_COLUMNS = 30
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_WIDTH = 5, 6, 24
_PREVIEWED_TABLES = 3


async def describe_uploads(turn: Turn) -> Answer:
    stored = await turn.channel.tables()
    paragraphs = []
    for place, table in enumerate(turn.uploads):
        paragraphs += [describe(table), _preview(table)] if place < _PREVIEWED_TABLES else [f"{_headline(table)}."]
        paragraphs.append(markdown.escape(what_changed(table, stored)))
    questions = await asyncio.to_thread(
        _suggest, turn.scope["df"], await turn.channel.files.path(turn.scope["df"].arrow)
    )
    offers = tuple(Offer(label=question, text=question) for question in questions)
    pins = await run_offers(turn.channel, turn.uploads)
    return Answer(text="\n\n".join(filter(None, paragraphs)), offers=(*pins, *offers))


def describe(table: Table) -> str:
    columns = [f"{markdown.code(column.name)} ({column.type})" for column in table.columns[:_LISTED_COLUMNS]]
    if more := len(table.columns) - len(columns):
        columns.append(f"and {more:,} more")
    return f"{_headline(table)}: {', '.join(columns)}."


def what_changed(table: Table, stored: Sequence[Table]) -> str:
    """Plain text about the step from the version before. Empty for a table's first version."""
    earlier = [other for other in stored if other.name == table.name and other.version < table.version]
    if not earlier:
        return ""
    old = max(earlier, key=lambda other: other.version)
    opening = f"This is version {table.version} of {table.name}"
    if old.arrow == table.arrow:
        return f"{opening}; its rows and columns are the same as in the one before."
    before, now = ({column.name: column.type for column in one.columns} for one in (old, table))
    rows = f"rows went from {old.rows:,} to {table.rows:,}" if old.rows != table.rows else "the same number of rows"
    columns = {
        "new columns": [name for name in now if name not in before],
        "removed columns": [name for name in before if name not in now],
        "changed types": [
            f"{name} ({before[name]} to {kind})" for name, kind in now.items() if before.get(name, kind) != kind
        ],
    }
    changes = [f"{what}: {_some(names)}" for what, names in columns.items() if names] or ["the same columns"]
    return f"{opening}: {'; '.join([rows, *changes])}. The one before is still there, as {old.name}_v{old.version}."


def _headline(table: Table) -> str:
    sheet = f", sheet {markdown.escape(table.sheet)}," if table.sheet else ""
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    return f"**{markdown.escape(table.file_name)}**{sheet} has {size}"


def _preview(table: Table) -> str:
    names = [column.name for column in table.columns[:_PREVIEW_COLUMNS]]
    rows = [list(map(_as_read, row[:_PREVIEW_COLUMNS])) for row in table.head[:_PREVIEW_ROWS]]
    return markdown.table(names, rows, widest=_PREVIEW_WIDTH) if rows else ""


def _as_read(value: Value) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _some(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _suggest(table: Table, path: Path) -> list[str]:
    from bot.planner.schema import read_schema
    from bot.planner.suggestions import suggest

    return suggest(read_schema(table, path))
