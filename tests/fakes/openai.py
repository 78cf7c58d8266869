"""A scripted OpenAI-compatible server: Chat Completions, Responses and embeddings."""

import inspect
import itertools
import json
import re
import zlib
from collections import deque
from contextlib import asynccontextmanager

from aiohttp import web

from tests.fakes.loopback import serving

STYLES = ("tools", "react", "json", "code")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")
"""Tests look for numbers in a request, and must not find one in a call's id."""
_ids = itertools.count()


def call(tool, reason=None, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    name = f"c{next(_ids)}".translate(_LETTERS)
    return {"content": reason, "tool_calls": [{"id": name, "type": "function", "function": function}]}


def run(code, reason=None):
    return call("python_repl", reason, code=code)


def act(style, tool, reason="Next", **arguments):
    """A use of a tool, as a model writes it in this action style."""
    values = list(arguments.values())
    given = values[0] if len(values) == 1 and isinstance(values[0], str) else json.dumps(arguments)
    return {
        "tools": call(tool, reason, **arguments),
        "react": f"Thought: {reason}\nAction: {tool}\nAction Input: {given}",
        "json": json.dumps({"thought": reason, "action": tool, "action_input": arguments}),
        "code": f"{reason}\n```{'python' if tool == 'python_repl' else tool}\n{given}\n```",
    }[style]


def say(style, text):
    """An answer, as a model writes it in this action style."""
    forms = {"react": f"Final Answer: {text}", "json": json.dumps({"action": "Final Answer", "action_input": text})}
    return forms.get(style, text)


def relay(style):
    """Answers with what the last step gave, in this action style."""
    return lambda request: say(style, echo(request).removeprefix("Observation: "))


def offered(request):
    """The names of the tools in a request, in any action style."""
    if "tools" in request:
        return [tool["function"]["name"] for tool in request["tools"]]
    system = request["messages"][0]["content"]
    if blocks := re.findall(r"^A `([\w-]+)` block", system, re.MULTILINE):
        return ["python_repl" if name == "python" else name for name in blocks]
    return re.findall(r"^- ([\w-]+)\(", system.rpartition("Tools:")[2], re.MULTILINE)


def echo(request):
    """Answers with what the last step gave."""
    return request["messages"][-1]["content"]


def http_error(status, message="scripted"):
    return lambda _: web.json_response({"error": {"message": message}}, status=status, headers={"retry-after-ms": "1"})


def events(*payloads):
    """A response of server-sent events."""
    lines = ((f"event: {one['type']}\n" if "type" in one else "") + f"data: {json.dumps(one)}\n\n" for one in payloads)
    return web.Response(text="".join(lines), content_type="text/event-stream")


def _deltas(message):
    """A message in pieces, as Chat Completions streams it."""
    text, calls = message.pop("content", None) or "", message.pop("tool_calls", [])
    yield {"role": "assistant", "content": text[:3], **message}
    yield {"content": text[3:]}
    for index, one in enumerate(calls):
        yield {"tool_calls": [{**one, "index": index, "function": {"name": one["function"]["name"], "arguments": ""}}]}
        yield {"tool_calls": [{"index": index, "function": {"arguments": one["function"]["arguments"]}}]}


def _item_events(output):
    for index, item in enumerate(output):
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            yield {"type": "response.output_item.added", **place, "item": {**item, "content": []}}
            yield {
                "type": "response.output_text.delta",
                **place,
                "content_index": 0,
                "delta": item["content"][0]["text"],
            }
        else:
            yield {"type": "response.output_item.added", **place, "item": {**item, "arguments": ""}}
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
        yield {"type": "response.output_item.done", **place, "item": item}


class FakeOpenAI:
    """A reply is a text, a message such as `run(...)`, a web response, or a function from the request to one."""

    def __init__(self):
        self.url = None
        self.requests = []
        self.embedded = []
        self.replies = deque()
        self.otherwise = http_error(400, "The script has run out")
        self.embeddings_fail = False

    def script(self, *replies):
        self.replies.extend(replies)

    def prompt(self, index=-1):
        """All the text of one request's messages."""
        return json.dumps(self.requests[index]["messages"], ensure_ascii=False)

    async def _next(self, request):
        body = await request.json()
        self.requests.append(body)
        reply = self.replies.popleft() if self.replies else self.otherwise
        if callable(reply):
            reply = reply(body)
        if inspect.isawaitable(reply):
            reply = await reply
        return body, {"content": reply} if isinstance(reply, str) else reply

    async def chat(self, request):
        body, reply = await self._next(request)
        if isinstance(reply, web.StreamResponse):
            return reply
        reply = dict(reply)
        ending = reply.pop("finish_reason", "tool_calls" if reply.get("tool_calls") else "stop")
        sent = reply.pop("prompt_tokens", 100)
        usage = {"prompt_tokens": sent, "completion_tokens": 10, "total_tokens": sent + 10}
        usage["prompt_tokens_details"] = {"cached_tokens": reply.pop("cached_tokens", 0)}
        head = {"id": f"chat-{next(_ids)}", "object": "chat.completion", "created": 0, "model": body["model"]}
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", **reply}, "finish_reason": ending}
            return web.json_response({**head, "choices": [choice], "usage": usage})
        head["object"] = "chat.completion.chunk"
        choices = [*({"delta": delta} for delta in _deltas(reply)), {"delta": {}, "finish_reason": ending}]
        counted = [{**head, "choices": [], "usage": usage}] if body.get("stream_options") else []
        return events(*({**head, "choices": [{"index": 0, **choice}]} for choice in choices), *counted)

    async def responses(self, request):
        body, reply = await self._next(request)
        if isinstance(reply, web.StreamResponse):
            return reply
        texts = {"commentary": reply.get("commentary"), "final_answer": reply.get("content")}
        output = [
            {"type": "function_call", "id": f"fc_{one['id']}", "call_id": one["id"], **one["function"]}
            for one in reply.get("tool_calls", [])
        ] or [
            {
                "type": "message",
                "id": f"msg_{next(_ids)}",
                "role": "assistant",
                "phase": phase,
                "content": [{"type": "output_text", "text": text, "annotations": []}],
            }
            for phase, text in texts.items()
            if text is not None
        ]
        sent = reply.get("prompt_tokens", 100)
        usage = {"input_tokens": sent, "output_tokens": 10, "total_tokens": sent + 10}
        head = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 0, "model": body["model"]}
        whole = {**head, "status": "completed", "output": output, "usage": usage}
        if not body.get("stream"):
            return web.json_response(whole)
        started = {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}
        return events(started, *_item_events(output), {"type": "response.completed", "response": whole})

    async def embeddings(self, request):
        if self.embeddings_fail:
            return http_error(404)(None)
        body = await request.json()
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        self.embedded += texts
        data = [{"object": "embedding", "index": index, "embedding": _vector(text)} for index, text in enumerate(texts)]
        return web.json_response({"object": "list", "model": body["model"], "data": data})


def _vector(text):
    """Texts whose words start alike get like vectors, which BM25 cannot imitate."""
    vector = [0.001] * 512
    for word in re.findall(r"\w{4,}", text.lower()):
        vector[zlib.crc32(word[:4].encode()) % 512] += 1
    return vector


@asynccontextmanager
async def fake_openai():
    fake = FakeOpenAI()
    routes = [
        web.post("/v1/chat/completions", fake.chat),
        web.post("/v1/responses", fake.responses),
        web.post("/v1/embeddings", fake.embeddings),
    ]
    async with serving(routes) as address:
        fake.url = f"{address}/v1"
        yield fake
