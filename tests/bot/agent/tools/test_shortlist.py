from itertools import product

import pytest
from langchain_core.tools import StructuredTool, tool

from tests.fakes.openai import STYLES, act, offered, relay


@tool
def multiplier(a: int, b: int) -> int:
    """Gives the product of two numbers."""
    return a * b


def unrelated(verb, noun):
    return StructuredTool.from_function(
        lambda name: "done", name=f"{verb}_{noun}", description=f"Use this to {verb} one {noun}, found by its name."
    )


VERBS = ["create", "archive", "rename", "share", "print", "translate"]
NOUNS = ["invoice", "ticket", "contract", "meeting", "photo", "recipe", "playlist", "parcel", "survey", "badge"]
TOOLS = [*(unrelated(verb, noun) for verb, noun in product(VERBS, NOUNS)), multiplier]
FEW = TOOLS[:3]


@pytest.fixture
def open_with_tools(open_chat, model):
    model.otherwise = "Done."
    return lambda tools="TOOLS", **values: open_chat(openai_base_url=model.url, tools=f"{__name__}:{tools}", **values)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("embeddings", ["off", "scripted"])
async def test_the_multiplier_is_found_among_sixty_others(open_with_tools, model, style, embeddings):
    model.script(act(style, "multiplier", a=3, b=4), relay(style))
    answer = await (await open_with_tools(style=style, embeddings=embeddings)).ask("multiply three by four")
    names = offered(model.requests[0])
    assert answer.text == "12"
    assert answer.unverified == ()
    assert {"python_repl", "search_data", "calculator", "multiplier"} <= set(names)
    assert len(names) <= 15


async def test_the_best_fit_is_offered_when_too_many_fit(open_with_tools, model):
    await (await open_with_tools(embeddings="off")).ask("Translate the badge by name")
    assert len(names := offered(model.requests[0])) == 15
    assert "translate_badge" in names


async def test_embeddings_find_what_words_miss_and_tools_are_embedded_once(open_with_tools, model, monkeypatch):
    def meaning(text):
        return [float("times" in text or "product" in text), 0.1]

    monkeypatch.setattr("tests.fakes.openai._vector", meaning)
    await (await open_with_tools(embeddings="off")).ask("three times four")
    chat = await open_with_tools(embeddings="knows-synonyms")
    await chat.ask("three times four")
    await chat.ask("five times six")
    assert ["multiplier" in offered(request) for request in model.requests] == [False, True, True]
    assert len(model.embedded) == len(TOOLS) + 2


async def test_words_suffice_when_the_embeddings_fail(open_with_tools, model):
    model.embeddings_fail = True
    await (await open_with_tools(embeddings="broken")).ask("multiply three by four")
    assert "multiplier" in offered(model.requests[0])


async def test_a_follow_up_keeps_the_tool_that_the_thread_used(open_with_tools, model):
    chat = await open_with_tools(embeddings="off")
    model.script(act("tools", "multiplier", a=3, b=4))
    for question in "multiply three by four", "thanks", "and by five?":
        await chat.ask(question)
    assert "multiplier" in offered(model.requests[-1])


async def test_a_few_tools_are_all_offered_with_no_search(open_with_tools, model):
    await (await open_with_tools("FEW")).ask("?")
    assert offered(model.requests[0])[-3:] == [one.name for one in FEW]
    assert model.embedded == []


async def test_room_that_is_left_goes_to_the_tools_listed_first(open_with_tools, model):
    await (await open_with_tools(embeddings="off")).ask("Bill them")
    assert len(names := offered(model.requests[0])) == 15
    assert TOOLS[0].name in names
