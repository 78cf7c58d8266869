"""Describes a table for people: after an upload, and for "what is this data?"."""

from bot import markdown
from bot.context import Turn
from bot.messages import Answer
from bot.tables.table import Table
from bot.text import counted

_LISTED_COLUMNS = 30


async def describe_uploads(turn: Turn) -> Answer:
    return Answer(text="\n\n".join(map(describe, turn.uploads)))


def describe(table: Table) -> str:
    sheet = f", sheet {markdown.escape(table.sheet)}" if table.sheet else ""
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    columns = [f"{markdown.code(column.name)} ({column.type})" for column in table.columns[:_LISTED_COLUMNS]]
    if more := len(table.columns) - len(columns):
        columns.append(f"and {more:,} more")
    return f"**{markdown.escape(table.file_name)}**{sheet} has {size}: {', '.join(columns)}."
