"""Shortening and counting in text."""

from collections.abc import Sequence

MAX_OUTPUT = 6000
"""Characters of a step's output that the model sees."""


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def keep_ends(text: str, limit: int = MAX_OUTPUT) -> str:
    return text if len(text) <= limit else join_ends(text, text, len(text), limit)


def join_ends(head: str, tail: str, size: int, limit: int = MAX_OUTPUT) -> str:
    """At most `most` characters for a text of `size`, with a note of what was cut."""
    half = (limit - 60) // 2
    return f"{head[:half]}\n[… {size - 2 * half:,} characters cut …]\n{tail[-half:]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[str], limit: int) -> str:
    """The items with commas, and a count in place of those past the limit."""
    return ", ".join(items[:limit]) + (f" and {len(items) - limit:,} more" if items[limit:] else "")
