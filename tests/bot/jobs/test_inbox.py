import asyncio
import time

import pytest

from bot.channel.unread import unread_files
from bot.jobs.admission import Rate, closed_because
from bot.jobs.inbox import Inbox
from bot.notices.kinds import NoticeKind
from tests.bot.jobs.board import SALES_FILE, Gates, question, until_idle
from tests.rig import settings_for


def bare_inbox(chat):
    return Inbox(chat.services.store, chat.services.settings, lambda lane, ticket: asyncio.sleep(0))


async def test_a_post_that_reaches_two_processes_many_times_gets_in_once(open_chat, board):
    one, other = await open_chat(), await open_chat()
    asked = question("help")
    assert sum(await asyncio.gather(*(bare_inbox(chat).accept(asked) for chat in [one, other] * 5))) == 1
    async with board.running(one) as inbox:
        await board.answer_to(asked)
        await until_idle(one.services.store)
        assert not await inbox.accept(asked)
        await until_idle(one.services.store)
    assert len(board.posts) == 1


async def test_files_that_come_with_the_second_copy_reach_the_turn(planner, board):
    first = question("total revenue", may_gain_files=True)
    await bare_inbox(planner).accept(first)
    await bare_inbox(planner).accept(first.model_copy(update={"files": (SALES_FILE,), "may_gain_files": False}))
    async with board.running(planner):
        await until_idle(planner.services.store)
    [text] = board.texts()
    assert "65" in text


async def test_the_files_of_a_post_that_came_too_fast_are_known_to_be_unread(open_chat):
    chat = await open_chat(questions_per_minute=1)
    first = question("total revenue", may_gain_files=True)
    for one in question("help"), first, first.model_copy(update={"files": (SALES_FILE,), "may_gain_files": False}):
        await bare_inbox(chat).accept(one)
    [file] = await unread_files(chat.services.channel(first.place.channel_key))
    assert (file.name, file.state) == (SALES_FILE.name, "failed")


async def test_a_question_that_waited_for_the_store_still_waits_for_its_files(planner, board):
    first = question("total revenue", may_gain_files=True)
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(time, "time", lambda: first.asked_at - 60)
        await bare_inbox(planner).accept(first)
    async with board.running(planner) as inbox:
        await board.ask(inbox, "help", thread="other")
        await inbox.accept(first.model_copy(update={"files": (SALES_FILE,), "may_gain_files": False}))
        await until_idle(planner.services.store)
    assert ["65" in answer.text for one, answer in board.posts if one.text == first.text] == [True]


async def test_files_that_come_after_the_answer_are_not_lost(planner, board):
    first = question("total revenue", may_gain_files=True)
    late = first.model_copy(update={"files": (SALES_FILE,), "may_gain_files": False})
    async with board.running(planner) as inbox:
        await inbox.accept(first)
        await board.answer_to(first)
        await inbox.accept(late)
        await inbox.accept(late)
        await until_idle(planner.services.store)
    assert ["65" in text for text in board.texts()] == [False, True]
    assert NoticeKind.FILES_UNSEEN in {notice.kind for notice in board.posts[0][1].notices}


async def test_stop_ends_the_running_and_the_waiting_question_from_another_process(chat, open_chat, model, board):
    gates = Gates(model, "slow", "elsewhere")
    running, waiting, other = question("say slow"), question("say next"), question("say elsewhere", thread="u")
    async with board.running(chat) as inbox:
        for asked in running, waiting, other:
            await inbox.accept(asked)
        await gates.reached("slow")
        await bare_inbox(await open_chat()).accept(question("Stop!", author="U2"))
        assert [(await board.answer_to(asked)).status for asked in (running, waiting)] == ["stopped", "stopped"]
        assert (await board.ask(inbox, "say later")).text == "later"
        gates.open("elsewhere")
        assert (await board.answer_to(other)).text == "elsewhere"
    assert "next" not in gates.heard
    assert len(board.posts) == 4


@pytest.mark.parametrize(
    ("stop_at", "next_at", "status"),
    [(100, 100, "answered"), (9e9, 101, "answered"), (-9e9, 101, "answered"), (102, 101, "stopped")],
    ids=["equal timestamps", "a clock far ahead", "a clock far behind", "a question that was overtaken"],
)
async def test_stop_ends_what_came_before_it_and_nothing_else(chat, model, board, stop_at, next_at, status):
    gates = Gates(model, "slow")
    async with board.running(chat) as inbox:
        await inbox.accept(running := question("say slow", asked_at=100))
        await gates.reached("slow")
        await inbox.accept(question("stop", asked_at=stop_at))
        assert (await board.answer_to(running)).status == "stopped"
        assert (await board.ask(inbox, "say next", asked_at=next_at)).status == status


async def test_stop_with_nothing_running_says_so_and_help_lists_it(planner, board):
    async with board.running(planner) as inbox:
        assert "Nothing is running" in (await board.ask(inbox, "stop")).text
        assert "`stop`" in (await board.ask(inbox, "help")).text


async def test_a_person_past_the_limit_is_told_at_once_and_can_still_stop(open_chat, model, board):
    gates = Gates(model, "slow")
    chat = await open_chat(openai_base_url=model.url, questions_per_minute=1, concurrency=1)
    async with board.running(chat) as inbox:
        await inbox.accept(slow := question("say slow"))
        await gates.reached("slow")
        refusal = await board.ask(inbox, "say more")
        assert refusal.status == "refused"
        assert "THREADSHEET_QUESTIONS_PER_MINUTE" in refusal.text
        await inbox.accept(question("stop"))
        assert (await board.answer_to(slow)).status == "stopped"
        assert (await board.ask(inbox, "say colleague", author="U2")).text == "colleague"
        assert (await board.ask(inbox, "say scheduled", is_scheduled=True)).text == "scheduled"
        assert (await board.ask(inbox, "", files=(SALES_FILE,), is_unasked=True)).status == "answered"
    assert "more" not in gates.heard


async def test_the_limit_holds_for_a_burst_across_processes(open_chat, board):
    chats = [await open_chat(questions_per_minute=5) for _ in range(2)]
    await asyncio.gather(*(bare_inbox(chat).accept(question("help")) for chat in chats * 6))
    async with board.running(chats[0]):
        await until_idle(chats[0].services.store)
    assert sorted(answer.status for _, answer in board.posts) == ["answered"] * 5 + ["refused"] * 7


async def test_posts_that_arrive_together_count_by_when_they_were_made(open_chat, board):
    chat = await open_chat(questions_per_minute=1)
    for minutes in 30, 20, 10:
        asked = question("help")
        await bare_inbox(chat).accept(asked.model_copy(update={"asked_at": asked.asked_at - 60 * minutes}))
    async with board.running(chat):
        await until_idle(chat.services.store)
    assert [answer.status for _, answer in board.posts] == ["answered"] * 3


def test_the_limit_counts_the_last_minute():
    rate = Rate().after_question(100).after_question(130)
    assert [rate.seconds_to_wait(2, now) for now in (140, 160)] == [20, 0]
    assert rate.seconds_to_wait(3, 140) == 0
    assert rate.after_question(161).times == (130, 161)


@pytest.mark.parametrize(
    ("values", "place", "named"),
    [
        ({}, {"is_direct": True}, None),
        ({"allowed_servers": "v, w"}, {}, None),
        ({"allowed_servers": "v"}, {}, "THREADSHEET_ALLOWED_SERVERS"),
        ({"allowed_servers": "w", "allowed_channels": "d"}, {}, "THREADSHEET_ALLOWED_CHANNELS"),
        ({"direct_messages": "off"}, {}, None),
        ({"direct_messages": "off"}, {"is_direct": True}, "THREADSHEET_DIRECT_MESSAGES"),
        ({"allowed_servers": "w"}, {"is_direct": True}, None),
        ({"allowed_servers": "w"}, {"is_direct": True, "workspace": ""}, "THREADSHEET_DIRECT_MESSAGES"),
        ({"allowed_channels": "d", "direct_messages": "on"}, {"is_direct": True}, None),
    ],
)
def test_where_the_bot_answers(tmp_path, values, place, named):
    reason = closed_because(question("hello", **place), settings_for(tmp_path, **values))
    assert named in reason if named else reason is None


async def test_a_stranger_reaches_no_model_and_leaves_nothing_in_a_channel(open_chat, model, board):
    chat = await open_chat(openai_base_url=model.url, allowed_channels="ours")
    async with board.running(chat) as inbox:
        answer = await board.ask(inbox, "say hello", channel="theirs", files=(SALES_FILE,))
    assert "add `theirs` to THREADSHEET_ALLOWED_CHANNELS" in answer.text
    assert model.requests == []
    assert await chat.services.store.collections("channel/") == []


async def test_token_budgets_refuse_questions_until_tomorrow_and_let_commands_through(
    open_chat, model, board, monkeypatch
):
    Gates(model)
    chat = await open_chat(openai_base_url=model.url, channel_tokens_per_day=200, tokens_per_day=300)
    async with board.running(chat) as inbox:
        texts = [(await board.ask(inbox, "say yes", channel=channel)).text for channel in "aaabb"]
        assert (await board.ask(inbox, "tables", channel="a")).status == "answered"
        await board.ask(inbox, "", channel="a", files=(SALES_FILE,))
        assert (await board.ask(inbox, "Dates are day first. say yes", channel="a")).status == "refused"
        today = time.time
        monkeypatch.setattr(time, "time", lambda: today() + 86_400)
        assert (await board.ask(inbox, "say yes", channel="a")).text == "yes"
    assert [texts[0], texts[1], texts[3]] == ["yes"] * 3
    assert "(THREADSHEET_CHANNEL_TOKENS_PER_DAY)" in texts[2]
    assert "(THREADSHEET_TOKENS_PER_DAY)" in texts[4]
