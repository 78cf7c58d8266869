"""What `profile.py` measures in a table."""

from typing import Literal

from bot.record import Record, Value

ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "text"]


def kind_of_type(column_type: ColumnType) -> ColumnType:
    """The type's kind. Whole numbers and fractions are one kind, and so are dates with and without a time."""
    return "number" if column_type == "integer" else "date" if column_type == "datetime" else column_type


class Column(Record):
    name: str
    type: ColumnType
    missing: int
    low: Value = None
    high: Value = None
    """The range of a column of numbers or dates."""
    examples: tuple[str, ...] = ()
    """The commonest values of a text column."""
    distinct: int | None = None
    """How many different values a text column has. None where only a sample was looked at."""
    width: int = 0
    """For codes that leading zeros bring to one length, that length."""
    unit: str = ""
    """A currency, "%" where 30% is 30, or "fraction" where it is 0.3. Empty where the file shows none."""
    is_duration: bool = False
    """It holds lengths of time. Their type is "text", as they are written, but code gets timedeltas."""
    personal: str | None = None
    """What it holds if it looks personal, or else empty. None where it was stored before columns were judged."""
    is_hidden: bool = False
    """Every value is a token."""
    may_be_renamed: bool = False
    """It is hidden only because it may be a hidden column under another name."""
    has_tokens: bool = False
    """It is hidden, or some of its cells are tokens because they quote a hidden value."""

    @property
    def holds_fractions(self) -> bool:
        """Whether 0.3 in it is 30%. Where the file shows no unit, a range from 0 to 1 says so."""
        ends = [end for end in (self.low, self.high) if isinstance(end, int | float) and 0 <= end <= 1]
        return self.unit == "fraction" if self.unit else self.type == "boolean" or len(ends) == 2


class Duplicates(Record):
    identical: int = 0
    """Rows that repeat an earlier row."""
    apart_from_id: int = 0
    """Further rows that do so but for `id_column`."""
    id_column: str | None = None
    is_lower_bound: bool = False
    """There were too many suspects to compare them all."""


class Profile(Record):
    rows: int
    columns: tuple[Column, ...]
    duplicates: Duplicates = Duplicates()
    head: tuple[tuple[Value, ...], ...]
    """The first rows. Dates are ISO strings."""
    head_formats: tuple[tuple[str, ...], ...] = ()
    """For the top left of a workbook's table, each cell's number format in Excel's notation."""
