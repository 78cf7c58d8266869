"""A loopback Slack: the people in it, and how their doings reach the bot, over Socket Mode or HTTP."""

import json
import re
import time
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from tests.fakes.loopback import serving, until
from tests.fakes.slack_api import APP_TOKEN, BOT_TOKEN, BOT_USER, TEAM, WebApi
from tests.fakes.slack_rules import nodes

SIGNING_SECRET = "signing-secret"

_ADDRESS = re.compile(r"(?<![<|\S])https?://([^\s/<>|]+)/[^\s<>|]*[^\s<>|.,;:!?)]")


def _linked(found):
    """Slack's client makes a link of a pasted address, and shortens a long one in its label."""
    address = found[0].replace("&", "&amp;")
    return f"<{address}|{found[1]}/…/{address.rpartition('/')[2][:12]}>" if len(address) > 60 else f"<{address}>"


class FakeSlack(WebApi):
    def __init__(self):
        super().__init__()
        self.acks = {}
        """The payload of each acknowledgement, by envelope."""
        self.request_url = None
        """Set it to send events over HTTP."""
        self.is_down = False
        self.held_back = None
        """Set it to a list, which then gets the `message` events in the bot's place."""
        self._sockets = []

    @property
    def environment(self):
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "SLACK_API_URL": f"{self.url}/api/"}

    async def post(self, text, *, files=None, thread=None, channel="C1", user="U1", mention=True, deliveries=1, **more):
        """Someone posts. Returns the ts. `files` holds bytes by name, or is a list of file objects."""
        event = {"type": "message", "channel": channel, "user": user, "ts": self.new_ts(), **more}
        text = text and _ADDRESS.sub(_linked, text)
        if said := f"<@{BOT_USER}> {text}" if mention else text:
            event["text"] = said
        if channel in self.connected:
            event |= {"team": TEAM, "user_team": self.team_of(user)}
        if thread:
            event["thread_ts"] = thread
        is_direct = channel.startswith("D")
        message = event | {"channel_type": "im" if is_direct else "channel"}
        if files:
            objects = [self.add_file(*file) for file in files.items()] if isinstance(files, dict) else files
            message |= {"subtype": "file_share", "files": objects}
        self._posts.append(message)
        hears_all = ("im:history" if is_direct else "channels:history") in self.scopes
        for _ in range(deliveries):
            if mention and not is_direct:
                # Where the `message` follows, only that has the files.
                await self.send_event({**event, "type": "app_mention", **({} if hears_all else _files_of(message))})
            if hears_all and self.held_back is not None:
                self.held_back.append(message)
            elif hears_all:
                await self.send_event(message)
        return event["ts"]

    async def press(self, thread, label, *, user="U1", deliveries=1, **changed):
        """Waits for a button whose label holds these words, and presses the newest. `changed` alters the payload."""
        message, button = (await until(lambda: self.buttons(thread, label)))[-1]
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "username": user.lower(), "team_id": self.team_of(user)},
            "channel": {"id": message["channel"]},
            "container": {"type": "message", "message_ts": message["ts"], "channel_id": message["channel"]},
            "message": message,
            "actions": [{**button, "block_id": "b", "action_ts": self.new_ts()}],
        }
        for _ in range(deliveries):
            await self._send("interactive", payload | changed)

    async def ask_about(self, ts, *, user="U1"):
        """Someone uses the message shortcut on a post."""
        [message] = [one for one in (*self._posts, *self.messages) if one["ts"] == ts]
        payload = {"type": "message_action", "callback_id": "ask_about_this", "action_ts": self.new_ts()}
        payload |= {"team": {"id": TEAM}, "user": {"id": user, "name": user.lower()}}
        await self._send("interactive", payload | {"channel": {"id": message["channel"]}, "message": message})

    async def command(self, text, *, channel="C1", user="U1", team=TEAM):
        """Returns what only the sender sees."""
        self.may_ping.add(f"<@{user}")
        payload = {"command": "/threadsheet", "text": text, "team_id": team, "channel_id": channel}
        return (await self._send("slash_commands", payload | {"user_id": user, "user_name": user.lower()})).get("text")

    async def send_event(self, event):
        number = f"Ev{next(self._numbers)}"
        body = {"type": "event_callback", "team_id": TEAM, "event_id": number, "event": event}
        await self._send("events_api", body | {"is_ext_shared_channel": event.get("channel") in self.connected})

    def team_of(self, user):
        return self.users.get(user, {}).get("team_id", TEAM)

    def texts(self, thread):
        return [json.dumps(one, ensure_ascii=False) for one in self.thread(thread)]

    def thread(self, thread):
        return [one for one in self.messages if one.get("thread_ts") == thread]

    def buttons(self, thread, label=""):
        own = [one for one in self.messages if thread in (one.get("thread_ts"), one["ts"])]
        found = [(message, node) for message in own for node in nodes(message.get("blocks"))]
        return [(one, node) for one, node in found if node.get("type") == "button" and label in node["text"]["text"]]

    async def said(self, thread, words):
        """Waits for a message of the bot in the thread that holds these words, and returns all its text."""
        return await until(lambda: next((text for text in self.texts(thread) if words in text), None))

    async def hang_up(self):
        for socket in list(self._sockets):
            await socket.close()

    async def request(self, body, content_type="application/json", *, secret=SIGNING_SECRET, age=0):
        """Sends a signed request. Returns the status and the text of the response."""
        timestamp = str(int(time.time() - age))
        signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
        headers = {"Content-Type": content_type, "X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature}
        async with aiohttp.request("POST", self.request_url, data=body, headers=headers) as response:
            return response.status, await response.text()

    async def _send(self, kind, payload):
        if self.request_url:
            return await self._send_over_http(kind, payload)
        await until(lambda: self._sockets)
        number = f"E{next(self._numbers)}"
        await self._sockets[-1].send_json({"type": kind, "envelope_id": number, "payload": payload})
        await until(lambda: number in self.acks)
        return self.acks[number]

    async def _send_over_http(self, kind, payload):
        if kind == "events_api":
            status, text = await self.request(json.dumps(payload))
        else:
            form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
            status, text = await self.request(urlencode(form), "application/x-www-form-urlencoded")
        assert status == 200
        return {"text": text} if text else {}

    async def socket(self, request):
        """An address works for one attempt."""
        is_fresh = request.query.get("ticket") in self._tickets
        self._tickets.discard(request.query.get("ticket"))
        self.calls.append(("socket", dict(request.query)))
        if self.is_down or not is_fresh:
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self._sockets.append(socket)
        try:
            async for message in socket:
                ack = message.json()
                self.acks[ack["envelope_id"]] = ack.get("payload") or {}
        finally:
            self._sockets.remove(socket)
        return socket


def _files_of(message):
    return {"files": message["files"]} if "files" in message else {}


@asynccontextmanager
async def fake_slack():
    fake = FakeSlack()
    routes = [
        web.route("*", "/api/{method}", fake.api),
        web.post("/upload/{id}", fake.upload),
        web.get("/files/{id}", fake.download),
        web.get("/socket", fake.socket),
    ]
    async with serving(routes) as fake.url:
        yield fake
    assert fake.offences == []
