import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents.middleware import ModelRequest, wrap_model_call
from langchain_core.messages import AIMessage
from langchain_core.tools import Tool, tool

from bot.agent.styles import STYLES
from bot.agent.styles.actions import Action, Malformed
from bot.agent.tools.custom_calls import CustomCalls
from bot.agent.tools.step_tool import step_tool
from bot.agent.tools.toolbox import open_toolbox
from tests.fakes.openai import call
from tests.rig import SALES

TEXT_STYLES = ["react", "json", "code"]


@tool
def multiplier(a: int, b: int) -> int:
    """Multiplies two numbers."""
    return a * b


@tool
def square(n: int) -> int:
    """Squares a number."""
    return n * n


@tool(return_direct=True)
def opening_hours() -> str:
    """Says when the shop is open."""
    return "From 9 to 17."


shout = Tool("shout-it", str.upper, "Shouts a text.")
TOOLS = [step_tool("python_repl", "code", "Runs Python.", None), multiplier, square, opening_hours, shout]


def read(style, text):
    reply = STYLES[style].read(AIMessage(text), ModelRequest(model=None, messages=[], tools=TOOLS))
    return (reply.tool_calls[0]["name"], reply.tool_calls[0]["args"]) if reply.tool_calls else reply.text


def act(style, name, **arguments):
    if style == "tools":
        return call(name, "Why", **arguments)
    return STYLES[style].write_action(Action("Why", name, arguments))


@pytest.fixture
def more_tools(monkeypatch):
    @wrap_model_call
    async def without_square(request, handler):
        return await handler(request.override(tools=[one for one in request.tools if one.name != "square"]))

    async def opened(*arguments):
        toolbox = await open_toolbox(*arguments)
        custom = CustomCalls(arguments[0], TOOLS[1:])
        toolbox.tools += custom.offered
        toolbox.middleware += [custom, without_square]
        return toolbox

    monkeypatch.setattr("bot.agent.loop.open_toolbox", opened)


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("react", "Thought: count\nAction: python_repl\nAction Input: len(df)"),
        ("react", "Action: python_repl\nAction Input: len(df)\nObservation: 140\nThought: done\nFinal Answer: 140"),
        ("react", "**Thought:** count\n**Action:** `python_repl`\n**Action Input:**\n```python\nlen(df)\n```\nWait."),
        ("react", 'Action: python_repl\nAction Input: {"code": "len(df)"}'),
        ("react", 'Action: Python_REPL Action Input: "len(df)"'),
        ("react", "Thought 1: count\nAction 1: python_repl[len(df)]\nObservation 1: 140"),
        ("react", "<think>Final Answer: 3?</think>Action: python_repl\n```py\nlen(df)\n```"),
        ("json", '{"thought": "count", "action": "python_repl", "action_input": {"code": "len(df)"}}'),
        ("json", 'Sure.\n```json\n{"action": "python_repl", "action_input": "len(df)"}\n```\nObservation: {"n": 140}'),
        ("json", "{'action': 'python_repl', 'action_input': 'len(df)'}"),
        ("json", '<tool_call>{"name": "python_repl", "arguments": {"code": "len(df)"}}</tool_call>'),
        ("code", "I will count.\n```python\nlen(df)\n```\nObservation: 140\n```python\nprint(140)\n```"),
        ("code", "1. Count:\n   ```py\n   len(df)\n   ```\nFinal Answer: 140"),
        ("code", "```\nlen(df)\n```"),
    ],
)
def test_the_first_action_is_read_and_what_the_model_imagines_after_it_is_cut(style, text):
    assert read(style, text) == ("python_repl", {"code": "len(df)"})


@pytest.mark.parametrize(
    ("style", "text", "answer"),
    [
        ("react", "Thought: I know\nFinal Answer: Tea.\nAction: sell more", "Tea.\nAction: sell more"),
        ("react", "Thought: easy\nAction: None\nFinal Answer: Tea.", "Tea."),
        ("react", "Action: Final Answer\nAction Input: Tea.", "Tea."),
        ("json", '{"action": "Final Answer", "action_input": "Tea,\nthen coffee."}', "Tea,\nthen coffee."),
        ("json", '{"thought": "easy", "answer": 65}', "65"),
        ("json", 'The row is {"name": "Tea"}', 'The row is {"name": "Tea"}'),
        ("code", "I ran:\n```text\nlen(df)\n```", "I ran:\n```text\nlen(df)\n```"),
        ("code", "Final Answer: I ran\n```python\nlen(df)\n```", "I ran\n```python\nlen(df)\n```"),
        ("tools", 'The row is {"action": "buy"}', None),
        ("tools", "<think>Hmm.</think>\nTea.", "Tea."),
        *((style, "Tea.\nObservation: it sells.\nAction: buy more", None) for style in STYLES),
    ],
)
def test_an_answer_is_not_taken_for_an_action(style, text, answer):
    assert read(style, text) == (answer or text)


@pytest.mark.parametrize(
    ("style", "text", "fault"),
    [
        ("react", "Action: Use pandas\nAction Input: filter", "not a tool. The tools are python_repl, multiplier"),
        ("react", "Action: python_repl", "needs its input"),
        ("react", "Action: multiplier\nAction Input: 3, 4", "JSON object with a, b"),
        ("react", "Thought: count\nObservation: 140\nFinal Answer: 140", "Only I write an Observation"),
        ("react", "Thought: I should count.", "not an action"),
        ("json", '{"action": "python_repl", "action_input": "len(df', "not valid JSON"),
        ("json", '{"thought": "hmm"}', 'no "action"'),
        ("code", "```python\nlen(", "not closed"),
        ("tools", '{"name": "python_repl", "arguments": {"code": "1"', "not an action"),
        ("tools", "<think>I never finish", "empty"),
    ],
)
def test_a_malformed_action_is_told_what_is_wrong(style, text, fault):
    with pytest.raises(Malformed, match=fault):
        read(style, text)


def test_a_cell_that_is_a_literal_stays_code_and_a_tool_may_be_called_as_a_function():
    assert read("react", "Action: python_repl\nAction Input: {'a': 1}") == ("python_repl", {"code": "{'a': 1}"})
    assert read("code", "```python\nprint(multiplier(3, b=4))\n```") == ("multiplier", {"a": 3, "b": 4})
    assert read("react", "Action: square\nAction Input: 3") == ("square", {"n": 3})


PIECES = ["Thought:", "Action:", "Action Input:", "Final Answer:", "Observation:", "python_repl", "multiplier", "\n"]
PIECES += [
    "```",
    "```python\n",
    "{",
    "}",
    '"action":',
    '"action_input":',
    '"square"',
    '"',
    "[",
    "(",
    ")",
    "1",
    " ",
    ",",
]


@given(st.sampled_from(list(STYLES)), st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_reply_is_an_action_an_answer_or_malformed(style, text):
    with contextlib.suppress(Malformed):
        assert read(style, text)


@given(st.sampled_from(TEXT_STYLES), st.text("ab'\"`{}\\\n é时", max_size=20))
def test_an_action_reads_back_as_it_was_written(style, value):
    code = f"x = {value!r}\nif x:\n    print(x)"
    assert read(style, act(style, "python_repl", code=code)) == ("python_repl", {"code": code})


@pytest.mark.parametrize("style", STYLES)
async def test_every_style_carries_every_kind_of_tool(open_chat, model, more_tools, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(
        act(style, "python_repl", code="df.revenue.sum()"),
        act(style, "multiplier", a=3, b=4),
        act(style, "shout-it", **{"__arg1": "tea"}),
        act(style, "opening_hours"),
    )
    answer = await chat.ask("Go", {"sales.csv": SALES})
    assert [step.output for step in answer.steps] == ["65", "12", "TEA", "From 9 to 17."]
    assert answer.text == "From 9 to 17."
    assert answer.steps[0].reason == "Why"
    sent = json.dumps(model.requests[0])
    assert "Multiplies two numbers" in sent
    assert "Squares a number" not in sent


@pytest.mark.parametrize("style", TEXT_STYLES)
async def test_a_text_style_sees_the_thread_in_its_own_form(open_chat, model, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    action, answer = act(style, "python_repl", code="df.revenue.sum()"), STYLES[style].write_answer("It is 65.")
    model.script(f"{action}\nObservation: 140", answer, "By adding.")
    assert (await chat.ask("Total?", {"sales.csv": SALES})).text == "It is 65."
    await chat.ask("How?")
    messages = model.requests[-1]["messages"]
    assert [message["role"] for message in messages[1:]] == ["user", "assistant"] * (len(messages) // 2 - 1) + ["user"]
    assert [message["content"] for message in messages[-4:-1]] == [action, "Observation: 65", answer]
    assert not {"tools", "stop"} & set(model.requests[-1])


@pytest.mark.parametrize("style", STYLES)
async def test_an_action_in_words_is_shown_the_form_and_stopped_after_a_few(open_chat, model, style):
    model.otherwise = "Action: Use pandas to filter"
    answer = await (await open_chat(openai_base_url=model.url, style=style)).ask("Go")
    assert answer.status == "stopped"
    assert len(model.requests) == 3
    assert "len(df)" in model.requests[1]["messages"][-1]["content"]
