"""A pin gives no figure, and an alert does not clear, when what the pin relied on has changed."""

import pytest

from tests.fakes.databases import sqlite_database
from tests.fakes.openai import call, run
from tests.live import HOUR, Ticks

FAILED = "df[df.status == 'failed'].cost.sum()"


def jobs(*statuses, cost="$5"):
    return ("job,status,cost\n" + "".join(f"j{n},{status},{cost}\n" for n, status in enumerate(statuses))).encode()


@pytest.fixture
def watch(chat, model):
    async def watch(code=FAILED, line="above 0", data=None):
        model.script(run(code), "Done.")
        await chat.ask("What has failed?", {"jobs.csv": data or jobs("ok", "failed", "ok", "failed")})
        for text in "pin: p", f"alert: p {line}":
            assert (answer := await chat.ask(text)).status == "answered", answer.text
        ticks = Ticks(chat)

        async def after(data):
            await chat.ask("", {"jobs.csv": data}, thread="uploads")
            return [post.text.splitlines()[0].replace("**", "") for post in await ticks.posts()]

        return after

    return watch


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (jobs("ok", "FAILED", "ok", "FAILED"), "also has the spelling “FAILED”"),
        (jobs("ok", "failed", "ok", "Faild"), "also has the spelling “Faild”"),
        (jobs("ok", "error", "ok", "error"), "That has gone, and “error” is new"),
        (jobs("", "", "", ""), "has come empty"),
        (jobs("ok", "failed", "ok", "failed", cost="€5"), "now in EUR"),
        (jobs("ok", "failed", cost="$5") + b"j7,ok,\xe2\x82\xac1\n", "urrencies"),
        (jobs(), "It has no rows"),
    ],
)
async def test_a_change_of_meaning_gives_no_figure_until_it_is_accepted(chat, watch, data, why):
    [post] = await (await watch())(data)
    assert (post.startswith("I can't check"), why in post) == (True, True)
    held = await chat.ask("run: p", thread="run")
    assert (held.status, held.steps, why in held.text) == ("failed", (), True)
    assert (await chat.ask(held.offers[0].text, thread="run")).status == "answered"
    assert (await chat.ask("run: p", thread="run")).status == "answered"
    assert not (await Ticks(chat).posts())[0].text.startswith("I can't")


async def test_a_value_that_comes_or_goes_is_data(watch):
    after = await watch()
    assert await after(jobs("ok", "failed", "waiting", "ok")) == []
    assert await after(jobs("ok", "ok", "waiting", "ok")) == ["Cleared: p is 0, which is not above 0."]
    assert "spelling “FAILED”" in (await after(jobs("ok", "FAILED", "waiting", "ok")))[0]


@pytest.mark.parametrize(
    "number",
    [
        "pd.to_numeric(df.status.str.removeprefix('took '), errors='coerce')",
        r"df.status.str.extract(r'took (\d+)')[0].astype(float)",
        "sql(\"select try_cast(replace(status, 'took ', '') as int) n from df\").n",
    ],
)
async def test_text_that_the_code_can_no_longer_convert_gives_no_figure(chat, watch, number):
    after = await watch(f"{number}.sum()", "above 5", jobs("took 3", "took 4"))
    assert "could not convert" in (await after(jobs("took 3", "lasted 4")))[0]
    assert (await chat.ask("confirm: p", thread="run")).status == "answered"
    assert (await chat.ask("run: p", thread="run")).status == "answered"


async def test_code_that_ignores_case_goes_on(watch):
    after = await watch("(df.status.str.lower() == 'failed').sum()")
    assert await after(jobs("ok", "FAILED", "ok", "Failed")) == []


async def test_a_cell_that_cannot_be_read_does_not_clear_and_a_manual_run_does_not_use_that_up(chat, watch):
    rows = "job,cost\n" + "a,10\n" * 40
    after = await watch("df.cost.sum()", "above 500", f"{rows}b,300\n".encode())
    assert "Errors in" in (await after(f"{rows}b,#REF!\n".encode()))[0]
    assert await after(f"{rows}b,300\n".encode()) == ["I can check the alert again: p is 700, which is above 500."]
    await chat.ask("run: p", {"jobs.csv": b"job,cost\na,10\n"})
    assert "row count changed sharply" in (await Ticks(chat).posts())[0].text


async def test_a_querys_filter_is_watched(open_chat, model, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run("create table jobs (status text)", "insert into jobs values ('ok'), ('failed'), ('failed')")
    (tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["team"]\n')
    chat = await open_chat("team", openai_base_url=model.url, sources=tmp_path / "sources.toml")
    model.script(
        call("query_source", source="shop", sql="select count(*) as n from jobs where status = 'failed'", name="n"),
        "Done.",
    )
    for text in "How many failed?", "pin: p", "schedule: p every hour", "alert: p above 0":
        await chat.ask(text)
    ticks = Ticks(chat)
    shop.run("update jobs set status = upper(status)")
    assert "spelling “FAILED”" in (await ticks.posts(HOUR))[0].text
    shop.run("update jobs set status = 'ok'")
    assert (await ticks.posts(HOUR))[0].text.startswith("Cleared")


async def test_each_new_row_is_told(watch):
    after = await watch("df[df.status == 'failed'][['job', 'cost']]", "on any row")
    assert await after(jobs("ok", "failed", "ok", "failed", cost="$6")) == []
    assert await after(jobs("failed", "failed", "ok", "failed")) == ["Alert: p has 3 rows. New: j0."]
    assert await after(jobs("ok", "ok", "failed", "ok")) == ["Alert: p has 1 row. New: j2."]


@pytest.mark.parametrize(
    ("code", "line", "statuses", "post"),
    [
        ("df[df.status == 'ok']", "on no rows", ["failed"] * 4, "Alert: p has no rows."),
        (FAILED, "changes by 20%", ["ok", *["failed"] * 3], "Alert: p has gone from 10 to 15 (+50.0%)."),
        (
            "df.groupby('status').cost.agg(['size', 'sum'])",
            "above 12 in sum",
            ["ok", *["failed"] * 3],
            "Alert: p is above 12 in sum for failed (15).",
        ),
    ],
)
async def test_more_lines(watch, code, line, statuses, post):
    after = await watch(code, line)
    assert await after(jobs("failed", "ok", "ok", "failed")) == []
    assert await after(jobs(*statuses)) == [post]
    assert await after(jobs(*reversed(statuses)) + b"\n") == []


@pytest.fixture
def weekly(chat, model):
    async def weekly(code, first):
        await chat.ask("collect: df as history by file", {"s w1.csv": first.encode()}, thread="w1")
        model.script(run(code), "Done.")
        await chat.ask("How much?")
        await chat.ask("pin: p")
        weeks = iter(range(2, 9))

        async def after(text):
            """The figure, or None if the pin has stopped."""
            await chat.ask("", {f"s w{(week := next(weeks))}.csv": text.encode()}, thread=f"w{week}")
            answer = await chat.ask("run: p", thread=f"run {week}")
            return answer.steps[-1].output if answer.status == "answered" else None

        return after

    return weekly


@pytest.mark.parametrize(
    ("code", "figure"),
    [
        ("int(history.cost.sum())", "21"),
        ("int(history[history.job != 'x'].cost.sum())", "21"),
        ("history.groupby('job').cost.sum().tolist()[-1]", "20"),
        ("costs = history.cost.abs()\nint(costs.sum())", "21"),
        ("int(history.cost.sum().round()) + len(history)", "23"),
        ("rows = history[history.cost.gt(0)]\nrows.to_dict()", None),
        ("int(history.cost.sum() + history.count().sum())", None),
        ("history = history.tail(9)\nint(history.cost.sum() + history.count().sum())", None),
    ],
)
async def test_a_doubt_stops_only_code_that_may_use_its_column(weekly, code, figure):
    after = await weekly(code, "job,cost,t\na,1,5\n")
    assert await after("job,cost\nb,20\n") == figure


@pytest.mark.parametrize(("table", "figures"), [("s_w1", ["0", "20", "0"]), ("history", ["1", "21", "21"])])
async def test_a_column_that_is_mostly_blank_may_come_empty(weekly, table, figures):
    rows = "job,cost,refund\na,5,\nb,6,{}\nc,7,\nd,8,\n".format
    after = await weekly(f"int({table}.refund.sum())", rows(1))
    assert [await after(rows(refund)) for refund in ("", 20, "")] == figures


@pytest.mark.parametrize(("table", "figures"), [("s_w1", ["20", "0"]), ("history", ["21", "21"])])
async def test_a_full_column_that_comes_empty_is_accepted_once(chat, weekly, table, figures):
    rows = ("job,bonus\n" + "".join(f"j{n},{{1}}\n" for n in range(40)) + "last,{0}\n").format
    after = await weekly(f"int({table}.bonus.sum())", rows(1, 0))
    assert await after(rows("", "")) is None
    await chat.ask("confirm: p")
    assert [await after(rows(20, 0)), await after(rows("", ""))] == figures


@pytest.mark.parametrize(
    ("named", "new", "figure"),
    [
        ("Plan A Monthly", "Plan B Monthly", "20"),
        ("Plan Monthly", "Plan B Monthly", "20"),
        ("North East Region", "North West Region", "20"),
        ("TierIIMonthly", "TierIIIMonthly", "20"),
        ("Plan A Monthly", "Plan A Montly", None),
        ("Plan A Monthly", "plan-a monthly", None),
    ],
)
async def test_a_value_with_another_word_is_no_respelling(weekly, named, new, figure):
    after = await weekly(f"int(s_w1[s_w1.plan == '{named}'].cost.sum())", f"plan,cost\n{named},1\nFree,0\n")
    assert await after(f"plan,cost\n{named},20\n{new},300\n") == figure
