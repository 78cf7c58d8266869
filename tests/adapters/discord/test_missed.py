import asyncio
from contextlib import asynccontextmanager

import pytest

from adapters.discord.missed import HEARD
from tests.bot.jobs.board import until_idle
from tests.fakes.discord_world import CHANNEL, DM
from tests.rig import SALES


@pytest.fixture
def caught_up(server, bot, planner):
    """Runs the bot, and waits until it has looked for what it missed. People go on posting once it has stopped."""
    store = planner.services.store

    @asynccontextmanager
    async def running():
        before = await store.get(HEARD.collection, HEARD.key)
        async with bot():
            while await store.get(HEARD.collection, HEARD.key) == before:
                await asyncio.sleep(0.01)
            yield
            await until_idle(store)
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
