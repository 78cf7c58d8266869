"""Each folder here is what a release stored. They are never edited, and every later release must open them whole."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.channel.thread import Thread
from bot.jobs.queue import open_jobs
from bot.notices.wording import for_people
from bot.pins.schedules import post_due
from bot.store.opening import FORMAT
from tests.fakes.loopback import until
from tests.fakes.openai import run
from tests.rig import PNG, Recorder, notices_of


@pytest.fixture(params=["format-1", "format-2"])
def folder(request):
    """Both hold the same conversation, and the later one adds to it."""
    return Path(__file__).with_name(request.param)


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
    made_from = [parent["file_name"] + " of " + parent["day"] for parent in origin.get("parents", ())]
    renamed = {"upload_id": origin["id"], "uploaded_at": origin["at"], "uploaded_on": origin["day"]}
    fields |= {"origin": origin | {"made_from": made_from}, "notices": list(notices_of(table))}
    fields["data"]["unmasked"] = fields["data"].get("unhidden")
    return origin | fields["data"] | renamed | {"derived_from": made_from} | fields


def as_stored_before(turn):
    """The turn's fields, with its notices as the sentences that they were."""
    fields = turn.model_dump(mode="json")
    minor = [for_people(notice) for notice in turn.answer.notices if notice.is_minor]
    fields["answer"] |= {"notices": list(notices_of(turn.answer)), "details": minor}
    return fields


async def test_tables_and_turns_keep_every_field_and_their_files(team, stored):
    turns = (await Thread.load(team.channel, team.place("first"))).turns
    opened = [*map(in_every_format, await team.channel.tables.all()), *map(as_stored_before, turns)]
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
    assert await team.services.store.get("meta", "format") == str(FORMAT)


async def test_a_stored_schedule_is_posted_when_it_is_due(team):
    asked = []

    async def ask(question):
        asked.append(question.text)

    await post_due(team.services, ask, now=1798444800)
    assert asked == ["run: regions"]


@pytest.mark.parametrize("folder", ["format-2"], indirect=True)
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
