"""Each folder here is what a release stored. They are never edited, and every later release must open them whole."""

import json
import shutil
import sqlite3
from pathlib import Path
from types import SimpleNamespace

import pytest
import redis

from bot.channel.thread import Thread
from bot.jobs.queue import open_jobs
from bot.pins.schedules import post_due
from bot.store.opening import FORMAT
from tests.fakes.loopback import until
from tests.fakes.openai import run
from tests.rig import PNG, Recorder


@pytest.fixture(params=range(1, FORMAT + 1), ids="format-{}".format)
def folder(request):
    """Every format up to the current one needs a folder. They hold the same conversation, and later ones add to it."""
    return Path(__file__).with_name(f"format-{request.param}")


@pytest.fixture(params=["sqlite", "redis"])
def stored(request, folder, tmp_path):
    """Lays the data out as the release did, and gives the settings and the records."""
    shutil.copytree(folder / "files", tmp_path / "home" / "files")
    db = sqlite3.connect(tmp_path / "home" / "threadsheet.db" if request.param == "sqlite" else ":memory:")
    db.executescript((folder / "threadsheet.sql").read_text())
    records = db.execute("SELECT collection, key, value FROM records").fetchall()
    db.close()
    if request.param == "sqlite":
        return {}, records
    url = request.getfixturevalue("redis_server").url
    with redis.Redis.from_url(url) as client:
        for collection, key, value in records:
            client.hset(f"threadsheet:{collection}", key, value)
    return {"redis_url": url}, records


@pytest.fixture
async def team(open_chat, model, stored):
    return await open_chat("team", openai_base_url=model.url, **stored[0])


def holds(now, then):
    """Whether every stored value is still there. Fields may have been added."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def in_every_format(table):
    """The table's fields, also under the names that format 1 gave them."""
    fields = table.model_dump(mode="json")
    origin = fields["origin"]
    renamed = {"upload_id": origin["id"], "uploaded_at": origin["at"], "uploaded_on": origin["day"]}
    return origin | fields["data"] | renamed | {"derived_from": origin.get("made_from", [])} | fields


async def test_tables_and_turns_keep_every_field_and_their_files(team, stored):
    turns = (await Thread.load(team.channel, team.place("first"))).turns
    opened = [*map(in_every_format, await team.channel.tables.all()), *(turn.model_dump(mode="json") for turn in turns)]
    written = [
        json.loads(value)
        for collection, _, value in stored[1]
        if collection.endswith(("/tables", "/turns/test:w:team:first"))
    ]
    assert len(written) == len(opened) == 10
    assert all(any(holds(now, then) for now in opened) for then in written)
    assert (await team.read(turns[2].answer.charts[0])).startswith(PNG)
    assert await team.read(turns[2].answer.files[0]) == b"region,revenue\nNorth,40.5\nSouth,25.0\n"


async def test_a_thread_goes_on_with_its_history_variables_versions_note_and_persona(team, model):
    model.script(run("totals['North'], str(df.day[0].date()), sales_v3.revenue.sum()"), "Done.")
    answer = await team.ask("Go on", thread="first")
    assert answer.steps[0].output == "(40.5, '2026-01-02', 7)"
    assert answer.steps[0].notices == ()
    assert all(part in model.prompt() for part in ("North has 40.5", "net of refunds", "Be brief."))


async def test_the_pin_its_schedule_and_the_reading_choice_still_apply(team):
    assert "Monday 09:00" in (await team.ask("pins")).text.replace(" at ", " ")
    rerun = await team.ask("run: regions", {"sales.csv": b"day;region;revenue\n01/09/2026;East;12,5\n"})
    assert rerun.steps[-1].result.rows == (("East", 12.5),)
    assert max(await team.channel.tables.all(), key=lambda table: table.version).head[0][0] == "2026-01-09"


async def test_steps_get_their_kinds_and_the_format_is_raised(team):
    steps = (await Thread.load(team.channel, team.place("first"))).steps
    assert {step.kind for step in steps if step.tool == "python_repl"} == {"code"}
    assert await team.services.store.get("meta", "format") == "2"


async def test_a_stored_schedule_is_posted_when_it_is_due(team):
    asked = []

    async def ask(question):
        asked.append(question.text)

    await post_due(team.services, ask, now=1798444800)
    assert asked == ["run: regions"]


@pytest.mark.parametrize("folder", [2], ids="format-{}".format, indirect=True)
async def test_a_stored_report_schedule_is_posted_on_its_own_day(team):
    asked = []

    async def ask(question):
        asked.append(question.text)

    await post_due(team.services, ask, now=1798531199)
    assert asked == ["run: regions"]
    await post_due(team.services, ask, now=1798531200)
    assert asked == ["run: regions", "report: regions"]
    report = await team.ask(asked[-1], is_scheduled=True)
    pdf = await team.read(report.files[0])
    assert pdf.startswith(b"%PDF")


async def test_a_waiting_question_is_answered(team):
    delivered = {}

    class Replies(Recorder):
        def __init__(self, question, receipts):
            super().__init__({})
            self.question = question

        async def deliver(self, answer, read):
            delivered[self.question.id] = answer

        async def close(self):
            pass

    async with open_jobs(team.services, {"test": SimpleNamespace(replies=Replies)}):
        assert "sales.csv" in (await until(lambda: delivered.get("waiting"))).text
