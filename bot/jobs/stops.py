"""A lane's last `stop`, which ends every question that came before it."""

from typing import NamedTuple

from bot.jobs.lanes import Job, Lane
from bot.store.interface import Entry, Store

STOPS = "stops"
OVERTAKING_SECONDS = 600
"""One post can overtake another by this much: Slack's last ordinary retry comes after five minutes."""


class Arrival(NamedTuple):
    """When a post was made, and when it reached the inbox."""

    asked_at: float
    accepted_at: float = 0

    @classmethod
    def of(cls, job: Job) -> "Arrival":
        return cls(job.question.asked_at, job.accepted_at)

    @classmethod
    def read(cls, text: str) -> "Arrival":
        return cls(*map(float, text.split()))

    def follows(self, other: "Arrival") -> bool:
        """Whether it came later: by the platform's timestamps, unless those are equal or too far apart for a race."""
        gap = self.asked_at - other.asked_at
        return gap > 0 if 0 < abs(gap) < OVERTAKING_SECONDS else self.accepted_at > other.accepted_at


async def is_stopped(store: Store, lane: Lane, question: Arrival) -> bool:
    last = await store.get(STOPS, lane.key)
    return last is not None and Arrival.read(last).follows(question)


async def stopping(store: Store, lane: Lane, stop: Arrival) -> list[Entry]:
    """The write that records this stop, unless a later one has overtaken it."""
    if await is_stopped(store, lane, stop):
        return []
    return [Entry(STOPS, lane.key, f"{stop.asked_at!r} {stop.accepted_at!r}")]
