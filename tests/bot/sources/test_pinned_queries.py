"""A pinned query, weeks later."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.errors import Hidden
from bot.jobs import retention
from tests.bot.sources.test_databases import ALL, TODAY, fetched, on, querying
from tests.fakes.openai import call, echo, run
from tests.live import HOUR, Ticks

WEEK, MONTH = TODAY - timedelta(7), TODAY.replace(day=1)
PERIODS = {
    "postgresql": {
        "current_date - day <= 7": WEEK,
        "current_date - day <= 50": TODAY - timedelta(50),
        "age(day) <= interval '7 days'": WEEK,
        "date_part('month', day) = date_part('month', now()) and to_char(day, 'YYYY') = to_char(now(), 'YYYY')": MONTH,
        "day >= date 'today' - 7": WEEK,
        "current_date - day > 9000": None,
        "day - current_date > 0": None,
    },
    "mariadb": {
        "timestampdiff(day, day, curdate()) <= 7": WEEK,
        "day >= timestampadd(week, -1, curdate())": WEEK,
        "datediff(curdate(), day) <= 7": WEEK,
        "date_format(day, '%Y-%m') = date_format(now(), '%Y-%m')": MONTH,
    },
    "duckdb": {"date_diff('day', day, today()) <= 7": WEEK},
    "sqlite": {
        "strftime('%Y-%m', day) = strftime('%Y-%m', 'now')": MONTH,
        "day = date()": TODAY,
        "julianday('now') - julianday(day) < 8": WEEK,
    },
}


async def pinned(chat, model, name, *queries):
    model.script(*(querying(sql, f"{name}_{number}") for number, sql in enumerate(queries)), "Done.")
    await chat.ask("How many?", thread=name)
    return await chat.ask(f"pin: {name}", thread=name)


@on(*ALL)
async def test_data_that_ends_early_is_noticed_however_the_period_is_written(open_shop, shop, model):
    chat, periods, last = await open_shop(), PERIODS[shop.kind], TODAY - timedelta(70)
    for number, condition in enumerate(periods):
        await pinned(chat, model, f"p{number}", f"select count(*) as n from orders where total > 0 and {condition}")
        assert (await chat.ask(f"run: p{number}")).status == "answered"
    shop.run(f"update orders set day = '{last}'")
    for number, start in enumerate(periods.values()):
        answer = await chat.ask(f"run: p{number}")
        assert answer.status == ("failed" if start else "answered")
        assert not start or f"ends on {last.day} {last:%B %Y}" in answer.text
        assert not start or answer.text.endswith(f"which starts on {start.day} {start:%B %Y}.")


async def test_an_emptied_table_gives_no_zero(open_shop, shop, model):
    chat = await open_shop()
    await pinned(chat, model, "recent", "select count(*) as n from orders where day >= current_date - 7")
    shop.run("delete from orders")
    assert (await chat.ask("run: recent")).text.endswith("in `shop` has no dates at all.")


@on("postgresql")
async def test_a_scheduled_query_has_the_day_of_its_schedule(open_shop, shop, model):
    chat = await open_shop()
    # At any moment, one of the two has another day than UTC.
    zone = "Pacific/Kiritimati" if datetime.now(UTC).hour >= 10 else "Pacific/Pago_Pago"
    await pinned(chat, model, "day", "select cast(current_date as text) as d from orders limit 1")
    await chat.ask(f"schedule: day every day {zone}")
    [post] = await Ticks(chat).posts(24 * HOUR)
    assert f"| {datetime.now(ZoneInfo(zone)).date()} " in post.text


async def test_a_number_copied_into_a_query_is_not_pinned(open_shop, model):
    queries = "select avg(total) as a from orders", "select count(*) as n from orders where total > 20.375"
    model.script(
        *(call("query_source", source="shop", sql=sql, name=f"r{at}") for at, sql in enumerate(queries)), "Done."
    )
    await (chat := await open_shop()).ask("How many are above the average?")
    assert "copied from an earlier result (20.375)" in (await chat.ask("pin: above")).text


async def test_hiding_a_column_hides_the_names_that_results_gave_its_values(open_shop, shop, model):
    shop.run("create table patients (diagnosis text)", "insert into patients values ('Chronic zebra fever')")
    chat = await open_shop()
    model.script(querying("select diagnosis as ailment, count(diagnosis) as n from patients group by 1", "cases"), echo)
    await chat.ask("List the cases")
    assert (await chat.ask("hide: diagnosis")).text.startswith("I hid `diagnosis`, `ailment` in")
    model.script(run("cases"), echo)
    assert "hid_" in (await chat.ask("Show the cases", thread="new")).text
    assert "zebra" not in model.prompt()


@on("sqlite")
async def test_the_column_behind_a_hidden_name_stays_hidden_when_the_result_has_gone(open_shop, shop):
    chat = await open_shop()
    await fetched(chat, "select total as paid from orders")
    await chat.ask("hide: paid")
    await chat.ask("forget: result")
    with pytest.raises(Hidden):
        await fetched(chat, "select total from orders")
    await chat.ask("unhide: paid")
    assert await fetched(chat, "select total from orders")


@on("sqlite")
@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_query_behind_a_table_is_checked_and_outlasts_retention(open_shop, shop, model, is_saved):
    shop.run("create table jobs (id int, status text)", "insert into jobs values (1, 'open'), (2, 'done')")
    chat = await open_shop(retention_days=30)
    await fetched(chat, "select id from jobs where status = 'open'")
    model.script(*[run("kept = result.dropna()"), call("save_table", variable="kept"), "Saved."] * is_saved)
    await chat.ask("Keep it" if is_saved else "collect: result as kept by id", thread="keeping")
    model.script(run("len(kept)"), "Done.")
    await chat.ask("How many?")
    await chat.ask("pin: p")
    await retention.expire(chat.services, time.time() + 31 * 24 * HOUR)
    shop.run("insert into jobs values (3, 'open')")
    assert (await chat.ask("run: p", thread="later")).steps[-1].output == "2"
    shop.run("insert into jobs values (4, 'OPEN')")
    held = await chat.ask("run: p", thread="later")
    assert (held.status, "OPEN" in held.text) == ("failed", True)


@on("postgresql")
@pytest.mark.parametrize(
    "sql",
    [
        "select count(*) as n from refunds where coalesce(paid, day) >= current_date - 7",
        "select count(*) as n from refunds where day + interval '1 hour' >= now() - interval '1 second'",
        "select (select count(*) from orders where day >= current_date - 7) as sold, "
        "(select count(*) from refunds where day >= current_date - 7) as refunded",
        "with p as (select current_date - 7 as start) select count(*) from refunds, p where day >= p.start",
        "with p as (select current_date - 7 as s) select count(*) from refunds where day >= (select s from p)",
    ],
)
async def test_data_that_ends_early_is_noticed_behind_an_expression_and_in_each_table(open_shop, shop, model, sql):
    shop.run("create table refunds (day date, paid date)", f"insert into refunds values ('{TODAY - timedelta(70)}')")
    chat = await open_shop()
    await pinned(chat, model, "late", sql)
    assert "before the period asked about" in (await chat.ask("run: late")).text
