"""A sheet as a person sees it: rows and columns of text, before anything is a header or a number."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import Enum, auto
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.notices.notice import Notice
from bot.tables.sheet import check_width
from bot.tables.values import clock_form

Row = tuple[str | None, ...]
Mask = NDArray[np.bool_]
_T = TypeVar("_T")

TEXT = pa.large_string()
_DIRECTIONS = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
"""Unseen marks that set the direction of writing. Arabic and Hebrew exports put them in numbers and dates."""
_SPACE = f" \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff{_DIRECTIONS}"
_WORTH_THREADS = 20_000
_LOOK_ALIKE_LEADS = b"\xc2\xcc\xcd\xe2\xe3\xef"
"""The bytes with which the characters that `_as_typed` looks for start."""
_FULL_WIDTH_VALUE = re.compile("[-+.,/:%() 0-9\uff04-\uff1a\uffe5年月日円元]+")


class Role(Enum):
    SUM = auto()
    RESULT = auto()
    """A difference, a ratio or a statistic."""
    ADDED = auto()
    """A total takes it in, as it does a tax or a contingency, so it may be a record."""


class Derived(NamedTuple):
    """A cell whose formula refers to the rows from `first` to `last` of its own column."""

    role: Role
    first: int
    last: int


@dataclass(frozen=True)
class Grid:
    cells: pa.Table
    """Trimmed text, with null for an empty cell."""
    numbers: NDArray[np.int64]
    """Each row's number, as a spreadsheet would show it."""
    name: str | None = None
    separator: str | None = None
    merged: Mapping[tuple[int, str], int] = field(default_factory=dict)
    """How many columns a merged cell spans, by its row's number and its column's name in `cells`."""
    formats: Mapping[tuple[int, str], str] = field(default_factory=dict)
    derived: Mapping[tuple[int, str], Derived] = field(default_factory=dict)
    bold: Collection[tuple[int, str]] = ()
    """These three are keyed likewise, and known only for a workbook's first cells."""
    stored_decimals: frozenset[str] = frozenset()
    """The columns in which the file stored fractions as numbers, so that their point is certainly a decimal one."""
    stored_durations: frozenset[str] = frozenset()
    after_blanks: Sequence[int] = ()
    """The numbers of the rows that follow a blank one. Rows that were set aside leave gaps in `numbers` too."""
    is_records: bool = False
    """The format says that the first row is the header, and that there are no titles or notes."""
    notices: tuple[Notice, ...] = ()
    document: str = ""
    """How it was got out of a PDF, a Word file or a picture. It completes "I read this table …"."""
    text_above: tuple[str, ...] = ()
    text_below: tuple[str, ...] = ()
    """The lines of a document that are in no table."""
    is_file: bool = False

    def __len__(self) -> int:
        return len(self.numbers)

    def rows(self, start: int, stop: int) -> list[Row]:
        return list(zip(*(column[start:stop].to_pylist() for column in self.cells.columns), strict=True))

    @property
    def is_unbroken(self) -> bool:
        """Whether no row of the file is missing between its first and its last."""
        return bool(self.numbers[-1] - self.numbers[0] < len(self))

    def between(self, start: int, stop: int) -> "Grid":
        return replace(self, cells=self.cells[start:stop], numbers=self.numbers[start:stop])

    def where(self, kept: Mask) -> "Grid":
        if kept.all():
            return self
        indexes = np.flatnonzero(kept)
        if len(indexes) and indexes[-1] - indexes[0] == len(indexes) - 1:
            return self.between(indexes[0], indexes[-1] + 1)
        return replace(self, cells=self.cells.filter(kept), numbers=self.numbers[kept])

    def without_blanks(self) -> "Grid":
        rest = self.where(self.filled())
        is_parted = len(rest) and not rest.is_unbroken
        return replace(rest, after_blanks=rest.numbers[1:][np.diff(rest.numbers) > 1].tolist()) if is_parted else rest

    def copied(self) -> "Grid":
        """A few rows that would otherwise keep all the memory of the grid that they were cut from."""
        return replace(self, cells=self.cells.take(np.arange(len(self))), numbers=self.numbers.copy())

    def filled(self) -> Mask:
        """Which rows hold anything."""
        if any(not column.null_count for column in self.cells.columns):
            return np.ones(len(self), dtype=bool)
        return self.widths() > 0

    def widths(self) -> NDArray[np.int16]:
        """How many cells each row fills."""
        return sum((mask(one.is_valid()).astype(np.int16) for one in self.cells.columns), np.zeros(len(self), np.int16))


def by_column(work: Callable[..., _T], columns: Sequence[pa.ChunkedArray], *others: Iterable[object]) -> list[_T]:
    """As `map`, in threads where the columns are long enough to repay them."""
    if not columns or len(columns[0]) < _WORTH_THREADS:
        return [*map(work, columns, *others)]
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return [*threads.map(work, columns, *others)]


def grid_of(columns: Sequence[pa.ChunkedArray]) -> Grid:
    cells = pa.table({str(index): column for index, column in enumerate(by_column(_trimmed, columns))})
    return Grid(cells, np.arange(1, cells.num_rows + 1))


def grid_of_values(columns: Iterable[Collection[object]]) -> Grid:
    """For a format whose cells have types. They are spelled in the one way that cannot be misread."""
    texts, decimals, durations = [], set(), set()
    with ThreadPoolExecutor(1) as beside:
        for index, column in enumerate(columns):
            cells = np.fromiter(column, object, len(column))
            kinds = np.fromiter(map(type, cells), object, len(cells))
            numbers, is_float = np.full(len(cells), np.nan), np.equal(kinds, np.array(float, object))
            numbers[is_float] = cells[is_float]
            # Arrow spells these as Python does, and many times faster.
            is_usual = (numbers == 0) | ((np.abs(numbers) >= 1e-4) & (np.abs(numbers) < 1e10))
            others = [cell if isinstance(cell, str) else _spelled(cell) for cell in cells[~is_usual].tolist()]
            texts.append(beside.submit(_interleaved, is_usual, numbers[is_usual], pa.array(others, TEXT)))
            if (np.isinf(floats := numbers[is_float]) | (floats != np.floor(floats))).any():
                decimals.add(str(index))
            if timedelta in set(kinds[~is_float].tolist()):
                durations.add(str(index))
    grid = grid_of([column.result() for column in texts])
    return replace(grid, stored_decimals=frozenset(decimals), stored_durations=frozenset(durations))


def _interleaved(is_number: Mask, numbers: NDArray[np.float64], others: pa.Array) -> pa.ChunkedArray:
    # Adding zero turns -0 into 0.
    both = pa.concat_arrays([others, pa.array(numbers + 0.0).cast(TEXT)])
    if len(numbers) and len(others):
        both = both.take(np.where(is_number, len(others) + np.cumsum(is_number), np.cumsum(~is_number)) - 1)
    return pa.chunked_array([both])


def _spelled(value: object) -> str | None:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, timedelta):
        return clock_form(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def column_letters(index: int) -> str:
    """A spreadsheet's name for a column: A for 0, AA for 26."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def columns_of(rows: Iterable[Sequence[str | None]]) -> list[pa.ChunkedArray]:
    """The rows as columns of text. Short rows are padded."""
    rows = list(rows)
    check_width(max(map(len, rows), default=0))
    return [pa.chunked_array([column], TEXT) for column in zip_longest(*rows)]


def bytes_of(texts: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Where each text starts and the last one ends, and the bytes that they stand in. Neither is a copy."""
    _, ends, text = texts.buffers()
    own = np.frombuffer(ends or bytes(8), np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return own, np.frombuffer(text or b"\0", np.uint8)


def edge_bytes(column: pa.ChunkedArray, side: Literal[0, -1]) -> NDArray[np.uint8]:
    """Each cell's first byte, or its last. That of an empty cell means nothing."""
    own = (text.take(ends[1:] - 1 if side else ends[:-1], mode="clip") for ends, text in map(bytes_of, column.chunks))
    return np.concatenate([np.zeros(0, np.uint8), *own])


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    # A look at the bytes is far quicker than to trim or search, and mostly shows that there is no need.
    texts = [text for _, text in map(bytes_of, column.chunks) if text.view(np.int8).min() <= ord(" ")]
    if texts and any(edge_bytes(column, side).view(np.int8).min(initial=127) <= ord(" ") for side in (0, -1)):
        column = pc.utf8_trim(column, _SPACE)
    if any(text.max() > 127 and any((text == lead).any() for lead in _LOOK_ALIKE_LEADS) for text in texts):
        column = _as_typed(column)
    return without(column, pc.equal(pc.binary_length(column), 0))


def _as_typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turns no-break spaces, full-width numbers and accents stored apart into what people would type."""
    look_alikes = f"[{_DIRECTIONS}\xa0\u0300-\u036f\u3099\u309a\uff0c-\uff19]"
    if not pc.any(pc.match_substring_regex(column, look_alikes)).as_py():
        return column
    coded = pc.replace_substring(column, "\xa0", " ").combine_chunks().dictionary_encode()
    texts = pc.replace_substring_regex(coded.dictionary, f"[{_DIRECTIONS}]", "").to_pylist()
    composed = [unicodedata.normalize("NFKC" if _FULL_WIDTH_VALUE.fullmatch(text) else "NFC", text) for text in texts]
    return pa.chunked_array([pa.array(composed, TEXT).take(coded.indices)])


def without(column: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with null wherever `unwanted` is true."""
    return pc.if_else(unwanted, None, column) if pc.any(unwanted).as_py() else column


def is_dated(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))


def mask(flags: pa.Array | pa.ChunkedArray) -> Mask:
    flags = flags.combine_chunks() if isinstance(flags, pa.ChunkedArray) else flags
    flags = flags.fill_null(False) if flags.null_count else flags
    # Ten times as quick as Arrow's own way.
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(texts, f"(?i)^(?:{pattern})$"))
