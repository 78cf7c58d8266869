import io

import openpyxl

from tests.rig import SALES, notices_of

NEXT_WEEK = b"region,revenue,units\nNorth,10.5,1\nSouth,25,2\n"


async def test_a_card_has_the_size_a_preview_and_three_questions_that_can_be_answered(planner):
    card = await planner.ask("", {"sales.csv": SALES})
    assert "**sales.csv** has 3 rows and 3 columns" in card.text
    assert "| North | Coffee | 30 |" in card.text
    assert [(await planner.ask(offer.text)).status for offer in card.offers] == ["answered"] * 3


async def test_several_files_each_get_a_card_and_a_bad_one_a_notice(planner):
    card = await planner.ask("", {"a.csv": SALES, "a.tsv": b"x\ty\n1\t2\n", "b.csv": b""})
    assert "a.csv" in card.text
    assert "a.tsv" in card.text
    assert "b.csv" in notices_of(card)[0]
    assert [table.name for table in await planner.channel.tables.all()] == ["a", "a_2"]


async def test_a_new_version_says_what_changed(planner):
    await planner.ask("", {"sales.csv": SALES})
    card = await planner.ask("", {"sales.csv": NEXT_WEEK}, thread="later")
    assert (
        "version 2 of sales: rows went from 3 to 2; new columns: units; removed columns: product; "
        "changed types: revenue (integer to number). The one before is still there, as sales_v1."
    ) in card.text
    assert "version 2" in (await planner.ask("tables")).text


async def test_a_preview_shows_a_workbooks_percentages_on_their_own_scale(planner):
    book = openpyxl.Workbook()
    for row in ["Team", "Rate"], ["A", 0.3], ["B", "40%"], ["C", 0.5]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0%"
    book.save(saved := io.BytesIO())
    assert "| A | 30% |" in (await planner.ask("", {"rates.xlsx": saved.getvalue()})).text
