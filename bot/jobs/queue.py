"""Joins the inbox to the workers. Docket carries the wake-ups and runs the periodic jobs, each on one worker."""

import asyncio
import fcntl
import logging
import time
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

import docket
from redis import RedisError

from bot.jobs import retention
from bot.jobs.inbox import Inbox
from bot.jobs.lanes import Lane
from bot.jobs.lease import end_all_leases
from bot.jobs.upkeep import expire_bookkeeping, keep_copies_tidy
from bot.jobs.worker import Worker
from bot.messages import Platform
from bot.pins.schedules import post_due
from bot.runtime.services import Services
from bot.settings import Settings

log = logging.getLogger(__name__)

_WAKE = "wake"
_WAKE_SECONDS = 1
_SCHEDULES_SECONDS = 5
_RESTART_SECONDS = 1


@asynccontextmanager
async def open_jobs(
    services: Services, platforms: Mapping[str, Platform], *, with_worker: bool = True, drain_seconds: float = 2
) -> AsyncIterator[Inbox]:
    """Gives the inbox. A worker first takes up whatever was waiting, and drains on the way out."""
    settings = services.settings
    worker = Worker(services, platforms) if with_worker else None

    async def wake(lane_key: str) -> None:
        if worker:
            worker.wake(Lane(lane_key))

    async def announce(lane: Lane) -> None:
        await wake(lane.key)
        if worker and worker.room and lane.platform in platforms:
            return
        # The question is safe in the store. Without the task it is only found a moment later.
        with suppress(RedisError, OSError):
            async with asyncio.timeout(_WAKE_SECONDS):
                await queue.add(_WAKE)(lane.key)

    async with AsyncExitStack() as opened:
        queue = await opened.enter_async_context(_docket(settings))
        queue.register(wake, [_WAKE])
        inbox = Inbox(services.store, settings, announce)
        await opened.enter_async_context(_in_background(lambda: keep_copies_tidy(services.files)))
        if worker:
            if not settings.redis_url:
                await opened.enter_async_context(_sharing_home(services))
            _register_periodic_jobs(queue, services, inbox)
            await opened.enter_async_context(_in_background(worker.run))
            opened.push_async_callback(worker.drain, drain_seconds)
            await opened.enter_async_context(_in_background(lambda: _run_tasks(queue, settings)))
        yield inbox


def _docket(settings: Settings) -> docket.Docket:
    url = settings.redis_url.get_secret_value() if settings.redis_url else f"memory://{uuid.uuid4().hex}"
    return docket.Docket("threadsheet-queue", url, execution_ttl=timedelta(0))


def _register_periodic_jobs(queue: docket.Docket, services: Services, inbox: Inbox) -> None:
    often = docket.Perpetual(timedelta(seconds=_SCHEDULES_SECONDS), automatic=True)
    hourly = docket.Perpetual(timedelta(hours=1), automatic=True)

    async def post_schedules(_: docket.Perpetual = often) -> None:
        await post_due(services, inbox, time.time())

    async def expire(_: docket.Perpetual = hourly) -> None:
        await expire_bookkeeping(services.store, services.settings, time.time())
        await retention.expire(services, time.time())

    queue.register(post_schedules)
    queue.register(expire)


async def _run_tasks(queue: docket.Docket, settings: Settings) -> None:
    async with docket.Worker(
        queue,
        redelivery_timeout=timedelta(seconds=settings.lease_seconds),
        reconnection_delay=timedelta(seconds=_RESTART_SECONDS),
    ) as tasks:
        await tasks.run_forever()


@asynccontextmanager
async def _in_background(run: Callable[[], Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    """A loop that fails is started again: a process that looks well and does nothing is the worst outcome."""

    async def keep_running() -> None:
        while True:
            try:
                return await run()
            except Exception:
                log.exception("A background loop failed and is started again")
                await asyncio.sleep(_RESTART_SECONDS)

    task = asyncio.create_task(keep_running())
    try:
        yield
    finally:
        while not task.done():
            task.cancel()
            await asyncio.wait([task], timeout=_RESTART_SECONDS)


@asynccontextmanager
async def _sharing_home(services: Services) -> AsyncIterator[None]:
    """A worker that finds itself alone with its SQLite file need not wait for a dead one's leases to lapse."""
    path = services.settings.open_home() / "workers.lock"
    path.touch(0o600)
    with path.open() as lock:
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            await end_all_leases(services.store)
        with suppress(OSError):
            await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_SH)
        yield
