"""An older file never answers in silence when a newer one has come."""

import asyncio
import time

import pytest

from bot.channel.unread import change_unread, unread_files
from bot.jobs import holds
from bot.jobs.retention import expire
from bot.messages import Attachment
from bot.notices.kinds import NoticeKind
from bot.runtime.deletions import forget_upload
from tests.bot.jobs.board import Board, question
from tests.fakes.loopback import until
from tests.live import HOUR, Ticks
from tests.rig import notices_of


def orders(revenue, first=1):
    return f"id,revenue\na{first},{revenue}\na{first + 1},7\n".encode()


async def pinned(chat, name, *commands):
    await chat.ask("total revenue", {name: orders(100)}, thread="setup")
    for text in "pin: rev", *commands:
        assert (answer := await chat.ask(text, thread="setup")).status == "answered", answer.text


class SlowDownloads(Board):
    def __init__(self):
        super().__init__()
        self.began, self.go_on, self.progress = asyncio.Event(), asyncio.Event(), []

    def replies(self, question, receipts):
        async def download(attachment, target, max_bytes):
            self.began.set()
            await self.go_on.wait()
            target.file.write(orders(200))

        replies = super().replies(question, receipts)
        replies.download, replies.progress = download, self.progress
        return replies

    async def upload(self, inbox, name="sales.csv"):
        await inbox.accept(asked := question("", thread="new", files=(Attachment(id="F2", name=name),)))
        await self.began.wait()
        return asked


async def test_a_file_that_cannot_be_read_stops_pins_schedules_and_alerts_until_it_comes_again(planner):
    await pinned(planner, "o_2026-11-02.csv", "schedule: rev every day 09:00", "alert: rev above 150")
    ticks = Ticks(planner)
    for other in "o_2026-10-26.csv", "stock_2026-11-09.csv":
        await planner.ask("", {other: b""}, thread=other)
    assert "107" in (await planner.ask("run: rev")).text
    assert await ticks.posts() == []

    await planner.ask("", {"o_2026-11-09.csv": b""}, thread="new")
    held = [*await ticks.posts(), *await ticks.posts(24 * HOUR), await planner.ask("run: rev")]
    assert [(one.status, "could not read it" in one.text, "107" in one.text) for one in held] == [
        ("failed", True, False)
    ] * 3
    assert "The file o_2026-11-09.csv came" in notices_of(await planner.ask("total revenue", thread="asks"))[0]

    await planner.ask("", {"o_2026-11-09.csv": orders(200)}, thread="again")
    assert "207" in (await planner.ask("run: rev")).text
    assert [one.text.split(":")[0] for one in await ticks.posts()] == ["Alert"]
    assert [file.name for file in await unread_files(planner.channel)] == ["o_2026-10-26.csv", "stock_2026-11-09.csv"]


async def test_it_stops_a_pin_on_a_collection_and_confirming_frees_only_that_pin(planner):
    await pinned(planner, "o_2026-11-02.csv", "collect: o_2026-11-02.csv as history")
    for text in "total revenue in history", "pin: whole":
        await planner.ask(text, thread="whole")
    await planner.ask("", {"o_2026-11-09.csv": b""}, thread="new")
    assert "`confirm: whole`" in (await planner.ask("run: whole")).text
    for text in "confirm: whole", "run: whole":
        assert "107" in (await planner.ask(text)).text
    assert (await planner.ask("run: rev")).status == "failed"
    assert "107" in (await planner.ask("run: rev on o_2026-11-02.csv")).text


@pytest.mark.parametrize("names", [[f"o_2026-11-{day:02}.csv" for day in (2, 9, 16)], ["o.csv"] * 3])
async def test_a_collection_still_lacks_a_lost_week_when_the_next_has_come(planner, names):
    first, lost, third = names
    await pinned(planner, first, f"collect: {first} as history by id")
    for text in "total revenue in history", "pin: whole":
        await planner.ask(text, thread="whole")
    await planner.ask("", {lost: b""}, thread="lost")
    [file] = await unread_files(planner.channel)
    await change_unread(planner.channel, file.id, at=file.at - 7 * 24 * HOUR)
    await planner.ask("", {third: orders(300, first=5)}, thread="third")
    assert f"{lost} came" in notices_of(await planner.ask("total revenue in history", thread="asks"))[0]
    assert (await planner.ask("run: whole")).status == "failed"
    assert "307" in (await planner.ask("run: rev")).text


@pytest.mark.parametrize("removal", ["deletion", "retention", "wipe"])
async def test_its_record_goes_with_a_removal(open_chat, removal):
    chat = await open_chat(retention_days=1)
    await chat.ask("", {"sales.csv": b""})
    [file] = await unread_files(chat.channel)
    if removal == "deletion":
        await forget_upload(chat.services, "test", "w", file.post_id)
    elif removal == "retention":
        await expire(chat.services, time.time() + 48 * HOUR)
    else:
        for text in "forget: channel", "forget: confirm":
            await chat.ask(text)
    assert await unread_files(chat.channel) == []


async def test_only_a_turn_on_its_export_waits_for_a_file_that_is_being_read(open_chat):
    chat, board = await open_chat("c"), SlowDownloads()
    await pinned(chat, "sales.csv")
    await chat.ask("", {"stock.csv": b"item,units\nx,3\ny,4\n"}, thread="stock")
    async with board.running(chat) as inbox:
        await board.upload(inbox)
        for asked in (waiting := [question(text, thread=text) for text in ("total revenue", "run: rev")]):
            await inbox.accept(asked)
        await until(lambda: board.progress.count("Waiting for sales.csv") == 2)
        other = await board.ask(inbox, "total units", thread="other")
        assert (other.value, other.warnings[0]) == (7, [])
        board.go_on.set()
        assert ["207" in (await board.answer_to(asked)).text for asked in waiting] == [True, True]


async def test_a_question_waits_for_a_new_file_that_it_names(open_chat):
    chat, board = await open_chat("c"), SlowDownloads()
    await pinned(chat, "costs.csv")
    async with board.running(chat) as inbox:
        await board.upload(inbox)
        await inbox.accept(asked := question("total revenue in sales", thread="other"))
        await until(lambda: "Waiting for sales.csv" in board.progress)
        board.go_on.set()
        assert (await board.answer_to(asked)).value == 207


async def test_an_older_issue_is_waited_for_by_its_collection_and_by_a_question_that_names_it(open_chat):
    chat, board, older = await open_chat("c"), SlowDownloads(), "o_2026-11-02.csv"
    await chat.ask("", {"o_2026-11-09.csv": orders(100, first=3)}, thread="setup")
    for text in "collect: o_2026-11-09.csv as history by id", "total revenue in history", "pin: whole":
        await chat.ask(text, thread="whole")
    async with board.running(chat) as inbox:
        await board.upload(inbox, older)
        texts = "total revenue in history", "run: whole", "total revenue in o_2026_11_02"
        for asked in (waiting := [question(text, thread=text) for text in texts]):
            await inbox.accept(asked)
        await until(lambda: board.progress.count(f"Waiting for {older}") == 3)
        assert (await board.ask(inbox, "total revenue in o_2026_11_09", thread="other")).value == 107
        board.go_on.set()
        for asked, total in zip(waiting, ("314", "314", "207"), strict=True):
            assert total in (await board.answer_to(asked)).text


async def test_a_file_that_is_read_while_a_later_turn_gets_ready_answers_it(open_chat, monkeypatch):
    async def until_it_is_read(_):
        board.go_on.set()
        await board.answer_to(upload)

    chat, board = await open_chat("c"), SlowDownloads()
    await pinned(chat, "sales.csv")
    async with board.running(chat) as inbox:
        upload = await board.upload(inbox)
        monkeypatch.setattr("bot.stages.questions.prepare_for_questions", until_it_is_read)
        assert (await board.ask(inbox, "total revenue", thread="other")).value == 207


@pytest.mark.parametrize("comes", [True, False])
async def test_a_question_waits_to_learn_whether_an_earlier_post_has_a_file(open_chat, monkeypatch, comes):
    async def noting(store, job):
        looks.append(job.question.id)
        return await holding(store, job)

    chat, board, holding, looks = await open_chat("c"), SlowDownloads(), holds._holding, []
    monkeypatch.setattr(holds, "_holding", noting)
    monkeypatch.setattr(holds, "FILES_SECONDS", 60 if comes else 0)
    board.go_on.set()
    await pinned(chat, "sales.csv")
    async with board.running(chat) as inbox:
        await inbox.accept(mention := question("", thread="new", may_gain_files=True))
        await inbox.accept(asked := question("total revenue", thread="other"))
        if comes:
            await until(lambda: looks.count(asked.id) > 2)
            await board.ask(inbox, "help", thread="third")
            files = (Attachment(id="F2", name="sales.csv"),)
            await inbox.accept(mention.model_copy(update={"files": files, "may_gain_files": False}))
        answer = await board.answer_to(asked)
    warnings = [notice.kind for notice in answer.warnings[0]]
    assert (answer.value, warnings) == ((207, []) if comes else (107, [NoticeKind.EARLIER_FILES_UNSEEN]))


async def test_the_wait_is_bounded_and_a_stopped_file_is_said_to_be_missing(open_chat, monkeypatch):
    monkeypatch.setattr("bot.following.awaiting._SHARE_FOR_WORK", 0.999)
    chat, board = await open_chat("c"), SlowDownloads()
    await pinned(chat, "sales.csv")
    async with board.running(chat) as inbox:
        upload = await board.upload(inbox)
        assert "not finished reading" in (await board.ask(inbox, "run: rev")).text
        await inbox.accept(question("stop", thread="new"))
        assert "I did not keep sales.csv" in notices_of(await board.answer_to(upload))[0]
        assert "was stopped before" in notices_of(await board.ask(inbox, "total revenue", thread="new"))[0]
        assert "was stopped before" in (await board.ask(inbox, "run: rev", thread="new")).text
