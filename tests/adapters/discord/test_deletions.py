import asyncio

import pytest

from adapters.discord import deletions
from bot.channel.tables import DELETED
from bot.errors import StoreUnavailable
from bot.jobs.inbox import Inbox
from bot.jobs.lanes import WAITING, Lane
from bot.messages import Place
from tests.bot.jobs.board import until_any, until_idle
from tests.fakes.discord_world import CHANNEL, DM, GUILD
from tests.rig import SALES


async def test_deleting_a_post_or_a_commands_response_removes_its_table(server, bot, left):
    async with bot():
        first, second, third = [await server.post("", files={f"{name}.csv": SALES}) for name in "abc"]
        command = await server.ask("", ("d.csv", SALES))
        await left("a", "b", "c", "d")
        await server.delete(first)
        await left("b", "c", "d")
        await server.delete(second, third)
        await left("d")
        await server.delete(command)
        await left()


async def test_an_upload_that_is_deleted_before_it_is_read_does_not_stay(server, bot, model, planner, left):
    async def after_an_upload_has_come_and_gone(request):
        post = await server.post("", files={"wrong.csv": SALES}, channel=thread)
        lane = Lane.of(Place(platform="discord", workspace=GUILD, channel=CHANNEL, thread=thread))
        while not await lane.jobs(planner.services.store).get(post):
            await asyncio.sleep(0.01)
        await server.delete(post)
        await until_any(planner.services.store, DELETED)
        return "Done."

    model.script(after_an_upload_has_come_and_gone)
    async with bot(openai_base_url=model.url):
        thread = await server.post("", files={"a.csv": SALES})
        await server.said(thread, "**a.csv**")
        await server.post("think", channel=thread)
        await server.said(thread, "Done.")
        await until_idle(planner.services.store)
        await left("a")


async def test_deleting_an_upload_in_a_direct_message_removes_its_table(server, bot, left):
    async with bot():
        post = await server.post("", files={"a.csv": SALES}, channel=DM, mention=False)
        await left("a", workspace="", channel=DM)
        await server.delete(post)
        await left(workspace="", channel=DM)


async def test_removing_one_file_removes_its_table_and_an_edit_that_hides_the_post_removes_none(server, bot, left):
    async with bot():
        hidden = await server.post("", files={"a.csv": SALES})
        post = await server.post("", files={"b.csv": SALES, "c.csv": SALES})
        await left("a", "b", "c")
        await server.edit(hidden, content="no mention now", mentions=[])
        await server.edit(post, attachments=server.posts[post]["attachments"][1:])
        await left("a", "c")


async def test_deleting_a_thread_removes_what_was_uploaded_inside_it(server, bot, left):
    async with bot():
        thread = await server.post("", files={"outside.csv": SALES})
        await server.said(thread, "**outside.csv**")
        await server.post("", files={"inside.csv": SALES}, channel=thread)
        await server.said(thread, "**inside.csv**")
        await server.delete_thread(thread)
        await left("outside")


async def test_a_deletion_is_made_once_the_store_is_back(server, bot, left, monkeypatch):
    async def away(*_):
        monkeypatch.setattr(deletions, "forget_posts", forget_posts)
        raise StoreUnavailable("I can't reach Redis.")

    forget_posts = deletions.forget_posts
    async with bot():
        post = await server.post("", files={"a.csv": SALES})
        await left("a")
        monkeypatch.setattr(deletions, "forget_posts", away)
        await server.delete(post)
        await left()


@pytest.mark.parametrize("is_held", [True, False])
async def test_a_file_removed_while_its_post_waits_is_not_read(server, bot, left, planner, monkeypatch, is_held):
    async def full(*_):
        raise StoreUnavailable("It is full.")

    store = planner.services.store
    async with bot(with_worker=False):
        with monkeypatch.context() as meanwhile:
            if is_held:
                meanwhile.setattr(Inbox, "accept", full)
            post = await server.post("", files={"wrong.csv": SALES, "right.csv": SALES})
            await (server.said(CHANNEL, "My storage is full") if is_held else until_any(store, WAITING))
            await server.edit(post, attachments=server.posts[post]["attachments"][1:])
            await until_any(store, DELETED)
        await until_any(store, WAITING)
    async with bot():
        await until_idle(store)
        await left("right")
        assert not any("**wrong.csv**" in one["content"] for one in server.messages)
