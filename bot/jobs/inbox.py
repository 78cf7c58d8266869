"""Takes questions in. Each post gets in once, however often it is delivered."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

from bot.asking import audit_entry
from bot.channel.cut_off import cut_off
from bot.channel.thread import askers_collection
from bot.channel.unread import State, arrivals
from bot.commands.stop import STOP
from bot.jobs.admission import RATES, Rate, closed_because, too_fast
from bot.jobs.edits import asked_again
from bot.jobs.holds import command_hold, files_hold
from bot.jobs.lanes import WAITING, Lane, Ticket, is_light
from bot.jobs.pasted_edits import pasted_again
from bot.jobs.stops import Arrival, stopping
from bot.messages import Answer, Place, Question
from bot.record import Record
from bot.settings import Settings
from bot.stages.routing import routed
from bot.store.interface import Entry, Store
from bot.store.patient import PatientStore
from bot.store.records import Records
from bot.telemetry import metrics
from bot.text.surrogates import well_formed

log = logging.getLogger(__name__)

SEEN = "seen/"
HEARD_UNTIL = "heard-until"
"""For a platform that catches up, the time after which it may deliver posts again."""
CATCHING_UP = "catching-up"
"""For such a platform, since when it has been taking in what it missed. Its schedules wait for that."""


class Seen(Record):
    at: float
    may_gain_files: bool = False
    was_too_fast: bool = False
    """The rate limit refused it, so files that come with another copy are only noted as unread."""


@dataclass(frozen=True)
class _Change:
    """What taking one event in does to the store."""

    outcome: str
    lane: Lane
    writes: Sequence[Entry]
    expect: Sequence[Entry] = ()
    ticket: Ticket | None = None


class Inbox:
    def __init__(
        self, store: Store, settings: Settings, wake: Callable[[Lane, Ticket | None], Awaitable[None]]
    ) -> None:
        # Discord never sends an event again, so one that comes during an outage is held until it can be stored.
        self._store = PatientStore(store)
        self._settings = settings
        self._wake = wake
        self._people: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def accept(self, question: Question) -> bool:
        """Stores the question, or the refusal that it gets, and says whether it is new. Then it may be acknowledged."""
        question = routed(well_formed(question))
        seen = Records(self._store, SEEN + question.place.channel_key, Seen)
        # The commit is what keeps processes apart. The lock spares one person's burst from racing with itself.
        async with self._people.setdefault(_person(question), asyncio.Lock()):
            while True:
                earlier, as_read = await seen.read(question.id)
                if earlier and (question.may_gain_files or not earlier.may_gain_files):
                    metrics.EVENTS.labels("duplicate").inc()
                    return False
                change = await (self._complete(question, earlier) if earlier else self._admit(question))
                may_gain = question.may_gain_files and change.outcome in ("queued", "rate_limited")
                mark = Seen(at=time.time(), may_gain_files=may_gain, was_too_fast=change.outcome == "rate_limited")
                hold = files_hold(question, may_gain_files=mark.may_gain_files)
                writes = [seen.entry(question.id, mark), hold, *change.writes]
                if await self._store.commit(writes, expect=[as_read, *change.expect]):
                    break
        metrics.EVENTS.labels(change.outcome).inc()
        await self._wake(change.lane, change.ticket)
        return earlier is None

    async def awaits_files(self, question: Question) -> bool:
        """Whether no process has yet had the copy of its post that would have the files."""
        seen = await Records(self._store, SEEN + question.place.channel_key, Seen).get(question.id)
        return bool(seen and seen.may_gain_files)

    async def asked_again(self, edited: Question, at: float) -> Question | None:
        """What a post asks after an edit at this time. New cells, or a thread's last question, are taken again."""
        return await pasted_again(self._store, edited, at) or await asked_again(self._store, edited, at)

    async def askers(self, place: Place) -> dict[str, float]:
        """Who has asked the bot something in this thread, and when they last sent a question or a file."""
        return {who: float(when) for who, when in (await self._store.items(askers_collection(place))).items()}

    async def cut_off(self, place: Place) -> float:
        """The time before which nothing that was posted in this channel may be read."""
        return await cut_off(self._store, place.channel_key)

    async def _admit(self, question: Question) -> _Change:
        if reason := closed_because(question, self._settings):
            log.warning("A question from %s was refused: %s", question.place.channel_key, reason)
            if question.is_scheduled:
                return _Change("not_allowed", Lane.for_question(question), [])
            return await self._refuse("not_allowed", question, reason)
        lane = Lane.for_question(question)
        asker, route = asker_entry(question), question.route
        if not (route.takes_files or question.has_data):
            # A file that was posted before this command is still unread after it.
            asker = asker._replace(value=await self._store.get(asker.collection, asker.key) or "0")
        # A private question does not bring the bot into its thread.
        writes = [] if question.is_scheduled or question.is_private else [asker]
        if route.command == STOP.word and not question.has_data:
            stop, jobs = Arrival(question.asked_at, time.time()), await lane.jobs(self._store).all()
            record = await stopping(self._store, lane, stop)
            if any(not job.answer and stop.follows(Arrival.of(job)) for job in jobs.values()):
                # It needs no answer of its own: each question that it ends says so, and needs no slot for that.
                waiting = await self._store.get(WAITING, lane.key)
                is_next = not any(job.answer for job in jobs.values())
                ticket = Ticket.of(lane, waiting)._replace(is_light=True) if waiting and is_next else None
                return _Change("stop", lane, [*record, audit_entry(question, Answer(text=""))], ticket=ticket)
            # An older question may still be on its way in.
            writes += record
        added, expect, ticket = await lane.adding(self._store, question)
        writes += [*added, *self._arrivals(question), *command_hold(question)]
        ticket = ticket and ticket._replace(is_light=is_light(question))
        limit = self._settings.questions_per_minute
        if question.is_scheduled or question.is_unasked or not limit:
            return _Change("queued", lane, writes, expect, ticket)

        # Posts that were missed arrive together, but were not made so.
        rates, now = Records(self._store, RATES, Rate), min(time.time(), question.asked_at)
        rate, as_read = await rates.read(_person(question))
        rate = rate or Rate()
        if seconds := rate.seconds_to_wait(limit, now):
            return await self._refuse("rate_limited", question, too_fast(limit, seconds))
        writes.append(rates.entry(as_read.key, rate.after_question(now)))
        return _Change("queued", lane, writes, [*expect, as_read], ticket)

    async def _refuse(self, outcome: str, question: Question, reason: str) -> _Change:
        lane, answer = Lane.for_refusals(question.place), Answer(status="refused", text=reason)
        writes, expect, ticket = await lane.adding(self._store, question, answer)
        writes += self._arrivals(question, "failed") if outcome == "rate_limited" else []
        return _Change(outcome, lane, [*writes, audit_entry(question, answer)], expect, ticket)

    def _arrivals(self, question: Question, state: State = "waiting") -> list[Entry]:
        return arrivals(self._store, question, question.files, self._settings.day_of(question.asked_at), state)

    async def _complete(self, copy: Question, first: Seen) -> _Change:
        """Merges the files of a post's second event into the question that its first one brought."""
        lane = Lane.of(copy.place)
        if first.was_too_fast:
            return _Change("duplicate", lane, self._arrivals(copy, "failed"))
        job, as_read = await lane.jobs(self._store).read(copy.id)
        if job and not job.has_begun:
            files = {"files": copy.files, "caveats": copy.caveats} if copy.files else {}
            whole = job.question.model_copy(update={**files, "may_gain_files": False})
            merged = lane.jobs(self._store).entry(copy.id, job.model_copy(update={"question": whole}))
            return _Change("duplicate", lane, [merged, *self._arrivals(whole)], [as_read])
        if all(file.post_id for file in copy.files):
            return _Change("duplicate", lane, [])
        # The turn went ahead without them. A question is asked again with its files; a command is not repeated.
        again = (copy.without_words() if copy.route.command else copy).model_copy(update={"id": f"{copy.id}+files"})
        writes, expect, ticket = await lane.adding(self._store, again)
        return _Change("late_files", lane, [*writes, *self._arrivals(again)], expect, ticket)


def asker_entry(question: Question) -> Entry:
    return Entry(askers_collection(question.place), question.author.id, str(question.asked_at))


def _person(question: Question) -> str:
    return f"{question.place.platform}:{question.author.id}"
