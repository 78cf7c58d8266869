"""Each provider's own API on loopback, with the rules that its documentation gives for a conversation with tools.

One plain model stands behind them all. It calls python_repl once for the first question, and then repeats the result.
"""

import json
import re
import struct
import zlib
from contextlib import asynccontextmanager

from aiohttp import web

from tests.fakes.loopback import serving
from tests.fakes.openai import FakeOpenAI, events, http_error, run

KEY = "dummy-key"
CODE = {"code": "df.revenue.sum()"}
SIGNATURE = "c2lnbmVk"


def _answer(body, results):
    """None where the model calls its tool."""
    if "python_repl" not in json.dumps(body):
        return "ready"
    return "It is " + re.findall(r"\d+", json.dumps(results[-1]))[-1] + "." if results else None


def _tokens(body):
    return len(json.dumps(body).split())


def _compatible(body, broken_rule, attach):
    if reason := broken_rule(body):
        return http_error(400, reason)(body)
    text = _answer(body, [message["content"] for message in body["messages"] if message["role"] == "tool"])
    reply = {"content": text} if text else run(**CODE)
    attach(reply)
    return reply | {"prompt_tokens": _tokens(body)}


def _calls(messages):
    return [call for message in messages for call in message.get("tool_calls", [])]


def gemini(body):
    def broken_rule(body):
        asked = max(index for index, message in enumerate(body["messages"]) if message["role"] == "user")
        if any(call.get("extra_content") != signed for call in _calls(body["messages"][asked:])):
            return "Function call is missing a thought_signature in functionCall parts."
        return None

    signed = {"google": {"thought_signature": SIGNATURE}}
    return _compatible(body, broken_rule, lambda reply: [call.update(extra_content=signed) for call in _calls([reply])])


def deepseek(body):
    def broken_rule(body):
        said = [message for message in body["messages"] if message["role"] == "assistant"]
        is_mid_turn = body["messages"][-1]["role"] == "tool"
        if any("reasoning_content" not in one for one in said) or (
            is_mid_turn and said[-1]["reasoning_content"] != "Hm"
        ):
            return "The `reasoning_content` in the thinking mode must be passed back to the API."
        return None

    return _compatible(body, broken_rule, lambda reply: reply.update(reasoning_content="Hm"))


def mistral(body):
    def broken_rule(body):
        if not all(re.fullmatch("[A-Za-z0-9]{9}", call["id"]) for call in _calls(body["messages"])):
            return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
        return None

    return _compatible(body, broken_rule, lambda reply: [call.update(id="D681PevKs") for call in _calls([reply])])


def gpt(body):
    if "messages" in body:
        return http_error(400, "Function tools are not supported in /v1/chat/completions. Use /v1/responses.")(body)
    calls, results = (
        [item for item in body["input"] if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if [call["call_id"] for call in calls] != [result["call_id"] for result in results]:
        return http_error(400, "No tool output found for function call.")(body)
    text = _answer(body, [result["output"] for result in results])
    return ({"content": text, "commentary": "Let me word that."} if text else run(**CODE)) | {
        "prompt_tokens": _tokens(body)
    }


def _blocks(messages, parts="content"):
    return [block for message in messages if isinstance(message[parts], list) for block in message[parts]]


def _take_turns(messages):
    return all((message["role"] == "user") == (index % 2 == 0) for index, message in enumerate(messages))


async def _anthropic(request, body):
    def refuse(status, kind, message):
        return web.json_response({"type": "error", "error": {"type": kind, "message": message}}, status=status)

    if request.headers.get("x-api-key") != KEY and request.headers.get("Authorization") != f"Bearer {KEY}":
        return refuse(401, "authentication_error", "invalid x-api-key")
    blocks = _blocks(body["messages"])
    results = [block for block in blocks if block["type"] == "tool_result"]
    if [one["id"] for one in blocks if one["type"] == "tool_use"] != [one["tool_use_id"] for one in results]:
        return refuse(400, "invalid_request_error", "tool_use ids were found without tool_result blocks")
    if "max_tokens" not in body or any(block.get("text") == "" for block in blocks):
        return refuse(400, "invalid_request_error", "max_tokens is required, and text blocks must be non-empty")
    if text := _answer(body, [result["content"] for result in results]):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    else:
        block = {"type": "tool_use", "id": "toolu_1", "name": "python_repl", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(CODE)}
    usage = {"input_tokens": _tokens(body), "output_tokens": 10}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    return events(
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn" if text else "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    )


async def _google(request, body):
    def refuse(message):
        return web.json_response({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}, status=400)

    if request.headers.get("x-goog-api-key") != KEY:
        return refuse("API key not valid. Please pass a valid API key.")
    parts = _blocks(body["contents"], "parts")
    if "functionResponse" in parts[-1] and parts[-2].get("thoughtSignature") != SIGNATURE:
        return refuse("Function call is missing a thought_signature in functionCall parts.")
    text = _answer(body, [part["functionResponse"]["response"] for part in parts if "functionResponse" in part])
    call = {"functionCall": {"name": "python_repl", "args": CODE}, "thoughtSignature": SIGNATURE}
    candidate = {"content": {"role": "model", "parts": [{"text": text} if text else call]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": _tokens(body), "candidatesTokenCount": 10, "totalTokenCount": _tokens(body) + 10}
    return events({"candidates": [candidate], "usageMetadata": usage})


async def _bedrock(request, body):
    def refuse(status, kind, message):
        return web.json_response({"message": message}, status=status, headers={"x-amzn-ErrorType": kind})

    if f"Credential={KEY}/" not in request.headers.get("Authorization", ""):
        return refuse(403, "UnrecognizedClientException", "The security token included in the request is invalid.")
    blocks = _blocks(body["messages"])
    results = [block["toolResult"]["content"] for block in blocks if "toolResult" in block]
    is_blank = any(not block.get("text", "x").strip() for block in blocks)
    if not _take_turns(body["messages"]) or is_blank or (results and "toolConfig" not in body):
        return refuse(400, "ValidationException", "Roles must alternate, text must not be blank, toolConfig is needed.")
    text = _answer(body, results)
    start = {"contentBlockIndex": 0, "start": {"toolUse": {"toolUseId": "tooluse_1", "name": "python_repl"}}}
    delta = {"text": text} if text else {"toolUse": {"input": json.dumps(CODE)}}
    usage = {"inputTokens": _tokens(body), "outputTokens": 10, "totalTokens": _tokens(body) + 10}
    frames = {
        "messageStart": {"role": "assistant"},
        **({} if text else {"contentBlockStart": start}),
        "contentBlockDelta": {"contentBlockIndex": 0, "delta": delta},
        "contentBlockStop": {"contentBlockIndex": 0},
        "messageStop": {"stopReason": "end_turn" if text else "tool_use"},
        "metadata": {"usage": usage, "metrics": {"latencyMs": 1}},
    }
    return web.Response(body=b"".join(_frame(*frame) for frame in frames.items()))


def _frame(kind, payload):
    """One message of an AWS event stream."""
    named = {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
    return message + struct.pack(">I", zlib.crc32(message))


async def _ollama(request, body):
    if body.get("tools") and body["model"] == "plain":
        return web.json_response({"error": "registry.ollama.ai/library/plain does not support tools"}, status=400)
    text = _answer(body, [message["content"] for message in body["messages"] if message["role"] == "tool"])
    calls = [] if text else [{"function": {"name": "python_repl", "arguments": CODE}}]
    read = min(_tokens(body), body.get("options", {}).get("num_ctx", 4096))
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": read, "eval_count": 10}
    message = {"role": "assistant", "content": text or "", "tool_calls": calls}
    return web.Response(text=json.dumps({"model": body["model"], "message": message} | end) + "\n")


@asynccontextmanager
async def fake_providers():
    """Yields the settings for each provider, and the list of the requests that came."""
    compatible = FakeOpenAI()
    rules = {"gemini-3-pro": gemini, "deepseek-v4": deepseek, "mistral-large": mistral, "gpt-6-luna": gpt}
    compatible.otherwise = lambda body: rules[body["model"]](body)

    def recorded(serve):
        async def handle(request):
            compatible.requests.append(body := await request.json())
            return await serve(request, body)

        return handle

    async def azure(request):
        is_known = request.headers.get("Authorization") == f"Bearer {KEY}"
        return await compatible.responses(request) if is_known else http_error(401, "Access denied.")(None)

    routes = [
        web.post("/v1/chat/completions", compatible.chat),
        web.post("/v1/responses", compatible.responses),
        web.post("/openai/v1/responses", azure),
        web.post("/v1/messages", recorded(_anthropic)),
        web.post("/v1beta/models/{model}:streamGenerateContent", recorded(_google)),
        web.post("/model/{model}/converse-stream", recorded(_bedrock)),
        web.post("/api/chat", recorded(_ollama)),
    ]
    async with serving(routes) as url:
        aws = {"aws_access_key_id": KEY, "aws_secret_access_key": "dummy-secret", "aws_region": "us-east-1"}
        own = {
            "azure": {"model": "gpt-6-luna", "azure_openai_endpoint": url, "azure_openai_api_key": KEY},
            "anthropic": {"model": "claude-sonnet-4-5", "anthropic_base_url": url, "anthropic_api_key": KEY},
            "google": {"model": "gemini-3-pro", "google_base_url": url, "google_api_key": KEY},
            "bedrock": {"model": "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "bedrock_url": url, **aws},
            "ollama": {"model": "qwen3", "ollama_host": url},
        }
        set_ups = {name: {"model": name, "openai_base_url": f"{url}/v1"} for name in rules}
        set_ups["gpt-6-luna"]["api"] = "responses"
        yield set_ups | {name: values | {"provider": name} for name, values in own.items()}, compatible.requests
