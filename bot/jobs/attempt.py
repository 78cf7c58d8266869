"""One try at a lane's oldest question, under its lease: take the turn, store the answer, deliver it."""

import asyncio
import dataclasses
import logging
import time
from contextlib import AsyncExitStack, suppress

from bot.asking import audit_entry, deliver
from bot.channel.channel import Channel
from bot.channel.cut_off import cut_off
from bot.channel.fence import Overtaken, turn_mark
from bot.channel.storing import discard_files, files_of
from bot.channel.thread import turn_records
from bot.commands.catalog import is_remembered
from bot.errors import StoreUnavailable, Undeliverable
from bot.faces import THREAD_RECEIPT, Platform, Replies
from bot.jobs import retries
from bot.jobs.budget import over_budget, spend
from bot.jobs.holds import FILES_SECONDS, command_hold, wait_out_holds
from bot.jobs.inbox import asker_entry
from bot.jobs.lanes import Job, Ticket, is_light
from bot.jobs.lease import Lease, LeaseLost
from bot.jobs.receipts import StoredReceipts
from bot.jobs.stops import Arrival, is_stopped
from bot.messages import Answer, Question, Route
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.posting import crossing, is_stale, only_the_post, withdraw
from bot.runtime.services import Services
from bot.runtime.waiting import only_waiting
from bot.stages.ending import with_files_left
from bot.stages.reaching import placed
from bot.stages.routing import routed
from bot.store.interface import Entry
from bot.telemetry import logs, metrics
from bot.turn import take_turn

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.1
_DELIVERY_SECONDS = 600
_HAND_BACK_SECONDS = 2


class Attempt:
    def __init__(self, lease: Lease, services: Services, platform: Platform, suspects: asyncio.Lock) -> None:
        self.lane = lease.lane
        self._lease = lease
        self._services = dataclasses.replace(services, store=lease)
        self._platform = platform
        self._suspects = suspects
        self._jobs = lease.lane.jobs(lease)
        self._news = asyncio.Event()
        self._job: Job | None = None
        """As stored, once this attempt has been counted in it."""

    def nudge(self) -> None:
        """Has the attempt look at once for a `stop` or for late files, which it otherwise does now and then."""
        self._news.set()

    async def run(self, waiting: Entry) -> Ticket | None:
        """Answers the lane's oldest job, and returns its next ticket. `waiting` is its last read entry in WAITING."""
        try:
            jobs = await self.lane.line(self._lease)
            writes = await self._see_through(*jobs) if jobs else []
            writes += self._lease.releasing()
            # If a question has come in meanwhile, the entry has changed, and the lane goes on waiting.
            if len(jobs) <= 1 and await self._lease.commit([*writes, waiting._replace(value=None)], expect=[waiting]):
                return None
            ticket = Ticket(self.lane, repr(time.time()), await self._is_next_light(jobs[:1]))
            await self._lease.commit([*writes, waiting._replace(value=ticket.number)])
            return ticket
        except LeaseLost:
            raise
        except asyncio.CancelledError:
            with suppress(StoreUnavailable, TimeoutError):
                await asyncio.wait_for(self._hand_back(self._job), _HAND_BACK_SECONDS)
            raise
        except Exception as error:
            log.warning("An attempt failed and will be made again", exc_info=True)
            metrics.RETRIES.inc()
            job = self._job and retries.after_failure(self._job, error)
            await self._hand_back(job)
            raise

    async def _is_next_light(self, done: list[Job]) -> bool:
        for job in (await self.lane.line(self._lease))[len(done) :]:
            return is_light(job.question) or await is_stopped(self._lease, self.lane, Arrival.of(job))
        return False

    async def _see_through(self, job: Job, *later: Job) -> list[Entry]:
        """Takes the job through to its end, and returns the writes that remove it."""
        logs.TURN.set(job.question.turn_id)
        receipts = StoredReceipts(self._lease, job.question.id)
        if any(is_stale(job.question, job.answer, one.question) for one in later) and not await receipts.removals():
            if job.answer:
                await withdraw(self._channel(job.question), job.question, job.answer)
            return [self._jobs.entry(job.question.id, None)]
        async with AsyncExitStack() as held:
            if retries.is_suspect(job):
                await held.enter_async_context(self._suspects)
            job = await self._begin(job.question.id)
            if retries.is_hopeless(job):
                _count_undelivered(job.question)
                await self._lease.commit(command_hold(job.question, job.answer or Answer(status="failed", text="")))
            else:
                replies = self._platform.replies(job.question, receipts)
                held.push_async_callback(_close, replies)
                job = await self._placed(job, replies)
                answer = await self._still_fit(job, job.answer) if job.answer else await self._answer(job, replies)
                if instead := await self._deliver_unless_removed(job, answer, replies):
                    await self._deliver(job, instead, replies)
        if job.question.is_scheduled and not job.question.posts_to and (thread := await receipts.get(THREAD_RECEIPT)):
            await self._open_thread(job.question, thread)
        removals = [self._jobs.entry(job.question.id, None), *await receipts.removals()]
        if await self._has_met_removal(job):
            # SQLite's log has copies of the job, which only the removal of something of a channel's clears.
            removals.append(Entry(self._channel(job.question).prefix, job.question.id, None))
        return removals

    async def _placed(self, job: Job, replies: Replies) -> Job:
        """The job with its question placed. A post for another channel is looked at again before every try."""
        if job.answer and not job.question.posts_to:
            return job
        question = await placed(job.question, self._services, replies)
        moved, answer = question if question != job.question else None, None if question.barred else job.answer
        return job.model_copy(update={"moved": moved, "answer": answer})

    async def _still_fit(self, job: Job, answer: Answer) -> Answer:
        """The answer that waits to be posted, unless a removal has taken its turn or a value in its notices."""
        question, may_quote = job.taken, answer.action or answer.steps or answer.status == "answered"
        if answer.is_silent or not is_remembered(answer.action or question.route.command):
            return answer
        if not (may_quote and await self._has_met_removal(job)):
            return answer
        stored = await turn_records(self._channel(question), question.place).get(question.id)
        if stored and all(notice in stored.answer.notices for notice in answer.notices if notice.values):
            return answer
        await discard_files(self._channel(question), files_of(answer))
        return Answer(status="failed", text=str(Overtaken()))

    async def _deliver_unless_removed(self, job: Job, answer: Answer, replies: Replies) -> Answer | None:
        """A platform's client waits out a rate limit by itself. A removal ends that wait, and gives what to post."""
        key = job.taken.place.channel_key
        # A private turn is never stored, so only the time of a removal tells whether it came too late for its fence.
        seen = await cut_off(self._lease, key) if job.question.is_private else 0
        delivery = asyncio.create_task(self._deliver(job, answer, replies))
        try:
            while not (await asyncio.wait([delivery], timeout=_WATCH_SECONDS))[0]:
                if seen != (seen := await cut_off(self._lease, key)):
                    fit = await self._still_fit(job, answer)
                    if fit is not answer and not delivery.done():
                        return fit
        finally:
            delivery.cancel()
            await asyncio.wait([delivery])
        delivery.result()
        return None

    async def _has_met_removal(self, job: Job) -> bool:
        return await cut_off(self._lease, job.taken.place.channel_key) > job.accepted_at

    def _channel(self, question: Question) -> Channel:
        return self._services.channel(question.place.channel_key)

    async def _open_thread(self, run: Question, thread: str) -> None:
        """Copies a scheduled run's turn to the thread that its post opened, so that questions there follow on."""
        channel = self._channel(run)
        past, as_read = await turn_records(channel, run.place).read(run.id)
        if past:
            opening = run.model_copy(
                update={"id": thread, "route": Route(), "place": run.place.model_copy(update={"thread": thread})}
            )
            turn = past.model_copy(update={"question": opening, "number": 0})
            copy = turn_records(channel, opening.place).entry(thread, turn)
            # A removal at this moment must take both or neither.
            writes = [copy, asker_entry(opening), turn_mark(channel.key, opening.turn_id)]
            await self._lease.commit(writes, expect=[as_read])

    async def _begin(self, question_id: str) -> Job:
        """Counts the attempt in the store first, since a worker that dies cannot."""
        # It counts from now, since the store may have kept the question out for longer than that.
        until = time.monotonic() + FILES_SECONDS
        while True:
            job, as_read = await self._jobs.read(question_id)
            assert job, "Only the lease's holder removes a job"
            if job.question.may_gain_files and not job.has_begun and time.monotonic() < until:
                await self._await_news()
                continue
            job = retries.begun(job.model_copy(update={"question": routed(job.question)}))
            if await self._lease.commit([self._jobs.entry(question_id, job)], expect=[as_read]):
                self._job = job
                return job

    async def _answer(self, job: Job, replies: Replies) -> Answer:
        question, settings = job.taken, self._services.settings
        metrics.WAIT_SECONDS.observe(max(0, time.time() - job.accepted_at))
        refusal, may_lack_file = await wait_out_holds(self._lease, job, settings)
        if reason := retries.given_up_because(job) or refusal:
            answer = await with_files_left(self._services, question, Answer(status="failed", text=reason))
        else:
            answer = await self._take_turn(job, replies)
        if may_lack_file and answer.sources:
            answer = answer.model_copy(update={"notices": (*answer.notices, Notice(NoticeKind.EARLIER_FILES_UNSEEN))})
        await spend(question, answer.usage, self._lease, settings)
        job = job.model_copy(update={"answer": answer})
        done = command_hold(job.question, answer)
        await self._lease.commit([self._jobs.entry(question.id, job), audit_entry(question, answer), *done])
        self._job = job
        metrics.count_turn(question.place.platform, answer)
        log.info("A turn ended", extra=logs.fields(question, answer))
        return answer

    async def _take_turn(self, job: Job, replies: Replies) -> Answer:
        stop = asyncio.Event()

        async def look() -> None:
            if await is_stopped(self._lease, self.lane, Arrival.of(job)):
                stop.set()

        async def watch() -> None:
            while not stop.is_set():
                await self._await_news()
                with suppress(StoreUnavailable):
                    await look()

        await look()
        no_budget = await over_budget(job.taken, self._lease, self._services.settings)
        watching = asyncio.create_task(watch())
        try:
            return await take_turn(job.taken, self._services, replies, stop, no_model_because=no_budget)
        finally:
            watching.cancel()

    async def _deliver(self, job: Job, answer: Answer, replies: Replies) -> None:
        try:
            async with only_waiting(), asyncio.timeout(_DELIVERY_SECONDS), AsyncExitStack() as held:
                if (question := job.question).posts_to and answer.status == "answered":
                    receipts = StoredReceipts(self._lease, question.id)
                    replies, answer = self._platform.replies(crossing(question), receipts), only_the_post(answer)
                    held.push_async_callback(_close, replies)
                await deliver(job.taken, answer, self._services, replies)
        except Undeliverable as refusal:
            _count_undelivered(job.question, str(refusal))

    async def _hand_back(self, job: Job | None) -> None:
        writes = [self._jobs.entry(job.question.id, retries.handed_back(job))] if job else []
        await self._lease.commit([*writes, *self._lease.releasing()])

    async def _await_news(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_WATCH_SECONDS):
                await self._news.wait()
        self._news.clear()


async def _close(replies: Replies) -> None:
    try:
        await replies.close()
    except Exception:
        log.warning("Replies did not close cleanly", exc_info=True)


def _count_undelivered(question: Question, reason: str = "Every try failed.") -> None:
    metrics.UNDELIVERED.inc()
    log.error("An answer in %s was given up. %s", question.place.channel_key, reason)
