"""A pin's latest runs. Their results stay in their threads, so they go when a thread or a table is forgotten."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from bot.channel.channel import Channel
from bot.channel.thread import turn_records
from bot.messages import Place, Question, Step
from bot.pins.pin import Pin, digest_of
from bot.record import Record
from bot.store.records import Records
from bot.tables.table import Table

_KEPT = 2
"""A run is noted before its turn is stored. After a crash between the two, the one before it still counts."""


class PastRun(Record):
    place: Place
    question_id: str
    day: date
    shown: tuple[int, ...]
    """The indexes of its results among the turn's steps."""
    rows: tuple[int, ...]
    """Of each input."""
    data: str
    """A fingerprint of the inputs."""
    is_aside: bool = False
    """It read other files than the newest issues, as a what-if does. A run on those is not compared with it."""


class History(Record):
    """A pin's latest runs, newest first. The pinned answer is the first run."""

    runs: tuple[PastRun, ...] = ()
    posts: tuple[PastRun, ...] = ()
    """The runs that a schedule asked for."""

    def after(self, run: PastRun, *, is_post: bool) -> "History":
        def newest(runs: Iterable[PastRun]) -> tuple[PastRun, ...]:
            own = (run, *(other for other in runs if other.question_id != run.question_id))
            return (*own[:_KEPT], *[one for one in own[_KEPT:] if not one.is_aside][:1])

        return History(runs=newest(self.runs), posts=newest(self.posts) if is_post else self.posts)


@dataclass(frozen=True)
class LastRun:
    run: PastRun
    steps: list[Step]
    """The ones that were shown."""
    table_ids: set[str]


def history_records(channel: Channel) -> Records[History]:
    """Each pin's history, keyed like the pins."""
    return channel.records("runs", History)


def history_key(pin: Pin, question: Question) -> str:
    """The key of the run's history. A visitor, and each other schedule, has its own while the code stays."""
    whose = question.place.visitor + ("" if question.schedule == pin.key else question.schedule)
    return digest_of(whose, pin.key, *(cell.code for cell in pin.cells)) if whose else pin.key


async def history_for(channel: Channel, pin: Pin, question: Question) -> History:
    """The history to compare a run with. A first run gets the channel's, unless it is for another channel."""
    records = history_records(channel)
    own = await records.get(history_key(pin, question))
    return own or (None if question.posts_to else await records.get(pin.key)) or History()


def past_run_of(
    question: Question, day: date, shown: Iterable[int], tables: Sequence[Table], *, is_aside: bool = False
) -> PastRun:
    return PastRun(
        place=question.place,
        question_id=question.id,
        day=day,
        shown=tuple(shown),
        rows=tuple(table.rows for table in tables),
        data=data_digest(tables),
        is_aside=is_aside,
    )


def data_digest(tables: Sequence[Table]) -> str:
    return hashlib.sha256(" ".join(table.data.arrow for table in tables).encode()).hexdigest()[:16]


async def last_run(channel: Channel, runs: Iterable[PastRun]) -> LastRun | None:
    """The first of these that is still remembered."""
    for run in runs:
        past = await turn_records(channel, run.place).get(run.question_id)
        if past and past.answer.status == "answered" and len(past.answer.steps) > max(run.shown):
            return LastRun(run, [past.answer.steps[index] for index in run.shown], past.table_ids)
    return None
