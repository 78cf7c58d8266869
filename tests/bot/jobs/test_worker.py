import asyncio
import time

import pytest

from bot.errors import StoreUnavailable, Undeliverable
from bot.jobs import dispatch, retries
from bot.jobs.lanes import Job, Lane, Ticket
from bot.jobs.lease import ENDS, Lease, LeaseLost
from bot.jobs.queue import open_jobs
from bot.jobs.worker import NotNow, Worker
from bot.messages import Answer
from bot.store.interface import Entry
from tests.bot.jobs.board import SALES_FILE, Board, Gates, question, until_idle
from tests.fakes.loopback import until
from tests.fakes.openai import http_error
from tests.rig import notices_of


def failing(*errors):
    remaining = list(errors)

    async def fail(answer):
        if remaining:
            raise remaining.pop(0)

    return fail


@pytest.fixture
def lined_up(monkeypatch):
    """The lanes that have been given a place in the queue of turns."""
    lanes, until_started = [], dispatch._until_started

    async def noting(execution):
        lanes.append(Lane(execution.args[0]))
        await until_started(execution)

    monkeypatch.setattr(dispatch, "_until_started", noting)
    return lanes


async def until_lined_up(lanes, channel):
    await until(lambda: any(lane.channel.endswith(f":{channel}") for lane in lanes))


async def leave_behind(chat, asked, **job):
    """As a process that was killed would."""
    store, lane = chat.services.store, Lane.of(asked.place)
    added = await lane.adding(store, asked)
    await store.commit(added.writes)
    await lane.jobs(store).put(asked.id, Job(question=asked, accepted_at=time.time(), **job))
    return added.ticket


async def test_a_thread_goes_in_the_platforms_order_while_others_run_beside_it(chat, model, board):
    gates = Gates(model, "first")
    first, second, third = (question(f"say {word}") for word in ("first", "second", "third"))
    async with board.running(chat) as inbox:
        for asked in first, third, second:
            await inbox.accept(asked)
        await board.ask(inbox, "say beside", thread="u")
        gates.open("first")
        await until_idle(chat.services.store)
    assert board.texts() == ["beside", "first", "second", "third"]


@pytest.mark.parametrize("on_redis", [False, True], ids=["sqlite", "redis"])
async def test_a_channel_that_waits_holds_up_neither_another_nor_its_own_commands(
    open_chat, model, board, request, on_redis
):
    gates = Gates(model, "busy")
    url = request.getfixturevalue("redis_server").url if on_redis else None
    chat = await open_chat(openai_base_url=model.url, concurrency=4, questions_per_minute=0, redis_url=url)
    async with board.running(chat, drain_seconds=0) as inbox:
        for thread in range(100):
            await inbox.accept(question("say busy", thread=str(thread)))
        await gates.reached("busy", 3)
        assert (await board.ask(inbox, "say quiet", channel="other")).text == "quiet"
        await inbox.accept(question("say busy", channel="third"))
        await gates.reached("busy", 4)
        assert (await board.ask(inbox, "help", thread="new")).status == "answered"
        assert gates.heard.count("busy") == 4


async def test_two_busy_channels_leave_a_slot_for_a_third_and_a_full_worker_takes_a_note(open_chat, model, board):
    gates = Gates(model, "busy")
    chat = await open_chat(openai_base_url=model.url, concurrency=8, questions_per_minute=0)
    async with board.running(chat, drain_seconds=0) as inbox:
        for channel, running in ("one", 6), ("two", 7):
            for thread in range(10):
                await inbox.accept(question("say busy", channel=channel, thread=str(thread)))
            await gates.reached("busy", running)
        assert (await board.ask(inbox, "say quiet", channel="third")).text == "quiet"
        await inbox.accept(question("say busy", channel="fourth"))
        await gates.reached("busy", 8)
        assert (await board.ask(inbox, "teach: revenue is net", channel="one", thread="new")).status == "answered"
        assert gates.heard.count("busy") == 8


async def test_channels_with_backlogs_take_it_in_turns(open_chat, model, board, lined_up):
    gates = Gates(model, "a")
    chat = await open_chat(openai_base_url=model.url, concurrency=1)
    async with board.running(chat) as inbox:
        for channel in "ab":
            for thread in "1234":
                await inbox.accept(question(f"say {channel}", channel=channel, thread=thread))
            await gates.reached("a")
        await until_lined_up(lined_up, "b")
        gates.open("a")
        await until_idle(chat.services.store)
    assert sorted(board.texts()[:5]) == list("aaabb")


async def test_a_lane_that_docket_never_heard_of_is_found_by_the_sweep(planner, board, monkeypatch):
    monkeypatch.setattr("bot.jobs.queue._SWEEP_SECONDS", 0.3)
    async with board.running(planner) as inbox:
        await board.ask(inbox, "help")
        await leave_behind(planner, asked := question("help", thread="u"))
        assert (await board.answer_to(asked)).status == "answered"


async def test_a_used_ticket_gets_no_turn(planner, board):
    ticket = await leave_behind(planner, question("help"))
    await Worker(planner.services, {"test": board}).attend(Ticket(ticket.lane, "1.0"))
    assert board.posts == []


async def test_only_the_delivery_is_tried_again_and_the_thread_waits_for_it(chat, model, board):
    gates = Gates(model)
    board.before_posting = failing(ConnectionError(), TimeoutError())
    board.after_posting = failing(ConnectionError())
    async with board.running(chat) as inbox:
        await inbox.accept(question("say first"))
        await board.ask(inbox, "say second")
    assert board.texts() == gates.heard == ["first", "second"]


async def test_an_answer_that_the_platform_will_never_take_does_not_block_its_thread(chat, model, board):
    Gates(model)
    board.before_posting = failing(Undeliverable("The channel is archived."))
    async with board.running(chat) as inbox:
        await inbox.accept(question("say first"))
        await board.ask(inbox, "say second")
    assert board.texts() == ["second"]


async def test_an_answer_that_cannot_be_rendered_goes_out_as_its_text(planner, board):
    async def choke_on_steps(answer):
        if answer.steps:
            raise KeyError("block")

    board.before_posting = choke_on_steps
    async with board.running(planner) as inbox:
        answer = await board.ask(inbox, "total revenue", files=(SALES_FILE,))
    assert "65" in answer.text
    assert "couldn't post this answer's steps" in notices_of(answer)[-1]


def test_a_fault_in_every_delivery_ends_but_an_outage_is_waited_out_for_a_day():
    def seconds_until_given_up(error):
        job = Job(question=question("hello"), accepted_at=0, answer=Answer(text="Hello."))
        seconds = 0
        while not retries.is_hopeless(job := retries.begun(job)):
            job = retries.handed_back(retries.after_failure(job, error))
            seconds += min(retries.FIRST_REST_SECONDS * 2 ** min(job.failures, 10), retries.LONGEST_REST_SECONDS)
        return seconds

    assert seconds_until_given_up(TypeError()) < 60
    assert round(seconds_until_given_up(ConnectionError()) / 3600) == 24


async def test_a_turn_is_taken_again_when_the_files_come_back_and_given_up_if_they_do_not(planner, board, monkeypatch):
    shelf = planner.services.files.shelf
    put, fail = shelf.put, failing(*[StoreUnavailable()] * 22)

    async def flaky_put(name, data):
        await fail(None)
        await put(name, data)

    monkeypatch.setattr(shelf, "put", flaky_put)
    monkeypatch.setattr("bot.jobs.dispatch.LONGEST_REST_SECONDS", 0.1)
    async with board.running(planner) as inbox:
        given_up, answered = [await board.ask(inbox, "total revenue", files=(SALES_FILE,)) for _ in range(2)]
    assert "I can't reach my storage" in given_up.text
    assert "65" in answered.text


async def test_a_wipe_is_delivered_after_a_failure_and_leaves_no_text_on_the_disk(planner, board):
    async with board.running(planner) as inbox:
        await board.ask(inbox, "total revenue for Zanzibar", files=(SALES_FILE,))
        await until_idle(planner.services.store)
        board.before_posting = failing(ConnectionError())
        answer = await board.ask(inbox, "forget: thread")
        await until_idle(planner.services.store)
        stored = b"".join(path.read_bytes() for path in planner.services.settings.home.glob("threadsheet.db*"))
    assert answer.status == "answered"
    assert answer.changes
    assert b"sales.csv" in stored
    assert b"Zanzibar" not in stored


async def test_a_question_that_keeps_killing_workers_is_given_up_and_the_next_is_answered(chat, model, board):
    gates = Gates(model)
    await leave_behind(chat, question("say poison"), starts=retries.MAX_DEATHS)
    async with board.running(chat) as inbox:
        await board.ask(inbox, "say next")
    assert "I gave up on this question" in board.texts()[0]
    assert gates.heard == ["next"]


async def test_last_chances_are_taken_one_at_a_time(chat, model, board):
    gates = Gates(model, "suspect")
    for thread in "ab":
        await leave_behind(chat, question("say suspect", thread=thread), starts=retries.MAX_DEATHS - 1)
    async with board.running(chat) as inbox:
        await gates.reached("suspect")
        await board.ask(inbox, "say fresh")
        assert gates.heard == ["suspect", "fresh"]
        gates.open("suspect")
        await until_idle(chat.services.store)
    assert board.texts() == ["fresh", "suspect", "suspect"]


async def test_a_lapsed_lease_passes_on_and_its_former_holder_cannot_write(planner):
    store, lane = planner.services.store, Lane("p:w:c:t")
    first, second, third = (Lease(store, lane, 30) for _ in range(3))
    assert [await first.take(None), await second.take(None)] == [True, False]
    end = await store.get(ENDS, lane.key)
    assert [await second.take(end), await third.take(end)] == [True, False]
    with pytest.raises(LeaseLost):
        await first.commit([Entry("a", "x", "first")])
    assert await second.commit([Entry("a", "x", "second")], expect=[Entry("a", "x", None)])


async def test_a_worker_that_lost_its_lease_in_mid_turn_neither_stores_nor_posts(open_chat, model, board):
    gates = Gates(model, "slow")
    chat = await open_chat(openai_base_url=model.url, lease_seconds=600)
    store, asked = chat.services.store, question("say slow")
    async with board.running(chat, drain_seconds=60) as inbox:
        await inbox.accept(asked)
        await gates.reached("slow")
        lane = Lane.of(asked.place)
        assert await Lease(store, lane, 600).take(await store.get(ENDS, lane.key))
        gates.open("slow")
    assert board.posts == []
    assert await store.collections("channel/test:w:c/turns") == []
    assert not (await lane.jobs(store).get(asked.id)).answer


async def test_a_turn_that_outlasts_its_lease_keeps_it(open_chat, model, board):
    gates = Gates(model, "slow")
    chat = await open_chat(openai_base_url=model.url, lease_seconds=0.3)
    store, asked = chat.services.store, question("say slow")
    async with board.running(chat) as inbox:
        await inbox.accept(asked)
        await gates.reached("slow")
        ends = set()
        while len(ends) < 5:
            ends.add(await store.get(ENDS, asked.place.thread_key))
            await asyncio.sleep(0.02)
        gates.open("slow")
        await board.answer_to(asked)
    assert gates.heard == ["slow"]


async def test_a_drain_finishes_what_it_can_and_hands_back_the_rest_unblamed(chat, model, board):
    gates = Gates(model, "quick", "slow")
    slow = question("say slow", thread="u")
    async with board.running(chat, drain_seconds=3) as inbox:
        for asked in question("say quick"), question("say unstarted"), slow:
            await inbox.accept(asked)
        await until(lambda: len(gates.heard) == 2)
        asyncio.get_running_loop().call_later(0.05, gates.open, "quick")
    assert board.texts() == ["quick"]
    assert (await Lane.of(slow.place).jobs(chat.services.store).get(slow.id)).starts == 0
    assert await chat.services.store.items(ENDS) == {}
    gates.open("slow")
    async with board.running(chat):
        await until_idle(chat.services.store)
    assert sorted(board.texts()) == ["quick", "slow", "unstarted"]


async def test_the_model_goes_away_and_comes_back(chat, model, board):
    model.otherwise = http_error(503)
    async with board.running(chat) as inbox:
        assert (await board.ask(inbox, "say hello")).status == "failed"
        Gates(model)
        assert (await board.ask(inbox, "say hello")).text == "hello"


async def test_docket_wakes_a_worker_in_another_process(open_chat, redis_server, board, monkeypatch):
    monkeypatch.setattr("bot.jobs.queue._SWEEP_SECONDS", 600)
    front, back = [await open_chat(redis_url=redis_server.url) for _ in range(2)]
    async with board.running(back), Board().running(front, with_worker=False) as inbox:
        for thread in "ab":
            assert (await board.ask(inbox, "help", thread=thread)).status == "answered"
            await until_idle(front.services.store)


async def test_a_worker_leaves_alone_a_platform_that_it_has_no_token_for(planner, board):
    asked = question("help")
    elsewhere = asked.model_copy(update={"place": asked.place.model_copy(update={"platform": "other"})})
    ticket = await leave_behind(planner, elsewhere)
    with pytest.raises(NotNow):
        await Worker(planner.services, {"test": board}).attend(ticket)
    assert await planner.services.store.items(ENDS) == {}
    async with board.running(planner), open_jobs(planner.services, {"other": (other := Board())}):
        assert (await other.answer_to(elsewhere)).status == "answered"
    assert board.posts == []


async def test_stopped_questions_say_so_while_their_channel_has_no_slot(open_chat, model, board):
    gates, chat = Gates(model, "slow"), await open_chat(openai_base_url=model.url, concurrency=1)
    async with board.running(chat) as inbox:
        await inbox.accept(question("say slow", thread="busy"))
        await gates.reached("slow")
        for text in "say one", "say two", "stop":
            await inbox.accept(question(text))
        await until(lambda: len(board.posts) == 2)
        gates.open("slow")
        await until_idle(chat.services.store)
    assert (board.texts(), gates.heard) == (["Stopped, as asked.", "Stopped, as asked.", "slow"], ["slow"])
