"""A loopback Discord, and the things that people do in it."""

import math
import re
from contextlib import asynccontextmanager

import discord
from aiohttp import web

from tests.fakes.discord_api import TOKEN, FakeApi, Fault, Interaction
from tests.fakes.discord_gateway import FakeGateway
from tests.fakes.discord_rules import MAX_FILE, buttons_of
from tests.fakes.discord_world import (
    APPLICATION,
    BOT,
    CHANNEL,
    DM,
    GUILD,
    MODERATOR,
    PERSON,
    PUBLIC_THREAD,
    World,
)
from tests.fakes.loopback import serving, until


class FakeDiscord(World):
    def __init__(self):
        super().__init__()
        self.gateway = FakeGateway(self)
        self.api = FakeApi(self, self.gateway)
        self.is_unheard = False
        """People post without waiting for the bot to connect."""
        self.redirect = None
        """An address that every download is sent on to, with the file's id after it."""

    @property
    def environment(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "DISCORD_API_URL": f"{self.url}/api/v10",
            "DISCORD_GATEWAY_URL": self.gateway_url,
        }

    @property
    def messages(self):
        """What the bot has posted, each with the bytes of its `files` and its content before its `edits`."""
        return [message for message in self.posts.values() if message["author"] == BOT]

    def posted(self, channel):
        return [message for message in self.messages if message["channel_id"] == channel]

    async def said(self, channel, words):
        return await until(lambda: next((one for one in self.posted(channel) if words in one["content"]), None))

    def fail(self, pattern, status, code=0, *, times=math.inf):
        self.api.faults.append(Fault(pattern, status, code, times))

    async def post(self, text, *, files=None, channel=CHANNEL, mention=True, author=PERSON, reply_to=None, ping=True):
        """Someone posts. Returns the message's id, which is also that of its thread."""
        if not self.is_unheard:
            await self.gateway.has_session()
        content = f"<@{APPLICATION}> {text}" if mention else text
        message = self.add_message(channel, author, content=content, mention_roles=re.findall(r"<@&(\d+)>", content))
        message["attachments"] = [self.add_file(*file) for file in (files or {}).items()]
        named = re.findall(r"<@(\d+)>", content)
        message["mentions"] = [BOT if number == APPLICATION else PERSON | {"id": number} for number in named]
        if reply_to:
            message["mentions"] += [reply_to["author"]] if ping else []
            message["message_reference"] = {"message_id": reply_to["id"], "channel_id": channel}
            message |= {"type": 19, "referenced_message": self.as_seen(reply_to, self.gateway.intents)}
        await self.gateway.dispatch("MESSAGE_CREATE", self.as_seen(message, self.gateway.intents))
        return message["id"]

    async def ask(self, question, file=None, **where):
        """Someone uses /ask. Returns the id of the command's response, which is also that of its thread."""
        used = await self.command("ask", file=file, **({"question": question} if question else {}), **where)
        return (await until(lambda: used.original))["id"]

    async def command(self, name, /, *, file=None, channel=CHANNEL, author=PERSON, **texts):
        options = [{"name": name, "type": 5 if one is True else 3, "value": one} for name, one in texts.items()]
        files = {}
        if file:
            attachment = self.add_file(*file)
            options.append({"name": "file", "type": 11, "value": attachment["id"]})
            files[attachment["id"]] = attachment
        data = {"id": "5", "name": name, "type": 1, "options": options, "resolved": {"attachments": files}}
        return await self._interact(channel, author, type=2, data=data)

    async def complete(self, name, option, typed, *, channel=CHANNEL):
        """Someone types into an option of a command. Returns what is suggested."""
        data = {"id": "5", "name": name, "type": 1}
        data["options"] = [{"name": option, "type": 3, "value": typed, "focused": True}]
        used = await self._interact(channel, PERSON, type=4, data=data)
        await until(lambda: used.is_acknowledged)
        return [choice["value"] for choice in used.choices]

    async def ask_about(self, number, *, author=PERSON):
        """Someone uses the context menu on a post, which comes whole. Returns the id of the command's response."""
        picked = self.as_seen(self.posts[number], discord.Intents.all())
        data = {"id": "5", "name": "Ask about this", "type": 3, "target_id": number}
        data["resolved"] = {"messages": {number: picked}}
        used = await self._interact(picked["channel_id"], author, type=2, data=data)
        return (await until(lambda: used.original))["id"]

    async def press(self, message, label, *, author=PERSON, channel=None):
        [button] = [button for button in buttons_of(message) if button["label"] == label]
        data = {"custom_id": button["custom_id"], "component_type": 2}
        seen = self.as_seen(message, self.gateway.intents)
        return await self._interact(channel or message["channel_id"], author, type=3, data=data, message=seen)

    async def open_thread(self, parent=CHANNEL, kind=PUBLIC_THREAD, *, announced=True, under=None):
        await self.gateway.has_session()
        thread = self.add_thread(under or self.new_id(), parent, "A person's thread", kind)
        if announced:
            await self.gateway.dispatch("THREAD_CREATE", thread)
        return thread["id"]

    async def delete(self, *ids):
        [channel] = {self.posts.pop(number)["channel_id"] for number in ids}
        kind, which = ("MESSAGE_DELETE_BULK", {"ids": ids}) if ids[1:] else ("MESSAGE_DELETE", {"id": ids[0]})
        await self.gateway.dispatch(kind, {"channel_id": channel, **self.in_guild(channel), **which})

    async def delete_thread(self, number):
        thread = self.channels.pop(number)
        await self.gateway.dispatch("THREAD_DELETE", {k: thread[k] for k in ("id", "guild_id", "parent_id", "type")})

    async def edit(self, number, **fields):
        self.posts[number] |= fields
        await self.gateway.dispatch("MESSAGE_UPDATE", self.as_seen(self.posts[number], self.gateway.intents))

    async def download(self, request):
        if "ex" in request.query and self.redirect:
            raise web.HTTPFound(self.redirect + request.match_info["id"])
        if "Authorization" in request.headers or ("ex" in request.query and int(request.query["ex"], 16) < self.now()):
            return web.Response(status=404, text="This content is no longer available.")
        return web.Response(body=self.files[request.match_info["id"]])

    async def _interact(self, channel, author, **fields):
        await self.gateway.has_session()
        token = self.new_id()
        self.api.interactions[token] = Interaction(channel, self.now())
        event = {"id": token, "application_id": APPLICATION, "token": token, "version": 1, **fields}
        event |= {"channel": self.channels[channel], "attachment_size_limit": MAX_FILE}
        if channel == DM:
            event["user"] = author
        else:
            permissions = str(discord.Permissions(manage_messages=author == MODERATOR).value)
            event |= {"guild_id": GUILD, "app_permissions": str(self.granted.value)}
            event["member"] = self.member(author) | {"permissions": permissions}
        await self.gateway.dispatch("INTERACTION_CREATE", event)
        return self.api.interactions[token]


@asynccontextmanager
async def fake_discord():
    fake = FakeDiscord()
    routes = [
        web.route("*", "/api/v10/{path:.*}", fake.api.serve),
        web.get("/attachments/{id}", fake.download),
        web.get("/gateway", fake.gateway.serve),
    ]
    async with serving(routes) as fake.url:
        yield fake
