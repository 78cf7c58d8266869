import io

import pytest
from openpyxl import Workbook

from bot.notices.wording import for_people, sentences
from bot.tables.number_formats import as_shown
from tests.fakes.openai import run

REPORT = b"Quarterly report\n\ncity,paid,due\nOslo,5,03/04/2024\nRome,7,05/06/2024\nBern,9,01/02/2024\n"


def workbook(sheets, formats=()):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, code in formats:
            sheet[cell].number_format = code
    book.save(saved := io.BytesIO())
    return saved.getvalue()


async def test_a_warning_is_shown_once_with_the_first_answer_that_it_could_change(planner):
    first = await planner.ask("total paid", {"q.csv": REPORT})
    assert len(first.notices) == 2
    assert first.warnings == ([], 0)
    [warning], _ = (await planner.ask("total paid by month")).warnings
    assert "could be day first or month first" in for_people(warning)
    assert (await planner.ask("average paid by month")).notices == ()


@pytest.mark.parametrize("code", ["df.iloc[:, 2].max().month", "[df[name].max() for name in df][2].month"])
async def test_code_that_may_use_a_column_without_naming_it_gets_its_warning(chat, model, code):
    model.script(run(f"df['paid'].sum(), {code}"), "Done.")
    assert "day first" in for_people((await chat.ask("The last month?", {"q.csv": REPORT})).warnings[0][0])


async def test_only_the_sheet_that_was_used_has_warnings(planner):
    rows = [("Stock",), (), ("item", "units"), ("Tea", 1), ("Cocoa", 2), ("Total", 3)]
    sheets = {f"Shop {letter}": [*rows[:2], ("item", "units", letter), *rows[3:]] for letter in "ABCDEFGH"}
    answer = await planner.ask("total units", {"shops.xlsx": workbook(sheets)})
    assert len(answer.notices) == 16
    assert sentences(answer.warnings[0]) == [
        'shops_shop_a: I set aside row 6 as a total. To undo that, say "keep the totals".'
    ]


async def test_a_card_shows_each_cell_in_its_own_format(planner):
    rows = [("Budget",), (), ("team", "spent", "change"), ("A", 1234.5, -0.00521014507297), ("B", 2, 1 / 3)]
    book = workbook({"Plan": rows}, [("B4", '"£"#,##0.00'), ("C4", "0.0%")])
    card = await planner.ask("", {"budget.xlsx": book})
    assert "| A | £1,234.50 | -0.5% |\n| B | 2 | 0.3333 |" in card.text.replace("\\", "")


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.125, "0%", "13%"),
        (-1200, "#,##0_);[Red](#,##0)", "-1,200"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (9.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$9.50"),
        (1_500_000, '0.0,,"M"', "1500000"),
        (51.507351, "", "51.507351"),
        (1234.56789012, "General", "1234.57"),
        (2**60, "", str(2**60)),
    ],
)
def test_a_number_is_shown_in_its_format_or_else_in_full_but_for_a_long_tail(number, code, shown):
    assert as_shown(number, code) == shown
