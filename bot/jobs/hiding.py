"""Holds back what follows a `hide:`, `unhide:` or `forget:` until that is done, although threads run side by side.

Otherwise a later question could show the values, and a late command could undo a later `hide:` or remove a later file.
"""

import time
from collections.abc import Mapping

from bot.jobs.lanes import HARMLESS, Job, Lane, is_light
from bot.jobs.stops import Arrival, is_stopped
from bot.messages import Question
from bot.settings import Settings
from bot.store.interface import Entry, Store

_HIDING = "hiding-asked/"
"""For a channel, those commands that are not yet done: when each was posted."""
_AWAITED = {"hide", "unhide", "forget"}
_NOT_YET = "An earlier `hide:`, `unhide:` or `forget:` in the channel is not done yet. Ask again once it is."


def hiding_marks(question: Question, *, is_done: bool) -> list[Entry]:
    """For such a command, the write that holds later posts back, or lets them go."""
    mark = None if is_done else repr(question.asked_at)
    return (
        [Entry(_HIDING + question.place.channel_key, question.id, mark)] if question.route.command in _AWAITED else []
    )


async def awaits_hiding(store: Store, lane: Lane, settings: Settings) -> bool:
    """Whether the lane's next post must wait for such a command, for as long as two turns with files can take.

    It waits in the queue. In a slot, it could keep out the turn that the command itself stands behind.
    """
    if not ((marks := await store.items(_HIDING + lane.channel)) and (jobs := await lane.line(store))):
        return False
    job = jobs[0]
    if job.has_begun or _is_overdue(job, settings) or not _follows(job.question, marks):
        return False
    return not await is_stopped(store, lane, Arrival.of(job))


async def outwaited_because(store: Store, job: Job, settings: Settings) -> str:
    """The refusal for a post that has waited its time, or a visitor's, whose channel the queue does not know."""
    if not (_is_overdue(job, settings) or job.taken.place.visitor):
        return ""
    return _NOT_YET if _follows(job.taken, await store.items(_HIDING + job.taken.place.channel_key)) else ""


def _follows(question: Question, marks: Mapping[str, str]) -> bool:
    is_harmless = is_light(question) and question.route.command in HARMLESS
    return not is_harmless and any(float(at) < question.asked_at for at in marks.values())


def _is_overdue(job: Job, settings: Settings) -> bool:
    return time.time() >= job.accepted_at + 2 * (settings.read_seconds + settings.turn_seconds)
