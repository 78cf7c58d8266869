"""A store that waits out a short outage, such as a restart of Redis."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from bot.errors import StoreUnavailable
from bot.store.interface import Entry, Store

T = TypeVar("T")

PATIENCE_SECONDS = 120


class PatientStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, collection: str, key: str) -> str | None:
        return await _patiently(lambda: self._store.get(collection, key))

    async def items(self, collection: str) -> dict[str, str]:
        return await _patiently(lambda: self._store.items(collection))

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        try:
            return await self._store.commit(writes, expect=expect)
        except StoreUnavailable:
            if await _patiently(lambda: self._store.commit(writes, expect=expect)):
                return True
        # An earlier try may have been made, and only its reply lost.
        return bool(writes) and await _patiently(lambda: self._store.commit([], expect=writes))

    async def collections(self, prefix: str) -> list[str]:
        return await _patiently(lambda: self._store.collections(prefix))

    async def close(self) -> None:
        """The store underneath belongs to whoever opened it."""


@retry(
    retry=retry_if_exception_type(StoreUnavailable),
    stop=stop_after_delay(PATIENCE_SECONDS),
    wait=wait_fixed(0.2),
    reraise=True,
)
async def _patiently(call: Callable[[], Awaitable[T]]) -> T:
    return await call()
