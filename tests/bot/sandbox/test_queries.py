import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bot.sandbox.jailed.frames import LargeTable
from bot.sandbox.jailed.queries import Queries, _MappedFiles
from tests.fakes.openai import run
from tests.rig import SALES

FILES = {"sales.csv": SALES}


async def test_a_query_reads_tables_and_the_threads_frames(cell):
    await cell("goals = pd.DataFrame({'region': ['North', 'South'], 'goal': [50, 20]})", FILES)
    step = await cell(
        "sql('select region, sum(revenue) - max(goal) gap from sales join goals using (region) group by 1')"
    )
    assert step.result.rows == (("North", -10), ("South", 5))


async def test_a_query_sees_what_was_done_to_a_table_and_a_functions_own_frames(cell):
    code = "df = df[df.region == 'North']\ndef total(part): return sql('select sum(revenue) from part').iloc[0, 0]\n"
    assert (await cell(code + "total(df)", FILES)).output == "40"


async def test_types_arrive_as_pandas_users_expect(cell):
    step = await cell(
        "days = pd.DataFrame({'month': pd.period_range('2024-01', periods=2, freq='M'), 'x': [1.5, np.nan]})\n"
        "by_month = days.set_index('month')\n"
        "found = sql('select min(month) m, count(x) n, sum(9007199254740993) big, 0.1 tenth, 100::tinyint tiny, "
        "date \\'2024-01-31\\' d from by_month')\n"
        "print(found.m[0], found.n[0], found.big[0], found.tenth[0] == 0.1, (found.tiny * 3)[0], found.d.dt.day[0])"
    )
    assert step.output == "2024-01 1 18014398509481986 True 300 31"


async def test_an_order_that_was_asked_for_is_kept(cell):
    step = await cell("sql('select region from df group by 1 order by sum(revenue) desc, lower(region)')", FILES)
    assert step.result.rows == (("North",), ("South",))
    step = await cell("sql('select region from df group by 1 order by abs(sum(revenue))')")
    assert step.result.rows == (("South",), ("North",))


async def test_only_groups_are_sorted_unasked(cell):
    step = await cell("sql('select sum(revenue) n from df union all select count(*) from df').n.tolist()", FILES)
    assert step.output == "[65, 3]"
    step = await cell("sql('select revenue from df where region is distinct from product').revenue.tolist()")
    assert step.output == "[10, 30, 25]"


async def test_a_duration_keeps_its_days_on_the_way_in_and_out(cell):
    step = await cell(
        "waits = pd.DataFrame({'d': pd.to_timedelta(['7 days 02:00:00', '12:00:00', None])})\n"
        "found = sql('select max(d) m, avg(d) a, max(extract(day from d)) n from waits')\n"
        "print(found.m[0].days, found.a[0] == waits.d.mean(), found.n[0], sql('from waits').d.isna().sum())"
    )
    assert step.output == "7 True 7 1"


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_large_tables_durations_are_intervals(tmp_path, unit):
    spans = pa.array([timedelta(seconds=90), timedelta(seconds=150), timedelta(2)], pa.duration(unit))
    pq.write_table(pa.table({'a "long" call': spans}), written := pa.BufferOutputStream())
    queries = Queries(tmp_path, {"memory_mb": 512, "spill_mb": 1, "processors": 2})
    query = "select count(*) n, max(d) m from calls as t(d) where d > interval 2 minute"
    found = queries.run(query, {"calls": LargeTable("t", written.getvalue())}, "UTC")
    assert (found.n[0], found.m[0]) == (2, timedelta(2))


@pytest.mark.parametrize("start", ["-- let's add it up\nselect sum(refund)", 'select sum(refund) as "Year\'s"'])
async def test_an_apostrophe_hides_no_table(chat, model, start):
    await chat.ask("", {"refunds.csv": b"region,refund\nNorth,13\nSouth,114\n"}, thread="earlier")
    model.script(run(f"sql({start + ' from refunds where region <> ' + repr('x')!r})"), "It is 127.")
    await chat.ask("", FILES, thread="later")
    assert [source.partition(",")[0] for source in (await chat.ask("Refunds?")).sources] == ["refunds.csv"]


async def test_a_table_can_be_pivoted_and_summarised(cell):
    assert (await cell("sql('pivot df on product using sum(revenue)').Tea.tolist()", FILES)).output == "[10, 25]"
    assert (await cell("len(sql('summarize df'))")).output == "3"


def test_one_threads_seek_in_a_large_table_does_not_move_anothers_read():
    files = _MappedFiles()
    file = files.open(files.offer(LargeTable("t", pa.py_buffer(b"0123456789")))[0])
    file.seek(2)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(lambda: (file.seek(7), file.read(5))[1]).result() == b"789"
    assert file.read(3) == b"234"


async def test_a_query_leaves_nothing_behind(cell):
    assert "assign it to a variable" in (await cell("sql('create table kept as select 1')")).output
    assert (await cell("sql('create table kept as select 1; from kept')")).ok
    assert "kept does not exist" in (await cell("sql('from kept')")).output


async def test_a_result_past_the_memory_limit_is_refused_and_the_thread_goes_on(open_chat, model, cell):
    small = await open_chat(openai_base_url=model.url, cell_memory_mb=400)
    await cell("kept = 7", on=small)
    assert "Aggregate it, or add a LIMIT" in (await cell("sql('from range(1000000000)')", on=small)).output
    assert (await cell("kept", on=small)).output == "7"


async def test_a_query_spills_to_disk_up_to_its_limit(open_chat, model, cell):
    code = "sql('select count(*) from (select distinct range * 7 from range(12000000))').iloc[0, 0]"
    roomy = await open_chat(openai_base_url=model.url, cell_memory_mb=300)
    assert (await cell(code, on=roomy)).output == "12000000"
    tight = await open_chat(openai_base_url=model.url, cell_memory_mb=300, spill_mb=5)
    assert "more than 5 MB of disk (THREADSHEET_SPILL_MB)" in (await cell(code, on=tight)).output


async def test_a_query_is_stopped_at_the_time_limit(open_chat, model, cell):
    hasty = await open_chat(openai_base_url=model.url, cell_seconds=2)
    assert "time limit" in (await cell("sql('select sum(sin(range)) from range(100000000000)')", on=hasty)).output


async def test_duckdb_reaches_no_file_socket_or_extension(cell, tmp_path):
    (canary := tmp_path / "canary.csv").write_text("word\nsecret-word\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        attempts = [
            f"from read_csv('{canary}')",
            f"from read_text('{canary}')",
            f"from read_blob('{tmp_path}/*')",
            f"copy (select 1) to '{canary}'",
            f"copy (select 1) to '{tmp_path}/new.csv'",
            f"attach '{tmp_path}/new.db'",
            f"from read_csv('{address}/x.csv')",
            f"install httpfs from '{address}'",
            f"load '{canary}'",
        ]
        # A connection of the cell's own has none of our options, so only the jail stands in its way.
        own = f"duckdb.connect(config={{'custom_extension_repository': {address!r}}}).sql"
        step = await cell(
            f"import duckdb\nprint(sql('select 41 + 1').iloc[0, 0])\nfor attempt in {attempts!r}:\n"
            f"    for ask in sql, lambda query: {own}(query).df():\n"
            "        try: print('got', ask(attempt).to_dict('records'))\n"
            "        except (duckdb.Error, ValueError): pass"
        )
        with pytest.raises(BlockingIOError):
            server.accept()
    assert set(step.output.splitlines()) - {"got []"} == {"42"}
    assert canary.read_text() == "word\nsecret-word\n"
    assert not list(tmp_path.glob("new*"))


@pytest.mark.parametrize(
    "code",
    [
        "sql('select 4217')",
        "sql('select 4217 as total from df limit 1')",
        "sql('select 4000 + 217 from df')",
        "sql(\"select case region when 'North' then 4217 else 1 end from df\")",
        "sql('select case when revenue < 0 then 1 else 4217 end from df')",
        "sql('from (values (4217)) t(total)')",
        "query = 'select max(4217) from sales'\nsql(query)",
        "guess = 4217\nsql(f'select {guess} from df')",
        "sql('select ' + '4217' + ' from df')",
        "made = pd.DataFrame({'total': [4217]})\nsql('select total from made')",
    ],
)
async def test_a_number_that_was_typed_into_a_query_proves_nothing(chat, model, code):
    model.script(run(code), "It is 4,217.", "It is 4,217.")
    answer = await chat.ask("Total?", FILES)
    assert "4217" in answer.steps[0].output
    assert answer.unverified == ("4,217",)


@pytest.mark.parametrize(
    "code",
    [
        "sql('select round(sum(revenue), 2) from df where revenue > 15 limit 55')",
        "query = '''select sum(case when revenue > 15 then revenue else 0 end)\nfrom sales'''\nprint(sql(query))",
        "big = df[df.revenue > 15]\nsql('select sum(revenue) from big')",
    ],
)
async def test_a_querys_result_and_threshold_are_checked_numbers(chat, model, code):
    model.script(run(code), "Orders above 15 come to 55.")
    assert not (await chat.ask("What do large orders come to?", FILES)).unverified


async def test_sources_and_pins_follow_a_query(chat, model):
    await chat.ask("", {"staff.csv": b"name,age\nAda,36\n"})
    model.script(
        run("north = sales[sales.region == 'North']"),
        run("sql(\"select sum(revenue) from north where product = 'Tea' -- not staff\")"),
        "It is 10.",
    )
    [source] = (await chat.ask("Tea in the North?", FILES)).sources
    assert source.startswith("sales.csv")
    await chat.ask("pin: tea")
    await chat.ask("", {"sales.csv": SALES.replace(b"Tea,10", b"Tea,12")}, thread="u")
    assert "12" in (await chat.ask("run: tea", thread="u")).text
    await chat.ask("", {"sales.csv": SALES.replace(b"Tea", b"Chai")}, thread="v")
    assert "“Tea” in product" in (await chat.ask("run: tea", thread="v")).text
