import pytest

from bot.tables.choices import Choices
from bot.tables.overrules import find_overrule
from bot.tables.pasted import split_pasted


@pytest.mark.parametrize(
    ("text", "choices", "rest"),
    [
        ("No, the dates are DD/MM/YYYY.", Choices(day_first=True), ""),
        ("dates are month first, not day first. Thanks!", Choices(day_first=False), ""),
        ("The dates are day-first. Sales by month?", Choices(day_first=True), "Sales by month?"),
        ("No, that's wrong. Keep the totals.", Choices(keep_totals=True), ""),
        ("Decimal comma. Total? Keep the totals.", Choices(decimal=","), "Total? Keep the totals."),
        ("the separator should be a semicolon", Choices(separator=";"), ""),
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
        "Total revenue. Keep the totals.",
        "Make a pivot of revenue by region and month.\nKeep the totals.",
        "Give me the rows as CSV. The separator should be a semicolon.",
        "Export it (dates are day first)",
    ],
)
def test_a_question_is_not_an_overrule(text):
    assert find_overrule(text) is None


def test_with_an_upload_a_fact_counts_anywhere_and_a_wish_only_at_the_start():
    found = find_overrule("Sales by month? Dates are day first. The separator should be a tab.", has_data=True)
    assert found.choices == Choices(day_first=True)
    assert found.rest == "Sales by month? The separator should be a tab."
    assert find_overrule("The separator should be a tab. Sum it", has_data=True).choices == Choices(separator="\t")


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


@pytest.mark.parametrize(
    ("text", "words", "table"),
    [
        ("total units\nitem\tunits\nTea\t5\nCocoa\t7", "total units", "item\tunits\nTea\t5\nCocoa\t7\n"),
        ("item\tunits\nTea\t5\n\t7\n\ntotal units", "total units", "item\tunits\nTea\t5\n\t7\n"),
        ("total units? item\tunits\nTea\t5", "total units?", "item\tunits\nTea\t5\n"),
        ('sum\nitem\tnote\nTea\t"hot\nor\ncold"\nJam\tsweet', "sum", 'item\tnote\nTea\t"hot\nor\ncold"\nJam\tsweet\n'),
        ("sum\nitem    units\nGreen tea    5", "sum", "item    units\nGreen tea    5\n"),
    ],
)
def test_rows_with_tabs_need_no_fence(text, words, table):
    assert split_pasted(text) == (words, [table])


@pytest.mark.parametrize(
    "text",
    [
        "one line\twith a tab",
        "do this:\n1.\tsum it\n2.\tplot it",
        "why?\nfor x in y:\n\tprint(x)\n\tbreak",
        "x = 1\t# one\ny = 2\t# two",
        "Sum it.    Then plot it.\nBy region.    Thanks.",
    ],
)
def test_other_text_with_tabs_stays_in_the_question(text):
    assert split_pasted(text) == (text, [])
