"""Holds back the questions that follow a `hide:` until it is done, although a channel's threads run side by side."""

import time

from bot.jobs.lanes import Lane, is_light
from bot.jobs.stops import Arrival, is_stopped
from bot.messages import Question
from bot.settings import Settings
from bot.store.interface import Entry, Store

_HIDING = "hiding-asked/"
"""For a channel, the `hide:` commands that are not yet done: when each was posted."""


def hiding_marks(question: Question, *, is_done: bool) -> list[Entry]:
    """For a `hide:`, the write that holds later questions back, or lets them go."""
    mark = None if is_done else repr(question.asked_at)
    return [Entry(_HIDING + question.place.channel_key, question.id, mark)] if question.route.command == "hide" else []


async def awaits_hiding(store: Store, lane: Lane, settings: Settings) -> bool:
    """Whether the lane's next question must wait for an earlier `hide:`, for as long as two turns with files can take.

    It waits in the queue. In a slot, it could keep out the turn that the `hide:` itself stands behind.
    """
    if not ((marks := await store.items(_HIDING + lane.channel)) and (jobs := await lane.line(store))):
        return False
    job = jobs[0]
    return (
        min(map(float, marks.values())) < job.question.asked_at
        and time.time() < job.accepted_at + 2 * (settings.read_seconds + settings.turn_seconds)
        and not (job.has_begun or is_light(job.question) or await is_stopped(store, lane, Arrival.of(job)))
    )
