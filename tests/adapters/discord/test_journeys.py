import os
import signal

from adapters.cli.serving import running_bot
from bot.sandbox.processes import Process
from tests.adapters.journeys import both_brains, every_journey
from tests.fakes.discord_rules import buttons_of
from tests.fakes.discord_world import CHANNEL, DM, OTHER_CHANNEL
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import PNG, SALES, settings_for

FILE = ("sales.csv", SALES)


@every_journey
@both_brains
async def test_ask_answer_follow_up_and_chart(server, bot, model, journey, brain):
    async with bot(**journey.settings(brain, model)):
        thread = await server.ask(journey.questions[0], journey.file)
        assert "Source:" in (await server.said(thread, journey.answers[0]))["content"]
        await server.post(journey.questions[1], channel=thread)
        await server.said(thread, journey.answers[1])
        await server.post(journey.questions[2], channel=thread)
        [chart] = await until(lambda: [message for message in server.posted(thread) if message["files"]])
    assert chart["files"][0].startswith(PNG)
    assert chart["attachments"][0]["description"]
    assert sum("To follow up, mention me" in message["content"] for message in server.posted(thread)) == 1
    assert not server.gateway.intents.message_content


async def test_an_upload_with_no_text_gets_a_card_in_a_thread_named_after_it(server, tmp_path):
    async with running_bot(settings_for(tmp_path, **server.environment)):
        thread = await server.post("", files={"sales.csv": SALES})
        card = await server.said(thread, "3 rows and 3 columns")
    assert "North   Coffee        30" in card["content"]
    assert len(buttons_of(card)) == 3
    assert server.threads[thread]["name"] == "sales.csv"


async def test_an_answer_arrives_sixteen_minutes_after_the_command(server, bot):
    async with bot(with_worker=False):
        thread = await server.ask("total revenue", FILE)
        await until(lambda: f"POST channels/{CHANNEL}/typing" in server.api.calls)
    server.skipped = 16 * 60
    async with bot():
        await server.said(thread, "65")
    assert server.posts[thread]["content"] == "**person** asked: total revenue\n-# sales.csv"


async def test_a_twelve_step_trace_is_one_message_that_ends_as_a_summary(server, bot, model):
    async def once_eleven_are_shown(request):
        await server.said(thread, "11. Step 11")
        return run("df.revenue.sum()", "Step 12")

    model.script(*(run(f"x = {n}", f"Step {n}") for n in range(1, 12)), once_eleven_are_shown, echo)
    async with bot(openai_base_url=model.url, max_steps=13):
        thread = await server.post("total revenue?", files=dict([FILE]))
        await server.said(thread, "Done in")
    trace, answer = server.posted(thread)
    assert [f"{n}. Step {n}" for n in range(1, 13)] == trace["content"].split("\n-# ")[1:]
    assert buttons_of(trace) == []
    assert answer["content"].startswith("65")
    assert server.api.overruns == 0


async def test_commands_are_served_while_a_file_is_parsed_and_a_cell_runs(server, bot, model, monkeypatch):
    """The parser is frozen and the cell never ends, so a command that waited for either would never be answered."""
    working, call = [], Process.call

    async def watched_call(process, *arguments):
        await until(lambda: process.pid)
        if not working:
            os.kill(process.pid, signal.SIGSTOP)
        working.append(process)
        return await call(process, *arguments)

    monkeypatch.setattr(Process, "call", watched_call)
    large = b"id,name,amount\n" + b"".join(b"%d,name %d,%d.5\n" % (n, n, n) for n in range(200_000))
    model.script(run("import time\nwhile True: time.sleep(1)", "Wait"))
    async with bot(openai_base_url=model.url, cell_seconds=150):
        thread = await server.ask("wait", ("large.csv", large))
        await server.said(thread, "Reading large.csv…")
        await until(lambda: working)
        await server.command("help", channel=OTHER_CHANNEL)
        await server.said(OTHER_CHANNEL, "help: all")
        assert not model.requests

        os.kill(working[0].pid, signal.SIGCONT)
        await server.said(thread, "Wait…")
        await server.command("help", channel=DM)
        await server.said(DM, "help: all")
        await server.post("stop", channel=thread)
        await server.said(thread, "Stopped, as asked")
    assert len(model.requests) == 1
