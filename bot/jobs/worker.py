"""Answers the inbox's questions: a thread's in order, and threads side by side."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from bot.jobs.inbox import Inbox, waiting_in, waiting_threads
from bot.jobs.receipts import StoredReceipts
from bot.messages import Platform, Question
from bot.services import Services
from bot.turn import take_turn

log = logging.getLogger(__name__)

_WAIT_FOR_FILES = 0.5


class Worker:
    def __init__(self, services: Services, platforms: Mapping[str, Platform]) -> None:
        self._services = services
        self._platforms = platforms
        self._slots = asyncio.Semaphore(services.settings.concurrency)
        self._threads: dict[str, asyncio.Task[None]] = {}
        self._woken: dict[str, asyncio.Event] = {}

    def wake(self, thread_key: str) -> None:
        self._woken.setdefault(thread_key, asyncio.Event()).set()
        if thread_key not in self._threads:
            self._threads[thread_key] = asyncio.create_task(self._work(thread_key))

    async def close(self) -> None:
        for task in (tasks := list(self._threads.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self, thread_key: str) -> None:
        waiting, woken = waiting_in(self._services.store, thread_key), self._woken[thread_key]
        try:
            while woken.is_set():
                woken.clear()
                for question in sorted((await waiting.all()).values(), key=lambda question: question.asked_at):
                    if question.may_gain_files:
                        await asyncio.wait([asyncio.create_task(woken.wait())], timeout=_WAIT_FOR_FILES)
                    async with self._slots:
                        await self._answer(await waiting.get(question.id) or question)
        except Exception:
            log.exception("A thread's questions were left waiting")
        finally:
            del self._threads[thread_key], self._woken[thread_key]

    async def _answer(self, question: Question) -> None:
        store, place = self._services.store, question.place
        receipts = StoredReceipts(store, question)
        replies = self._platforms[place.platform].replies(question, receipts)
        try:
            answer = await take_turn(question, self._services, replies)
            files = self._services.channel(place.channel_key).files
            await replies.deliver(answer, lambda file: files.get(file.digest))
        finally:
            await replies.close()
        await store.commit([waiting_in(store, place.thread_key).entry(question.id, None), *await receipts.removals()])


@asynccontextmanager
async def open_jobs(services: Services, platforms: Mapping[str, Platform]) -> AsyncIterator[Inbox]:
    """Runs a worker, which first takes up whatever was waiting, and gives the inbox that feeds it."""
    worker = Worker(services, platforms)
    try:
        for thread_key in await waiting_threads(services.store):
            worker.wake(thread_key)
        yield Inbox(services.store, worker.wake)
    finally:
        await worker.close()
