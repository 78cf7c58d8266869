"""A channel's data from a direct message, and its posts in another channel, on both platforms."""

import asyncio
import json
import re
import time

import pytest

from adapters.buttons import BAD, GOOD
from adapters.pointing import ANSWERED_HERE
from bot.channel.audit import read_audit
from bot.channel.thread import all_turns
from bot.pins.schedules import post_due, schedule_records
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.databases import sqlite_database
from tests.fakes.discord_world import DM
from tests.fakes.loopback import until
from tests.fakes.openai import call, offered, run
from tests.live import stored_bytes
from tests.test_hidden_values import Driver, query, text_of

LEDGER = {"ledger.csv": b"client,owed\nZqxone,7391001\nZqxtwo,7391002\n"}
TOTAL, WEEK = "int(ledger.owed.sum())", 7 * 86_400


class Team(Driver):
    async def write(self, text, *actions, status="answered", failing=0, files=None, who="person"):
        """Sends a direct message, and returns all that the bot posted and the model got because of it."""
        post, self.room.post = self.room.post, self.room.write
        posts, requests = len(self.room.fake.messages), len(self.model.requests)
        try:
            self.last = await self.say(text, *actions, files=files, status=status, failing=failing, who=who)
        finally:
            self.room.post = post
        return str([self.room.fake.messages[posts:], self.model.requests[requests:]])

    async def record_of(self, is_it):
        """Discord waits for no acknowledgement."""
        while not [one async for one in read_audit(self.room.services.store) if is_it(one)]:
            await asyncio.sleep(0.01)
        return await super().record_of(is_it)

    async def use(self, who="person"):
        return await self.write(f"use: {self.room.name_of()}", who=who)

    async def press_here(self, label):
        await self.room.press(self.last if self.is_slack else DM, label)

    @property
    def is_slack(self):
        return self.room.key.startswith("slack")

    async def weeks_later(self, weeks):
        await post_due(self.room.services, self.room.inbox.accept, time.time() + weeks * WEEK + 60)
        await until_idle(self.room.services.store)
        return self.room.posted_in(elsewhere=True)


@pytest.fixture
async def team(request, open_chat, model, google, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run("create table orders (buyer text, total integer)", "insert into orders values ('Wvjbuyer', 5), ('b', 6)")
    (sources := tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["C1", "200"]\n')
    settings = {"openai_base_url": model.url, "sources": sources, "questions_per_minute": 0, "link_hosts": google.host}
    async with open_room(request.param, open_chat, **settings) as room:
        if request.param == "slack":
            room.fake.may_ping |= {"<@U1", "<@U5"}
        else:
            room.fake.api.window = 0.01
        team = Team(room, model, google)
        team.thread = await team.say("what is owed?", run(TOTAL), files=LEDGER)
        await team.say("pin: owed", thread=team.thread)
        yield team


on_both = pytest.mark.parametrize("team", ["slack", "discord"], indirect=True)
on_slack = pytest.mark.parametrize("team", ["slack"], indirect=True)


@on_both
async def test_a_member_asks_in_private_and_the_channel_sees_nothing(team):
    room = team.room
    await team.say("teach: owed is in Zqxcrowns")
    await team.say("", files={"desks.csv": b"desk,floor\na,1\n"}, elsewhere=True)
    room.leave(elsewhere=True)
    offer = await team.write("what is owed?", "I have no table.")
    assert f"Use {room.name_of()}" in offer
    assert room.name_of(elsewhere=True) not in offer
    await team.press_here(f"Use {room.name_of()}")
    await until(lambda: any("Nobody there sees" in text for text in room.all_texts()))
    posts = len(room.posted_in())

    heard = await team.write(
        "my Wvjnaive question", query("select * from orders", "orders"), run(f"mine = {TOTAL}; mine")
    )
    assert "14782003" in heard
    assert "Zqxcrowns" in heard
    assert not {"save_table", "propose"} & set(offered(team.model.requests[-1]))
    await team.write("and twice that?", run("assert (mine * 2, len(orders)) == (29564006, 2)"))
    await team.press_here("Show code")
    await room.whispered("mine * 2")
    await team.press_here(BAD)
    await room.whispered("What was wrong")
    assert "14,782,003" in await team.write("run: owed")
    for change in "teach: x", "pin: mine", "hide: client", "schedule: owed every Monday", "dates are day first":
        await team.write(change, status="refused")
    assert len(room.posted_in()) == posts

    before = len(team.model.requests)
    await team.say("what else?", call("earlier_answers", query="naive question"), run("orders"), failing=1)
    listed = [room.texts(await team.say(text)) for text in ("tables", "feedback")]
    assert "Wvj" not in json.dumps([team.model.requests[before:], listed])
    assert "orders" not in str(listed)
    await team.say("ours?", query("select total from orders", "orders"))
    assert "version" not in str(room.texts(await team.say("tables")))

    await team.write("use: nothing")
    assert "Zqx" not in await team.write("again?", run("ledger"), run("mine"), failing=2)


@on_both
async def test_a_stranger_and_someone_who_has_left_get_nothing(team):
    await team.use()
    await team.write("who owes?", run("kept = ledger.copy(); kept"))
    team.room.leave()
    await team.press_here("Show code")
    await team.room.whispered("I no longer have this answer")
    texts = "show kept", "run: owed", "tables", "pins", "notes", "export", "report", "use:"
    heard = [await team.write(text, status="refused") for text in texts]
    closed = await team.write(f"use: {team.room.name_of()}", status="refused")
    assert "None of your channels" in closed
    await team.write("use: nothing")
    heard += [await team.write("what did I ask?", run("kept"), failing=1), await team.write("feedback")]
    assert [word for word in ("Zqx", "7391", "ledger", "channel-") if word in str([heard, closed])] == []


@on_both
async def test_hiding_and_removal_reach_the_direct_message(team, tmp_path):
    await team.use()
    await team.write("who owes?", run("kept = ledger.copy(); kept"))
    await team.say("hide: client")
    assert "Zqx" not in await team.write("and now?", run("kept"), run("kept = ledger.copy(); kept"), failing=1)
    await team.say("forget: table ledger")
    heard = await team.write("again?", run("kept"), run("ledger"), call("search_data", query="owed"), failing=3)
    assert "7391" not in heard + await team.write("run: owed", status="failed") + await team.write("tables")
    assert b"7391001" not in stored_bytes(tmp_path / "home")


@on_slack
async def test_a_fresh_fetch_of_a_link_stays_in_the_direct_message_and_goes_with_the_link(team, google, tmp_path):
    google.files["rates.csv"] = b"name,rate\na,1\n"
    await team.say(f"link: {google.url}/files/rates.csv")
    google.files["rates.csv"] = b"name,rate\nWvjfresh,2\n"
    await team.use()
    assert "Wvjfresh" in await team.write("the rates?", run("rates"))
    assert "version" not in str(team.room.texts(await team.say("tables")))
    await team.say("forget: link rates")
    assert "Wvjfresh" not in await team.write("the rates?", run("rates"), failing=1)
    assert b"Wvjfresh" not in stored_bytes(tmp_path / "home")


@on_slack
async def test_a_guest_gets_what_they_would_get_in_the_channel(team):
    await team.say("who buys?", query("select * from orders", "orders"))
    team.room.fake.users["U2"] = {"is_restricted": True}
    await team.use("colleague")
    heard = await team.write("all?", run(TOTAL), run("orders"), query("select 1", "one"), failing=2, who="colleague")
    assert "14782003" in heard
    assert "Wvjbuyer" not in heard
    team.room.fake.fail("users.conversations", "missing_scope")
    assert "14782003" not in await team.write("again?", status="refused", who="colleague")


@on_slack
async def test_the_turns_and_query_results_go_with_the_direct_message(team):
    async def kept():
        channel = team.room.channel
        turns = [turn.question.text for turn in await all_turns(channel) if turn.visitor]
        return sorted(turns), [table.name for table in await channel.tables.all()]

    await team.use()
    await team.write("first", query("select * from orders", "orders"))
    await team.write("second", run("1"))
    await team.room.fake.send_event(
        {"type": "message", "subtype": "message_deleted", "channel": "D1", "deleted_ts": team.last}
    )
    assert await kept() == (["first"], ["ledger", "orders"])
    await team.write("forget: thread")
    assert await kept() == ([], ["ledger"])
    assert "own tables" in await team.write("", files={"mine.csv": b"a,b\n1,2\n"})
    await team.write("whose?", run("assert len(df) == 1"))
    await team.write("use: the median", "Done.")


async def test_the_channels_budget_counts_what_is_asked_in_private(open_chat, model):
    async with open_room("slack", open_chat, openai_base_url=model.url, channel_tokens_per_day=1) as room:
        team = Team(room, model, None)
        await team.say("what is owed?", run(TOTAL), files=LEDGER)
        await team.use()
        assert "budget" in await team.write("and for me?", status="refused")


@pytest.mark.parametrize("name", ["slack", "discord"])
async def test_ask_about_this_is_answered_in_private_where_the_bot_cannot_post(name, open_chat):
    async with open_room(name, open_chat) as room:
        fake, text = room.fake, "what is the total owed?"
        if name == "slack":
            post = fake.new_ts()
            files = [fake.add_file(*file) for file in LEDGER.items()]
            fake._posts.append(
                {"type": "message", "channel": "D9", "user": "U2", "ts": post, "text": text, "files": files}
            )
            fake.without_bot.add("D9")
        else:
            files = [fake.add_file(*file) for file in LEDGER.items()]
            post = fake.add_message(room.channels[0], room.people["colleague"], content=text, attachments=files)["id"]
            fake.granted.send_messages = False
        await room.ask_about(post)
        await until(lambda: any("14,782,003" in text for text in room.all_texts()))
        assert ANSWERED_HERE in room.all_texts()
        assert await room.channel.tables.all() == []


@on_both
async def test_a_schedule_posts_in_another_channel_and_only_the_post_crosses(team):
    room, to = team.room, team.room.name_of(elsewhere=True)
    await team.say("teach: what is owed is a Wvjsecret")
    await team.say("", files={"pay.csv": b"who,pay\nWvjboss,9\n"})
    await team.say("teach: leaders want it in Qqplain words", elsewhere=True)
    for text in "schedule: owed every Monday", f"schedule: owed every Monday to {to} with commentary":
        await team.say(text)
    assert len(await schedule_records(room.channel).all()) == 2
    assert f"owed to {to}" in str(room.texts(await team.say("pins")))
    before, seen, home = len(team.model.requests), len(room.posted_in(elsewhere=True)), len(room.posted_in())
    team._actions.extend([run("pay"), call("search_data", query="boss pay"), "It is steady."])
    [post] = (await team.weeks_later(1))[seen:]
    assert "14,782,003" in str(post)
    assert "It is steady." in str(post)
    assert "14,782,003" in str(room.posted_in()[home:])
    assert "Qqplain" in json.dumps(team.model.requests[before:])
    assert "Wvj" not in json.dumps([team.model.requests[before:], post])
    assert "button" not in str(post)
    assert not post.get("components")

    thread = post["ts"] if team.is_slack else await room.fake.open_thread(room.channels[1], under=post["id"])
    before = len(team.model.requests)
    await team.say("who owes it?", run("ledger"), thread=thread, elsewhere=True, failing=1)
    assert "Zqx" not in json.dumps(team.model.requests[before:])

    seen = len(room.posted_in(elsewhere=True))
    room.leave(elsewhere=True)
    assert (await team.weeks_later(2))[seen:] == []
    assert "no longer in both" in str(room.posted_in())
    await team.say(f"schedule: owed every Friday to {to}", status="refused")
    await team.say(f"forget: schedule owed to {to}")
    assert list(await schedule_records(room.channel).all()) == ["owed"]


@on_slack
async def test_a_shared_channel_takes_an_admin_and_an_author_who_left_the_source_posts_nothing(team):
    room = team.room
    await team.say("schedule: owed every Monday to <#C2>")
    room.fake.connected.add("C2")
    await team.say("schedule: report: owed every Monday to <#C2|>", status="refused")
    await team.say("schedule: slides: owed to <#C2|> every Monday", who="admin")
    [post] = await team.weeks_later(1)
    assert "owed" in post["text"]
    await until(lambda: [one for one in room.fake.shared if (one["channel"], one["filename"][-5:]) == ("C2", ".pptx")])
    assert "ledger.owed.sum" not in text_of(room.fake.shared[-1]["data"])
    room.leave("admin")
    assert await team.weeks_later(2) == [post]
    await team.say("forget: pin owed")
    assert [one.is_report for one in (await schedule_records(room.channel).all()).values()] == [True]


@on_slack
async def test_commentary_for_another_channel_cannot_read_what_a_pins_table_was_made_from(team):
    await team.say(
        "sum it", run("summary = ledger[['owed']].sum().to_frame('n')"), call("save_table", variable="summary")
    )
    await team.say("pin: sum", thread=await team.say("the sum?", run("int(summary.n.sum())")))
    await team.say("schedule: sum every Monday with commentary to <#C2>")
    before = len(team.model.requests)
    team._actions.extend([run("ledger"), run("df"), "It is steady."])
    assert "It is steady." in (await team.weeks_later(1))[-1]["text"]
    assert "Zqx" not in json.dumps(team.model.requests[before:])


@on_slack
async def test_commentary_keeps_to_what_the_other_channel_has_hidden(team):
    await team.say("", files={"theirs.csv": b"client,n\nx,1\n"}, elsewhere=True)
    await team.say("hide: client", elsewhere=True)
    await team.say("schedule: owed every Monday with commentary to <#C2>")
    before = len(team.model.requests)
    assert "left out the commentary" in (await team.weeks_later(1))[-1]["text"]
    assert team.model.requests[before:] == []


@on_both
async def test_usage_and_feedback_cover_only_what_the_asker_can_read(team):
    room = team.room
    await room.press(team.thread, BAD)
    await room.whispered("What was wrong")
    await team.say("leave out Wvjrefunds", run(TOTAL), thread=team.thread)
    reason = room.fake._posts[-1]["ts"] if team.is_slack else None
    await room.press(await team.say("desks?", run("len(df)"), files={"d.csv": b"a,b\n1,2\n"}, elsewhere=True), GOOD)
    await room.whispered("Thank you")

    listed = str(room.texts(await team.say("feedback")))
    assert re.search("what is owed.*Reason.*Wvjrefunds.*https://(slack|discord).com/", listed)
    assert "is owed" not in str(room.texts(await team.say("feedback", elsewhere=True)))
    assert "Wvjrefunds" in await team.write("feedback")
    assert re.search(
        "Questions: 2.*asked: 1.*Tokens: [1-9].* 0% of 1 verdict", str(room.texts(await team.say("usage")))
    )
    assert "Questions: 0" in await team.write("usage")
    assert re.search("whole workspace.*Questions: 3.*50% of 2", await team.write("usage", who="admin"))
    assert [turn for turn in await all_turns(room.channel) if turn.answer.action == "usage" and turn.answer.charts]
    if reason:
        await room.delete(reason)
        assert "Wvjrefunds" not in await team.write("feedback")
    room.leave()
    assert "is owed" not in await team.write("feedback")


@on_both
async def test_a_pin_that_shows_what_the_other_channel_hides_is_not_posted_there(team):
    to = team.room.name_of(elsewhere=True)
    await team.say("pin: first", thread=await team.say("who is first?", run("ledger.values[0][0]")))
    await team.say("", files={"theirs.csv": b"Client,n\nx,1\n"}, elsewhere=True)
    await team.say("hide: client", elsewhere=True)
    for what in "first", "slides: first, owed":
        await team.say(f"schedule: {what} every Monday to {to}")
    posts = str(await team.weeks_later(1))
    assert "first could not be run" in posts
    assert "owed could not be run" not in posts
    assert "Zqx" not in posts
    assert "which the channel that gets the post has hidden" in str(team.room.posted_in())
    if team.is_slack:
        await until(lambda: [one for one in team.room.fake.shared if one["filename"].endswith(".pptx")])
        assert "Zqx" not in text_of(team.room.fake.shared[-1]["data"])


@on_slack
async def test_a_failure_in_slides_for_another_channel_quotes_nothing(team):
    code = "int(ledger.client[0]) if len(ledger) > 2 else len(ledger)"
    await team.say("pin: frail", thread=await team.say("how many?", run(code)))
    await team.say("", files={"ledger.csv": LEDGER["ledger.csv"] + b"Zqxthree,7391003\n"})
    await team.say("schedule: slides: frail, owed every Monday to <#C2>")
    assert "frail could not be run" in str(await team.weeks_later(1))
    await until(lambda: [one for one in team.room.fake.shared if one["filename"].endswith(".pptx")])
    assert "Zqx" not in text_of(team.room.fake.shared[-1]["data"])


@on_slack
async def test_a_direct_messages_schedule_keeps_the_workspaces_notes_from_another_channel(team):
    await team.say("teach everywhere: what is owed is a Wvjsecret", who="admin")
    await team.write("what is owed?", run(TOTAL), files=LEDGER)
    await team.write("pin: mine")
    await team.write("schedule: mine every Monday with commentary to <#C2>")
    before = len(team.model.requests)
    team._actions.append("It is steady.")
    assert "It is steady." in str(await team.weeks_later(1))
    assert "Wvj" not in json.dumps(team.model.requests[before:])


async def test_a_private_query_hides_nothing_in_the_channel(open_chat, model, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run("create table people (email text, n integer)", "insert into people values ('wvj@example.com', 5)")
    (sources := tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["C1"]\n')
    async with open_room("slack", open_chat, openai_base_url=model.url, sources=sources, hide_personal=True) as room:
        team = Team(room, model, None)
        await team.say("what is owed?", run(TOTAL), files=LEDGER)
        await team.use()
        queries = query("select email as owed from people", "all"), query("select n from people", "counts")
        assert "wvj@" not in await team.write("who?", *queries, failing=1)
        assert (await room.channel.tables.hiding()).hidden == ()
        assert "14782003" in await team.write("what is owed?", run(TOTAL))


@on_slack
async def test_hiding_reaches_a_column_that_a_private_query_renamed(team):
    await team.use()
    await team.write("who buys?", query("select buyer as qqalias from orders", "mine"), run("mine"))
    assert "qqalias" not in str(team.room.texts(await team.say("hide: buyer")))
    assert "Wvjbuyer" not in await team.write("again?", run("mine"), failing=1)


@on_slack
async def test_what_a_visitor_forgets_takes_nothing_from_the_channel(team):
    await team.use()
    await team.write("who buys?", query("select * from orders", "orders"))
    await team.say("whom do we call?", "Call Wvjbuyer.")
    await team.write("forget: thread")
    assert "whom do we call?" in [turn.question.text for turn in await all_turns(team.room.channel)]


@on_both
async def test_a_direct_message_gets_the_channels_newest_file(team):
    await team.use()
    await team.write("what is owed?", run(f"before = {TOTAL}; len(df)"))
    await team.say("", files={"ledger.csv": b"client,owed\nZqxone,1\nZqxtwo,2\n"})
    await team.write("and now?", run(f"assert (before, {TOTAL}, df.owed.sum()) == (14782003, 3, 3)"))
