import pytest

from bot.evaluation.expected import expected_of
from bot.messages import Answer, Result, Step

REGIONS = ("North", 1240.456), ("South", 25)


@pytest.mark.parametrize(
    ("rows", "question", "text", "expected"),
    [
        (REGIONS, "which region leads?", "North, with £1,240.", ("North", "contains")),
        (REGIONS, "how much in the north?", "North made £1,240.46.", (1240.456, "number")),
        (REGIONS, "by region?", "North 1,240.5, South 25.", ({"North": 1240.456, "South": 25}, "named")),
        (REGIONS, "by region?", "North leads South.", None),
        ((("North",), ("South",)), "which regions?", "North and South.", (["North", "South"], "list")),
        (((0.3,),), "the share?", "There are 0 gaps.", None),
        (((-12.5,),), "the change?", "It fell by 12.5.", (-12.5, "number")),
    ],
)
def test_a_value_counts_where_the_code_and_the_words_agree(rows, question, text, expected):
    step = Step(result=Result(columns=(), rows=rows, total_rows=len(rows)))
    found = expected_of(Answer(text=text, steps=(step,)), question)
    assert (found and found[:2]) == expected
