"""Stored files that no longer hold what was written."""

import errno
import os
import sys

import pyarrow as pa
import pytest

from bot.blob import Blob
from bot.channel.tables import NewTable
from bot.sources.files import add_grid
from bot.tables.table import Reading
from tests.bot.sources.test_uploads import ORDERS, workbook
from tests.fakes.openai import echo, run
from tests.rig import SALES, notices_of

FILES = {"sales.csv": SALES}


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[max(data.find((30).to_bytes(8, sys.byteorder)), 0) + 2] ^= 1
    path.write_bytes(data)


DAMAGE = {"a flipped bit": flip_a_bit, "emptied": lambda path: path.write_bytes(b""), "missing": os.unlink}


def stored(chat, name):
    [path] = chat.services.settings.home.glob(f"files/*/{name}")
    return path


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_table_is_rebuilt_from_its_original(open_chat, damage):
    before = await open_chat("c")
    await before.ask("", FILES)
    [table] = await before.channel.tables.all()
    DAMAGE[damage](stored(before, table.data.arrow))
    answer = await (restarted := await open_chat("c")).ask("total revenue")
    assert "**65**" in answer.text
    assert answer.notices == ()
    assert await restarted.channel.tables.all() == [table]


async def test_every_kind_of_table_is_rebuilt_as_it_was_read(planner):
    book = workbook(One=[["n", "m"], [1, 2]], Two=[["a", "b"], ["c", "d"], ["e", "f"]])
    await planner.ask("dates are day first", {"orders.csv": ORDERS})
    await planner.ask("", {"may.csv": b"date,units\n01/05/2024,7\n", "book.xlsx": book})
    await planner.ask("in sheet Two, the header is row 2")
    door = planner.channel.tables
    await add_grid(planner.services, planner.channel, (await door.all())[-1])
    for table in await door.all():
        rows = await door.read(table, lambda data: data.to_pylist())
        stored(planner, table.data.arrow).unlink()
        assert await door.read(table, lambda data: data.to_pylist()) == rows


async def test_with_the_original_damaged_too_nothing_is_answered_until_it_is_uploaded_again(planner):
    await planner.ask("", FILES)
    [table] = await planner.channel.tables.all()
    for digest in table.data.arrow, table.data.original:
        flip_a_bit(stored(planner, digest))
    answer = await planner.ask("total revenue")
    assert answer.status == "failed"
    assert "damaged in my storage. Upload it again." in answer.text
    assert "**65**" in (await planner.ask("total revenue", FILES)).text
    assert bytes(await planner.channel.tables.original(table)) == SALES


async def test_data_that_now_reads_differently_is_a_new_version_and_each_thread_is_told(chat, model):
    """An earlier release's reader had made other data of the same file."""
    await chat.ask("", FILES, thread="first")
    door = chat.channel.tables
    [table] = await door.all()
    with pa.ipc.new_file(written := pa.BufferOutputStream(), (data := pa.table({"revenue": [1]})).schema) as writer:
        writer.write(data)
    reading = Reading(**{name: getattr(table, name) for name in Reading.model_fields})
    arrow = Blob.of(written.getvalue().to_pybytes(), chat.services.settings.home)
    [old] = await door.add_all(table.origin, table.data.original, [NewTable("sales", reading, arrow, 0)])
    await chat.ask("tables", thread="second")
    stored(chat, old.data.arrow).write_bytes(b"")

    model.otherwise = lambda request: echo(request) if echo(request) == "65" else run("int(df.revenue.sum())")
    for thread in "new", "second":
        answer = await chat.ask("Total?", thread=thread)
        assert answer.text == "65"
        assert "It came out differently, and is now version 3." in notices_of(answer)[0]
    assert [one.version for one in await door.all()] == [1, 2, 3]


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_cache_is_built_again(chat, model, damage):
    model.script("One.", "Two.")
    await chat.ask("How is north?", FILES)
    whole = (path := stored(chat, "*-values")).read_bytes()
    DAMAGE[damage](path)
    chat.services.table_cache.clear()
    assert (await chat.ask("How is south?")).text == "Two."
    assert path.read_bytes() == whole


async def test_an_original_does_not_stay_when_its_table_does_not_fit(planner, monkeypatch):
    def fill_up(descriptor):
        if os.path.isfile(descriptor) and os.fstat(descriptor).st_size > len(SALES):  # noqa: PTH113
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    assert "No space left on device" in (await planner.ask("", FILES)).text
    assert await planner.channel.files.digests() == []


@pytest.mark.parametrize("first", ["total revenue in history", "run: total", "next issue"])
async def test_a_damaged_collection_is_put_together_again_from_its_issues(planner, first):
    await planner.ask("collect: df as history", {"sales w1.csv": SALES})
    await planner.ask("total revenue in history")
    await planner.ask("pin: total")
    stored(planner, (await planner.channel.tables.current()).by_variable["history"].data.arrow).unlink()
    if first == "next issue":
        answer = await planner.ask("", {"sales w2.csv": b"region,product,revenue\nEast,Tea,0\n"}, thread="new")
        assert "It has 4 rows" in answer.text
    else:
        assert "**65**" in (await planner.ask(first, thread="new")).text
    assert "**65**" in (await planner.ask("total revenue in history")).text


async def test_a_collection_whose_issue_is_lost_too_does_not_stop_other_questions(planner):
    await planner.ask("collect: df as history", {"sales w1.csv": SALES})
    for digest in await planner.channel.files.digests():
        stored(planner, digest).unlink()
    card = await planner.ask("", {"sales w2.csv": b"region,product,revenue\nEast,Tea,7\n"}, thread="new")
    assert "I did not add" in card.text
    assert "**7**" in (await planner.ask("total revenue in sales_w2", thread="new")).text
    assert (await planner.ask("total revenue in history", thread="other")).status == "failed"
    await planner.ask("", {"sales w1.csv": SALES}, thread="again")
    assert "**72**" in (await planner.ask("total revenue in history", thread="last")).text
