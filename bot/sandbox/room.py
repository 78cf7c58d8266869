"""Makes uploads wait their turn for memory, so that many large ones at once cannot sink a worker."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class Room:
    def __init__(self) -> None:
        self._taken = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def taken(self, needed: int, out_of: int, on_wait: Callable[[], None]) -> AsyncIterator[None]:
        """Waits for room, and holds it. Whatever fits goes ahead of a larger file, and one alone always fits."""
        while self._taken and self._taken + needed > out_of:
            on_wait()
            await self._freed.wait()
        self._taken += needed
        try:
            yield
        finally:
            self._taken -= needed
            freed, self._freed = self._freed, asyncio.Event()
            freed.set()
