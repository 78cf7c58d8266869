import asyncio
import sqlite3
import time
from contextlib import closing

import pytest

from bot.channel.audit import read_audit
from bot.jobs.retention import expire
from bot.runtime.deletions import forget_upload
from tests.fakes.loopback import until
from tests.fakes.openai import call, run
from tests.rig import SALES

FILES = {"sales.csv": SALES}
COSTS = {"costs.csv": b"item,cost\nRent,5\n"}


async def everything_stored(chat):
    store = chat.services.store
    return str({name: await store.items(name) for name in await store.collections("")})


async def table_names(chat):
    return [table.key for table in await chat.channel.tables.all()]


async def test_a_forgotten_table_leaves_no_bytes_vectors_charts_outputs_or_sandbox(chat, model):
    await chat.ask("", COSTS, thread="other")
    [costs] = await chat.channel.tables.all()
    model.script(call("search_data", query="tea"), run("df.plot.bar(); df"), "Coffee leads.")
    await chat.ask("Look", FILES)
    answer = await chat.ask("forget: sales.csv", thread="elsewhere")
    assert answer.changes == ("removed table sales",)
    assert {digest.partition("-")[0] for digest in await chat.channel.files.digests()} == {
        costs.data.original,
        costs.data.arrow,
    }
    assert "Coffee" not in await everything_stored(chat)
    assert await table_names(chat) == ["costs@1"]
    assert len(chat.services.sandboxes.idle) == 0


async def test_a_forgotten_table_takes_the_charts_and_files_of_runs_that_did_not_show_them(chat, model):
    model.script(run("df.to_csv('rows.csv'); df.plot.bar(); int(df.revenue.sum())"), "Done.")
    await chat.ask("Look", FILES)
    await chat.ask("pin: total")
    for number, text in enumerate(["report: total", "alert: total above 5"]):
        assert (await chat.ask(text, {"sales.csv": SALES + b"West,Tea,%d\n" % number})).status == "answered"
    await chat.ask("forget: table sales")
    assert await chat.channel.files.digests() == []


async def test_bytes_that_another_table_shares_stay(planner):
    await planner.ask("", {"a.csv": SALES, "b.csv": SALES})
    await planner.ask("forget: table b")
    assert "**65**" in (await planner.ask("total revenue")).text


async def test_only_its_author_or_an_admin_removes_a_table(planner):
    await planner.ask("", FILES, author="U1")
    await planner.ask("", FILES, author="U2")
    assert (await planner.ask("forget: sales", author="U3")).status == "refused"
    assert "stays" in (await planner.ask("forget: sales", author="U2")).text
    assert await table_names(planner) == ["sales@1"]
    await planner.ask("forget: sales", author="U3", is_admin=True)
    assert await table_names(planner) == []


async def test_a_forgotten_thread_loses_its_variables_and_keeps_the_tables(chat, model):
    model.script(run("secret = 1"), "Set.", run("'secret' in globals(), len(df)"), "Done.")
    await chat.ask("Remember", FILES)
    assert (await chat.ask("forget: thread", author="U2")).status == "refused"
    await chat.ask("forget: this thread")
    assert (await chat.ask("Go")).steps[0].output == "(False, 3)"
    assert "Remember" not in model.prompt()


async def test_a_wipe_asks_first_and_spares_other_channels(open_chat):
    ours, theirs = await open_chat("ours"), await open_chat("theirs")
    for chat in ours, theirs:
        await chat.ask("bar chart of revenue by region", FILES)
    assert (await ours.ask("forget: confirm")).status == "refused"
    assert (await ours.ask("forget: channel", author="U2")).status == "refused"
    [button] = (await ours.ask("forget: everything")).offers
    assert (await ours.ask(button.text, author="U2", is_admin=True)).status == "refused"
    assert (await ours.ask(button.text, at=time.time() + 3600)).status == "refused"
    assert await table_names(ours) == ["sales@1"]

    await ours.ask(button.text)
    assert await ours.channel.files.digests() == []
    assert await ours.services.store.collections(ours.channel.prefix) == []
    assert "**65**" in (await theirs.ask("total revenue")).text


async def test_an_item_may_be_named_in_everyday_ways(planner):
    for name in "the sales table", "file sales.csv", 'table: "Sales"':
        await planner.ask("", FILES)
        assert (await planner.ask(f"forget: {name}")).changes == ("removed table sales",)
    await planner.ask("persona: Be brief")
    assert (await planner.ask("forget: the persona")).changes == ("removed persona",)
    assert (await planner.ask("forget: this conversation")).changes == ("removed thread",)


async def test_an_unknown_name_lists_the_forms(planner):
    answer = await planner.ask("forget: the outliers")
    assert answer.status == "failed"
    assert "`forget: table NAME`" in answer.text


async def test_deleting_the_file_or_its_post_on_the_platform_removes_the_table(planner):
    await planner.ask("", FILES)
    await planner.ask("", COSTS)
    sales, costs = await planner.channel.tables.all()
    assert await forget_upload(planner.services, "test", "another workspace", sales.origin.id) == []
    assert await forget_upload(planner.services, "test", "w", sales.origin.id) == [sales]
    assert await forget_upload(planner.services, "test", "w", costs.origin.post_id) == [costs]
    assert await planner.services.store.collections("uploads/") == []


async def test_retention_removes_what_is_old_and_nothing_else(open_chat):
    chat, now, day = await open_chat(retention_days=30), time.time(), 86_400
    await chat.ask("help", thread="talk", at=now - 50 * day)
    await chat.ask("total revenue", FILES, thread="old", at=now - 31 * day)
    await chat.ask("total cost", COSTS, thread="new", at=now - 29 * day)
    await expire(chat.services, now)
    assert await table_names(chat) == ["costs@1"]
    [thread] = await chat.services.store.collections(f"{chat.channel.prefix}turns/")
    assert thread.endswith(":new")
    changes = {change async for record in read_audit(chat.services.store) for change in record.changes}
    assert changes == {"removed table sales@1", "removed thread old", "removed thread talk"}


async def test_removing_one_version_says_which(planner):
    for _ in range(3):
        await planner.ask("", FILES)
    assert (await planner.ask("forget: table sales_v1")).text.startswith("I removed `table sales_v1`, and")
    assert (await planner.ask("forget: table sales")).text.startswith("I removed `table sales`, and")


async def test_forgetting_many_versions_reads_the_turns_once(planner, monkeypatch):
    for _ in range(4):
        await planner.ask("", FILES, thread="uploads")
    read, items = [], planner.services.store.items
    monkeypatch.setattr(planner.services.store, "items", lambda name: read.append(name) or items(name))
    await planner.ask("forget: table sales")
    assert await table_names(planner) == []
    assert sum(name.endswith(":uploads") for name in read) == 1


async def test_a_reader_of_the_database_holds_nothing_up_and_the_log_is_emptied_after_it(planner, monkeypatch):
    monkeypatch.setattr("bot.store.sqlite.RETRY_SECONDS", 0)
    await planner.ask("", FILES)
    home = planner.services.settings.home
    with closing(sqlite3.connect(home / "threadsheet.db", isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM records").fetchall()
        async with asyncio.timeout(20):
            assert (await planner.ask("forget: table sales")).status == "answered"
        assert b"Coffee" in (home / "threadsheet.db-wal").read_bytes()
    await planner.ask("tables")
    assert not any(b"Coffee" in path.read_bytes() for path in home.glob("threadsheet.db*"))


def after(action, reply):
    """A reply of the model before which something else happens in the channel."""

    async def respond(_):
        await action()
        return reply

    return respond


@pytest.mark.parametrize("way", ["wipe", "table", "platform"])
async def test_a_turn_that_runs_through_a_removal_leaves_nothing(chat, model, way):
    await chat.ask("", FILES, thread="upload")
    [sales] = await chat.channel.tables.all()
    removed = asyncio.Event()

    async def remove():
        [step] = chat.replies.steps
        assert (len(step.charts), len(step.files)) == (1, 1)
        if way == "platform":
            await forget_upload(chat.services, "test", "w", sales.origin.id)
        for text in {"wipe": ["forget: channel", "forget: confirm"], "table": ["forget: sales"]}.get(way, []):
            await chat.ask(text, thread="elsewhere")
        removed.set()

    look = run("rows = df.copy(); rows.plot.bar(); rows.to_csv('rows.csv'); rows")
    model.script(look, after(remove, "Coffee leads."))
    answer = await chat.ask("Look")
    # The turn can end at a wipe's first commit, and the wipe's last would then overtake the next question too.
    await until(removed.is_set)
    assert not model.replies
    assert answer.status == "failed"
    assert "was removed while I was working" in answer.text
    assert (answer.steps, answer.charts, answer.files) == ((), (), ())
    assert answer.usage.input_tokens > 0
    assert "Coffee" not in await everything_stored(chat)
    assert await chat.channel.files.digests() == []
    assert len(chat.services.sandboxes.idle) == 0

    model.script(run("'rows' in globals(), int(df.cost.sum())"), "Done.")
    assert (await chat.ask("Go on", COSTS)).steps[0].output == "(False, 5)"
    assert "Coffee" not in model.prompt()


async def test_a_running_turn_outlives_the_removal_of_another_table(chat, model):
    await chat.ask("", COSTS, thread="other")
    remove = after(lambda: chat.ask("forget: costs", thread="other"), "Added.")
    model.script(run("total = int(df.revenue.sum())"), remove, run("total"), "Done.")
    assert (await chat.ask("Add up", FILES)).status == "answered"
    assert await table_names(chat) == ["sales@1"]
    assert (await chat.ask("Again")).steps[0].output == "65"


async def test_a_stored_turn_that_a_removal_missed_goes_with_the_next_one(planner):
    await planner.ask("revenue by product", FILES)
    await planner.services.store.commit(planner.channel.tables.removals(await planner.channel.tables.all(), []))
    assert (await planner.ask("total revenue")).status == "failed"
    assert "Coffee" not in await everything_stored(planner)
    assert "**5**" in (await planner.ask("total cost", COSTS)).text


async def test_a_chart_that_is_drawn_after_the_removal_is_deleted_too(chat, model):
    remove = after(lambda: chat.ask("forget: sales", thread="elsewhere"), run("rows.plot.bar(); rows"))
    model.script(run("rows = df.copy()"), remove, "Coffee leads.")
    assert "was removed while I was working" in (await chat.ask("Look", FILES)).text
    assert len(model.requests) == 2
    assert "Coffee" not in await everything_stored(chat)
    assert await chat.channel.files.digests() == []
    assert len(chat.services.sandboxes.idle) == 0
