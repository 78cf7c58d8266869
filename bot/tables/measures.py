"""What `profile.py` measures in a table."""

from typing import Literal

from bot.record import Record

Value = bool | int | float | str | None
ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "text"]


class Column(Record):
    name: str
    type: ColumnType
    missing: int


class Profile(Record):
    rows: int
    columns: tuple[Column, ...]
    head: tuple[tuple[Value, ...], ...]
    """The first rows. Dates are ISO strings."""
