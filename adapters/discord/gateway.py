"""Keeps the gateway connected.

`Client.connect` will not do. It crashes if its first attempt fails, resumes with no pause, can sleep for 17 minutes,
and on a fatal close also shuts the HTTP session through which answers are still being posted.
"""

import asyncio
import logging
import random
import time
from contextlib import suppress
from typing import Any

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket

from adapters.discord.failures import describe

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 15
_IDENTIFY_SECONDS = 120
"""Discord resets the token after 1,000 identifies in a day, which is one in 86 seconds."""
_CONNECT_SECONDS = 30
_RESUME_ATTEMPTS = 6
_DISALLOWED_INTENT = 4014
_ADVICE = {4004: "Discord refused DISCORD_TOKEN", 4011: "Discord requires sharding, which Threadsheet does not do"}


def pause(failures: int, *, identified: bool) -> float:
    """Seconds until the next attempt. One that never reached Discord used up no identify."""
    longest = _IDENTIFY_SECONDS if identified else _LONGEST_PAUSE
    return min(FIRST_PAUSE * (1 << min(failures, 16)), longest) * random.uniform(0.8, 1)


class Gateway:
    def __init__(self, client: discord.Client, intents: discord.Intents) -> None:
        self._client = client
        self._intents = intents
        self._socket: DiscordWebSocket | None = None
        self._resume: dict[str, Any] = {}
        self._is_ready = False
        client.event(self.on_socket_event_type)

    async def can_hear(self) -> bool:
        return self._is_ready and self._socket is not None and self._socket.open

    async def on_socket_event_type(self, event: str) -> None:
        if event in ("READY", "RESUMED"):
            self._is_ready = True

    async def run(self) -> None:
        failures = 0
        while True:
            began, is_resuming = time.monotonic(), bool(self._resume)
            try:
                await self._listen()
            except Exception as error:
                self._learn_from(error)
                if time.monotonic() - began > _IDENTIFY_SECONDS:
                    failures = 0
                if failures >= _RESUME_ATTEMPTS and not self._is_ready:
                    self._resume = {}
                seconds = pause(failures, identified=self._socket is not None and not is_resuming)
                level = logging.WARNING if failures else logging.INFO
                log.log(level, "Discord's gateway is down (%s); trying again in %.1f s", describe(error), seconds)
            self._is_ready, self._socket = False, None
            failures += 1
            await asyncio.sleep(seconds)

    async def _listen(self) -> None:
        """Ends only by raising."""
        async with asyncio.timeout(_CONNECT_SECONDS):
            # `initial` turns off the library's own pause before an identify.
            socket = await DiscordWebSocket.from_client(self._client, initial=True, **self._resume)
        self._socket = self._client.ws = socket
        try:
            while True:
                try:
                    await socket.poll_event()
                except (KeyError, TypeError, ValueError, AttributeError):
                    log.exception("An event from Discord could not be read")
        finally:
            if socket.open:
                with suppress(OSError):
                    await socket.close(1000)

    def _learn_from(self, error: Exception) -> None:
        if socket := self._socket:
            can_resume = isinstance(error, ReconnectWebSocket) and error.resume and socket.session_id
            session = {"session": socket.session_id, "sequence": socket.sequence, "gateway": socket.gateway}
            self._resume = {"resume": True, **session} if can_resume else {}
        if not isinstance(error, discord.ConnectionClosed):
            return
        if error.code == _DISALLOWED_INTENT and self._intents.message_content:
            log.warning("The message-content intent has been switched off, so follow-ups now need a mention")
            self._intents.message_content = False
        elif error.code in _ADVICE:
            log.error(_ADVICE[error.code])
