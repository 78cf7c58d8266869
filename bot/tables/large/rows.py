"""Cuts a stream of delimited text into grids of whole rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np

from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.formats.delimited import SAMPLE, read_delimited
from bot.tables.formats.encodings import utf8_pieces
from bot.tables.grid import Grid

_LINES_BACK = 2000


def grids_of(stream: IO[bytes], piece_bytes: int, choices: Choices) -> Iterator[Grid]:
    """Each piece is parsed behind the file's first lines, so that all of them are taken to be written alike."""
    notices: list[Notice] = []
    head, head_rows, rows = b"", 0, 0
    for piece in _whole_rows(utf8_pieces(iter(partial(stream.read, piece_bytes), b""), choices.encoding, notices)):
        gap = rows - head_rows
        grid = read_delimited(head + piece, choices.separator, lambda n: np.where(n > head_rows, n + gap, n))  # noqa: B023
        grid = replace(grid.between(head_rows, len(grid)), notices=(*notices, *grid.notices))
        rows += len(grid)
        if not head:
            head = piece[: _last_row_end(piece[: 2 * SAMPLE]) or len(piece)]
            head_rows = len(read_delimited(head, choices.separator))
        yield grid


def _whole_rows(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        piece = rest + piece
        end = _last_row_end(piece)
        rest = piece[end:]
        if end:
            yield piece[:end]
    if rest:
        yield rest


def _last_row_end(text: bytes) -> int:
    """Just past the last line end outside quotes. If there is none near the end, the quotes are stray ones."""
    mark = b"\n" if b"\n" in text else b"\r"
    last = end = text.rfind(mark, 0, len(text) - (mark == b"\r")) + 1
    is_open = b'"' in text and text.count(b'"', 0, end) % 2
    for _ in range(_LINES_BACK):
        if not (is_open and end):
            break
        start = text.rfind(mark, 0, end - 1) + 1
        is_open, end = is_open ^ text.count(b'"', start, end) % 2, start
    return last if is_open or not end else end
