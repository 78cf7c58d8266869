import pytest

from bot.code.ageing import copied_numbers, copied_texts, picks_rows_by_number, typed_dates


def test_typed_dates_are_found():
    code = "df[(df.d > '2031-03-03') & (df.d < pd.Timestamp(2032, 1, 1)) & (df.d.dt.month == 3)]  # 2033-01-01"
    assert set(typed_dates(code)) == {"2031-03-03", "pd.Timestamp(2032, 1, 1)", "2032", "month 3"}


def test_a_copied_number_is_one_that_was_printed_and_not_asked_for():
    code = "df.x[df.year == 2031].sum() / 48213.5 * 100 + 1234 + 777 + True"
    assert copied_numbers(code, "48,213.50 100 2031 1234 1", [], "Add 1,234") == ["48213.5", "2031"]
    assert copied_numbers("df[df.shop == 7].n.head(10) / 65", "7 10 65", [65], "") == ["65", "7"]


def test_a_copied_text_is_one_that_rows_are_picked_by():
    code = "best = 'West'; df[df.region.isin([best, 'East', 'North'])].agg('sum')['revenue']"
    assert copied_texts(code, "West East North sum revenue", "and north?", ["revenue"]) == ["East", "West"]


def test_a_period_in_a_query_is_told_from_a_test_of_its_groups():
    tests = "extract(month from d) = 3 and date_part('week', d) >= 9 and quarter(d) in (1)"
    query = f"select month from t where {tests} group by month having sum(n) > 5"
    assert typed_dates(f"sql({query!r})") == ["month 3", "week 9", "quarter 1"]


@pytest.mark.parametrize(
    ("code", "is_by_number"),
    [
        ("df.iloc[:3].n.sum()", True),
        ("own = df.copy()\nown['n'].iloc[2]", True),
        ("df.loc[[0, 4], 'n'].sum()", True),
        ("df[2:5]", True),
        ("df.iloc[0]; df.iloc[2:]; df.iloc[:-1]; df.iloc[:, 3]; df.columns[2]; df.code.str[:3]", False),
        ("df.sort_values('n').iloc[:3]", False),
        ("df = df.nlargest(5, 'n')\ndf.iloc[1]", False),
        ("other.iloc[:3]", False),
    ],
)
def test_rows_that_are_picked_by_their_place_in_the_file(code, is_by_number):
    assert picks_rows_by_number(code, ["df"]) == is_by_number
