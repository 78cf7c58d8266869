"""Decides whether a file must be read in pieces, and reads it so. Only delimited text and Parquet can be."""

import mmap
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from bot.tables import archives
from bot.tables.choices import Choices
from bot.tables.formats.opening import open_file
from bot.tables.formats.parquet import opening_parquet, parquet_pieces, unpacked_size
from bot.tables.grid import Grid
from bot.tables.large.text import LargeText, Opener
from bot.tables.large.writing import write_pieces
from bot.tables.sheet import Sheet, Unreadable
from bot.tables.stored import PARQUET

_SNIFFED = 2**18
_PIECES_IN_MEMORY = 64
_BYTES_A_CELL = 25
"""What reading a file whole takes for each cell, beyond twice its text."""


@dataclass(frozen=True)
class Large:
    sheet: Sheet
    profile: dict[str, object] | None
    """None if the table fits in a frame after all. The sheet then has its data, and nothing is written."""
    others: list[Sheet] = field(default_factory=list)
    """The small tables under it."""


@dataclass(frozen=True)
class Request:
    said: Choices
    remembered: Mapping[str, Choices]
    head_rows: int
    memory: int
    """A cell's limit, in bytes."""


def read_large(file: IO[bytes], target: IO[bytes], request: Request, *, at_any_size: bool = False) -> Large | None:
    """Writes the file's table to `target` as Parquet. None if the file is to be read whole."""
    room = 0 if at_any_size else request.memory * 2 // 3
    if os.pread(file.fileno(), len(PARQUET), 0) == PARQUET:
        return _read_parquet(file, target, request, room)
    opener, size, name = _unpacked(file)
    if size * (2 + _BYTES_A_CELL) < room or not (density := _cells_a_byte(opener, request.said)):
        return None
    if (need := 2 + _BYTES_A_CELL * density) * size < room:
        return None
    piece_bytes = int(request.memory / _PIECES_IN_MEMORY * min(1, 5 / need) / (2 if at_any_size else 1))
    text, written = LargeText(opener, piece_bytes, request.said, request.remembered), None
    while not (text.sheet and written):
        _empty(target)
        pieces = _respelt(text.pieces(), request.said)
        written = write_pieces(pieces, target, request.head_rows, lambda: text.sheet and text.sheet.set_aside)
    sheet = replace(text.sheet, name=name, is_file=bool(name))
    # A try at any size follows one that ran out of memory, perhaps just here.
    if written.memory > request.memory / (8 if at_any_size else 2):
        return Large(sheet, written.profile, text.others)
    stored = ParquetFile(target, pre_buffer=False)
    columns = [stored.read([one]).column(0).combine_chunks() for one in stored.schema_arrow.names]
    _empty(target)
    return Large(replace(sheet, data=pa.table(columns, schema=sheet.data.schema)), None, text.others)


def _read_parquet(file: IO[bytes], target: IO[bytes], request: Request, room: int) -> Large | None:
    with opening_parquet(file) as parquet:
        rows, unpacked = parquet.metadata.num_rows, unpacked_size(parquet)
    # A text that repeats is stored once, so only rows that have been read tell what the table takes.
    first = next(parquet_pieces(file, _SNIFFED), None)
    if first is None or max(unpacked, first.nbytes * rows // max(1, len(first))) < room * 3 // 4:
        return None
    _empty(target)
    pieces = _respelt(parquet_pieces(file, request.memory // _PIECES_IN_MEMORY), request.said)
    written = write_pieces(pieces, target, request.head_rows)
    return Large(Sheet(pa.table({}), choices=request.said), written.profile) if written else None


def _respelt(pieces: Iterator[pa.Table], said: Choices) -> Iterator[pa.Table]:
    return (piece.rename_columns(said.respelt(piece.column_names)) for piece in pieces)


def _unpacked(file: IO[bytes]) -> tuple[Opener, int, str | None]:
    """A way to open what the file holds, its size, and its name in an archive. An archive past the limit is refused."""

    @contextmanager
    def rewound() -> Iterator[IO[bytes]]:
        file.seek(0)
        yield file

    start = os.pread(file.fileno(), 4, 0)
    if start.startswith(archives.GZIP):
        # Through a mapping, since the file's own position tells the bot how far reading has come.
        mapped = pa.BufferReader(pa.py_buffer(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)))
        return partial(archives.gunzipping, file), archives.gunzipped_size(mapped), None
    if not start.startswith(archives.ZIP):
        return rewound, os.fstat(file.fileno()).st_size, None
    archive = archives.open_zip(file)
    if archives.is_workbook(archive) or len(paths := archives.members(archive)[0]) != 1:
        return rewound, 0, None
    size, name = archive.getinfo(paths[0]).file_size, PurePosixPath(paths[0]).name.partition(".")[0]
    return partial(archives.opening_member, archive, paths[0]), size, name


def _cells_a_byte(opener: Opener, choices: Choices) -> float:
    """How many cells the file's start has for each byte. Zero if it is not delimited text."""
    with opener() as stream:
        start = stream.read(_SNIFFED)
    with suppress(Unreadable):
        match open_file(start, choices):
            case [Grid(separator=str()) as grid]:
                return float(len(grid) * grid.cells.num_columns / len(start))
    return 0


def _empty(target: IO[bytes]) -> None:
    target.seek(0)
    target.truncate()
