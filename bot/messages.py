"""What goes into a turn and what comes out."""

import hashlib
from datetime import date
from typing import Literal
from urllib.parse import quote, unquote

from pydantic import Field, JsonValue

from bot.notices.notice import Notice, gravest_first
from bot.notices.wording import for_model
from bot.record import Record, Value
from bot.text.shortening import keep_ends

Status = Literal["answered", "refused", "stopped", "failed"]

MAX_ATTACHED = 10
"""Charts and files in one answer."""
MAX_TABLE_ROWS = 30
"""Rows of a table in an answer's text. A longer one goes into a file."""
_SHOWN_WARNINGS = 5


def _key(*parts: str) -> str:
    return ":".join(quote(part, safe="") for part in parts)


class Place(Record):
    platform: str
    workspace: str
    channel: str
    thread: str
    parent: str = ""
    """Where a Discord private thread, which is a channel of its own, was opened. Only the allow-list reads it."""
    is_own: bool | None = None
    """Where anyone can add the bot, whether it is the operator's server, or a direct message with a member of one."""
    visitor: str = ""
    """For a thread that the channel does not see, whose it is: the key of a direct message, or an agent's name."""

    @classmethod
    def of_channel(cls, channel_key: str, thread: str = "") -> "Place":
        platform, workspace, channel = map(unquote, channel_key.split(":"))
        return cls(platform=platform, workspace=workspace, channel=channel, thread=thread)

    @property
    def channel_key(self) -> str:
        return _key(self.platform, self.workspace, self.channel)

    @property
    def thread_key(self) -> str:
        return _key(self.platform, self.workspace, self.channel, self.thread)

    def visited_by(self, visitor: str, thread: str) -> "Place":
        """That visitor's own thread in this channel."""
        return self.model_copy(update={"visitor": visitor, "thread": f"{visitor}/{thread}"})


class Author(Record):
    id: str
    name: str = ""
    is_admin: bool = False
    manages_workspace: bool | None = None
    """Whether they are an admin of the whole workspace. None where the platform has only one kind of admin."""
    zone: str = ""
    """Their time zone, where the platform gives it."""
    is_outsider: bool = False
    """A guest, someone from another organisation, or someone whom the platform could not vouch for."""

    @property
    def is_workspace_admin(self) -> bool:
        return self.is_admin if self.manages_workspace is None else self.manages_workspace


class Membership(Record):
    """A channel that a person can read, as its platform has just said."""

    place: Place
    name: str
    author: Author
    """The person, with the rights that they have there."""
    is_shared: bool = False
    may_post: bool = True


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
    names: dict[str, str] = {}
    """The names of its author and of those that it mentions, by id, as far as the post gives them."""


class Route(Record):
    """What a message's words ask for. `bot.stages.routing` works it out once, and it travels with the question."""

    text: str = ""
    """The words, without pasted tables, Google Sheets and any request for a private answer."""
    pasted: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    """The addresses of the Google Sheets in it."""
    command: str = ""
    """The word of the command that it reads as."""
    takes_files: bool = True
    """It would work on a file that it points at: one in the post that it replies to, or earlier in its thread."""
    is_instruction: bool = False
    """It has words that only the bot can be meant by: a command, or a way to read a file."""
    is_private: bool = False


class ReplyTo(Record):
    """What a platform needs in order to reply, beside the question's place. The core only stores it."""

    channel: str = ""
    thread: str = ""
    """Where it was asked, on a platform where that is not its place."""
    post: str = ""
    """The post that it replies to, or was asked about."""
    starts_thread: bool = False
    """The platform must open a thread for the answer."""
    in_channel: bool = False
    """The answer goes into the channel itself."""
    is_pressed: bool = False
    """The asker used a button or a menu, and so has no post of their own."""
    is_posted: bool = False
    """`channel` had a message with the question's id: the asker's, or one that the bot posted to stand for it."""
    needs_mention: bool = False
    """The answer says that the bot hears a follow-up only if it is mentioned."""


class Check(Record):
    """A request to check an alert."""

    alert: str
    """The alert's key."""
    is_for_a_version: bool = False
    """A new version of a table asked for it, and no schedule."""


class Question(Record):
    id: str
    """The post's id, unique in its channel. Every delivery of one post has the same id."""
    place: Place
    author: Author
    text: str
    asked_at: float
    """The platform's timestamp, in seconds since 1970. It orders a thread's questions."""
    route: Route = Route()
    """Empty until the question is routed, and again in a stored turn, whose `text` is the bare question."""
    files: tuple[Attachment, ...] = ()
    caveats: tuple[Notice, ...] = ()
    """Notices about data that the asker may mean, and that the platform could not look at."""
    is_direct: bool = False
    """Asked in a direct message."""
    is_shared: bool = False
    """Another organisation is in its channel, or may be."""
    is_unasked: bool = False
    """Its files were posted for people, with no word to the bot. They are stored, and no row of them is shown."""
    is_scheduled: bool = False
    """Asked by a schedule. There is no post to reply to, so the answer goes into the channel itself."""
    may_gain_files: bool = False
    """Another copy of this post may be on its way, with files that this one lacks."""
    replaces_pasted: bool = False
    """It comes of an edit to its post, whose earlier pasted tables go first."""
    schedule: str = ""
    """The key of the schedule that asked it."""
    posts_to: Place | None = None
    """The other channel that gets a schedule's post."""
    barred: str = ""
    """Why its author may not reach the other channel that it is about, or for. The turn says only that."""
    check: Check | None = None
    """For an alert's check, which runs whatever the text says."""
    reply_to: ReplyTo = ReplyTo()
    is_queued: bool = True
    """False where the asker waits for the turn, as in a terminal. Nothing can be posted there later."""
    can_press: bool = True
    """False where nobody can take up an offer, as in an evaluation."""
    joins_discussion: bool = False
    """People have posted above it what the bot has not heard. `ReadsDiscussion` gets that when the turn needs it."""
    about: Remark | None = None
    """The post that it was asked about, which the platform may not show again. A stored turn is without it."""

    @property
    def post_id(self) -> str:
        """A post that is answered again, after an edit or with late files, has an id that goes on after a plus."""
        return self.id.partition("+")[0]

    @property
    def has_data(self) -> bool:
        return bool(self.files or self.route.pasted or self.route.sheets)

    @property
    def is_private(self) -> bool:
        """Whether its answer must go to its author alone. A direct message is private already."""
        return self.route.is_private and not self.is_direct

    def without_words(self) -> "Question":
        return self.model_copy(update={"text": "", "route": Route()})

    def replying(self, **fields: object) -> "Question":
        """The question with these fields of `reply_to` set."""
        return self.model_copy(update={"reply_to": self.reply_to.model_copy(update=fields)})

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
    more: tuple[tuple[Value, ...], ...] = Field((), exclude=True)
    """Further rows, in the turn that made it alone. They end with the last rows, even after a gap."""

    @property
    def known(self) -> tuple[tuple[Value, ...], ...]:
        return self.rows + self.more


class Number(Record):
    """A number in a printed line, taken where the code computed it."""

    text: str
    value: int | float | None
    """None where it is missing. A fraction that was printed as a percentage is given as that."""
    is_formatted: bool = False
    """The code chose its digits."""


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
    """The same for its charts, files and frames. Empty where that is not known."""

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
    unstored: str = Field("", exclude=True)
    """What the model is told beside the output in this turn alone, since it is kept and removed elsewhere."""
    ok: bool = True
    seconds: float = 0
    arguments: dict[str, object] = {}
    charts: tuple[Chart, ...] = ()
    files: tuple[File, ...] = ()
    tables: tuple[str, ...] = ()
    """Ids of the table versions that it read."""
    changed: tuple[str, ...] = ()
    """The table variables that no longer held their table after it."""
    notices: tuple[Notice, ...] = ()
    """For the people who asked, as well as for the model."""
    result: Result | None = None
    parts: tuple[str | Result, ...] = ()
    """The output again, with each frame that was printed as a grid. Empty if it printed none."""
    lines: tuple[tuple[str | Number, ...], ...] = ()
    """The printed lines that have numbers in them, each in its pieces."""
    cell: Cell | None = None
    query: str = ""
    """The SQL that a database ran for it. Its cell, if it has one, only shows the result."""
    is_hearsay: bool = False
    """Its output is only another model's say-so, which proves no number."""
    is_inner: bool = False
    """Taken by a sub-agent: in the trace, but not in the model's history, and not counted towards the step limit."""
    starts_clean: bool = False
    """The variables of earlier cells could not be rebuilt, and are gone from this step on."""

    @property
    def observation(self) -> str:
        """The step's outcome as the model sees it."""
        notices = (f"[{for_model(notice)}]" for notice in self.notices)
        lines = [*notices, self.output, self.unstored, *(f"[{remark}]" for remark in self.remarks)]
        return keep_ends("\n".join(filter(None, lines)))


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """Those of the input tokens that the provider read from its cache."""


class Offer(Record):
    """A button. Pressing it says `text` in the thread on the presser's behalf."""

    label: str
    text: str
    command: str = ""
    """The word of the command that it runs. Empty for a question."""
    is_proposal: bool = False
    """The model wrote the text, so a platform must show all of it beside the button."""
    after: str = ""
    """The proposal that makes the pin which this one needs. A press runs that first, unless the pin exists."""


class OnPaper(Record):
    """How an answer that no model wrote reads in a report or a deck. All but `aside` is plain text."""

    finding: str = ""
    subject: str = ""
    """What was worked out."""
    scope: str = ""
    """Which rows that covers, as the end of a sentence."""
    columns: tuple[str, ...] = ()
    """The columns that it names, which a heading puts in words."""
    aside: str = ""
    """The piece of the answer's text that speaks of the chat, and stays off the page."""


class Answer(Record):
    status: Status = "answered"
    text: str
    """Markdown. It may hold anything from a table or a model, so a platform must escape it."""
    title: str = ""
    """For a pin's run, the pin's name, with which the text opens."""
    on_paper: OnPaper = OnPaper()
    action: str = ""
    """What the turn took its message for: `question`, `upload` or a command's word."""
    steps: tuple[Step, ...] = ()
    charts: tuple[Chart, ...] = ()
    files: tuple[File, ...] = ()
    sources: tuple[str, ...] = ()
    """For each table behind the answer: file, sheet, upload date and rows."""
    unverified: tuple[str, ...] = ()
    names: dict[str, str] = {}
    """The names that were put into the text in place of the model's labels, by the person's id."""
    notices: tuple[Notice, ...] = ()
    offers: tuple[Offer, ...] = ()
    mentions_asker: bool = False
    """The post pings the question's author, as an alert does. No text can ping anyone."""
    told: dict[str, JsonValue] = {}
    """For an alert's post, the fields that the alert gets once the post has been delivered."""
    is_silent: bool = False
    """A scheduled turn had nothing to say. It is neither posted nor kept in a thread."""
    value: JsonValue = None
    """The final value alone, where it is known exactly. An evaluation scores it."""
    changes: tuple[str, ...] = ()
    """What the turn added to the channel or removed from it, for the audit record. Names only, no contents."""
    usage: Usage = Usage()
    seconds: float = 0

    @property
    def warnings(self) -> tuple[list[Notice], int]:
        """The notices that are shown under the answer, and how many more would be if there were room."""
        pressing = gravest_first([notice for notice in self.notices if notice.is_pressing])
        more = len(pressing) - _SHOWN_WARNINGS
        return (pressing[:_SHOWN_WARNINGS], more) if more > 1 else (pressing, 0)

    @property
    def working(self) -> tuple[Step, ...]:
        """The steps that people are shown."""
        return tuple(step for step in self.steps if step.kind != "proposal")
