"""What goes into the conversion of a column, and what comes out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bot.notices.notice import Notice
from bot.tables.choices import NO_CHOICES, Choices, DecimalMark

MIXED = "mixed"
"""The unit of a column whose amounts are in several currencies."""


@dataclass(frozen=True)
class Habits:
    """How the rest of the table is written, which settles a column that could be read in two ways."""

    choices: Choices
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    separator: str | None = None
    has_decimals: bool = False
    """The file stored this column's fractions as numbers, so their point says nothing of how its text is written."""
    has_pounds_or_euros: bool = False
    has_money: bool = False
    """Its titles name a currency."""
    is_money: bool = False
    """A currency's name stood before this column's amounts."""
    has_durations: bool = False
    """The file stored this column's cells as lengths of time."""

    @property
    def is_continental(self) -> bool:
        """Whether the comma is the decimal mark or, if that is unknown, semicolons part the cells and so suggest it."""
        return self.decimal == "," or (self.decimal is None and self.separator == ";")


@dataclass(frozen=True)
class Converted:
    values: pa.Array | pa.ChunkedArray
    """Null where a cell did not convert."""
    notices: tuple[Notice, ...] = ()
    """They name no column yet, so that columns with the same notice can share one."""
    is_plain: bool = False
    """Each cell would be read the same whatever the others held."""
    traits: NDArray[np.generic] | None = None
    """For each distinct text, a number for what its digits tell the rules, such as that a day is past the 12th."""
    unit: str = ""
    """As `Column.unit`, or MIXED."""
    has_bare: bool = False
    """Some of its amounts lack the sign that gave it its unit."""
    is_sign_rare: bool = False
    """Most of them do, and so does the first, on which accounts print the sign for a whole column."""
    is_shown_scaled: bool = False
    """A workbook holds its figures in full, and only shows them in thousands or millions."""
    proved: Choices = NO_CHOICES
    """The order of dates, or the decimal mark, that its cells can only have."""
