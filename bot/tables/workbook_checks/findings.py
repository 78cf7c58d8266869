"""One sheet's traps, whatever its format, and their notices."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import FRACTION
from bot.tables.conversion.spellings import CURRENCY
from bot.tables.currencies import currencies_of
from bot.tables.grid import Derived, column_letters
from bot.text.lists import listed

_CURRENCY = re.compile(rf'\[\$([^-\]]+)|"\s*([A-Z]{{3}}|{CURRENCY})\s*"|(?<!\[)([$€£¥₹₩₽₺₪₫฿₱₦₴])')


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
    currencies: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """In a column whose formats show several currencies, that of each cell."""
    rare_signs: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """The cells that show a currency, but for one that most rows of a long sheet show."""
    derived: Mapping[tuple[int, str], Derived] = field(default_factory=dict)
    bold: Collection[tuple[int, str]] = ()
    """These two are as a `Grid` has them."""

    def mixed_columns(self) -> list[int]:
        return [index for index, codes in sorted(self.formats.items()) if len(_currencies(codes)) > 1]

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
                places = sorted({column_place(cell.rstrip("0123456789")) for cell in cells})
                notices.append(Notice(kind, [listed(cells)], count=len(cells), places=places))
        for index in () if self.currencies else self.mixed_columns():
            facts = [column_letters(index), listed(_currencies(self.formats[index]))]
            notices.append(Notice(NoticeKind.MIXED_CURRENCY_FORMATS, facts, places=[index]))
        return tuple(notices)


def column_place(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def may_matter(codes: Collection[str]) -> bool:
    """Whether it is worth finding out which cells have these formats."""
    return len(_currencies(codes)) > 1 or any(map(_pads, codes))


def sign_of_format(code: str) -> str:
    found = _CURRENCY.search(code)
    return "".join(found.groups("")).strip() if found else ""


def unit_of_format(code: str) -> str:
    """The `Column.unit` that a number format shows. A spreadsheet stores 30% as 0.3."""
    if sign := sign_of_format(code):
        return currencies_of([sign])[sign] if re.fullmatch(CURRENCY, sign) else ""
    return FRACTION if "%" in re.sub(r'"[^"]*"|\\.', "", code) else ""


def _currencies(codes: Collection[str]) -> list[str]:
    """One sign for each currency that these formats show."""
    signs = sorted({*map(sign_of_format, codes)} - {""})
    return sorted({code: sign for sign, code in currencies_of(signs).items()}.values())


def _pads(code: str) -> bool:
    return bool(re.fullmatch("0{3,}", code))
