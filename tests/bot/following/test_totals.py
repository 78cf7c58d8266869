from dataclasses import replace

import pyarrow as pa
import pytest

from bot.following import totals
from bot.notices.wording import for_people

CROSS_TAB = pa.table({"region": ["N", "S"], "Q1": [1, 20], "Q2": [300, 4000], "Q3": [0.1, 0.2]})


def check_totals(saved, sources):
    named = (replace(notice, facts=["it", *notice.facts]) for notice in totals.check_totals(saved, sources))
    return [for_people(notice).removeprefix("In it, ") for notice in named]


def cells(**columns):
    return pa.table({name: pa.array(texts, pa.large_string()) for name, texts in columns.items()})


@pytest.mark.parametrize(
    ("saved", "verdict"),
    [
        ({"sales": [1, 20, 300, 4000, 0.1, 0.2]}, "sales adds up to 4,321.30, the same as columns Q1 to Q3 in sheet."),
        ({"sales": [1, 20, 0.1, 0.2]}, "sales adds up to 21.3, the same as columns Q1 to Q3 (one in 2) in sheet."),
        ({"Q3": [0.3, None]}, "Q3 adds up to 0.3, the same as Q3 in sheet."),
        ({"Q1": [1, 20, 20]}, "Q1 adds up to 41. In its source, sheet, the total is 21."),
        ({"Q1": [300, 4000]}, "Q1 adds up to 4,300. In its source, sheet, the total is 21."),
        ({"sales": [1, 20, 300, 4000, 0.1]}, "sales adds up to 4,321.10, which matches no total in sheet."),
    ],
)
def test_a_total_is_traced_to_the_source_or_said_to_differ(saved, verdict):
    assert check_totals(pa.table(saved), {"sheet": CROSS_TAB}) == [verdict]


def test_two_tables_that_are_stacked_agree_with_their_totals_together():
    old, new = pa.table({"paid": [1, 2]}), pa.table({"paid": [40]})
    [verdict] = check_totals(pa.concat_tables([old, new]), {"old": old, "new": new})
    assert verdict == "paid adds up to 43, the same as paid in old and new together."


def test_cells_are_read_as_numbers_and_years_are_no_amounts():
    sheet = cells(A=["Region", "N", "S"], B=["2023", "$1,500", "(20)"], C=["Next", "2000", "7"])
    saved = pa.table({"year": [2023, 2023, 2024, 2024], "sales": [1500, -20, 2000, 7]})
    assert check_totals(saved, {"sheet": sheet}) == ["sales adds up to 3,487, the same as columns B to C in sheet."]


def test_nested_groups_are_checked_against_their_own_total_row():
    sheet = {"sheet": cells(A=[None] * 7, B=["Cost", "1", "2", "3", "40", "40", "43"])}
    assert "the same as the total row of sheet, in B" in check_totals(pa.table({"cost": [1, 2, 40]}), sheet)[0]
    assert "matches no total" in check_totals(pa.table({"cost": [1, 2, 3, 40, 40]}), sheet)[0]


def test_columns_past_the_limit_are_said_to_be_unchecked():
    wide = pa.table({f"c{number}": [number] for number in range(20)})
    assert check_totals(wide, {"wide": wide})[-2:] == [
        "c7 adds up to 7, the same as c7 in wide.",
        "the columns after c7 were not checked.",
    ]
