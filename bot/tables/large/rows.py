"""Cuts a stream of delimited text into grids of whole rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa

from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.formats.delimited import SAMPLE, read_delimited
from bot.tables.formats.encodings import utf8_pieces
from bot.tables.formats.fitting import with_rows_parted
from bot.tables.grid import Grid

_CELL_START = rb"(?<![^,;\t|\r\n])"
_ROWS = {
    mark: re.compile(
        rb"""(?:(?:[^"%s]++|%s"[^"]*+(?:""[^"]*+)*+"|(?!%s)")*+%s)*+""" % (mark, _CELL_START, _CELL_START, mark)
    )
    for mark in (b"\n", b"\r")
}
"""Whole rows, as the parser sees them: a quote counts only where a cell starts, so the inch mark in 12" does not."""
_LONGEST_ROW = 2**20


def grids_of(stream: IO[bytes], piece_bytes: int, choices: Choices) -> Iterator[Grid]:
    """Each piece is parsed behind the file's first lines, so that all of them are taken to be written alike."""
    notices: list[Notice] = []
    head, head_rows, rows = b"", 0, 0
    for parts in _whole_rows(utf8_pieces(iter(partial(stream.read, piece_bytes), b""), choices.encoding, notices)):
        gap, piece = rows - head_rows, b"".join([head, *parts])
        grid = read_delimited(piece, choices.separator, lambda n: np.where(n > head_rows, n + gap, n))  # noqa: B023
        grid = with_rows_parted(grid)
        grid = replace(grid.between(head_rows, len(grid)), notices=(*notices, *grid.notices))
        rows += len(grid)
        if not head:
            head = piece[: _last_row_end(piece[: 2 * SAMPLE]) or len(piece)]
            head_rows = len(read_delimited(head, choices.separator))
        yield grid


def _whole_rows(pieces: Iterator[bytes]) -> Iterator[list[bytes | memoryview]]:
    """Each run of whole rows in parts, so that it is copied only once."""
    rest = b""
    for piece in pieces:
        if b'"' in rest or b'"' in piece or b"\n" not in piece:
            rest, piece = b"", rest + piece
        if end := _last_row_end(piece):
            yield [rest, memoryview(piece)[:end]]
        rest = piece[end:]
    if rest:
        yield [rest]


def _last_row_end(text: bytes) -> int:
    """Just past the last line end outside quotes. If there is none near the end, the quotes are stray ones."""
    mark = b"\n" if b"\n" in text else b"\r"
    last = text.rfind(mark, 0, len(text) - (mark == b"\r")) + 1
    rows = _ROWS[mark].match(text, text.rfind(mark, 0, max(0, text.find(b'"'))) + 1, last) if b'"' in text else None
    return rows.end() if rows and last - rows.end() < _LONGEST_ROW else last


def joined(grid: Grid, following: Grid) -> Grid:
    cells = pa.concat_tables([grid.cells, following.cells], promote_options="default")
    numbers = np.concatenate([grid.numbers, following.numbers])
    return replace(grid, cells=cells, numbers=numbers, notices=(*grid.notices, *following.notices))
