"""Describes a table for people, in a sentence of Markdown."""

from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import counted

_LISTED_COLUMNS = 30


def describe(table: Table) -> str:
    columns = [f"{markdown.code(column.name)} ({column.type})" for column in table.columns[:_LISTED_COLUMNS]]
    if more := len(table.columns) - len(columns):
        columns.append(f"and {more:,} more")
    return f"{headline(table)}: {', '.join(columns)}."


def headline(table: Table) -> str:
    sheet = f", sheet {markdown.escape(table.sheet)}," if table.sheet else ""
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    return f"**{markdown.escape(table.origin.file_name)}**{sheet} has {size}"
