import asyncio
import time

import pytest

from bot.errors import StoreUnavailable
from bot.store.interface import Entry
from bot.store.patient import PatientStore
from tests.bot.jobs.board import SALES_FILE, Board, Gates, question, until_idle
from tests.fakes.loopback import until
from tests.fakes.redis import DURABLE, RedisServer


async def test_redis_over_tls_is_verified_and_carries_both_the_store_and_the_queue(
    open_chat, board, tmp_path, monkeypatch
):
    monkeypatch.setattr("bot.jobs.queue._SWEEP_SECONDS", 600)
    with RedisServer(tmp_path, tls=True) as redis:
        with pytest.raises(StoreUnavailable, match="ssl_ca_certs"):
            await open_chat(redis_url=redis.url.partition("?")[0])
        chat = await open_chat(redis_url=redis.url)
        async with board.running(chat), Board().running(chat, with_worker=False) as inbox:
            assert (await board.ask(inbox, "help")).status == "answered"


async def test_a_turn_and_an_event_both_outlive_an_outage_longer_than_the_lease(open_chat, model, board, tmp_path):
    gates = Gates(model, "before")
    with RedisServer(tmp_path, *DURABLE) as redis:
        one, other = [await open_chat(redis_url=redis.url, openai_base_url=model.url, lease_seconds=1) for _ in "ab"]
        async with board.running(one) as inbox, board.running(other):
            await inbox.accept(question("say before"))
            await gates.reached("before")
            redis.kill()
            lease_end = time.time() + one.services.settings.lease_seconds
            gates.open("before")
            accepting = asyncio.create_task(inbox.accept(question("say during")))
            await until(lambda: time.time() > lease_end)
            redis.start()
            assert await accepting
            await until(lambda: len(board.posts) == 2)
            await until_idle(one.services.store)
    assert board.texts() == gates.heard == ["before", "during"]


async def test_a_commit_whose_reply_was_lost_counts_as_made(planner):
    store, faults = planner.services.store, [StoreUnavailable()]

    class LosesOneReply:
        async def commit(self, writes, *, expect=()):
            is_made = await store.commit(writes, expect=expect)
            if faults:
                raise faults.pop()
            return is_made

    assert await PatientStore(LosesOneReply()).commit([Entry("a", "x", "1")], expect=[Entry("a", "x", None)])


async def test_turns_that_only_wait_hold_no_slot(open_chat, board):
    chat, posting = await open_chat(concurrency=2), asyncio.Event()
    board.before_posting = lambda answer: posting.wait() if "65" in answer.text else asyncio.sleep(0)
    async with board.running(chat) as inbox:
        slow = [question("total revenue", channel=f"c{n}", files=(SALES_FILE,)) for n in range(3)]
        for one in slow:
            await inbox.accept(one)
        assert (await board.ask(inbox, "how many rows", channel="quiet", files=(SALES_FILE,))).status == "answered"
        assert len(board.posts) == 1
        posting.set()
        for one in slow:
            await board.answer_to(one)
