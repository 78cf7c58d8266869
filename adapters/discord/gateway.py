"""Keeps the gateway connected.

`Client.connect` will not do. It crashes if its first attempt fails, resumes with no pause, can sleep for 17 minutes,
and on a fatal close also shuts the HTTP session through which answers are still being posted.
"""

import asyncio
import logging
import random
import time
from contextlib import suppress
from typing import Any, NoReturn

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket

from adapters.discord.failures import describe

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.5
READY_SECONDS = 20
_LONGEST_PAUSE = 15
_STEADY_SECONDS = 30
_TRIES_AT_RESUME_ADDRESS = 6
_DISALLOWED_INTENT = 4014
_ADVICE = {4004: "Discord refused DISCORD_TOKEN", 4011: "Discord requires sharding, which Threadsheet does not do"}


class Identifies:
    """Discord resets the token after 1,000 new sessions in a day. This allows ten at once, then one in 100 seconds."""

    _EACH, _BURST = 100, 10

    def __init__(self) -> None:
        self._paid_at = 0.0

    def count(self, now: float) -> None:
        self._paid_at = max(self._paid_at, now) + self._EACH

    def seconds_to_wait(self, now: float) -> float:
        return max(0, self._paid_at - now - self._EACH * (self._BURST - 1))


class Gateway:
    def __init__(self, client: discord.Client, intents: discord.Intents) -> None:
        self._client = client
        self._intents = intents
        self._identifies = Identifies()
        self.sessions = 0
        """How many it has begun. A resumed one is told what it missed, and a new one is not."""
        self._session: DiscordWebSocket | None = None
        """The connection, from when Discord says that it is ready."""
        self._resume: dict[str, Any] = {}

    async def can_hear(self) -> bool:
        return self._session is not None and self._session.open

    async def run(self) -> None:
        failures = 0
        while True:
            began = time.monotonic()
            try:
                await self._listen()
            except Exception as error:
                failures = 0 if self._session and time.monotonic() - began > _STEADY_SECONDS else failures
                self._learn_from(error)
                seconds = self._pause(failures)
                level = logging.WARNING if failures else logging.INFO
                log.log(level, "Discord's gateway is down (%s); trying again in %.1f s", describe(error), seconds)
            self._session = None
            if (failures := failures + 1) > _TRIES_AT_RESUME_ADDRESS:
                self._resume.pop("gateway", None)
            await asyncio.sleep(seconds)

    async def _listen(self) -> NoReturn:
        async with asyncio.timeout(READY_SECONDS):
            # `initial` turns off the library's own pause before an identify.
            socket = self._client.ws = await DiscordWebSocket.from_client(self._client, initial=True, **self._resume)
        if not self._resume:
            self._identifies.count(time.monotonic())
            self.sessions += 1
        self._resume = {}
        try:
            ready = [socket.wait_for(event, lambda _: True) for event in ("READY", "RESUMED")]
            async with asyncio.timeout(READY_SECONDS):
                while not any(event.done() for event in ready):
                    await _take_event(socket)
            self._session = socket
            log.info("Discord's gateway is up")
            while True:
                await _take_event(socket)
        finally:
            with suppress(OSError):
                await socket.close(1000)

    def _learn_from(self, error: Exception) -> None:
        if (old := self._session) and isinstance(error, ReconnectWebSocket) and error.resume:
            self._resume = {"resume": True, "session": old.session_id, "sequence": old.sequence, "gateway": old.gateway}
        code = error.code if isinstance(error, discord.ConnectionClosed) else None
        if code == _DISALLOWED_INTENT and self._intents.message_content:
            log.warning("The message-content intent has been switched off, so follow-ups now need a mention")
            self._intents.message_content = False
        elif code in _ADVICE:
            log.error(_ADVICE[code])

    def _pause(self, failures: int) -> float:
        seconds = min(FIRST_PAUSE * (1 << min(failures, 16)), _LONGEST_PAUSE) * random.uniform(0.8, 1)
        return seconds if self._resume else max(seconds, self._identifies.seconds_to_wait(time.monotonic()))


async def _take_event(socket: DiscordWebSocket) -> None:
    try:
        await socket.poll_event()
    except (KeyError, TypeError, ValueError, AttributeError):
        log.exception("An event from Discord could not be read")
