"""Ends a turn early: at its time limit, or at a person's `stop`."""

import asyncio
import math
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from bot.errors import Stopped
from bot.messages import Answer


class Clock:
    """It runs from when the message's files have been read, since reading has a limit of its own."""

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


async def until_stopped(responding: Coroutine[Any, Any, Answer], stop: asyncio.Event | None) -> Answer:
    """Raises Stopped once `stop` is set."""
    stop = stop or asyncio.Event()
    work, stopping = asyncio.create_task(responding), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([work, stopping], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stopping.cancel()
        await asyncio.wait([work])
    if work.cancelled():
        raise Stopped("Stopped, as asked.")
    return work.result()
