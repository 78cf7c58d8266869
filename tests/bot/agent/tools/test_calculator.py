import pytest

from tests.fakes.openai import STYLES, act, call, relay


@pytest.mark.parametrize("style", STYLES)
async def test_the_calculator_needs_no_table_and_the_model_recovers_from_a_refusal(open_chat, model, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(*(act(style, "calculator", expression=text) for text in ("9**9**9", "19.99 * 3")), relay(style))
    answer = await chat.ask("What are three at 19.99?")
    assert answer.text == "59.97"
    assert answer.unverified == ()
    assert [step.ok for step in answer.steps] == [False, True]
    assert "too large" in model.prompt(1)


async def test_a_number_that_is_only_typed_into_the_calculator_is_not_checked(chat, model):
    model.script(call("calculator", expression="140"))
    model.otherwise = "The record is 140."
    assert (await chat.ask("What is the record?")).unverified == ("140",)
