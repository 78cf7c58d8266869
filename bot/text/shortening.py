"""Shortening and counting in text."""

MAX_OUTPUT = 6000
"""Characters of a step's output that the model sees."""


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def keep_ends(text: str, most: int = MAX_OUTPUT) -> str:
    return text if len(text) <= most else join_ends(text, text, len(text), most)


def join_ends(head: str, tail: str, size: int, most: int = MAX_OUTPUT) -> str:
    """At most `most` characters for a text of `size`, with a note of what was cut."""
    half = (most - 60) // 2
    return f"{head[:half]}\n[… {size - 2 * half:,} characters cut …]\n{tail[-half:]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
