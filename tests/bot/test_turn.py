import dataclasses

import pytest

from bot.runtime.turn_state import Turn
from bot.turn import route_of
from tests.rig import SALES


@pytest.mark.parametrize(
    ("text", "has_files", "action", "words"),
    [
        ("", True, "upload", ""),
        ("", False, "help", ""),
        ("Tables!", False, "tables", "Tables!"),
        ("run: weekly", True, "run", "run: weekly"),
        ("forget the outliers", False, "question", "forget the outliers"),
        ("teach: dates are day first", False, "teach", "teach: dates are day first"),
        ("dates are day first", False, "dates are day first", ""),
        ("dates are day first", True, "upload", ""),
        ("Dates are day first. What sold best?", False, "question", "What sold best?"),
        ("```item,units\nTea,2\nCocoa,5```", False, "upload", ""),
    ],
)
def test_a_message_has_one_route(text, has_files, action, words):
    route = route_of(text, has_files=has_files)
    assert route.action == action
    assert route.text == words


def test_a_turns_question_cannot_be_replaced():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Turn(None, None, None, None, None).question = "another"


async def test_a_question_behind_an_overrule_is_screened_by_the_guard(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, guard_model="guard")
    await chat.ask("", {"sales.csv": SALES})
    model.script("unsafe\nS1")
    assert (await chat.ask("Dates are day first. Something bad?")).status == "refused"
    assert [request["model"] for request in model.requests] == ["guard"]
