"""A query gives through the bot what it gives through the database's own driver."""

import os
import random
import select
import socket
import threading
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from adapters.cli.source_checks import check_sources
from bot.errors import Hidden, Refused
from bot.sources.databases.mysql import _options
from bot.sources.fetcher import Unreachable
from tests.bot.sources.test_databases import ALL, fetched, on, querying
from tests.fakes.databases import PASSWORD, Database
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import notices_of

BERLIN = ZoneInfo("Europe/Berlin")
NUMBERS = """{n} + {n}; {n} - -{n}; {n} * 2; {n} / 4; mod({n}, 3); abs({n}); round({n}, 1); floor({n} / 10); {n} % 7;
    coalesce({n}, 0); floor(log10(abs({n}) + 1000)); case when {b} then {n} end; length({t}); nullif({n}, 1)"""
TEXTS = "upper({t}); substr({t}, 2, 3); replace({t}, 'a', '--'); trim({t}); coalesce({t}, '/* it''s */')"
TESTS = "{n} > {n}; {t} like '%a_%'; {n} is null; {n} between 1 and 50; not ({b}); {n} in (1, 2, null); {b} or {b}"
OWN = {
    "postgresql": """to_char(d, 'id "Period ended" DD'); date_trunc('month', d)::date; U&'\\0041'; $q$it's$q$
        {t} ~* '^A'
        date_bin('7 days', d, '2026-01-01')::date; cast({n} as numeric(9, 1)); E'a\\'b'; extract(epoch from ts)""",
    "mariadb": """100 * ({t} regexp 'n'); hour(d + interval 1.5 hour); date_format(d, '%x-%v %i'); {n} div 2; 5--{n}
        yearweek(d, 1); 'a\\'b'; "text"; cast({n} as decimal(9, 1))""",
    "sqlite": """2 * like('A%', {t}); cast({n} as numeric); strftime('%W %w', d); date(d, 'start of month', '-1 day')
        max({n}, 2); {t} glob 'a*'; cast(d as date); (select sum(value) from json_each('[1, 2]'))""",
    "duckdb": """{n} // 2; date_diff('month', d, date '2026-01-01'); strftime(d, '%G-%V'); {t}[2:3]; {n} ** 2
        last_day(d); try_cast({t} as int); epoch(ts); cast({n} as float)""",
}
MOMENTS = "2025-07-31 22:30:00", "2025-01-31 23:30:00", "2025-01-31 22:30:00", "2025-10-26 00:30:00"


def quoted(shop, name):
    return f"`{name}`" if shop.kind == "mariadb" else f'"{name}"'


def awkward(shop):
    zoned = {"mariadb": "timestamp null", "sqlite": "text"}.get(shop.kind, "timestamptz")
    user, net, order, big = (quoted(shop, name) for name in ("user", "netAmount", "order", "größe €"))
    texts, amounts, rows = ("'Ann'", "'ban ana'", "'NA'", "null", "''"), ("1.5", "-20.25", "null", "1000", "0.1"), []
    for row in range(10):
        moment = MOMENTS[row % 4] + ("" if shop.kind == "mariadb" else "+00:00")
        day = f"'2024-{row + 1:02}-{row * 3 + 1:02}'" if row else "null"
        rows.append(f"({row}, {texts[row % 5]}, {amounts[row * 2 % 5]}, {row % 3}, {row * 10**9}, {day}, '{moment}')")
    shop.run(
        *(["set time_zone = '+00:00'"] if shop.kind == "mariadb" else []),
        f"create table {quoted(shop, 'User')} (id int, {user} varchar(9), {net} decimal(9, 2), {order} int, "
        f"{big} bigint, d date, ts {zoned})",
        f"insert into {quoted(shop, 'User')} values {', '.join(rows)}",
    )
    return {"n": ["id", net, order, big, "1"], "t": [user, "'x'"], "b": [f"{order} = 1"]}


def plain(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return pytest.approx(float(value), rel=1e-6) if isinstance(value, Decimal | float) else value


@on(*ALL)
async def test_generated_queries_give_what_the_driver_alone_gives(open_shop, shop):
    chance, names = random.Random(int(os.environ.get("SEED", "7"))), awkward(shop)
    forms = {"n": NUMBERS, "t": TEXTS, "b": TESTS, "own": OWN[shop.kind].replace("\n", ";")}

    def made(kind, depth):
        if not depth:
            return chance.choice(names[kind])
        start, *parts = chance.choice(forms[kind].split(";")).split("{")
        return start + "".join(f"({made(part[0], chance.randrange(depth))}){part[2:]}" for part in parts)

    chat, compared = await open_shop(timezone="Europe/Berlin"), 0
    zone = {"postgresql": ["set time zone 'Europe/Berlin'"], "duckdb": ["set TimeZone = 'Europe/Berlin'"]}
    for _ in range(rounds := int(os.environ.get("ROUNDS", "6"))):
        values = [made(kind, 3) for kind in ("n", "n", "t", "b", "own", "own", "own", "own")]
        listed = ", /* and */ ".join(f"{value} as c{place}" for place, value in enumerate(values))
        sql = f"select {listed} from {quoted(shop, 'User')} where {made('b', 2)} or id > 4 order by id -- done"
        try:
            expected = shop.run(*zone.get(shop.kind, ()), sql)
        except Exception:
            with pytest.raises(Refused, match="The database said"):
                await fetched(chat, sql)
            continue
        got = zip(*(await fetched(chat, sql)).values(), strict=True)
        exact = [[one if not isinstance(one, date) else plain(one) for one in row] for row in got]
        assert exact == [list(map(plain, row)) for row in expected], sql
        compared += 1
    assert compared >= rounds / 2


@on("postgresql")
async def test_a_name_is_shown_and_sent_as_it_must_be_typed(open_shop, shop, model):
    awkward(shop)
    chat = await open_shop()
    sql = "select count(*) as n, count(distinct user) as users, sum(u.netAmount) as net from postgres.public.User u"
    assert await fetched(chat, sql) == {"n": [10], "users": [4], "net": [1962.7]}
    for hiding in 'select U&"em\\0061il" from orders', "select id from orders where id in (table pg_shadow)":
        with pytest.raises(Refused):
            await fetched(chat, hiding)
    with pytest.raises(Refused, match=r'Perhaps you meant to reference the column "orders.total"'):
        await fetched(chat, "select totl from orders")
    model.script("Ask away.")
    await chat.ask("How many users?")
    assert '- "User": id integer, "user" character varying(9)' in model.requests[0]["messages"][0]["content"]


@on(*ALL)
async def test_the_model_is_shown_labels_and_common_values_but_no_hidden_or_personal_one(open_shop, shop, model):
    stage = {"postgresql": "stage", "sqlite": "text"}.get(shop.kind, "enum('CLOSED_WON', 'OPEN')")
    row = "('CLOSED_WON', 'EMEA', 'Zqx Unit', 'ada@example.com', 'hunter2')"
    shop.run(
        *(["create type stage as enum ('CLOSED_WON', 'OPEN')"] if shop.kind == "postgresql" else []),
        f"create table deals (stage {stage}, area text, team text, owner text, password text)",
        f"insert into deals values {row}, {row}",
        "create view renamed as select team as squad from deals",
    )
    chat = await open_shop()
    await chat.ask("hide: team")
    model.script("Ask away.")
    await chat.ask("How many deals were won?")
    assert ("(such as 'CLOSED_WON')" if shop.kind == "sqlite" else "(one of 'CLOSED_WON' 'OPEN')") in model.prompt()
    assert "(such as 'EMEA')" in model.prompt()
    assert not any(value in model.prompt() for value in ("Zqx", "ada@", "hunter2"))


@on("postgresql")
async def test_rows_that_a_policy_hides_are_not_zero(open_shop, shop, model):
    shop.run(
        f"create role policed login password '{PASSWORD}'",
        "create view mine with (security_invoker) as select count(*) as n from orders",
        "create view owners as select * from orders",
        "grant select on orders, mine, owners to policed",
        "alter table orders enable row level security",
    )
    chat = await open_shop(database=Database(shop.url.replace("owner", "policed"), None))
    assert await fetched(chat, "select count(*) as n from owners") == {"n": [2]}
    for table, policy in (
        ("mine", "select 1"),
        ("orders", "create policy nobodys on orders using (id < 0)"),
        ("orders", "alter policy nobodys on orders using (id = current_setting('app.tenant')::int)"),
    ):
        shop.run(policy)
        with pytest.raises(Refused, match=f"no row of `{table}`"):
            await fetched(chat, f"select count(*) from {table}")
    assert [one.level for one in await check_sources(chat.services.settings)][:2] == ["ok", "fault"]
    for condition, warned in ("id = 1", True), ("true", False):
        shop.run(f"alter policy nobodys on orders using ({condition})")
        model.script(querying("select count(*) as n from orders"), "Done.")
        assert ("may hide rows of orders" in str(notices_of(await chat.ask("Orders?", thread=condition)))) == warned


@on(*ALL)
async def test_a_time_falls_on_the_same_day_everywhere_in_summer_and_winter(open_shop, shop, model):
    awkward(shop)
    chat, table = await open_shop(timezone="Europe/Berlin"), quoted(shop, "User")
    days = ["2025-08-01", "2025-02-01", "2025-01-31", "2025-10-26"]
    day = "date(ts)" if shop.kind in ("sqlite", "mariadb") else "cast(ts as date)"
    sql = f"with {table} as (select * from {table}) select ts, {day} as d from {table} where id < 4 order by id"
    sql = sql if shop.kind == "mariadb" else sql[sql.index("select ts") :]
    assert [[str(one)[:10] for one in own] for own in (await fetched(chat, sql)).values()] == [days, days]
    code = "print(*result.ts.dt.date, *sql('select cast(ts as date) as d from result').d.dt.date)"
    model.script(querying(sql), run(code), echo)
    assert " ".join(days * 2) in (await chat.ask("Which days?")).text


async def test_sql_counts_days_in_the_zone_of_its_columns(open_shop, model):
    frame = (
        "t = pd.DataFrame({'here': pd.to_datetime(['2025-08-01 00:30+02:00'])}); t['utc'] = t.here.dt.tz_convert('UTC')"
    )
    days = "print(*(sql(f'select day({name}) as d from t').d[0] for name in t))"
    model.script(run(f"{frame}\n{days}"), echo)
    assert (await (await open_shop()).ask("Which days?")).steps[0].output == "1 31"


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
async def test_sqlites_now_is_the_bots_and_its_spans_stay_exact(open_shop, zone):
    values = {
        "date('now')": str(datetime.now(ZoneInfo(zone)).date()),
        "current_date": str(datetime.now(ZoneInfo(zone)).date()),
        "unixepoch('now') - unixepoch(datetime('now'))": 0,
        "time(unixepoch('now', 'start of day'), 'unixepoch')": "00:00:00",
        "julianday('2025-04-01T00:00Z') - julianday('2025-03-01T00:00Z')": 31,
        "datetime('2025-03-01 10:00', '+1 day')": "2025-03-02 10:00:00",
    }
    listed = ", ".join(f"{sql} as c{place}" for place, sql in enumerate(values))
    data = await fetched(await open_shop(timezone=zone), f"select {listed} from orders limit 1")
    assert [plain(own[0]) for own in data.values()] == list(values.values())


async def test_sqlite_counts_days_and_seconds_on_one_clock_in_both_seasons(open_shop, shop):
    shop.run(
        "create table t (ts, d)",
        "insert into t values ('2025-01-31T22:30Z', '2025-01-31'), ('2025-07-31T22:30Z', '2025-07-31')",
    )
    values = {
        "date(julianday(ts))": [date(2025, 1, 31), date(2025, 8, 1)],
        "round((julianday(ts) - julianday(d)) * 24, 3)": [23.5, 24.5],
        "max(julianday(ts)) over () - julianday(ts)": [181, 0],
        "julianday(ts) >= julianday('2025-08-01')": [0, 1],
        "unixepoch(ts) >= unixepoch('2025-08-01')": [0, 1],
        "(strftime('%s', ts) - strftime('%s', d)) / 60": [1410, 1470],
        "(unixepoch('2025-07-31') - unixepoch(d)) / 86400": [181, 0],
        "time(unixepoch(d), 'unixepoch')": ["00:00:00"] * 2,
        "ts >= '2025-08-01'": [0, 1],
        "ts < '2025-07-31T23:00Z'": [1, 1],
        "substr(ts, 9, 8)": ["31T23:30", "01T00:30"],
        "date('0000-01-01T00:00Z') is null": [0, 0],
        "time(d, 'utc')": ["23:00:00", "22:00:00"],
        "round((julianday(ts) - 2440587.5) * 86400) = unixepoch(ts)": [1, 1],
    }
    chat = await open_shop(timezone="Europe/Berlin")
    assert await fetched(chat, f"select {', '.join(values)} from t order by d") == values


@on("mariadb")
async def test_without_zone_tables_only_what_would_be_wrong_is_refused(open_shop):
    chat = await open_shop(timezone="Europe/Berlin")
    for call in "from_unixtime(id)", "convert_tz(day, 'UTC', 'Europe/Berlin')":
        with pytest.raises(Refused, match="no time zone tables"):
            await fetched(chat, f"select {call} from orders")
    assert "no time zone tables" in (await check_sources(chat.services.settings))[1].text


@on("postgresql", "duckdb")
async def test_a_month_is_not_thirty_days(open_shop):
    start = "timestamp '2025-02-01'"
    sql = f"select age(timestamp '2025-03-01', {start}) as a, timestamp '2025-03-01' - {start} as b from orders limit 1"
    data = await fetched(await open_shop(), sql)
    assert (data["a"], data["b"][0].days) == (["1 months 0 days"], 28)


async def test_sqlites_blanks_among_numbers_are_missing_and_a_broken_view_is_skipped(open_shop, shop):
    shop.run(
        "create table t (x, code)",
        "insert into t values (100, 'NA'), ('', '-'), (9.5, ''), ('n/a', 'NA')",
        "create view broken as select * from dropped",
    )
    assert await fetched(await open_shop(), "select * from t") == {
        "x": [100, None, 9.5, None],
        "code": ["NA", "-", "", "NA"],
    }


@on("postgresql")
async def test_a_hosts_url_can_be_pasted(open_shop, shop):
    shop.run("create schema if not exists app", "create table if not exists app.only_here as select 1 as n")
    chat = await open_shop(database=Database(f"{shop.url}?schema=app&pgbouncer=true&connection_limit=1", None))
    assert await fetched(chat, "select n from only_here") == {"n": [1]}
    shop.run("drop schema app cascade")


@pytest.mark.parametrize(
    ("query", "checks"), [("ssl-mode=REQUIRED", False), ("ssl=true", True), ("sslaccept=strict", True)]
)
def test_mysqls_spellings_of_tls_are_understood(query, checks):
    options = _options(f"mysql://u:p@127.0.0.1/shop?{query}")
    assert (options["ssl"].check_hostname, query.partition("=")[0] in options.keys() - {"ssl"}) == (checks, False)


@on("postgresql")
async def test_a_server_that_goes_silent_leaves_no_thread(open_shop, shop):
    port = int(shop.url.rpartition(":")[2].partition("/")[0])

    def forward(listener):
        """Passes on all but a large result."""
        routes, left = {}, 200_000
        with suppress(OSError, ValueError):
            while True:
                for ready in select.select([listener, *routes] if left > 0 else [listener], [], [], 0.05)[0]:
                    if ready is listener:
                        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                        routes |= {near: far, far: near}
                    elif data := ready.recv(2**16):
                        left -= routes[ready].send(data)
                    else:
                        routes.pop(ready)
        for one in {*routes, *routes.values()}:
            one.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=forward, args=[listener], daemon=True).start()
        url = shop.url.replace(str(port), str(listener.getsockname()[1]))
        chat = await open_shop(database=Database(url, None), fetch_seconds=1)
        with pytest.raises(Unreachable, match="did not answer"):
            await fetched(chat, "select n from orders, generate_series(1, 1000000) n")
        await until(lambda: not [one for one in threading.enumerate() if one.name.endswith(("(work)", "(interrupt)"))])


@on("duckdb")
async def test_duckdbs_times_are_times_in_any_unit_and_infinity_is_missing(open_shop):
    kinds, moment = ("date", "timestamp", "timestamp_ns", "timestamp_s"), datetime.fromisoformat("2025-07-31 22:30")
    listed = ", ".join(f"if(id = 1, '{moment}', '-infinity')::{kind} as a_{kind}" for kind in kinds)
    got = await fetched(await open_shop(), f"select {listed} from orders order by id")
    assert list(got.values()) == [[moment.date(), None], *[[moment, None]] * 3]


@on("mariadb")
async def test_a_time_in_summer_can_be_read_by_its_full_name_and_with_an_index_hint(open_shop, shop):
    shop.run(
        "set time_zone = '+00:00'",
        "create table events (ts timestamp null, key by_time (ts))",
        f"insert into events values ('{MOMENTS[0]}')",
    )
    chat, table = await open_shop(timezone="Europe/Berlin"), f"{shop.url.rpartition('/')[2]}.events"
    sql = f"select date({table}.ts) as day from {table} force index (by_time)"
    assert await fetched(chat, sql) == {"day": [date(2025, 8, 1)]}


@on("mariadb")
async def test_without_zone_tables_a_total_a_partition_and_a_view_are_right_or_refused(open_shop, shop):
    shop.run(
        "set time_zone = '+00:00'",
        "create table events (id int, ts timestamp null) partition by hash (id) partitions 2",
        f"insert into events values (0, '{MOMENTS[0]}'), (1, '{MOMENTS[1]}')",
        "create view daily as select id, ts, date(ts) as day from events",
    )
    chat, days = await open_shop(timezone="Europe/Berlin"), [date(2025, 2, 1), date(2025, 8, 1)]
    sql = "select date(ts) as day, count(*) as n from events group by date(ts) with rollup"
    assert await fetched(chat, sql) == {"day": [*days, None], "n": [1, 1, 2]}
    assert await fetched(chat, "select date(e.ts) as day from events partition (p1) e") == {"day": days[:1]}
    assert await fetched(chat, "select date(ts) as d from daily order by id desc") == {"d": days}
    with pytest.raises(Refused, match="the view daily would count"):
        await fetched(chat, "select day from daily")
    shop.run("set sql_mode = ''", "insert into events values (2, '0000-00-00')")
    assert await fetched(chat, "select id from events where ts = '0000-00-00'") == {"id": [2]}


@on("mariadb")
async def test_what_is_not_grouped_by_may_be_selected_if_each_group_has_one_value_of_it(open_shop, shop):
    shop.run("create table events (ts timestamp null)", "insert into events values ('2025-07-10'), ('2025-07-20')")
    chat = await open_shop(timezone="Europe/Berlin")
    sql = "select monthname(ts) as month, count(*) as n from events group by month(ts)"
    assert await fetched(chat, sql) == {"month": ["July"], "n": [2]}
    sql = "with s as (select day, total / count(*) as n from orders group by id) select sum(n) as n from s"
    assert await fetched(chat, sql) == {"n": [40.75]}
    starred = "select {}, count(*) as n from orders o, events e where o.id = 1 group by {}"
    for key in "o.id", 1:
        assert (await fetched(chat, starred.format("o.*", key)))["n"] == [2]
    for sql in (
        starred.format("*", "o.id"),
        "select day(ts) from events group by month(ts)",
        "select max(id) + total from orders group by day",
    ):
        with pytest.raises(Refused, match="Group by each expression"):
            await fetched(chat, sql)


@on(*ALL)
async def test_a_hidden_column_is_followed_through_views(open_shop, shop):
    shop.run(
        "create view buyers (id, contact, has_one) as select id, lower(email), email is not null from orders",
        "create view leads as select id, contact as lead_key from buyers",
        "create view sizes as select length(email) as size from orders",
        "create table guests (id int, day date, who varchar(40), total int)",
        "create view everyone as select * from guests union all select * from orders",
        "create view relabelled (a, b, c, d) as select * from orders",
        f"create view packed as select {'to_json(o)' if shop.kind in ('postgresql', 'duckdb') else 'email'} as doc "
        "from orders o",
    )
    chat = await open_shop()
    await fetched(chat, "select lead_key as reach from leads", "earlier")
    await chat.ask("hide: email")
    (earlier,) = await chat.channel.tables.current()
    assert "example.com" not in await chat.channel.tables.read(earlier, lambda data: str(data.to_pydict()))
    assert await fetched(chat, "select count(id) as n from buyers where has_one") == {"n": [2]}
    assert await fetched(chat, "select max(size) as n from sizes") == {"n": [15]}
    assert await fetched(chat, "select count(day) as n from everyone") == {"n": [2]}
    for rest in "contact from buyers", "* from leads", "c from relabelled", "doc from packed", "who from everyone":
        with pytest.raises(Hidden):
            await fetched(chat, f"select {rest}")


@on("mariadb")
async def test_a_view_that_cannot_be_read_is_refused_while_a_column_of_the_source_is_hidden(open_shop, shop):
    name = shop.url.rpartition("/")[2]
    role = f"{name}@'127.0.0.1'"
    shop.run(
        "create view buyers as select id, email as contact from orders",
        "create view leads as select contact as lead_key from buyers",
        f"grant select on {name}.* to {role} identified by '{PASSWORD}'",
        f"grant select, show view on leads to {role}",
    )
    chat, ids = await open_shop(database=Database(shop.url.replace("owner", name), None)), "select id from buyers"
    assert await fetched(chat, ids) == {"id": [1, 2]}
    await chat.ask("hide: email")
    for sql in "select contact from buyers", "select lead_key from leads":
        with pytest.raises(Hidden, match="SHOW VIEW"):
            await fetched(chat, sql)
    shop.run(f"grant show view on {name}.* to {role}")
    assert await fetched(chat, ids) == {"id": [1, 2]}


@on(*ALL)
async def test_a_hidden_column_is_followed_into_a_generated_one(open_shop, shop, model):
    kept = "virtual" if shop.kind == "duckdb" else "stored"
    shop.run(
        "create table cases (cost decimal(9, 2), illness varchar(9), via varchar(9) default 'illness', "
        f"label varchar(9) generated always as (upper(illness)) {kept})",
        "insert into cases (illness) values ('gout'), ('gout')",
        "create view labels as select label as tag from cases",
    )
    chat = await open_shop()
    await chat.ask("hide: illness")
    assert await fetched(chat, "select count(via) as n from cases") == {"n": [2]}
    for sql in "select label from cases", "select tag from labels":
        with pytest.raises(Hidden):
            await fetched(chat, sql)
    model.script(querying("select count(*) as n from cases"), "Done.")
    await chat.ask("How many cases?")
    assert "GOUT" not in model.prompt(0)
