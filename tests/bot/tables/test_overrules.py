import pytest

from bot.tables.choices import Choices
from bot.tables.overrules import find_overrule
from bot.tables.pasted import split_pasted


@pytest.mark.parametrize(
    ("text", "choices", "rest"),
    [
        ("No, the dates are DD/MM/YYYY.", Choices(day_first=True), ""),
        ("dates are month first, not day first. Thanks!", Choices(day_first=False), ""),
        ("Sales by month? The dates are day-first", Choices(day_first=True), "Sales by month?"),
        ("the header is row 3 and dates are day first", Choices(day_first=True, header_rows={"": [3]}), ""),
        ("use the second row as the header, then sum it", Choices(header_rows={"": [2]}), "sum it"),
        ("headers are in rows 2 and 3", Choices(header_rows={"": [2, 3]}), ""),
        ("there is no header", Choices(header_rows={"": []}), ""),
        ("commas are thousands separators", Choices(decimal="."), ""),
        ("the delimiter is a tab", Choices(separator="\t"), ""),
        ("encoding is Windows-1251", Choices(encoding="cp1251"), ""),
        ("include the hidden sheets", Choices(hidden_sheets=True), ""),
        ("read `Zip Code` as text", Choices(column_types={"zip code": "text"}), ""),
    ],
)
def test_an_overrule_is_understood(text, choices, rest):
    found = find_overrule(text)
    assert found.choices == choices
    assert found.rest == rest


@pytest.mark.parametrize(
    "choices",
    [
        Choices(day_first=False, decimal=",", keep_totals=True, hidden_sheets=True),
        Choices(separator=";", encoding="cp850", header_rows={"": [2, 3]}, column_types={"n": "numbers"}),
    ],
)
def test_choices_are_shown_in_words_that_can_be_said_back(choices):
    assert find_overrule(str(choices)).choices == choices


@pytest.mark.parametrize(
    "text",
    [
        "Are the dates day first?",
        "dates are day first?",
        "which dates are US holidays",
        "pivot by region and keep the totals",
        "teach: ours are odd. Dates are day first.",
        "the encoding is wrong",
    ],
)
def test_a_question_is_not_an_overrule(text):
    assert find_overrule(text) is None


@pytest.mark.parametrize(
    "block",
    [
        "a,b\n1,2",
        "csv\na;b\n1;2\n",
        "\nfirst name    age\nAnn Lee    3\n",
        "\n|a|b|\n|-|-|\n|1|2|\n",
        '[{"a": 1}]',
        "n\n1\n2",
    ],
)
def test_a_pasted_table_leaves_the_question(block):
    text, tables = split_pasted(f"sum this ```{block}```")
    assert text == "sum this"
    assert tables == [block.removeprefix("csv").strip("\n") + "\n"]


@pytest.mark.parametrize(
    "block",
    [
        "df.groupby(['a', 'b']).sum()\ndf.plot(x='a', y='b')",
        "a, b = 1, 2\nc, d = 3, 4",
        "SELECT a, b\nFROM t GROUP BY a, b",
        "sql\na, b\nc, d",
        "import numpy, scipy\nprint(1, 2)",
        'Traceback (most recent call last):\n  File "x", line 1, in y',
        "just one line, with a comma",
    ],
)
def test_pasted_code_is_not_a_table(block):
    assert split_pasted(f"why? ```{block}```") == (f"why? ```{block}```", [])
