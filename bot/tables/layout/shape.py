"""What a table's ordinary rows look like, and how one row compares with them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Row

_VALUES = (Kind.NUMBER, Kind.DATE, Kind.TIME, Kind.BOOLEAN)
_BLANKS = (Kind.EMPTY, Kind.MISSING)
_MOST_HEADER_ROWS = 3
_YEAR = re.compile(r"(1[89]|20)\d\d(\.0)?")


@dataclass(frozen=True)
class Shape:
    width: int
    """How many cells an ordinary row fills."""
    typed: dict[int, Kind]
    """The columns that hold something other than text."""
    years: frozenset[int]
    """The columns in which a number like 2019 is nothing special."""

    def labels(self, row: Row) -> int:
        """How many of the typed columns hold a name in this row, where a value should be."""
        if self.is_years(row):
            return self._held(row)
        return sum(_is_label(row[index], kind) for index, kind in self.typed.items())

    def values(self, row: Row) -> int:
        return self._held(row) - self.labels(row)

    def is_years(self, row: Row) -> bool:
        """Whether the row's values are years that head columns of other numbers, and so are names."""
        cells = {index: cell for index in self.typed if (cell := row[index]) and kind_of(cell) in _VALUES}
        if not cells or not all(map(_YEAR.fullmatch, cells.values())):
            return False
        steps = {abs(float(after) - float(before)) for before, after in pairwise(cells.values())}
        return (len(cells) > 2 and steps == {1}) or (max(steps, default=0) <= 50 and not self.years & cells.keys())

    def _held(self, row: Row) -> int:
        return sum(kind_of(row[index]) not in _BLANKS for index in self.typed)


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def filled(row: Row) -> int:
    return len(row) - row.count(None)


def is_all_text(row: Row) -> bool:
    return all(kind_of(cell) == Kind.TEXT for cell in row if cell)


def gaps_of(row: Row) -> tuple[bool, ...]:
    return tuple(cell is None for cell in row)


def is_control_record(row: Row, others: Sequence[Row], words: str, letter: str) -> bool:
    """Whether it opens or closes a batch of records, as HDR and TRL do."""
    if not (row[0] == letter or re.fullmatch(words, row[0] or "")):
        return False
    codes = {other[0] for other in (others[1:-1] if len(others) > 3 else others)}
    if row[0] == letter:
        return codes == {"D"}
    # Among other codes, it is one of them, and a row of mere words may be the header.
    is_apart = not any(code and code.isalpha() and code.isupper() for code in codes)
    return row[0] not in codes and (len(codes) == 1 or (is_apart and any(kind_of(cell) in _VALUES for cell in row)))


def shape_of(rows: Sequence[Row]) -> Shape:
    counts = sorted(map(filled, rows), reverse=True)
    # The width that covers most cells, so that neither many titles nor one long row sets it.
    width = max(enumerate(counts[1:] or counts, 1), key=lambda pair: pair[0] * pair[1] ** 1.5, default=(0, 0))[1]
    body = [row for row in rows if filled(row) > width / 2][1:]
    typed, years = {}, set()
    for index, cells in enumerate(zip(*body[-40:], strict=True)):
        # In a short table, header rows may outnumber the data.
        if kind := _usual_kind(cells) or (len(cells) > 3 and _usual_kind(cells[len(cells) // 2 :])):
            typed[index] = kind
            if sum(bool(cell and _YEAR.fullmatch(cell)) for cell in cells) > max(1, filled(cells) / 4):
                years.add(index)
    if not typed and 1 < len(wide := [row for row in rows if filled(row) > width / 2]) <= _MOST_HEADER_ROWS + 1:
        typed = _only_row(wide)
    return Shape(width, typed, frozenset(years))


def _only_row(rows: Sequence[Row]) -> dict[int, Kind]:
    """The kinds of value in a table's one row of data, if the rows above it hold only names."""
    *above, last = rows
    typed = {index: kind for index, cell in enumerate(last) if (kind := kind_of(cell)) in _VALUES}
    is_named = all(kind_of(cell) not in _VALUES for row in above for cell in row)
    return typed if is_named and len(typed) >= min(2, len(above)) else {}


def _usual_kind(cells: Row) -> Kind | None:
    kinds = Counter(kind for kind in map(kind_of, cells) if kind not in _BLANKS)
    return next((kind for kind in _VALUES if kinds[kind] > kinds.total() / 2), None)


def _is_label(cell: str | None, column: Kind) -> bool:
    kind = kind_of(cell)
    return kind == Kind.TEXT or (column == Kind.NUMBER and kind in (Kind.DATE, Kind.TIME))
