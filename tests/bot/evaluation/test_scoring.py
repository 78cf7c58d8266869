import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.evaluation.cases import Case
from bot.evaluation.final_value import asking_for_value, final_value
from bot.evaluation.scoring import draws, is_right
from bot.messages import Chart, Step


def case(match, answer, **more):
    return Case(id="q", question="Why?", match=match, answer=answer, **more)


@pytest.mark.parametrize(
    ("match", "answer", "reply", "right"),
    [
        ("number", 172, "It was 140 in 1954 and 172 in 2022.\nFinal value: 172", True),
        ("number", 172, "It was 140 in 1954 and 172 in 2022.\nFinal value: 140", False),
        ("number", 172, "It was 140 in 1954 and 172 in 2022.", False),
        ("number", 172, "Final value: 172 or 140", False),
        ("number", 172, "Final value: [172, 140]", False),
        ("number", 172, "There were 172 goals.", True),
        ("number", 1250.5, "**Final value:** $1,250.50", True),
        ("number", 1, "Final value: 1,250", False),
        ("number", -3, "Final value: 3", False),
        ("number", 1, "Final value: true", False),
        ("bool", True, "Final value: true", True),
        ("bool", False, "No, it is lower.", True),
        ("bool", False, "Nobody knows.", False),
        ("text", "West  Germany", 'Final value: "west germany"', True),
        ("text", "Germany", 'Final value: "West Germany"', False),
        ("text", "3", "Final value: 3", True),
        ("contains", "positive", 'Some are positive.\nFinal value: "negative"', False),
        ("contains", "positive", "Final value: mostly Positive", True),
        ("list", [1, 1, "a"], 'Final value:\n```json\n["A", 1.0, "1"]\n```', True),
        ("list", [1, 1, 2], "Final value: [1, 2, 2]", False),
        ("list", [1, 2], "Final value: [1, 2, 3]", False),
        ("list", [1, 2], "Final value: [1 (unverified), 2]", True),
        ("named", {"mean": "34.65"}, "@mean[34.650] @other[1]", True),
        ("named", {"day": "1950-07-16", "n": 2}, 'Final value: {"day": "1950-07-16T00:00:00", "n": 2}', True),
        ("named", {"day": "1950-07-16", "n": 2}, 'Final value: {"n": 2}', False),
    ],
)
def test_only_the_final_value_is_scored(match, answer, reply, right):
    assert is_right(case(match, answer), final_value(reply)) is right


@given(st.integers(-(10**9), 10**9))
def test_a_number_is_right_up_to_the_tolerance_and_no_further(cents):
    asked = case("number", cents / 100, tolerance=0.01)
    assert is_right(asked, final_value(f"Final value: {(cents + 1) / 100:,.2f} euros"))
    assert not is_right(asked, final_value(f"Final value: {(cents + 2) / 100:,.2f} euros"))


def test_a_model_learns_the_names_to_give_but_not_their_values():
    asked = asking_for_value(case("named", {"winner": "Brazil"}))
    assert "winner" in asked
    assert "Brazil" not in asked


def test_a_chart_counts_only_if_it_was_drawn_and_is_of_the_kind():
    chart = Chart(name="c.png", digest="d", alt="")
    pie = Step(input="counts.plot(kind='pie')", charts=(chart,))
    assert draws([pie], "pie") is True
    assert draws([pie], "line") is False
    assert draws([Step(input=pie.input)], "pie") is False
