"""A pin: the code behind an answer, and what that code needs of its tables. It refers to no stored file."""

import hashlib
import re
from collections.abc import Sequence
from datetime import date

from bot.channel.channel import Channel
from bot.code.comparing import only_compares
from bot.errors import ThreadsheetError
from bot.messages import Place, Step
from bot.notices.notice import Notice
from bot.record import Derived, Record
from bot.store.interface import Entry
from bot.store.records import Records
from bot.tables.measures import ColumnType
from bot.tables.table import Query
from bot.text import markdown
from bot.text.shortening import clip

MAX_NAME = 50
_MAX_LIST, _MAX_PIECES_IN_NAME = 2000, 15


class Filter(Record):
    """A value that the code names, and that a column held when it was pinned."""

    column: str
    value: str | int
    is_part: bool = False
    """It was found within a text, in any case, or as the year of a date."""


class Input(Record):
    """A table that the code reads, as it was when it was pinned."""

    name: str
    export: str
    file_name: str
    sheet: str | None
    upload: int
    """The same for the inputs that came in one file."""
    rows: int
    columns: dict[str, ColumnType]
    needs: dict[str, ColumnType | None]
    """The columns that the code names. An empty one has no type to keep to."""
    filled: tuple[str, ...] = ()
    """Those of them that had no blank."""
    filters: tuple[Filter, ...] = ()
    is_saved: bool = False
    """Code made it, and nobody uploaded it."""
    feed: str = ""
    """The link or query that it came from, which each run fetches again."""
    query: Query | None = None
    typed_dates: tuple[str, ...] = ()
    """The dates that are typed into the code which makes a saved table."""
    days_before: int = 0
    """How much older it is than its export's last input, where they are not neighbours, as with the year before."""
    made_from: tuple[int, ...] = ()
    """For a saved table, the places of the inputs that it is made from, where the pin reads other issues too."""


class PinnedCell(Record):
    code: str
    tables: dict[str, int]
    """The variables that the code names, each with the place of its table among the pin's inputs."""
    grids: tuple[str, ...] = ()
    """Those of the variables that hold the bare cells of their table's sheet."""
    files: dict[str, int] = {}
    """The names by which the code opens uploads, each with the place of its table among the inputs."""
    is_shown: bool
    """False for a cell that only prepares what the others use."""
    by_rule: bool = False


class Answered(Record):
    place: Place
    question_id: str


class Pin(Derived):
    name: str
    question: str
    answer: Answered | None = None
    """The turn that it was made of."""
    author: str
    author_name: str = ""
    pinned_on: date
    cells: tuple[PinnedCell, ...]
    inputs: tuple[Input, ...]
    """Oldest first."""
    seed: int = 0
    cautions: tuple[Notice, ...] = ()
    """What in the code may go out of date. Every run repeats them."""

    @property
    def key(self) -> str:
        return key_of(self.name)

    @property
    def code(self) -> str:
        return "\n".join(cell.code for cell in self.cells)

    @property
    def series(self) -> dict[str, list[Input]]:
        """The inputs of each export, oldest first. Most have one, and a comparison of two weeks has two."""
        return {
            export: [one for one in self.inputs if one.export == export]
            for export in dict.fromkeys(one.export for one in self.inputs)
        }

    @property
    def may_add_issues(self) -> bool:
        """Whether the code may add up or stack several issues of an export, as a running total by hand does."""

        def issues(cell: PinnedCell, export: str) -> dict[str, int]:
            named = (cell.tables | cell.files).items()
            behind = ((name, one) for name, at in named for one in (at, *self.inputs[at].made_from))
            return {name: one for name, one in behind if self.inputs[one].export == export}

        several = (export for export, series in self.series.items() if series[1:])
        return not all(only_compares((cell.code, issues(cell, export)) for cell in self.cells) for export in several)


def pin_records(channel: Channel) -> Records[Pin]:
    return channel.records("pins", Pin)


async def commit_if_pinned(channel: Channel, key: str, pin: Pin | None, writes: Sequence[Entry]) -> bool:
    """Makes the writes unless the key has come to hold another pin, or none, since it was read."""
    stored, as_read = await pin_records(channel).read(key)
    return stored == pin and await channel.store.commit(writes, expect=[as_read])


def is_own_code(step: Step) -> bool:
    """Whether the step is a cell that was written for the question, and worked."""
    return step.ok and step.cell is not None and step.kind == "code"


def tidy_name(text: str) -> str:
    return " ".join(text.replace("`", "").replace("*", "").split()).strip("\"'“”.?!,: ")


def key_of(name: str) -> str:
    return tidy_name(name).casefold()


async def find_pin(channel: Channel, text: str) -> tuple[Pin, str]:
    """The pin whose name the text starts with, and the rest of the text."""
    pins = await pin_records(channel).all()
    words = text.split()
    for length in range(min(len(words), MAX_NAME), 0, -1):
        if pin := pins.get(key_of(" ".join(words[:length]))):
            return pin, " ".join(words[length:])
    if not words and len(pins) == 1:
        return next(iter(pins.values())), ""
    raise no_such_pin(text, sorted(pin.name for pin in pins.values()))


async def find_pins(channel: Channel, text: str) -> tuple[list[Pin], list[str]]:
    """The pins in a list such as "weekly, costs and margins", and the items of it that name none."""
    pins = await pin_records(channel).all()
    # Items and their separators alternate. A pin's own name may have a comma or an "and".
    pieces, found, unknown = re.split(r"(, ?and |[,;&]| and )", " ".join(text.split())[:_MAX_LIST]), {}, []
    while pieces:
        ends = range(min(len(pieces), _MAX_PIECES_IN_NAME), 0, -1)
        end = next((end for end in ends if end % 2 and key_of("".join(pieces[:end])) in pins), 1)
        if pin := pins.get(key_of("".join(pieces[:end]))):
            found[pin.key] = pin
        elif pieces[0].strip():
            unknown.append(pieces[0].strip())
        pieces = pieces[end + 1 :]
    return list(found.values()), unknown


def no_such_pin(text: str, names: list[str]) -> ThreadsheetError:
    if not names:
        return ThreadsheetError("This channel has no pins yet. Ask a question, then say `pin: NAME` in its thread.")
    opening = f"There is no pin {markdown.code(clip(text, 80))} here." if text else "Name a pin."
    return ThreadsheetError(f"{opening} This channel has {', '.join(map(markdown.code, names[:20]))}.")


def digest_of(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]
