"""What the channel sees of a file that nobody asked about, and of a private question."""

import json
import re

import pytest

from adapters.discord.heard import HEARD
from adapters.private import COMING, NO_DATA
from bot.channel.thread import all_turns
from bot.jobs.inbox import HEARD_UNTIL
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.discord_world import CHANNEL, DM
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import PNG, SALES

STAFF = {"staff.csv": b"name,team,pay\nAda Quill,Zebras,52000\n" + b"Bo Reed,Yaks,61000\n" * 30 + b"Cy,Yaks,ask Di\n"}
CHART = run("df.plot.bar(); int(df.revenue.sum())", "Add up the walruses")


@pytest.fixture(params=["slack", "discord"])
async def room(request, open_chat, model):
    async with open_room(request.param, open_chat, openai_base_url=model.url) as room:
        room.is_slack = request.param == "slack"
        yield room


def posted(room, *, direct):
    """The bot's posts that others can see, or those in the asker's direct messages."""
    if room.is_slack:
        return [one for one in room.fake.messages if (one["channel"] in ("U1", "D1")) == direct]
    return [one for one in room.fake.messages if (one["channel_id"] == DM) == direct and not one.get("flags", 0) & 64]


def sent_files(room):
    """By name, the files in the asker's direct messages."""
    if room.is_slack:
        return {one["filename"]: one["data"] for one in room.fake.shared if one["channel"] == "D1"}
    pairs = (zip(one["attachments"], one["files"], strict=True) for one in posted(room, direct=True))
    return {file["filename"]: data for pair in pairs for file, data in pair}


async def by_command(room, text, **more):
    """Returns what only the asker sees."""
    if room.is_slack:
        return await room.fake.command(f"private: {text}")
    used = await room.fake.command("ask", question=text, private=True, **more)
    await until(lambda: used.original and used.original["content"])
    assert used.original["flags"] & 64
    return used.original["content"]


async def test_a_file_that_is_not_for_the_bot_is_stored_and_shows_no_cell(room, model):
    await room.said(await room.post("for the audit", STAFF, mention=False), "32 rows")
    card = json.dumps(posted(room, direct=False))
    assert [cell for cell in ("Quill", "Zebras", "Yaks", "52000", "ask Di") if cell in card] == []
    assert "counts as missing (1 cell)" in card

    model.script(run("int(df.pay.min())"), echo)
    await room.said(await room.post("what is the lowest pay?", STAFF, mention=False), "52000")
    card = await room.said(await room.post("", STAFF), "32 rows")
    assert [cell for cell in ("Quill", "Zebras", "52000") if cell in card] == []
    assert "Coffee" in await room.said(await room.post("", {"sales.csv": SALES}), "3 rows")


@pytest.mark.parametrize("way", ["mention", "command"])
async def test_a_private_answer_goes_to_the_asker_alone_with_its_chart_and_is_not_kept(room, model, monkeypatch, way):
    await room.said(await room.post("", {"sales.csv": SALES}), "3 rows")
    await until_idle(store := room.services.store)
    monkeypatch.setattr("adapters.progress.QUIET_SECONDS", 0)
    before, files = posted(room, direct=False), await room.channel.files.digests()
    model.script(CHART, lambda request: f"The walruses make {echo(request).split()[0]}.")
    if way == "mention":
        await room.post("private: how many walruses?")
    else:
        assert await by_command(room, "how many walruses?") == COMING
    chart, steps = (await until(lambda: len(found := sent_files(room)) == 2 and found)).values()
    await until_idle(store)

    told = json.dumps(posted(room, direct=True), default=str)
    assert all(words in told for words in ("how many walruses?", "The walruses make 65.", "Source: sales.csv"))
    assert not re.search("action_id|custom_id", told)
    assert chart.startswith(PNG)
    assert b"df.plot.bar()" in steps
    assert posted(room, direct=False) == before
    assert len(await all_turns(room.channel)) == 1
    assert "walrus" not in str([await store.items(name) for name in await store.collections("")])
    assert {one.partition("-")[0] for one in await room.channel.files.digests()} == set(files)


async def test_data_in_a_private_command_is_refused_since_the_channel_would_get_it(room):
    if room.is_slack:
        assert await by_command(room, "total?\n```\nregion,pay\nNorth,5\nSouth,7\n```") == NO_DATA
    else:
        assert await by_command(room, "total?", file=("sales.csv", SALES)) == NO_DATA
    assert set(await room.services.store.collections("")) <= {"meta", HEARD.collection, HEARD_UNTIL}


async def test_a_private_answer_that_cannot_be_sent_is_not_posted_instead(room, model):
    if room.is_slack:
        room.fake.fail("chat.postMessage", "messages_tab_disabled")
    else:
        room.fake.fail(f"channels/{DM}/messages", 403, 50007)
    model.script("Walruses.")
    await room.post("private: what is it?")
    await (room.whispered("private answer") if room.is_slack else room.said(CHANNEL, "allow direct messages"))
    await until_idle(room.services.store)
    assert "Walruses" not in json.dumps(room.fake.messages, default=str)
