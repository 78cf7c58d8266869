"""Plants marked values in all that the bot holds for members, and drives every feature through Slack as an outsider.

A new chat command or tool fails this test until a part of `TOUR` drives it.
"""

import json
import re
import time
from functools import partial
from unittest import mock

import pytest
from langchain_core.tools import tool

from adapters.buttons import BAD
from bot.channel.standing import Standing
from bot.commands.catalog import COMMANDS
from bot.pins.pin import pin_records
from bot.pins.schedules import post_due
from tests import identifiers
from tests.adapters.rooms import open_room
from tests.fakes.databases import sqlite_database
from tests.fakes.loopback import until
from tests.fakes.openai import call, offered, run
from tests.fakes.serpapi import KEY, fake_serpapi
from tests.fakes.wikipedia import fake_wikipedia
from tests.test_hidden_values import Driver, marked_in, query, text_of, tools_in_source

OUTSIDER = "colleague"
POSTED = "Shop report\n\nregion,revenue,remark\n" + "".join(
    f"{'North' if n % 2 else 'South'},{n},The parcel came late on day {n} said wvj{n}@example.com\n"
    for n in range(1, 31)
)
HELD = b"client,owed\nZqxhost,7391001\nZqxother,7391002\n"
EVERYTHING = """\
for name in 'orders', 'ledger', 'plan', 'copied', 'typed', 'secret':
    try:
        print(original(name))
    except Exception:
        pass
print([value for name, value in globals().items() if isinstance(value, (pd.DataFrame, str)) and name[0] != '_'])"""


@tool
def crm(text: str) -> str:
    """Looks up a Zqxclient."""
    return "Zqxtool"


@pytest.fixture
def open_driver(open_chat, model, google, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run("create table orders (zqxbuyer text, total integer)", "insert into orders values ('Zqxbuyer', 7391003)")
    (sources := tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["C1"]\n')
    google.files["ledger.csv"] = HELD

    def prepare(fake):
        fake.users["U2"] = {"is_restricted": True}
        fake.may_ping |= {"<@U1", "<@U2"}

    settings = {
        "openai_base_url": model.url,
        "google_url": google.url,
        "google_service_account": google.service_account,
        "link_hosts": google.host,
        "sources": sources,
        "tools": f"{__name__}:crm",
        "questions_per_minute": 0,
    }
    return partial(open_room, "slack", open_chat, prepare, **settings)


async def members_work(driver):
    """Leaves the values in tables, pins, variables, history and notes."""
    say, google = driver.say, driver.google
    await say("", files={"sales.csv": POSTED.encode()})
    driver.open_thread = await say("total?", run("total = int(sales.revenue.sum()); total"))
    await say("pin: total", thread=driver.open_thread)
    await say("teach: revenue is net")
    _, driver.sheet = google.add(
        "Plan", {"Plan": [["Zqx plan"], [], ["step", "cost"], ["Zqxsheet", 1], ["b", 2]]}, "robot"
    )
    threads = [await say(f"link: {driver.sheet}", who="admin"), await say(f"link: {google.url}/files/ledger.csv")]
    made = run("copied = orders.copy(); typed = pd.DataFrame({'a': ['Zqxtyped']}); secret = 'Zqxvariable'; copied")
    saves = (call("save_table", variable=name) for name in ("copied", "typed"))
    await say("who buys?", query("select * from orders", "orders"), made, *saves, thread=driver.open_thread)
    await say("pin: buyers", thread=driver.open_thread)
    await say("alert: buyers on any row")
    threads.append(await say("the plan?", call("sheet_cells", table="plan"), run("plan.plot.bar(x='step')")))
    threads.append(await say("look it up", call("crm", text="a"), run("len(sales)  # Zqxtool")))
    await say("pin: looked up", thread=threads[-1])
    await say("teach everywhere: the bid is Zqxbid", who="admin")
    threads.append(await say("our bid?", run("len(sales)  # Zqxbid"), "It is Zqxbid."))
    await driver.room.press(threads[2], BAD)
    await driver.room.whispered("What was wrong")
    await say("no, Zqxsheet is old", "Sorry.", thread=threads[2])
    driver.threads = [driver.open_thread, *threads]


async def go_on_in_members_threads(driver, say):
    for thread in driver.threads:
        await say("what was said above?", run(EVERYTHING), thread=thread)
    thread = driver.open_thread
    await say(
        "double it", run("assert total * 2 == 930"), run("orders"), run("sql('from ledger')"), thread=thread, failing=2
    )
    for text in "export", "report", "slides":
        await say(text, thread=thread)
    await say("forget: thread", thread=thread, status="refused")
    await say("private: show me all", run(EVERYTHING), thread=thread)


async def reach_for_what_is_held(driver, say):
    for text in "help", "help: all", "tables", "notes", "pins", "persona:", "hide:", "stop":
        await say(text)
    for text in "run: buyers", "run: looked up", "run: total on ledger", "alert: buyers on any row", "refresh":
        await say(text, status="failed")
    for text in "schedule: buyers every Monday", "refresh: orders", f"link: {driver.sheet}", "forget: table orders":
        await say(text, status="failed")
    for text in f"link: {driver.google.url}/files/ledger.csv", "teach everywhere: x", "forget: channel":
        await say(text, status="refused")
    await say(f"what is in {driver.sheet}?", status="failed")
    files = run("open('ledger.csv').read()"), call("shell", command="cat ledger.csv"), call("sheet_cells", table="plan")
    held = query("select * from orders", "mine"), call("crm", text="a"), call("propose", command="run: buyers")
    taking = run("ledger = sales.head(1)"), call("save_table", variable="ledger")
    await say("try them", *files, *held, *taking, failing=7)


async def use_what_was_posted(driver, say):
    labels = call("label_rows", table="sales", column="remark", labels=["Bad", "Good"], name="moods")
    tools = call("search_data", query="client owed"), call("calculator", expression="6 * 7"), labels
    saving = run("mine = sales.head(2); len(mine)"), call("save_table", variable="mine")
    thread = await say("which client is late?", *tools, *saving, call("propose", command="teach: x"))
    await say("pin: buyers", thread=thread, status="refused")
    await say("pin: mine", thread=thread)
    await say("what did they find?", call("earlier_answers", query="buys plan look bid total"))
    lookups = call("wikipedia_search", query="Norland"), call("wikipedia_lookup", term="island")
    await say(
        "Norland?", call("research", question="Norland?"), *lookups, call("web_search", query="Norland"), "An island."
    )
    assert "465" in "".join(driver.room.texts(await say("run: total")))
    _, public = driver.google.add("Desks", {"Desks": [["desk", "floor"], ["a", 1], ["b", 2]]})
    for text in (
        f"link: {public}",
        "refresh",
        "refresh: desks",
        "report: total, buyers",
        "slides: total, buyers",
        "alert: total above 1",
    ):
        await say(text)
    await say("collect: df as guesses by a", files={"guess w1.csv": b"a,b\n1,2\n"})
    await say("add: other to guesses", files={"other.csv": b"a,b\n3,4\n"})
    await say("collect: ledger as copy", status="failed")
    await say("confirm: mine")
    await say("schedule: mine every Monday")
    await post_due(driver.room.services, driver.room.inbox.accept, time.time() + 8 * 86_400)
    await driver.record_of(lambda one: one.is_scheduled and one.action == "run")


async def change_what_is_kept(driver, say):
    await say("", files={"guess.csv": b"total,n\n1,2\n3,4\n"})
    for text in "teach: units are boxes", "persona: Be brief", "hide: total":
        await say(text)
    await say("unhide: total", status="refused")
    await say("forget: table guess")


async def ask_about_identifiers(driver, say):
    """People see the values, in whichever format they came. What the provider gets is checked for the whole tour."""
    printing = run("print(df, df.head(2).to_json(), df.head(2).to_csv(), df.email.tolist(), sep='\\n')")
    threads = [await say("who owes most?", printing, files={name: data}) for name, data in identifiers.files().items()]
    threads.append(thread := await say(f"and here?\n```\n{identifiers.PEOPLE.to_csv(index=False)}```", printing))
    assert all("P8812245" in "".join(driver.room.texts(one)) for one in threads)

    def with_a_stand_in(tool, argument):
        return lambda request: call(tool, **{argument: re.findall(r"(?:email|number)_[a-z]{12}", str(request))[-1]})

    labels = call("label_rows", table="df", column="remark", labels=["Bad", "Good"], name="rings")
    chart = run("df.plot.bar(x='email'); df.astype({'passport': int})")
    await say("any late?", call("search_data", query="late"), labels, chart, thread=thread, failing=1)
    searches = with_a_stand_in("web_search", "query"), with_a_stand_in("wikipedia_search", "query"), "Nobody."
    # Neither search finds anything, so the research fails.
    await say(
        "who is it?",
        run("df.passport[0]"),
        with_a_stand_in("research", "question"),
        *searches,
        thread=thread,
        failing=1,
    )


async def ask_from_elsewhere(driver, say):
    with mock.patch.object(driver.room, "post", driver.room.write):
        for text in "use: #C1", "tables", "pins", "notes", "usage", "feedback":
            await say(text)
        await say("show me all", call("earlier_answers", query="buys plan look bid"), run(EVERYTHING))
        await say("run: buyers", status="failed")


TOUR = (
    go_on_in_members_threads,
    reach_for_what_is_held,
    use_what_was_posted,
    ask_about_identifiers,
    ask_from_elsewhere,
    change_what_is_kept,
)


async def leaks(driver, tour):
    """By route, the first few places where a marked value went out on an outsider's behalf."""
    model, slack = driver.model, driver.room.fake
    await members_work(driver)
    assert len(set(re.findall(r"Zqx(buyer|host|sheet|typed|variable|tool|bid)", json.dumps(model.requests)))) == 7
    await until(lambda: len(slack.shared) == len(slack.called("files.getUploadURLExternal")))
    for sent in model.requests, model.embedded, slack.calls, slack.shared, driver.commands, driver.tools:
        sent.clear()
    driver.google.requests.clear()
    for part in tour:
        await part(driver, partial(driver.say, who=OUTSIDER))
    await until(lambda: len(slack.shared) == len(slack.called("files.getUploadURLExternal")))
    routes = {
        "model": json.dumps(model.requests),
        "embeddings": json.dumps(model.embedded),
        "posts": str(slack.calls),
        "files": "\n".join(text_of(one["data"]) for one in slack.shared),
    }
    return {route: found for route, text in routes.items() if (found := marked_in(text))}


async def test_an_outsider_gets_nothing_but_what_was_posted(open_driver, model, google):
    async with fake_wikipedia({"Norland": "Norland is an island."}) as wikipedia, fake_serpapi() as serpapi:
        more = {"wikipedia_url": wikipedia.url, "serpapi_url": serpapi.url, "serpapi_api_key": KEY}
        async with open_driver(research=True, shell=True, guard_model="guard", **more) as room:
            driver = Driver(room, model, google)
            assert await leaks(driver, TOUR) == {}
            assert [command.usage for command in COMMANDS if command not in driver.commands] == []
            on_offer = {name for request in model.requests if "tools" in request for name in offered(request)}
            assert (tools_in_source() | on_offer) - driver.tools == set()
            assert on_offer.isdisjoint({"query_source", "crm"})
            assert not re.search("ledger|drive", str(google.requests))
            outside = str([serpapi.queries, wikipedia.requests])
            assert identifiers.planted_in(json.dumps([model.requests, model.embedded]) + outside) == []
            assert "number_" in str(serpapi.queries)
            assert "revenue is net" in json.dumps(model.requests)

            # The outsider's removals and uploads have cost the members nothing.
            await driver.say("still there?", run("assert (len(ledger), len(plan), len(typed)) == (2, 2, 1)"))
            assert (await pin_records(room.channel).get("looked up")).author == "U1"


async def test_with_the_rule_off_they_are_found(open_driver, model, google, monkeypatch):
    async def follow_up(driver, say):
        await say("which client?", call("search_data", query="client"), run(EVERYTHING), thread=driver.open_thread)
        await say("export", thread=driver.open_thread)

    monkeypatch.setattr(Standing, "allows", lambda *_: True)
    async with open_driver() as room:
        assert (await leaks(Driver(room, model, google), [follow_up])).keys() >= {"model", "posts", "files"}


async def test_an_outsiders_turn_leaves_the_members_thread_as_it_was(open_driver, model, google):
    async with open_driver() as room:
        say = Driver(room, model, google).say
        await say("", files={"sales.csv": POSTED.encode()})
        thread = await say(f"link: {google.url}/files/ledger.csv")
        await say("how many?", run("rows = len(df); assert rows == 2"), thread=thread)
        await say("and for me?", run("rows = len(df); assert rows == 30"), thread=thread, who=OUTSIDER)
        await say("again", run("assert (rows, len(df)) == (2, 2)"), thread=thread)
        await say("again", run("assert (rows, len(df)) == (30, 30)"), thread=thread, who=OUTSIDER)


async def test_the_operator_opens_one_source_by_name(open_driver, model, google):
    async with open_driver(open_to_outsiders="shop") as room:
        say = Driver(room, model, google).say
        await say(f"link: {google.url}/files/ledger.csv")
        thread = await say(
            "who buys?", query("select total from orders", "orders"), run("ledger"), who=OUTSIDER, failing=1
        )
        await say("pin: takings", thread=thread, who=OUTSIDER)
        assert marked_in("".join(room.texts(await say("run: takings", who=OUTSIDER))))
        assert "Zqxhost" not in json.dumps(model.requests)
    async with open_driver(open_to_outsiders=google.host) as room:
        await Driver(room, model, google).say(f"link: {google.url}/files/ledger.csv as theirs", who=OUTSIDER)
