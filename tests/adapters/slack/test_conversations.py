"""People and the whole bot in one workspace."""

import asyncio
import json
import time

import pytest

from adapters.slack.events import plain
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import SALES

FILES = {"sales.csv": SALES}
CARD = "3 rows and 3 columns"


@pytest.fixture
def slack(workspace):
    workspace.model.replies.clear()
    workspace.model.requests.clear()
    return workspace


async def upload(slack, channel, **how):
    await slack.said(thread := await slack.post("", files=FILES, channel=channel, **how), CARD)
    return thread


async def tables(slack, channel):
    """What `tables` says. Since it is answered, so has been whatever was taken in before it."""
    thread = await slack.post("tables", channel=channel)
    return await until(
        lambda: next((text for text in slack.texts(thread) if "sales" in text or "no tables" in text), 0)
    )


def never(_):
    return asyncio.Event().wait()


async def test_a_post_is_answered_once_however_often_it_is_delivered(slack, channel):
    slack.model.script("First.", "Second.")
    thread = await slack.post("is R&amp;D in <http://a.example|a.example>?", files=FILES, channel=channel, deliveries=3)
    await slack.post("and then?", thread=thread, channel=channel)
    await slack.said(thread, "Second.")
    assert len(slack.model.requests) == 2
    assert "is R&D in a.example?" in slack.model.prompt(0)


async def test_a_mentions_two_events_look_up_its_author_and_its_thread_once(slack, channel):
    slack.model.script("First.", "Second.")
    thread = await slack.post("anything?", files=FILES, channel=channel)
    await slack.said(thread, "First.")
    before = len(slack.calls)
    await slack.post("and then?", thread=thread, channel=channel, user="U77")
    await slack.said(thread, "Second.")
    called = [method for method, _ in slack.calls[before:]]
    assert (called.count("users.info"), called.count("conversations.replies")) == (1, 1)


@pytest.mark.parametrize(("where", "mention"), [("C", True), ("C", False), ("D", False)])
async def test_an_upload_with_no_text_gets_a_card(slack, channel, where, mention):
    thread = await upload(slack, where + channel, mention=mention)
    assert ('table"' in await slack.said(thread, CARD)) == (mention or where == "D")
    assert sum(button["action_id"].startswith("offer") for _, button in slack.buttons(thread)) == 3


@pytest.mark.parametrize("mention", [True, False])
async def test_a_file_stub_is_looked_up(slack, channel, mention):
    stub = {"id": slack.add_file("sales.csv", SALES)["id"], "file_access": "check_file_info"}
    thread = await slack.post("", files=[stub], channel=channel, mention=mention)
    assert "*sales.csv* has" in await slack.said(thread, CARD)


async def test_people_talking_to_each_other_are_not_answered(slack, channel):
    thread = await upload(slack, channel)
    talk = {"channel": channel, "mention": False}
    await slack.post("what is for lunch?", **talk)
    await slack.post("look", files={"cat.png": b"\x89PNG"}, **talk)
    await slack.post("<@U2> which of these is yours?", thread=thread, **talk)
    await slack.post("the first, I think", thread=thread, user="U2", **talk)
    await slack.post("yes, I thought so", thread=thread, **talk)
    await slack.post("my notes", files={"notes.pdf": b"%PDF"}, thread=thread, user="U2", **talk)
    await slack.post("thanks! :tada:", thread=thread, **talk)
    await slack.post("what about North?", thread=thread, user="U9", bot_id="B2", **talk)
    await slack.send_event({"type": "reaction_added", "user": "U1"})
    slack.model.script("South is quiet.", "Noted.")
    await slack.post("what about South?", thread=thread, user="U2", **talk)
    await slack.said(thread, "South is quiet.")
    await slack.post("sorry, I meant North", thread=thread, **talk)
    await slack.said(thread, "Noted.")
    assert len(slack.model.requests) == 2
    assert "notes.pdf" not in json.dumps(slack.thread(thread))
    assert {one["thread_ts"] for one in slack.messages if one["channel"] == channel} == {thread}


async def test_a_mention_under_someones_upload_reads_that_upload(slack, channel):
    thread = await slack.post("<@U2> here you are", files=FILES, channel=channel, mention=False)
    slack.model.script(run("int(df.revenue.sum())"), lambda request: f"It is {echo(request)}.")
    await slack.post("total revenue?", thread=thread, channel=channel, user="U2")
    assert "Source: sales.csv" in await slack.said(thread, "It is 65.")


async def test_twelve_steps_are_one_message_that_ends_as_a_summary(slack, channel):
    async def step(_):
        if (number := len(slack.model.requests)) in (2, 12):
            await slack.said(thread, f"{number - 1}. Step {number - 1}")
        return run("None", f"Step {number}")

    slack.model.script(*[step] * 12, "All twelve.")
    started = time.monotonic()
    thread = await slack.post("count to twelve", channel=channel)
    await slack.said(thread, "Done in")
    trace, answer = slack.thread(thread)
    assert trace["text"].split("\n")[:12] == [f"{number}. Step {number}" for number in range(1, 13)]
    assert answer["text"] == "All twelve."
    assert [button["text"]["text"] for _, button in slack.buttons(thread)] == ["Show code", "👍", "👎"]
    edits = [edit for edit in slack.called("chat.update") if edit["ts"] == trace["ts"]]
    assert len(edits) <= 2 + (time.monotonic() - started) * 50 / 60


async def test_the_code_is_shown_to_the_presser_and_only_in_its_own_channel(slack, channel):
    slack.model.script(run("df.revenue.max() > 1"), "Yes.")
    thread = await slack.post("any revenue?", files=FILES, channel=channel)
    await slack.press(thread, "Show code", user="U2")
    [shown] = await until(lambda: slack.ephemeral)
    assert shown["user"] == "U2"
    assert shown["thread_ts"] == thread
    assert "```\ndf.revenue.max() &gt; 1\n```" in shown["text"]
    assert "True" in shown["text"]
    await slack.press(thread, "Show code", channel={"id": "COTHER"})
    await until(lambda: slack.ephemeral[1:])
    assert slack.ephemeral[1]["text"] == "I no longer have this answer."


@pytest.mark.parametrize("how", ["button", "word"])
async def test_stop_ends_the_running_turn(slack, channel, how):
    slack.model.script(never)
    thread = await slack.post("think hard", channel=channel)
    await until(lambda: slack.model.requests and slack.buttons(thread, "Stop"))
    if how == "button":
        await slack.press(thread, "Stop", user="U2")
    else:
        await slack.post("stop", thread=thread, channel=channel, mention=False, user="U2")
    await slack.said(thread, "Stopped, as asked.")
    await slack.said(thread, "Stopped in ")
    assert slack.buttons(thread, "Stop") == []


async def test_a_command_opens_a_thread_or_says_why_it_cannot(slack, channel):
    await upload(slack, channel)
    assert await slack.command("tables", channel=channel) is None
    [opening] = [one for one in slack.thread(None) if one["channel"] == channel]
    assert opening["text"] == "<@U1> asked: tables"
    await slack.said(opening["ts"], "sales.csv")
    slack.fail("chat.postMessage", "not_in_channel")
    assert "/invite" in await slack.command("", channel="CELSEWHERE")


async def test_only_an_admin_of_this_workspace_may_remove_anothers_table(slack, channel):
    slack.users |= {"UADMIN": {"is_admin": True}, "UGUEST": {"is_admin": True, "team_id": "T2"}}
    await upload(slack, channel)
    for user, outcome in ("U2", "Only the person"), ("UGUEST", "Only the person"), ("UADMIN", "I removed"):
        await slack.said(await slack.post("forget: table sales", channel=channel, user=user), outcome)


@pytest.mark.parametrize("deleted", ["file", "post", "post with replies"])
async def test_deleting_an_upload_removes_its_table(slack, channel, deleted):
    post = await upload(slack, channel)
    assert "sales" in await tables(slack, channel)
    events = {
        "file": {"type": "file_deleted", "file_id": list(slack.files)[-1]},
        "post": {"subtype": "message_deleted", "deleted_ts": post},
        "post with replies": {"subtype": "message_changed", "message": {"subtype": "tombstone", "ts": post}},
    }
    await slack.send_event({"type": "message", "channel": channel, **events[deleted]})
    assert "no tables" in await tables(slack, channel)


async def test_names_and_cells_ping_nobody(slack, channel):
    data = b"<!here>,b\n<@U123>,1\n@channel https://a.example,2\n"
    slack.model.script(run("print(df.to_csv())", "Ask <!everyone> at https://a.example"), echo)
    thread = await slack.post("show it", files={"<!channel>.csv": data}, channel=channel)
    assert "U123" in await slack.said(thread, "Source:")
    await until(lambda: slack.buttons(thread, "Show code"))
    assert slack.offences == []


async def test_a_command_is_answered_while_a_large_file_is_read_and_a_slow_cell_runs(slack, channel):
    slack.model.script(run("import time\ntime.sleep(25)", "Wait a while"))
    busy = await slack.post("take your time", channel=channel)
    await slack.said(busy, "Wait a while…")
    rows = b"".join(b"%d,North,2024-01-02,$%d.50\n" % (number, number) for number in range(400_000))
    large = await slack.post("", files={"large.csv": b"id,region,day,price\n" + rows}, channel=channel)

    answered_meanwhile = 0
    while "400,000 rows" not in json.dumps(slack.thread(large)):
        await slack.said(await slack.post("help", channel=channel), "help: all")
        answered_meanwhile += "400,000 rows" not in json.dumps(slack.thread(large))
    assert answered_meanwhile >= 2
    await slack.press(busy, "Stop")
    await slack.said(busy, "Stopped, as asked.")


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("<https://a.example/long/path?x=1&amp;y=2|a.example/…/path>", "https://a.example/long/path?x=1&y=2"),
        ("<https://a.example/long/path|https://a.example/lo[…]th>", "https://a.example/long/path"),
        ("in <https://a.example/sheet|this sheet>?", "in this sheet https://a.example/sheet?"),
    ],
)
def test_a_link_keeps_its_address(sent, read):
    assert plain(sent) == read
