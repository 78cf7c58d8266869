"""A table that is too large for pandas, from its upload to its answers, and the limits on reading."""

import asyncio
import gzip
import io
import tracemalloc
import zipfile
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

from bot.runtime.clock import Clock
from bot.sandbox import reading
from bot.sandbox.processes import Process
from tests.fakes.openai import call, run
from tests.rig import SALES, notices_of

ROWS, MEMORY_MB = 1_500_000, 448


@cache
def orders():
    chance = np.random.default_rng(1)
    regions = pa.array(["North", "South", "Zanzibar Coast"]).take([*chance.integers(2, size=ROWS - 1), 2])
    columns = {"order_id": np.arange(ROWS), "region": regions, "cents": chance.integers(10**5, size=ROWS)}
    table = pa.table(columns | {f"count_{letter}": chance.integers(9, size=ROWS) for letter in "abcdefghijklmnopqr"})
    csv.write_csv(table, written := io.BytesIO())
    return table.to_pandas(), written.getvalue()


async def test_a_large_table_is_queried_pinned_exported_and_masked_and_is_no_frame(open_chat, model):
    chat = await open_chat("team", openai_base_url=model.url, cell_memory_mb=MEMORY_MB)
    frame, text = orders()
    card = await chat.ask("", {"orders.csv.gz": gzip.compress(text, 1)})
    [table] = await chat.channel.tables.all()
    assert table.is_large
    assert "1,500,000 rows" in card.text
    assert (table.columns[2].low, table.columns[2].high) == (frame.cents.min(), frame.cents.max())

    total = frame.cents[frame.region == "North"].sum()
    query = run("sql(\"select sum(cents) from df where region = 'North'\")")
    model.script(run("df.cents.sum()"), call("search_data", query="coast"), query, f"It is {total:,}.")
    answer = await chat.ask("North's cents, not Zanzibar Coast's?")
    assert "too large for pandas" in str(model.requests[0]["messages"][0])
    assert "df['region']: 'Zanzibar Coast'" in model.requests[0]["messages"][-1]["content"]
    assert "too large for pandas" in answer.steps[0].output
    assert "too large to search" in answer.steps[1].output
    assert answer.steps[2].result.rows == ((total,),)
    assert not answer.unverified
    assert answer.sources[0].startswith("orders.csv.gz")

    await chat.ask("pin: north")
    assert f"{total:,}" in (await chat.ask("run: north", thread="u")).text
    exported = await chat.ask("export")
    assert [file.name for file in exported.files] == ["thread.ipynb"]
    assert "orders.csv.gz is too large to send" in notices_of(exported)[0]
    measures = f"check_large_table(df, 1500000, {{'region': [0], 'cents': [0, 0, {frame.cents.max()}]}})"
    assert measures in (await chat.read(exported.files[0])).decode()

    assert (await chat.ask("hide: region")).status == "answered"
    model.script(run("sql('select region, count(*) from df group by 1 order by 2')"), "Done.")
    counts = (await chat.ask("Rows by region?", thread="w")).steps[0].result.rows
    assert [count for _, count in counts] == sorted(frame.region.value_counts())
    assert not {name for name, _ in counts} & set(frame.region.unique())

    planner = await open_chat("team", cell_memory_mb=MEMORY_MB)
    declined = await planner.ask("total cents", thread="v")
    assert declined.status == "refused"
    assert "too many for the built-in planner" in declined.text


async def test_an_upload_is_never_whole_in_the_bots_own_memory(planner, monkeypatch):
    monkeypatch.setattr(reading, "_PROGRESS_SECONDS", 0.01)
    text = b"id,words\n" + b"".join(b"%d,%s\n" % (number, b"some words " * 200) for number in range(20_000))
    await planner.ask("", {"first.csv": SALES})
    tracemalloc.start()
    try:
        answer = await planner.ask("", {"long.csv": text}, thread="u")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "20,000 rows" in answer.text
    assert peak < len(text) / 4
    assert any(line.startswith("Reading long.csv: ") for line in planner.replies.progress)


@pytest.mark.parametrize(("room", "at_once"), [(64, 1), (130, 2)])
async def test_uploads_wait_for_memory_and_all_are_read(open_chat, monkeypatch, room, at_once):
    chat, running, most, call = await open_chat(reading_memory_mb=room), set(), [], Process.call

    async def watched(process, request, descriptors):
        running.add(process)
        most.append(len(running))
        await asyncio.sleep(0.2)
        try:
            return await call(process, request, descriptors)
        finally:
            running.remove(process)

    monkeypatch.setattr(Process, "call", watched)
    await asyncio.gather(*(chat.ask("", {f"sales_{name}.csv": SALES}, thread=name) for name in "abcde"))
    assert max(most) == at_once
    assert len(await chat.channel.tables.all()) == 5


def _zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("rows.csv", data)
    return packed.getvalue()


@pytest.mark.parametrize("packed", [lambda data: gzip.compress(data, 1), _zipped])
async def test_an_archive_past_the_limit_is_refused_in_less_memory_than_it_would_fill(open_chat, packed):
    chat = await open_chat(max_unpacked_mb=100, cell_memory_mb=64, read_seconds=20)
    answer = await chat.ask("", {"rows.bin": packed(b"a,b\n" + b"1,2\n" * 2**25)})
    assert "THREADSHEET_MAX_UNPACKED_MB" in answer.text
    assert await chat.channel.files.digests() == []


async def test_reading_has_a_time_limit_of_its_own(open_chat, model, monkeypatch):
    call, running, events = Process.call, Clock.running, []

    async def noting(process, request, descriptors=()):
        events.append(request.get("do"))
        return await call(process, request, descriptors)

    async def hanging(process, request, descriptors=()):
        if request.get("do") == "parse":
            await asyncio.Event().wait()
        return await call(process, request, descriptors)

    monkeypatch.setattr(Process, "call", noting)
    monkeypatch.setattr(Clock, "running", lambda *arguments: events.append("clock") or running(*arguments))
    model.script("It has sales.")
    chat = await open_chat(openai_base_url=model.url)
    assert (await chat.ask("What is this?", {"sales.csv": SALES})).text == "It has sales."
    assert [event for event in events if event in ("parse", "clock")] == ["parse", "clock"]
    monkeypatch.setattr(Process, "call", hanging)
    hasty = await open_chat(read_seconds=0.2)
    assert "more than 0.2 seconds (THREADSHEET_READ_SECONDS)" in (await hasty.ask("", {"sales.csv": SALES})).text
    assert await hasty.channel.files.digests() == []


@pytest.mark.parametrize(("each_takes", "said"), [(0, "3 rows"), (3, "more than 5 seconds (THREADSHEET_READ_SECONDS)")])
async def test_a_file_that_runs_out_of_memory_is_read_in_pieces_within_the_same_time(
    open_chat, monkeypatch, each_takes, said
):
    call = Process.call

    async def full_when_whole(process, request, descriptors=()):
        await asyncio.sleep(each_takes)
        return await call(process, request, descriptors) if request["in_pieces"] else (b'{"out_of_memory": true}', b"")

    chat = await open_chat(read_seconds=5)
    await chat.services.sandboxes.server.is_jailed()
    monkeypatch.setattr(Process, "call", full_when_whole)
    assert said in (await chat.ask("", {"sales.csv": SALES})).text
