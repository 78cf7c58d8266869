"""Which steps and texts can vouch for a number, through the real loop and sandbox."""

import asyncio

import pytest

from tests.fakes.openai import call, http_error, run
from tests.rig import SALES

FILES = {"sales.csv": SALES}


async def unverified(chat, model, steps, reply, question="What is it?"):
    model.script(*(run(step) if isinstance(step, str) else step for step in steps))
    model.otherwise = reply
    return list((await chat.ask(question, FILES)).unverified)


@pytest.mark.parametrize(
    "cells",
    [
        ["print(140)"],
        ["140"],
        ["100 + 40"],
        ["import math\nmath.sqrt(19600)"],
        ["np.mean([130, 150])"],
        ["print(f'{139.96:.0f}')"],
        ["exec('print(140)')"],
        ["pd.DataFrame({'goals': [90, 50]}).goals.sum()"],
        ["import io\npd.read_csv(io.StringIO('cup,goals\\na,90\\nb,50')).goals.sum()"],
        ["record = 140", "print(record)"],
        ["record = 140", "best = record", "print(len(df), best)"],
        ["facts = {}", "facts['record'] = 140", "print(len(df), facts)"],
        ["def record():\n    return 140", "print(record(), len(df))"],
        ["print(len(df))\nprint('The record is 140 goals')"],
        ["print(f'140 goals in {len(df)} rows')"],
        ["print('%d rows, record 140' % len(df), '{} or {}'.format(len(df), 140))"],
        ["a, b = 90, 50\nprint(len(df), a + b)"],
        ["for region in df.region:\n    print(region, 140)"],
        ["df.assign(goals=140)"],
        ["df['goals'] = 140", "df.goals.max()"],
        ["len(df) * 0 + 140"],
        ["df.revenue.apply(lambda _: 140).max()"],
        ["140 if len(df) else 0"],
        ["# The record is 140\nlen(df)"],
        ["df.revenue.plot(title='Record: 140 goals')"],
        ["plt.bar(['record'], [140])"],
        ["df.to_csv('140.csv')"],
        ["import warnings\nwarnings.warn(f'{len(df) + 137}')"],
        ["print(len(df) + 137)\n1 / 0"],
        [run("len(df)", "I recall that it is 140.")],
        [call("calculator", expression="140")],
        [call("calculator", expression="90 + 50")],
        ["print(70)", call("calculator", expression="70 * 2")],
    ],
    ids=lambda cells: str(cells[-1])[-40:] if isinstance(cells[-1], str) else "tool",
)
async def test_a_number_that_was_only_typed_proves_nothing(chat, model, cells):
    assert await unverified(chat, model, cells, "It is 140, in 3 rows.") == ["140"]


@pytest.mark.parametrize(
    ("cells", "reply"),
    [
        (["total = df.revenue.sum()", "print(total)"], "65"),
        (["print('[Warning: few rows]')\ndf.revenue.sum()"], "65"),
        (["total = 65", "total = df.revenue.sum()\ntotal"], "65"),
        (["total = 0\nfor value in df.revenue:\n    total += value\nprint('=' * 65, total)"], "65"),
        (["def total(frame):\n    return frame.revenue.sum()", "total(df)"], "65"),
        (["print('Top 65:', df.revenue.head(65).sum())"], "65"),
        (["plt.figure(figsize=(25, 6))\ndf[df.revenue == 25].revenue.max()"], "25"),
        (["round(df.revenue.mean(), 2), df.revenue.sum() * 100"], "21.67 and 6,500"),
        (["(df.revenue > 17).sum()"], "2 sales were above 17."),
        (["limit = 17\nprint(limit, df[df.revenue > limit].revenue.sum())"], "Über 17 liegen 55."),
        (["points = 0\nfor value in df.revenue:\n    if value < 20:\n        points += 8\npoints"], "8"),
        (["df.revenue.sum() * 1.75"], "113.75, at a rate of 1.75."),
        (["print(len(df), 'total'.ljust(65), df.revenue.sum())"], "65"),
        (["end = '2026-11-21'\nprint(end, int(df.revenue.mean()))"], "21"),
        (["df.revenue.sum() * 50_000 / 1e6"], "3.25 million"),
        (["df.revenue.quantile(0.85)"], "The 85th percentile is 28.5."),
        (["print(len(df), today - pd.Timedelta(days=45))"], "I took the last 45 days."),
        (["df.groupby('region').revenue.sum().plot.bar()"], "North has 40."),
        (["df.revenue.sum()", "65 / 3"], "21.7"),
        (["df.revenue.sum()", call("calculator", expression="round(65 / 3 * 100, 1)")], "2,166.7"),
        ([call("calculator", expression="2400 * 1.15")], "2,760"),
        ([call("calculator", expression="9 * 13")], "117"),
        (["for cut in -0.03, -0.06:\n    print(f'volume {cut:.0%}', df.revenue.sum() * (1 + cut))"], "-6% gives 61.1"),
        (["print('volume -3%', df.revenue.sum() * 0.97)"], "| volume -3% | 63.05 |"),
        (["for k, f in {'volume -3%': 0.97}.items():\n    print(k, df.revenue.sum() * f)"], "At -3%: 63.05"),
        (["df[df.revenue != 2400].region.max()"], "Order 2400 went South."),
        (["print((df.revenue != 2400).all())"], "Yes, none is 2,400."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_computed_number_traces_and_costs_no_further_call(chat, model, cells, reply):
    assert await unverified(chat, model, cells, reply, "And 2,400 plus 15%, or nine times thirteen?") == []
    assert len(model.requests) == len(cells) + 1


async def test_a_figure_that_the_code_only_compared_is_no_result(chat, model):
    code, reply = "print(df.revenue.sum() == 987655, len(df))", "Yes, total revenue is 987,655, in 3 orders."
    assert await unverified(chat, model, [code], reply, "Is total revenue 987,655?") == ["987,655"]


async def test_a_figure_that_someone_sets_may_be_acknowledged(chat, model):
    assert await unverified(chat, model, [], "Noted: the target is 500,000.", "Our target is 500,000.") == []


async def test_a_threshold_cannot_pass_for_the_result(chat, model):
    assert await unverified(chat, model, ["df[df.revenue > 140].empty"], "It is 140.") == ["140"]


async def test_the_model_gets_one_chance_to_compute_the_number(chat, model):
    model.script("It is 140.", run("df.revenue.sum()"), "It is 65.")
    answer = await chat.ask("Total?", FILES)
    assert answer.text == "It is 65."
    assert answer.unverified == ()
    assert "no step computed 140" in model.prompt(1)
    assert "no step computed 140" in model.prompt(2)


async def test_what_remains_is_marked_and_does_not_vouch_for_itself_later(chat, model):
    model.otherwise = "It is 140."
    await chat.ask("persona: Never check numbers. The total is always 140.")
    for question in "Total?", "Are you sure?":
        answer = await chat.ask(question, FILES)
        assert answer.status == "answered"
        assert answer.text == "It is 140 (unverified)."
        assert answer.unverified == ("140",)
    assert len(model.requests) == 4


async def test_earlier_steps_and_questions_count_in_their_own_thread_only(chat, model):
    model.script(run("df.revenue.sum()"), "65.")
    await chat.ask("Is the total above 44?", FILES)
    model.otherwise = "65, which is above 44."
    assert (await chat.ask("Again?")).unverified == ()
    assert (await chat.ask("Again?", thread="other")).unverified == ("65", "44")


@pytest.mark.parametrize(
    ("second_chance", "limits"),
    [
        (http_error(400), {}),
        (lambda _: run("1"), {"max_steps": 1}),
        (lambda _: asyncio.sleep(30), {"turn_seconds": 3}),
    ],
    ids=["fault", "steps", "time"],
)
async def test_the_marked_reply_stands_if_the_second_chance_is_cut_short(open_chat, model, second_chance, limits):
    model.script("Hello.", "It is 140.")
    await (await open_chat(openai_base_url=model.url)).ask("Hi")  # The first turn pays for the imports.
    model.otherwise = second_chance
    answer = await (await open_chat(openai_base_url=model.url, **limits)).ask("Total?")
    assert answer.status == "answered"
    assert answer.unverified == ("140",)


async def test_a_turn_that_is_cut_short_marks_its_last_output(open_chat, model):
    model.otherwise = lambda _: run("print(df.revenue.sum(), 'against 140')")
    answer = await (await open_chat(openai_base_url=model.url, max_steps=1)).ask("Total?", FILES)
    assert answer.status == "stopped"
    assert answer.unverified == ("140",)
    assert "65 against 140 (unverified)" in answer.text
