import json

import pytest

from bot.channel.notes import read_notes
from bot.commands.catalog import COMMANDS
from bot.pins.pin import pin_records
from bot.pins.schedules import schedule_records
from tests.fakes.openai import STYLES, act, call, echo, offered, run, say
from tests.rig import SALES

FILES = {"sales.csv": SALES}
NOTE, PIN, SCHEDULE = "teach: Tea never counts", "pin: weekly", "schedule: weekly every Monday 09:00"


def propose(*commands, **more):
    return {"tool_calls": [call("propose", command=command, **more)["tool_calls"][0] for command in commands]}


def proposed(answer):
    return [offer.text for offer in answer.offers if offer.is_proposal]


@pytest.fixture
async def answered(chat, model):
    model.script(run("df.revenue.sum()"), echo)
    await chat.ask("total revenue", FILES)
    return chat


@pytest.mark.parametrize("style", STYLES)
async def test_a_proposal_changes_nothing_until_it_is_said(open_chat, model, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(act(style, "propose", command=NOTE), say(style, "Press the button."))
    answer = await chat.ask("Leave out tea, and remember that", FILES)
    assert proposed(answer) == [NOTE]
    assert answer.sources == ()
    assert chat.replies.steps == []
    assert await read_notes(chat.channel) == []
    await chat.ask(NOTE, author="U2")
    assert [note.author for note in await read_notes(chat.channel)] == ["U2"]


async def test_a_proposal_that_brings_its_reply_takes_one_call(chat, model):
    model.script(propose(NOTE, reply="Press the button to keep that."))
    assert (await chat.ask("Remember that tea never counts")).text == "Press the button to keep that."
    assert len(model.requests) == 1


async def test_a_number_in_such_a_reply_is_checked(chat, model):
    model.script(propose(NOTE, reply="That leaves 4,711."), "That leaves 4,711.")
    assert (await chat.ask("Remember that tea never counts", FILES)).unverified == ("4,711",)


async def test_the_reply_is_not_used_where_the_command_was_wrong_or_code_ran_beside_it(chat, model):
    beside_code = {"tool_calls": [*propose(NOTE, reply="Too soon.")["tool_calls"], *run("len(df)")["tool_calls"]]}
    model.script(propose("remember: tea", reply="Press it."), beside_code, "There are 3 rows.")
    assert (await chat.ask("Remember that, and count the rows", FILES)).text == "There are 3 rows."
    assert "The forms are: " in model.prompt(1)


@pytest.mark.parametrize(
    ("command", "correction"),
    [
        ("forget: confirm", "Only a person"),
        ("Forget : the `confirm`.", "Only a person"),
        ("forget: con\u200bfirm", "Only a person"),
        ("unhide: email", "Not offered"),
        ("forget: orders.csv", "This channel has: table sales"),
        ("schedule: weekly every Monday", "propose `pin: NAME` first"),
        ("teach:", "must follow the colon"),
        ("teach: " + "long " * 100, "400 characters"),
        ("total revenue", "That is no command"),
    ],
)
async def test_a_command_that_may_not_or_would_not_run_is_corrected(answered, model, command, correction):
    model.script(propose(command), "No.")
    assert proposed(await answered.ask("Please")) == []
    assert correction in model.requests[-1]["messages"][-1]["content"]


async def test_one_press_pins_the_answer_that_was_meant_and_schedules_it(answered, model):
    model.script(propose(PIN, "schedule: weekly now and then"), propose(SCHEDULE, reply="Press it."))
    answer = await answered.ask("Post this every Monday")
    assert [offer.label for offer in answer.offers] == ["Pin", "Pin and schedule"]
    model.script(run("len(df)"), echo)
    await answered.ask("How many rows?")
    done = await answered.ask(SCHEDULE)
    assert done.changes == ("added pin weekly", "added schedule weekly")
    assert done.notices == ()
    assert (await pin_records(answered.channel).get("weekly")).question == "total revenue"
    assert list(await schedule_records(answered.channel).all()) == ["weekly"]


async def test_a_press_has_only_the_rights_of_whoever_presses(answered, model):
    model.script(propose("forget: sales.csv", reply="Press it."))
    [command] = proposed(await answered.ask("Delete that file"))
    assert (await answered.ask(command, author="U2")).status == "refused"
    assert len(await answered.channel.tables.all()) == 1


async def test_the_model_is_told_every_command_of_the_catalog_in_few_words(chat, model):
    model.script("Hello.")
    await chat.ask("What can you do?")
    [tool] = [one["function"] for one in model.requests[0]["tools"] if one["function"]["name"] == "propose"]
    # There is no address here to link, and nothing to refresh.
    untold = {one.word for one in COMMANDS if one.usage not in tool["description"]}
    assert untold == {"use", "usage", "feedback"} | {
        "link",
        "refresh",
        "stop",
        "private",
        "hide",
        "unhide",
        "collect",
        "add",
        "confirm",
    }
    assert "hide" not in json.dumps(tool)
    assert len(tool["description"]) < 600


async def test_nothing_is_proposed_where_nobody_can_press(chat, model):
    model.script("Hello.")
    await chat.ask("What can you do?", can_press=False)
    assert "propose" not in offered(model.requests[0])


async def test_a_link_is_proposed_only_for_an_address_that_a_person_gave(chat, model):
    given = "http://127.0.0.1:9/stock.csv"
    sheet = "https://docs.google.com/spreadsheets/d/" + "a" * 44
    links = f"link: {given}?secret=65", f"link: {sheet}", f"link: {given} as stock"
    model.script(*(call("propose", command=link) for link in links), "Press it.")
    assert [offer.text for offer in (await chat.ask(f"Use {given}.")).offers] == [links[2]]
    assert "link: ADDRESS" in model.requests[0]["tools"][-1]["function"]["description"]


async def test_the_model_is_told_the_names_of_the_channels_pins(answered, model):
    assert "Pins:" not in model.prompt()
    await answered.ask("pin: weekly")
    model.script("Press it.")
    await answered.ask("Post the weekly one on Fridays", thread="new")
    assert "Pins:\n<data>\n'weekly'\n</data>" in model.requests[-1]["messages"][0]["content"]


async def test_the_request_for_a_report_or_a_notebook_is_not_in_it(answered, model):
    model.script(propose("report", "export", reply="Press a button."))
    await answered.ask("Can I have this for my boss?")
    assert "with 1 answer." in (await answered.ask("report")).text
    notebook = await answered.read((await answered.ask("export")).files[0])
    assert b"total revenue" in notebook
    assert b"my boss" not in notebook
