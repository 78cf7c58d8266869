"""What reading a file gives: its tables, or the reason that there are none."""

from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

import pyarrow as pa

from bot.notices.notice import Notice
from bot.tables.aside import Aside
from bot.tables.choices import NO_CHOICES, Choices

MAX_COLUMNS = 5000
MAX_TABLES = 200
MAX_UNPACKED_MB: ContextVar[float] = ContextVar("max_unpacked_mb", default=3072)
COUNTRY: ContextVar[str] = ContextVar("country", default="")
"""The team's, as two letters. It is the hint for a text's encoding."""

DAMAGED = "it is damaged or cut short. Save it again and upload the new copy."
PROTECTED = "it is password-protected. Save a copy without the password and upload that."


class Unreadable(Exception):
    """Its text completes "I couldn't read this file: …"."""


class Prose(Unreadable):
    """The file is text to be read, and not a table."""

    def __init__(self, text: str) -> None:
        super().__init__("it is prose, not a table. Upload the data as CSV or xlsx, with a header row.")
        self.text = text


class Pictures(Unreadable):
    """The file is a screenshot or a scan, which only a vision model can read. `render` gives each page as a PNG."""

    def __init__(self, count: int, render: Callable[[], Iterator[bytes]]) -> None:
        super().__init__(
            "it is a picture or a scan, which I read only in a chat, with THREADSHEET_VISION_MODEL set. "
            "Upload the table as CSV or xlsx."
        )
        self.count, self.render = count, render


@dataclass(frozen=True)
class Sheet:
    data: pa.Table
    name: str | None = None
    notices: tuple[Notice, ...] = ()
    header_key: str = ""
    choices: Choices = NO_CHOICES
    asides: tuple[Aside, ...] = ()
    form: tuple[str, ...] = ()
    document: str = ""
    parts: tuple[str, ...] = ()
    head_formats: tuple[tuple[str, ...], ...] = ()
    proved: Choices = NO_CHOICES
    """These six are described at `Reading`."""
    set_aside: pa.Table | None = None
    """Every cell and line that is not in `data`, in the form of `stored.SET_ASIDE`."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By column, as `Column.unit` has them."""
    is_file: bool = False
    """It is all that one file of an archive holds."""


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"it has more than the limit of {MAX_COLUMNS:,} columns. Upload only those that you need.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_MB.get() * 2**20:
        limit = f"{MAX_UNPACKED_MB.get():,g} MB (THREADSHEET_MAX_UNPACKED_MB)"
        raise Unreadable(f"it unpacks to more than the limit of {limit}. Upload a part of it.")
