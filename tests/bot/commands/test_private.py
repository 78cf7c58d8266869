import pytest

from bot.channel.thread import all_turns
from bot.stages.routing import route_of
from tests.fakes.openai import offered, run
from tests.rig import SALES, notices_of


@pytest.mark.parametrize(
    "text",
    [
        "private: total pay?",
        "Private:total pay?",
        "privately, total pay?",
        "Just for me: total pay?",
        "please answer me privately: total pay?",
        "DM me total pay?",
        "total pay? Answer privately, please.",
        "total pay? (in private)",
        "total pay?, by DM",
        "total pay? and send it to me in a DM",
    ],
)
def test_a_private_answer_is_asked_for_in_everyday_words(text):
    route = route_of(text)
    assert (route.is_private, route.command, route.text) == (True, "", "total pay?")


@pytest.mark.parametrize(
    "text",
    [
        "privately held firms by sector",
        "how many firms are held privately",
        "show me privately funded schools",
        "private schools: how many?",
        "pupils in state schools, in private schools",
        "how many leads came by DM",
        "teach: pay is sensitive, answer privately",
        "dm me",
    ],
)
def test_a_question_about_private_things_is_an_ordinary_one(text):
    route = route_of(text)
    assert (route.is_private, route.text) == (False, text)


@pytest.mark.parametrize("text", ["private:", "private: teach: pay is net", "run: pay, privately", "export, by DM"])
async def test_a_command_cannot_be_private_and_is_not_run_in_the_open_instead(planner, text):
    assert route_of(text).is_private
    assert (await planner.ask(text)).status == "refused"
    assert await planner.services.store.collections(planner.channel.prefix) == []


async def test_it_sees_the_threads_variables_and_leaves_none_and_no_history(chat, model):
    model.script(run("north = df[df.region == 'North']"), "Kept.", run("secret = north.revenue.sum(); secret"), "40.")
    await chat.ask("Keep the north", {"sales.csv": SALES})
    answer = await chat.ask("private: add up the zebras")
    assert (answer.steps[0].output, answer.offers) == ("40", ())
    assert {"save_table", "propose"} <= set(offered(model.requests[0])) - set(offered(model.requests[-1]))

    model.script(run("'secret' in globals(), len(north)"), "No.")
    assert (await chat.ask("Go on")).steps[0].output == "(False, 2)"
    assert "zebras" not in model.prompt()
    assert len(await all_turns(chat.channel)) == 2


async def test_its_guide_serves_it_alone_and_replaces_none_of_the_channels(chat, model):
    def terms(beast):
        return {"terms.md": f"# Terms\n\nRevenue always leaves out the {beast} that we sold.\n".encode()}

    await chat.ask("", {"sales.csv": SALES} | terms("yaks"))
    model.script(run("guide('terms.md')"), "Read.", run("guide('terms.md')"), "Read.")
    answer = await chat.ask("private: what is revenue?", terms("zebras"))
    assert "zebras" in model.prompt(0)
    assert "zebras" in answer.steps[0].output
    assert ("for that question alone" in notices_of(answer)[0], answer.changes) == (True, ())
    assert "yaks" in (await chat.ask("What is revenue?", author="U2")).steps[0].output
    store = chat.services.store
    assert "zebras" not in str([model.prompt(), *[await store.items(name) for name in await store.collections("")]])
    assert "without `private:`" in (await chat.ask("private: make slides", {"brand.pptx": b""})).text


async def test_in_a_direct_message_it_is_an_ordinary_question(planner):
    assert "**65**" in (await planner.ask("private: total revenue", {"sales.csv": SALES}, is_direct=True)).text
    assert len(await all_turns(planner.channel)) == 1
