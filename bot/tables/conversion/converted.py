"""What goes into the conversion of a column, and what comes out."""

from dataclasses import dataclass

import pyarrow as pa

from bot.tables.choices import Choices, DecimalMark


@dataclass(frozen=True)
class Habits:
    """How the rest of the table is written, which settles a column that could be read in two ways."""

    choices: Choices
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    separator: str | None = None
    has_durations: bool = False
    """The file stored this column's cells as lengths of time."""

    @property
    def is_continental(self) -> bool:
        """Spreadsheets save with semicolons where the comma is the decimal mark."""
        return self.decimal == "," or (self.decimal is None and self.separator == ";")


@dataclass(frozen=True)
class Converted:
    values: pa.Array | pa.ChunkedArray
    """Null where a cell did not convert."""
    notices: tuple[str, ...] = ()
    """Each has `{}` for the column's name, so that columns with the same notice can share a line."""
