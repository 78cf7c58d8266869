"""Has Docket give waiting lanes to workers. Docket also retries a failed attempt and redelivers a dead worker's.

There are two queues. `turns` is first come, first served, and a worker takes from it up to its concurrency. A channel
gets only one waiting place in it, so that channels take it in turns: its other lanes wait behind a concurrency limit
in `errands`, which also has the work that must not wait for a turn. A channel that has its share of the slots gets no
waiting place until one of its turns ends, so that whatever it waits for holds up nobody else.
"""

import asyncio
import time
import uuid
from contextlib import aclosing, suppress
from datetime import timedelta
from functools import partial

import docket
from docket.dependencies import AdmissionBlocked
from redis import RedisError

from bot.errors import StoreUnavailable
from bot.jobs.lanes import WAITING, Lane, Ticket
from bot.jobs.lease import turns_running
from bot.jobs.retries import FIRST_REST_SECONDS, LONGEST_REST_SECONDS
from bot.jobs.worker import NotNow, Worker
from bot.settings import Settings
from bot.store.interface import Store

_ANNOUNCE_SECONDS = 1
_LOOK_SECONDS = 0.05
_FULL_SECONDS = 1
"""After this long a full worker gives up a channel's place in line, since another may have room."""
_NOT_NOW = timedelta(seconds=0.5)
_PLACE_SECONDS = 60
"""After this long a channel's next lane is let in regardless, in case the news of the last one's start was lost."""
_ERRANDS_AT_ONCE = 1000
_ERRAND_REDELIVERY = timedelta(seconds=5)


class Dispatch:
    def __init__(self, settings: Settings, store: Store, worker: Worker) -> None:
        self._settings, self._store = settings, store
        self._worker = worker
        self._is_idle = False
        """This process's worker has nothing to do, and nothing has been announced since."""
        url = settings.redis_url.get_secret_value() if settings.redis_url else f"memory://{uuid.uuid4().hex}"
        # A turn's state outlasts it for a moment, so that `line_up` cannot miss a quick one.
        self.turns = docket.Docket("threadsheet-turns", url, execution_ttl=timedelta(seconds=10))
        self.errands = docket.Docket("threadsheet-errands", url, execution_ttl=timedelta(0))

    def register(self) -> None:
        retry = docket.ExponentialRetry.forever(
            timedelta(seconds=FIRST_REST_SECONDS), timedelta(seconds=LONGEST_REST_SECONDS)
        )
        one_place, current = docket.ConcurrencyLimit("channel", 1), docket.CurrentExecution()

        async def attend(
            lane: str, number: str, is_light: bool = False, _: docket.Retry = retry, run: docket.Execution = current
        ) -> None:
            try:
                following = await self._worker.attend(Ticket(Lane(lane), number, is_light))
            except NotNow:
                raise AdmissionBlocked(run, retry_delay=_NOT_NOW) from None
            self._is_idle = following is None and self._worker.is_idle
            if following:
                await self.announce(following)

        async def line_up(
            lane: str,
            number: str,
            channel: str,
            _: docket.ConcurrencyLimit = one_place,
            run: docket.Execution = current,
        ) -> None:
            slots, until = self._worker.slots, time.monotonic() + _FULL_SECONDS
            with suppress(StoreUnavailable):
                while not slots.has_room_for(channel) or await turns_running(self._store, channel) >= slots.share:
                    if time.monotonic() > until and not slots.has_room_for(channel):
                        if len(await self.errands.workers()) > 1:
                            raise AdmissionBlocked(run, retry_delay=timedelta(seconds=_LOOK_SECONDS))
                        until = time.monotonic() + _FULL_SECONDS
                    await asyncio.sleep(_LOOK_SECONDS)
            await _until_started(await self.turns.add(attend, key=f"{lane}@{number}")(lane, number))

        self.turns.register(attend)
        self.errands.register(attend)
        self.errands.register(line_up)

    async def announce(self, ticket: Ticket) -> None:
        """Queues the lane, unless it is queued. If Redis is away, `announce_all` does so later."""
        lane, number, is_light = ticket
        arguments: list[object]
        # A `stop` makes a ticket light while it stands in line, so the two keys must differ.
        key = f"{lane.key}@{number}{'!light' * is_light}"
        if is_light or not lane.takes_turns:
            queue, task, arguments = self.errands, "attend", [True]
        elif self._is_idle:
            # With nobody to take turns with, the line would only cost time.
            queue, task, arguments, self._is_idle = self.turns, "attend", [], False
        else:
            queue, task, arguments = self.errands, "line_up", [lane.channel]
        with suppress(RedisError, OSError):
            async with asyncio.timeout(_ANNOUNCE_SECONDS):
                await queue.add(task, key=key)(lane.key, number, *arguments)

    async def announce_all(self, store: Store) -> None:
        """Finds the lanes that Docket does not know of: without Redis, it forgets them all at a restart."""
        tickets = [Ticket.of(Lane(key), value) for key, value in (await store.items(WAITING)).items()]
        for ticket in sorted(tickets, key=lambda ticket: float(ticket.number)):
            await self.announce(ticket)

    async def run_turns(self) -> None:
        self._is_idle = True
        lease = timedelta(seconds=self._settings.lease_seconds)
        async with _taker(self.turns, self._settings.concurrency, lease) as tasks:
            self._worker.slots.on_resize = partial(setattr, tasks, "concurrency")
            await tasks.run_forever()

    async def run_errands(self) -> None:
        async with _taker(self.errands, _ERRANDS_AT_ONCE, _ERRAND_REDELIVERY) as tasks:
            await tasks.run_forever()


def _taker(queue: docket.Docket, concurrency: int, redelivery: timedelta) -> docket.Worker:
    """Once cancelled it takes nothing new, and waits for its tasks. Cancelled again, it leaves them."""
    return docket.Worker(queue, uuid.uuid4().hex, concurrency, redelivery, reconnection_delay=timedelta(seconds=1))


async def _until_started(execution: docket.Execution) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PLACE_SECONDS), aclosing(execution.subscribe()) as events:
            async for event in events:
                if event["type"] == "state" and event["state"] != docket.ExecutionState.QUEUED:
                    return
