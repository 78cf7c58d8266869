from datetime import date

import pyarrow as pa
import pytest

from bot.errors import TableGone
from bot.runtime.forgetting import forget_tables
from bot.sources.files import add_file
from bot.store.interface import Entry
from bot.tables.table import Upload
from tests.rig import SALES


async def add(chat, file_name, data=SALES, file_id=None):
    origin = Upload(id=file_id or file_name, file_name=file_name, author="U1", at=1, day=date(2031, 1, 1))
    [table] = await add_file(chat.services, chat.channel, origin, data)
    return table


async def test_a_table_is_added_and_read_with_no_turn(planner):
    table, tables = await add(planner, "sales.csv"), planner.channel.tables
    assert await tables.all() == [table] == [await tables.get(table.id)]
    assert await tables.read(table, lambda data: data["revenue"].to_pylist()) == [10, 30, 25]
    assert pa.ipc.open_file(*await tables.for_sandbox(table.id)).read_all().num_rows == 3
    assert bytes(await tables.original(table)) == SALES


async def test_one_table_is_fetched_without_parsing_another(planner):
    table = await add(planner, "sales.csv")
    await planner.channel.store.commit([Entry(f"{planner.channel.prefix}tables", "other@1", "not JSON")])
    assert await planner.channel.tables.get(table.id) == table


async def test_another_file_of_the_same_name_is_a_new_version_and_the_same_file_is_not(planner):
    tables = [await add(planner, "sales.csv", file_id=file_id) for file_id in "aab"]
    assert [table.version for table in tables] == [1, 1, 2]


async def test_a_removed_table_is_gone_although_another_has_taken_its_name(planner):
    old = await add(planner, "sales.csv")
    await forget_tables(planner.services, planner.channel, [old])
    assert await planner.channel.store.collections(planner.channel.prefix) == []
    assert (await add(planner, "sales.csv", b"a,b\nx,1\n", "new")).key == old.key
    with pytest.raises(TableGone):
        await planner.channel.tables.get(old.id)


async def test_another_channel_cannot_fetch_a_table_by_its_id(open_chat):
    table = await add(await open_chat(), "sales.csv")
    with pytest.raises(TableGone):
        await (await open_chat()).channel.tables.get(table.id)


async def test_a_listing_is_read_once_and_follows_another_processs_changes(open_chat, monkeypatch):
    ours, theirs = await open_chat("c"), await open_chat("c")
    first = await add(theirs, "a.csv")
    assert await ours.channel.tables.all() == [first]
    with monkeypatch.context() as patch:
        patch.setattr(ours.services.store, "items", None)
        assert await ours.channel.tables.all() == [first]
    second = await add(theirs, "b.csv")
    assert await ours.channel.tables.all() == [first, second]
    for gone, left in (first, [second]), (second, []):
        await forget_tables(theirs.services, theirs.channel, [gone])
        assert await ours.channel.tables.all() == left


async def test_after_its_own_addition_a_process_lists_the_same_without_reading(open_chat, monkeypatch):
    ours, theirs = await open_chat("c"), await open_chat("c")
    await add(theirs, "a.csv")
    await add(ours, "b.csv")
    await add(theirs, "c.csv")
    await add(ours, "a.csv", SALES + SALES.splitlines(keepends=True)[-1], "again")
    monkeypatch.setattr(ours.services.store, "items", None)
    listed = await ours.channel.tables.current()
    assert sorted(table.key for table in listed) == ["a@1", "a@2", "b@1", "c@1"]
    read = await theirs.channel.tables.current()
    assert (listed.by_id, listed.by_export) == (read.by_id, read.by_export)


async def test_the_files_of_one_post_are_in_the_same_order_in_every_process(open_chat):
    ours, theirs = await open_chat("c"), await open_chat("c")
    await ours.ask("", {"stock.csv": SALES, "costs.csv": SALES, "wages.csv": SALES, "rent.csv": SALES})
    assert await ours.channel.tables.current() == await theirs.channel.tables.current()
