"""One sheet's traps, whatever its format, and their notices."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import column_letters
from bot.text.lists import listed

_CURRENCY = re.compile(r'\[\$([^-\]]+)|"\s*([A-Z]{3}|kr|zł)\s*"|(?<!\[)([$€£¥₹₩])')


@dataclass(frozen=True)
class Traps:
    """Rows count from 1 and columns from 0. Cells are named as in B3."""

    hidden_rows: Sequence[int] = ()
    hidden_columns: Sequence[int] = ()
    errors: Sequence[str] = ()
    unsaved: Sequence[str] = ()
    formats: Mapping[int, set[str]] = field(default_factory=dict)
    """The formats of each column's numbers, in Excel's codes."""
    first_formats: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """The format of each number near the top, by row and column."""

    def padded(self) -> dict[int, int]:
        """For each column that shows its numbers with leading zeros, how many digits it shows."""
        return {index: len(max(codes)) for index, codes in self.formats.items() if codes and all(map(_pads, codes))}

    def notices(self) -> tuple[Notice, ...]:
        notices = []
        if self.hidden_rows:
            notices.append(Notice(NoticeKind.FILTERED_ROWS, rows=self.hidden_rows))
        if self.hidden_columns:
            notices.append(Notice(NoticeKind.FILTERED_COLUMNS, [*map(column_letters, self.hidden_columns)]))
        for kind, cells in (NoticeKind.ERROR_CELLS, self.errors), (NoticeKind.UNSAVED_FORMULAS, self.unsaved):
            if cells:
                notices.append(Notice(kind, [listed(cells)], count=len(cells), places=_places(cells)))
        for index, codes in sorted(self.formats.items()):
            if len(currencies := _currencies(codes)) > 1:
                facts = [column_letters(index), listed(currencies)]
                notices.append(Notice(NoticeKind.MIXED_CURRENCY_FORMATS, facts, places=[index]))
        return tuple(notices)


def may_matter(codes: Collection[str]) -> bool:
    """Whether it is worth finding out which cells have these formats."""
    return len(_currencies(codes)) > 1 or any(map(_pads, codes))


def _places(cells: Sequence[str]) -> list[int]:
    letters = {cell.rstrip("0123456789") for cell in cells}
    return sorted(reduce(lambda number, letter: number * 26 + ord(letter) - 64, one, 0) - 1 for one in letters)


def _currencies(codes: Collection[str]) -> list[str]:
    return sorted({"".join(found.groups("")).strip() for code in codes if (found := _CURRENCY.search(code))})


def _pads(code: str) -> bool:
    return bool(re.fullmatch("0{3,}", code))
