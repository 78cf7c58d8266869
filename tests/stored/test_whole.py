"""A team that used every feature of a release, as `record.py` shows, opens and goes on."""

import asyncio
import json
from pathlib import Path

import pytest

from bot.channel.guides import read_guides
from bot.channel.links import link_records
from bot.channel.standing import Standing
from bot.channel.thread import all_turns
from bot.jobs.queue import open_jobs
from bot.pins.pin import pin_records
from bot.store import opening, upgrades
from bot.store.interface import Entry
from tests.adapters.rooms import _PLATFORMS
from tests.fakes.databases import sqlite_database
from tests.fakes.openai import run
from tests.live import HOUR, Ticks
from tests.rig import notices_of, settings_for
from tests.stored.record import LARGE_ROWS, MEMORY_MB, PAID, week

WHOLE = sorted(Path(__file__).parent.glob("format-*-whole"))


@pytest.fixture(params=WHOLE, ids=lambda path: path.name)
def folder(request):
    return request.param


@pytest.fixture
async def team(open_chat, model, google, stored, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run("create table orders (id integer, total real)", "insert into orders values (1, 10.25), (2, 30.5)")
    (tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["team"]\n')
    values = {"openai_base_url": model.url, "link_hosts": google.host, "sources": tmp_path / "sources.toml"}
    team = await open_chat("team", cell_memory_mb=MEMORY_MB, embeddings="off", **values, **stored[0])
    # The link's server has another port each time.
    links = f"{team.channel.prefix}links"
    link = json.loads(await team.services.store.get(links, "link:paid")) | {"address": f"{google.url}/files/paid.csv"}
    await team.services.store.commit([Entry(links, "link:paid", json.dumps(link))])
    google.files["paid.csv"], team.shop = PAID, shop
    return team


async def test_every_table_turn_and_guide_is_there(team, model, stored):
    tables = {table.name: table for table in await team.channel.tables.all()}
    assert {name: table.rows for name, table in tables.items()} == {
        **{"march": 12, "big": LARGE_ROWS, "survey": 2, "moods": 2},
        **{"crew": 6, "staff": 6, "takings": 1, "paid": 6},
    }
    assert [parent.id for parent in tables["crew"].origin.parents] == [tables["staff"].id]
    assert [parent.id for parent in tables["moods"].origin.parents] == [tables["survey"].id]
    assert tables["moods"].origin.label_column
    assert len(await all_turns(team.channel)) == sum(
        name.startswith(f"{team.channel.prefix}turns/") for name, _, _ in stored[1]
    )
    assert [guide.name for guide in await read_guides(team.channel)] == ["handbook.md"]

    model.script(run("int(sql('select sum(units) as n from big').n[0]), len(march), moods.iloc[0, -1]"), "Done.")
    answer = await team.ask("What is a failed payment?", thread="new")
    assert answer.steps[0].output == f"({LARGE_ROWS * 3 // 2}, 12, 'Bad')"
    assert "the bank turned down" in model.prompt(0)


async def test_what_was_hidden_stays_hidden_and_can_be_shown_again(team, model):
    model.script(run("print(staff, crew)"), "Done.")
    answer = await team.ask("Who is on the staff?", thread="new")
    assert "hid_" in answer.steps[0].output
    said = model.prompt(0) + model.prompt(1) + answer.model_dump_json()
    assert not any(value in said for value in ("Müller", "M\\u00fcller", "'secret'", '"secret', "Person ason"))

    await team.ask("unhide: name, salary", is_admin=True)
    assert "100" in (await team.ask("run: anna", thread="pin")).text


async def test_pins_run_and_alerts_go_on_from_what_they_had_told(team, google):
    assert "80" in (await team.ask("run: failed", thread="a")).text
    assert "40.75" in (await team.ask("run: takings", thread="b")).text
    ticks = Ticks(team)
    assert await ticks.posts(HOUR) == []

    google.files["paid.csv"] += b"ok,1\n"
    assert await ticks.posts(HOUR) == []

    google.files["paid.csv"] += b"failed,900\n"
    team.shop.run("delete from orders where id = 2")
    await team.ask("refresh: takings")
    posts = await ticks.posts(HOUR)
    assert sorted(post.text.splitlines()[0] for post in posts) == [
        "Alert: **failed** is 980, which is above 500.",
        "Cleared: **takings** is 10.25, which is not above 40.",
    ]
    assert any("oops" in sentence for post in posts for sentence in notices_of(post))


@pytest.mark.parametrize("folder", WHOLE[1:], ids=lambda path: path.name)
async def test_a_collection_goes_on_growing(open_chat, stored):
    chat = await open_chat("weekly", **stored[0])
    await chat.ask("", week(3), thread="new")
    assert "**610**" in (await chat.ask("run: total", thread="run")).text


@pytest.mark.parametrize("name", _PLATFORMS)
async def test_a_waiting_question_is_answered_where_it_was_asked(name, open_chat, stored):
    serve, room_of, connect, _ = _PLATFORMS[name]
    [job] = [json.loads(value) for collection, _, value in stored[1] if collection.startswith(f"inbox/{name}:")]
    async with serve() as fake:
        room, post = room_of(fake), job["question"]["id"]
        await room.recall(post, "help")
        services = (await open_chat(**fake.environment, **stored[0])).services
        async with connect(services.settings) as platform, open_jobs(services, {name: platform}):
            assert await room.said(post, "You can also say")


async def everything(store):
    return {name: await store.items(name) for name in await store.collections("")}


@pytest.mark.parametrize("folder", WHOLE[:-1], ids=lambda path: path.name)
async def test_an_upgrade_that_is_killed_at_any_write_finishes_at_the_next_start(stored, tmp_path, monkeypatch):
    settings = settings_for(tmp_path / "home", **stored[0])
    store = opening._connect(settings)
    before = await everything(store)
    await (await opening.open_store(settings)).close()
    whole, commit, kills = await everything(store), type(store).commit, 0
    for records, is_kept in (whole, False), (before, True):
        entries = [(name, *item) for name, items in records.items() for item in items.items()]
        await store.commit([Entry(name, key, value if is_kept else None) for name, key, value in entries])

    async def dying(self, *arguments, **options):
        if await commit(self, *arguments, **options):
            raise asyncio.CancelledError
        return False

    monkeypatch.setattr(type(store), "commit", dying)
    while await store.get("meta", "upgrades") != str(len(upgrades.UPGRADES)):
        with pytest.raises(asyncio.CancelledError):
            await opening.open_store(settings)
        kills += 1
        assert kills < 1000
    assert kills > 30
    assert await everything(store) == whole
    await store.close()


def test_every_upgrade_is_due():
    assert list(upgrades.UPGRADES) == list(range(1, opening._UPGRADES + 1))


async def test_an_outsider_gets_nothing_that_was_made_from_a_database_or_a_listed_host(team):
    theirs = team.channel.seen_with(Standing(is_outsider=True))
    assert {table.name for table in await theirs.tables.all()} == {"march", "big", "survey", "moods", "crew", "staff"}
    assert (await pin_records(team.channel).all()).keys() - (await pin_records(theirs).all()).keys() == {
        "failed",
        "takings",
    }
    assert await link_records(theirs).all() == {}
    seen = (await theirs.tables.all()).by_id.keys()
    read = {one for turn in await all_turns(theirs) for step in turn.answer.steps for one in step.tables}
    assert set() < read <= seen


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        ("Formulas with no saved value count as missing, in 2 cells: B5 and B9.", True),
        ("In row 4, text in quotes runs over 3 more lines shaped like rows, and no sum includes those.", True),
        ('I set aside row 9 as a total. To undo that, say "keep the totals".', True),
        ('I set aside row 1 above the table ("Sent to ann@example.com").', False),
        ("Its rows add up to the printed total: 4,480.51 in pay.", False),
    ],
)
def test_an_old_sentence_is_withheld_beside_a_personal_column_only_if_it_may_quote_a_value(sentence, is_kept):
    notice = upgrades._of_table({"columns": [{"name": "email", "personal": "email"}]}, sentence)
    assert (sentence in str(notice)) == is_kept


async def test_a_total_that_an_earlier_release_left_beside_a_hidden_column_is_withheld(planner):
    await planner.ask("", {"pay.csv": b"team,salary\nOps,100012\nDev,90012\nLaw,77012\nTotal,267036\n"})
    [plain] = await planner.channel.tables.all()
    await planner.ask("hide: salary")
    [hidden] = await planner.channel.tables.all()
    assert "267036" in plain.asides[0].text
    store = planner.services.store
    await store.commit(planner.channel.tables.additions(hidden.model_copy(update={"asides": plain.asides})))
    await upgrades.UPGRADES[11](store)
    assert await planner.channel.tables.get(hidden.id) == hidden
