"""Shortening and counting in text."""

import re
from collections.abc import Sequence

MAX_OUTPUT = 6000
"""Characters of a step's output that the model sees."""


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def keep_ends(text: str, limit: int = MAX_OUTPUT) -> str:
    return text if len(text) <= limit else join_ends(text, text, len(text), limit)


def join_ends(head: str, tail: str, size: int, limit: int = MAX_OUTPUT) -> str:
    """At most `limit` characters for a text of `size`, with a note of what was cut. Rows stay whole where they can."""
    half = (limit - 60) // 2
    head, tail = head[:half], tail[-half:]
    if (end := head.rfind("\n")) >= half // 2:
        head = head[:end]
    if 0 <= (start := tail.find("\n")) < half // 2:
        tail = tail[start + 1 :]
    return f"{head}\n[… {size - len(head) - len(tail):,} characters cut …]\n{tail}"


def without_padding(text: str) -> str:
    """Narrows the gaps between a printed table's columns. Indents stay, since they show the levels of an index."""
    return re.sub(r"(?<=\S) {3,}", "  ", re.sub(r"(?m)^ {41,}", " " * 40, text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[str], limit: int) -> str:
    """The items with commas, and a count in place of those past the limit."""
    return ", ".join(items[:limit]) + (f" and {len(items) - limit:,} more" if items[limit:] else "")
