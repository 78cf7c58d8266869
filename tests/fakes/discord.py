"""A loopback Discord: REST, the gateway and attachments. It has one server, with one text channel."""

import itertools
import json
from contextlib import asynccontextmanager

import discord
from aiohttp import web

from tests.fakes.loopback import serving, until

GUILD, CHANNEL, DM, APPLICATION = "100", "200", "300", "900"
BOT = {"id": APPLICATION, "username": "Threadsheet", "discriminator": "0", "avatar": None, "bot": True}
PERSON = {"id": "1", "username": "person", "discriminator": "0", "avatar": None}
_TEXT_CHANNEL = {"id": CHANNEL, "guild_id": GUILD, "type": 0, "name": "general", "position": 0}


def _json(body, status=200):
    # discord.py does not parse a reply whose content type names a charset.
    return web.Response(body=json.dumps(body).encode(), status=status, headers={"Content-Type": "application/json"})


class FakeDiscord:
    def __init__(self):
        self.url = None
        self.messages = []
        """What the bot has posted, each with `channel_id` and its `files`."""
        self.commands, self.threads, self.intents = [], {}, None
        self._files, self._socket, self._originals = {}, None, {}
        self._numbers = itertools.count(1)

    @property
    def environment(self):
        gateway = self.url.replace("http", "ws") + "/gateway"
        return {"DISCORD_TOKEN": "test", "DISCORD_API_URL": f"{self.url}/api/v10", "DISCORD_GATEWAY_URL": gateway}

    async def post(self, text, *, files=None, channel=CHANNEL, mention=True):
        """A person posts. Returns the message's id, which is also that of its thread."""
        message = self._message(channel, PERSON)
        # Without the message-content intent, other messages arrive blank.
        if mention or channel == DM:
            message["content"] = f"<@{BOT['id']}> {text}" if mention else text
            message["mentions"] = [BOT] if mention else []
            message["attachments"] = [self._attachment(*file) for file in (files or {}).items()]
        await self._dispatch("MESSAGE_CREATE", message | ({} if channel == DM else {"guild_id": GUILD}))
        return message["id"]

    async def ask(self, question, file):
        """A person uses /ask. Returns the id of the command's reply."""
        attachment, token = self._attachment(*file), self._id()
        options = [
            {"name": "question", "type": 3, "value": question},
            {"name": "file", "type": 11, "value": attachment["id"]},
        ]
        resolved = {"attachments": {attachment["id"]: attachment}}
        self._originals[token] = self._message(CHANNEL, BOT)
        await self._dispatch(
            "INTERACTION_CREATE",
            {
                **{"id": self._id(), "application_id": APPLICATION, "type": 2, "token": token, "version": 1},
                **{"guild_id": GUILD, "channel": _TEXT_CHANNEL, "attachment_size_limit": 10 * 2**20},
                "member": {"user": PERSON, "roles": [], "flags": 0, "permissions": "0"},
                "data": {"id": "5", "name": "ask", "type": 1, "options": options, "resolved": resolved},
            },
        )
        return self._originals[token]["id"]

    def posted(self, channel):
        return [message for message in self.messages if message["channel_id"] == channel]

    async def said(self, channel, words):
        return await until(lambda: next((one for one in self.posted(channel) if words in one["content"]), None))

    def _id(self):
        return str(discord.utils.time_snowflake(discord.utils.utcnow()) + next(self._numbers))

    def _message(self, channel, author):
        blank = {"content": "", "attachments": [], "embeds": [], "mentions": [], "mention_roles": [], "type": 0}
        return {**blank, "id": self._id(), "channel_id": channel, "author": author}

    def _attachment(self, name, data):
        self._files[number := self._id()] = data
        url = f"{self.url}/attachments/{number}"
        return {"id": number, "filename": name, "size": len(data), "url": url, "proxy_url": url}

    async def _dispatch(self, kind, data):
        await until(lambda: self._socket is not None)
        await self._socket.send_json({"op": 0, "t": kind, "s": next(self._numbers), "d": data})

    async def api(self, request):
        files = []
        if request.content_type == "multipart/form-data":
            form = await request.post()
            body = json.loads(form["payload_json"])
            files = [part.file.read() for name, part in form.items() if name != "payload_json"]
        else:
            body = await request.json() if request.can_read_body else {}
        match request.method, request.match_info["path"].split("/"):
            case "GET", ["users", "@me"]:
                return _json(BOT)
            case "GET", ["oauth2", "applications", "@me"]:
                flags = {"bot_public": False, "bot_require_code_grant": False, "verify_key": "", "icon": None}
                return _json({"id": APPLICATION, "name": "Threadsheet", "description": "", "owner": PERSON, **flags})
            case "PUT", ["applications", _, "commands"]:
                self.commands = [{**command, "id": "5", "application_id": APPLICATION} for command in body]
                return _json(self.commands)
            case "POST", ["interactions", number, _, "callback"]:
                return _json({"interaction": {"id": number, "type": 2}})
            case "PATCH", ["webhooks", _, token, "messages", "@original"]:
                return _json(self._originals[token] | body)
            case "POST", ["channels", channel, "messages", message, "threads"]:
                return await self._start_thread(channel, message, body)
            case "POST", ["channels", channel, "messages"] if channel in (CHANNEL, DM, *self.threads):
                if len(body.get("content", "")) > 2000:
                    return _json({"code": 50035, "message": "Invalid Form Body"}, 400)
                message = self._message(channel, BOT)
                self.messages.append({**message, **body, "files": files})
                return _json(message)
        return _json({"code": 0, "message": "Not Found"}, 404)

    async def _start_thread(self, channel, message, body):
        if message in self.threads:
            return _json({"code": 160004, "message": "A thread has already been created for this message"}, 400)
        metadata = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
        thread = {"id": message, "guild_id": GUILD, "parent_id": channel, "owner_id": BOT["id"], "type": 11}
        thread |= {"name": body["name"], "message_count": 0, "member_count": 1, "thread_metadata": metadata}
        self.threads[message] = thread
        await self._dispatch("THREAD_CREATE", thread)
        return _json(thread)

    async def download(self, request):
        return web.Response(body=self._files[request.match_info["id"]])

    async def gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
        async for frame in socket:
            if frame.json()["op"] == 1:
                await socket.send_json({"op": 11})
            elif frame.json()["op"] == 2:
                self.intents = discord.Intents._from_value(frame.json()["d"]["intents"])
                guild = {"id": GUILD, "name": "Team", "channels": [_TEXT_CHANNEL], "threads": [*self.threads.values()]}
                ready = {
                    "user": BOT,
                    "guilds": [guild],
                    "session_id": "s",
                    "application": {"id": APPLICATION, "flags": 0},
                }
                ready["resume_gateway_url"] = self.environment["DISCORD_GATEWAY_URL"]
                await socket.send_json({"op": 0, "t": "READY", "s": 0, "d": ready})
                self._socket = socket
        self._socket = None
        return socket


@asynccontextmanager
async def fake_discord():
    fake = FakeDiscord()
    routes = [
        web.route("*", "/api/v10/{path:.*}", fake.api),
        web.get("/attachments/{id}", fake.download),
        web.get("/gateway", fake.gateway),
    ]
    async with serving(routes) as fake.url:
        yield fake
