"""The live trace of one turn: nothing while the turn is quick, then one message that follows its steps.

A platform delivers an answer in three moves, so that the answer never waits for the trace:

    has_message = await trace.stop()
    ...  # post the answer; without a message, it carries `finished_trace(answer)` itself
    await trace.finish(answer)
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

from adapters.trace import Trace, finished_trace, running_trace
from bot.faces import Receipts
from bot.messages import Answer, Step

log = logging.getLogger(__name__)

QUIET_SECONDS = 0.3
_FINISH_SECONDS = 30
_CLOSE_SECONDS = 2
_WINDOW_SECONDS = 60
_RECEIPT = "trace"

ShowStatus = Callable[[bool], Awaitable[bool]]
"""Has a platform show in its own way whether the bot is at work. Returns False where it cannot, and never raises."""


class TraceMessage(Protocol):
    """How a platform shows a trace. Any method may raise anything."""

    async def post(self, trace: Trace) -> str:
        """Returns the new message's id."""

    async def edit(self, message_id: str, trace: Trace) -> None: ...

    async def remove(self, message_id: str) -> bool:
        """Whether the message is gone. Where it is not, it becomes the summary."""


class Pace:
    """Spaces out edits. Traces that count against one rate limit share one."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._free_at = 0.0
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            await asyncio.sleep(self._free_at - time.monotonic())
            self.spend()

    def spend(self) -> None:
        """Counts an edit that does not wait its turn, so that the others make room for it."""
        now = time.monotonic()
        self._free_at = min(max(self._free_at, now) + self._seconds, now + _WINDOW_SECONDS)


class LiveTrace:
    """Its clock starts when it is made. Where nobody is waiting, as for a schedule, pass `is_watched=False`."""

    def __init__(
        self,
        message: TraceMessage,
        receipts: Receipts,
        pace: Pace,
        *,
        is_watched: bool = True,
        status: ShowStatus | None = None,
    ) -> None:
        self._message = message
        self._status = status
        self._has_status = False
        self._receipts = receipts
        self._pace = pace
        self._doing = ""
        self._steps: list[Step] = []
        self._changed = asyncio.Event()
        self._message_id: str | None = None
        self._sending: asyncio.Task[None] | None = None
        self._following = asyncio.create_task(self._follow()) if is_watched else None

    def show_progress(self, text: str) -> None:
        self._doing = text
        self._changed.set()

    def show_step(self, step: Step) -> None:
        self._steps.append(step)
        self.show_progress("")

    async def stop(self) -> bool:
        """Ends the updates, and says whether the trace has a message of its own, from this attempt or an earlier."""
        if self._following:
            self._following.cancel()
        if not self._message_id and (earlier := await self._receipts.get(_RECEIPT)):
            self._message_id = earlier
        if self._sending and self._sending.done() and not self._message_id:
            self._sending = None
        return bool(self._message_id or self._sending)

    async def finish(self, answer: Answer) -> None:
        """Turns the message, if there is one, into the summary, or removes it if there are no steps. Never raises."""
        if self._status and self._has_status:
            await self._status(False)
        if self._message_id or self._sending:
            self._pace.spend()
            is_empty = not answer.working and answer.status in ("answered", "refused")
            ending = self._send(finished_trace(answer), after=self._sending, removing=is_empty)
            self._sending = asyncio.create_task(ending)
            await asyncio.wait([self._sending], timeout=_FINISH_SECONDS)

    async def close(self) -> None:
        if self._following:
            self._following.cancel()
        if self._sending and not self._sending.done():
            # A post that is cut off leaves a message with no receipt, which nobody could finish.
            await asyncio.wait([self._sending], timeout=_CLOSE_SECONDS)
            self._sending.cancel()

    async def _follow(self) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        if self._status:
            # Set first, since a call that is cut short may have arrived.
            self._has_status = True
            if await self._status(True):
                return
        while True:
            self._changed.clear()
            self._sending = asyncio.create_task(self._send(running_trace(self._doing, self._steps)))
            await asyncio.shield(self._sending)
            if not self._message_id:
                return  # The post may have arrived all the same, so another could make two.
            await self._changed.wait()
            await self._pace.wait()

    async def _send(self, trace: Trace, after: asyncio.Task[None] | None = None, *, removing: bool = False) -> None:
        if after:
            await after
        try:
            self._message_id = self._message_id or await self._receipts.get(_RECEIPT)
            if removing and (not self._message_id or await self._message.remove(self._message_id)):
                return
            if self._message_id:
                await self._message.edit(self._message_id, trace)
            else:
                self._message_id = await self._message.post(trace)
                await self._receipts.put(_RECEIPT, self._message_id)
        except Exception as error:
            log.warning("A trace could not be shown (%s)", type(error).__name__)
