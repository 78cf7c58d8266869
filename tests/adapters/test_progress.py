import asyncio

import pytest

from adapters import progress
from adapters.progress import LiveTrace, Pace
from adapters.trace import Trace
from bot.messages import Answer, Step
from tests.adapters.receipts import KeptReceipts
from tests.fakes.loopback import until

STEP = Step(reason="Add it up", tool="python_repl")
ANSWER = Answer(text="65", steps=(STEP,), seconds=2)
SUMMARY = Trace("Done in 2.0 s", ("1. Add it up",))


class Board:
    def __init__(self, failures=0):
        self.shown, self.failures = [], failures
        self.is_open = asyncio.Event()
        self.is_open.set()

    async def post(self, trace):
        self.shown.append(("new", trace))
        await self.is_open.wait()
        if (failures := self.failures - 1) >= 0:
            self.failures = failures
            raise ConnectionError
        return "M1"

    async def edit(self, message_id, trace):
        self.shown.append((message_id, trace))


@pytest.fixture
def slow_turn(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)


async def test_a_quick_turn_posts_nothing():
    trace = LiveTrace(board := Board(), KeptReceipts(), Pace(0))
    trace.show_step(STEP)
    assert not await trace.stop()
    await trace.finish(ANSWER)
    assert board.shown == []


async def test_a_slow_turn_has_one_message_that_follows_it_and_ends_as_the_summary(slow_turn):
    trace = LiveTrace(board := Board(), KeptReceipts(), Pace(0))
    await until(lambda: board.shown)
    trace.show_progress("Add it up")
    await until(lambda: board.shown[1:])
    assert await trace.stop()
    await trace.finish(ANSWER)
    assert board.shown == [
        ("new", Trace("Working…", is_running=True)),
        ("M1", Trace("Add it up…", is_running=True)),
        ("M1", SUMMARY),
    ]


async def test_steps_wait_for_the_pace_and_the_summary_does_not(slow_turn):
    (pace := Pace(60)).spend()
    trace = LiveTrace(board := Board(), KeptReceipts(), pace)
    await until(lambda: board.shown)
    for _ in range(12):
        trace.show_step(STEP)
        await asyncio.sleep(0.001)
    await trace.stop()
    await trace.finish(ANSWER)
    assert board.shown[1:] == [("M1", SUMMARY)]


async def test_the_answer_does_not_wait_for_a_trace_that_is_still_being_posted(slow_turn):
    (board := Board()).is_open.clear()
    trace = LiveTrace(board, KeptReceipts(), Pace(0))
    await until(lambda: board.shown)
    assert await trace.stop()
    board.is_open.set()
    await trace.finish(ANSWER)
    assert board.shown[1:] == [("M1", SUMMARY)]


async def test_where_the_message_could_not_be_posted_the_answer_carries_the_summary(slow_turn):
    trace = LiveTrace(board := Board(failures=1), KeptReceipts(), Pace(0))
    await until(lambda: board.shown)
    assert not await trace.stop()


async def test_the_message_of_a_dead_worker_is_finished_by_the_next(slow_turn):
    first = LiveTrace(Board(), receipts := KeptReceipts(), Pace(0))
    await until(lambda: receipts)
    await first.close()
    second = LiveTrace(board := Board(), receipts, Pace(0))
    assert await second.stop()
    await second.finish(ANSWER)
    assert board.shown == [("M1", SUMMARY)]
