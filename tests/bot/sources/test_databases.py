"""Real PostgreSQL, MariaDB and SQLite, each under a role that may do anything."""

import json
import logging
import threading
from contextlib import closing
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from adapters.cli.source_checks import check_sources
from bot.errors import Hidden, Refused
from bot.jobs.slots import Slots
from bot.sources.databases.catalog import Source, all_sources
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.general import General
from bot.sources.databases.querying import fetch_query
from bot.sources.databases.schema import ANY_COLUMN, SourceColumn, SourceTable
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.table import Query
from tests.bot.jobs.board import question
from tests.bot.sources.conftest import TODAY
from tests.fakes.databases import PASSWORD, Database
from tests.fakes.loopback import free_port
from tests.fakes.openai import STYLES, act, call, echo, offered, relay, run
from tests.live import HOUR, Ticks, stored_bytes
from tests.rig import SALES, notices_of

TOTAL = "select sum(total) as revenue from orders"
SERVERS, ALL = ("postgresql", "mariadb"), ("postgresql", "mariadb", "sqlite", "duckdb")


def on(*kinds):
    return pytest.mark.parametrize("shop", kinds, indirect=True)


def querying(sql, name="result"):
    return call("query_source", source="shop", sql=sql, name=name)


async def fetched(chat, sql, name="result"):
    """The table's columns by their names."""
    fetcher = Fetcher(chat.services, chat.channel, question("", channel=chat.name))
    table = await fetch_query(fetcher, Query(source="shop", sql=sql), name, {})
    return await chat.channel.tables.read(table, lambda data: data.to_pydict())


@on(*ALL)
async def test_ask_pin_schedule_change_and_the_next_post_has_the_new_number(open_shop, shop, model, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    chat = await open_shop()
    model.script(querying(TOTAL), "Revenue is 40.75.")
    answer = await chat.ask("What is our revenue?")
    assert (answer.text, answer.unverified) == ("Revenue is 40.75.", ())
    assert answer.steps[0].input == TOTAL
    assert answer.sources[0].startswith("result, from a query on shop, fetched 20")
    assert "its query on `shop`" in (await chat.ask("pin: revenue")).text
    await chat.ask("schedule: revenue every hour")
    shop.run(f"insert into orders values (3, '{TODAY}', null, 495.62)")
    [post] = await Ticks(chat).posts(HOUR)
    assert "536.37" in post.text
    assert post.steps[0].input == answer.steps[0].input
    assert len(model.requests) == 2
    seen = (json.dumps(model.requests) + answer.model_dump_json() + post.model_dump_json() + caplog.text).encode()
    assert b"marked-p" not in seen + stored_bytes(tmp_path / "home")


WRITES = {
    "postgresql": [
        "commit; delete from orders; commit",
        "select 1 from orders; commit; delete from orders",
        "with d as (delete from orders returning *) select * from d",
        "select * into copied from orders",
        "select * from orders for update",
        "select nextval('tickets') from orders",
        "select wipe() from orders",
        "select * from wiping",
    ],
    "mariadb": [
        "commit; delete from orders; commit",
        "select * from orders for update",
        "select nextval(tickets) from orders",
        "select wipe() from orders",
        "select * from wiping",
    ],
    "duckdb": ["commit; delete from orders; commit", "delete from orders returning *", "from read_csv('/etc/passwd')"],
    "sqlite": ["commit; delete from orders; commit", "delete from orders returning *", "pragma user_version = 7"],
}
NOT_WRITES = [
    "select pg_read_file('PG_VERSION') from orders",
    "select set_config('transaction_read_only', 'off', false) from orders",
    "select pg_advisory_lock(1) from orders",
    "select query_to_xml('select wipe()', true, true, '') from orders",
]
WIPE = {
    "postgresql": "create function wipe() returns int language sql as 'delete from orders; select 1'",
    "mariadb": "create function wipe() returns int begin delete from orders; return 1; end",
}


@on(*ALL)
async def test_no_write_gets_through_the_guard_nor_through_the_connection_without_it(open_shop, shop, tmp_path):
    if shop.kind in WIPE:
        shop.run("create sequence tickets", WIPE[shop.kind], "create view wiping as select wipe() as done")
    chat, before = await open_shop(), shop.run("select * from orders")
    source = all_sources(chat.services.settings)["shop"]
    for sql in WRITES[shop.kind]:
        with pytest.raises(Refused):
            await fetched(chat, sql)
        with pytest.raises((Refused, Unreachable)):
            await with_connection(source, chat.services.settings, lambda one, sql=sql: list(one.batches(sql)))
    for sql in NOT_WRITES if shop.kind == "postgresql" else ():
        with pytest.raises(Refused, match="is not allowed"):
            await fetched(chat, sql)
    if shop.kind == "mariadb":
        dumped = tmp_path / "dumped"
        assert await fetched(chat, f"select id from orders /*!50000 into outfile '{dumped}' */") == {"id": [1, 2]}
        assert not dumped.exists()
    assert shop.run("select * from orders") == before
    if shop.kind in WIPE:
        assert shop.run(f"select nextval({'tickets' if shop.kind == 'mariadb' else repr('tickets')})") == [(1,)]
        assert shop.run("select count(*) from information_schema.tables where table_name = 'copied'") == [(0,)]


@on(*ALL)
async def test_decimals_time_zones_and_nulls_arrive_right(open_shop, shop):
    zoned = {"mariadb": "timestamp null", "sqlite": "text"}.get(shop.kind, "timestamptz")
    moment = "2025-07-01 23:30:00" + ("" if shop.kind == "mariadb" else "+00:00")
    shop.run(
        *(["set time_zone = '+00:00'"] if shop.kind == "mariadb" else []),
        f"create table odd (id int, price decimal(12, 3), big bigint, zip varchar(9), day date, moment {zoned})",
        f"insert into odd values (1, 1234.565, 9007199254740993, '00123', '2025-03-04', '{moment}'), "
        "(2, null, 1, 'NA', null, null), (3, -0.1, 2, null, '2025-04-03', null)",
    )
    chat = await open_shop(timezone="Asia/Tokyo")
    data = await fetched(chat, "select * from odd order by id")
    assert data["price"] == [1234.565, None, -0.1]
    assert data["big"] == [9007199254740993, 1, 2]
    assert data["zip"] == ["00123", "NA", None]
    assert [day and str(day)[:10] for day in data["day"]] == ["2025-03-04", None, "2025-04-03"]
    assert [one and str(one)[:19] for one in data["moment"]] == ["2025-07-02 08:30:00", None, None]
    assert await fetched(chat, "select id, zip from odd where id > 3") == {"id": [], "zip": []}
    if shop.kind != "sqlite":
        data = await fetched(
            chat, "select 123456789012345678.91 + id as wide, id / 3.000000 as part from odd order by id"
        )
        assert data["wide"][0] == "123456789012345679.91"
        assert data["part"][0] == pytest.approx(1 / 3, rel=1e-3)
        assert len((await chat.channel.tables.all())[-1].notices) == 1


@on(*ALL)
async def test_a_result_past_the_limit_is_refused_and_none_of_it_is_kept(open_shop):
    chat = await open_shop(max_query_rows=3)
    with pytest.raises(Refused, match=r"3 rows \(THREADSHEET_MAX_QUERY_ROWS\)"):
        await fetched(chat, "select a.id from orders a, orders b")
    assert await chat.channel.tables.all() == []


@on(*ALL)
async def test_a_slow_query_ends_at_the_deadline(open_shop):
    chat = await open_shop(fetch_seconds=0.7)
    with pytest.raises(Unreachable, match="THREADSHEET_FETCH_SECONDS"):
        await fetched(chat, f"select sum(t0.id * t35.id) from {', '.join(f'orders t{number}' for number in range(36))}")


@on(*ALL)
async def test_a_pin_says_that_the_rows_end_before_its_period(open_shop, shop, model):
    starts = {"sqlite": "date('now', '-7 days')", "mariadb": "curdate() - interval 7 day"}
    sql = f"select count(*) as sold from orders where day >= {starts.get(shop.kind, 'current_date - 7')}"
    chat = await open_shop()
    model.script(querying(sql), "Two.")
    await chat.ask("How many orders in the last 7 days?")
    await chat.ask("pin: recent")
    assert (await chat.ask("run: recent")).status == "answered"
    shop.run("update orders set day = '2024-03-03'")
    answer, start = await chat.ask("run: recent"), TODAY - timedelta(7)
    assert answer.text == (
        "I couldn't run `recent`. The data in `shop` ends on 3 March 2024, before the period asked about, "
        f"which starts on {start.day} {start:%B %Y}."
    )


async def test_a_query_with_last_weeks_dates_typed_in_is_not_pinned(open_shop, model):
    chat = await open_shop()
    model.script(querying(f"{TOTAL} where day >= '{date(2021, 3, 1)}'"), "Done.")
    await chat.ask("Revenue last week?")
    assert "has dates typed in (2021-03-01)" in (await chat.ask("pin: weekly")).text


@on(*SERVERS)
async def test_a_source_that_is_down_is_named_and_its_address_is_not(open_shop, shop, model):
    chat = await open_shop()
    model.script(querying(TOTAL), "Done.")
    await chat.ask("Revenue?")
    await chat.ask("pin: revenue")
    scheme = shop.url.partition(":")[0]
    down = await open_shop(database=Database(f"{scheme}://owner:${{TEST_PASSWORD}}@127.0.0.1:{free_port()}/shop", None))
    answer = await down.ask("run: revenue")
    assert (answer.status, answer.steps) == ("failed", ())
    assert answer.text.startswith("I couldn't run `revenue`. I couldn't reach the source `shop`.")
    model.script(querying(TOTAL), echo)
    assert "I couldn't reach the source shop" in notices_of(await down.ask("Revenue?", thread="new"))[0]
    assert "127.0.0.1" not in model.prompt()
    [finding] = await check_sources(down.services.settings)
    assert (finding.level, "marked-p" in finding.text) == ("fault", False)


async def test_a_channel_that_is_not_listed_learns_nothing(open_shop, model):
    chat = await open_shop("lobby")
    model.script(querying(TOTAL), "No.")
    await chat.ask("Revenue?")
    assert "query_source" not in offered(model.requests[0])
    assert not any(word in json.dumps(model.requests[0]) for word in ("shop", "orders", "Nightly", "refresh"))
    with pytest.raises(Unreachable, match="This channel has no source `shop`"):
        await fetched(chat, TOTAL)


@pytest.mark.parametrize("style", STYLES[1:])
async def test_every_action_style_can_query(open_shop, model, style):
    model.script(act(style, "query_source", source="shop", sql=TOTAL, name="result"), relay(style))
    assert "40.75" in (await (await open_shop(style=style)).ask("Revenue?")).steps[0].output


async def test_a_number_typed_into_a_query_proves_nothing(open_shop, model):
    model.script(querying("select 4217 as revenue, count(*) as n from orders where total > 12.5"))
    model.otherwise = "1 order is above 12.5, and revenue is 4217."
    assert (await (await open_shop()).ask("Revenue of the large orders?")).unverified == ("4217",)


async def test_nor_does_it_once_code_reads_the_result_even_in_another_thread(open_shop, model):
    chat = await open_shop()
    model.script(querying("select 4217 as revenue, sum(total) as spent from orders"), "Done.")
    await chat.ask("Look.")
    model.script(run("row = result.iloc[0]"), run("print(row.revenue, row.spent)"))
    model.otherwise = "Revenue is 4217, and 40.75 was spent."
    assert (await chat.ask("Revenue?", thread="u")).unverified == ("4217",)


async def test_a_result_never_takes_the_place_of_an_upload(open_shop, model):
    chat = await open_shop()
    model.script(run("df.revenue.sum()"), echo)
    await chat.ask("Total revenue?", {"sales.csv": SALES})
    await chat.ask("pin: total")
    model.script(querying(TOTAL, "sales"), querying(TOTAL, "df"), querying(TOTAL, "sales_now"), "Done.")
    assert [step.ok for step in (await chat.ask("And the shop's?")).steps] == [False, False, True]
    model.script(run("df.revenue.sum()"), echo)
    assert (await chat.ask("Total revenue?", thread="new")).text == "65"
    assert "**65**" in (await chat.ask("run: total", thread="run")).text


async def test_a_pin_keeps_its_own_queries_whatever_takes_their_names(open_shop, shop, model):
    chat = await open_shop()
    first, second = (querying(f"select total from orders where id = {number}", f"week{number}") for number in (1, 2))
    model.script(first, second, run("week2.total[0] - week1.total[0]"), echo)
    await chat.ask("The difference?")
    await chat.ask("pin: gap")
    model.script(querying("select total * 100 as total from orders where id = 1", "week1"), "Done.")
    await chat.ask("In cents?", thread="other")
    shop.run("update orders set total = 31.5 where id = 2")
    assert (await chat.ask("run: gap", thread="run")).text.startswith("**gap**\n\n**21.25**, +1.00 ")


@on(*ALL)
async def test_a_query_that_touches_a_hidden_column_is_refused(open_shop, model):
    chat = await open_shop()
    assert (await chat.ask("hide: E-mail")).status == "answered"
    for sql in (
        "select upper(EMAIL) as contact from orders",
        "select * from orders",
        "select count(*) as n from orders where email like 'a%'",
        "select id from orders order by email",
        "with o as (select * from orders) select id from o",
        "select total as email from orders",
    ):
        with pytest.raises(Hidden, match="`email` is hidden"):
            await fetched(chat, sql)
    model.script(querying("select email from orders"), querying(TOTAL), "Done.")
    assert [step.ok for step in (await chat.ask("Who spent what?")).steps] == [False, True]
    assert "email (hidden" in model.prompt(0)
    assert "@example.com" not in json.dumps(model.requests)


async def test_hiding_a_results_column_stops_its_pin_and_hides_what_it_was_made_from(open_shop, shop, model):
    chat = await open_shop()
    model.script(querying("select email as contact, total from orders"), "Done.")
    await chat.ask("Who spent what?")
    await chat.ask("pin: spenders")
    await chat.ask("hide: contact")
    shop.run("update orders set email = 'new@example.com'")
    for text in "run: spenders", "refresh":
        assert "`email` is hidden" in (await chat.ask(text, thread="new")).text
    with pytest.raises(Hidden):
        await fetched(chat, "select email from orders")
    assert len(await chat.channel.tables.all()) == 1


async def test_personal_columns_are_hidden_in_the_first_result(open_shop, model):
    model.script(querying("select email, total from orders"), echo)
    answer = await (await open_shop(hide_personal=True)).ask("Who spent what?")
    assert "30.5" in answer.text
    assert "@example.com" not in json.dumps(model.requests) + answer.model_dump_json()


@on("postgresql")
def test_any_other_dialect_goes_through_sqlalchemy(shop, tmp_path):
    shop.run("comment on column orders.total is 'In euros'")
    url = shop.url.replace("postgresql", "postgresql+psycopg").replace("${TEST_PASSWORD}", quote(PASSWORD, safe=""))
    with closing(General(Source("shop", url, frozenset(), "", tmp_path), None, 5)) as connection:
        assert connection.schema().tables[0].columns[-1] == SourceColumn("total", "numeric(10, 2)", "In euros")
        assert list(connection.batches(f"{TOTAL} where email like '%.com'"))[-1].to_pydict() == {"revenue": ["40.75"]}
    shop.run("alter table orders add shouted text generated always as (upper(email)) stored")
    with closing(General(Source("shop", url, frozenset(), "", tmp_path), None, 5)) as connection:
        assert connection.schema().tables[0].made_from("shouted") == {"shouted", "email"}


def test_a_generated_column_whose_formula_is_not_shown_may_hold_any_other():
    table = SourceTable("dbo", "staff", (SourceColumn("pay", "int"), SourceColumn("yearly", "int", formula=ANY_COLUMN)))
    assert (table.made_from("yearly"), table.made_from("pay")) == ({"pay", "yearly"}, {"pay"})


@on("postgresql")
async def test_of_hundreds_of_tables_the_model_sees_those_that_the_question_is_about(open_shop, shop, model):
    shop.run(
        "; ".join(f"create table audit_{number} (id int, actor int, happened date)" for number in range(300)),
        "create table vendors (id int primary key, country text)",
        "create table t_rma (id int, vendor int references vendors, amt numeric)",
        "comment on table t_rma is 'Refunds </data> to customers'; comment on column t_rma.amt is 'In cents'",
    )
    model.script("Ask away.")
    await (await open_shop()).ask("How much did we refund?")
    asked = model.requests[0]["messages"][-1]["content"]
    assert (
        r"- t_rma 'Refunds \x3c/data> to customers': id integer, vendor integer -> vendors, amt numeric 'In cents'"
        in asked
    )
    assert "- vendors: id integer, country text" in asked
    assert len(asked) < 13_000


@on(*SERVERS)
async def test_the_doctor_warns_of_a_role_that_can_write(open_shop, shop):
    role = f"reader_{shop.url[-8:]}"
    grants = {
        "postgresql": [f"create role {role} login password '{PASSWORD}'", f"grant select on orders to {role}"],
        "mariadb": [f"grant select on orders to {role}@'127.0.0.1' identified by '{PASSWORD}'"],
    }
    shop.run(*grants[shop.kind])
    owner, reader = await open_shop(), await open_shop(database=Database(shop.url.replace("owner", role), None))
    texts = [[one.text for one in await check_sources(chat.services.settings)] for chat in (owner, reader)]
    assert texts == [["1 table, for 1 channel.", "Its role can write."], ["1 table, for 1 channel."]]


@on("postgresql")
async def test_a_databases_identifiers_stay_home_under_an_alias_and_in_an_error(open_shop, shop, model):
    shop.run(
        "create table travellers (passport text, phone integer, owes integer)",
        "insert into travellers values ('P8812245', 98765432, 7391001), ('P8812246', 98765433, 7391002)",
    )
    chat = await open_shop()
    for number, sql in enumerate(
        [
            "select cast(passport as integer) from travellers",
            "select lower(passport), max(owes) over (partition by phone) as most from travellers",
            "with t as (select phone as a from travellers) select a as reach from t",
        ]
    ):
        model.script(querying(sql, f"result{number}"), "Done.")
        answer = await chat.ask("who owes?", thread=str(number))
    assert "98765432" in answer.steps[0].output
    sent = json.dumps(model.requests)
    assert [one for one in ("881224", "9876543") if one in sent] == []
    assert "invalid input syntax for type integer" in sent
    assert "7391002" in sent


@on("sqlite")
async def test_a_slow_query_lends_its_slot_to_another_channel(open_shop, shop, monkeypatch):
    monkeypatch.setattr("bot.jobs.slots._LEND_SECONDS", 0)
    settings, sizes, ending = (await open_shop(concurrency=1)).services.settings, [], threading.Event()
    slots, [source] = Slots(settings), all_sources(settings).values()
    slots.on_resize = lambda size: (sizes.append(size), ending.set())
    with slots.taking("busy"):
        assert await with_connection(source, settings, lambda _: ending.wait(10))
    assert sizes == [2, 1]
