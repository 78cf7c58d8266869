"""How far the bot has heard, and which channels' new questions must wait for what it missed."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import discord

from adapters.discord.events import files_of
from adapters.discord.gateway import Gateway
from bot.errors import StoreUnavailable
from bot.jobs.inbox import CATCHING_UP, HEARD_UNTIL
from bot.store.interface import Entry, Store

HEARD = Entry("heard", "discord", None)
"""Holds the id up to which every post has been taken. Ids grow with time."""
_HOLD_SECONDS, _NOTE_SECONDS = 60, 1
_REPEAT_SECONDS = 30
"""A worker that starts takes the bot to be behind, until it is told otherwise."""


class Progress:
    def __init__(self, gateway: Gateway, store: Store, heard: str | None) -> None:
        self._gateway, self._store = gateway, store
        self.heard = self._newest = int(heard or discord.utils.time_snowflake(discord.utils.utcnow()))
        self._taken = self._listed = 0 if heard else 1
        """The last session that has caught up, and the last for which it is known which channels are `_behind`."""
        self._behind: set[str] = set()
        self.under_way: dict[int, set[str]] = {}
        """The posts that have been heard and are not yet stored, with the ids of the files that they came with."""
        self._changed = asyncio.Event()

    @property
    def is_behind(self) -> bool:
        return self._taken < self._gateway.sessions

    @contextmanager
    def taking(self, post: discord.Message) -> Iterator[None]:
        """Marks the post as under way. One that a stop cuts off stays so, and is taken at the next start."""
        self.under_way[post.id] = {str(file.id) for file in files_of(post)}
        try:
            yield
        except Exception:
            self._end(post.id)
            raise
        self._end(post.id)

    def hold_only(self, session: int, channel_keys: set[str]) -> None:
        self._listed, self._behind = session, channel_keys
        self._announce()

    def release(self, channel_key: str) -> None:
        self._behind.discard(channel_key)
        self._announce()

    def caught_up(self, session: int) -> None:
        self._taken = session
        self._end(0)

    async def wait_for(self, channel_key: str) -> None:
        """Waits until the channel is caught up, so that no table answers that was replaced, hidden or deleted."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_HOLD_SECONDS):
                while self._listed < self._gateway.sessions or channel_key in self._behind:
                    await self._changed.wait()

    async def keep_storing(self) -> None:
        """Stores how far the bot has heard, and whether schedules must wait for a file that it may have missed."""
        stored = behind_since = None
        try:
            while True:
                behind_since = (behind_since or repr(time.time())) if self.is_behind or not self._taken else None
                state = self.heard, behind_since, time.monotonic() // _REPEAT_SECONDS
                if state != stored and await self._stored(behind_since):
                    stored = state
                await asyncio.sleep(_NOTE_SECONDS)
        finally:
            await self._stored(behind_since)

    async def _stored(self, behind_since: str | None) -> bool:
        with suppress(StoreUnavailable):
            at = Entry(HEARD_UNTIL, "discord", repr(discord.utils.snowflake_time(self.heard).timestamp()))
            mark = Entry(CATCHING_UP, "discord", behind_since)
            return await self._store.commit([HEARD._replace(value=str(self.heard)), at, mark])
        return False

    def _end(self, post_id: int) -> None:
        self.under_way.pop(post_id, None)
        self._newest = max(self._newest, post_id)
        if not self.is_behind:
            self.heard = max(self.heard, min(self.under_way, default=self._newest + 1) - 1)

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
