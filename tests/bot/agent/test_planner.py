import pytest

ORDERS = b"""date,region,product,units,unit price,list price
2023-01-05,North,Tea,1,2.0,3
2023-01-20,North,Coffee,4,5.0,6
2023-02-11,South,Tea,3,2.5,3
2024-02-01,South,Tea,6,3.0,4
2024-03-09,West,Cocoa,6,4.0,5
"""
FILES = {"orders.csv": ORDERS}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many rows are there?", "**5**"),
        ("how many orders in 2023", "**3**"),
        ("Total units", "**20**"),
        ("What is the average unit price for Tea?", "**2.5**"),
        ("median units", "**4**"),
        ("standard deviation of units", "**2.1213**"),
        ("range of units", "**5**"),
        ("What is the lowest unit price?", "**2**"),
        ("How many different products?", "**3**"),
        ("list the unique regions", "| North |\n| South |\n| West |"),
        ("most common product", "**Tea**"),
        ("Which region has the highest units?", "**South**, with 9"),
        ("Which product has the highest unit price?", "**Coffee**"),
        ("which region has the lowest average unit price", "**South**"),
        ("top 2 products by units", "| Tea | 10 |\n| Cocoa | 6 |"),
        ("Which region has the most rows?", "tie, so here are all 2"),
        ("units by year", "| 2023 | 8 |\n| 2024 | 12 |"),
        ("monthly units in 2023", "| 2023-01 | 5 |\n| 2023-02 | 3 |"),
        ("total units in February 2024", "**6**"),
        ("total units for North or West", "**11**"),
        ("total units excluding Tea", "**10**"),
        ("how many rows with units at least 4 and unit price below 5", "**2**"),
        ("total units after 2023", "**12**"),
        ("Is the average unit price above 3?", "**Yes.**"),
        ("Are total units in North higher than South?", "**No.** The total units is 5, against 9"),
        ("Are there any rows with units over 6?", "**No.**"),
        ("correlation between unit price and list price", "**0.9"),
        ("total units in 1999", "no values"),
        ("search for cocoa", "West"),
        ("What is this data?", "5 rows and 6 columns"),
    ],
)
async def test_the_planner_answers_and_says_how_it_read_the_question(planner, question, expected):
    answer = await planner.ask(question, FILES)
    assert answer.status == "answered", answer.text
    assert expected in answer.text
    assert "I read this as" in answer.text
    assert "No language model was used" in answer.text


@pytest.mark.parametrize(
    "question",
    [
        "bar chart of units by region",
        "line chart of units over time",
        "pie chart of product",
        "scatter plot of units against unit price",
        "histogram of units",
    ],
)
async def test_the_planner_draws(planner, question):
    assert len((await planner.ask(question, FILES)).charts) == 1


@pytest.mark.parametrize(
    ("question", "why"),
    [
        ("total units last week", "“last”"),
        ("average price", "`unit price` or `list price`"),
        ("average region", "does not hold numbers"),
        ("total units by region by product", "not how they fit together"),
        ("total units not", "not how they fit together"),
    ],
)
async def test_the_planner_declines_with_the_reason_and_questions_that_it_can_answer(planner, question, why):
    answer = await planner.ask(question, FILES)
    assert (answer.status, answer.steps) == ("refused", ())
    assert why in answer.text
    assert "OPENAI_API_KEY" in answer.text
    suggested = [line[2:] for line in answer.text.splitlines() if line.startswith("- ")]
    assert [(await planner.ask(text)).status for text in suggested] == ["answered"] * 3


async def test_a_follow_up_changes_the_last_question(planner):
    await planner.ask("total units by region in 2023", FILES)
    assert "| Tea | 4 |" in (await planner.ask("and by product?")).text
    assert "| Cocoa | 6 |" in (await planner.ask("what about 2024?")).text
    assert len((await planner.ask("plot that")).charts) == 1


async def test_names_and_values_stay_data_in_the_planners_code(planner):
    table = b"""kind,n'] + 1/0 #\n"it's ""odd""\\",2\nplain,3\n"""
    answer = await planner.ask("total n for it's odd", {"odd.csv": table})
    assert "**2**" in answer.text
