"""Whole processes, a real Redis and a real sandbox, and the worst moments to lose one."""

import asyncio

import pytest

from bot.store.opening import open_store
from tests.bot.jobs.board import until_idle
from tests.fakes.loopback import until
from tests.fakes.redis import DURABLE, RedisServer
from tests.fakes.s3 import fake_s3
from tests.fakes.slack import fake_slack
from tests.processes import counts, keep_count, processes
from tests.rig import SALES, settings_for

pytestmark = pytest.mark.timeout(400)

THREADS = 40


@pytest.fixture
async def slack():
    async with fake_slack() as fake:
        yield fake


@pytest.fixture
def environment(slack, model):
    model.otherwise = keep_count
    limits = {
        "THREADSHEET_LEASE_SECONDS": "5",
        "THREADSHEET_CONCURRENCY": "17",
        "THREADSHEET_CHANNEL_CONCURRENCY": "32",
    }
    return slack.environment | {"OPENAI_BASE_URL": model.url, **limits}


@pytest.fixture
def redis(tmp_path, environment):
    with RedisServer(tmp_path, *DURABLE) as server:
        environment["REDIS_URL"] = server.url
        yield server


async def upload(slack):
    await slack.said(await slack.post("", files={"sales.csv": SALES}, mention=False), "3 rows")


async def converse(slack, numbers):
    """Asks both questions of each thread at once. Returns the right answers, once all have been acknowledged."""
    right = {}
    for number in numbers:
        thread = await slack.post(f"start at {100 * number}", user=f"U{number}")
        await slack.post("add one", thread=thread, user=f"U{number}")
        right[thread] = [str(100 * number + 3), str(100 * number + 4)]
    return right


def hold(model):
    """The model says nothing until the event is set."""
    going = asyncio.Event()

    async def reply(request):
        await going.wait()
        return keep_count(request)

    model.otherwise = reply
    return going


def on_answer(slack, number, act):
    """Acts when Slack has taken this answer, and before the bot hears that it has."""

    class Messages(list):
        def append(self, message):
            super().append(message)
            if message["text"].startswith("The count") and sum(map(len, counts(slack).values())) == number:
                act()

    slack.messages = Messages(slack.messages)


async def all_answered(slack, home, redis=None):
    await until(lambda: sum(map(len, counts(slack).values())) >= 2 * THREADS, 240)
    store = await open_store(settings_for(home, redis_url=redis and redis.url))
    await until_idle(store)
    await store.close()


async def test_killing_one_of_two_workers_loses_doubles_and_reorders_nothing(
    slack, model, redis, environment, tmp_path
):
    with processes(tmp_path, environment) as start:
        front, doomed, survivor = start("serve", "--no-worker"), start("worker"), start("worker")
        await asyncio.gather(front.ready(), doomed.ready(), survivor.ready())
        await upload(slack)
        going = hold(model)
        right = await converse(slack, range(THREADS))
        await until(lambda: len(model.requests) >= 32)
        # The other worker has room for 17 of them.
        assert await doomed.metric("threadsheet_running") >= 32 - 17
        on_answer(slack, THREADS // 2, doomed.kill)
        going.set()
        await all_answered(slack, tmp_path / "home", redis)
        assert doomed.popen.returncode == -9
        assert await front.metric("threadsheet_turns_total") == 0
    assert counts(slack) == right


async def test_killing_the_only_process_between_a_post_and_its_receipt(slack, model, environment, tmp_path):
    # Far longer than the test may take: a process that finds itself alone does not wait for leases.
    with processes(tmp_path, environment | {"THREADSHEET_LEASE_SECONDS": "3600"}) as start:
        first = await start("serve").ready()
        await upload(slack)
        going = hold(model)
        right = await converse(slack, range(THREADS))
        on_answer(slack, THREADS // 2, first.kill)
        going.set()
        await until(lambda: first.popen.returncode == -9, 240)
        await start("serve").ready()
        await all_answered(slack, tmp_path / "home")
    assert counts(slack) == right


async def test_killing_and_restarting_redis_under_load_loses_no_question(slack, model, redis, environment, tmp_path):
    with processes(tmp_path, environment) as start:
        front, worker = start("serve", "--no-worker"), start("worker")
        await asyncio.gather(front.ready(), worker.ready())
        await upload(slack)
        going = hold(model)
        right = await converse(slack, range(THREADS - 5))
        on_answer(slack, 10, redis.kill)
        going.set()
        await until(lambda: redis.process.returncode, 240)
        during = asyncio.create_task(converse(slack, range(THREADS - 5, THREADS)))
        assert await worker.metric('threadsheet_up{part="store"}') == 0
        await asyncio.sleep(2)
        redis.start()
        right |= await during
        await all_answered(slack, tmp_path / "home", redis)
    assert counts(slack) == right


async def test_workers_that_share_no_disk_carry_on_each_others_thread(slack, model, redis, environment, tmp_path):
    with fake_s3() as s3, processes(tmp_path, environment | s3) as start:
        front, first = start("serve", "--no-worker", home="front"), start("worker", home="first")
        await asyncio.gather(front.ready(), first.ready())
        await upload(slack)
        going = hold(model)
        thread = await slack.post("start at 100")
        await until(lambda: model.requests)
        await slack.post("add one", thread=thread)
        first.popen.terminate()
        await until(lambda: any("Draining" in line["message"] for line in first.log()))
        going.set()
        await until(lambda: first.popen.poll() is not None)
        assert first.popen.returncode == 0
        assert counts(slack) == {thread: ["103"]}

        second = await start("worker", home="second").ready()
        await slack.said(thread, "The count is 104")
    assert counts(slack) == {thread: ["103", "104"]}
    [turn] = [line for line in second.log() if "turn" in line]
    assert turn["thread"] == thread
    assert turn["status"] == "answered"
    assert turn["steps"] == 1
