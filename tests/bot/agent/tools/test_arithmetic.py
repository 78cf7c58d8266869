import contextlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agent.tools.arithmetic import BadExpression, calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("2 / 3", "0.666666666666667"),
        ("2 * 3^2", "18"),
        (" 6 × 7 − 8 ÷ 4\n", "40"),
        ("2 ** 100", "1267650600228229401496703205376"),
        ("12345678901234567.89 + 0.01", "12345678901234567.9"),
        ("1e-7 * 2", "0.0000002"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("0 * -1", "0"),
        ("round(2.675, 2)", "2.68"),
        ("round(1250, -2)", "1300"),
        ("25 ** 0.43", "3.99129845265808"),
        ("sqrt(144) + log(8, 2) + max(1, 5) + floor(pi)", "23"),
    ],
)
def test_an_expression_gives_its_decimal_value(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        *((text, "too large") for text in ["9**9**9", "exp(10**20)", "1e999999", "10**299 * 10**299"]),
        *((text, "undefined") for text in ["1/0", "0/0", "5 % 0", "sqrt(-1)", "log(0)", "(-8) ** 0.5"]),
        *((text, "Use only") for text in ["", "1,200 + 5", "15% of 80", "'a' * 9", "True + 1", "2j", "1 << 9"]),
        *((text, "Use only") for text in ["open('x')", "(1).real", "df.sum()", "sqrt()", "[1] * 9", "-" * 999 + "1"]),
        ("1+" * 600 + "1", "longer than"),
    ],
)
def test_anything_else_is_refused_with_the_reason(expression, reason):
    with pytest.raises(BadExpression, match=reason):
        calculate(expression)


@given(*[st.decimals(-(10**4), 10**4, places=2)] * 3)
def test_sums_and_products_of_money_are_exact(a, b, c):
    assert Fraction(calculate(f"{a} * {b} - {c}")) == Fraction(a) * Fraction(b) - Fraction(c)


@given(st.lists(st.sampled_from([*"90.e-+*/%^(), ", "round(", "log(", "exp(", "99"]), max_size=12).map("".join))
def test_any_text_gives_a_plain_number_or_a_refusal(text):
    with contextlib.suppress(BadExpression):
        assert set(calculate(text)) <= set("-.0123456789")
