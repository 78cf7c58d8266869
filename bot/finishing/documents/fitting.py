"""Works out how much room text and tables take, since nothing can be measured in a slide that is not yet shown."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

_WRAPS_AT = 17
"""The width, in ems, past which a column of words takes more lines instead."""
_PADDING = 1.5


def ems(text: str) -> float:
    """The text's width in ems, on the safe side for the wide font of a report."""
    return sum(
        1.05 if east_asian_width(one) in "WF" or one in "MWmw%@" else 0.38 if one in " .,:;il()-" else 0.68
        for one in text
    )


def lines_of(text: str, width: float) -> int:
    """How many lines the text takes in a width of so many ems."""
    return sum(1 if ems(line) <= width else math.ceil(ems(line) * 1.08 / width) for line in text.split("\n"))


@dataclass(frozen=True)
class Part:
    """Some of a table's columns. A cell is its text, and whether it is bold."""

    rows: list[list[tuple[str, bool]]]
    align: list[str]
    widths: list[float]
    """In ems."""

    def lines(self, row: list[tuple[str, bool]], stretch: float) -> int:
        return max(
            lines_of(text, width * stretch - _PADDING) for (text, _), width in zip(row, self.widths, strict=True)
        )


def widths_of(table: dict[str, Any]) -> list[float]:
    """Each column's width in ems. A number is never broken, and a header is broken only between its words."""
    widths = []
    for (header, *cells), side in zip(zip(*table["rows"], strict=True), table["align"], strict=True):
        body = max([1, *(ems(text) * (1.1 if is_bold else 1) for text, is_bold in cells)])
        word = 1.1 * max([ems(header[0]) / 2.5, *map(ems, header[0].split())])
        widths.append(_PADDING + max(body if side == "right" else min(body, _WRAPS_AT), min(word, _WRAPS_AT)))
    return widths


def parts_of(table: dict[str, Any], room: float) -> Iterator[Part]:
    """Cuts a table that is wider than `room` ems into like parts, each with the columns that name a row."""
    widths = widths_of(table)
    keys = next((at for at, side in enumerate(table["align"]) if side == "right"), 1)
    keys = keys if keys and sum(widths[:keys]) < room / 2 else 1
    rest = list(range(keys, len(widths)))
    for count in range(1, max(1, len(rest)) + 1):
        size = max(1, math.ceil(len(rest) / count))
        groups = [[*range(keys), *rest[start : start + size]] for start in range(0, max(1, len(rest)), size)]
        if all(sum(widths[at] for at in group) <= room for group in groups):
            break
    for group in groups:
        rows = [[(_breakable(row[at][0]), row[at][1]) for at in group] for row in table["rows"]]
        yield Part(rows, [table["align"][at] for at in group], [widths[at] for at in group])


def _breakable(text: str) -> str:
    """Lets a word that is wider than its column go on in the next line."""
    return re.sub(r"[!-~À-ɏ]{24,}", lambda word: "\u200b".join(re.findall(".{1,12}", word[0])), text)
