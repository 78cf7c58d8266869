"""Shares out a worker's slots among channels. A turn that waits for long lends its slot to another."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from bot.runtime.waiting import LEND_SLOT
from bot.settings import Settings

_LEND_SECONDS, _LOOK_SECONDS = 1, 0.05
_MOST_LENT = 8
"""Times the concurrency. Each such turn may have a download on the disk."""


class Slots:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.share = settings.channel_concurrency or max(1, settings.concurrency * 3 // 4)
        """How many turns a channel may run at once, on all workers together."""
        self.on_resize: Callable[[int], None] = lambda _: None
        """Is told how many turns the worker may now have in hand."""
        self._turns: Counter[str] = Counter()
        self._lent = self._returning = 0

    @property
    def _free(self) -> int:
        return self._settings.concurrency + self._lent - self._turns.total()

    def has_room_for(self, channel: str) -> bool:
        """Whether the channel may start a turn. It gets less as the worker fills up, to leave a slot for another."""
        own, free = self._turns[channel], self._free
        return not own or (own < self.share and free > 1 and bool(self._settings.channel_concurrency or own < 3 * free))

    @contextmanager
    def taking(self, channel: str) -> Iterator[None]:
        waits = 0

        @asynccontextmanager
        async def lend() -> AsyncIterator[None]:
            """Lends the turn's slot while it waits. It may wait for several things at once, but has only one slot."""
            nonlocal waits
            waits += 1
            try:
                async with self._lending(may_lend=waits == 1):
                    yield
            finally:
                waits -= 1

        self._turns += (slot := Counter([channel]))
        token = LEND_SLOT.set(lend)
        try:
            yield
        finally:
            LEND_SLOT.reset(token)
            self._turns -= slot

    @asynccontextmanager
    async def _lending(self, *, may_lend: bool) -> AsyncIterator[None]:
        is_lent = False

        def lend() -> None:
            nonlocal is_lent
            if is_lent := may_lend and self._lent < _MOST_LENT * self._settings.concurrency:
                self._resize(1)

        timer = asyncio.get_running_loop().call_later(_LEND_SECONDS, lend)
        try:
            yield
        finally:
            timer.cancel()
            if is_lent:
                self._resize(-1)
        if is_lent:
            await self._until_returned()

    async def _until_returned(self) -> None:
        """Waits for a free slot. The worker takes no new turn while it has too many, so the next is this one's."""
        self._returning += 1
        try:
            while self._free + self._returning < 1:  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            self._returning -= 1

    def _resize(self, by: int) -> None:
        self._lent += by
        self.on_resize(self._settings.concurrency + self._lent)
