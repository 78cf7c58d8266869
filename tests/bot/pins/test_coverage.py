from datetime import datetime

import pytest

from tests.fakes.openai import call, run

DAYS = b"day,kind,revenue\n2031-02-20,refund,5\n2031-03-03,sale,500\n2031-03-09,sale,36.37\n"
MONDAY, LATER = (datetime.fromisoformat(f"2031-{day}T09:00Z").timestamp() for day in ("03-10", "05-12"))
WEEK = "start = pd.Timestamp(today) - pd.Timedelta(days=7)\n"


async def pinned(chat, model, question, code):
    model.script(run(code), "Done.")
    await chat.ask(question, {"sales.csv": DAYS}, at=MONDAY)
    assert (await chat.ask("pin: recent", at=MONDAY)).status == "answered"
    return await chat.ask("run: recent", at=MONDAY), await chat.ask("run: recent", at=LATER)


@pytest.mark.parametrize(
    ("question", "code", "start"),
    [
        ("Umsatz letzte Woche?", WEEK + "df[df.day >= start].revenue.sum()", "5 May"),
        (
            "Refunds?",
            WEEK + "r = df[df.kind == 'refund']\nr[r.day.between(start, pd.Timestamp(today))].shape[0]",
            "5 May",
        ),
        ("Umsatz?", "df[df.day.dt.to_period('M') == pd.Period(today, 'M')].revenue.sum()", "1 May"),
        ("Ventas?", WEEK + "df.query('day >= @start').revenue.sum()", "5 May"),
        ("Revenue this month?", "df[df.day.dt.month == today.month].revenue.sum()", "1 May"),
    ],
)
async def test_data_that_ends_before_the_period_gives_no_zeros(chat, model, question, code, start):
    in_time, late = await pinned(chat, model, question, code)
    assert in_time.status == "answered"
    assert (late.status, late.steps, late.charts) == ("failed", (), ())
    assert late.text == (
        "I couldn't run `recent`. The data in `sales.csv` ends on 9 March 2031, before the period asked about, "
        f"which starts on {start} 2031."
    )


@pytest.mark.parametrize(
    ("code", "is_held"),
    [("df[df.day >= start]", True), ("df.assign(is_new=df.day >= start)", False)],
)
async def test_a_saved_table_does_not_come_empty_for_want_of_data(chat, model, code, is_held):
    model.script(run(f"{WEEK}kept = {code}"), call("save_table", variable="kept"), "Saved.")
    await chat.ask("Keep the last week", {"sales.csv": DAYS}, at=MONDAY, thread="saving")
    model.script(run("kept.revenue.sum()"), "Done.")
    for text in "Revenue?", "pin: recent":
        await chat.ask(text, at=MONDAY)
    late = await chat.ask("run: recent", at=LATER)
    assert (late.status == "failed", "ends on 9 March 2031, before" in late.text) == (is_held, is_held)


async def test_a_question_with_no_period_runs_on_old_data(chat, model):
    code = "(df.day < pd.Timestamp(today)).sum() + (df.day > pd.Timestamp(today)).sum()"
    assert "**3**" in (await pinned(chat, model, "How many are not from today?", code))[1].text


async def test_nothing_is_not_trusted_where_the_period_cannot_be_seen_and_the_data_has_ended(chat, model):
    code = "(df.revenue * (today - df.day).dt.days.isin(range(8))).sum()"
    in_time, late = await pinned(chat, model, "Umsatz?", code)
    assert (in_time.status, "ends on 9 March 2031, which may be before" in late.text) == ("answered", True)
