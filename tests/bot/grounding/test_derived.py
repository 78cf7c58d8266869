import pandas as pd
import pytest

from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Step
from tests.rig import EXAMPLE


def doubted(reply, output="North 412\nSouth 275\nEast 131\nWest 1,058\nrates 41.5 37.2"):
    return marked(reply, Evidence([Step(output=output, tables=("t",))], year=2026))[1]


@pytest.mark.parametrize(
    "reply",
    [
        "North has 412 and South 275, together 687.",
        "North leads by 137 (412 against 275).\n\nFinal value: 137",
        "South's 275 is 66.7% of North's 412.",
        "From 275 to 412 is a rise of 49.8%.",
        "412 is 1.5 times 275.",
        "From 41.5% to 37.2%, a fall of 4.3 points.",
        "It is 1,876: 412, 275, 131 and 1,058.",
        "| Region | Sales | Rate |\n|-|-|-|\n| N | 412 | 41.5 |\n| S | 275 | 37.2 |\n| E | 131 | |\n| All | 818 | |",
    ],
)
def test_right_arithmetic_on_the_replys_own_numbers_passes(reply):
    assert doubted(reply) == ()


@pytest.mark.parametrize(
    ("reply", "numbers"),
    [
        ("North has 412 and South 275, together 688.", ("688",)),
        ("South's 275 is 68% of North's 412.", ("68%",)),
        ("412 and 275 make 687, or $687 million.", ("687 million",)),
        ("Together they have 687.", ("687",)),
        ("North has 412 and Mars 300, together 712.", ("300", "712")),
    ],
)
def test_wrong_arithmetic_and_unseen_operands_are_marked(reply, numbers):
    assert doubted(reply) == numbers


def test_a_traced_share_may_be_repeated_without_its_sign():
    assert doubted("It passed 86% of tests.\n\n| Pass rate |\n|-|\n| 86 |", "0.8574") == ()
    assert doubted("It passed 86 tests.", "0.8574") == ("86",)


def test_a_look_at_a_table_vouches_only_for_the_whole_numbers_that_it_shows():
    table = pd.read_csv(EXAMPLE)
    output = f"{table.describe().to_string()}\n{table.head(20).to_string()}"
    shown = {*table.head(20).select_dtypes("number").to_numpy().flat, *table.describe().to_numpy().flat}
    passed = {number for number in range(1, 101) if not doubted(f"It is {number}.", output)}
    assert passed
    assert passed <= shown | {1}
