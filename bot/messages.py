"""What goes into a turn and what comes out, and the protocols that a platform implements."""

import hashlib
from collections.abc import Awaitable, Callable
from datetime import date
from typing import Any, Literal, Protocol
from urllib.parse import quote

from pydantic import JsonValue, model_validator

from bot.blob import Blob
from bot.record import Record, Value
from bot.text.shortening import keep_ends

Status = Literal["answered", "refused", "stopped", "failed"]

MAX_ATTACHED = 10
"""Charts and files in one answer."""
MAX_TABLE_ROWS = 30
"""Rows of a table in an answer's text. A longer one goes into a file."""
THREAD_RECEIPT = "thread"
"""The receipt by which a platform names the thread under a scheduled post."""


def _key(*parts: str) -> str:
    return ":".join(quote(part, safe="") for part in parts)


class Place(Record):
    platform: str
    workspace: str
    channel: str
    thread: str
    parent: str = ""
    """Where a Discord private thread, which is a channel of its own, was opened. Only the allow-list reads it."""

    @property
    def channel_key(self) -> str:
        return _key(self.platform, self.workspace, self.channel)

    @property
    def thread_key(self) -> str:
        return _key(self.platform, self.workspace, self.channel, self.thread)


class Author(Record):
    id: str
    name: str = ""
    is_admin: bool = False
    manages_workspace: bool | None = None
    """Whether they are an admin of the whole workspace. None where the platform has only one kind of admin."""

    @property
    def is_workspace_admin(self) -> bool:
        return self.is_admin if self.manages_workspace is None else self.manages_workspace


class Attachment(Record):
    """A file on the platform. `Replies.download` gets its bytes."""

    id: str
    name: str
    size: int | None = None
    url: str = ""
    post_id: str = ""
    """The earlier post that carries it, where the question only points at that post."""
    text: str = ""
    """Cells that were pasted, as CSV. There is then nothing to download."""
    link: str = ""
    """The address of the Google Sheet that it stands for. The core fetches that, and the platform gives nothing."""
    problem: str = ""
    """Why the platform will not give it, as the end of a sentence that starts "I couldn't read NAME:"."""


class Remark(Record):
    """A post in the discussion around a question. It names people as `<@ID>`."""

    id: str
    author: str
    text: str
    at: float


class Question(Record):
    id: str
    """The post's id, unique in its channel. Every delivery of one post has the same id."""
    place: Place
    author: Author
    text: str
    asked_at: float
    """The platform's timestamp, in seconds since 1970. It orders a thread's questions."""
    files: tuple[Attachment, ...] = ()
    caveats: tuple[str, ...] = ()
    """Notices about data that the asker may mean, and that the platform could not look at."""
    is_direct: bool = False
    """Asked in a direct message."""
    is_unasked: bool = False
    """Its files were posted for people, with no word to the bot. They are stored, and no row of them is shown."""
    is_scheduled: bool = False
    """Asked by a schedule. There is no post to reply to, so the answer goes into the channel itself."""
    may_gain_files: bool = False
    """Another copy of this post may be on its way, with files that this one lacks."""
    reply_to: dict[str, str] = {}
    """Whatever else the platform needs in order to reply. The core only stores it."""
    is_queued: bool = True
    """False where the asker waits for the turn, as in a terminal. Nothing can be posted there later."""
    can_press: bool = True
    """False where nobody can take up an offer, as in an evaluation."""
    joins_discussion: bool = False
    """People have posted above it what the bot has not heard. `ReadsDiscussion` gets that when the turn needs it."""
    about: Remark | None = None
    """The post that it was asked about, which the platform may not show again. A stored turn is without it."""

    @property
    def turn_id(self) -> str:
        """An id that is the same in every process, and so ties the turn's log lines to its audit record."""
        return hashlib.sha256(f"{self.place.channel_key} {self.id}".encode()).hexdigest()[:16]


class File(Record):
    """A file that code saved, kept in the channel's files."""

    name: str
    digest: str


class Chart(File):
    alt: str


class Result(Record):
    """The value of a cell's last expression as a grid. A single value has no column names."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    """The first rows."""
    total_rows: int


class Cell(Record):
    """All that is needed to run a piece of code again."""

    id: str
    code: str
    tables: dict[str, str]
    """The variables that the code names, each with the id of the table version behind it."""
    files: dict[str, str] = {}
    """The uploads that the code opens by name, each with the id of a table that was read from it."""
    queries: tuple[str, ...] = ()
    """The SQL from which a database made any of its tables. A number that was typed there is no result."""
    today: date
    seed: int = 0
    """Where the thread's random numbers start. Only its first cell's counts."""
    by_rule: bool = False
    """The built-in planner wrote it, so it may run where there is no jail."""
    printed: str = ""
    """A digest of the first run's output, by which a rebuild notices a different result."""
    made: str = ""
    """The same for its charts, files and frames."""

    @property
    def table_ids(self) -> list[str]:
        return list(dict.fromkeys([*self.tables.values(), *self.files.values()]))


class Step(Record):
    """One use of a tool. The trace, the model's history, the number check, pins and export all read these."""

    kind: Literal["code", "preparation", "calculation", "lookup", "proposal"] = "lookup"
    """`code` is a cell that was written for the question, and `preparation` one that a tool ran for its own ends.

    A `proposal` only offers a command, and is no part of the working.
    """
    reason: str = ""
    tool: str = ""
    input: str = ""
    output: str = ""
    """What the tool returned or the code printed, and the error if it failed."""
    remarks: tuple[str, ...] = ()
    """What the model is told beside the output. They prove no number."""
    ok: bool = True
    seconds: float = 0
    arguments: dict[str, object] = {}
    charts: tuple[Chart, ...] = ()
    files: tuple[File, ...] = ()
    tables: tuple[str, ...] = ()
    """Ids of the table versions that it read."""
    changed: tuple[str, ...] = ()
    """The table variables that no longer held their table after it."""
    notices: tuple[str, ...] = ()
    """For the people who asked, as well as for the model."""
    result: Result | None = None
    parts: tuple[str | Result, ...] = ()
    """The output again, with each frame that was printed as a grid. Empty if it printed none."""
    cell: Cell | None = None
    query: str = ""
    """The SQL that a database ran for it. Its cell, if it has one, only shows the result."""
    is_hearsay: bool = False
    """Its output is only another model's say-so, which proves no number."""
    is_inner: bool = False
    """Taken by a sub-agent: in the trace, but not in the model's history, and not counted towards the step limit."""
    starts_clean: bool = False
    """The variables of earlier cells could not be rebuilt, and are gone from this step on."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Format 1 has no kinds, and tells steps apart by their tool."""
        if not isinstance(stored, dict) or "kind" in stored:
            return stored
        kinds = {"python_repl": "code", "calculator": "calculation"}
        return stored | {"kind": kinds.get(stored.get("tool", ""), "preparation" if stored.get("cell") else "lookup")}

    @property
    def observation(self) -> str:
        """The step's outcome as the model sees it."""
        lines = [*(f"[{notice}]" for notice in self.notices), self.output, *(f"[{one}]" for one in self.remarks)]
        return keep_ends("\n".join(filter(None, lines)))


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0


class Offer(Record):
    """A button. Pressing it says `text` in the thread on the presser's behalf."""

    label: str
    text: str
    is_proposal: bool = False
    """The model wrote the text, so a platform must show all of it beside the button."""
    after: str = ""
    """The proposal that makes the pin which this one needs. A press runs that first, unless the pin exists."""


class Answer(Record):
    status: Status = "answered"
    text: str
    """Markdown. It may hold anything from a table or a model, so a platform must escape it."""
    steps: tuple[Step, ...] = ()
    charts: tuple[Chart, ...] = ()
    files: tuple[File, ...] = ()
    sources: tuple[str, ...] = ()
    """For each table behind the answer: file, sheet, upload date and rows."""
    unverified: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    """Those of the notices that go behind a button."""
    offers: tuple[Offer, ...] = ()
    mentions_asker: bool = False
    """The post pings the question's author, as an alert does. No text can ping anyone."""
    is_silent: bool = False
    """A scheduled turn had nothing to say. It is neither posted nor kept in a thread."""
    value: JsonValue = None
    """The final value alone, where it is known exactly. An evaluation scores it."""
    changes: tuple[str, ...] = ()
    """What the turn added to the channel or removed from it, for the audit record. Names only, no contents."""
    usage: Usage = Usage()
    seconds: float = 0

    @property
    def working(self) -> tuple[Step, ...]:
        """The steps that people are shown."""
        return tuple(step for step in self.steps if step.kind != "proposal")


ReadFile = Callable[[File], Awaitable[bytes]]


class Replies(Protocol):
    """A platform's side of one question."""

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        """Fills `target`. Raises UnreadableFile. May stop once it has more than `max_bytes`."""

    def show_progress(self, text: str) -> None:
        """Says what is happening now. Must return at once."""

    def show_step(self, step: Step) -> None:
        """Adds a finished step to the trace. Must return at once."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        """Posts the answer. After an exception it may be called again, here or on a new object."""

    async def close(self) -> None:
        """Ends any background work. Always called, whether or not an answer was delivered."""


class Receipts(Protocol):
    """What has already been posted for one question, so that a second delivery posts only the rest."""

    async def get(self, part: str) -> str | None: ...

    async def put(self, part: str, message_id: str) -> None: ...


class Platform(Protocol):
    """The sending half of a platform. A worker has it even where no events are taken."""

    def replies(self, question: Question, receipts: Receipts) -> Replies: ...
