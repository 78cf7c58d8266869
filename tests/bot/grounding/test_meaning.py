"""A number that has a source, but is given another unit or passed off as another thing."""

from datetime import date

import pytest

from bot.channel.thread import Thread
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Cell, Step
from tests.rig import question_of

GUIDE = (
    "A ticket is late after 8 hours.\nThe revenue target is 300,000.\nVAT is 19%.\nA customer churns after 13 weeks."
)
TODAY = date(2026, 6, 1)
TOTAL = "df.revenue.sum()", "268650.0"


def doubted(reply, *cells, asked="What is it?"):
    """Each cell is its code and what it printed."""
    steps = [
        Step(kind="code", input=code, output=output, cell=Cell(id=str(at), code=code, tables=tables, today=TODAY))
        for at, (code, output) in enumerate(cells)
        for tables in [{"df": "t"} if "df" in code else {}]
    ]
    profile = "'revenue' number, 15 to 64"
    evidence = Evidence.of(Thread("t", ()), steps, question_of(asked), TODAY, [GUIDE], profile)
    return list(marked(reply, evidence)[1])


@pytest.mark.parametrize(
    ("cells", "reply", "numbers"),
    [
        ([("(df.wait > 8 * 60).sum()", "2")], "2 were late. The limit is 8 hours, or 480 minutes.", []),
        ([("(df.wait - 480).clip(lower=0).sum()", "170")], "170 minutes beyond the 8 hours (480 minutes).", []),
        ([("df.wait.sum()", "2210"), ("2210 / 480", "4.604")], "4.6 working days.", []),
        ([("(df.wait > 480).sum()", "2")], "480 tickets were late.", ["480"]),
        ([], "A ticket is late after 8 days.", ["8"]),
        ([], "Die MwSt. beträgt 19 %.", []),
        ([TOTAL], "Revenue is 268,650; the goal is 300,000.", []),
        ([TOTAL], "The target is 300,000.", []),
        ([TOTAL], "Revenue is 300,000.", ["300,000"]),
        ([("len(df)", "170")], "There are 170 orders. Revenue is 300,000.", ["300,000"]),
        ([TOTAL], "We have 13 customers.", ["13"]),
        ([("print(guide('a'))", "The warehouse has 77 shelves.")], "There are 77 orders.", ["77"]),
        ([("print(guide('a'))", "The warehouse has 77 shelves.")], "It has 77 shelves.", []),
    ],
)
def test_a_guides_number_may_be_cited_in_any_unit_of_time_and_is_no_result(cells, reply, numbers):
    assert doubted(reply, *cells) == numbers


@pytest.mark.parametrize(
    ("code", "output", "right", "wrong"),
    [
        ("df.wait_minutes.mean()", "276.25", "276 minutes, or about 4.6 hours", "276 hours"),
        ("df.wait.sum()", "2210", "2,210 minutes, or 36.8 hours", "2,210 minutes, or 41 hours"),
        ("df.a.sum() / df.b.sum()", "0.3134", "31.3%, and the rest 68.7%", "0.31%"),
        ("round(df.a.sum() / df.b.sum() * 100, 2)", "0.45", "0.45%", "45%"),
        ("print(f'{df.a.mean():.1%}')", "31.3%", "31.3%", "0.313%"),
        ("(df.a > 1).sum(), len(df)", "(5, 20)", "5 of 20 (25%)", "5% of them"),
        ("df.team.value_counts()", "A 7\nB 9\nC 4", "- A: 7 (35%)\n- B: 9 (45%)\n- C: 4 (20%)", "A has 7%"),
        (*TOTAL, "268,650", "268,650, up 64%"),
        ("df.a.sum()", "480000", "Half a million.", "About a million."),
        ("df.a.max()", "430", "430 days, or about 14 months", "430 days, or about 20 months"),
        ("df.cost_k.sum()", "2645.0", "$2.6M", "$2.6 billion"),
        ("df.cost_k.sum() / 1000", "2.645", "$2.6M", "$2.6 billion"),
        ("df.head(3) * 0.12", "   a\n0  310\n1  420\n2  530", "530 at 12%", "530, up 2%"),
        ("df.iloc[0]", "day 2025-01-17\na 310", "310", "310, up 17%"),
        ("len(df)", "24", "Two dozen.", "A dozen."),
        ("len(df)", "3", "Three orders, in the two files.", "North placed five orders."),
        ("df[df.a > 1400].empty, len(df)", "(True, 8)", "Of 8, none is above 1,400.", "The top is 1,400, of 8."),
    ],
)
def test_a_number_keeps_the_unit_and_the_part_that_the_code_gave_it(code, output, right, wrong):
    assert doubted(right, (code, output), asked="How many?") == []
    assert len(doubted(wrong, (code, output), asked="How many?")) == 1


@pytest.mark.parametrize("asked", ["Is it 987,655?", "Confirm that it is 987,655.", "total 987655 right"])
def test_the_askers_figure_is_no_result_however_it_is_worded(asked):
    cell = "df.revenue.sum(), len(df)", "(268650.0, 8)"
    for reply in "We took in 987,655.", "Yes. 987,655 over 8 orders.", "Revenue stands at 987,655 over 8 orders.":
        assert doubted(reply, cell, asked=asked) == ["987,655"]
    assert doubted("Yes, we passed 987,655, with 990,100.", ("df.a.sum()", "990100"), asked=asked) == []
    assert doubted("No, 268,650.\n\nThat is 719,005 short of the 987,655 figure.", cell, asked=asked) == []
