"""Makes the attempts that Docket gives to this process, each under its lane's lease."""

import asyncio
import logging
import time
from collections.abc import Mapping

from bot.faces import Platform
from bot.jobs.attempt import Attempt
from bot.jobs.holds import awaits_command
from bot.jobs.lanes import WAITING, Lane, Ticket
from bot.jobs.lease import ENDS, Lease, LeaseLost
from bot.jobs.slots import Slots
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.telemetry import metrics

log = logging.getLogger(__name__)

_GRACE_SECONDS = 2
"""How long the holder of a lapsed lease has to renew it, which it could not do if the store was away."""


class NotNow(Exception):
    """The ticket is still good, but for another worker or a later moment."""


class Worker:
    def __init__(self, services: Services, platforms: Mapping[str, Platform]) -> None:
        self._services = services
        self._platforms = platforms
        self._suspects = asyncio.Lock()
        self._running: dict[Attempt, asyncio.Task[Ticket | None]] = {}
        self._is_draining = False
        self.slots = Slots(services.settings)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def nudge(self, lane: Lane) -> None:
        for attempt in self._running:
            if attempt.lane == lane:
                attempt.nudge()

    async def attend(self, ticket: Ticket) -> Ticket | None:
        """Answers the lane's oldest question, and returns its next ticket if it has more. Raises to be retried."""
        if ticket.is_light:
            return await self._attend(ticket._replace(is_light=False))
        # A turn that is starting has no lease yet, and a retried one does not pass the queue's count.
        if not self.slots.has_room_for(ticket.lane.channel):
            raise NotNow
        with self.slots.taking(ticket.lane.channel):
            return await self._attend(ticket)

    async def _attend(self, ticket: Ticket) -> Ticket | None:
        store, lane = self._services.store, ticket.lane
        waiting = await store.get(WAITING, lane.key)
        if waiting is None or Ticket.of(lane, waiting) != ticket:
            return None
        if lane.platform not in self._platforms or await awaits_command(store, lane, self._services.settings):
            raise NotNow
        if end := await store.get(ENDS, lane.key):
            if float(end) > time.time():
                raise NotNow
            await asyncio.sleep(_GRACE_SECONDS)
        lease = Lease(store, lane, self._services.settings.lease_seconds)
        if self._is_draining or not await lease.take(end):
            raise NotNow
        return await self._hold(lease, Entry(WAITING, lane.key, waiting))

    async def drain(self, seconds: float) -> None:
        """Takes nothing new. What has not ended in time is handed back, for another worker or the next start."""
        self._is_draining = True
        if tasks := list(self._running.values()):
            _, unfinished = await asyncio.wait(tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.wait(tasks)

    async def _hold(self, lease: Lease, waiting: Entry) -> Ticket | None:
        """Keeps the lease while the attempt runs, and ends the attempt if the lease is lost."""
        if self._is_draining:
            await lease.commit(lease.releasing())
            raise NotNow
        attempt = Attempt(lease, self._services, self._platforms[lease.lane.platform], self._suspects)
        work, keeping = asyncio.create_task(attempt.run(waiting)), asyncio.create_task(lease.keep())
        self._running[attempt] = work
        try:
            with metrics.RUNNING.track_inprogress():
                await asyncio.wait([work, keeping], return_when=asyncio.FIRST_COMPLETED)
            if work.cancelled():
                raise NotNow
            return (work if work.done() else keeping).result()
        except LeaseLost:
            metrics.LEASES_LOST.inc()
            log.warning("Another worker took over a thread. If this happens often, raise THREADSHEET_LEASE_SECONDS")
            return None
        finally:
            work.cancel()
            keeping.cancel()
            await asyncio.gather(work, keeping, return_exceptions=True)
            del self._running[attempt]
