"""Shows a result's values: one alone, or all as a table."""

from bot.messages import Result
from bot.planner.schema import Schema
from bot.planner.writing.writer import SAVED_ROWS, SHOWN_ROWS
from bot.record import Value
from bot.text import markdown


def bold(value: Value, *, is_label: bool = False) -> str:
    return f"**{markdown.escape(markdown.show(value, is_label=is_label)) or '(blank)'}**"


def is_label(column: str | None, schema: Schema) -> bool:
    return column is not None and column in schema.columns and not schema.is_measure(column)


def grid(result: Result, schema: Schema, *, has_file: bool = False) -> str:
    columns = [
        markdown.aligned(values, is_label=is_label(name, schema))
        for name, values in zip(result.columns, zip(*result.known, strict=True), strict=True)
    ]
    columns[0] = [shown or "(blank)" for shown in columns[0]]
    if result.total_rows <= SHOWN_ROWS:
        return markdown.table(result.columns, zip(*columns, strict=True), widest=200)
    saved = "them all" if result.total_rows <= SAVED_ROWS else f"the first {SAVED_ROWS:,}"
    ends = markdown.ends_of(result.columns, [*zip(*columns, strict=True)], result.total_rows)
    return ends + f" The file has {saved}." * has_file
