"""The right to work on a lane. It lapses unless it is renewed, and whoever has lost it cannot write."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from typing import NoReturn

from bot.errors import StoreUnavailable
from bot.jobs.lanes import Lane
from bot.store.interface import Entry, Store
from bot.store.patient import PatientStore

# Two records, so that a renewal does not change the one that every write expects.
HOLDERS = "lease/holders"
ENDS = "lease/ends"


class LeaseLost(StoreUnavailable):
    def __init__(self) -> None:
        super().__init__("Another worker has taken over this thread.")


class Lease(PatientStore):
    """A store whose commits are made only while the lease is held."""

    def __init__(self, store: Store, lane: Lane, seconds: float) -> None:
        self.lane = lane
        self.unfenced = PatientStore(store)
        super().__init__(store)
        self._seconds = seconds
        self._holder = Entry(HOLDERS, lane.key, uuid.uuid4().hex)
        self._renewed_at = time.time()

    async def take(self, lapsed_end: str | None) -> bool:
        """Tries to take the lease. Of several workers that read `lapsed_end` as its entry in ENDS, one succeeds."""
        writes = [self._holder, self._end(self._renewed_at + self._seconds)]
        return await self._store.commit(writes, expect=[Entry(ENDS, self.lane.key, lapsed_end)])

    async def keep(self) -> NoReturn:
        """Renews it for ever. Raises LeaseLost."""
        while True:
            await asyncio.sleep(self._renewed_at + self._seconds / 3 - time.time())
            self._renewed_at = time.time()
            await self.commit([self._end(self._renewed_at + self._seconds)])

    def releasing(self) -> list[Entry]:
        """The writes that give it up."""
        return [self._holder._replace(value=None), Entry(ENDS, self.lane.key, None)]

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        if await self.unfenced.commit(writes, expect=[self._holder, *expect]):
            return True
        if await self.get(HOLDERS, self.lane.key) != self._holder.value:
            raise LeaseLost
        return False

    def _end(self, moment: float) -> Entry:
        return Entry(ENDS, self.lane.key, repr(moment))


async def turns_running(store: Store, channel: str) -> int:
    """How many turns the channel has running, on all workers together."""
    held = (Lane(key) for key, end in (await store.items(ENDS)).items() if float(end) > time.time())
    return sum(lane.channel == channel and lane.takes_turns for lane in held)


async def end_all_leases(store: Store) -> None:
    await store.commit([Entry(name, key, None) for name in (HOLDERS, ENDS) for key in await store.items(name)])
