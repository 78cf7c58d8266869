"""Starts and stops the inbox, this process's worker and the periodic jobs."""

import asyncio
import fcntl
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

import docket

from bot.errors import StoreUnavailable
from bot.faces import Platform
from bot.jobs import retention
from bot.jobs.dispatch import Dispatch
from bot.jobs.inbox import CATCHING_UP, HEARD_UNTIL, Inbox
from bot.jobs.lanes import Lane, Ticket
from bot.jobs.lease import end_all_leases
from bot.jobs.sweeping import sweep_files
from bot.jobs.upkeep import expire_bookkeeping, keep_copies_tidy
from bot.jobs.worker import Worker
from bot.pins.alerts import check_new_versions
from bot.pins.schedules import post_due
from bot.runtime.live_sandboxes import keep_checking_sandboxes
from bot.runtime.services import Services
from bot.store.interface import Entry

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 15
_SCHEDULES_SECONDS = 5
_CATCH_UP_SECONDS = 300
"""After this long a schedule runs, even if its platform has not caught up."""
_RESTART_SECONDS = 1
_THREADS = 256


@asynccontextmanager
async def open_jobs(
    services: Services, platforms: Mapping[str, Platform], *, with_worker: bool = True, drain_seconds: float = 2
) -> AsyncIterator[Inbox]:
    """Gives the inbox. A worker first takes up whatever was waiting, and drains on the way out."""
    # Python's own pool has six threads on two cores. Without Redis, the queue keeps one waiting for each subscription.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "threadsheet"))
    worker = Worker(services, platforms)
    dispatch = Dispatch(services.settings, services.store, worker)

    async def wake(lane: Lane, ticket: Ticket | None) -> None:
        worker.nudge(lane)
        if ticket:
            await dispatch.announce(ticket)

    inbox = Inbox(services.store, services.settings, wake)
    async with AsyncExitStack() as opened:
        enter = opened.enter_async_context
        await enter(dispatch.turns)
        await enter(dispatch.errands)
        dispatch.register()
        await enter(_in_background(lambda: keep_copies_tidy(services)))
        if with_worker:
            if not services.settings.redis_url:
                await enter(_sharing_home(services))
            # A listener starts later than this, and takes the mark away when it has missed nothing.
            if behind := platforms.keys() & await services.store.items(HEARD_UNTIL):
                with suppress(StoreUnavailable):
                    await services.store.commit([Entry(CATCHING_UP, name, repr(time.time())) for name in behind])
            _register_periodic_jobs(dispatch, services, inbox)
            await enter(_in_background(lambda: keep_checking_sandboxes(services)))
            await enter(_in_background(dispatch.run_errands))
            taking_turns = await enter(_in_background(dispatch.run_turns))
            opened.push_async_callback(worker.drain, drain_seconds)
            opened.callback(taking_turns.cancel)
        yield inbox


def _register_periodic_jobs(dispatch: Dispatch, services: Services, inbox: Inbox) -> None:
    """Docket runs each on one worker at a time."""
    for_sweep, for_schedules, hourly = (
        docket.Perpetual(timedelta(seconds=seconds), automatic=True)
        for seconds in (_SWEEP_SECONDS, _SCHEDULES_SECONDS, 3600)
    )

    async def sweep(_: docket.Perpetual = for_sweep) -> None:
        await dispatch.announce_all(services.store)

    async def post_schedules(_: docket.Perpetual = for_schedules) -> None:
        marks = await services.store.items(CATCHING_UP)
        behind = [name for name, since in marks.items() if time.time() < float(since) + _CATCH_UP_SECONDS]
        await post_due(services, inbox.accept, time.time(), but_on=behind)
        await check_new_versions(services, inbox.accept, time.time())

    async def expire(_: docket.Perpetual = hourly) -> None:
        await expire_bookkeeping(services.store, services.settings, time.time())
        await retention.expire(services, time.time())
        await sweep_files(services, time.time())

    for job in sweep, post_schedules, expire:
        dispatch.errands.register(job)


@asynccontextmanager
async def _in_background(run: Callable[[], Coroutine[Any, Any, None]]) -> AsyncIterator[asyncio.Task[None]]:
    """Runs a loop, and starts it again if it fails: a process that looks well and does nothing is the worst outcome."""

    async def keep_running() -> None:
        while True:
            try:
                return await run()
            except Exception:
                log.exception("A background loop failed and is started again")
                await asyncio.sleep(_RESTART_SECONDS)

    task = asyncio.create_task(keep_running())
    try:
        yield task
    finally:
        while not task.done():
            task.cancel()
            await asyncio.wait([task], timeout=_RESTART_SECONDS)


@asynccontextmanager
async def _sharing_home(services: Services) -> AsyncIterator[None]:
    """Ends all leases if this worker is alone with its SQLite file, so that it need not wait for a dead one's."""
    path = services.settings.open_home() / "workers.lock"
    path.touch(0o600)
    with path.open() as lock:
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            await end_all_leases(services.store)
        with suppress(OSError):
            await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_SH)
        yield
