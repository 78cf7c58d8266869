import pytest

from tests.fakes.openai import STYLES, act, relay


@pytest.mark.parametrize("style", STYLES)
async def test_the_calculator_needs_no_table_and_the_model_recovers_from_a_refusal(open_chat, model, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(*(act(style, "calculator", expression=text) for text in ("9**9**9", "19.99 * 3")), relay(style))
    answer = await chat.ask("What are three at 19.99?")
    assert (answer.text, answer.unverified) == ("59.97", ())
    assert [step.ok for step in answer.steps] == [False, True]
    assert "too large" in model.prompt(1)
