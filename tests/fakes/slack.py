"""A loopback Slack: the Web API, Socket Mode and files."""

import itertools
import json
import time
from contextlib import asynccontextmanager

from aiohttp import web

from tests.fakes.loopback import serving, until

BOT_TOKEN, BOT_USER, TEAM = "xoxb-test", "UBOT", "T1"


class FakeSlack:
    def __init__(self):
        self.url = None
        self.messages = []
        """What the bot has posted, as it now stands."""
        self.shared = []
        """The files that the bot has shared, each with `thread_ts`, `filename`, `alt_txt` and `data`."""
        self.acks = []
        self._files, self._uploads, self._sockets = {}, {}, []
        self._numbers = itertools.count(1)

    @property
    def environment(self):
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": "xapp-test", "SLACK_API_URL": f"{self.url}/api/"}

    async def post(self, text, *, files=None, thread=None, channel="C1", user="U1", mention=True, deliveries=1):
        """A person posts. Returns the ts."""
        event = {"type": "message", "channel": channel, "user": user, "ts": self._ts()}
        event |= {"text": f"<@{BOT_USER}> {text}" if mention else text}
        event |= {"channel_type": "im" if channel.startswith("D") else "channel"}
        if thread:
            event["thread_ts"] = thread
        for _ in range(deliveries):
            if mention and not channel.startswith("D"):
                await self.send_event({**event, "type": "app_mention"})
            if files and "files" not in event:
                uploaded = {"subtype": "file_share", "files": [self._file(*file) for file in files.items()]}
                event |= uploaded
            await self.send_event(event)
        return event["ts"]

    async def send_event(self, event):
        await until(lambda: self._sockets)
        number = f"E{next(self._numbers)}"
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": number, "event": event}
        await self._sockets[-1].send_json({"type": "events_api", "envelope_id": number, "payload": payload})
        await until(lambda: number in self.acks)

    def texts(self, thread):
        return [json.dumps(one, ensure_ascii=False) for one in self.messages if one.get("thread_ts") == thread]

    async def said(self, thread, words):
        """Waits for a message of the bot in the thread that holds these words, and returns all its text."""
        return await until(lambda: next((text for text in self.texts(thread) if words in text), None))

    def _ts(self):
        return f"{int(time.time())}.{next(self._numbers):06}"

    def _file(self, name, data):
        self._files[number := f"F{next(self._numbers)}"] = data
        return {"id": number, "name": name, "size": len(data), "url_private_download": f"{self.url}/files/{number}"}

    async def api(self, request):
        body = await request.json() if request.content_type == "application/json" else await request.post()
        return web.json_response({"ok": True, **self._answer(request.match_info["method"], {**request.query, **body})})

    def _answer(self, method, arguments):
        match method:
            case "auth.test":
                return {"user_id": BOT_USER, "bot_id": "B1", "team_id": TEAM}
            case "apps.connections.open":
                return {"url": self.url.replace("http", "ws") + "/socket"}
            case "chat.postMessage":
                self.messages.append({**arguments, "ts": self._ts()})
                return {"ts": self.messages[-1]["ts"], "channel": arguments["channel"]}
            case "files.getUploadURLExternal":
                self._uploads[number := f"F{next(self._numbers)}"] = arguments
                return {"file_id": number, "upload_url": f"{self.url}/upload/{number}"}
            case "files.completeUploadExternal":
                files = json.loads(arguments["files"])
                self.shared += [{**self._uploads[file["id"]], "thread_ts": arguments["thread_ts"]} for file in files]
                return {"files": files}
        return {"ok": False, "error": "unknown_method"}

    async def upload(self, request):
        self._uploads[request.match_info["id"]]["data"] = await request.read()
        return web.Response(text="OK")

    async def download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
        return web.Response(body=self._files[request.match_info["id"]])

    async def socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self._sockets.append(socket)
        try:
            async for message in socket:
                self.acks.append(message.json()["envelope_id"])
        finally:
            self._sockets.remove(socket)
        return socket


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
