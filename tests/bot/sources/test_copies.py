"""A file that a browser saved a second time, as `orders (1).csv`."""

import pytest

from tests.bot.sources.test_uploads import workbook
from tests.fakes.openai import echo, run

OLD, NEW, OTHER = b"item,units\nTea,5\n", b"units,item\n12,Tea\n", b"item,price\nTea,3\n"


async def keys(chat):
    return [table.key for table in await chat.channel.tables.all()]


@pytest.mark.parametrize(
    ("name", "data", "key"),
    [
        ("orders (1).csv", NEW, "orders@2"),
        ("Orders(12).csv", NEW, "orders@2"),
        ("orders (1).csv", OTHER, "orders_1@1"),
        ("orders (2024).csv", NEW, "orders_2024@1"),
        ("orders (1) north.csv", NEW, "orders_1_north@1"),
        ("returns (1).csv", NEW, "returns_1@1"),
    ],
)
async def test_a_copy_with_the_same_columns_is_the_next_version(planner, name, data, key):
    await planner.ask("", {"orders.csv": OLD})
    await planner.ask("", {name: data})
    assert await keys(planner) == ["orders@1", key]


async def test_both_names_give_the_copy_in_every_thread(chat, model):
    await chat.ask("", {"orders.csv": OLD})
    card = await chat.ask("", {"orders (1).csv": NEW})
    assert "This is version 2 of orders" in card.text
    for thread in "t", "another":
        model.script(run("[int(one.units.sum()) for one in (df, orders, orders_1, orders_v1)]"), echo)
        assert (await chat.ask("Totals?", thread=thread)).text == "[12, 12, 12, 5]"
    await chat.ask("forget: table orders_1")
    assert await keys(chat) == ["orders@1"]


@pytest.mark.parametrize("names", [("orders.csv", "orders (1).csv"), ("orders (1).csv", "orders.csv")])
async def test_a_file_and_its_copy_in_one_message_stay_two_tables(planner, names):
    await planner.ask("", {"orders.csv": OLD})
    await planner.ask("", dict.fromkeys(names, NEW))
    assert sorted(await keys(planner)) == ["orders@1", "orders@2", "orders_1@1"]


async def test_a_table_that_was_stored_under_the_copys_name_stays_within_reach(chat, model):
    await chat.ask("", {"orders.csv": OLD, "orders (1).csv": b"item,units\nTea,7\n"})
    await chat.ask("", {"orders (1).csv": NEW}, thread="later")
    model.script(run("[int(one.units.sum()) for one in (orders, orders_1, orders_1_v1)]"), echo)
    assert (await chat.ask("Totals?", thread="new")).text == "[12, 12, 7]"


async def test_each_sheet_of_a_copy_is_matched_by_itself(planner):
    await planner.ask("", {"book.xlsx": workbook(A=[["x", "n"], ["a", 1]], B=[["y", "n"], ["b", 1]])})
    await planner.ask("", {"book (1).xlsx": workbook(A=[["x", "n"], ["a", 2]], B=[["z", "n"], ["b", 2]])})
    assert sorted(await keys(planner)) == ["book_1_b@1", "book_a@1", "book_a@2", "book_b@1"]
