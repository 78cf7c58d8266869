"""What is recorded about a table: where it came from, where its data is, and its profile."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import Field

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.record import Derived, Record
from bot.tables.aside import Aside
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.measures import ColumnType, Profile
from bot.text.shortening import counted

_BY_A_MODEL = "labelled by a language model"


class _Origin(Derived):
    id: str
    """The same for all tables of one file. For an upload it is the platform's id of the file."""
    file_name: str
    post_id: str = ""
    """The platform's id of the message that brought it."""
    author: str
    at: float
    day: date
    is_unasked: bool = False
    """It was posted for people, with no word to the bot."""


class Upload(_Origin):
    """Someone attached or pasted it."""

    kind: Literal["upload"] = "upload"
    asked_in: str = ""
    """On a platform whose threads are channels, the one in which it was read. Empty if its post may not be there."""


class Damage(Record):
    """How a file's rows are damaged, which says where a hidden column's value may stand in another column."""

    kinds: frozenset[NoticeKind]
    columns: tuple[str, ...]
    extra: tuple[str, ...]
    """Its last columns, which only rows with too many cells have filled."""


class Parent(Record):
    """A table that went into a saved one. It may have been removed since."""

    id: str
    name: str
    file_name: str = ""
    """Empty for a table that was saved too."""
    sheet: str | None = None
    day: date | None = None
    export: str = ""
    label: str = ""
    """In a collection, what its rows have in the column that names their file."""
    damage: Damage | None = None
    """In a collection, that of the rows with its label."""
    has_labels: bool = False
    """A language model chose some of its values."""

    @classmethod
    def of(cls, table: "Table") -> "Parent":
        if isinstance(origin := table.origin, Saved):
            return cls(id=table.id, name=table.name, export=table.export, has_labels=origin.has_labels)
        about = {"file_name": origin.file_name, "sheet": table.sheet, "day": origin.day}
        return cls(id=table.id, name=table.name, export=table.export, **about)

    def __str__(self) -> str:
        if not self.file_name:
            return f"{self.name}, in part {_BY_A_MODEL}" if self.has_labels else self.name
        return f"{self.file_name}{f', sheet {self.sheet}' if self.sheet else ''} of {self.day}"


class Making(Record):
    """One cell of the code that made a saved table."""

    code: str
    tables: dict[str, str]
    files: dict[str, str] = {}
    """The variables that it names and the uploads that it opens, each with the id of a parent."""
    seed: int = 0
    today: date | None = None
    """The day on which it ran, which may be before the table was saved."""


class Saved(_Origin):
    """A thread's code made it."""

    kind: Literal["saved", "collection"] = "saved"
    parents: tuple[Parent, ...]
    label_column: str = ""
    """The column whose values a language model chose, if there is one."""
    making: tuple[Making, ...] = ()
    """The code that makes it again from its parents' next issues. Empty for a table that stays as it is."""
    snapshot_code: str = ""
    """The code that made a table which stays as it is. Hiding finds there what each column was worked out from."""
    typed: tuple[str, ...] = ()
    """The dates and copied values in that code which no person asked for, and which the model says are to stay."""
    written_under: tuple[str, ...] | None = None
    """For a table that was made again, the `made_under` of the version for which its code was written."""
    ran_under: tuple[str, ...] = ()
    """The ids of the columns that were hidden when its code last ran, if that was given any tokens."""
    issues: tuple[str, ...] = ()
    """For a collection, the ids of its export's current issues, in order. Its parents are those that gave it rows."""
    rule: str = ""
    """For a collection, a digest of all else that its rows depend on."""
    is_as_read: bool = False
    """For a collection, it was put together from the values behind any tokens, and so is hidden as a file is."""

    @property
    def code(self) -> str:
        return "\n".join(cell.code for cell in self.making) or self.snapshot_code

    @property
    def has_labels(self) -> bool:
        return bool(self.label_column) or any(parent.has_labels for parent in self.parents)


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
    tab: str | None = None
    """The name of the tab that the address points at, or "" if Google did not say."""

    def points_at(self, sheet: str | None) -> bool:
        """Whether the tab is this sheet, whose name an export cuts to 31 characters, less signs that Excel bars."""
        tab, sheet = self.tab or "", sheet or ""
        whole, kept = ("".join(one for one in name if one not in "\\/?*[]:_ '") for name in (tab, sheet))
        return bool(kept) and (whole == kept or (len(tab) > 31 and len(sheet) > 25 and whole.startswith(kept)))

    def points_at_one(self, sheets: Sequence[str]) -> bool:
        """Whether the tab is just one of the sheets. Names that are cut alike get a counter, which no address has."""
        is_cut = len(self.tab or "") > 31
        twins = {one for one in sheets if is_cut and self.points_at(re.sub(r"(?<!\d)\(?\d\)?$", "", one))}
        meant = set(filter(self.points_at, sheets))
        return len(meant) == 1 and twins <= meant


class Query(Record):
    source: str
    """The operator's name for the database."""
    sql: str


class Queried(Fetched):
    """It is the result of a query on a database. It counts as a saved table."""

    kind: Literal["query"] = "query"
    query: Query
    personal_sources: dict[str, str] = {}
    """For a column of the result, the database's column that it shows, where that one's name says it is personal."""


Origin = Upload | Saved | SheetCells | Linked | Queried


class Data(Record):
    """The digests of a table's files. Only `bot.channel.tables` opens them."""

    arrow: str
    original: str
    """The bytes that the table was read from."""
    unhidden: str = ""
    """Where values are hidden, `arrow` has their tokens, and this is the data as it was read."""
    parts: tuple[str, ...] = ()
    """The files of a long collection as it was read, which its versions share. `as_read` then names no file."""

    @property
    def as_read(self) -> str:
        return self.unhidden or self.arrow

    @property
    def files(self) -> tuple[str, ...]:
        """Those that hold the rows, in order."""
        return self.parts if self.parts and not self.unhidden else (self.arrow,)


class Settled(Record):
    """What an export's issues have shown of one column. It has no value of it, so hiding leaves it as it is."""

    name: str
    other_names: tuple[str, ...] = ()
    """Those that its rows, or a person, have shown it to have in some files."""
    type: ColumnType | None = None
    """None until it has had a value."""
    unit: str = ""
    scale: str = ""
    """That which its file's title states for numbers, such as "thousands"."""
    is_duration: bool = False
    is_code: bool = False
    """It is text, even in a file where it is all digits."""
    width: int = 0
    """The length to which leading zeros bring its codes."""
    is_fraction: bool = False
    """Its numbers were from -1 to 1."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.other_names


class Renaming(Record):
    """Columns that came as others went, so that any of them may be any of those. It has marks in place of names."""

    came: tuple[str, ...]
    went: tuple[str, ...]

    @property
    def sides(self) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
        """Each side with the other, since hiding follows a renaming both ways."""
        return [(self.came, self.went), (self.went, self.came)]


class Reading(Profile):
    """One table as it was read from a file."""

    sheet: str | None = None
    notices: tuple[Notice, ...] = ()
    choices: Choices = NO_CHOICES
    """What people had said about how to read it."""
    proved: Choices = NO_CHOICES
    """The order of dates and the decimal mark that its cells prove, or else that its export's earlier issues did."""
    settled: tuple[Settled, ...] = ()
    """For an issue, its own columns and then those that only earlier issues had."""
    renamings: tuple[Renaming, ...] = ()
    """For an issue, its export's latest, so that a column can be hidden after the issues before it have gone."""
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


class Issue(Record):
    """A table's place in its export: the files that are one report, at different times."""

    export: str
    family: str = ""
    """The words of its file's name, without dates and copy marks."""
    period: str = ""
    """Orders the issues: the first day that its name stands for, or else that of the newest issue when it came."""
    is_dated: bool = False
    """Its own name gave the period."""
    months: int = 0
    """How long that period is, if it is a month or longer."""
    since: str = ""
    """The first day that its name covers, where that is a range or a figure to date."""
    is_year_on: bool = False
    """The period is a year after what its name says, as a person has shown that of `FY2026 January` to be."""
    has_short_year: bool = False
    """The 26 of its `Nov-26` has been shown to be a year, and no day."""
    corrects: str = ""
    """For a correction, the id of the upload whose period it has. It counts only where its name has no date."""
    first_at: float = 0
    """For a file that comes again after its correction, when it first came. It keeps that place."""
    confirmed_at: float = 0
    """When a person last said that it is the newest."""
    outlived: str = ""
    """The period of the issue after it, if that came first and has expired. It never answers in that one's place."""


def saved_export(name: str) -> str:
    """The export of a saved table or a collection of that name."""
    return f"saved:{name}"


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
    issue: Issue | None = None
    """None for a table that code made. The bare cells of a sheet have that of its table."""
    made_under: tuple[str, ...] = ()
    """For a table that a model made, the ids of the columns that were hidden then. It saw none of their values."""

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}" + (f"@{self.origin.visitor}" if self.origin.visitor else "")

    @property
    def line(self) -> tuple[str, str]:
        """A key that versions share if they succeed each other. A visitor's never succeed the channel's."""
        return self.name, self.origin.visitor

    @property
    def export(self) -> str:
        """The same for every table that takes this one's place. A saved table's issues are its versions."""
        return self.issue.export if self.issue else saved_export(self.name)

    @property
    def order(self) -> tuple[str, float, int, str, int]:
        """A sort key for the issues of an export. Of the files in one post, part 9 comes before part 10."""
        period, at = (self.issue.period, self.issue.first_at) if self.issue else ("", 0)
        return period, at or self.origin.at, len(self.name), self.name, self.version

    @property
    def is_collection(self) -> bool:
        return self.origin.kind == "collection"

    @property
    def is_renewed(self) -> bool:
        """Whether the bot makes its versions unasked, so that there may be thousands."""
        return bool(self.origin.making) if self.origin.kind == "saved" else self.origin.kind != "upload"

    @property
    def is_saved(self) -> bool:
        """Whether code or a query made it, so that it never stands in for an upload."""
        return self.origin.kind in ("saved", "collection", "query")

    @property
    def feed(self) -> str:
        """The key of the link or query that gave it. Empty unless the table can be fetched again."""
        return self.origin.feed if self.origin.kind == "link" or self.origin.kind == "query" else ""

    @property
    def label(self) -> str:
        """What people know it by: its file's name, or its own if code or a query made it."""
        return self.name if self.is_saved else self.origin.file_name

    @property
    def arrival(self) -> str:
        """How and when it came, as in "uploaded 2025-03-01"."""
        origin = self.origin
        return f"fetched {origin.day} {origin.clock}" if isinstance(origin, Fetched) else f"uploaded {origin.day}"

    def is_pasted_in(self, post_id: str) -> bool:
        """Whether it was pasted into this post. Pasted cells have no id of their own, so theirs extends the post's."""
        return isinstance(self.origin, Upload) and self.origin.id.startswith((f"{post_id}/", f"{post_id}+"))

    @property
    def is_grid(self) -> bool:
        return self.origin.kind == "cells"

    @property
    def grid_name(self) -> str:
        """The name of the table, from the same upload, that holds the bare cells of this one's sheet."""
        return f"{self.name}_cells"

    @property
    def source(self) -> str:
        """Where an answer came from, in a form that a colleague can check."""
        origin, rows = self.origin, counted(self.rows, "row")
        if isinstance(origin, Saved) and self.is_collection:
            ends = " to ".join(dict.fromkeys(map(str, origin.parents[:1] + origin.parents[-1:])))
            return f"{self.name}, collected from {counted(len(origin.parents), 'file')}, {ends}, {rows}"
        if isinstance(origin, Saved):
            parents = " and ".join(dict.fromkeys(map(str, origin.parents))) or "values written in code"
            labels = f", with {origin.label_column} {_BY_A_MODEL}" if origin.label_column else ""
            return f"{self.name}, derived from {parents}{labels}, saved {origin.day}, {rows}"
        if isinstance(origin, Queried):
            return f"{self.name}, from a query on {origin.query.source}, {self.arrival}, {rows}"
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        return f"{origin.file_name}{sheet}, {self.arrival}, {rows}"
