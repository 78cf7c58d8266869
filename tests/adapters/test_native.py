"""What only one platform has."""

import asyncio

import pytest

from adapters.slack.formatting import pieces_of
from adapters.slack.sortable import sortable
from tests.adapters.rooms import open_room
from tests.fakes.discord_world import CHANNEL, COLLEAGUE, OTHER_CHANNEL, PERSON
from tests.fakes.loopback import until
from tests.fakes.slack_rules import nodes
from tests.rig import SALES

FILES = {"sales.csv": SALES}
SHOPS = b"shop,revenue\n" + b"".join(b"Shop %c,%d\n" % (65 + n, 300 * n) for n in range(8))


async def test_slack_direct_messages_are_one_conversation(open_chat):
    async with open_room("slack", open_chat) as room:
        direct = {"channel": "D1", "mention": False}
        first = await room.fake.post("total revenue", files=FILES, **direct)
        await room.said(first, "*65*")
        await room.said(await room.fake.post("what about Tea?", **direct), "*35*")
        await room.fake.post("only South", thread=first, **direct)
        await room.said(first, "*25*")
        await room.press(first, "Pin")
        await room.said(first, "I pinned “only South”")


@pytest.mark.parametrize("refuses", [False, True])
async def test_slack_shows_a_status_in_place_of_a_running_trace_where_it_can(open_chat, model, refuses):
    async with open_room("slack", open_chat, openai_base_url=model.url) as room:
        slack = room.fake
        slack.fail("agents.sessions.setStatus", "not_allowed", times=refuses)

        async def once_shown(_):
            await until(lambda: slack.buttons(thread, "Stop") if refuses else slack.called("agents.sessions.setStatus"))
            return "Hello."

        model.script(once_shown)
        thread = await slack.post("think", channel="D1", mention=False)
        await room.said(thread, "Hello.")
        await until(lambda: refuses or slack.called("agents.sessions.setStatus")[-1]["status"] == "active")
        await until(lambda: len(room.texts(thread)) == 1)


async def test_slacks_own_stop_button_ends_the_turn_and_the_status(open_chat, model):
    async with open_room("slack", open_chat, openai_base_url=model.url) as room:
        slack = room.fake
        model.script(lambda _: asyncio.sleep(60, "Too late."))
        thread = await slack.post("think", channel="D1", mention=False)
        await until(lambda: slack.called("agents.sessions.setStatus"))
        stopped = {"channel": "D1", "thread_ts": thread, "user": "U1", "event_ts": slack.new_ts()}
        await slack.send_event({"type": "agent_session_stopped", **stopped})
        await room.said(thread, "Stopped, as asked.")
        await until(lambda: slack.called("agents.sessions.setStatus")[-1]["status"] == "active")


async def test_a_slack_app_from_the_old_manifest_sets_no_status(open_chat, model):
    def old(slack):
        slack.scopes.remove("assistant:write")

    async with open_room("slack", open_chat, old, openai_base_url=model.url) as room:
        model.script(lambda _: asyncio.sleep(0.5, "Hello."))
        await room.said(await room.fake.post("think", channel="D1", mention=False), "Hello.")
        assert room.fake.called("agents.sessions.setStatus") == []


async def test_a_slack_table_is_sortable_unless_the_workspace_refuses_that(open_chat):
    async with open_room("slack", open_chat) as room:
        thread = await room.post("total revenue by shop", {"shops.csv": SHOPS})
        await room.said(thread, "Source:")
        [table] = [node for node in nodes(room.fake.thread(thread)) if node.get("type") == "data_table"]
        assert table["rows"][1][1] == {"type": "raw_number", "value": 2100, "text": "2,100"}
        room.fake.lacks_blocks.add("data_table")
        await room.said(thread := await room.post("total revenue by shop"), "Source:")
        assert "table" in [node.get("type") for node in nodes(room.fake.thread(thread))]


@pytest.mark.parametrize(
    "last", ["| **Total** | 9 |", "| x | 1.234 |", "| x | 1,5 |", "| x | 2k |", "| x | – |", "| x | |"]
)
def test_a_table_that_would_sort_wrongly_is_not_sortable(last):
    rows = "| a | b |\n|---|---|\n" + "| x | 987 |\n" * 7
    [plain], [odd] = pieces_of(rows), pieces_of(rows + last)
    assert sortable(plain.block)["type"] == "data_table"
    assert sortable(odd.block)["type"] == "table"


async def test_discord_has_commands_for_pins_with_their_names_suggested(open_chat):
    async with open_room("discord", open_chat) as room:
        server = room.fake
        thread = await server.ask("total revenue", ("sales.csv", SALES))
        await room.said(thread, "65")
        assert server.thread_members == [(thread, PERSON["id"])]
        await server.command("pin", channel=thread, name="weekly")
        await room.said(thread, "I pinned")
        assert await server.complete("run", "pin", "WEE") == ["weekly"]
        assert await server.complete("run", "pin", "", channel=OTHER_CHANNEL) == []
        assert await server.complete("forget", "what", "l") == ["table sales", "pin weekly", "channel"]
        await server.command("schedule", pin="weekly", when="every Monday 09:00")
        await room.said(CHANNEL, "The first post is on")
        used = await server.command("run", pin="weekly", file=("sales.csv", SALES + b"East,Tea,5\n"))
        await room.said((await until(lambda: used.original))["id"], "70")


async def test_discord_reads_the_chain_of_replies_and_not_the_rest_of_the_channel(open_chat, model):
    async with open_room("discord", open_chat, openai_base_url=model.url) as room:
        server, talk = room.fake, {"author": COLLEAGUE, "mention": False}
        first = await server.post("The zebra earns 900", **talk)
        await server.post("Lunch is giraffe", **talk)
        second = await server.post("And the lion more", reply_to=server.posts[first], **talk)
        model.script("I cannot tell.", "Nor that.")
        thread = await server.post("is that so?", reply_to=server.posts[second])
        await room.said(thread, "I cannot tell.")
        await server.post("and the first?", channel=thread)
        await room.said(thread, "Nor that.")
    for request in model.requests:
        assert "'The zebra earns 900'\nPerson 1: 'And the lion more'\n</data>" in request["messages"][-1]["content"]


async def test_discords_context_menu_needs_no_message_content_intent(open_chat, model):
    def without_intent(server):
        server.content_intent = False

    async with open_room("discord", open_chat, without_intent, openai_base_url=model.url) as room:
        picked = await room.post("Revenue is 80", FILES, who="colleague", mention=False)
        model.script("It is not.")
        await room.said(await room.ask_about(picked), "It is not.")
    assert all(text in model.prompt() for text in ("'Revenue is 80'", "sales.csv"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("5 days", "100 days", "1 day"), [5, 100, 1]),
        (("1,200円", "900円", "5円"), [1200, 900, 5]),
        (("3 days", "2 weeks", "9 days"), None),
    ],
)
def test_numbers_with_a_unit_sort_as_numbers_or_not_at_all(cells, values):
    block = sortable(next(pieces_of("| n |\n|-|\n" + "".join(f"| {cell} |\n" for cell in cells * 3))).block)
    assert ([row[0]["value"] for row in block["rows"][1:4]] if block["type"] == "data_table" else None) == values
