"""Posts that come by themselves: in order, once, and counted as told only when they have arrived."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from datetime import datetime

import pytest

from bot.errors import Undeliverable
from bot.jobs import dispatch
from bot.jobs.queue import open_jobs
from bot.notices.kinds import NoticeKind
from bot.pins.alerts import check_new_versions
from bot.pins.schedules import post_due
from bot.pins.timetable import read_timetable
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.loopback import until
from tests.fakes.openai import http_error, run
from tests.live import HOUR, Ticks
from tests.rig import Recorder


def amount(number):
    return f"day,amount\n2031-01-01,{number}\n".encode()


async def linked(chat, google, *commands):
    google.files["a.csv"] = amount(100)
    for text in f"link: {google.url}/files/a.csv", "total amount", "pin: p", *commands:
        assert (answer := await chat.ask(text)).status == "answered", answer.text


class Channel:
    """A platform that can be down, or refuse."""

    def __init__(self):
        self.state, self.posts, self.whispers, self.tries = "up", [], [], 0

    def replies(self, question, receipts):
        async def deliver(answer, read):
            self.tries += 1
            if self.state == "down":
                raise ConnectionError
            if self.state != "up":
                raise Undeliverable("Refused.", is_closed=self.state == "closed")
            self.posts.append(answer)

        async def tell_asker(text):
            self.whispers.append(text)

        replies = Recorder({})
        replies.deliver, replies.tell_asker = deliver, tell_asker
        return replies


@pytest.mark.parametrize("seed", range(2))
async def test_nothing_is_lost_doubled_or_out_of_order(open_chat, google, monkeypatch, seed):
    """The model: whenever the channel works, its last word is what is true, and no post repeats the one before."""
    monkeypatch.setattr(dispatch, "LONGEST_REST_SECONDS", 0.1)
    chance, channel, now, truth = random.Random(seed), Channel(), time.time(), "clear"
    chats = [await open_chat("team", link_hosts=google.host) for _ in range(2)]
    await linked(chats[0], google, "schedule: p every hour", "alert: p above 500")
    store, heard = chats[0].services.store, ["clear"]

    def meaning(post):
        first = post.text.splitlines()[0]
        return "blind" if first.startswith("I can't") else "clear" if "not above" in first else "crossed"

    async with AsyncExitStack() as workers:
        inboxes = []
        for step in range(16):
            if not inboxes or chance.random() < 0.15:
                await workers.aclose()
                inboxes = [
                    await workers.enter_async_context(open_jobs(one.services, {"test": channel})) for one in chats
                ]
            truth = chance.choice(["clear", "crossed", "clear", "crossed", "blind"])
            google.files["a.csv"] = amount({"clear": 100 + step, "crossed": 900 + step, "blind": ""}[truth])
            if chance.random() < 0.3:
                await chats[0].ask("run: p", thread=str(step))
            before, tries, now = channel.state, channel.tries, now + HOUR
            state = chance.choice(["up", "up", "down", "refusing"]) if step < 15 else "up"
            channel.state = "down" if before == "down" else state
            for job in post_due, check_new_versions:
                await asyncio.gather(
                    *(job(one.services, inbox.accept, now) for one, inbox in zip(chats, inboxes, strict=True))
                )
            # A try that was under way when the next check came must end before the outage does.
            while channel.state == "down" and channel.tries < tries + 4 and await store.items("waiting"):
                await asyncio.sleep(0.01)
            channel.state = state
            if state != "down":
                await until_idle(store)
            for post in channel.posts[len(heard) - 1 :]:
                assert meaning(post) != "clear" or truth == "clear", "a false all-clear"
                assert meaning(post) != heard[-1] or post.text.startswith(("Still", "I can't")), "told twice"
                heard.append(meaning(post))
            assert state != "up" or heard[-1] == truth, "lost"
    assert len(heard) > 4


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_a_refused_alert_goes_to_its_owner_and_is_posted_later(platform, open_chat):
    async with open_room(platform, open_chat) as room:
        await room.said(thread := await room.post("total amount", {"a.csv": amount(100)}), "100")
        for text, reply in ("pin: p", "I pinned"), ("alert: p above 500", "Now it is"):
            await room.post(text, thread=thread)
            await room.said(thread, reply)
        room.refuse_new_posts(True)
        getattr(room.fake, "may_ping", set()).add("<@U1")
        await room.post("", {"a.csv": amount(900)}, thread=thread)
        await until_idle(room.services.store)
        await check_new_versions(room.services, room.inbox.accept, time.time())
        await until(lambda: [text for text in room.all_texts() if "has news, but I can't post it" in text])
        await until_idle(room.services.store)
        room.refuse_new_posts(False)
        await check_new_versions(room.services, room.inbox.accept, time.time() + 2 * HOUR)
        await until(lambda: [text for text in room.all_texts() if "Alert" in text and "900" in text])


async def test_one_fetch_serves_all_that_is_due(open_chat, google):
    chat = await open_chat(link_hosts=google.host)
    await linked(chat, google, "schedule: p every hour")
    for who in "U2", "U3", "U4":
        await chat.ask("alert: p above 500", author=who)
    google.files["a.csv"] = amount(900)
    google.requests.clear()
    assert (len(await Ticks(chat).posts(HOUR)), len(google.requests)) == (4, 1)


async def test_a_failing_schedule_says_so_once_slows_down_and_stops_in_a_closed_channel(open_chat, google):
    chat, channel, now = await open_chat(link_hosts=google.host), Channel(), time.time()
    await linked(chat, google, "schedule: p every hour")
    google.requests.clear()
    google.is_down = True
    async with open_jobs(chat.services, {"test": channel}) as inbox:

        async def hours(first, last):
            for hour in range(first, last):
                await post_due(chat.services, inbox.accept, now + hour * HOUR)
                await until_idle(chat.services.store)

        await hours(1, 16)
        assert [(post.status, post.mentions_asker) for post in channel.posts] == [("failed", True)]
        assert (len(google.requests), len(channel.whispers)) == (4, 1)
        google.is_down = False
        await hours(16, 18)
        assert [post.status for post in channel.posts] == ["failed", "answered"]
        channel.state, google.files["a.csv"] = "closed", amount(7)
        google.requests.clear()
        await hours(18, 60)
    assert (len(google.requests), "It has stopped" in channel.whispers[1]) == (1, True)


async def test_a_schedule_is_silent_in_a_channel_that_is_no_longer_allowed(open_chat, google):
    await linked(await open_chat("team", link_hosts=google.host), google, "schedule: p every hour")
    closed = await open_chat("team", link_hosts=google.host, allowed_channels="other")
    await Ticks(closed).asked(HOUR)
    assert await closed.services.store.items("waiting") == {}


@pytest.mark.parametrize(
    ("replies", "is_kept"),
    [
        ([run("int(df.amount.max())"), "It rose by 800, all from one row of 900."], True),
        (["It rose because of 4,321 refunds."] * 2, False),
        ([http_error(400)], False),
    ],
)
async def test_commentary_is_checked_and_the_figures_go_out_without_it(chat, model, replies, is_kept):
    model.script(run("int(df.amount.sum())"), "Done.")
    await chat.ask("Total?", {"a.csv": amount(100)})
    await chat.ask("", {"secret.csv": b"zebra\n1\n"}, thread="other")
    for text in "pin: p", "schedule: p every day with commentary":
        await chat.ask(text)
    await chat.ask("", {"a.csv": amount(900)}, thread="other")
    model.script(*replies)
    [post] = await Ticks(chat).posts(25 * HOUR)
    assert ("**900**, +800" in post.text, "It rose" in post.text) == (True, is_kept)
    assert (NoticeKind.NO_COMMENTARY in [notice.kind for notice in post.notices]) != is_kept
    assert "zebra" not in model.prompt()


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("every other Monday", ["01-06", "01-20", "02-03"]),
        ("first business day of the month", ["02-03", "03-03", "04-01"]),
        ("last business day of every month", ["01-31", "02-28", "03-31"]),
    ],
)
def test_more_timetables(words, days):
    moment = datetime.fromisoformat("2031-01-02T12:00Z").timestamp()
    timetable = read_timetable(words, "UTC").starting(moment)
    assert read_timetable(str(timetable), "UTC").starting(moment) == timetable
    found = [str(timetable.day_of(moment := timetable.next_after(moment)))[5:] for _ in days]
    assert found == days


async def test_a_schedule_takes_its_authors_zone_and_its_posts_buttons_work_with_no_replies(open_chat):
    async with open_room("slack", open_chat) as room:
        room.fake.users["U1"] = room.fake.users.get("U1", {}) | {"tz": "Asia/Tokyo"}
        await room.said(thread := await room.post("total amount", {"a.csv": amount(100)}), "100")
        for text, reply in ("pin: p", "I pinned"), ("schedule: p every day", "09:00 Asia/Tokyo"):
            await room.post(text, thread=thread)
            await room.said(thread, reply)
        await post_due(room.services, room.inbox.accept, time.time() + 25 * HOUR)
        post = await until(lambda: next((one for one in room.fake.messages if not one.get("thread_ts")), None))
        await room.press(post["ts"], "Show code")
        await room.whispered("sum")
    assert "thread_ts" not in room.fake.ephemeral[0]
