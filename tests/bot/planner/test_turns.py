"""The planner through the real turn and sandbox. Its grammar is tested in `planner/`."""

import io
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from tests.rig import EXAMPLE

ORDERS = b"""date,region,product,units,unit price,list price
2023-01-05,North,Tea,1,2.0,3
2023-01-20,North,Coffee,4,5.0,6
2023-02-11,South,Tea,3,2.5,3
2024-02-01,South,Tea,6,3.0,4
2024-03-09,West,Cocoa,6,4.0,5
"""
FILES = {"orders.csv": ORDERS}


async def test_the_planner_answers_and_says_how_it_read_the_question(planner):
    answer = await planner.ask("What is the average unit price for Tea?", FILES)
    assert answer.text == (
        "The mean unit price is **2.5**.\n\n"
        "I read this as the mean unit price where product is Tea. No language model was used."
    )
    assert answer.status == "answered"
    assert answer.value == 2.5
    assert answer.steps[0].result.rows == ((2.5,),)


async def test_the_planner_searches_and_describes(planner):
    assert "West" in (await planner.ask("search for cocoa", FILES)).value
    assert "5 rows and 6 columns" in (await planner.ask("What is this data?")).text
    assert (await planner.ask("How many columns are there?")).value == 6


async def test_the_planner_draws_each_kind_of_chart_under_a_title(planner):
    await planner.ask("", FILES)
    titles = {
        "bar chart of units by region in 2023": "Total units by region (2023)",
        "bar chart of units by year": "Total units by year",
        "line chart of units over time": "Total units by month",
        "pie chart of product": "% of rows by product",
        "scatter plot of units against unit price": "Units against unit price",
        "histogram of units": "Distribution of units",
    }
    for question, title in titles.items():
        [chart] = (await planner.ask(question, thread=question)).charts
        assert title in chart.alt


async def test_a_decline_gives_the_reason_and_questions_that_the_planner_can_answer(planner):
    answer = await planner.ask("average price", FILES)
    assert answer.status == "refused"
    assert answer.steps == ()
    assert "`unit price` or `list price`" in answer.text
    assert "OPENAI_API_KEY" in answer.text
    assert [offer.text for offer in answer.offers] == ["average unit price", "average list price"]


async def test_a_decline_offers_the_nearest_questions_that_can_be_answered(planner):
    await planner.ask("", {"sales.csv": EXAMPLE.read_bytes()})
    nearest = {
        "top 5 products": ["top 5 products by revenue", "top 5 products by units"],
        "total reveune in Nroth": ["total revenue in North"],
        "total profit by region in 2025": ["Total revenue by region in 2025", "Total units by region in 2025"],
        "Revenue by region and channel": ["Total revenue by region", "Total revenue by channel"],
    }
    for question, offered in nearest.items():
        assert [offer.text for offer in (await planner.ask(question, thread=question)).offers] == offered
        assert (await planner.ask(offered[0], thread=question)).status == "answered"
    assert (await planner.ask("what's the weather?")).offers[0].text == "Bar chart of total revenue by region"


async def test_a_declined_follow_up_changes_nothing_but_a_declined_question_is_not_skipped(planner):
    await planner.ask("total units by region in 2023", FILES)
    assert (await planner.ask("and by prodcut?")).status == "refused"
    assert (await planner.ask("and by product?")).value == {"Tea": 4, "Coffee": 4}
    assert (await planner.ask("How many refunds were there?")).status == "refused"
    assert (await planner.ask("and in 2024?")).status == "refused"


async def test_last_month_is_worked_out_from_the_day_and_stated(planner):
    answer = await planner.ask("units last month", FILES, at=datetime(2024, 3, 20, tzinfo=UTC).timestamp())
    assert answer.value == 6
    assert "from 2024-02-01 to 2024-02-29" in answer.text
    assert "2024" not in answer.steps[0].input


async def test_a_long_result_comes_as_a_file_too(planner):
    table = "shop,units\n" + "".join(f"shop {number},{number}\n" for number in range(40))
    answer = await planner.ask("units by shop", {"shops.csv": table.encode()})
    assert "the first 10 and the last 3 of 40 rows. The file has them all." in answer.text
    assert all(f"| shop {number} | {number} |" in answer.text for number in (0, 39))
    assert len((await planner.read(answer.files[0])).splitlines()) == 41


async def test_the_table_is_the_one_named_or_the_only_one_that_fits(planner):
    await planner.ask("", FILES)
    await planner.ask("", {"staff.csv": b"name,salary\nAda,10\nBo,30\n"})
    assert (await planner.ask("how many rows")).value == 2
    assert (await planner.ask("how many rows in orders.csv")).value == 5
    answer = await planner.ask("total units")
    assert answer.value == 20
    assert "I used only `orders`" in answer.text
    assert (await planner.ask("and in 2023?")).value == 8


async def test_a_sheet_is_picked_by_name_and_never_passed_off_as_the_workbook(planner):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, units in ("January", 1), ("February", 20):
        sheet = book.create_sheet(name)
        for row in ("item", "units"), ("Tea", units), ("Cocoa", units):
            sheet.append(row)
    book.save(saved)
    assert "I used only" in (await planner.ask("total units", {"stock.xlsx": saved.getvalue()})).text
    assert (await planner.ask("total units in February")).value == 40
    assert (await planner.ask("what about January?")).value == 2
    assert (await planner.ask("total units in January and February")).status == "refused"


async def test_a_word_that_a_note_redefines_is_declined_and_other_notes_are_owned_up_to(planner):
    await planner.ask("teach: units means net of returns", FILES)
    declined = await planner.ask("total units")
    assert declined.status == "refused"
    assert "net of returns" in declined.text
    assert [offer for offer in declined.offers if "units" in offer.text] == []
    assert "notes were not applied" in (await planner.ask("how many rows")).text


@pytest.mark.parametrize("question", ["total n for it's odd", "bar chart of total n by kind for it's odd"])
async def test_names_and_values_stay_data_in_the_planners_code(planner, question):
    table = b"""kind,n'] + 1/0 #\n"it's ""odd""\\",2\nplain,3\n"""
    answer = await planner.ask(question.replace(" n ", " n + 1/0 "), {"odd.csv": table})
    assert answer.steps[0].result.rows[0][-1] == 2
