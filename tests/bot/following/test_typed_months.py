"""The name of an issue's month, typed into code, must not stay on the next issue's figures."""

import calendar

import pytest

from tests.fakes.openai import call, run

NOVEMBER = {"sales_2026-11.csv": b"day,month,n\n2026-10-30,October,1\n2026-11-02,November,2\n"}
BARE = {"sales Nov 2026.csv": b"region,n\nNorth,1\nSouth,2\n"}


@pytest.mark.parametrize(
    ("question", "files", "code", "typed"),
    [
        ("Keep it", BARE, "df.assign(month='November')", "November"),
        ("Keep November", BARE, "df.assign(title='November 2026 revenue')", "November"),
        ("Keep it", BARE, "df.assign(nov_total=df.n)", "nov"),
        ("Keep it", {"sales.csv": NOVEMBER["sales_2026-11.csv"]}, "df.rename(columns={'n': 'Nov'})", "Nov"),
        ("Keep November", NOVEMBER, "df[df.month == 'November'].assign(label='Nov')", None),
        ("Keep 2026-11", NOVEMBER, "df[df.day >= '2026-11'].assign(label='November')", None),
        ("Keep it", NOVEMBER, f"df.assign(m=df.day.dt.month.map(dict(enumerate({calendar.month_abbr[:]}))))", None),
        ("Keep it", BARE, "df.assign(period='Q4 sales')", "Q4"),
        ("Keep it", BARE, "df.assign(band=pd.qcut(df.n, 2, labels=['Q1', 'Q4']))", None),
        ("Keep it", BARE, "df.assign(owner='April')", None),
        ("Keep it", BARE, "sql('select * from sales_nov_2026')", None),
        ("Keep it", {"plan_2026-11.csv": b"who,Nov\nAl,1\nBo,2\n"}, "df[['who', 'Nov']]", None),
    ],
)
async def test_saving_asks_only_about_a_month_that_would_age(chat, model, question, files, code, typed):
    model.script(run(f"clean = {code}"), call("save_table", variable="clean"), "Done.")
    made, saved = (await chat.ask(question, files)).steps
    assert (made.ok, saved.ok) == (True, not typed)
    assert not typed or f"move on: {typed}." in saved.output


async def test_a_pin_has_its_month_worked_out(chat, model):
    model.script(run("print('November total', df.n.sum())"), "Done.")
    await chat.ask("Total?", NOVEMBER)
    model.script('{"code": {"cell 1": "print(df.day.max().month_name(), \'total\', df.n.sum())"}}')
    assert (await chat.ask("pin: p")).status == "answered"
    answer = await chat.ask("run: p", {"sales_2026-12.csv": b"day,month,n\n2026-12-01,December,7\n"})
    assert answer.steps[-1].output.strip() == "December total 7"


async def test_a_pin_is_refused_while_it_keeps_the_month_of_a_saved_tables_source(chat, model):
    model.script(run("clean = df.copy()"), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Keep it", BARE, thread="saving")
    model.script(run("pd.DataFrame({'Nov': clean.n})"), "Done.")
    await chat.ask("Show it")
    model.script("{}", "{}")
    assert "dates typed in (Nov)" in (await chat.ask("pin: p")).text.replace("\\", "")
