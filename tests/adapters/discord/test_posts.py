import asyncio

import discord
import pytest

from bot.errors import StoreUnavailable
from bot.jobs.inbox import Inbox
from tests.fakes.discord_rules import buttons_of
from tests.fakes.discord_world import (
    APPLICATION,
    BOT_ROLE,
    CHANNEL,
    COLLEAGUE,
    DM,
    FORUM,
    MODERATOR,
    MODERATORS,
    OTHER_BOT,
    OTHER_CHANNEL,
    PERSON,
    PRIVATE_THREAD,
)
from tests.rig import SALES

FILES = {"sales.csv": SALES}
CARD, NO_TABLE = "3 rows and 3 columns", "no table here"


async def upload(server, channel=CHANNEL, **who):
    """Returns where the card was posted."""
    post = await server.post("", files=FILES, channel=channel, **who)
    thread = post if channel in (CHANNEL, OTHER_CHANNEL) else channel
    await server.said(thread, CARD)
    return thread


async def ask_total(server, expected, channel=CHANNEL):
    post = await server.post("total revenue", channel=channel)
    await server.said(post if channel in (CHANNEL, OTHER_CHANNEL) else channel, expected)


def answers(server, thread):
    """A trace is either running, and has a Stop button, or has been edited."""
    return [one for one in server.posted(thread) if not one["edits"] and "Stop" not in str(buttons_of(one))]


async def test_other_talk_and_other_bots_are_ignored(server, bot):
    async with bot():
        await server.post("lunch?", mention=False, files=FILES)
        await server.post(f"<@&{MODERATORS}> help", mention=False)
        await server.post("help", author=OTHER_BOT)
        thread = await upload(server)
    assert {message["channel_id"] for message in server.messages} == {thread}


async def test_a_mention_of_the_bots_role_counts(server, bot):
    server.content_intent = True
    async with bot():
        thread = await server.post(f"<@&{BOT_ROLE}> total revenue", mention=False, files=FILES)
        assert "To follow up" not in (await server.said(thread, "65"))["content"]
    assert server.threads[thread]["name"] == "total revenue"


async def test_a_mention_whose_words_discord_hides_is_explained(server, bot):
    async with bot():
        await server.post(f"<@&{BOT_ROLE}> total revenue", mention=False, files=FILES)
        await server.said(CHANNEL, "the app, not the role")
    assert not server.threads


async def test_a_reply_to_the_bot_needs_no_mention(server, bot):
    async with bot():
        thread = await upload(server)
        await server.post("total revenue", channel=thread, mention=False, reply_to=await server.said(thread, CARD))
        await server.said(thread, "65")


async def test_with_the_intent_a_colleagues_silent_reply_to_the_bot_is_answered(server, bot):
    server.content_intent = True
    async with bot():
        thread = await upload(server)
        reply = {"reply_to": await server.said(thread, CARD), "ping": False, "mention": False}
        await server.post("highest revenue", channel=thread, author=COLLEAGUE, **reply)
        await server.said(thread, "30**")


async def test_with_the_intent_follow_ups_are_answered_and_people_talking_are_not(server, bot):
    server.content_intent = True
    async with bot():
        thread = await upload(server, mention=False)
        said = {"channel": thread, "mention": False}
        await server.post("thanks!", **said)
        await server.post("<@2> total revenue looks low", **said)
        colleagues = await server.post("I exported that on Monday", author=COLLEAGUE, **said)
        await server.post("that explains it", **said)
        await server.post("what was in it?", reply_to=server.posts[colleagues], ping=False, **said)
        await server.post("total revenue", channel=await server.open_thread(), mention=False)
        await server.post("what is the total revenue", author=COLLEAGUE, **said)
        await server.said(thread, "65")
        await server.post("highest revenue", **said)
        await server.said(thread, "30**")
    assert len(answers(server, thread)) == 3
    assert {message["channel_id"] for message in server.messages} == {thread}


async def test_with_the_intent_a_follow_up_is_heard_in_a_thread_that_is_not_in_the_cache(server, bot):
    server.content_intent = True
    async with bot():
        thread = await upload(server, await server.open_thread(announced=False))
        await server.post("total revenue", channel=thread, mention=False)
        await server.said(thread, "65")


async def test_a_spreadsheet_in_a_channel_that_is_not_allowed_draws_no_reply(server, bot):
    server.content_intent = True
    async with bot(allowed_channels=CHANNEL):
        await server.post("", files=FILES, channel=OTHER_CHANNEL, mention=False)
        thread = await upload(server, mention=False)
    assert list(server.threads) == [thread]


async def test_a_private_thread_is_allowed_with_its_channel(server, bot):
    async with bot(allowed_channels=CHANNEL):
        await upload(server, await server.open_thread(kind=PRIVATE_THREAD))
        await ask_total(server, f"add `{OTHER_CHANNEL}`", await server.open_thread(OTHER_CHANNEL, kind=PRIVATE_THREAD))


async def test_a_channels_tables_reach_its_public_threads_only(server, bot):
    async with bot():
        await upload(server)
        await ask_total(server, "65", await server.open_thread())
        await ask_total(server, "65", await server.open_thread(announced=False))
        await ask_total(server, NO_TABLE, await server.open_thread(kind=PRIVATE_THREAD))
        await ask_total(server, NO_TABLE, OTHER_CHANNEL)
        await ask_total(server, NO_TABLE, DM)


@pytest.mark.parametrize("is_known", [True, False], ids=["known", "of unknown kind"])
async def test_a_private_threads_tables_stay_in_it(server, bot, is_known):
    server.fail(r"GET channels/\d+ ", 403, 50001)
    async with bot():
        thread = await upload(server, await server.open_thread(kind=PRIVATE_THREAD, announced=is_known))
        await ask_total(server, "65", thread)
        await ask_total(server, NO_TABLE)
    assert sum("To follow up" in message["content"] for message in server.posted(thread)) == 1


async def test_a_file_that_is_forwarded_in_a_direct_message_is_read(server, bot):
    original = {"type": 0, "content": "", "embeds": [], "timestamp": "2026-01-01T00:00:00+00:00"}
    original |= {"edited_timestamp": None, "attachments": [server.add_file("sales.csv", SALES)]}
    async with bot():
        await server.gateway.has_session()
        forward = server.add_message(DM, PERSON, message_snapshots=[{"message": original}])
        await server.gateway.dispatch("MESSAGE_CREATE", forward)
        await server.said(DM, CARD)


async def test_a_forums_posts_share_its_tables(server, bot):
    async with bot():
        await upload(server, await server.open_thread(FORUM))
        await ask_total(server, "65", await server.open_thread(FORUM))
    assert len(server.threads) == 2


async def test_a_moderator_may_remove_anothers_table_and_a_colleague_may_not(server, bot):
    async with bot():
        thread = await upload(server)
        await server.post("forget: sales", channel=thread, author=COLLEAGUE)
        await server.said(thread, "Only the person who added")
        await server.post("forget: sales", channel=thread, author=MODERATOR)
        await server.said(thread, "I removed")


async def test_a_post_that_cannot_be_stored_is_held_until_it_can(server, bot, monkeypatch):
    async def give_up(self, question):
        raise StoreUnavailable("I can't reach Redis.")

    async with bot():
        with monkeypatch.context() as outage:
            outage.setattr("adapters.arriving.STUCK_SECONDS", 0.05)
            outage.setattr(Inbox, "accept", give_up)
            uploading = asyncio.create_task(upload(server))
            await server.said(CHANNEL, "I will take that post up")
        await uploading


async def test_a_question_is_not_stored_before_a_held_upload_that_it_follows(server, bot, monkeypatch):
    async def unless_it_has_files(self, question):
        if question.files:
            raise StoreUnavailable("The disk is full.")
        return await accept(self, question)

    accept = Inbox.accept
    async with bot():
        await upload(server)
        with monkeypatch.context() as outage:
            outage.setattr(Inbox, "accept", unless_it_has_files)
            await server.post("", files={"sales.csv": b"region,product,revenue\nNorth,Tea,700\nSouth,Tea,11\n"})
            asked = await server.post("total revenue")
            await server.said(await server.post("help"), "Upload a spreadsheet")
        assert "711" in (await server.said(asked, "Source:"))["content"]


async def test_an_edit_waits_for_its_post_to_be_stored(server, bot, monkeypatch):
    async def once_it_is_edited(self, question):
        if question.has_data:
            await edited.wait()
        return await accept(self, question)

    words, accept, edited = (
        f"<@{APPLICATION}> total amount\n```\nshop,amount\nA,%s\nB,1\n```",
        Inbox.accept,
        asyncio.Event(),
    )
    monkeypatch.setattr(Inbox, "accept", once_it_is_edited)
    async with bot():
        post = await server.post(words % 1000, mention=False)
        await server.edit(post, content=words % 710, edited_timestamp=discord.utils.utcnow().isoformat())
        # Events come in order, so the edit has been heard once a later post is answered.
        await server.said(await server.post("help"), "Upload a spreadsheet")
        edited.set()
        await server.said(post, "711")
