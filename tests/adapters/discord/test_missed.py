from contextlib import asynccontextmanager
from datetime import timedelta

import discord
import pytest

from adapters.discord.heard import HEARD
from bot.jobs.upkeep import expire_bookkeeping
from bot.pins.schedules import Due
from bot.store.records import Records
from tests.bot.jobs.board import until_idle
from tests.fakes.discord_world import APPLICATION, CHANNEL, DM, MODERATOR
from tests.rig import SALES


@pytest.fixture
def caught_up(server, bot, planner):
    """Runs the bot, and waits until it has looked for what it missed. People go on posting once it has stopped."""

    @asynccontextmanager
    async def running():
        async with bot():
            await server.gateway.has_session()
            await server.said(await server.post("help"), "help: all")
            yield
            await until_idle(planner.services.store)
        server.is_unheard = True

    return running


async def test_what_is_posted_while_the_bot_is_down_is_answered_once(server, caught_up, left):
    async with caught_up():
        thread = await server.post("", files={"a.csv": SALES})
        await server.post("", files={"mine.csv": SALES}, channel=DM, mention=False)
        await server.said(thread, "**a.csv**")
    cards = len(server.posted(thread))
    await server.post("total revenue", channel=thread)
    await server.post("", files={"b.csv": SALES})
    await server.post("", files={"more.csv": SALES}, channel=DM, mention=False)
    chatter = await server.post("lunch?", mention=False)
    for _ in range(2):
        async with caught_up():
            await left("a", "b")
            await left("mine", "more", workspace="", channel=DM)
    answers = [one["content"] for one in server.posted(thread)[cards:] if "I read this as" in one["content"]]
    assert ["65" in answer for answer in answers] == [True]
    assert chatter not in server.threads


async def test_what_is_deleted_while_the_bot_is_down_is_removed_and_nothing_else(server, caught_up, left):
    async with caught_up():
        kept, deleted = [await server.post("", files={f"{name}.csv": SALES}) for name in ("kept", "deleted")]
        both = await server.post("", files={"detached.csv": SALES, "attached.csv": SALES})
        command = await server.ask("", ("command.csv", SALES))
        await server.said(kept, "**kept.csv**")
        await server.post("", files={"inside.csv": SALES}, channel=kept)
        await server.ask_about(await server.post("", files={"picked.csv": SALES}, mention=False))
        await server.ask_about(picked := await server.post("", files={"unpicked.csv": SALES}, mention=False))
        await left("kept", "deleted", "detached", "attached", "command", "inside", "picked", "unpicked")
    await server.delete(deleted, command, picked)
    await server.delete_thread(kept)
    await server.edit(both, attachments=server.posts[both]["attachments"][1:])
    async with caught_up():
        await left("kept", "attached", "picked")


async def test_a_post_that_cannot_be_looked_up_keeps_its_table(server, caught_up, left):
    async with caught_up():
        await server.post("", files={"a.csv": SALES})
        await left("a")
        server.fail(rf"PATCH webhooks|POST channels/{CHANNEL}/messages .*asked", 400)
        await server.command("ask", file=("unshown.csv", SALES))
        await left("a", "unshown")
    async with caught_up():
        await left("a", "unshown")
    server.fail("GET channels/.*/messages", 403, 50001)
    async with caught_up():
        await left("a", "unshown")


async def test_missed_posts_are_taken_in_their_order_and_before_a_new_question(server, bot, caught_up):
    async with caught_up():
        thread = await server.post("", files={"sales.csv": SALES})
        await server.said(thread, "**sales.csv**")
    await server.post("forget: table sales", channel=thread, author=MODERATOR)
    await server.post("", files={"sales.csv": b"region,revenue\nNorth,700\nSouth,11\n"})
    async with bot():
        await server.gateway.has_session()
        asked = await server.post("total revenue")
        assert "711" in (await server.said(asked, "I read this as"))["content"]
        await server.said(thread, "I removed `table")


async def test_a_schedule_that_fell_due_runs_on_the_file_that_was_missed(server, bot, caught_up, planner, monkeypatch):
    monkeypatch.setattr("bot.jobs.queue._SCHEDULES_SECONDS", 0.1)
    async with caught_up():
        thread = await server.post("total revenue", files={"sales.csv": SALES})
        await server.said(thread, "I read this as")
        for text in "pin: rev", "schedule: rev every day 09:00":
            await server.post(text, channel=thread)
        await server.said(thread, "09:00 UTC")
    await server.post("", files={"sales.csv": SALES + b"West,Tea,646\n"})
    index = Records(planner.services.store, "schedules/due", Due)
    [(key, due)] = (await index.all()).items()
    await index.put(key, due.model_copy(update={"at": 1}))
    async with bot():
        assert "711" in (await server.said(CHANNEL, "**rev**"))["content"]


async def test_a_forgotten_file_is_not_read_again_and_one_that_outlived_its_turn_is_followed(server, caught_up, left):
    server.content_intent = True
    async with caught_up():
        thread = await server.post("", files={"a.csv": SALES})
        await server.said(thread, "**a.csv**")
        await server.post("forget: thread", channel=thread)
        other = await server.open_thread()
        await server.post("<@2> have a look", files={"b.csv": SALES}, channel=other, mention=False)
        await server.post("total revenue", channel=other)
        await server.said(other, "I read this as")
        await server.post("forget: table b", channel=other)
        await server.said(other, "I removed `table")
    async with caught_up():
        await left("a")
    await server.delete(thread)
    async with caught_up():
        await left()


async def test_cells_that_are_edited_while_the_bot_is_down_replace_the_old_ones(server, caught_up):
    words = f"<@{APPLICATION}> total amount\n```\nshop,amount\nA,%s\nB,1\n```"
    async with caught_up():
        post = await server.post(words % 1000, mention=False)
        await server.said(post, "1,001")
    await server.edit(post, content=words % 710, edited_timestamp=discord.utils.utcnow().isoformat())
    async with caught_up():
        await server.said(post, "711")


async def test_after_weeks_away_a_missed_post_is_answered_and_a_taken_one_is_not_again(
    server, caught_up, planner, monkeypatch
):
    store, later = planner.services.store, discord.utils.utcnow() + timedelta(weeks=3)
    async with caught_up():
        await server.said(taken := await server.post("tables"), "no tables")
    missed = await server.post("notes")
    await store.commit([HEARD._replace(value=str(int(taken) - 1))])
    await expire_bookkeeping(store, planner.services.settings, later.timestamp())
    monkeypatch.setattr(discord.utils, "utcnow", lambda: later)
    async with caught_up():
        await server.said(missed, "no notes")
    assert sum("no tables" in one["content"] for one in server.posted(taken)) == 1
