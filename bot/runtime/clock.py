"""A turn's time limit. It runs from when the message's files have been read, since reading has a limit of its own."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.errors import Stopped


class Clock:
    deadline = math.inf
    """In the event loop's time."""

    @asynccontextmanager
    async def running(self, seconds: float) -> AsyncIterator[None]:
        """Raises Stopped when the time is up."""
        self.deadline = asyncio.get_running_loop().time() + seconds
        try:
            async with asyncio.timeout_at(self.deadline) as limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise Stopped(f"I stopped at the time limit of {seconds:g} seconds (THREADSHEET_TURN_SECONDS).") from None
