import asyncio
import contextlib
import sys
import threading

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.tools import BaseTool, Tool, tool

from tests.fakes.loopback import until
from tests.fakes.openai import STYLES, act, call, echo, relay, say

released = threading.Event()
waiting = []
agents = []


@tool
def convert(amount: float, currency: str) -> float:
    """Converts to euros."""
    return amount * {"GBP": 1.25}[currency]


@tool
async def headcount(team: str) -> dict:
    """Counts a team."""
    return {"team": team, "people": 417}


class Clock(BaseTool):
    name: str = "clock"
    description: str = "Tells which thread runs it."

    def _run(self):
        return f"main thread: {threading.current_thread() is threading.main_thread()}"


@tool(return_direct=True)
def policy(topic: str) -> str:
    """Quotes a policy word for word."""
    return {"refunds": "Refunds take 14 days."}[topic]


@tool
async def lawyer(question: str, runtime: ToolRuntime) -> str:
    """Asks the legal agent."""
    assert runtime.tool_call_id
    return (await agents[-1].ainvoke({"messages": [question]}))["messages"][-1].text


@tool
def quits(how: str) -> str:
    """Ends badly."""
    return sys.exit(3) if how == "exit" else next(iter([]))


@tool
def hangs() -> str:
    """Blocks its thread."""
    waiting.append("hangs")
    return str(released.wait(120))


@tool
async def clings() -> str:
    """Ignores its cancellation."""
    waiting.append("clings")
    while not released.is_set():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(0.01)
    return "late"


TOOLS = [convert, headcount, Clock(), Tool("shout", str.upper, "Shouts."), policy, lawyer, quits, hangs, clings]


@pytest.fixture
def open_with_tools(open_chat, model):
    waiting.clear()
    released.clear()
    yield lambda **settings: open_chat(openai_base_url=model.url, tools=f"{__name__}:TOOLS", **settings)
    released.set()


@pytest.mark.parametrize("style", STYLES)
async def test_every_kind_of_tool_runs_and_its_facts_count_as_checked(open_with_tools, model, style):
    model.script(
        act(style, "convert", amount=250, currency="GBP"),
        act(style, "headcount", team="Sales"),
        act(style, "clock"),
        act(style, "shout", __arg1="hello"),
        say(style, "It is 312.5 euros, for 417 people."),
    )
    answer = await (await open_with_tools(style=style)).ask("What is £250, and for how many?")
    outputs = ["312.5", '{"team": "Sales", "people": 417}', "main thread: False", "HELLO"]
    assert [step.output for step in answer.steps] == outputs
    assert answer.text == "It is 312.5 euros, for 417 people."
    assert answer.unverified == ()


@pytest.mark.parametrize("style", STYLES)
async def test_errors_go_back_to_the_model(open_with_tools, model, style):
    model.script(
        act(style, "convert", amount=1, currency="XXX"),
        act(style, "convert", amount="lots", currency="GBP"),
        act(style, "quits", how="exit"),
        act(style, "quits", how="stop"),
        say(style, "I could not."),
    )
    answer = await (await open_with_tools(style=style)).ask("Convert it")
    assert answer.text == "I could not."
    assert [step.ok for step in answer.steps] == [False] * 4
    assert all(part in model.prompt() for part in ("KeyError", "valid number", "exit(3)", "StopIteration"))


@pytest.mark.parametrize("style", STYLES)
async def test_a_direct_tools_result_is_the_answer_but_its_error_is_not(open_with_tools, model, style):
    chat = await open_with_tools(style=style)
    model.script(act(style, "policy", topic="refund"), act(style, "policy", topic="refunds"), say(style, "Welcome."))
    answer = await chat.ask("What is the refund policy?")
    assert answer.text == "Refunds take 14 days."
    assert answer.unverified == ()
    assert len(model.requests) == 2
    assert (await chat.ask("Thanks")).text == "Welcome."


@pytest.mark.parametrize("style", STYLES)
async def test_an_agent_can_be_a_tool_and_its_tokens_are_counted(open_with_tools, model, style):
    chat = await open_with_tools(style=style)
    agents.append(
        create_agent(chat.services.models.chat("legal"), [policy.model_copy(update={"return_direct": False})])
    )
    model.script(act(style, "lawyer", question="Refunds?"), call("policy", topic="refunds"), echo, relay(style))
    answer = await chat.ask("Ask legal about refunds")
    assert answer.text == "Refunds take 14 days."
    assert answer.usage.input_tokens == 400
    assert [step.tool for step in answer.steps] == ["lawyer"]


@pytest.mark.parametrize("name", ["hangs", "clings"])
async def test_a_tool_that_hangs_does_not_outlive_the_turn(open_with_tools, model, name):
    model.script(call(name))
    answer = await (await open_with_tools(turn_seconds=2)).ask("Wait")
    assert answer.status == "stopped"
    assert "THREADSHEET_TURN_SECONDS" in answer.text


async def test_hung_tools_leave_the_bot_free_for_other_questions(open_with_tools, model):
    chat, stop, count = await open_with_tools(), asyncio.Event(), 33  # More than asyncio's pool ever has workers.
    model.script(*(call("hangs") for _ in range(count)), call("calculator", expression="6 * 7"), echo)
    hung = [asyncio.create_task(chat.ask("Wait", thread=str(number), stop=stop)) for number in range(count)]
    await until(lambda: len(waiting) == count)
    assert (await chat.ask("What is 6 * 7?")).text == "42"
    stop.set()
    assert {answer.status for answer in await asyncio.gather(*hung)} == {"stopped"}
