import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.planner.lexing.vocabulary import PARAPHRASES, PHRASES
from bot.planner.query import Declined, Overview, Search
from bot.planner.suggestions import suggest

UNREAD = "only follow a simpler question"
ORDERS = {
    "total units for loyal customers": "“loyal”, “customers”",
    "average region": "no column of numbers",
    "sales by region": "try `units` or `revenue`",
    "how many Teas were sold": "count rows or add up `units`",
    "how many comments are there": "or its different values",
    "how many tables are there": UNREAD,
    "total units by region by product": UNREAD,
    "total units and revenue": "one figure at a time",
    "total units not": UNREAD,
    "total units for North or Tea": UNREAD,
    "total units excluding North and Tea": "how far its “not” reaches",
    "total units from North to South": "conditions fit together",
    "total units in January 2023 and February 2024": "conditions fit together",
    "total units on 2023-02-30": "2023-02-30",
    "total units on 3/4/2023": "“/”",
    "the value of units": UNREAD,
    "average monthly revenue": "average of the totals",
    "top 2 products in each region": UNREAD,
    "top 2 products by region": "no column of numbers",
    "top 2 products": "what to rank by",
    "which product sold the most": "what to rank by",
    "the last 2 orders": "order in time",
    "who has the highest revenue": "doesn't name the column",
    "which regions did not sell Tea": "all the rows of each `region`",
    "which regions sold Tea and Coffee": "all the rows of each `region`",
    "which regions only sold Tea": "all the rows of each `region`",
    "how many regions have revenue over 21": "all the rows of each `region`",
    "Are there only orders from the North?": "“only” covers",
    "Are all orders in 2023 from the North?": UNREAD,
    "Is revenue above 30?": UNREAD,
    "pie chart of average price by region": "can't be drawn",
    "how many orders have a negative price": "“negative”",
    "and in 2023?": UNREAD,
    "the highest price for 101": UNREAD,
    "the highest revenue of all regions": UNREAD,
    "revenue per unit": "a ratio",
    "how many more orders in 2023 compared to 2024": UNREAD,
    "total revenue by region compared with last year": "one figure at a time",
    "which region is highest on the chart": "doesn't ask for one",
    "Do orders have a price above 4?": UNREAD,
    "Does any order have more units than revenue?": UNREAD,
    "Do we have orders with more units than revenue?": UNREAD,
    "how many units in a single order": UNREAD,
    "which region has the highest total revenue in a single order": UNREAD,
    "average price in every region": "“every”",
    "the first product in the dataset": UNREAD,
    "the 2 products of the last 3 rows": UNREAD,
    "how many duplicate products": UNREAD,
    "Do all regions have the same price?": UNREAD,
    "What is the average price? Answer with a percentage": "“answer”",
}
STAFF = {
    "how many floors are there": "or its different values",
    "which department has the most floors": "count rows or go by",
    "income by department": "what to work out",
}
BOOKS = {
    "how many good reviews": "“good”",
    "Umsatz by month": "what to work out",
    "which book has the highest rank": "its lowest number or its highest",
    "total Umsatz in 2020": "no dates",
}
LINES = {
    "sales in 2024": "`Order Date` or `Ship Date`",
    "how many sales": "count rows or add up",
    "average sales per order": "average of the totals",
    "sales by team for CA vs IN": "one column at most",
    "Are there duplicate orders?": UNREAD,
}
FILMS = {
    "how many tickets": "rows that have a `ticket type`, or its different values",
    "which genre has the most tickets": "or its different values",
    "how many films": "or its different values",
    "which genre has the best price": "what counts as “best”",
    "how many rows are in the comedy genre": "“comedy”",
}
CLINIC = {
    "how many students": "“students”",
    "how many people weigh more than 150 lb": "“lb”",
    "how many people weigh more than 150 cm": UNREAD,
    "how many people are older than 30 months": UNREAD,
    "how many people have a clinic": "“clinic”",
    "most common round": "`Round 1` or `Round 2`",
    "the first Round 2 listed": UNREAD,
}
TABLES = {"orders": ORDERS, "staff": STAFF, "books": BOOKS, "lines": LINES, "films": FILMS, "clinic": CLINIC}
CASES = [(table, question, why) for table, cases in TABLES.items() for question, why in cases.items()]


@pytest.mark.parametrize(("table", "question", "why"), CASES)
def test_a_question_with_two_meanings_or_none_is_declined_with_the_reason(sheets, table, question, why):
    with pytest.raises(Declined, match=why):
        sheets[table].read(question)


@pytest.mark.parametrize(
    "questions",
    [
        ["which product has the most units", "how much revenue did it make?"],
        ["which region has the most units", "what was the revenue there?"],
        ["which region has the most units", "how many orders in that region?"],
        ["how many orders in 2023", "and what is the total revenue?"],
        ["how many refunds", "and in 2023?"],
    ],
)
def test_a_follow_up_that_leans_on_what_the_planner_does_not_know_is_declined(sheets, questions):
    with pytest.raises(Declined):
        sheets["orders"].read(*questions)


@pytest.mark.parametrize("question", ["how many doses", "doses by month", "population by month"])
def test_a_running_total_or_a_stock_is_not_added_up_unasked(sheets, question):
    with pytest.raises(Declined):
        sheets["days"].read(question)
    assert sheets["days"].ask("total doses").value == 780


def test_suggestions_put_money_before_units(sheets):
    assert suggest(sheets["orders"].schema) == [
        "Bar chart of total revenue by region",
        "Plot total revenue over time",
        "Which product has the highest total revenue?",
    ]


NOUNS = {
    "orders": "orders, date, region, product, units, price, revenue, comment, Tea, North, South, 2023-01-20",
    "staff": "employees, name, department, age, income, smoker, smokers, remote, floor, start year, IT, A+, women",
}
COMMON = "is, which, how many, highest, average, by, not, in, with, and, top, more than, the, of, 2, 0.5, 2023, that"


@pytest.mark.parametrize("table", NOUNS)
@settings(max_examples=250)
@given(data=st.data())
def test_any_jumble_of_known_words_is_declined_or_gives_code_that_runs(sheets, table, data):
    known = st.sampled_from([*PHRASES, *PARAPHRASES])
    word = st.one_of(known, *(st.sampled_from(words.split(", ")) for words in (NOUNS[table], COMMON)))
    questions = data.draw(st.lists(st.lists(word, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=2))
    with contextlib.suppress(Declined):
        query = sheets[table].read(*questions)
        if not query.chart and not isinstance(query.goal, Overview | Search):
            assert sheets[table].ask(*questions).text
