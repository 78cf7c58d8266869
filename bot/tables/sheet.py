"""What reading a file gives: its tables, or the reason that there are none."""

from dataclasses import dataclass, field

import pyarrow as pa

from bot.tables.choices import Choices

MAX_COLUMNS = 5000
MAX_TABLES = 200
MAX_UNPACKED_BYTES = 2**30


class Unreadable(Exception):
    """Its text completes "I couldn't read this file: …"."""


@dataclass(frozen=True)
class Sheet:
    data: pa.Table
    name: str | None = None
    notices: tuple[str, ...] = ()
    header_key: str = ""
    choices: Choices = field(default_factory=Choices)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"it has more than the limit of {MAX_COLUMNS:,} columns. Upload only those that you need.")
