"""The far side of the network, on loopback and with no delay: a scripted model, and just enough of Slack."""

import asyncio
import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web

from benchmarks.peers.script import RESULT_MARK, code_for

_SCOPES = "app_mentions:read,chat:write,files:read,files:write,im:history,channels:history,groups:history,commands"
_TOOLS = {"threadsheet": ("python_repl", "code"), "langchain": ("python_repl_ast", "query")}


class Model:
    """The address says which tool is calling."""

    def __init__(self) -> None:
        self.prompt_characters = 0

    async def complete(self, request: web.Request) -> web.Response:
        body, tool = await request.json(), request.match_info["tool"]
        self.prompt_characters = len(json.dumps([body["messages"], body.get("tools")]))
        message = {"role": "assistant", **_reply(tool, body["messages"])}
        ending = "tool_calls" if "tool_calls" in message else "stop"
        reply = {"id": "scripted", "created": 0, "model": body["model"]}
        if not body.get("stream"):
            choice = {"index": 0, "finish_reason": ending, "message": message}
            return web.json_response(reply | {"object": "chat.completion", "choices": [choice]})
        reply |= {
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "finish_reason": ending, "delta": message}],
        }
        return web.Response(text=f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def _reply(tool: str, messages: list[dict[str, Any]]) -> dict[str, Any]:
    contents = [message.get("content") or "" for message in messages]
    texts = [one if isinstance(one, str) else "".join(part.get("text", "") for part in one) for one in contents]
    if messages[-1]["role"] == "tool":
        return {"content": "The result:\n" + "\n".join(line for line in texts[-1].splitlines() if RESULT_MARK in line)}
    code = code_for(tool, "\n".join(texts))
    if tool not in _TOOLS:
        return {"content": f"```python\n{code}\n```"}
    name, argument = _TOOLS[tool]
    function = {"name": name, "arguments": json.dumps({argument: code})}
    return {"content": None, "tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}


class Slack:
    def __init__(self) -> None:
        self.url = ""
        self.last_answer = ""
        self._numbers = itertools.count(1)
        self._sockets: asyncio.Queue[web.WebSocketResponse] = asyncio.Queue()
        self._answered = asyncio.Event()
        self._files: dict[str, Path] = {}

    async def wait_for_bot(self) -> None:
        self._socket = await self._sockets.get()

    async def ask(self, text: str, channel: str, thread: str | None, file: Path | None) -> tuple[str, float]:
        """Returns the thread, and the seconds from the first event to the posted answer."""
        number = next(self._numbers)
        # Another person each time, so that no rate limit is met.
        post: dict[str, object] = {
            "channel": channel,
            "user": f"U{number}",
            "ts": self._ts(),
            "text": f"<@UBOT> {text}",
        }
        post |= {"thread_ts": thread} if thread else {}
        if file:
            self._files[str(number)] = file
            link = f"{self.url}/files/{number}"
            post["files"] = [
                {"id": f"F{number}", "name": file.name, "size": file.stat().st_size, "url_private_download": link}
            ]
        self._answered.clear()
        started = time.perf_counter()
        for kind in "app_mention", "message":
            payload = {
                "type": "event_callback",
                "team_id": "T1",
                "event_id": f"{kind}{number}",
                "event": post | {"type": kind},
                "is_ext_shared_channel": False,
            }
            await self._socket.send_json({"type": "events_api", "envelope_id": payload["event_id"], "payload": payload})
        await asyncio.wait_for(self._answered.wait(), 900)
        return thread or str(post["ts"]), time.perf_counter() - started

    async def api(self, request: web.Request) -> web.Response:
        if "The result" in (sent := await request.text()) and RESULT_MARK in sent:
            self.last_answer = sent
            self._answered.set()
        known = {"user_id": "UBOT", "bot_id": "B1", "team_id": "T1", "url": self.url.replace("http", "ws") + "/socket"}
        return web.json_response(
            {"ok": True, "ts": self._ts(), "messages": [], "user": {"team_id": "T1"}, **known},
            headers={"x-oauth-scopes": _SCOPES},
        )

    async def socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self._sockets.put_nowait(socket)
        async for _ in socket:
            pass
        return socket

    async def download(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(self._files[request.match_info["id"]])

    def _ts(self) -> str:
        return f"{time.time():.6f}"


@asynccontextmanager
async def far_side() -> AsyncIterator[tuple[Model, Slack]]:
    model, slack, app = Model(), Slack(), web.Application(client_max_size=2**26)
    app.router.add_post("/{tool}/v1/chat/completions", model.complete)
    app.router.add_route("*", "/api/{method}", slack.api)
    app.router.add_get("/socket", slack.socket)
    app.router.add_get("/files/{id}", slack.download)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    slack.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield model, slack
    finally:
        await runner.cleanup()
