"""The guard on each warehouse's own SQL, and the real clients against an engine, an emulator or a script."""

import json
import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from adapters.cli.source_checks import check_sources
from bot.errors import Refused
from bot.sources.databases.catalog import all_sources
from bot.sources.databases.clocks import on_sql_server
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.guard import BadQuery, check
from bot.sources.databases.schema import Schema, SourceColumn, SourceTable
from tests.bot.sources.test_databases import TOTAL, fetched, querying
from tests.fakes import warehouses
from tests.fakes.databases import Database
from tests.fakes.google import ROBOT, key_pair
from tests.rig import notices_of

COLUMNS = tuple(SourceColumn(name, "text") for name in ("id", "d", "ts", "total", "region", "tags", "email"))
COMMON = [
    "select region, sum(total) from orders group by region having count(*) > 1 order by 2 desc",
    "select count(distinct id), avg(coalesce(total, 0)) from firm.shop.orders where region in ('a', 'b')",
    "with m as (select d, sum(total) t from shop.orders group by d) select t - lag(t) over (order by d) from m",
    "select case when total > 5 then 'big' else 'small' end, cast(total as int) from orders o where o.id is not null",
    "select a.id from orders a left join orders b on a.id = b.id where exists (select 1 from orders) union all "
    "select id from orders",
]
EVERYDAY = {
    "duckdb": """date_diff('day', d, current_date); percentile_cont(0.5) within group (order by total)
        quantile_cont(total, 0.9); arg_max(region, total); strftime(d, '%Y-%m'); time_bucket(interval 1 week, d)
        list_contains(tags, 'a'); regexp_extract(region, '(a)', 1); count(*) filter (where total > 1); epoch(ts)
        try_cast(region as int); string_split(region, ',')[1]; d - interval 1 month; list(id order by d); tags.size""",
    "snowflake": """iff(total > 1, 1, 0); div0(total, id); convert_timezone('UTC', 'Europe/Berlin', ts)
        dateadd(month, -1, current_date()); datediff('day', d, ts); date_trunc('week', d); tags:colour::string
        listagg(region, ', ') within group (order by id); try_to_number(region); zeroifnull(total)
        ratio_to_report(total) over (); approx_percentile(total, 0.9); to_varchar(d, 'YYYY-MM'); count_if(id > 1)
        region ilike any ('a%', 'b%')""",
    "bigquery": r"""date_diff(current_date(), d, day); timestamp_trunc(ts, month); format_date('%Y-%m', d)
        safe_divide(total, id); countif(total > 1); safe_cast(region as int64); approx_quantiles(total, 4)[offset(2)]
        date_trunc(d, week(monday)); date_sub(d, interval 1 month); extract(year from ts at time zone 'UTC')
        safe.parse_date('%F', region); regexp_contains(region, r'^\d'); tags.colour
        array_agg(struct(id, total) order by d limit 1); (select count(*) from unnest(tags) t where t.size > 1)""",
    "clickhouse": """toDate(ts); uniq(id); sumIf(total, id > 1); toStartOfMonth(d); quantile(0.9)(total); today() - 7
        argMax(region, total); dateDiff('day', d, today()); toYYYYMM(d); multiIf(id > 1, 'a', 'b'); count()
        formatDateTime(ts, '%Y'); arrayMap(x -> x * 2, tags); JSONExtractString(region, 'a'); uniqIf(id, id > 1)""",
    "tsql": """datefromparts(year(d), month(d), 1); datename(quarter, d); dateadd(day, -7, getdate()); top 5 id
        datediff(month, d, ts); convert(varchar(7), d, 120); isnull(total, 0); iif(id > 1, 1, 0); eomonth(d)
        format(d, 'yyyy-MM'); string_agg(region, ',') within group (order by id); try_convert(int, region)
        datepart(iso_week, d); count_big(*); percentile_cont(0.5) within group (order by total) over ()""",
}
WAYS_OUT = {
    "duckdb": """copy orders to 'x'; attach 'x'; install httpfs; select * from orders, 'x.csv'
        select * from orders, read_csv('x'); select * from orders, query('from x'); select getenv('X') from orders
        select * from orders, duckdb_settings(); select id from (summarize orders); select #7 from orders
        select columns('e.*') from orders; select region.getenv() from orders; select * from orders, glob('*')""",
    "snowflake": """copy into @s from orders; call p(); select system$abort_session(1) from orders
        select $1 from @s, orders; select * from orders, table(result_scan('x')); select * from orders, @s
        select * from orders, identifier('secret'); select identifier('email') from orders; select s.nextval from t
        select * from orders, table('secret'); select snowflake.cortex.complete('m', region) from orders
        select get_ddl('table', 'x') from orders; select * from other.shop.orders; select $7 from orders""",
    "bigquery": """export data options (uri = 'x') as select * from orders; execute immediate 'select 1'
        select * from orders, external_query('c', 'q'); select * from ml.predict(model m, table orders)
        select shop.remote(id) from orders; select * from orders, `other.shop.orders`; select `em\\x61il` from orders
        select * from orders, `region-eu`.INFORMATION_SCHEMA.JOBS; select session_user() from orders
        select `shop.lower`(region) from orders; select * from `shop.ord*`""",
    "clickhouse": """select * from orders into outfile 'x'; select * from orders, url('x', CSV); system shutdown
        select file('x') from orders; select * from orders, remote('h', system.users); select sleep(3) from orders
        select id from orders settings readonly = 0; select id from orders where region in system.users
        select id from orders where region in (system.users); select dictGet('d', 'a', 1) from orders
        select * apply(sleep) from orders; select columns('e') from orders; select id from orders format Null
        select * from orders, merge('system', '.*'); select * from orders, executable('x', TSV, 'a Int8')""",
    "tsql": """exec xp_cmdshell 'x'; select * into copied from orders; select * from orders with (updlock)
        select * from orders, openrowset(bulk 'x', single_clob) t; select * from orders, openquery(s, 'q')
        select id from orders delete from orders; select next value for s from orders; select dbo.len(id) from orders
        select * from far.firm.shop.orders; select * from orders, sys.sql_logins; select @@version from orders
        select id from orders waitfor delay '1:00'; select id from orders option (maxrecursion 0)""",
}


def listed(by_dialect):
    return [(one, part.strip()) for one, text in by_dialect.items() for part in text.replace("\n", ";").split(";")]


def schema(dialect):
    named = str.upper if dialect == "snowflake" else str
    columns = tuple(SourceColumn(named(one.name), one.type) for one in COLUMNS)
    return Schema(dialect, (SourceTable(named("shop"), named("orders"), columns),), named("firm"))


@pytest.mark.parametrize("dialect", EVERYDAY)
def test_twenty_everyday_queries_pass_as_they_were_written(dialect):
    queries = [*COMMON, *(f"select {part} from orders" for one, part in listed(EVERYDAY) if one == dialect)]
    assert len(queries) == 20
    assert [check(sql, schema(dialect)).sql for sql in queries] == queries


@pytest.mark.parametrize(("dialect", "sql"), listed(WAYS_OUT))
def test_no_way_to_write_or_reach_outside_passes(dialect, sql):
    with pytest.raises(BadQuery):
        check(sql, schema(dialect))


def test_a_keyword_that_the_parser_takes_for_a_name_is_one_for_the_server_too():
    assert check("select id from orders shutdown", schema("tsql")).sql == "select id from orders [shutdown]"


def test_snowflake_may_flatten_a_column_into_a_table():
    assert check("select t.value from orders, table(flatten(tags)) t", schema("snowflake")).columns == {"tags"}


def test_a_structs_field_counts_as_its_column():
    assert check("select o.email.domain from `firm.shop.orders` o", schema("bigquery")).columns >= {"email"}


def sent_to_sql_server(sql, zone="Asia/Tokyo"):
    table = SourceTable("dbo", "t", (SourceColumn("id", "int"), SourceColumn("ts", "datetimeoffset")))
    return on_sql_server(check(sql, Schema("tsql", (table,))), datetime(2026, 8, 1, 0, 30), ZoneInfo(zone))


def test_sql_server_is_given_the_bots_clock():
    sent = sent_to_sql_server("select 'getdate()', GETDATE( ), current_timestamp from t")
    assert sent == "select 'getdate()', {0}, {0} from t".format("cast('2026-08-01T00:30:00.000' as datetime)")
    summer = "[ts] < '2025-03-30T01:00:00+00:00' then 60 when [ts] < '2025-10-26T01:00:00+00:00' then 120"
    assert summer in sent_to_sql_server("select day(ts) from t", "Europe/Berlin")


@pytest.mark.parametrize(
    "condition",
    [
        "<o.ts> >= '2025-08-01' and ts is not null",
        "dateadd(day, 1, <ts>) between '2025-08-01' and '2025-09-01'",
        "datediff(day, <ts>, <ts>) > datediff(minute, ts, sysdatetimeoffset())",
        "ts > '2025-08-01 00:00 +02:00' or year(ts) = 2025",
    ],
)
def test_a_datetimeoffset_is_moved_to_our_zone_and_is_local_beside_a_plain_time(condition):
    sent = sent_to_sql_server("select ts from t o with (nolock) where " + re.sub(r"<(\S+)>", r"\1", condition))
    moved = "(select switchoffset([ts], 540) as [ts] from t o with (nolock)) as o"
    assert sent == f"select ts from {moved} where " + re.sub(r"<(\S+)>", r"cast(\1 as datetime2)", condition)


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """These clients have their makers' hosts built in."""
    for name, value in (
        ("http_proxy", "http://127.0.0.1:9"),
        ("https_proxy", "http://127.0.0.1:9"),
        ("no_proxy", "127.0.0.1"),
    ):
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")


async def asks_and_reruns(chat, model, sql, add_a_row):
    model.script(querying(sql), "Revenue is 40.75.")
    answer = await chat.ask("What is our revenue?")
    assert (answer.steps[0].ok, answer.unverified) == (True, ()), answer.steps[0].observation
    await chat.ask("pin: revenue")
    add_a_row()
    assert "536.37" in (await chat.ask("run: revenue", thread="later")).text


async def test_clickhouse_answers_a_question_and_runs_a_pin(open_shop, model, tmp_path):
    import clickhouse_connect

    with warehouses.clickhouse(tmp_path) as port:
        client = clickhouse_connect.get_client(host="127.0.0.1", port=port, autogenerate_session_id=False)
        client.command("create database shop")
        client.command(
            "create table shop.orders (d Date, ts DateTime, stage Enum8('won' = 1, 'lost' = 2), total Decimal(10, 2), "
            "net Int8 materialized 1) engine = ReplacingMergeTree order by d"
        )
        client.command("insert into shop.orders values ('2025-07-31', 1754001000, 'won', 40.75)")
        chat = await open_shop(database=Database(f"clickhouse://127.0.0.1:{port}/shop", None), timezone="Europe/Berlin")
        data = await fetched(chat, "select d, ts, toDate(ts) as day from shop.orders o final")
        assert [str(values[0])[:16] for values in data.values()] == [
            "2025-07-31",
            "2025-08-01 00:30",
            "2025-08-01",
        ]
        assert list(await fetched(chat, "select * from orders")) == ["d", "ts", "stage", "total"]
        for rest in "", "where total > 1 or total < 0":
            sql = f"select count() as n from orders prewhere toDate(ts) = '2025-08-01' or d < '2000-01-01' {rest}"
            assert await fetched(chat, sql) == {"n": [1]}
        assert await fetched(chat, "select cast('DE' as FixedString(3)) as code from orders") == {"code": ["DE"]}
        assert await fetched(chat, "select total from orders where total < 0") == {"total": []}
        assert await fetched(chat, "select toFloat32(0.1) as rate from orders") == {"rate": [0.1]}
        with pytest.raises(Refused, match=r"The database said: .*totl") as refusal:
            await fetched(chat, "select totl from orders")
        assert "127.0.0.1" not in str(refusal.value)
        more = "insert into shop.orders (total) values (495.62)"
        await asks_and_reruns(
            chat, model, "select sumIf(total, total > 0) as revenue from orders", lambda: client.command(more)
        )
        assert "stage Enum (one of 'won' 'lost')" in model.prompt(0)
        client.command("create table shop.cases (illness String, label String alias upper(illness)) engine = Memory")
        assert await fetched(chat, "select count() as n from cases") == {"n": [0]}
        await chat.ask("hide: illness")
        client.command("create view shop.kinds as select uniq(illness) as n from shop.cases")
        assert await fetched(chat, "select n from kinds") == {"n": [0]}
        with pytest.raises(Refused, match="`label` is hidden"):
            await fetched(chat, "select label from cases")
        client.command("create table shop.policed engine = MergeTree order by id as select 2 as id")
        client.command("create view shop.seen as select * from shop.policed")
        client.command("create table shop.merged as shop.policed engine = Merge('shop', 'policed')")
        for name in "policed", "seen", "merged":
            with pytest.raises(Refused, match=f"no row of `{name}`"):
                await fetched(chat, f"select count() from {name}")
        assert [one.level for one in await check_sources(chat.services.settings)][:2] == ["ok", "fault"]
        client.command("insert into shop.policed values (1)")
        model.script(querying("select count() as n from seen"), "Done.")
        assert "may hide rows of seen" in str(notices_of(await chat.ask("How many?", thread="policed")))


async def test_snowflake_answers_a_question_and_runs_a_pin(open_shop, model, monkeypatch):
    from snowflake.connector import connect

    from bot.sources.databases.snowflake import Snowflake

    with warehouses.snowflake() as port:
        where = {"host": "127.0.0.1", "port": port, "protocol": "http", "account": "firm"}
        quiet = {"platform_detection_timeout_seconds": 0, "session_parameters": {"CLIENT_TELEMETRY_ENABLED": False}}
        with connect(user="u", password="p", database="firm", schema="public", **where, **quiet) as own:
            run = own.cursor().execute
            run("create schema sales")
            run('create table sales.orders (total number(10, 2), "netAmount" int)')
            run("insert into sales.orders values (40.75, 3)")
            chat = await open_shop(
                database=Database(f"snowflake://u:p@127.0.0.1:{port}/firm/public?account=firm&protocol=http", None),
                timezone="Europe/Berlin",
            )
            sql = "select iff(sum(netAmount) > 0, sum(total), 0) as revenue from firm.sales.orders"
            await asks_and_reruns(chat, model, sql, lambda: run("insert into sales.orders values (495.62, 1)"))
            assert '- SALES.ORDERS: TOTAL number, \\"netAmount\\" number' in model.prompt(0)
            run("create table sales.visits (ts timestamp_tz)")
            run("insert into sales.visits values ('2025-07-31 15:30:00-07:00')")
            assert await fetched(chat, "select v.ts::date as d from sales.visits v") == {"D": [date(2025, 8, 1)]}

            async def made_from(**shown):
                """The emulator has no generated columns, so its listing is altered."""
                fields = ", ".join(f"'{value}' as \"{name}\"" for name, value in shown.items())
                listing = f"select 'ORDERS' as \"table_name\", 'VIRTUAL_COLUMN' as \"kind\", {fields}"
                monkeypatch.setattr(
                    Snowflake, "_run", lambda own, sql: ask(own, listing if shown and sql[:4] == "show" else sql)
                )
                [source] = all_sources(chat.services.settings).values()
                found = await with_connection(source, chat.services.settings, Snowflake.schema)
                return found.find("", "sales", "orders")[0].made_from("TOTAL")

            ask = Snowflake._run
            assert await made_from() == {"TOTAL"}
            assert await made_from(column_name="TOTAL", expression='2 * "netAmount"') == {"TOTAL", "netAmount"}
            assert await made_from(column_name="netAmount", expression="1") == {"TOTAL", "netAmount"}


async def test_bigquery_is_sent_its_cap_deadline_and_zone(open_shop, tmp_path):
    scanned = 2**20
    async with warehouses.bigquery(lambda: scanned) as (url, jobs):
        key = {"client_email": ROBOT, "private_key": key_pair()[0], "token_uri": f"{url}/token"}
        (tmp_path / "key.json").write_text(json.dumps(key))
        database = Database("bigquery://my-firm?credentials_path=key.json", None)
        chat = await open_shop(database=database, google_url=url, timezone="Asia/Tokyo")
        for name in "shop.orders", "my-firm.shop.orders", "`my-firm.shop.orders`":
            assert await fetched(chat, TOTAL.replace("orders", name)) == {"revenue": [40.75]}
        assert (jobs[-1]["jobTimeoutMs"], jobs[-1]["connectionProperties"][0]["value"]) == ("61000", "Asia/Tokyo")
        scanned = 11 * 2**30
        with pytest.raises(Refused, match=r"10 GB \(THREADSHEET_MAX_BILLED_GB\)"):
            await fetched(chat, TOTAL.replace("orders", "shop.orders"))
