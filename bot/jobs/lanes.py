"""Where questions wait. A lane's questions are answered one at a time, oldest first.

Each thread is a lane. Each channel has one more for refusals, so that they wait for no turn.
"""

import hashlib
import time
from dataclasses import dataclass

from bot.messages import Answer, Place, Question
from bot.record import Record
from bot.store.interface import Entry, Store
from bot.store.records import Records

WAITING = "waiting"
"""Each lane that may hold jobs, and when it last got one. It spares the workers a search of the store."""

# No thread has this name: a key holds `!` only percent-encoded.
_REFUSALS = "!refusals"


class Job(Record):
    question: Question
    accepted_at: float
    answer: Answer | None = None
    """Kept here until it is delivered."""
    starts: int = 0
    """Attempts that began and were not handed back. Apart from a running one, each is a worker that died."""
    failures: int = 0
    """Attempts that were handed back after a fault."""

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

    def adding(self, store: Store, question: Question, answer: Answer | None = None) -> list[Entry]:
        job = Job(question=question, accepted_at=time.time(), answer=answer)
        return [self.jobs(store).entry(question.id, job), Entry(WAITING, self.key, repr(job.accepted_at))]


def turn_id(question: Question) -> str:
    """The same in every process, so it ties together a question's log lines and its audit record."""
    return hashlib.sha256(f"{question.place.channel_key} {question.id}".encode()).hexdigest()[:16]
