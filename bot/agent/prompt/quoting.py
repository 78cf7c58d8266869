"""Marks what came from a file as data, in a way that the file cannot undo, and keeps it short."""

import re
from collections.abc import Iterable

from bot.record import Value
from bot.text.shortening import clip


def as_data(text: str) -> str:
    return f"<data>\n{text}\n</data>"


def quoted(value: Value, limit: int = 200) -> str:
    """A Python literal on one line, in which no tag can open or close."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if not isinstance(value, str):
        return repr(value)
    # Unprintable characters grow when they are escaped, so a text of them is cut shorter.
    literal = repr(clip(value, limit))
    literal = literal if len(literal) <= 2 * limit else repr(clip(value, limit // 5))
    return re.sub(r"<(?=\s*[/|A-Za-z])", r"\\x3c", literal)


def fitting(texts: Iterable[str], room: int) -> list[str]:
    """The first of the texts, as many as fit."""
    taken = []
    for text in texts:
        if (room := room - len(text) - 2) < 0:
            break
        taken.append(text)
    return taken
