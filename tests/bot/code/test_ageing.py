import pytest

from bot.code.ageing import copied_numbers, relative_phrase, typed_dates


@pytest.mark.parametrize(
    ("question", "phrase"),
    [
        ("Revenue last week?", "last week"),
        ("Orders in the past 30 days", "past 30 days"),
        ("Sales two weeks ago", "weeks ago"),
        ("YTD revenue", "YTD"),
        ("Revenue in the last week of March 2024", None),
        ("Revenue by last name", None),
        ("Split this by month", None),
        ("Revenue by week", None),
    ],
)
def test_a_period_that_moves_with_the_day(question, phrase):
    assert relative_phrase(question) == phrase


def test_typed_dates_are_found_unless_they_were_asked_for():
    code = "df[(df.d > '2031-03-03') & (df.d < pd.Timestamp(2032, 1, 1)) & (df.d.dt.month == 3)]  # 2033-01-01"
    assert set(typed_dates(code, "last week")) == {"2031-03-03", "pd.Timestamp(2032, 1, 1)", "month 3"}
    assert typed_dates("df[df.d > '2031-01-01']", "last week against 2031") == []


def test_a_copied_number_is_one_that_was_printed_and_not_asked_for():
    code = "df.x[df.year == 2031].sum() / 48213.5 * 100 + 1234 + 777 + True"
    assert copied_numbers(code, "48,213.50 100 2031 1234 1", "Add 1,234") == ["48213.5"]
