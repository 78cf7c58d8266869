import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.messages import Result, Step
from bot.pins.changes import show_result
from bot.pins.figures import figures
from bot.pins.findings import finding_in
from tests.live import printed

VALUES = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=5)
ROWS = st.lists(st.tuples(VALUES, VALUES, VALUES), max_size=5)


def grid(columns, *rows, total=None):
    return Step(input="result", result=Result(columns=columns, rows=rows, total_rows=total or len(rows)))


def test_rows_are_matched_by_their_labels_and_not_by_their_place():
    columns = ("year", "region", "units", "revenue")
    old = grid(columns, (2030, "North", 1, 1000.0), (2031, "North", 2, 2000.0), (2031, "West", 1, 5.0))
    new = grid(columns, (2031, "North", 3, 1500.5), (2030, "North", 1, 1000.0))
    assert show_result(new, old).splitlines()[2:] == [
        "| 2031 | North | 3 | 1,500.5 | units +1; revenue -499.5 |",
        "| 2030 | North | 1 | 1,000.0 |  |",
        "",
        "No longer there: 2031 West.",
    ]


def test_a_number_can_be_the_label_of_a_row():
    columns = ("store", "sales")
    assert "| 1001 | 6 | +1 (+20.0%) |" in show_result(grid(columns, (1001, 6)), grid(columns, (1001, 5), (1002, 1)))


def test_a_row_past_the_end_of_a_cut_result_is_neither_new_nor_gone():
    text = show_result(grid(("a", "n"), ("x", 1), total=500), grid(("a", "n"), ("y", 1), total=500))
    assert "new" not in text
    assert "No longer" not in text
    assert "of 500 rows" in text


def test_printed_numbers_get_their_changes_beside_them():
    old = printed("t, n = 1000.5 * 1, 1 + 2; print(f'Total: {t:,.2f} on 2031-01-01'); print('South:', n)")
    new = printed("t, n = 1100.55 * 1, 1 + 2; print(f'Total: {t:,.2f} on 2031-01-01'); print('East:', n)")
    assert show_result(new, old) == "Total: 1,100.55 on 2031-01-01 · change +100.05 (+10.0%)\n\nEast: 3"


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("print('Total', 9621.07 + 2e-12, 'mean', float('nan'))", "Total 9,621.07 mean no value"),
        ("f'rate {0.004217391 * 1} on 2031-01-02 00:00:00'", "rate 0.00422 on 2031-01-02"),
        ("'%.1f%% of %s' % (12.5 * 1, 1200.5 * 1)", "12.5% of 1,200.5"),
        ("'{:>9.1f} in {}'.format(383373.82 * 1, 2030 + 1)", "383373.8 in 2031"),
        ("'order ' + str(100234 + 0) + ', v1.2.3'", "order 100234, v1.2.3"),
        ("{'n': 1 + 1, 'mean': 1 / 3}", "{'n': 2, 'mean': 0.333}"),
    ],
)
def test_printed_numbers_are_tidied_and_names_are_not(code, shown):
    assert show_result(printed(code), None) == shown


def test_no_digit_is_added():
    assert figures([383373.8, 9612.7, 7.0]) == ["383,373.8", "9,612.7", "7.0"]
    assert figures([1.5, 2.25]) == ["1.50", "2.25"]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=4))
def test_a_figure_is_its_number_to_half_a_hundredth(numbers):
    for shown, number in zip(figures(numbers), numbers, strict=True):
        assert float(shown.replace(",", "")) == pytest.approx(number, abs=0.00501, rel=1e-14)


@given(ROWS, ROWS)
def test_any_two_results_can_be_compared_and_none_differs_from_itself(rows, others):
    new, old = grid(("a", "b", "c"), *rows), grid(("a", "b", "c"), *others)
    assert show_result(new, old)
    assert show_result(new, new) == show_result(new, None)


@pytest.mark.parametrize(
    ("key", "rows", "finding"),
    [
        ("region", [("a", 5), ("b", 9), ("c", 1), ("Total", 15)], "b is the highest of 3, at 9"),
        ("firm", [("a", 5), ("b", 2), ("Total", 15)], ""),
        ("region", [("Gesamt", 14), ("a", 5), ("b", 9)], ""),
        ("region", [("b", 1), ("a", 2), ("c", 9)], "from 1 for b to 9 for c"),
        ("store", [(7, 9), (8, 4)], "store 7 is the highest of 2 in revenue, at 9"),
        ("store", [(8, 4), (7, 9)], "from 4 for store 8 to 9 for store 7"),
        ("month", [("2025-02", 4), ("2025-01", 9)], "4 for 2025-02"),
        ("index", [("count", 3), ("max", 30), ("min", 10)], ""),
    ],
)
def test_a_finding_says_only_what_the_rows_show(key, rows, finding):
    assert finding_in(Result(columns=(key, "revenue"), rows=rows, total_rows=len(rows))) == finding


def test_a_change_has_the_decimals_of_its_figure():
    new, old = (grid(("region", "revenue"), ("a", value), ("b", 5.25)) for value in (172952.68, 170763.48))
    assert "| 172,952.68 | +2,189.20 (+1.3%) |" in show_result(new, old)
    assert "172,952.68, up 2,189.20 (+1.3%)" in finding_in(new.result, old.result)
    assert show_result(grid((), (6.2,)), grid((), (6.25,))).startswith("**6.20**, -0.05")
    new, old = (printed(f"print(f'Total {{{value} * 1:.2f}}')") for value in (7.5, 5.5))
    assert "change +2.00 " in show_result(new, old)
