"""Writes values into Markdown so that they stay text."""

import re
from collections.abc import Iterable, Sequence

from bot.record import Value
from bot.text.shortening import clip

FIRST_ROWS, LAST_ROWS = 10, 3
"""What a message keeps of a long table."""


def escape(text: str) -> str:
    # An underscore between letters is no emphasis, and column names are full of them.
    return re.sub(r"([\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def code(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def show(value: Value, *, is_label: bool = False) -> str:
    """The value as text. A label, such as a year or an id, gets no thousands separator."""
    if value is None:
        return ""
    if isinstance(value, bool | str):
        return str(value)
    separator = "" if is_label else ","
    if isinstance(value, int) or (abs(value) >= 1 and abs(value - round(value)) < 1e-7) or value == 0:
        return f"{round(value):{separator}}"
    if abs(value) < 0.01:
        return f"{value:.3g}"
    return f"{value:{separator}.2f}" if abs(value) >= 100 else f"{value:.4f}".rstrip("0").rstrip(".")


def aligned(values: Sequence[Value], *, is_label: bool = False) -> list[str]:
    """A column's values as text. Its numbers all get the same decimals."""
    sizes = [abs(value) for value in values if isinstance(value, float) and value]
    if is_label or all(size == int(size) for size in sizes) or min(sizes) < 0.001:
        return [show(value, is_label=is_label) for value in values]
    decimals = (
        2 if min(sizes) >= (0.1 if max(sizes) >= 10 else 1) or all(round(size, 2) == size for size in sizes) else 4
    )
    return [f"{value:,.{decimals}f}" if isinstance(value, int | float) else value or "" for value in values]


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, widest: int = 80) -> str:
    lines = [[escape(clip(cell, widest)) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def ends_of(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> str:
    """A long table's first and last rows, and so any total, with a sentence that says so."""
    shown = table(header, [*rows[:FIRST_ROWS], ["…"] * len(header), *rows[-LAST_ROWS:]], widest=200)
    return f"{shown}\n\nThese are the first {FIRST_ROWS} and the last {LAST_ROWS} of {total:,} rows."
