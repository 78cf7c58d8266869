import dataclasses
import errno
import os
import re

import pytest

from bot.commands.catalog import COMMANDS
from bot.messages import Attachment
from bot.runtime.turn_state import Turn
from bot.stages.routing import request_of
from tests.fakes.openai import echo, run
from tests.rig import SALES, notices_of, question_of

FILES = {"sales.csv": SALES}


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
    request = request_of(question_of(text, files=[Attachment(id="1", name="a.csv")] * has_files))
    assert (request.action, request.text) == (action, words)


def test_a_turns_question_cannot_be_replaced():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Turn(None, None, None, None, None, "question").question = "another"


async def test_a_question_behind_an_overrule_is_screened_by_the_guard(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, guard_model="guard")
    await chat.ask("", {"sales.csv": SALES})
    model.script("unsafe\nS1")
    assert (await chat.ask("Dates are day first. Something bad?")).status == "refused"
    assert [request["model"] for request in model.requests] == ["guard"]


async def test_a_wish_after_a_question_reaches_the_model_and_leaves_the_table_alone(chat, model):
    await chat.ask("", {"sales.csv": SALES + b"Total,,65\n"})
    for text in "Total revenue. Keep the totals.", "Give me the rows as CSV. The separator should be a semicolon.":
        model.script(run("df.to_csv('rows.csv'); int(df.revenue.sum())"), lambda request: echo(request).split()[0])
        assert (await chat.ask(text)).text == "65"
        assert text in model.prompt()
    model.script("Changed.")
    assert (await chat.ask("The separator should be a semicolon")).text == "Changed."
    assert [table.key for table in await chat.channel.tables.all()] == ["sales@1"]


async def test_rows_pasted_with_tabs_answer_in_place_of_the_channels_table(planner):
    await planner.ask("", FILES)
    assert "**12**" in (await planner.ask("total revenue\nregion\trevenue\nNorth\t5\nSouth\t7")).text


async def test_the_model_hears_of_a_refused_file_in_that_turn_and_in_the_next_question(chat, model):
    model.otherwise = "I can't say."
    await chat.ask("Compare them", FILES | {"q3.csv": b""})
    assert "I couldn't read `q3.csv`" in model.prompt()
    assert (await chat.ask("And this?", {"q4.csv": b""})).status == "failed"
    assert "I couldn't read `q4.csv`" in notices_of(await chat.ask("Its total?"))[0]
    assert "I couldn't read `q4.csv`" in model.prompt()
    assert (await chat.ask("Then the old one's?")).notices == ()


async def test_a_link_to_a_spreadsheet_is_said_not_to_have_been_read(chat, model):
    await chat.ask("", FILES)
    model.script("I can't say.")
    answer = await chat.ask("Total of http://127.0.0.1:1/sales.csv ?")
    assert "linked to was not read" in notices_of(answer)[0]
    assert "linked to was not read" in model.prompt()


async def test_a_message_past_the_limit_is_refused_and_its_file_is_kept(open_chat):
    chat = await open_chat(max_message_chars=13)
    answer = await chat.ask("total revenue?", FILES)
    assert answer.status == "refused"
    assert "14 characters, and I read at most 13 (THREADSHEET_MAX_MESSAGE_CHARS)" in answer.text
    assert "**65**" in (await chat.ask("total revenue")).text


async def test_a_lone_surrogate_in_a_reply_is_replaced_and_the_turn_is_stored(chat, model):
    model.script("Fine \ud83d\n\n|a|\n|-|\n" + "|\ud83d|\n" * 40, "Next.")
    assert (await chat.ask("Well?", FILES)).text.startswith("Fine \N{REPLACEMENT CHARACTER}")
    await chat.ask("And?")
    assert "Fine \N{REPLACEMENT CHARACTER}" in model.prompt()


async def test_an_answer_whose_file_cannot_be_stored_keeps_its_text(chat, model, monkeypatch):
    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    model.script("Here.\n\n|a|\n|-|\n" + "|x|\n" * 40)
    answer = await chat.ask("List them")
    assert answer.text.count("|x|") == 40
    assert "No space left on device" in notices_of(answer)[0]


async def test_a_fault_while_completing_an_answer_is_an_answer_that_counts_its_tokens(chat, model, monkeypatch):
    monkeypatch.setattr("bot.answer.completing.offers_under", None)
    model.script("Here.")
    answer = await chat.ask("Well?")
    assert answer.status == "failed"
    assert answer.usage.input_tokens == 100


async def test_with_a_model_and_no_jail_the_planner_answers_what_it_can(chat, model, monkeypatch):
    async def no():
        return False

    monkeypatch.setattr(chat.services.sandboxes.server, "is_jailed", no)
    answered, declined = await chat.ask("total revenue", FILES), await chat.ask("Why is tea slow?")
    assert "**65**" in answered.text
    assert declined.status == "refused"
    assert "OPENAI_API_KEY" not in declined.text
    for answer in answered, declined:
        assert "The host's kernel decides" in notices_of(answer)[0]
        assert "THREADSHEET_SANDBOX=off" in notices_of(answer)[0]
    assert model.requests == []


@pytest.mark.parametrize("text", ["hi", "Hello! What can you do?", "what can you do?"])
async def test_with_no_model_a_greeting_shows_the_help_which_opens_with_an_example(planner, text):
    answer = await planner.ask(text)
    assert answer.text == (await planner.ask("help")).text
    assert "“total revenue by region”" in answer.text.splitlines()[0]


@pytest.mark.parametrize("part", ["content", "reasoning_content", "reasoning"])
async def test_a_reply_that_never_ends_is_stopped_and_its_tokens_count(open_chat, model, part):
    model.script({part: "word " * 400})
    answer = await (await open_chat(openai_base_url=model.url, max_reply_tokens=100)).ask("Talk.", {"sales.csv": SALES})
    assert "THREADSHEET_MAX_REPLY_TOKENS" in answer.text
    assert answer.usage.output_tokens > 100 < answer.usage.input_tokens


async def test_help_is_short_and_its_topics_lead_to_every_command(planner):
    first = (await planner.ask("help")).text
    assert len(first) < 700
    texts = {topic: (await planner.ask(f"help: {topic}")).text for topic in re.findall(r"`help: (\w+)`", first)}
    assert all(f"`{command.usage}`" in texts["all"] for command in COMMANDS)
    assert ("`pin: NAME`" in texts["repeat"], "`pin: NAME`" in texts["data"]) == (True, False)
    assert {(await planner.ask(f"help: {word}")).text for word in ("pins", "alerts", "schedule")} == {texts["repeat"]}
