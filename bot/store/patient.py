"""A store that waits out a short outage, such as a restart of Redis."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from bot.errors import StoreUnavailable
from bot.store.interface import Entry, Store

T = TypeVar("T")

PATIENCE_SECONDS = 120
_PAUSE_SECONDS = 0.2


class PatientStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, collection: str, key: str) -> str | None:
        return await patiently(lambda: self._store.get(collection, key))

    async def items(self, collection: str) -> dict[str, str]:
        return await patiently(lambda: self._store.items(collection))

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        try:
            return await self._store.commit(writes, expect=expect)
        except StoreUnavailable:
            if await patiently(lambda: self._store.commit(writes, expect=expect)):
                return True
        # An earlier try may have been made, and only its reply lost.
        return bool(writes) and await patiently(lambda: self._store.commit([], expect=writes))

    async def collections(self, prefix: str) -> list[str]:
        return await patiently(lambda: self._store.collections(prefix))

    async def close(self) -> None:
        """Does nothing, since the store underneath belongs to whoever opened it."""


async def patiently(call: Callable[[], Awaitable[T]], seconds: float = PATIENCE_SECONDS) -> T:
    """Makes the call again while the store is away or full, for up to this long."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return await call()
        except StoreUnavailable:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_PAUSE_SECONDS)
