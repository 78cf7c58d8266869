"""Shows a result's values: one alone, or all as a table."""

from collections.abc import Sequence

from bot import markdown
from bot.agent.planner.schema import Schema
from bot.agent.planner.writing.writer import SAVED_ROWS, SHOWN_ROWS
from bot.messages import Result
from bot.tables.measures import Value


def bold(value: Value, *, is_label: bool = False) -> str:
    return f"**{markdown.escape(markdown.show(value, is_label=is_label)) or '(blank)'}**"


def is_label(column: str | None, schema: Schema) -> bool:
    return column is not None and column in schema.columns and not schema.is_measure(column)


def grid(result: Result, schema: Schema, *, has_file: bool = False) -> str:
    columns = [
        aligned(values, is_label=is_label(name, schema))
        for name, values in zip(result.columns, zip(*result.rows[:SHOWN_ROWS], strict=True), strict=True)
    ]
    columns[0] = [shown or "(blank)" for shown in columns[0]]
    table = markdown.table(result.columns, zip(*columns, strict=True), widest=200)
    if result.total_rows <= SHOWN_ROWS:
        return table
    saved = "them all" if result.total_rows <= SAVED_ROWS else f"the first {SAVED_ROWS:,}"
    return (
        f"{table}\n\nThese are the first {SHOWN_ROWS} of {result.total_rows:,}{f'; the file has {saved}' * has_file}."
    )


def aligned(values: Sequence[Value], *, is_label: bool = False) -> list[str]:
    """The numbers of a column all get the same decimals."""
    sizes = [abs(value) for value in values if isinstance(value, float) and value]
    if is_label or all(size == int(size) for size in sizes) or min(sizes) < 0.001:
        return [markdown.show(value, is_label=is_label) for value in values]
    decimals = (
        2 if min(sizes) >= (0.1 if max(sizes) >= 10 else 1) or all(round(size, 2) == size for size in sizes) else 4
    )
    return [f"{value:,.{decimals}f}" if isinstance(value, int | float) else value or "" for value in values]
