"""A removal on one worker, while a turn runs on another."""

import asyncio
import errno
import os
import tempfile
import time
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import pytest

from bot.channel.thread import all_turns
from bot.jobs import attempt, holds, upkeep
from bot.jobs.queue import open_jobs
from bot.messages import Attachment
from bot.runtime import forgetting
from bot.runtime.deletions import forget_upload
from bot.runtime.forgetting import forget_threads
from bot.runtime.services import open_services
from tests.bot.jobs.board import Board, Gates, question, until_idle
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import SALES, Chat, Recorder, settings_for

MARK = b"Zqxmarked"
STAFF = b"who,n\n" + b"".join(b"%s%d,%d\n" % (MARK, n, n) for n in range(5))
COPY = run("rows = open('staff.csv').read(); df.to_csv('out.csv'); df.plot.bar(); print(rows)")


class Workspace(Board):
    def replies(self, question, receipts):
        replies = super().replies(question, receipts)
        replies.files = {"staff.csv": STAFF}
        return replies


def marked_files(*folders):
    def is_marked(path):
        try:
            return path.is_file() and MARK in path.read_bytes()
        except FileNotFoundError:
            return False

    # Unlike `rglob`, it passes over a folder that is removed meanwhile.
    paths = (Path(parent, name) for folder in folders for parent, _, names in os.walk(folder) for name in names)
    return list(filter(is_marked, paths))


async def everything_in(store):
    return str({name: await store.items(name) for name in await store.collections("")}).encode()


@pytest.mark.parametrize("store", ["sqlite", "redis"])
async def test_a_wipe_on_one_worker_leaves_nothing_of_a_turn_on_another(request, tmp_path, model, monkeypatch, store):
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr("bot.runtime.live_sandboxes.IDLE_SECONDS", 0.1)
    shared = {"redis_url": request.getfixturevalue("redis_server").url} if store == "redis" else {}
    settings = settings_for(home := tmp_path / "home", openai_base_url=model.url, **shared)
    board, thinking, never = Workspace(), asyncio.Event(), asyncio.Event()

    async def think(_):
        thinking.set()
        await never.wait()

    async with AsyncExitStack() as opened:
        one, other = [await opened.enter_async_context(open_services(settings)) for _ in range(2)]
        opened.callback(never.set)
        inbox = await opened.enter_async_context(open_jobs(one, {"test": board}))
        model.script(COPY, "Done.", COPY, think)
        await board.ask(inbox, "Look", thread="idle", files=(Attachment(id="F1", name="staff.csv"),))
        await inbox.accept(running := question("Look again", thread="running"))
        await thinking.wait()
        assert len({path.parent for path in marked_files(scratch)}) == 2
        assert marked_files(home)
        assert MARK in await everything_in(other.store)

        wiper = Chat(other, "c")
        await wiper.ask("forget: channel", thread="wipe")
        assert "I removed everything" in (await wiper.ask("forget: confirm", thread="wipe")).text
        answer = await board.answer_to(running)
        await until_idle(one.store)

        assert "was removed while I was working" in answer.text
        assert MARK not in answer.model_dump_json().encode()
        assert MARK not in await everything_in(other.store)
        assert await other.channel(running.place.channel_key).files.digests() == []
        await until(lambda: not marked_files(home, scratch))
        assert len(one.sandboxes.idle) == 0


async def test_an_answer_that_waits_to_be_posted_goes_with_a_wipe_and_leaves_the_disk(planner):
    async def wipe_and_fail(answer):
        if answer.steps:
            for text in "forget: channel", "forget: confirm":
                await Chat(planner.services, "c").ask(text, thread="wipe")
            raise ConnectionError

    board = Board()
    board.before_posting = wipe_and_fail
    async with board.running(planner) as inbox:
        answer = await board.ask(inbox, f"total n by who\n```\n{STAFF.decode()}```")
        await until_idle(planner.services.store)
        assert marked_files(planner.services.settings.home) == []
    assert "was removed while I was working" in answer.text


async def test_a_turn_that_is_stored_while_a_removal_lists_the_others_goes_too(planner, monkeypatch):
    await planner.ask("", {"sales.csv": SALES})
    late = ["revenue by product"]

    async def list_then_store(channel):
        turns = await all_turns(channel)
        if late:
            assert (await planner.ask(late.pop(), thread="late")).status == "answered"
        return turns

    monkeypatch.setattr(forgetting, "all_turns", list_then_store)
    await planner.ask("forget: sales")
    assert not late
    assert b"Coffee" not in await everything_in(planner.services.store)
    assert len(planner.services.sandboxes.idle) == 0


async def test_a_file_that_is_still_downloading_at_a_wipe_is_not_stored(planner, monkeypatch):
    async def download(_, attachment, target, max_bytes):
        await planner.ask("forget: channel", thread="wipe")
        await planner.ask("forget: confirm", thread="wipe")
        target.file.write(STAFF)

    monkeypatch.setattr(Recorder, "download", download)
    assert (await planner.ask("", {"staff.csv": b""})).status == "failed"
    assert MARK not in await everything_in(planner.services.store)
    assert await planner.channel.files.digests() == []


async def test_a_running_cell_ends_when_its_upload_is_deleted_though_it_is_not_the_threads_own(chat, model):
    await chat.ask("", {"staff.csv": STAFF}, thread="upload")
    [staff] = await chat.channel.tables.all()
    model.script(run("staff.to_csv('copy.csv')\nwhile True: pass"))
    asking = asyncio.create_task(chat.ask("Look", {"sales.csv": SALES}))
    scratch = await chat.services.sandboxes.server.scratch()
    await until(lambda: marked_files(scratch))
    await forget_upload(chat.services, "test", "w", staff.origin.id)
    # It is the cell's own limit that would end it otherwise.
    assert "was removed while I was working" in (await asyncio.wait_for(asking, 20)).text
    await until(lambda: not marked_files(scratch))


@pytest.mark.parametrize("what", ["thread", "upload", "column"])
async def test_nothing_more_goes_to_the_model_after_a_removal(chat, model, what):
    await chat.ask("", {"staff.csv": STAFF}, thread="upload")
    [table] = await chat.channel.tables.all()
    remove = {
        "thread": lambda: forget_threads(chat.services, chat.channel, [chat.place()]),
        "upload": lambda: forget_upload(chat.services, "test", "w", table.origin.id),
        "column": lambda: chat.ask("hide: who", thread="other"),
    }[what]

    async def remove_then_print(_):
        await remove()
        return run("print(rows)")

    model.script(run("rows = df.copy()"), remove_then_print, "Unsaid.")
    answer = await chat.ask("Look")
    assert answer.status == "failed"
    assert len(model.requests) == 2
    assert [turn for turn in await all_turns(chat.channel) if turn.question.text] == []
    assert len(chat.services.sandboxes.idle) == 0


@pytest.mark.parametrize("what", ["note 1", "table codes"])
@pytest.mark.parametrize(("reply", "status"), [("It is zqx7391.", "failed"), ("I cannot say.", "answered")])
async def test_a_running_answer_that_quotes_what_was_only_in_its_prompt_is_withdrawn(chat, model, what, reply, status):
    brought = ("teach: the code is zqx7391",) if what == "note 1" else ("", {"codes.csv": b"code,n\nzqx7391,1\nb,2\n"})
    await chat.ask(*brought, thread="earlier")

    async def after_the_removal(_):
        await chat.ask(f"forget: {what}", thread="other")
        return reply

    model.script(after_the_removal)
    model.otherwise = reply
    assert (await chat.ask("which?", {"staff.csv": STAFF})).status == status
    assert "zqx7391" in model.prompt(0)
    assert "zqx7391" not in str(await all_turns(chat.channel))


async def test_another_worker_drops_its_index_of_a_removed_table(open_chat, model, monkeypatch):
    monkeypatch.setattr(upkeep, "TIDY_SECONDS", 0.01)
    ours, theirs = await open_chat("c"), await open_chat("c", openai_base_url=model.url)
    model.script("Nobody.")
    await theirs.ask("who?", {"staff.csv": STAFF})
    tidying = asyncio.create_task(upkeep.keep_copies_tidy(theirs.services))
    assert theirs.services.table_cache.built
    await ours.ask("forget: table staff")
    await until(lambda: not theirs.services.table_cache.channels)
    tidying.cancel()


async def test_a_question_waits_for_a_hide_that_was_posted_before_it(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, channel_concurrency=1)
    board, gates = Workspace(), Gates(model, "slowly")
    async with board.running(chat) as inbox:
        await board.ask(inbox, "", files=(Attachment(id="F1", name="staff.csv"),))
        await inbox.accept(question("say slowly"))
        await gates.reached("slowly")
        await inbox.accept(question("say next"))
        await inbox.accept(question("hide: who"))
        model.script("Next.", run("print(df.who[0])"), echo)
        await inbox.accept(asked := question("who is first?", thread="other"))
        await board.ask(inbox, "tables", thread="third")
        gates.open("slowly")
        assert "hid_" in (await board.answer_to(asked)).text
        await until_idle(chat.services.store)
    assert not await chat.services.store.collections(holds.HOLDS)


@pytest.mark.parametrize(
    ("earlier", "later", "files"),
    [("unhide: who", "hide: who", ()), ("forget: table staff", "", (Attachment(id="F2", name="staff.csv"),))],
)
async def test_a_command_that_is_held_up_does_not_undo_a_later_post(chat, model, earlier, later, files):
    await chat.ask("hide: who", {"staff.csv": STAFF}, at=time.time() - 60)
    board, gates = Workspace(), Gates(model, "slowly")
    async with board.running(chat) as inbox:
        await inbox.accept(question("say slowly"))
        await gates.reached("slowly")
        await inbox.accept(first := question(earlier))
        await inbox.accept(second := question(later, thread="other", files=files))
        await board.ask(inbox, "say meanwhile", channel="elsewhere")
        gates.open("slowly")
        await until_idle(chat.services.store)
    assert [asked.id for asked, _ in board.posts if asked.id in (first.id, second.id)] == [first.id, second.id]
    [table] = await chat.channel.tables.all()
    assert table.columns[0].is_hidden


@pytest.mark.parametrize("is_visitor", [False, True])
async def test_a_question_that_cannot_wait_for_a_hide_is_refused(chat, model, monkeypatch, is_visitor):
    async def placed(asked, *_):
        there = question("").place.visited_by(asked.place.channel_key, "t")
        return asked.model_copy(update={"place": there}) if asked.place.channel == "direct" else asked

    monkeypatch.setattr(attempt, "placed", placed)
    monkeypatch.setattr(holds, "_is_overdue", lambda *_: not is_visitor)
    board, gates = Workspace(), Gates(model, "slowly")
    async with board.running(chat) as inbox:
        await board.ask(inbox, "", files=(Attachment(id="F1", name="staff.csv"),))
        await inbox.accept(question("say slowly"))
        await gates.reached("slowly")
        await inbox.accept(question("hide: who"))
        answer = await board.ask(inbox, "who is first?", thread="other", channel="direct" if is_visitor else "c")
        assert "is not done yet" in answer.text
        gates.open("slowly")
        await until_idle(chat.services.store)


@pytest.mark.parametrize("ending", ["full disk", "stop", "misspelt"])
async def test_what_waited_for_a_hide_that_failed_is_refused_and_a_later_question_is_not(planner, monkeypatch, ending):
    async def full(*_):
        raise OSError(errno.ENOSPC, "")

    if ending == "full disk":
        monkeypatch.setattr("bot.commands.hide.change_hiding", full)
    await planner.ask("", {"staff.csv": STAFF}, at=time.time() - 60)
    board, ask = Workspace(), partial(question, channel=planner.name)
    posts = [ask("hide: woh" if ending == "misspelt" else "hide: who"), ask("total n by who", thread="other")]
    async with open_jobs(planner.services, {"test": board}, with_worker=False) as inbox:
        for post in *posts, *[ask("stop")] * (ending == "stop"):
            await inbox.accept(post)
    async with board.running(planner) as inbox:
        assert "did not go through" in (await board.answer_to(posts[1])).text
        assert (await board.ask(inbox, "total n", channel=planner.name)).value == 10
        await until_idle(store := planner.services.store)
    await upkeep.expire_bookkeeping(store, planner.services.settings, time.time() + upkeep.SEEN_SECONDS)
    assert not await store.collections(holds.HOLDS)


@pytest.mark.parametrize(
    ("text", "has_older", "reply"),
    [
        ("hide: who", False, "I hid `who`"),
        ("forget: table staff", False, "I removed `table staff`"),
        ("forget: table staff", True, "I removed `table staff`"),
        ("total n", False, "**10**"),
    ],
)
async def test_a_post_waits_for_an_earlier_file_that_it_may_mean(planner, monkeypatch, text, has_older, reply):
    if has_older:
        await planner.ask("", {"staff.csv": b"who,n\nAda,1\nBo,2\n"}, thread="old", at=time.time() - 60)
    board, is_awaited = Workspace(), asyncio.Event()

    async def download(self, attachment, target, max_bytes):
        await is_awaited.wait()
        target.file.write(STAFF)

    monkeypatch.setattr(Recorder, "download", download)
    monkeypatch.setattr(Recorder, "show_progress", lambda _, line: line == "Waiting for staff.csv" and is_awaited.set())
    async with board.running(planner) as inbox:
        await inbox.accept(question("", channel=planner.name, files=(Attachment(id="F1", name="staff.csv"),)))
        assert reply in (await board.ask(inbox, text, channel=planner.name, thread="other")).text
        await until_idle(planner.services.store)
    assert bool(await planner.channel.tables.all()) == ("forget" not in text)
