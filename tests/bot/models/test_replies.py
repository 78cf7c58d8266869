"""Replies and failures as servers really send them."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.fakes.loopback import serving
from tests.fakes.openai import echo, events, http_error, run
from tests.rig import SALES


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (402, "Payment required", "no credit"),
        (429, "insufficient_quota", "no credit"),
        (400, "the request exceeds the available context size", "more than the model can read"),
        (400, "The response was filtered by the content management policy", "content filter"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "no tool support"),
        (400, "Something new", "log has its reason"),
    ],
)
async def test_chat_names_the_cause_and_the_log_has_the_reason(chat, model, caplog, status, said, cause):
    model.otherwise = http_error(status, said)
    assert cause in (await chat.ask("Hi")).text
    assert said.split()[-1] in caplog.text


async def test_the_log_has_no_secret_and_nothing_from_the_table(open_chat, model, caplog):
    model.otherwise = http_error(400, "Malformed near Coffee, key hush1")
    await (await open_chat(openai_base_url=model.url, openai_api_key="hush1")).ask("Hi", {"sales.csv": SALES})
    assert "Malformed near …, key [secret]" in caplog.text


async def test_an_error_inside_a_stream_is_retried_and_then_explained(chat, model, monkeypatch):
    monkeypatch.setattr("bot.models.patience._FIRST_REST_SECONDS", 0)
    failures = [events({"error": {"code": 502, "message": "Upstream failed"}}) for _ in range(5)]
    model.script(*failures, "Hello.")
    assert "HTTP 502" in (await chat.ask("Hi")).text
    assert (await chat.ask("Hi")).text == "Hello."


async def test_a_busy_ollama_is_asked_again(open_chat):
    done = {"model": "m", "message": {"role": "assistant", "content": "Hello."}, "done": True, "done_reason": "stop"}
    replies = [web.json_response({"error": "server busy"}, status=503), web.Response(text=json.dumps(done) + "\n")]

    async def reply(request):
        return replies.pop(0)

    async with serving([web.post("/api/chat", reply)]) as url:
        chat = await open_chat(provider="ollama", model="m", ollama_host=url)
        assert (await chat.ask("Hi")).text == "Hello."


async def test_a_reply_that_was_cut_off_is_no_answer(chat, model):
    model.otherwise = {"content": "The best region is not North but", "finish_reason": "length"}
    answer = await chat.ask("Best?")
    assert answer.status == "stopped"
    assert "length limit" in answer.text
    assert "North" not in answer.text


async def test_a_call_that_was_cut_off_is_not_run(chat, model):
    model.script(run("1 + 1") | {"finish_reason": "length"}, "Fine.")
    assert (await chat.ask("Go")).steps == ()


async def test_a_whole_action_runs_though_the_rambling_after_it_was_cut_off(open_chat, model):
    model.script({"content": "```python\nlen('ab')\n```\nThis will", "finish_reason": "length"}, "Done.")
    answer = await (await open_chat(openai_base_url=model.url, style="code")).ask("Go")
    assert [step.output for step in answer.steps] == ["2"]


async def test_a_filtered_reply_is_no_answer(chat, model):
    model.script({"content": "It", "finish_reason": "content_filter"})
    assert "content filter" in (await chat.ask("Go")).text


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>[{"name": "python_repl", "arguments": {"code": "len(\'ab\')"}}]</tool_call>',
        "<tool_call>\n<function=python_repl>\n<parameter=code>\nlen('ab')\n</parameter>\n</function>\n</tool_call>",
        '<function=python_repl>{"code": "len(\'ab\')"}</function>',
        'So.<function_calls><invoke name="python_repl"><parameter name="code">len("ab")</parameter></invoke>',
        '{"name": "python_repl", "parameters": {"code": "len(\'ab\')"}}',
    ],
)
@pytest.mark.parametrize("style", ["tools", "code"])
async def test_a_call_written_as_text_is_run(open_chat, model, style, written):
    model.script(written, "Done.")
    answer = await (await open_chat(openai_base_url=model.url, style=style)).ask("Go")
    assert [step.output for step in answer.steps] == ["2"]


@pytest.mark.parametrize("written", ["<function=python_repl>len(", '<invoke name="nonesuch"></invoke>', "<tool_call>"])
async def test_a_broken_call_is_corrected_and_never_posted(chat, model, written):
    model.script(written, "Done.")
    assert (await chat.ask("Go")).text == "Done."


async def test_a_model_that_repeats_itself_is_told_to_answer(chat, model):
    model.script(run("len('ab')"), run("len('ab')"), echo)
    assert "Do not run it again" in (await chat.ask("Go")).text


async def test_streaming_can_be_switched_off(open_chat, model):
    model.script(run("len('ab')") | {"reasoning_content": "Hm"}, echo)
    assert (await (await open_chat(openai_base_url=model.url, stream=False)).ask("Go")).text == "2"
    assert not model.requests[0].get("stream")
    assert model.requests[1]["messages"][-2]["reasoning_content"] == "Hm"


async def test_a_stream_that_closes_with_no_reason_is_not_taken_as_whole(chat, model):
    model.script(lambda _: events({"choices": [{"index": 0, "delta": {"role": "assistant", "content": "It is"}}]}))
    model.otherwise = "It is North."
    assert (await chat.ask("Go")).text == "It is North."


def _piece(delta, ending=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': ending}]})}\n\n"


@pytest.mark.parametrize(
    ("piece", "expected"),
    [(_piece({"role": "assistant", "content": "a"}), "a" * 25), (" ", "THREADSHEET_MODEL_SECONDS")],
    ids=["words", "bytes"],
)
async def test_a_slow_model_finishes_and_one_that_drips_bytes_does_not(open_chat, piece, expected):
    async def slowly(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for _ in range(25):
            await response.write(piece.encode())
            await asyncio.sleep(0.1)
        await response.write(_piece({}, "stop").encode())
        return response

    async with serving([web.post("/chat/completions", slowly)]) as url:
        assert expected in (await (await open_chat(openai_base_url=url, model_seconds=2)).ask("Go")).text
