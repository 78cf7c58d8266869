"""The conversation as people see it: apps' blocks, names, links and edits, through both platforms' real clients."""

import re
from datetime import UTC, datetime

import discord
import pytest

from tests.adapters.rooms import SlackRoom, open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.discord_world import COLLEAGUE
from tests.fakes.loopback import until
from tests.fakes.openai import call, echo


@pytest.fixture(params=["slack", "discord"])
async def room(request, open_chat, model):
    async with open_room(request.param, open_chat, openai_base_url=model.url) as room:
        yield room


async def edit(room, post, old, new):
    """Returns once the bot has had the event."""
    if type(room) is SlackRoom:
        [message] = [one for one in room.fake._posts if one["ts"] == post]
        message |= {"text": message["text"].replace(old, new), "edited": {"user": "U1", "ts": room.fake.new_ts()}}
        await room.fake.send_event(
            {"type": "message", "subtype": "message_changed", "channel": "C1", "message": message}
        )
    else:
        at = discord.utils.snowflake_time(int(room.fake.new_id())).astimezone(UTC)
        at = max(at, datetime.now(UTC)).isoformat()
        await room.fake.edit(post, content=room.fake.posts[post]["content"].replace(old, new), edited_timestamp=at)
    await room.said(await room.post("help"), "")
    await until_idle(room.services.store)


async def test_an_apps_blocks_and_attachments_reach_the_model(room, model):
    if type(room) is SlackRoom:
        blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Zebra sales doubled"}}]
        attachments = [{"title": "Weekly", "fields": [{"title": "Churn", "value": "high"}], "fallback": "no"}]
        post = await room.fake.post("", mention=False, user="U9", bot_id="B9", blocks=blocks, attachments=attachments)
    else:
        post = await room.post("", who="colleague", mention=False)
        embed = {"title": "Weekly", "fields": [{"name": "Churn", "value": "high"}]}
        text = {"type": 17, "components": [{"type": 10, "content": "Zebra sales doubled"}]}
        room.fake.posts[post] |= {"embeds": [embed], "components": [text]}
    model.script("I see.")
    await room.post("Is that right?", thread=(thread := await room.thread_under(post)))
    await room.said(thread, "I see.")
    assert all(words in echo(model.requests[0]) for words in ("Zebra sales doubled", "Weekly", "Churn: high"))


async def test_an_apps_post_keeps_its_headings_and_values_that_repeat(room, model):
    shops = "North", "South"
    if type(room) is SlackRoom:
        attachments = [{"author_name": shop, "text": "12"} for shop in shops]
        post = await room.fake.post("Week 12", mention=False, user="U9", bot_id="B9", attachments=attachments)
    else:
        post = await room.post("Week 12", who="colleague", mention=False)
        room.fake.posts[post] |= {"embeds": [{"author": {"name": shop}, "description": "12"} for shop in shops]}
    model.script("I see.")
    await room.post("Is that right?", thread=(thread := await room.thread_under(post)))
    await room.said(thread, "I see.")
    assert r"Week 12\nNorth\n12\nSouth\n12" in echo(model.requests[0])


async def test_the_model_is_told_which_speaker_a_question_names(room, model):
    thread = await room.thread_under(await room.post("The zebra is ahead", who="colleague", mention=False))
    await room.post("No, the yak", thread=thread, who="moderator", mention=False)
    model.script("No.")
    name = room.mention("moderator") if type(room) is SlackRoom else room.people["moderator"]["username"]
    await room.post(f"Is {name} right?", thread=thread)
    await room.said(thread, "No.")
    assert re.findall(r"' is (Person \d)", echo(model.requests[0])) == ["Person 2"]


async def test_a_label_becomes_a_name_in_the_reply_and_the_model_never_gets_the_name(room, model):
    name = discord_name = COLLEAGUE.get("global_name") or COLLEAGUE["username"]
    if type(room) is SlackRoom:
        room.fake.users["U2"] = {"profile": {"display_name": discord_name}}
    thread = await room.thread_under(await room.post("The zebra is ahead", who="colleague", mention=False))
    model.script("Person 1 is right.", "Yes.")
    await room.post("Is that right?", thread=thread)
    assert "<@" not in await room.said(thread, f"{name} is right.")
    await room.post("Are you sure?", thread=thread)
    await room.said(thread, "Yes.")
    assert "Person 1 is right." in model.prompt()
    assert f"{name} is right" not in model.prompt()
    assert "You cannot ping" in model.prompt()


@pytest.mark.parametrize("opening", ["", "private: "])
async def test_an_earlier_answer_comes_with_its_link(room, model, opening):
    model.script("The zebra.", call("earlier_answers", query="beast"), "Found it.")
    await room.said(first := await room.post("Which beast?"), "The zebra.")
    await room.post(f"{opening}What did we conclude?")
    await until(lambda: "Found it." in str(room.all_texts()))
    link = rf"https://(slack.com/archives/C1/p|discord.com/channels/\d+/\d+/){first.replace('.', '')}\n"
    assert re.search(link, echo(model.requests[-1]))


async def test_words_that_were_edited_away_neither_instruct_nor_are_found(room, model):
    model.script("One.", "Two.", call("earlier_answers", query="quarter"), "Three.")
    await room.said(thread := await room.post("Our last quarter starts in September"), "One.")
    await edit(room, thread, "September", "October")
    await room.said(await room.post("When does it start?"), "Three.")
    assert [("September" in model.prompt(at), "October" in model.prompt(at)) for at in (1, 3)] == [(False, True)] * 2


async def test_only_new_words_in_a_threads_last_question_are_answered_again(room, model):
    model.otherwise = lambda request: f"You asked: {echo(request)}"
    await room.said(thread := await room.post("Which beest?"), "You asked: Which beest?")
    await edit(room, thread, "beest", "beast")
    await room.said(thread, "You asked: Which beast?")
    await edit(room, thread, "beast", "beast")
    await edit(room, thread, "Which beast?", "teach: Beasts are zebras")
    command = await room.post("persona: Be brief", thread=thread)
    await room.said(thread, "persona")
    await edit(room, command, "brief", "long")
    await edit(room, command, "persona: Be", "How")
    await edit(room, thread, "teach: Beasts are zebras", "Which bird?")
    assert len(model.requests) == 2
    notes = await room.said(await room.post("notes"), "")
    assert "zebras" not in notes
    assert "long" not in notes
