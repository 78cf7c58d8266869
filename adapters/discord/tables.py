"""Shows a table in a Discord message: as aligned text where that fits a phone, else as a list of its rows."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from adapters.discord.text import MESSAGE_LIMIT, code_block, escape

_WIDEST = 40
"""About what a phone shows of a line. A code block wraps its lines, and a wrapped table is unreadable."""
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?-?\d[\d,. ]*(e[-+]?\d+)?[%€£円kKM]?\)?( \([-+\d.,%]+\))?|[-–…]?")

Row = Sequence[str]


def table_blocks(rows: Sequence[Row]) -> list[str]:
    """The table as blocks that each fit in a message and repeat the header, which is the first row."""
    header, *body = rows
    widths = [max(1, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    width = sum(widths) + 2 * (len(widths) - 1)
    if width > _WIDEST:
        return ["\n".join(_listed(header, row) for row in body) or escape(" · ".join(header))]

    is_numeric = [all(map(_NUMBER.fullmatch, column[1:])) for column in zip(*rows, strict=True)]
    lines = [_aligned(row, widths, is_numeric) for row in (header, ["-" * each for each in widths], *body)]
    limit = (MESSAGE_LIMIT - 20) // (width + 1) - 2
    starts = range(2, max(len(lines), 3), limit)
    return [code_block("\n".join(lines[:2] + lines[start : start + limit])) for start in starts]


def _aligned(row: Row, widths: Sequence[int], is_numeric: Sequence[bool]) -> str:
    cells = []
    for cell, width, to_the_right in zip(row, widths, is_numeric, strict=True):
        padding = " " * (width - cell_len(cell))
        cells.append(padding + cell if to_the_right else cell + padding)
    return "  ".join(cells).rstrip()


def _listed(header: Row, row: Row) -> str:
    cells = [
        (f"**{escape(name)}** " if name else "") + escape(cell or "–") for name, cell in zip(header, row, strict=True)
    ]
    return "- " + " · ".join(cells)
