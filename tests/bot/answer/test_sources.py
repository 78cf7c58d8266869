import pytest

from tests.fakes.openai import run
from tests.rig import SALES

FILES = {"sales.csv": SALES, "costs.csv": b"region,cost\nNorth,11\nSouth,12\n", "staff.csv": b"name,age\nAnn,30\n"}


def files_of(answer):
    return sorted(source.partition(",")[0] for source in answer.sources)


@pytest.fixture
async def worked(chat, model):
    """A thread whose earlier cells have each used another table."""
    await chat.ask("", FILES)
    model.script(run("spent = int(costs.cost.sum()); spent"), "It is 23.", run("int(staff.age.max())"), "It is 30.")
    await chat.ask("Costs?")
    await chat.ask("Oldest?")
    return chat


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("int(sales.revenue.sum()) - spent", ["costs.csv", "sales.csv"]),
        ("spent * 2", ["costs.csv"]),
        ("# Not the staff or the costs\nlen(sales)", ["sales.csv"]),
        ("spent = len(sales); spent", ["sales.csv"]),
    ],
)
async def test_the_source_line_follows_the_data_through_earlier_cells(worked, model, code, files):
    model.script(run(code), "Done.")
    assert files_of(await worked.ask("And now?")) == files


@pytest.mark.parametrize(("reply", "files"), [("It was 23.", ["costs.csv"]), ("You are welcome.", [])])
async def test_an_answer_with_no_step_rests_on_the_one_that_it_quotes_or_on_none(worked, model, reply, files):
    model.script(reply)
    assert files_of(await worked.ask("Remind me")) == files


async def test_a_variable_from_an_earlier_version_names_that_version(worked, model):
    model.script(run("int(costs.cost.sum()) - spent"), "Done.")
    answer = await worked.ask("The change?", {"costs.csv": b"region,cost\nNorth,1\n"})
    assert [source.rpartition(", ")[2] for source in answer.sources] == ["2 rows", "1 row"]
