"""The gateway of the loopback Discord: sessions, resumes that replay what was missed, and outages."""

import discord
from aiohttp import web

from tests.fakes.loopback import until


class FakeGateway:
    def __init__(self, world):
        self.intents = None
        self.identifies = self.resumes = self.attempts = 0
        self.is_down = False
        self.is_deaf = False
        """It takes a connection, and never says READY."""
        self.socket = None
        self._world = world
        self._events = None

    async def dispatch(self, kind, data):
        """An event goes into the session, whether or not its connection is up."""
        if self._events is None:
            return
        self._events.append({"op": 0, "t": kind, "s": len(self._events) + 1, "d": data})
        if self.socket is not None and not self.socket.closed:
            await self.socket.send_json(self._events[-1])

    async def has_session(self):
        await until(lambda: self.socket is not None or self._events)

    async def drop(self, code=4000, *, lose_session=False):
        await until(lambda: self.socket is not None)
        socket, self.socket = self.socket, None
        if lose_session:
            self._events = None
        await socket.close(code=code)

    async def serve(self, request):
        self.attempts += 1
        if self.is_down:
            return web.Response(status=503)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
        async for frame in socket:
            match frame.json():
                case {"op": 1}:
                    await socket.send_json({"op": 11})
                case {"op": 2, "d": identify} if not self.is_deaf:
                    await self._identify(socket, identify)
                case {"op": 6, "d": resume}:
                    await self._resume(socket, resume)
        if self.socket is socket:
            self.socket = None
            if socket.close_code == 1000:
                self._events = None
        return socket

    async def _identify(self, socket, identify):
        self.identifies += 1
        self.intents = discord.Intents._from_value(identify["intents"])
        if self.intents.message_content and not self._world.content_intent:
            await socket.close(code=4014)
            return
        events = enumerate([("READY", self._world.ready()), ("GUILD_CREATE", self._world.guild())], 1)
        events = [{"op": 0, "t": kind, "s": number, "d": data} for number, (kind, data) in events]
        for event in events:
            await socket.send_json(event)
        self._events, self.socket = events, socket

    async def _resume(self, socket, resume):
        if self._events is None:
            await socket.send_json({"op": 9, "d": False})
            return
        self.resumes += 1
        for event in self._events[resume["seq"] :]:
            await socket.send_json(event)
        self.socket = socket
        await self.dispatch("RESUMED", {})
