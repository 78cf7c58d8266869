import pytest

from tests.bot.planner.conftest import Sheet

ORDERS = {
    "How many rows are there?": 5,
    "how many orders were placed in 2023": 3,
    "Total units": 20,
    "How many units of Tea did we sell in total?": 10,
    "median units": 4,
    "standard deviation of units": 2.1213,
    "range of units": 5,
    "What is the lowest price?": 2,
    "latest date": "2024-03-09",
    "average revenue per order": 14.3,
    "How many products are there?": 3,
    "list the unique regions": ["North", "South", "West"],
    "What is the price of Cocoa?": 4,
    "most common product": "Tea",
    "Which region has the highest revenue?": "South",
    "In which region is revenue lowest?": "North",
    "Which product has the highest price?": "Coffee",
    "the cheapest product": "Tea",
    "which region has the lowest average price": "South",
    "Which order has the highest revenue?": "A5",
    "region of the order with the highest revenue": "West",
    "When was the highest revenue?": "2024-03-09",
    "top 2 products by units": ["Tea", "Cocoa"],
    "the 2 highest prices": [5, 4],
    "Which region has the most orders?": ["North", "South"],
    "Which had more revenue, North or West?": "West",
    "units by year": {"2023": 8, "2024": 12},
    "monthly units in 2023": {"2023-01": 5, "2023-02": 3},
    "units by weekday": {"Thursday": 7, "Friday": 4, "Saturday": 9},
    "units by product category": {"Leaves": 10, "Beans": 10},
    "units in North and West": {"North": 5, "West": 6},
    "total units by region for North and West": {"North": 5, "West": 6},
    "total units for North or West": 11,
    "total units not in North or West": 9,
    "total units by product excluding Tea": {"Cocoa": 6, "Coffee": 4},
    "total units where region ≠ North": 15,
    "total units in February 2024": 6,
    "total units in January and February 2023": 8,
    "total units in Q1 2024": 12,
    "total units after 2023": 12,
    "total units since February 2023": 15,
    "total units on 2023-01-20": 4,
    "total units on January 20th, 2023": 4,
    "total units before 2023-01-20": 1,
    "total units from 2023-01-20 to 2024-02-01": 13,
    "total units in 2022-2023": 8,
    "total units this year": 12,
    "how many rows with units at least 4 and price below 5": 2,
    "how many orders with 4 or more units": 3,
    "how many orders have a price above 2 and below 5": 3,
    "how many orders have revenue above average": 3,
    "average price with more than 5 units": 3.5,
    "total units where units is above 3": 16,
    "how many orders have a comment": 2,
    "how many orders have no comment": 3,
    "how many comments mention late": 1,
    "are there any missing values?": 3,
    "What percentage of Tea orders are from the North?": 33.3333,
    "What share of units came from South in 2024?": 50,
    "Is the average price above 3?": True,
    "Are total units in North higher than South?": False,
    "Did South have more revenue than North?": True,
    "Was revenue in 2024 higher than in 2023? Yes or no": True,
    "Are there any orders with units over 6?": False,
    "Are there more than 2 regions?": True,
    "Is Cocoa the most common product?": False,
    "correlation between units and revenue": 0.9041,
    "Which region has the second highest revenue?": "West",
    "the third highest price": 3,
    "which 2 regions have the most units": ["South", "West"],
    "the products of the 2 highest prices": ["Coffee", "Cocoa"],
    "What percentage of orders were placed by North?": 40,
    "Are all orders from the North?": False,
    "how many orders were over $10 in revenue": 3,
    "When was the first order?": "2023-01-05",
    "when was the last order": "2024-03-09",
    "Which region had the best revenue?": "South",
    "Does the table have more than 5 rows?": False,
    "Does Cocoa appear in the data?": True,
    "Are all products unique?": False,
    "Are all dates unique?": True,
    "the units associated with the top 2 prices": [4, 6],
    "Are all Tea orders in the Leaves category?": True,
    "Return the 2 highest prices. The answer is a list with two values, even if they are repeated.": [5, 4],
    "List the top 2 prices in the entire dataset. If there are fewer than 2 list as many as there are.": [5, 4],
    "How many rows have a price between 2 and 3 (inclusive)?": 3,
    "How many rows have a price strictly above 3?": 2,
    "Does the dataset contain orders with a price above 4?": True,
    "Does the comment column contain any missing values?": True,
    "Does every order have a comment?": False,
    "Are there duplicate order ids?": False,
    "Are there any duplicates in the product column?": True,
    "Do all orders have the same price?": False,
    "Are there multiple regions?": True,
    "Is Tea one of the products?": True,
    "Is North listed as a region?": True,
    "List the 2 products of the last two rows": ["Tea", "Cocoa"],
    "What are the product names?": ["Cocoa", "Coffee", "Tea"],
    "most repeated product": "Tea",
    "How many unique non-null comments are there?": 2,
    "Which region has the highest revenue in a single order?": "West",
    "the total sum of the amount of units": 20,
    "the 2 highest numbers of units": [6, 6],
}
STAFF = {
    "average income in IT": 6000,
    "how many employees have grade A": 2,
    "how many employees have grade A+": 1,
    "how many employees have grade A-": 1,
    "how many smokers are there": 2,
    "average age of non-smokers": 40.3333,
    "how many people where smoker is no": 3,
    "average age by smoker": {"yes": 48.5, "no": 40.3333},
    "how many remote employees": 3,
    "how many employees are not remote": 2,
    "how many women are older than 40": 1,
    "Who is the youngest employee?": "Cy",
    "how many employees are on floor 2": 2,
    "How old is the oldest employee?": 61,
    "most common floor": [2, 3],
    "how many employees in 2020": 2,
    "how many employees by department": {"IT": 2, "Sales": 2, "None": 1},
    "average bonus": 10,
    "average bonus amount": 10,
    "how many workers work in Sales": 2,
    "Do smokers have a higher age than non-smokers on average?": True,
    "Is Bo's age above 52?": False,
    "how many employees have a negative bonus": 1,
    "Are there more men than women?": True,
    "names of the first 2 rows": ["Ada", "Bo"],
}
BOOKS = {
    "how many reviews": 3,
    "how many books": 2,
    "the Umsatz of the top ranked review": 4,
    "total Umsatz for Dune": 3,
    "average grosse": 13.3333,
    "total Umsatz in March": 1,
    "how many reviews have the headline 'good'": 1,
}
LINES = {
    "how many orders": 3,
    "total sales in OR": 300,
    "total sales in CA or IN": 170,
    "total sales in it": 300,
    "total sales for data": 150,
    "total sales in the data": 470,
    "total sales for returned orders": 300,
    "what percentage of orders were returned": 33.3333,
    "total sales where ship date is in 2024": 470,
    "sales by month of order date": {"2023-12": 150, "2024-02": 320},
    "does OR have the most sales": True,
}
FILMS = {
    "how many rows are in the 2019 season": 2,
    "how many rows are in the science genre": 3,
    "how many 5 star entries": 2,
    "how many rows have a rating worse than 4": 2,
    "how many different films": 5,
    "how many ticket types": 2,
}
CLINIC = {
    "How many patients are in the clinic?": 3,
    "How many participants are taller than 165cm?": 2,
    "How many people weigh more than 75 kilograms?": 1,
    "How many people could be considered older than 26 years?": 2,
    "How many people are under the age of 30?": 1,
    "How tall is the oldest person?": 170,
    "mean height in centimetres": 170,
    "mean clinic age": 32,
    "highest test points": 9,
    "most common first round": "Pass",
    "What is the last diagnosis listed?": "Gout",
    "What is the age of the first patient in the dataset?": 30,
}
TABLES = {"orders": ORDERS, "staff": STAFF, "books": BOOKS, "lines": LINES, "films": FILMS, "clinic": CLINIC}
CASES = [(table, question, value) for table, cases in TABLES.items() for question, value in cases.items()]


@pytest.mark.parametrize(("table", "question", "value"), CASES)
def test_a_plain_question_gets_the_right_value(sheets, table, question, value):
    assert sheets[table].ask(question).value == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize(
    ("questions", "value"),
    [
        (["units by region in 2023", "and by product?"], {"Tea": 4, "Coffee": 4}),
        (["units by region in 2023", "and by product?", "what about 2024?"], {"Tea": 6, "Cocoa": 6}),
        (["units in January 2023", "what about February?"], 3),
        (["units in North", "by region"], {"North": 5, "South": 9, "West": 6}),
        (["units by region", "top 1"], "South"),
        (["average price in North", "and units?"], 2.5),
        (["total units in North", "and the median?"], 2.5),
        (["which product has the most units", "and the lowest?"], "Coffee"),
        (["how many orders in 2023", "how many of those are Tea?"], 2),
        (["how many orders in 2023", "what is the total revenue of those?"], 29.5),
        (["how many orders in 2023", "total units"], 20),
        (["how many orders in 2023", "now show total units"], 20),
    ],
)
def test_a_follow_up_keeps_what_it_does_not_change_and_a_new_question_keeps_nothing(sheets, questions, value):
    assert sheets["orders"].ask(*questions).value == value


def test_a_ranking_whose_readings_disagree_shows_them_and_picks_none(sheets):
    statement = sheets["staff"].ask("Which gender has the lowest income?")
    assert statement.is_settled is False
    assert statement.value is None
    assert "| Male | 3,000 | 4,500 | 13,500 |\n| Female | 4,000 | 4,500 | 9,000 |" in statement.text


def test_a_year_that_names_a_column_is_that_column():
    sheet = Sheet("sales", "region,2022,2023\nNorth,2500,1900\nSouth,1000,3000\n")
    assert sheet.ask("total 2023").value == 4900
    assert sheet.ask("which region has the highest 2022").value == "North"
    assert sheet.ask("total 2023 where 2022 is above 2000").value == 1900
    dated = Sheet("sales", "day,units,2023\n2023-01-05,5,7\n2024-01-05,11,2\n", ["day"])
    assert [dated.ask(question).value for question in ("total units in 2023", "total 2023")] == [5, 9]


def test_a_tie_is_reported(sheets):
    assert "There is a tie, so here are all 2" in sheets["orders"].ask("Which order has the most units?").text


def test_an_empty_selection_is_not_a_total_of_zero(sheets):
    assert sheets["orders"].ask("total units in 1999").text == "No rows match."
    assert not sheets["orders"].ask("Is the average price in 1999 above 3?").is_settled


def test_the_numbers_of_a_column_have_the_same_decimals(sheets):
    assert "| South | 25.50 |\n| West | 24.00 |" in sheets["orders"].ask("revenue by region").text


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("revenue by region", "**South** has the highest total revenue.\n"),
        ("orders by product", "**Tea** has the most rows.\n"),
        ("total units", "The total units are **20**."),
        ("how many orders in the West", "There is **1** matching row."),
        ("how many regions", "There are **3** different region values."),
        ("show 2024", "**2 rows**:"),
        (
            "Did South have more revenue than West?",
            "**Yes.** The total revenue (South) is 25.50, and the total revenue (West) is 24.00.",
        ),
    ],
)
def test_a_reply_opens_with_a_plain_sentence(sheets, question, opening):
    assert sheets["orders"].ask(question).text.startswith(opening)


def test_months_come_in_the_calendars_order(sheets):
    assert list(sheets["books"].ask("total Umsatz by month").value) == ["jan", "feb", "mar"]


def test_a_column_with_one_row_a_day_is_shown_over_time_as_it_stands(sheets):
    assert list(sheets["days"].ask("close over time").value.values())[:4] == [1, 2, 0, 1]
