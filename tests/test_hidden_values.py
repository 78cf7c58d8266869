"""Plants marked values in hidden columns, drives every feature through Slack, and looks for them in all that goes out.

A new chat command or tool fails this test until a part of `TOUR` drives it.
"""

import ast
import io
import json
import logging
import re
import time
import zipfile
from collections import deque
from unittest import mock

import openpyxl
import pdfplumber
import pyarrow.parquet as pq
import pytest
from langchain_core.tools import tool

from adapters.buttons import BAD
from bot.agent.tools import propose
from bot.channel.audit import read_audit
from bot.commands.catalog import COMMANDS, find_command
from bot.pins.schedules import post_due
from bot.sandbox.processes import Process
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.databases import sqlite_database
from tests.fakes.loopback import until
from tests.fakes.openai import call, echo, offered, run
from tests.fakes.serpapi import KEY, fake_serpapi
from tests.fakes.wikipedia import fake_wikipedia
from tests.rig import ROOT

MARKED = re.compile(r"(?i)zqx|(?<!\d{3})7,?391,?\d{3}")
"""A Slack timestamp may end in those digits by chance."""
PEOPLE = [(f"Zqx{a}{b} Zqxson", f"zqx{a}{b}@example.com") for a in "abcdefghijk" for b in "abcdefghijk"]
DUMP = """\
df
frames = [one for one in list(globals().values()) if isinstance(one, pd.DataFrame)]
for frame in frames:
    print(frame.head(2).to_csv())"""
PAY = "df.groupby('name').size().head(3).plot.bar(); df.to_excel('out.xlsx'); df.to_csv('out.csv'); df.head(3)"


@tool
def shout(text: str) -> str:
    """Shouts a text."""
    return text.upper()


def staff(first_pay):
    """A title, a total and a column of notes hold the values too."""
    book = openpyxl.Workbook()
    rows = [
        [name, email, "Ops" if n % 2 else "Dev", first_pay + n, f"The parcel came late on day {n}, we were told"]
        for n, (name, email) in enumerate(PEOPLE)
    ]
    rows[1][4] = f"The parcel came late, so write to {PEOPLE[7][1]} about it"
    for row in [f"Staff, as kept by {PEOPLE[0][0]}"], [], ["name", "email", "team", "salary", "remark"], *rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return {"staff.xlsx": saved.getvalue()}


def hours(header="who"):
    return f"{header},hours\n".encode() + "".join(f"{email},{n}\n" for n, (_, email) in enumerate(PEOPLE)).encode()


def guide(name, value):
    return {
        name: f"# {name}\n\nThe staff file has a row for each person whom we pay.\n\nAsk {value} about it.\n".encode()
    }


def query(sql, name):
    return call("query_source", source="shop", sql=sql, name=name)


class Driver:
    """Plays the people and every model, and keeps what it drove."""

    def __init__(self, room, model, google):
        self.room, self.model, self.google = room, model, google
        self.commands, self.tools = set(), set()
        self._actions = deque()
        model.otherwise = self._reply

    async def say(self, text, *actions, files=None, status="answered", failing=0, **where):
        """The model takes these actions, so many of them `failing`, and repeats what it saw. Returns the thread."""
        self._actions = deque(actions)
        post = await self.room.post(text, files, **where)
        record = await self.record_of(lambda one: one.post == post)
        outcome = record.status, len(self._actions), sum(not step.ok for step in record.ran)
        heard = [one["content"] for request in self.model.requests[-1:] for one in request["messages"][1:][-8:]]
        assert outcome == (status, 0, failing), f"{text} {self.room.texts(where.get('thread', post))[-2:]} {heard}"
        self.commands.add(find_command(text))
        self.tools |= {step.tool for step in record.ran}
        return where.get("thread", post)

    async def record_of(self, is_it):
        """A post is acknowledged once it is in the inbox, so an idle bot has answered it."""
        await until_idle(store := self.room.services.store)
        [record] = [one async for one in read_audit(store) if is_it(one)]
        return record

    def _reply(self, request):
        if request["model"] in ("guard", "vision"):
            return "safe"
        if "You label the texts" in request["messages"][0]["content"]:
            return "\n".join(f"{number}: Bad" for number, _ in enumerate(echo(request).splitlines(), 1))
        action = self._actions.popleft() if self._actions else f"I saw: {echo(request)[-1500:]}"
        return action(request) if callable(action) else action


async def before_hiding(driver):
    """Leaves the values wherever the bot keeps anything."""
    say = driver.say
    await say("", files=staff(7_391_000), mention=False)
    await say("", files={"hours.csv": hours()})
    made = "rota = staff.assign(person=staff.name.str.upper(), amount=staff.salary)[['person', 'amount', 'team']]"
    saves = call("save_table", variable="rota"), call("sheet_cells", table="staff")
    saving = await say("keep a rota", run(made), *saves)
    quiet = await say("copy it", run("kept = staff.copy()"), "Copied.")
    quoting = await say("who is late?", call("search_data", query="parcel"), run(PAY), files=staff(7_391_500))
    await say("pin: people", thread=quoting)
    await say("schedule: people every Monday 09:00", thread=quoting)
    await say("pin: her pay", thread=await say("her pay", run(f"int(df[df.name == {PEOPLE[3][0]!r}].salary.sum())")))
    await say(f"teach: {PEOPLE[4][0]} has left")
    await say("", files=guide("about.md", PEOPLE[10][0]))
    await say(f"persona: You work for {PEOPLE[5][0]}")
    await driver.room.post(f"Ask {PEOPLE[6][1]} about it", thread=quiet, mention=False, who="colleague")
    driver.old_threads = [saving, quiet, quoting]


async def before_hiding_live_data(driver):
    say = driver.say
    driver.google.files["linked.csv"] = hours("email")
    await say(f"link: {driver.google.url}/files/linked.csv")
    driver.old_threads.append(
        thread := await say("who buys?", query("select email as buyer, total from orders", "buyers"))
    )
    await say("pin: buyers", thread=thread)
    await say("alert: buyers on any row", thread=thread)
    one = query(f"select total from orders where email = '{PEOPLE[8][1]}'", "hers")
    await say("pin: hers", thread=await say("what did she buy?", one))
    await say(f"teach everywhere: {PEOPLE[9][1]} is a test account", who="admin")


async def go_on_in_old_threads(driver):
    for thread in driver.old_threads:
        await driver.say("what was said above?", run(DUMP), thread=thread)
    for text in "help", "help: all", "tables", "notes", "pins", "persona:", "hide:", "stop", "teach: pay is gross":
        await driver.say(text)


async def ask_about_new_files(driver):
    say, room = driver.say, driver.room
    await say("", files={"hours.csv": hours("E-mail")})
    await say("```\nemail,days\nzqxnew@example.com,1\nzqxnewer@example.com,2\n```")
    await say("", files=guide("later.md", PEOPLE[11][1]))
    driver.thread = thread = await say("", files=staff(7_391_200))
    await say("dates are day first", thread=thread)
    await say("the header is row 5", thread=thread, status="refused")
    await room.post(f"I think it is {PEOPLE[2][0]}", thread=thread, mention=False, who="colleague")

    every = "for one in staff_v1, staff_v2, staff, hours_v1, hours, pasted, rota: print(one.head(2).to_csv())"
    joined = """both = sql('from staff join hours on email = "E-mail"'); assert len(both) == 121"""
    labels = call("label_rows", table="staff", column="remark", labels=["Bad", "Good"], name="moods")
    steps = run(every), run(joined), call("save_table", variable="both"), labels, call("search_data", query="write")
    await say("which Son had a late parcel, at example.com?", *steps, run(PAY), thread=thread)
    for label, words in ("Show code", "python_repl"), (BAD, "What was wrong"):
        await room.press(thread, label)
        await room.whispered(words)


async def use_the_other_tools(driver):
    workbook = run("import openpyxl; openpyxl.load_workbook('staff.xlsx').save('back.xlsx')")
    listed = run("import os; [open(name, 'rb').read() for name in os.listdir()]")
    by_sql = run("""sql("from 'hours.csv'")""")
    originals = workbook, listed, by_sql, call("shell", command="cat hours.csv"), call("sheet_cells", table="staff")
    await driver.say("open the files", *originals, run("staff.astype({'email': int})"), thread=driver.thread, failing=6)
    lookups = call("wikipedia_search", query="Norland"), call("wikipedia_lookup", term="island")
    research = call("research", question="Norland?"), *lookups, call("web_search", query="Norland"), "An island."
    others = call("calculator", expression="6 * 7"), call("shout", text="hi"), call("propose", command="hide: team")
    await driver.say("and the rest", *research, *others, thread=driver.thread)
    await driver.say("what did we find?", call("earlier_answers", query="rota late parcel email salary"))


async def use_a_large_table(driver):
    async def with_little_memory(process, request, descriptors=()):
        return await whole(process, request | ({"memory_mb": 0.1} if request["do"] == "parse" else {}), descriptors)

    whole, (header, *rows) = Process.call, hours("email").splitlines(keepends=True)
    with mock.patch.object(Process, "call", with_little_memory):
        thread = await driver.say("", files={"visits.csv": b"".join([header, *rows * 30])})
    assert [table.name for table in await driver.room.channel.tables.all() if table.is_large] == ["visits"]
    joined = run(
        "found = sql('select email, count(*) n from visits join staff using (email) group by 1'); found.n[120]"
    )
    await driver.say("visits at example.com?", joined, run("sql('from visits limit 3')"), thread=thread)
    await driver.say("export", thread=thread)


async def use_live_data(driver):
    say = driver.say
    driver.google.files["linked.csv"] += b"zqxlinked@example.com,1\n"
    _, sheet = driver.google.add("Team", {"Team": [["Name", "desk"], [PEOPLE[0][0], 1], ["Zqxsheet Zqxson", 2]]})
    await say(f"link: {sheet}")
    touching = [query(f"select {what} from orders", "more") for what in ("*", "upper(email) as x", "orders.email as x")]
    quoting = query("select note, total from orders", "noted")
    looking = run("print(linked.tail(2), linked_v1.head(2), team, buyers.head(2))")
    thread = await say("what is new?", *touching, quoting, looking, failing=3)
    for text in "refresh", "refresh: linked", "export":
        await say(text, thread=thread)
    for text in "refresh: buyers", "refresh: hers", "run: buyers", "run: hers":
        await say(text, status="failed")


async def take_answers_away(driver):
    say, room = driver.say, driver.room
    await say("pin: again", thread=await say("the first", run("staff.head(2)")))
    for text in (
        "export",
        "report",
        "slides",
        "slides: people, again",
        "run: people on staff_v1",
        "report: people, again",
        "confirm: again",
        "alert: again on any row",
    ):
        await say(text, thread=driver.thread)
    await say("run: her pay", status="failed")
    await say("schedule: report: again every Monday")
    await post_due(room.services, room.inbox.accept, time.time() + 8 * 86_400)
    await driver.record_of(lambda one: one.is_scheduled and one.action == "report")
    await say("private: show me everyone", run(PAY.replace("df", "staff")))


async def change_what_is_kept(driver):
    await driver.say("teach everywhere: pay is in pounds", who="admin")
    await driver.say("collect: staff as everyone by email")
    await driver.say("add: crew to everyone", files={"crew.xlsx": staff(7_391_500)["staff.xlsx"]})
    await driver.say("show everyone", run("print(everyone.to_csv())"))
    await driver.say("hide: desk")
    await driver.say("unhide: email", who="colleague", status="refused")
    await driver.say("unhide: desk")
    await driver.say("forget: table rota")


async def ask_from_elsewhere(driver):
    await driver.room.press(thread := await driver.say("who is first?", run(DUMP)), BAD)
    await driver.room.whispered("What was wrong")
    await driver.say("no, the other one", run(DUMP), thread=thread)
    with mock.patch.object(driver.room, "post", driver.room.write):
        for text in "use: #C1", "tables", "usage", "feedback":
            await driver.say(text)
        await driver.say("show me all", run(DUMP), run("print(staff.to_csv())"))


BEFORE = before_hiding, before_hiding_live_data
TOUR = (
    go_on_in_old_threads,
    ask_about_new_files,
    use_the_other_tools,
    use_a_large_table,
    use_live_data,
    take_answers_away,
    ask_from_elsewhere,
    change_what_is_kept,
)


def tools_in_source():
    """The names that the agent's modules give to tools, whatever setting switches them on."""
    names = {propose.NAME}
    for path in (ROOT / "bot" / "agent").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and re.search(r"_tool$|Tool\b", ast.unparse(node.func)):
                given = [*node.args[:1], *(one.value for one in node.keywords if one.arg == "name")]
                names |= {one.value for one in given if isinstance(one, ast.Constant)}
    return names


def text_of(data):
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return "\n".join(text_of(archive.read(name)) for name in archive.namelist())
    if data.startswith(b"PAR1"):
        return str(pq.read_table(io.BytesIO(data)).to_pydict())
    if data.startswith(b"%PDF"):
        with pdfplumber.open(io.BytesIO(data)) as document:
            return "\n".join(page.extract_text() for page in document.pages)
    # A chart's labels are in its alt text.
    return "" if data.startswith(b"\x89PNG") else data.decode(errors="replace")


def marked_in(text):
    """Pictures and digests are long runs of letters and digits, in which a mark could turn up by chance."""
    text = re.sub(r"[A-Za-z0-9+/=]{60,}|\d{10}\.\d+|\b[0-9a-f]{16,}\b", "", text)
    return sorted({text[max(0, one.start() - 40) : one.end() + 20] for one in MARKED.finditer(text)})[:3]


@pytest.fixture
async def driver(open_chat, model, google, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    rows = ", ".join(f"('{email}', 'Sent to {email}', {n})" for n, (_, email) in enumerate(PEOPLE[:20]))
    shop.run("create table orders (email text, note text, total integer)", f"insert into orders values {rows}")
    (sources := tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["C1"]\n')
    async with fake_wikipedia({"Norland": "Norland is an island."}) as wikipedia, fake_serpapi() as serpapi:
        settings = {
            "openai_base_url": model.url,
            "wikipedia_url": wikipedia.url,
            "serpapi_url": serpapi.url,
            "serpapi_api_key": KEY,
            "google_url": google.url,
            "link_hosts": google.host,
            "sources": sources,
            "guard_model": "guard",
            "vision_model": "vision",
            "tools": f"{__name__}:shout",
            "research": True,
            "shell": True,
            "questions_per_minute": 0,
        }
        async with open_room("slack", open_chat, **settings) as room:
            room.fake.may_ping.add("<@U1")
            yield Driver(room, model, google)


async def leaks(driver, caplog, before, tour):
    """By route, the first few places where a marked value went out after it was hidden."""
    model, slack = driver.model, driver.room.fake
    for part in before:
        await part(driver)
    for sent in model.requests, model.embedded, slack.calls, slack.shared:
        assert marked_in(str(sent)), "The values must have been in use before they are hidden"
        sent.clear()
    driver.commands.clear()
    driver.tools.clear()
    for name in "bot", "adapters":
        caplog.set_level(logging.DEBUG, name)

    await driver.say("hide: name, email and salary")
    for part in tour:
        await part(driver)
    await until(lambda: len(slack.shared) == len(slack.called("files.getUploadURLExternal")))
    routes = {
        "model": json.dumps(model.requests),
        "embeddings": json.dumps(model.embedded),
        "posts": str(slack.calls),
        "files": "\n".join(text_of(one["data"]) for one in slack.shared),
        "log": caplog.text,
    }
    assert all(routes.values())
    return {route: found for route, text in routes.items() if (found := marked_in(text))}


async def test_no_hidden_value_goes_out_by_any_route(driver, caplog):
    assert await leaks(driver, caplog, BEFORE, TOUR) == {}
    assert [command.usage for command in COMMANDS if command not in driver.commands] == []
    on_offer = {name for request in driver.model.requests if "tools" in request for name in offered(request)}
    assert (tools_in_source() | on_offer) - driver.tools == set()
    endings = {one["filename"].rpartition(".")[2] for one in driver.room.fake.shared}
    assert "a row for each person whom we pay" in json.dumps(driver.model.requests)
    assert endings >= {"png", "xlsx", "csv", "pdf", "ipynb", "parquet", "md"}


async def test_with_the_mask_off_they_are_found(driver, caplog, monkeypatch):
    """No log line has a value, hidden or not. A part of the tour is enough for the other routes."""
    monkeypatch.setattr("bot.tables.hiding.tokens.token_of", lambda text, key: text)
    found = await leaks(driver, caplog, [before_hiding], [ask_about_new_files])
    assert found.keys() == {"model", "embeddings", "posts", "files"}
