"""What reading a file gives: its tables, or the reason that there are none."""

from dataclasses import dataclass

import pyarrow as pa

from bot.tables.choices import NO_CHOICES, Choices

MAX_COLUMNS = 5000
MAX_TABLES = 200
MAX_UNPACKED_BYTES = 2**30

DAMAGED = "it is damaged or cut short. Save it again and upload the new copy."
PROTECTED = "it is password-protected. Save a copy without the password and upload that."


class Unreadable(Exception):
    """Its text completes "I couldn't read this file: …"."""


@dataclass(frozen=True)
class Sheet:
    data: pa.Table
    name: str | None = None
    notices: tuple[str, ...] = ()
    header_key: str = ""
    choices: Choices = NO_CHOICES


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"it has more than the limit of {MAX_COLUMNS:,} columns. Upload only those that you need.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Unreadable("it unpacks to more than the limit of 1 GB. Upload a part of it.")
