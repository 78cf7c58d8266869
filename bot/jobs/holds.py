"""Holds a post back until it can see what earlier posts do to its channel's data, although threads run side by side.

That holds up no other channel, and no command that needs no data. Before a post is stored, `adapters/arriving.py`
keeps this order. Whether a turn needs an earlier file depends on its tables, so `bot/following/awaiting.py` decides.
"""

import asyncio
import time
from typing import Literal

from bot.jobs.lanes import HARMLESS, Job, Lane, is_light
from bot.jobs.stops import OVERTAKING_SECONDS, Arrival, is_stopped
from bot.messages import Answer, Question
from bot.record import Record
from bot.settings import Settings
from bot.store.interface import Entry, Store
from bot.store.records import Records

HOLDS = "holds/"
FILES_SECONDS = 5
"""How long a question waits for another copy of a post, which may have files. A platform can fetch it by then."""
_LOOK_SECONDS = 0.02
_AWAITED = {"hide", "unhide", "forget"}
_NOT_YET = "An earlier `hide:`, `unhide:` or `forget:` in the channel is not done yet. Ask again once it is."
_NOT_HIDDEN = "An earlier `hide:` in the channel did not go through, so I have not read this post. Try both again."


class Hold(Record):
    """What one post means for those that are made after it, up to `until`."""

    kind: Literal["command", "failed_hide", "unseen_files"]
    at: float
    until: float | None = None


def command_hold(question: Question, answer: Answer | None = None) -> list[Entry]:
    """For a `hide:`, `unhide:` or `forget:`, the write that holds later posts back, or settles that by its answer."""
    if question.route.command not in _AWAITED:
        return []
    if not answer:
        return [_entry(question, question.id, Hold(kind="command", at=question.asked_at))]
    # Even after a misspelt column, whoever has posted meanwhile expects the values to be hidden.
    has_failed = question.route.command == "hide" and answer.status != "answered"
    failure = Hold(kind="failed_hide", at=question.asked_at, until=time.time())
    return [_entry(question, question.id, failure if has_failed else None)]


def files_hold(question: Question, *, may_gain_files: bool) -> Entry:
    """The write that holds later posts back until this one's files are known, or lets them go."""
    hold = Hold(kind="unseen_files", at=question.asked_at, until=question.asked_at + OVERTAKING_SECONDS)
    return _entry(question, f"{question.id}/files", hold if may_gain_files else None)


async def awaits_command(store: Store, lane: Lane, settings: Settings) -> bool:
    """Whether the lane's next post must wait for such a command, for as long as two turns with files can take.

    It waits in the queue. In a slot, it could keep out the turn that the command itself stands behind.
    """
    if not (await store.items(HOLDS + lane.channel) and (jobs := await lane.line(store))):
        return False
    if (job := jobs[0]).has_begun or _is_overdue(job, settings) or "command" not in await _holding(store, job):
        return False
    return not await is_stopped(store, lane, Arrival.of(job))


async def wait_out_holds(store: Store, job: Job, settings: Settings) -> tuple[str, bool]:
    """Waits for earlier posts' files to be known. Returns any refusal of the job, and whether some are still not."""
    until = time.monotonic() + FILES_SECONDS
    while "unseen_files" in (kinds := await _holding(store, job)) and time.monotonic() < until:  # noqa: ASYNC110
        await asyncio.sleep(_LOOK_SECONDS)
    # The queue does not know a visitor's channel, and so has not held the post.
    if "command" in kinds and (_is_overdue(job, settings) or job.taken.place.visitor):
        return _NOT_YET, False
    # An alert is not checked again until its tables change, so a refusal would lose its news.
    may_leak = "failed_hide" in kinds and not (is_light(job.taken) or job.taken.check)
    return _NOT_HIDDEN if may_leak else "", "unseen_files" in kinds


async def _holding(store: Store, job: Job) -> set[str]:
    """The kinds of the holds that apply to the job."""
    if is_light(question := job.taken) and question.route.command in HARMLESS:
        return set()
    holds = await Records(store, HOLDS + question.place.channel_key, Hold).all()
    earlier = (hold for hold in holds.values() if hold.at < question.asked_at)
    return {hold.kind for hold in earlier if not hold.until or min(question.asked_at, job.accepted_at) < hold.until}


def _entry(question: Question, key: str, hold: Hold | None) -> Entry:
    return Entry(HOLDS + question.place.channel_key, key, hold.model_dump_json() if hold else None)


def _is_overdue(job: Job, settings: Settings) -> bool:
    return time.time() >= job.accepted_at + 2 * (settings.read_seconds + settings.turn_seconds)
