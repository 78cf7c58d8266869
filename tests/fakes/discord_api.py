"""The REST API of the loopback Discord: permissions, nonces, rate limits, deadlines, and faults on request."""

import json
import re
import time
from dataclasses import dataclass

import discord
from aiohttp import web

from tests.fakes.discord_rules import Refusal, check_commands, check_message, check_thread, require
from tests.fakes.discord_world import APPLICATION, BOT, DM, FORUM, GUILD, PERSON, TEXT

TOKEN = "test"


@dataclass
class Fault:
    pattern: str
    """Matches "METHOD path body"."""
    status: int | None
    """None does the work and then drops the connection."""
    code: int
    """With a 429, the seconds of a global limit."""
    times: float


@dataclass
class Interaction:
    channel: str
    began: float
    is_acknowledged: bool = False
    original: dict | None = None
    choices: list | None = None


def _json(body, status=200, headers=()):
    # discord.py does not parse a reply whose content type names a charset.
    headers = {"Content-Type": "application/json", "Via": "1.1 google", **dict(headers)}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class FakeApi:
    def __init__(self, world, gateway):
        self.calls, self.faults, self.commands, self.interactions = [], [], [], {}
        self.window = 0.2
        """Seconds in which a channel takes five posts, or five edits. Discord's is 5."""
        self.seconds_to_acknowledge = 60
        """Discord's is 3, which a busy test machine can miss."""
        self.overruns = 0
        self._world, self._gateway = world, gateway
        self._nonces, self._buckets = {}, {}

    async def serve(self, request):
        body, files = await _read(request)
        call = f"{request.method} {request.match_info['path']}"
        self.calls.append(call)
        fault = next((f for f in self.faults if f.times and re.search(f.pattern, f"{call} {json.dumps(body)}")), None)
        headers = self._spend(call)
        if fault:
            fault.times -= 1
        if fault and fault.status == 429 and fault.code:
            return _json({"message": "You are being rate limited.", "retry_after": fault.code, "global": True}, 429)
        if headers is None or (fault and fault.status == 429):
            return _json({"message": "You are being rate limited.", "retry_after": 0.1, "global": False}, 429)
        try:
            if fault and fault.status:
                raise Refusal(fault.status, fault.code)
            if (
                not re.match(r"\w+ (interactions|webhooks)/", call)
                and request.headers["Authorization"] != f"Bot {TOKEN}"
            ):
                raise Refusal(401)
            reply = await self._answer(request.method, request.match_info["path"].split("/"), body, files)
        except Refusal as refusal:
            return _json(refusal.body, refusal.status, headers)
        if fault:
            request.transport.abort()
        return _json(reply, headers=headers)

    def _spend(self, call):
        """The rate-limit headers, or None when the bucket is empty."""
        if not (bucket := re.match(r"(POST|PATCH) channels/\d+/messages(?!.*threads)", call)):
            return {}
        ends, left = self._buckets.get(bucket[0], (0, 0))
        if (now := time.monotonic()) >= ends - 0.01:
            ends, left = now + self.window, 5
        if not left:
            self.overruns += 1
            return None
        self._buckets[bucket[0]] = ends, left - 1
        values = {"Limit": 5, "Remaining": left - 1, "Reset-After": f"{ends - now:.3f}", "Bucket": bucket[1]}
        return {f"X-RateLimit-{name}": str(value) for name, value in values.items()}

    async def _answer(self, method, path, body, files):
        world = self._world
        match method, path:
            case "GET", ["users", "@me"]:
                return BOT
            case "GET", ["oauth2", "applications", "@me"]:
                named = {"id": APPLICATION, "name": "Threadsheet", "description": "", "icon": None, "owner": PERSON}
                flags = {"bot_public": False, "bot_require_code_grant": False, "verify_key": "", "flags": world.flags}
                return named | flags | world.application
            case "GET", ["users", "@me", "guilds"]:
                return [{"id": GUILD, "name": "Team", "permissions": str(world.granted.value)}]
            case "GET", ["guilds", _]:
                return world.guild()
            case "GET", ["guilds", _, "channels"]:
                return world.guild()["channels"]
            case "GET", ["guilds", _, "members", user]:
                if user in world.strangers:
                    raise Refusal(404, 10007, "Unknown Member")
                return world.member(PERSON | {"id": user})
            case "POST", ["users", "@me", "channels"]:
                return world.channels[DM]
            case "GET", ["applications", _, "commands"]:
                return self.commands
            case "PUT", ["applications", _, "commands"]:
                check_commands(body)
                self.commands = list(map(_registered, body))
                return self.commands
            case "POST", ["interactions", number, token, "callback"]:
                await self._acknowledge(self.interactions[token], token, body)
                return {"interaction": {"id": number, "type": 2}}
            case "PATCH", ["webhooks", _, token, "messages", "@original"]:
                return self._edit(self._open(token).original, body, files)
            case "POST", ["webhooks", _, token]:
                return await self._create(self._open(token).channel, body, files)
            case _, ["channels", channel, *rest]:
                return await self._in_channel(method, channel, rest, body, files)
        raise Refusal(404)

    async def _in_channel(self, method, channel, path, body, files):
        if channel not in self._world.channels:
            raise Refusal(404, 10003, "Unknown Channel")
        self._need(channel, "view_channel", code=50001)
        match method, path:
            case "GET", []:
                return self._world.channels[channel]
            case "PUT", ["thread-members", user] if channel in self._world.threads:
                self._world.thread_members.append((channel, user))
                return {}
            case "POST", ["typing"]:
                return {}
            case "POST", ["messages"]:
                return await self._post(channel, body, files)
            case "GET", ["messages"]:
                self._need(channel, "read_message_history")
                posts = [one for one in reversed(self._world.posts.values()) if one["channel_id"] == channel]
                if "after" in body:
                    later = [one for one in posts if int(one["id"]) > int(body["after"])]
                    # Only the gateway gives an author's roles.
                    seen = map(self._seen, later[-int(body["limit"]) :])
                    return [{name: value for name, value in one.items() if name != "member"} for one in seen]
                earlier = [one for one in posts if int(one["id"]) < int(body["before"])]
                return [self._seen(one) for one in earlier[: int(body["limit"])]]
            case "GET", ["messages", number]:
                self._need(channel, "read_message_history")
                return self._seen(self._message(channel, number))
            case "DELETE", ["messages", number]:
                del self._world.posts[self._message(channel, number)["id"]]
                return {}
            case "PATCH", ["messages", number]:
                if self._world.channels[channel].get("thread_metadata", {}).get("archived"):
                    raise Refusal(400, 50083, "Thread is archived")
                return self._edit(self._message(channel, number), body, files)
            case "POST", ["messages", number, "threads"]:
                self._need(channel, "create_public_threads")
                if self._world.channels[channel]["type"] != TEXT:
                    raise Refusal(400, 50024, "Cannot execute action on this channel type")
                if self._message(channel, number)["id"] in self._world.channels:
                    raise Refusal(400, 160004, "A thread has already been created for this message")
                return await self._start_thread(number, channel, body)
            case "POST", ["threads"] if channel == FORUM:
                thread = await self._start_thread(self._world.new_id(), channel, body)
                return thread | {"message": await self._create(thread["id"], body["message"], files, id=thread["id"])}
        raise Refusal(404)

    async def _post(self, channel, body, files):
        metadata = self._world.channels[channel].get("thread_metadata", {})
        if channel == FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        if metadata.get("locked"):
            raise Refusal(403, 160005, "Thread is locked")
        self._need(channel, "send_messages_in_threads" if metadata else "send_messages")
        if files:
            self._need(channel, "attach_files")
        if body.get("message_reference"):
            self._need(channel, "read_message_history", code=160002)
        earlier, until = self._nonces.get(body.get("nonce"), (None, 0))
        if body.get("enforce_nonce") and self._world.now() < until:
            return self._seen(self._world.posts[earlier])
        if metadata:
            metadata["archived"] = False
        message = await self._create(channel, body, files)
        self._nonces[body.get("nonce")] = message["id"], self._world.now() + 120
        return message

    async def _create(self, channel, body, files, **more):
        check_message(body, files)
        message = self._world.add_message(channel, BOT, edits=[], **more)
        self._fill(message, body, files)
        await self._announce(message)
        return self._seen(message)

    def _edit(self, message, body, files):
        check_message({"content": message["content"]} | body, files)
        message["edits"].append(message["content"])
        # Each edit is parsed for mentions afresh.
        self._fill(message, {"allowed_mentions": None} | body, files)
        return self._seen(message)

    def _fill(self, message, body, files):
        described = zip(body.get("attachments") or [], files, strict=True)
        attachments = [self._world.add_file(file["filename"], data) | file for file, data in described]
        message |= body | {"content": body.get("content") or "", "attachments": attachments, "files": files}

    async def _announce(self, message):
        if not message.get("flags", 0) & 64:
            await self._gateway.dispatch("MESSAGE_CREATE", self._seen(message))

    async def _start_thread(self, number, channel, body):
        check_thread(body)
        thread = self._world.add_thread(number, channel, body["name"])
        await self._gateway.dispatch("THREAD_CREATE", thread | {"newly_created": True})
        return thread

    async def _acknowledge(self, interaction, token, body):
        if interaction.is_acknowledged:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if self._world.now() - interaction.began > self.seconds_to_acknowledge:
            raise Refusal(404, 10062, "Unknown interaction")
        require(body["type"] in (4, 5, 6, 8), "type")
        interaction.is_acknowledged = True
        if body["type"] == 8:
            interaction.choices = body["data"]["choices"]
            require(len(interaction.choices) <= 25, "choices")
        elif body["type"] != 6:
            interaction.original = self._world.add_message(interaction.channel, BOT, token=token, edits=[])
            self._fill(interaction.original, body.get("data") or {}, [])
            await self._announce(interaction.original)

    def _open(self, token):
        interaction = self.interactions[token]
        if not interaction.is_acknowledged:
            raise Refusal(404, 10015, "Unknown Webhook")
        if self._world.now() - interaction.began > 15 * 60:
            raise Refusal(401, 50027, "Invalid Webhook Token")
        return interaction

    def _message(self, channel, number):
        if self._world.posts.get(number, {}).get("channel_id") != channel:
            raise Refusal(404, 10008, "Unknown Message")
        return self._world.posts[number]

    def _need(self, channel, permission, code=50013):
        if channel != DM and not getattr(self._world.granted, permission):
            raise Refusal(403, code, "Missing Permissions")

    def _seen(self, message):
        return self._world.as_seen(message, self._gateway.intents or discord.Intents.none())


async def _read(request):
    if request.content_type != "multipart/form-data":
        return await request.json() if request.can_read_body else dict(request.query), []
    form = await request.post()
    files = []
    for name, part in form.items():
        if name != "payload_json":
            with part.file:
                files.append(part.file.read())
    return json.loads(form["payload_json"]), files


def _registered(command):
    """Discord adds fields, and drops those that are false or empty."""
    options = [{name: value for name, value in option.items() if value} for option in command.get("options", ())]
    kept = {name: value for name, value in (command | {"options": options}).items() if value}
    return {"description": ""} | kept | {"id": "5", "application_id": APPLICATION, "version": "1"}
