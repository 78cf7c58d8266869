import asyncio
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channel.thread import all_turns
from bot.errors import ThreadsheetError
from bot.messages import Result, Step
from bot.pins.alerts import Line, check_new_versions, read_line
from bot.pins.readings import NotAReading, read_against
from bot.pins.schedules import post_due
from bot.turn import take_turn
from tests.bot.jobs.board import Board, until_idle
from tests.fakes.openai import echo, run
from tests.live import HOUR, Ticks, printed
from tests.rig import SALES, Recorder

HIGH = SALES + b"West,Tea,471.37\n"


async def watched(chat, google):
    google.files["sales.csv"] = SALES
    for text in f"link: {google.url}/files/sales.csv", "total revenue", "pin: total", "schedule: total every hour":
        await chat.ask(text)
    answer = await chat.ask("alert: total above 500")
    assert "Now it is 65, which is not above 500." in answer.text
    assert "every hour UTC, in place of the hourly posts" in answer.text
    return chat


def openings(posts):
    assert all(post.mentions_asker for post in posts)
    return [post.text.splitlines()[0] for post in posts]


async def test_it_posts_once_on_crossing_on_going_blind_on_seeing_again_and_on_clearing(open_chat, google):
    chat = await watched(await open_chat(link_hosts=google.host), google)
    ticks, said = Ticks(chat), []
    for data, is_down in (SALES, False), (HIGH, False), (HIGH, True), (HIGH + b"X,Y,1\n", False), (SALES, False):
        google.files["sales.csv"], google.is_down = data, is_down
        said.append(openings([*await ticks.posts(HOUR), *await ticks.posts(HOUR)]))
    assert said == [
        [],
        ["Alert: **total** is 536.37, which is above 500."],
        [
            "I can't check the alert on **total** (above 500). I couldn't read `sales.csv`: its server answered "
            "HTTP 503. I'll say when I can check it again."
        ],
        ["I can check the alert again: **total** is 537.37, which is above 500."],
        ["Cleared: **total** is 65, which is not above 500."],
    ]
    assert sum(turn.question.is_scheduled for turn in await all_turns(chat.channel)) == 4


async def test_it_fires_once_across_two_workers_and_a_restart(open_chat, redis_server, google):
    values, board, now = {"redis_url": redis_server.url, "link_hosts": google.host}, Board(), time.time()
    await watched(await open_chat("team", **values), google)
    google.files["sales.csv"] = HIGH

    async def strike(hours, workers):
        for job in post_due, check_new_versions:
            await asyncio.gather(*(job(chat.services, inbox.accept, now + hours * HOUR) for chat, inbox in workers))
            await until_idle(workers[0][0].services.store)

    first, second, restarted = [await open_chat("team", **values) for _ in range(3)]
    async with board.running(first) as one, board.running(second) as two:
        await strike(1, [(first, one), (second, two)])
    async with board.running(restarted) as three:
        await strike(2, [(restarted, three)])
        google.is_down = True
        await strike(3, [(restarted, three)])
    assert [text[:23] for text in board.texts()] == ["Alert: **total** is 536", "I can't check the alert"]


async def test_the_state_moves_only_when_the_post_is_delivered(open_chat, google):
    chat = await watched(await open_chat(link_hosts=google.host), google)
    google.files["sales.csv"] = HIGH
    ticks = Ticks(chat)
    for check in await ticks.asked(HOUR):
        await take_turn(check, chat.services, Recorder({}))
    assert openings(await ticks.posts(HOUR)) == ["Alert: **total** is 536.37, which is above 500."]


async def test_an_upload_is_checked_with_no_schedule_and_one_that_does_not_fit_is_never_ok(planner):
    await planner.ask("revenue by region", {"sales.csv": SALES})
    await planner.ask("pin: regions")
    await planner.ask("alert: regions above 400")
    ticks = Ticks(planner)
    assert await ticks.asked() == []
    await planner.ask("", {"sales.csv": HIGH}, thread="a")
    assert openings(await ticks.posts()) == ["Alert: **regions** is above 400 for West (471.37)."]
    await planner.ask("", {"sales.csv": b"region,product,takings\nEast,Tea,1\n"}, thread="b")
    assert "In `sales.csv`, `revenue` is missing." in openings(await ticks.posts())[0]
    assert "U1's alert above 400 cannot be checked." in (await planner.ask("pins")).text
    assert (await planner.ask("forget: alert regions", author="U2")).status == "refused"
    await planner.ask("forget: alert regions")
    await planner.ask("", {"sales.csv": SALES}, thread="c")
    assert await ticks.asked() == []
    assert await planner.services.store.items("alerts/watched") == {}


async def test_any_row_and_a_limit_and_a_result_that_is_no_number(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, max_alerts=1)
    model.script(run("df[df.revenue > 400][['region']]"), echo)
    await chat.ask("Which are large?", {"sales.csv": HIGH})
    await chat.ask("pin: large")
    assert "Its result has no number" in (await chat.ask("alert: large above 1")).text
    assert "Now it has 1 row." in (await chat.ask("alert: large on any row")).text
    assert "THREADSHEET_MAX_ALERTS" in (await chat.ask("alert: large on any row", author="U2")).text
    await chat.ask("", {"sales.csv": SALES}, thread="a")
    assert [post.text for post in await Ticks(chat).posts()] == ["Cleared: **large** has no rows."]
    await chat.ask("forget: large")
    assert await chat.channel.store.items(f"{chat.channel.prefix}alerts") == {}


def grid(*rows, columns=("region", "revenue"), total=None):
    return Step(result=Result(columns=columns, rows=rows, total_rows=total or len(rows)))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (printed("f'2025-03-03 to 2025-03-09: {1536.37 * 1:,.2f} EUR'"), "is 1,536.37, which is above 500"),
        (printed("print('Top 5 in 7 days:', -4200 * 1)"), "is -4,200, which is not above 500"),
        (printed("days = 7; f'{600 * 1} orders in {days} days'"), "is 600, which is above 500"),
        (printed("f'{1.2e6 * 1:.2e}'"), "is 1,200,000, which is above 500"),
        (printed("f'{1.7e6 / 1e6:.1f} million'"), "is 1,700,000, which is above 500"),
        (printed("f'{1.7e6 / 1e6:.1f} Mio. €'"), "is 1,700,000, which is above 500"),
        (printed("f'{0.45 * 1:.0%} failed'"), "is 45, which is not above 500"),
        (grid((900, 0.5), (200, 0.25), columns=("n", "rate")), "is not above 500 in `rate` in any of its 2 rows"),
        (grid((500.001,), columns=()), "is 500.001, which is above 500"),
        (grid((500.00000000000006,), columns=()), "is 500, which is not above 500"),
        (grid(("N", 1), ("S", 2)), "is not above 500 in any of its 2 rows"),
        (grid(("N", None), ("S", 501)), "is above 500 for S (501)"),
    ],
)
def test_the_number_is_found(step, words):
    assert read_against(Line(side="above", value=500), step).words == words


@pytest.mark.parametrize(
    ("step", "is_of_its_kind"),
    [
        (printed("print('Total:', float('nan'))"), False),
        (printed("'No orders in 7 days'"), True),
        (printed("f'Balance: (${abs(-4200):,.2f})'"), True),
        (printed("f'Revenue in millions: {1.7 * 1}'"), True),
        (grid((None,), columns=()), False),
        (grid(("N", None), ("S", 2)), False),
        (grid(), False),
        (printed("f'{12 * 1} orders, {536.37 * 1}'"), True),
        (grid((12, 536.37), columns=("orders", "revenue")), True),
        (grid(("N", 1), total=101), True),
    ],
)
def test_a_missing_or_doubtful_number_is_never_ok(step, is_of_its_kind):
    with pytest.raises(ThreadsheetError) as raised:
        read_against(Line(side="above", value=500), step)
    assert isinstance(raised.value, NotAReading) == is_of_its_kind


@given(st.sampled_from(["above", "below"]), st.decimals(-(10**6), 10**6, places=4))
def test_a_line_is_read_back_from_its_own_words(side, value):
    line = Line(side=side, value=float(value))
    assert read_line(str(line)) == read_line(f"when it goes {side} {value}") == line


@pytest.mark.parametrize("text", ["", "above", "above 1,5", "above 5%", "above 5 or below 2", "above 1.000,50"])
def test_a_doubtful_line_is_refused(text):
    with pytest.raises(ThreadsheetError, match="with no unit"):
        read_line(text)
