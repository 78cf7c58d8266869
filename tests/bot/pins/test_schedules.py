import asyncio
import time
from datetime import datetime

import pytest

from bot.errors import StoreUnavailable
from bot.jobs.inbox import Inbox
from bot.jobs.queue import open_jobs
from bot.pins.schedules import post_due
from bot.turn import take_turn
from tests.fakes.loopback import until
from tests.rig import SALES, Recorder

MONDAYS = "schedule: weekly every Monday 09:00 Europe/Berlin"


def utc(text):
    return datetime.fromisoformat(f"2097-{text}Z").timestamp()


# The clocks in Berlin go forward on Sunday, 31 March.
FRIDAY, MONDAY, SUMMER_MONDAY = utc("03-22T12:00"), utc("03-25T08:00"), utc("04-01T07:00")


class Clock:
    """Stands in for a worker's timer, in front of a real inbox."""

    def __init__(self, chat):
        self.services, self.asked = chat.services, []
        self.inbox = Inbox(chat.services.store, chat.services.settings, lambda *_: asyncio.sleep(0))

    async def accept(self, question):
        if await self.inbox.accept(question):
            self.asked.append(question)

    async def strike(self, now):
        """The questions that came into the inbox."""
        self.asked = []
        await post_due(self.services, self.accept, now)
        return self.asked

    async def post(self, now):
        (question,) = await self.strike(now)
        return await take_turn(question, self.services, Recorder({}))


class Board(Recorder):
    """A platform that keeps what is posted."""

    def __init__(self):
        super().__init__({})
        self.posts = []

    def replies(self, question, receipts):
        return self

    async def deliver(self, answer, read):
        self.posts.append(answer)

    async def close(self):
        pass


async def pinned(chat, at=FRIDAY):
    await chat.ask("bar chart of revenue by region", {"sales.csv": SALES}, at=at)
    await chat.ask("pin: weekly", at=at)
    return chat


@pytest.fixture
async def scheduled(planner):
    answer = await (await pinned(planner)).ask(MONDAYS, at=FRIDAY)
    assert "The first post is on Monday 2097-03-25 at 09:00" in answer.text
    return planner


async def test_it_posts_at_nine_local_time_before_and_after_the_clocks_change(scheduled):
    clock = Clock(scheduled)
    for due in (MONDAY, SUMMER_MONDAY):
        assert [len(await clock.strike(now)) for now in (due - 1, due, due + 1, due + 3600)] == [0, 1, 0, 0]


async def test_two_workers_post_once(open_chat, redis_server):
    first, second = [await open_chat("team", redis_url=redis_server.url) for _ in range(2)]
    await (await pinned(first)).ask(MONDAYS, at=FRIDAY)
    board = Board()
    async with open_jobs(first.services, {"test": board}) as one, open_jobs(second.services, {"test": board}) as two:
        for number, now in enumerate((MONDAY, SUMMER_MONDAY), 1):
            await asyncio.gather(
                post_due(first.services, one.accept, now), post_due(second.services, two.accept, now + 1)
            )
            await until(lambda number=number: len(board.posts) >= number)
    assert ["| North | 40 |" in post.text for post in board.posts] == [True, False]


async def test_a_worker_that_dies_after_asking_does_not_ask_again_on_restart(scheduled, open_chat):
    class Dying(Clock):
        async def accept(self, question):
            await super().accept(question)
            raise StoreUnavailable

    dying = Dying(scheduled)
    with pytest.raises(StoreUnavailable):
        await dying.strike(MONDAY)
    restarted = Clock(await open_chat(scheduled.name))
    assert len(dying.asked) == 1
    assert [len(await restarted.strike(now)) for now in (MONDAY + 60, SUMMER_MONDAY)] == [0, 1]


async def test_missed_times_come_to_one_late_post(scheduled, open_chat):
    clock = Clock(await open_chat(scheduled.name))
    moments = [utc("04-10T15:00"), utc("04-10T15:01"), utc("04-15T06:59"), utc("04-15T07:00")]
    assert [len(await clock.strike(now)) for now in moments] == [1, 0, 0, 1]


async def test_a_clock_that_is_set_back_posts_nothing_twice(scheduled):
    clock = Clock(scheduled)
    assert [len(await clock.strike(now)) for now in (MONDAY, MONDAY - 60, MONDAY)] == [1, 0, 0]


async def test_unchanged_data_takes_one_line_and_new_data_is_compared_with_the_last_post(scheduled):
    clock = Clock(scheduled)
    assert len((await clock.post(MONDAY)).charts) == 1
    answer = await clock.post(SUMMER_MONDAY)
    assert answer.text.startswith("**weekly**: the data has not changed since the last post, on 25 March 2097")
    assert answer.text.count("\n") == 0
    assert answer.charts == ()
    await scheduled.ask("run: weekly", {"sales.csv": SALES + b"North,Tea,4\n"}, at=utc("04-02T10:00"))
    assert "| North | 44 | +4 (+10.0%) |" in (await clock.post(utc("04-08T07:00"))).text


async def test_today_is_the_day_in_the_schedules_own_zone(scheduled):
    await scheduled.ask("schedule: weekly Mondays 9am Auckland", at=FRIDAY)
    answer = await Clock(scheduled).post(utc("03-24T20:00"))
    assert str(answer.steps[0].cell.today) == "2097-03-25"


@pytest.mark.parametrize(
    ("words", "pin_stays"),
    [(["schedule weekly"], True), (["pin weekly"], False), (["weekly"], False), (["channel", "confirm"], False)],
)
async def test_forgetting_ends_the_posts(scheduled, words, pin_stays):
    assert "Scheduled every Monday at 09:00 Europe/Berlin, next on" in (await scheduled.ask("pins")).text
    for what in words:
        await scheduled.ask(f"forget: {what}")
    listed = (await scheduled.ask("pins")).text
    assert ("`weekly`" in listed) == pin_stays
    assert "Scheduled" not in listed
    assert await scheduled.services.store.items("schedules/due") == {}


async def test_a_stale_index_entry_is_dropped(scheduled):
    await scheduled.channel.records("schedules", None).delete("weekly")
    assert await Clock(scheduled).strike(MONDAY) == []
    assert await scheduled.services.store.items("schedules/due") == {}


async def test_only_its_author_or_an_admin_may_change_a_schedule(scheduled):
    assert (await scheduled.ask("schedule: weekly daily", author="U2")).status == "refused"
    answer = await scheduled.ask("schedule: weekly daily", author="U2", is_admin=True)
    assert "every day at 09:00 UTC, and no longer every Monday" in answer.text


async def test_the_terminal_promises_no_post(planner):
    answer = await (await pinned(planner)).ask(MONDAYS, at=FRIDAY, is_queued=False)
    assert "nothing will be posted" in answer.text
    assert f"threadsheet ask --channel {planner.name} -q 'run: weekly'" in answer.text
    assert await Clock(planner).strike(MONDAY) == []


async def test_a_request_that_waited_is_not_due_at_once(planner):
    started = time.time()
    last_month = started - 30 * 86_400
    assert (await (await pinned(planner, last_month)).ask(MONDAYS, at=last_month)).status == "answered"
    assert await Clock(planner).strike(started) == []
