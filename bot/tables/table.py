"""What is recorded about a table: where it came from, where its data is, and its profile."""

from datetime import date
from typing import Any, Literal

from pydantic import Field, model_validator

from bot.record import Record
from bot.tables.aside import Aside
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.measures import Profile
from bot.text.shortening import counted


class _Origin(Record):
    id: str
    """The same for all tables of one file. For an upload it is the platform's id of the file."""
    file_name: str
    post_id: str = ""
    """The platform's id of the message that brought it."""
    author: str
    at: float
    day: date


class Upload(_Origin):
    """Someone attached or pasted it."""

    kind: Literal["upload"] = "upload"


class Saved(_Origin):
    """A thread's code made it."""

    kind: Literal["saved"] = "saved"
    made_from: tuple[str, ...]
    """The tables that went into it, in words."""


class SheetCells(_Origin):
    """It holds the bare cells of an uploaded sheet, beside the table that was read from them."""

    kind: Literal["cells"] = "cells"


class Fetched(_Origin):
    """It can be fetched again. Each fetch that differs has an id of its own."""

    feed: str
    """The same for every fetch of one link, or of one query."""
    clock: str
    """The time of day of the fetch, with its zone."""


class Linked(Fetched):
    """It came from a Google Sheet, or from a file at an address. It counts as an upload."""

    kind: Literal["link"] = "link"
    linked_at: float
    """When someone brought the link. A refresh does not make it the channel's newest upload."""


class Query(Record):
    source: str
    """The operator's name for the database."""
    sql: str


class Queried(Fetched):
    """It is the result of a query on a database. It counts as a saved table."""

    kind: Literal["query"] = "query"
    query: Query


Origin = Upload | Saved | SheetCells | Linked | Queried


class Data(Record):
    """The digests of a table's files. Only `bot.channel.tables` opens them."""

    arrow: str
    original: str
    """The bytes that the table was read from."""
    unmasked: str = ""
    """Where values are hidden, `arrow` has their tokens, and this is the data as it was read."""

    @property
    def as_read(self) -> str:
        return self.unmasked or self.arrow


class Reading(Profile):
    """One table as it was read from a file."""

    sheet: str | None = None
    notices: tuple[str, ...] = ()
    choices: Choices = NO_CHOICES
    """What people had said about how to read it."""
    header_key: str = ""
    """Stands for its header as the file spells it, by which those choices reach later files."""
    asides: tuple[Aside, ...] = ()
    """Its titles, notes, headings and the labels of its totals."""
    form: tuple[str, ...] = ()
    """For the first table of a small sheet that is no list, each row: its first cell's address, then its cells."""
    document: str = ""
    """How it was got out of a PDF, a Word file or a picture, in words. Empty for a format that has cells."""
    parts: tuple[str, ...] = ()
    """The sheets or files that it stacks."""
    is_large: bool = False
    """It would not fit in a cell as a DataFrame. Its data is Parquet, which only `sql` reads there."""


class Table(Reading):
    """One version of a channel's table. It never changes, except that values in it may be hidden."""

    id: str = ""
    """Set when the table is stored, as is its version."""
    name: str
    """The variable that holds it in code, made from the file's name and the sheet."""
    version: int = 0
    position: int = 0
    """Its place among the tables of its file."""
    origin: Origin = Field(discriminator="kind")
    data: Data
    made_under: tuple[str, ...] = ()
    """For a table that a model made, the ids of the masks that were in force. It saw none of their values."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Format 1 has the fields of the origin and the data among the table's own."""
        if not isinstance(stored, dict) or "origin" in stored:
            return stored
        kind = "saved" if stored["derived_from"] else "cells" if stored["position"] >= 10_000 else "upload"
        renamed = {"id": "upload_id", "at": "uploaded_at", "day": "uploaded_on", "made_from": "derived_from"}
        origin = stored | {"kind": kind} | {new: stored[old] for new, old in renamed.items()}
        return stored | {"origin": origin, "data": stored}

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def is_saved(self) -> bool:
        """Code or a query made it, so it never stands in for an upload."""
        return isinstance(self.origin, Saved | Queried)

    @property
    def feed(self) -> str:
        """Empty unless the table can be fetched again."""
        return self.origin.feed if isinstance(self.origin, Fetched) else ""

    @property
    def label(self) -> str:
        """What people know it by: its file's name, or its own if a query made it."""
        return self.name if isinstance(self.origin, Queried) else self.origin.file_name

    @property
    def arrival(self) -> str:
        """How and when it came, as in "uploaded 2025-03-01"."""
        origin = self.origin
        return f"fetched {origin.day} {origin.clock}" if isinstance(origin, Fetched) else f"uploaded {origin.day}"

    @property
    def is_grid(self) -> bool:
        return isinstance(self.origin, SheetCells)

    @property
    def grid_name(self) -> str:
        """The name of the table, from the same upload, that holds the bare cells of this one's sheet."""
        return f"{self.name}_cells"

    @property
    def source(self) -> str:
        """Where an answer came from, in a form that a colleague can check."""
        origin, rows = self.origin, counted(self.rows, "row")
        if isinstance(origin, Saved):
            return f"{self.name}, derived from {' and '.join(origin.made_from)}, saved {origin.day}, {rows}"
        if isinstance(origin, Queried):
            return f"{self.name}, from a query on {origin.query.source}, {self.arrival}, {rows}"
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        return f"{origin.file_name}{sheet}, {self.arrival}, {rows}"
