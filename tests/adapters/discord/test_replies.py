"""Delivery by a worker that has no gateway."""

import asyncio
import re
import time

import aiohttp
import discord
import pytest

from adapters.discord.platform import connect
from bot.errors import ThreadsheetError, Undeliverable, UnreadableFile
from bot.messages import Answer, Attachment, Author, Chart, File, Offer, Place, Question, ReplyTo, Step
from tests.adapters.receipts import KeptReceipts
from tests.fakes.discord_rules import MAX_FILE, buttons_of
from tests.fakes.discord_world import BOT, CHANNEL, DM, FORUM, GUILD, PERSON, PRIVATE_THREAD
from tests.rig import PNG, SALES, downloaded, settings_for

POST = r"POST channels/\d+/messages "
CHART = Chart(name="chart.png", digest="png", alt="Bar chart. " * 200)
ANSWER = Answer(text="It is 65.", charts=(CHART,), steps=(Step(reason="Add it up", tool="python_repl"),))
LONG = Answer(text=" ".join(f"Sentence number {n:04} is here." for n in range(500)) + ".")


class Worker:
    """Works on a mention in the channel, with a file."""

    def __init__(self, server, platform):
        file = server.add_file("sales.csv", SALES)
        self.thread = server.add_message(CHANNEL, PERSON, attachments=[file], mentions=[BOT])["id"]
        self.question = Question(
            id=self.thread,
            place=Place(platform="discord", workspace=GUILD, channel=CHANNEL, thread=self.thread),
            author=Author(id="1"),
            text="total " * 50,
            asked_at=time.time(),
            files=(Attachment(id=file["id"], name="sales.csv", url=file["url"]),),
            reply_to=ReplyTo(channel=CHANNEL, starts_thread=True),
        )
        self.platform, self.receipts = platform, KeptReceipts()

    def move(self, channel, thread, **update):
        place = self.question.place.model_copy(update={"channel": channel, "thread": thread})
        self.question = self.question.model_copy(update={"place": place, "reply_to": ReplyTo(channel=thread), **update})

    def replies(self):
        return self.platform.replies(self.question, self.receipts)

    async def deliver(self, answer=ANSWER):
        async def read(file):
            if file.digest == "gone":
                raise ThreadsheetError("gone")
            return bytes(MAX_FILE + 1) if file.digest == "large" else PNG

        replies = self.replies()
        try:
            await replies.deliver(answer, read)
        finally:
            await replies.close()

    async def download(self):
        replies = self.replies()
        await replies.close()
        return await downloaded(replies, self.question.files[0], 1000)


@pytest.fixture
async def worker(server, tmp_path, monkeypatch):
    # Whether a trace gets a message of its own must not hang on the test machine's speed.
    monkeypatch.setattr("adapters.progress.QUIET_SECONDS", 60)
    async with connect(settings_for(tmp_path, **server.environment)) as platform:
        yield Worker(server, platform)
    assert server.gateway.attempts == 0


def contents(server, channel):
    return [message["content"] for message in server.posted(channel)]


async def test_a_quick_answer_carries_its_trace_and_the_chart_follows(server, worker):
    await worker.deliver()
    text, chart = server.posted(worker.thread)
    assert text["content"] == "It is 65.\n-# 1. Add it up"
    assert text["flags"] == discord.MessageFlags.suppress_embeds.flag
    assert chart["files"] == [PNG]
    assert chart["attachments"][0]["description"].startswith("Bar chart.")


async def test_a_15000_character_answer_arrives_whole_and_in_order_within_the_rate_limit(server, worker):
    assert len(LONG.text) == 15_000
    await worker.deliver(LONG)
    assert "".join(contents(server, worker.thread)) == LONG.text
    assert len(server.posted(worker.thread)) == 8
    assert server.api.overruns == 0


async def test_a_429_is_waited_out(server, worker):
    server.fail(POST, 429, times=2)
    await worker.deliver()
    assert len(server.posted(worker.thread)) == 2


async def test_a_later_attempt_posts_only_the_rest_even_after_the_nonces_have_lapsed(server, worker):
    server.fail("Sentence number 0250", 503, times=1)
    with pytest.raises(discord.DiscordServerError):
        await worker.deliver(LONG)
    server.skipped = 3600
    await worker.deliver(LONG)
    assert "".join(contents(server, worker.thread)) == LONG.text


async def test_a_post_whose_reply_was_lost_is_not_made_twice(server, worker):
    server.fail(POST, None, times=1)
    with pytest.raises(aiohttp.ClientError):
        await worker.deliver()
    await worker.deliver()
    assert len(server.posted(worker.thread)) == 2


@pytest.mark.parametrize("loss", ["nothing", "the reply", "the receipt"])
async def test_the_trace_of_a_worker_that_died_is_finished_by_the_next(server, worker, monkeypatch, loss):
    monkeypatch.setattr("adapters.progress.QUIET_SECONDS", 0)
    server.fail(POST, None, times=loss == "the reply")
    dying = worker.replies()
    dying.show_progress("Reading sales.csv")
    await server.said(worker.thread, "Reading sales.csv…")
    await dying.close()
    if loss == "the receipt":
        worker.receipts.clear()

    replies = worker.replies()
    await server.said(worker.thread, "Working…")
    await replies.deliver(ANSWER.model_copy(update={"charts": ()}), None)
    await replies.close()
    trace, answer = server.posted(worker.thread)
    assert trace["content"].startswith("-# Done in")
    assert buttons_of(trace) == []
    assert answer["content"] == "It is 65."


async def test_a_trace_that_cannot_be_edited_is_followed_by_its_summary(server, worker, monkeypatch):
    monkeypatch.setattr("adapters.progress.QUIET_SECONDS", 0)
    server.fail("PATCH", 404)
    server.fail("DELETE", 403)
    replies = worker.replies()
    await server.said(worker.thread, "Working…")
    await replies.deliver(Answer(text="It is 65."), None)
    await replies.close()
    assert contents(server, worker.thread) == ["Working…", "It is 65.", "-# Done in 0.1 s"]


async def test_a_trace_and_an_answer_that_are_both_refused_in_the_thread_both_move(server, worker, monkeypatch):
    monkeypatch.setattr("adapters.progress.QUIET_SECONDS", 0)
    server.granted.send_messages_in_threads = False
    replies = worker.replies()
    await asyncio.sleep(0.001)
    await replies.deliver(Answer(text="It is 65.", offers=(Offer(label="More", text="more"),)), None)
    await replies.close()
    assert buttons_of(await server.said(CHANNEL, "It is 65."))


async def test_refused_buttons_leave_the_text(server, worker):
    server.fail("custom_id", 400, 50035)
    await worker.deliver(Answer(text="It is 65.", offers=(Offer(label="More", text="more"),)))
    assert contents(server, worker.thread) == ["It is 65."]


@pytest.mark.parametrize(
    ("permission", "name"),
    [("create_public_threads", "Create Public Threads"), ("send_messages_in_threads", "Send Messages in Threads")],
)
async def test_without_a_thread_the_answer_is_a_reply_in_the_channel(server, worker, permission, name):
    server.granted.update(**{permission: False})
    await worker.deliver()
    text, chart, excuse = server.posted(CHANNEL)
    assert text["content"].startswith("It is 65.")
    assert str(text["message_reference"]["message_id"]) == worker.question.id
    assert chart["files"] == [PNG]
    assert f"I need {name} here" in excuse["content"]


async def test_the_answer_arrives_with_only_the_right_to_send_messages(server, worker):
    server.granted = discord.Permissions(view_channel=True, send_messages=True)
    await worker.deliver()
    text, _, trouble = contents(server, CHANNEL)
    assert text.startswith("It is 65.")
    assert "I couldn't attach chart.png. I need Attach Files here" in trouble


async def test_a_file_that_is_too_large_or_gone_costs_no_other(server, worker):
    files = (File(name="all.csv", digest="large"), File(name="old.csv", digest="gone"), File(name="a.csv", digest="a"))
    await worker.deliver(ANSWER.model_copy(update={"files": files}))
    sent = [file["filename"] for message in server.posted(worker.thread) for file in message["attachments"]]
    assert sent == ["chart.png", "a.csv"]
    assert re.search("old.csv. It is no longer stored.*all.csv. At 10.0 MB it is over", server.messages[-1]["content"])


async def test_an_answer_never_leaves_a_private_thread_and_the_asker_is_told_why(server, worker):
    server.add_thread("77", CHANNEL, "secret", PRIVATE_THREAD)
    server.granted.send_messages_in_threads = False
    worker.move("77", "77")
    with pytest.raises(Undeliverable, match="50013"):
        await worker.deliver()
    [told] = server.messages
    assert told["channel_id"] == DM
    assert "Send Messages in Threads" in told["content"]
    assert "65" not in told["content"]


async def test_a_locked_thread_is_named_as_the_reason(server, worker):
    server.add_thread("77", CHANNEL, "old")["thread_metadata"]["locked"] = True
    worker.move(CHANNEL, "77")
    await worker.deliver()
    assert contents(server, CHANNEL)[-1] == "-# I couldn't answer in the thread. It is locked."


async def test_an_answer_that_automod_blocks_ends_in_that_reason(server, worker):
    server.fail("It is 65", 400, 200000)
    with pytest.raises(Undeliverable):
        await worker.deliver()
    assert "AutoMod" in contents(server, worker.thread)[0]


@pytest.mark.parametrize("deleted", ["question", "thread"])
async def test_nothing_is_posted_for_what_was_deleted(server, worker, deleted):
    if deleted == "question":
        del server.posts[worker.thread]
    else:
        worker.move(CHANNEL, "77")
    with pytest.raises(Undeliverable):
        await worker.deliver()
    assert not server.messages


async def test_a_scheduled_answer_goes_into_the_channel_itself(server, worker):
    server.fail(r"GET channels/\d+ ", 404)
    worker.move(CHANNEL, "schedule-1", id="schedule-1", is_scheduled=True)
    await worker.deliver()
    assert contents(server, CHANNEL)[0].startswith("It is 65.")
    assert not server.threads
    assert worker.receipts["thread"] == server.posted(CHANNEL)[0]["id"]


async def test_a_scheduled_answer_in_a_forum_gets_one_post_of_its_own(server, worker):
    worker.move(FORUM, "schedule-1", id="schedule-1", is_scheduled=True, text="run: weekly")
    await worker.deliver()
    await worker.deliver()
    [post] = server.threads.values()
    assert post["name"] == "run: weekly"
    assert post["parent_id"] == FORUM
    assert worker.receipts["thread"] == post["id"]
    assert [text.partition("\n")[0] for text in contents(server, post["id"])] == ["A scheduled run.", "It is 65.", ""]


async def test_an_expired_attachment_link_is_renewed_from_its_post(server, worker):
    server.skipped = 25 * 3600
    assert await worker.download() == SALES


async def test_an_expired_link_that_cannot_be_renewed_says_so(server, worker):
    server.skipped = 25 * 3600
    server.posts[worker.thread]["attachments"] = []
    with pytest.raises(UnreadableFile, match="its link has expired"):
        await worker.download()


async def test_a_redirect_is_followed_only_within_discord(server, worker):
    server.redirect = f"{server.url}/attachments/"
    assert await worker.download() == SALES
    server.redirect = server.redirect.replace("127.0.0.1", "localhost")
    with pytest.raises(UnreadableFile, match="outside the chat platform"):
        await worker.download()
