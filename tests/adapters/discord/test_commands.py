import asyncio

from adapters.discord import commands
from tests.fakes.discord_world import APPLICATION, CHANNEL, COLLEAGUE, MODERATOR
from tests.fakes.loopback import until
from tests.rig import SALES

FILE = ("sales.csv", SALES)
SYNC = f"PUT applications/{APPLICATION}/commands"


async def test_commands_are_registered_only_when_they_have_changed(server, bot):
    async with bot():
        await until(lambda: server.api.commands)
    names = {"ask", "help", "tables", "forget", "stop", "pin", "pins", "run", "schedule", "Ask about this"}
    assert {command["name"] for command in server.api.commands} == names
    async with bot():
        await server.said(await server.post("help"), "You can also say")
    assert server.api.calls.count(SYNC) == 1

    server.api.commands[0]["options"].pop()
    async with bot():
        await until(lambda: server.api.calls.count(SYNC) == 2)


async def test_a_refused_registration_does_not_stop_the_bot(server, bot):
    server.fail("applications/\\d+/commands", 403, 50001)
    async with bot():
        await server.said(await server.post("help"), "You can also say")
    assert server.api.calls.count(SYNC) == 1


async def test_a_registration_that_meets_an_outage_is_tried_again(server, bot, monkeypatch):
    monkeypatch.setattr(commands, "SYNC_PAUSE", 0)
    server.fail(SYNC, 503, times=2)
    async with bot():
        await until(lambda: server.api.commands)


async def test_tables_and_forget_answer_in_place(server, bot):
    async with bot():
        thread = await server.ask("", FILE)
        await server.said(thread, "3 rows")
        await server.command("tables")
        await server.said(CHANNEL, "`sales`")
        await server.command("forget", what="sales", author=COLLEAGUE)
        await server.said(CHANNEL, "Only the person who added")
        await server.command("forget", what="sales", author=MODERATOR)
        await server.said(CHANNEL, "I removed")
    assert list(server.threads) == [thread]


async def test_stop_ends_the_turn_in_a_thread_and_points_there_from_the_channel(server, bot, model):
    model.script(lambda _: asyncio.sleep(60))
    async with bot(openai_base_url=model.url):
        thread = await server.ask("think hard", FILE)
        await until(lambda: model.requests)
        await server.command("stop")
        assert (await server.said(CHANNEL, "Use /stop in the thread"))["flags"] & 64
        await until(lambda: thread in server.channels)
        await server.command("stop", channel=thread)
        await server.said(thread, "Stopped, as asked")


async def test_a_command_that_is_acknowledged_too_late_is_still_answered(server, bot):
    server.api.seconds_to_acknowledge = -1
    async with bot():
        await server.command("ask", question="total revenue", file=FILE)
        echo = await server.said(CHANNEL, "asked: total revenue")
        await server.said(echo["id"], "65")


async def test_a_long_question_is_echoed_in_part_and_asked_in_full(server, bot, model):
    question = "@everyone " + "*😀* " * 1400 + "the end"
    model.script("Fine.")
    async with bot(openai_base_url=model.url):
        await server.said(await server.ask(question, FILE), "Fine.")
    assert "the end" in model.prompt()


async def test_the_response_names_a_permission_without_which_no_answer_can_be_posted(server, bot):
    server.granted.view_channel = False
    async with bot():
        await server.ask("total revenue", FILE)
        await server.said(CHANNEL, "I need View Channel here")


async def test_commands_that_a_person_could_install_are_registered_again_for_servers_only(server, bot):
    async with bot():
        await until(lambda: server.api.commands)
    server.api.commands[0]["integration_types"] = [0, 1]
    async with bot():
        await until(lambda: server.api.calls.count(SYNC) == 2)
        await until(lambda: all(command["integration_types"] == [0] for command in server.api.commands))
