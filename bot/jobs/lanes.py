"""Where questions wait. A lane's questions are answered one at a time, oldest first.

Each thread is a lane. Each channel has one more for refusals, so that they wait for no turn, and one for its schedules
and alerts, so that their posts come in order and share their fetches.
"""

import time
from dataclasses import dataclass
from typing import NamedTuple

from bot.messages import Answer, Place, Question
from bot.record import Record
from bot.store.interface import Entry, Store
from bot.store.records import Records

WAITING = "waiting"
"""Each lane that may hold jobs: its ticket's number, then the time at which it last got a job."""

# No thread has these names: a key holds `!` only percent-encoded.
_REFUSALS, _SCHEDULED = "!refusals", "!scheduled"
HARMLESS = {"help", "tables", "notes", "pins", "stop", "use", "feedback"}
"""The light commands that change none of a channel's data."""
_LIGHT = HARMLESS | {"teach", "teach everywhere", "persona", "hide", "unhide", "forget"}


def is_light(question: Question) -> bool:
    """Whether it is a command that fetches nothing and runs no code."""
    return question.route.command in _LIGHT and not question.has_data


class Job(Record):
    question: Question
    accepted_at: float
    moved: Question | None = None
    """The question as its turn takes it, if that depends on another channel."""
    answer: Answer | None = None
    """Kept here until it is delivered."""
    starts: int = 0
    """Attempts that began and were not handed back. Apart from a running one, each is a worker that died."""
    failures: int = 0
    """Attempts that were handed back after a fault."""

    @property
    def taken(self) -> Question:
        return self.moved or self.question

    @property
    def has_begun(self) -> bool:
        return bool(self.answer or self.starts or self.failures)


@dataclass(frozen=True, order=True)
class Lane:
    key: str

    @classmethod
    def of(cls, place: Place) -> "Lane":
        return cls(place.thread_key)

    @classmethod
    def for_question(cls, question: Question) -> "Lane":
        return cls(f"{question.place.channel_key}:{_SCHEDULED}") if question.is_scheduled else cls.of(question.place)

    @classmethod
    def for_refusals(cls, place: Place) -> "Lane":
        return cls(f"{place.channel_key}:{_REFUSALS}")

    @property
    def platform(self) -> str:
        return self.key.partition(":")[0]

    @property
    def channel(self) -> str:
        return self.key.rpartition(":")[0]

    @property
    def takes_turns(self) -> bool:
        return not self.key.endswith(_REFUSALS)

    def jobs(self, store: Store) -> Records[Job]:
        """Keyed by the question's id."""
        return Records(store, f"inbox/{self.key}", Job)

    async def line(self, store: Store) -> list[Job]:
        """Reads its jobs, in the order in which they are answered."""
        jobs = (await self.jobs(store).all()).values()
        return sorted(jobs, key=lambda job: (not job.has_begun, job.question.asked_at, job.accepted_at))

    async def adding(self, store: Store, question: Question, answer: Answer | None = None) -> "Addition":
        job = Job(question=question, accepted_at=time.time(), answer=answer)
        before = Entry(WAITING, self.key, await store.get(WAITING, self.key))
        ticket = Ticket.of(self, before.value or repr(job.accepted_at))
        writes = [self.jobs(store).entry(question.id, job), before._replace(value=f"{ticket.number} {job.accepted_at}")]
        return Addition(writes, [before], None if before.value else ticket)


class Ticket(NamedTuple):
    """A lane's place in the queue, which is good for one question. A waiting lane has exactly one."""

    lane: Lane
    number: str
    """The time at which it was given out."""
    is_light: bool = False
    """Its question is a light command or has been stopped, and so needs no slot."""

    @classmethod
    def of(cls, lane: Lane, waiting: str) -> "Ticket":
        return cls(lane, waiting.split()[0])


class Addition(NamedTuple):
    """The commit that adds a job to a lane."""

    writes: list[Entry]
    expect: list[Entry]
    ticket: Ticket | None
    """To be announced after the commit. None if the lane was waiting already."""
