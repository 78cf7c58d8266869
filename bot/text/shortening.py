"""Shortening and counting in text."""

import os
import re
from collections.abc import Sequence
from datetime import date

MAX_OUTPUT = 6000
"""Characters of a step's output that the model sees."""
_UNCUT = re.compile(r"[\w.+'-]+@[\w.-]+|(?<!\d)\d(?:[ ().-]?\d){6,23}(?!\d)")
_REACH = 64


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: _around(text, limit - 1)[0]] + "…"


def clip_apart(names: Sequence[str], limit: int) -> list[str]:
    """Shortens names. Those that would then be alike lose the words in which they agree instead, or else nothing."""
    alike: dict[str, set[str]] = {}
    for name in names:
        alike.setdefault(clip(name, limit), set()).add(name)
    short: dict[str, str] = {}
    for clipped, group in alike.items():
        agreed = os.path.commonprefix(list(group)).rfind(" ") + 1  # noqa: RUF071
        cut = {name: clip(name, limit // 2) + name[agreed:] if agreed > limit // 2 else name for name in group}
        short |= cut if len(group) > 1 else dict.fromkeys(group, clipped)
    return [short[name] for name in names] if len(set(short.values())) == len(short) else list(names)


def _around(text: str, cut: int) -> tuple[int, int]:
    """The start and end of any address or long number that the cut would split. Half of one would get no stand-in."""
    spans = (found.span() for found in _UNCUT.finditer(text, max(0, cut - _REACH), cut + _REACH))
    return next(((start, end) for start, end in spans if start < cut < end), (cut, cut))


def keep_ends(text: str, limit: int = MAX_OUTPUT) -> str:
    return text if len(text) <= limit else join_ends(text, text, len(text), limit)


def join_ends(head: str, tail: str, size: int, limit: int = MAX_OUTPUT) -> str:
    """At most `limit` characters for a text of `size`, with a note of what was cut. Rows stay whole where they can."""
    half = (limit - 60) // 2
    head, tail = head[: _around(head, half)[0]], tail[_around(tail, max(0, len(tail) - half))[1] :]
    if (end := head.rfind("\n")) >= half // 2:
        head = head[:end]
    if 0 <= (start := tail.find("\n")) < half // 2:
        tail = tail[start + 1 :]
    return f"{head}\n[… {size - len(head) - len(tail):,} characters cut …]\n{tail}"


def without_padding(text: str) -> str:
    """Narrows the gaps between a printed table's columns. Indents stay, since they show the levels of an index."""
    return re.sub(r"(?<=\S) {3,}", "  ", re.sub(r"(?m)^ {41,}", " " * 40, text))


def capitalised(text: str) -> str:
    """Raises the first letter, and leaves the others as they are."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[str], limit: int) -> str:
    """The items with commas, and a count in place of those past the limit."""
    return ", ".join(items[:limit]) + (f" and {len(items) - limit:,} more" if items[limit:] else "")


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
