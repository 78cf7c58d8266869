"""Gives waiting lanes their attempts: side by side up to the concurrency, and fairly among channels."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from bot.errors import StoreUnavailable
from bot.jobs.attempt import Attempt
from bot.jobs.fairness import Fairness
from bot.jobs.lanes import WAITING, Lane
from bot.jobs.lease import ENDS, Lease, LeaseLost
from bot.messages import Platform
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.telemetry import metrics

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
"""The store is the truth, so a look at it finds what no wake-up announces: a lapsed lease, or a lost task."""
_GRACE_SECONDS = 5
"""No lease could be renewed during an outage. Its holder gets this long afterwards."""


class Worker:
    def __init__(self, services: Services, platforms: Mapping[str, Platform]) -> None:
        self._services = services
        self._platforms = platforms
        self._fairness = Fairness()
        self._suspects = asyncio.Lock()
        self._woken = asyncio.Event()
        self._running: dict[Lane, tuple[Attempt, asyncio.Task[None]]] = {}
        self._grace_ends = 0.0
        self._is_draining = False

    @property
    def room(self) -> int:
        turns = sum(lane.takes_turns for lane in self._running)
        return 0 if self._is_draining else self._services.settings.concurrency - turns

    def wake(self, lane: Lane) -> None:
        if lane in self._running:
            self._running[lane][0].nudge()
        else:
            self._woken.set()

    async def run(self) -> None:
        """Returns once `drain` has been called."""
        while not self._is_draining:
            self._woken.clear()
            try:
                await self._look()
            except StoreUnavailable as error:
                if time.monotonic() > self._grace_ends:
                    log.error("Work waits for the store. %s", str(error))
                self._grace_ends = time.monotonic() + _GRACE_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await self._woken.wait()

    async def drain(self, seconds: float) -> None:
        """Takes nothing new. What has not ended in time is handed back, for another worker or the next start."""
        self._is_draining = True
        self._woken.set()
        if tasks := [task for _, task in self._running.values()]:
            _, unfinished = await asyncio.wait(tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.wait(tasks)

    async def _look(self) -> None:
        store = self._services.store
        waiting = {Lane(key): since for key, since in (await store.items(WAITING)).items()}
        free = [lane for lane in waiting if lane not in self._running and lane.platform in self._platforms]
        if not free:
            return
        ends = {Lane(key): end for key, end in (await store.items(ENDS)).items()}
        in_grace, now = time.monotonic() < self._grace_ends, time.time()
        held = {lane for lane, end in ends.items() if in_grace or float(end) > now}
        turns = {lane: float(waiting[lane]) for lane in free if lane.takes_turns and lane not in held}
        refusals = [lane for lane in free if not lane.takes_turns and lane not in held]
        for lane in [*refusals, *islice(self._fairness.order(turns, held), self.room)]:
            lease = Lease(store, lane, self._services.settings.lease_seconds)
            if not await lease.take(ends.get(lane)):
                self._woken.set()
            elif self._is_draining:
                await store.commit(lease.releasing())
                return
            else:
                self._start(lease, Entry(WAITING, lane.key, waiting[lane]))

    def _start(self, lease: Lease, waiting: Entry) -> None:
        attempt = Attempt(lease, self._services, self._platforms[lease.lane.platform], self._suspects)
        self._running[lease.lane] = attempt, asyncio.create_task(self._hold(lease, attempt, waiting))

    async def _hold(self, lease: Lease, attempt: Attempt, waiting: Entry) -> None:
        """Keeps the lease while the attempt runs, and ends the attempt if the lease is lost."""
        work, keeping = asyncio.create_task(attempt.run(waiting)), asyncio.create_task(lease.keep())
        try:
            with metrics.RUNNING.track_inprogress():
                done, _ = await asyncio.wait([work, keeping], return_when=asyncio.FIRST_COMPLETED)
            (work if work in done else keeping).result()
        except LeaseLost:
            metrics.LEASES_LOST.inc()
            log.warning("Another worker took over a thread. If this happens often, raise THREADSHEET_LEASE_SECONDS")
        except Exception:
            log.exception("An attempt was abandoned. It is made again when its lease lapses")
        finally:
            work.cancel()
            keeping.cancel()
            await asyncio.gather(work, keeping, return_exceptions=True)
            del self._running[lease.lane]
            self._woken.set()
