import asyncio

import pytest

from tests.fakes.loopback import free_port, until
from tests.fakes.openai import call, echo, http_error, run
from tests.rig import SALES, notices_of

FILES = {"sales.csv": SALES}


async def test_the_model_sees_the_table_and_repairs_its_error(chat, model):
    model.script(run("df.Revenue.sum()", "Add it up"), run("# Fix the name\ndf.revenue.sum()"), "It is 65.")
    answer = await chat.ask("Total?", FILES)
    assert answer.status == "answered"
    assert answer.text == "It is 65."
    assert [(step.reason, step.ok) for step in answer.steps] == [("Add it up", False), ("Fix the name", True)]
    assert all(part in model.prompt(0) for part in ("3 rows", "revenue", "integer", "Coffee"))
    assert "AttributeError" in model.prompt(1)
    assert answer.usage.input_tokens == 300
    assert answer.usage.output_tokens == 30
    assert answer.sources[0].startswith("sales.csv, uploaded 20")


async def test_the_default_model_works_through_the_responses_route(open_chat, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", model.url)
    chat = await open_chat(openai_api_key="sk-test")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.script(run("df.revenue.sum()"), "It is 65.", "Still 65.")
    assert (await chat.ask("Total?", FILES)).text == "It is 65."
    assert (await chat.ask("Again?")).text == "Still 65."
    assert model.requests[0]["model"] == "gpt-6-luna"
    assert "input" in model.requests[0]
    assert not {"temperature", "stop"} & set(model.requests[0])


async def test_calls_made_at_once_run_in_order(chat, model):
    calls = [run(code)["tool_calls"][0] for code in ("import time; time.sleep(0.1); a = 1", "a + 1")]
    model.script({"tool_calls": calls}, echo)
    assert (await chat.ask("Go")).text == "2"


async def test_the_step_limit_stops_the_turn_with_what_it_has(open_chat, model):
    model.otherwise = lambda _: run("6 * 7")
    answer = await (await open_chat(openai_base_url=model.url, max_steps=2)).ask("Go")
    assert answer.status == "stopped"
    assert len(answer.steps) == 2
    assert "THREADSHEET_MAX_STEPS" in answer.text
    assert "42" in answer.text


async def test_the_time_limit_stops_the_turn(open_chat, model):
    model.script(run("while True: pass"))
    answer = await (await open_chat(openai_base_url=model.url, turn_seconds=1)).ask("Go")
    assert answer.status == "stopped"
    assert "THREADSHEET_TURN_SECONDS" in answer.text


async def test_a_table_is_not_the_source_of_an_answer_that_never_came_or_came_from_elsewhere(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, tools="tests.bot.agent.tools.test_custom_calls:TOOLS")
    model.script("It has 3 rows.", call("policy", topic="refunds"), "", "", "")
    answers = [await chat.ask("Size?", FILES), await chat.ask("Refunds?"), await chat.ask("Why?")]
    assert [(one.status, len(one.sources)) for one in answers] == [("answered", 0), ("answered", 0), ("stopped", 0)]


async def test_a_stopped_turn_keeps_its_variables(chat, model):
    model.script(run("a = len('fives')"), run("while True: pass"), run("a"), echo)
    stop = asyncio.Event()
    turn = asyncio.create_task(chat.ask("Go", stop=stop))
    await until(lambda: len(model.requests) == 2)
    stop.set()
    assert (await turn).status == "stopped"
    assert (await chat.ask("And a?")).text == "5"


async def test_429_and_5xx_are_retried(chat, model):
    model.script(http_error(429), http_error(503), "Hello.")
    assert (await chat.ask("Hi")).text == "Hello."


@pytest.mark.parametrize(("status", "named"), [(401, "OPENAI_API_KEY"), (404, "THREADSHEET_MODEL"), (500, "HTTP 500")])
async def test_a_model_error_fails_the_turn_in_plain_words(chat, model, status, named):
    model.otherwise = http_error(status, "Incorrect key sk-secret")
    answer = await chat.ask("Hi")
    assert answer.status == "failed"
    assert named in answer.text
    assert "sk-secret" not in answer.text


async def test_a_model_that_hangs_times_out(open_chat, model, monkeypatch):
    monkeypatch.setattr("bot.models.clients.RETRIES", 0)
    model.otherwise = lambda _: asyncio.sleep(30)
    answer = await (await open_chat(openai_base_url=model.url, model_seconds=0.2)).ask("Hi")
    assert "THREADSHEET_MODEL_SECONDS" in answer.text


async def test_an_absent_server_is_named(open_chat, monkeypatch):
    monkeypatch.setattr("bot.models.clients.RETRIES", 0)
    answer = await (await open_chat(openai_base_url=f"http://127.0.0.1:{free_port()}/v1")).ask("Hi")
    assert answer.status == "failed"
    assert "OPENAI_BASE_URL" in answer.text


async def test_bad_calls_and_empty_replies_go_back_to_the_model(chat, model):
    broken = run("1")
    broken["tool_calls"][0]["function"]["arguments"] = "len(df"
    model.script(broken, "", call("nonesuch", x=1), call("python_repl", query="1"), run("1 + 1"), echo)
    answer = await chat.ask("Go")
    assert answer.text == "2"
    assert [step.ok for step in answer.steps] == [False, False, True]


async def test_an_unreadable_upload_fails_instead_of_answering_from_an_older_table(chat, model):
    await chat.ask("", FILES)
    answer = await chat.ask("Total?", {"q3.csv": b""})
    assert answer.status == "failed"
    assert model.requests == []
    assert "q3.csv" in answer.text


async def test_an_upload_past_the_limit_names_the_setting(open_chat):
    answer = await (await open_chat(max_upload_mb=0.00001)).ask("", FILES)
    assert "THREADSHEET_MAX_UPLOAD_MB" in answer.text


async def test_an_answer_carries_at_most_ten_charts_and_files(chat, model):
    model.script(*[run(f"for n in range(6): open(f'{name}{{n}}.txt', 'w').close()") for name in "ab"], "Done.")
    answer = await chat.ask("Go")
    assert len(answer.files) == 10
    assert "2 more were left out" in notices_of(answer)[0]
