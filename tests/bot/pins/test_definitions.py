"""A pin is a definition: it gives what its thread would give, does not freeze, and is the one for its figure."""

import json
import random

import pytest

from bot.channel.feedback import record_feedback
from bot.channel.thread import Thread
from bot.code.inert import cells_to_keep
from bot.notices.kinds import NoticeKind
from tests.fakes.databases import sqlite_database
from tests.fakes.openai import call, run
from tests.rig import notices_of

MARCH = {"sales 2031-03.csv": b"day,region,revenue\n2031-03-01,West,500\n2031-03-09,East,20\n2031-03-09,West,7\n"}
APRIL = {"sales 2031-04.csv": b"day,region,revenue\n2031-04-01,West,27\n2031-04-09,East,905\n"}
TOP = "df.groupby('region').revenue.sum().nlargest(1)"
CELLS = [
    "x = df.revenue.to_numpy(dtype=float, copy=True)",
    "np.clip(x, 0, None, out=x)",
    "np.add(x, 1, x)",
    "y = x",
    "y[0] = 5",
    "x = df.revenue * 2",
    "parts = [df, df]",
    "parts[0]['revenue'] = parts[0].revenue.abs()",
    "df = df[df.revenue > 0]",
    "df.revenue.mean()",
    "total = df.revenue.sum()",
    "it = iter(df.revenue)",
    "total = sum(it)",
    "def grow():\n    global total\n    total = total + 1",
    "grow()",
    "f = lambda: total",
    "total = f() + len(df)",
    "rate = 2",
    "df.pipe(lambda frame: frame.insert(0, str(frame.shape), 1))",
    "np.random.rand()",
]


def outcome(codes, revenue):
    import numpy as np
    import pandas as pd

    np.random.seed(0)
    namespace = {"np": np, "df": pd.DataFrame({"revenue": revenue})}
    for code in codes[:-1]:
        exec(code, namespace)
    return repr(eval(codes[-1], namespace))


def test_a_pin_gives_what_the_whole_thread_gives_on_another_table():
    chance, compared, dropped = random.Random(0), 0, 0
    lasts = "x.sum()", "total", "df.shape, df.revenue.sum()", "y.sum()", "f()", "list(it)", "np.random.rand()"
    for _ in range(1500):
        codes = [*chance.choices(CELLS, k=chance.randint(2, 7)), chance.choice(lasts)]
        try:
            whole = outcome(codes, [40, -20, 25])
        except (NameError, ValueError, TypeError, KeyError):
            continue
        kept = [codes[place] for place in cells_to_keep(codes, [len(codes) - 1])]
        assert outcome(kept, [40, -20, 25]) == whole, codes
        compared, dropped = compared + 1, dropped + (len(kept) < len(codes))
    assert compared > 80
    assert dropped > compared / 3


async def answered(chat, model, question, *codes, files=MARCH):
    model.script(*map(run, codes), "Done.")
    return await chat.ask(question, files)


async def test_an_edit_by_an_unknown_call_is_kept(chat, model):
    await answered(chat, model, "Clip", CELLS[0], "np.clip(x, 0, None, out=x); 0")
    await answered(chat, model, "Sum?", "float(x.sum())", files=None)
    await chat.ask("pin: p")
    assert "**65**" in (await chat.ask("run: p", {"b.csv": b"revenue\n65\n-40\n"})).text


@pytest.mark.parametrize(
    ("question", "codes", "rewritten", "value"),
    [
        ("Top region's revenue?", [TOP, "df[df.region == 'West'].revenue.sum()"], f"{TOP}.iloc[0]", "905"),
        (
            "Umsatz am letzten Tag?",
            ["df[df.day >= '2031-03-09'].revenue.sum()"],
            "df[df.day == df.day.max()].revenue.sum()",
            "905",
        ),
        (
            "Part de la plus grande ?",
            ["df.revenue.sum()", "round(df.revenue.max() / 527, 2)"],
            "round(df.revenue.max() / df.revenue.sum(), 2)",
            "0.97",
        ),
    ],
)
async def test_a_value_that_would_freeze_is_rewritten_to_the_same_result_or_refused(
    chat, model, question, codes, rewritten, value
):
    await answered(chat, model, question, *codes)
    label = f"cell {len(codes)}"
    model.script(json.dumps({"code": {label: "len(df)"}}), "I am not sure.")
    refusal = await chat.ask("pin: p")
    assert (refusal.status, "would stay the same at each run" in refusal.text) == ("refused", True)
    assert "must print exactly" in model.prompt()
    model.script(json.dumps({"code": {label: rewritten}}))
    assert (await chat.ask("pin: p")).status == "answered"
    asked = len(model.requests)
    assert str((await chat.ask("run: p", APRIL)).steps[-1].result.rows[0][0]) == value
    assert len(model.requests) == asked


async def test_a_value_that_the_asker_gave_or_the_model_confirms_stays_and_is_named(chat, model):
    await answered(
        chat, model, "West since 2031-03-05?", TOP, "df[(df.region == 'West') & (df.day >= '2031-03-05')].revenue.sum()"
    )
    assert "Its dates stay as they are: 2031-03-05. It goes by `region` “West”." in (await chat.ask("pin: a")).text
    await answered(chat, model, "And in March?", "df[df.day.dt.month == 3].revenue.sum()", files=None)
    model.script('```json\n{"keep": ["month 3"]}\n```')
    assert "month 3" in (await chat.ask("pin: b")).text


async def test_a_date_in_a_query_is_rewritten_too(open_chat, model, tmp_path):
    shop = sqlite_database(tmp_path / "shop.db")
    shop.run(
        "create table orders (day text, total real)", "insert into orders values ('2031-03-01', 1), ('2031-03-09', 20)"
    )
    (tmp_path / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["team"]\n')
    chat = await open_chat("team", openai_base_url=model.url, sources=tmp_path / "sources.toml")
    sql = "select sum(total) as total from orders where day = {}"
    model.script(call("query_source", source="shop", sql=sql.format("'2031-03-09'"), name="last"), "Done.")
    await chat.ask("Ventas del último día?")
    model.script(json.dumps({"code": {"query last": sql.format("(select max(day) from orders)")}}))
    assert (await chat.ask("pin: p")).status == "answered"
    shop.run("insert into orders values ('2031-03-10', 300)")
    assert (await chat.ask("run: p")).steps[-1].result.rows == ((300,),)


async def test_a_later_note_is_named_until_the_pin_is_confirmed_and_the_model_sees_the_pins_code(chat, model):
    await answered(chat, model, "What is the repeat rate?", "df.region.duplicated().mean()")
    await chat.ask("pin: repeat rate")
    assert (await chat.ask("teach: lunch is at noon")).notices == ()
    assert '"repeat rate"' in notices_of(await chat.ask("teach: a repeat customer has ordered on two days"))[0]
    assert "older than note 2" in " ".join(notices_of(await chat.ask("run: repeat rate")))
    await chat.ask("confirm: repeat rate")
    assert NoticeKind.TAUGHT_SINCE not in [one.kind for one in (await chat.ask("run: repeat rate")).notices]
    for question, is_shown in ("Repeat rate in the West?", True), ("How many days?", False):
        model.script("Hm.", "Hm.")
        await chat.ask(question, thread=question)
        assert ("duplicated().mean()" in model.prompt()) == is_shown


@pytest.mark.parametrize("judged", [0, 2], ids=["answer", "run"])
async def test_a_pin_that_got_a_thumbs_down_is_not_offered(planner, judged):
    for text, files in ("total revenue", MARCH), ("pin: total revenue", None), ("run: total revenue", None):
        await planner.ask(text, files)
    assert (await planner.ask("total revenue", thread="a")).offers[0].command == "run"
    question = (await Thread.load(planner.channel, planner.place())).turns[judged].question
    await record_feedback(planner.channel, question.place, question.id, "U2", is_good=False)
    assert (await planner.ask("total revenue", thread="b")).offers[0].command == "pin"


async def test_the_button_gives_a_short_name(chat, model):
    answer = await answered(chat, model, "What is the total revenue by region in the last quarter, please?", TOP)
    assert answer.offers[-1].text == "pin: total revenue by region (answer 1)"
