"""What was set aside, units and doubts, through the real turn and sandbox."""

import io

from openpyxl import Workbook

PROFIT = (
    b"account,owner,amount\nSales,Wren Ashby,910.5\nFees,Ilya Brandt,85\nTotal Income,,995.5\n"
    b"Rent,Noor Quill,400\nPower,Remy Sato,61.25\nTotal Costs,,461.25\nNet Profit/Loss,,534.25\n"
)


async def test_a_profit_is_left_out_of_sums_and_can_be_asked_for(planner):
    assert (await planner.ask("total amount", {"books.csv": PROFIT})).value == 1456.75
    assert (await planner.ask("What is the net profit?")).value == 534.25
    assert (await planner.ask("What is the total income?")).value == 995.5


async def test_a_pivots_group_can_be_asked_for(planner):
    pivot = b"Labels,Sum of Sales\nEast,731\nChairs,412\nDesks,319\nWest,893\nChairs,505\nDesks,388\nTotal,1624\n"
    assert (await planner.ask("total sales for East", {"pivot.csv": pivot})).value == 731
    assert (await planner.ask("sales for West")).value == 893


async def test_what_was_set_aside_goes_when_a_column_is_hidden(planner):
    await planner.ask("", {"books.csv": PROFIT})
    await planner.ask("hide: amount", is_admin=True)
    [table] = await planner.channel.tables.all()
    assert len(await planner.channel.tables.set_aside(table)) == 0
    assert "534" not in (await planner.ask("What is the net profit?")).text


async def test_a_doubt_gives_no_figure_but_its_cause_and_the_way_out(planner):
    answer = await planner.ask("total amount", {"a.csv": b"item,units,amount\nx,1,15\ny,5,27\nz,9,31\n,15,80\n"})
    assert (answer.status, answer.value) == ("refused", None)
    assert "is not what" in answer.text
    assert "set aside the totals" in answer.text
    assert (await planner.ask("total units")).value == 15
    await planner.ask("set aside the totals")
    assert (await planner.ask("total amount")).value == 73


async def test_names_that_may_be_headings_stop_a_count_but_no_sum(planner):
    files = {"a.csv": b"guest,reply,seats\nAnn,,\nBo,yes,2\nCy,no,7\nDi,,\nEd,no,4\n"}
    assert (await planner.ask("how many rows", files)).status == "refused"
    assert (await planner.ask("total seats")).value == 13
    await planner.ask("keep the totals")
    assert (await planner.ask("how many rows")).value == 5


async def test_currencies_are_never_added_up(planner):
    files = {"a.csv": "shop,amount\nA,$100\nB,€200\nA,£50\nB,€30\n".encode()}
    assert (await planner.ask("total amount", files)).value == {"$": 100, "EUR": 230, "GBP": 50}
    assert (await planner.ask("total amount for EUR")).value == 230
    assert (await planner.ask("total amount by shop")).status == "refused"


async def test_a_titles_scale_reaches_the_answer(planner):
    answer = await planner.ask(
        "total sales", {"a.csv": b"Sales (in thousands of dollars)\n\nshop,sales\nA,125\nB,350\n"}
    )
    assert answer.value == 475
    assert "in **thousands**" in answer.text
    answer = await planner.ask("What is the net profit?", {"b.csv": b"Accounts (in thousands)\n\n" + PROFIT})
    assert "in **thousands**" in answer.text


async def test_a_column_that_is_mostly_numbers_is_not_counted_as_names(planner):
    files = {"a.csv": b"name,hours\nAl,12\nBo,7.5\nCy,ask\nDi,11\nEd,soon\nFay,14\nGus,3\nHal,8\n"}
    assert "read hours as numbers" in (await planner.ask("total hours", files)).text


async def test_a_row_in_doubt_is_kept_without_the_subtotals(planner):
    costs = b"a,cost\nFee,410\nVenue,\nHall,1250\nBar,315\nSubtotal,1565\nFood,\nLunch,830\nTea,142\nSubtotal,972\n"
    assert "keep those rows" in (await planner.ask("total cost", {"a.csv": costs})).text
    await planner.ask("keep those rows")
    assert (await planner.ask("total cost")).value == 2947


async def test_spellings_are_grouped_as_they_are_filtered(planner):
    files = {"a.csv": b"region,sales\nNorth,100\nnorth,130\nNORTH,90\nNorth,30\nSouth,260\n"}
    assert (await planner.ask("Which region has the highest total sales?", files)).value == "North"
    assert (await planner.ask("total sales by region")).value == {"North": 350, "South": 260}


async def test_an_exports_next_issue_has_its_percentages_on_the_same_scale(planner):
    assert (await planner.ask("highest rate", {"rates jan.csv": b"shop,rate\nA,30%\nB,12%\n"})).value == 30
    book = Workbook()
    for row in ["shop", "rate"], ["A", 0.45], ["B", 0.07]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save(saved := io.BytesIO())
    assert (await planner.ask("highest rate", {"rates feb.xlsx": saved.getvalue()}, thread="u")).value == 45
