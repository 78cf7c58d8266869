import asyncio

from tests.fakes.discord_rules import buttons_of
from tests.fakes.discord_world import CHANNEL, COLLEAGUE, OTHER_CHANNEL
from tests.fakes.loopback import until
from tests.fakes.openai import echo, run
from tests.rig import SALES

FILES = {"sales.csv": SALES}
EPHEMERAL = 64


def labelled(server, channel, label):
    found = (one for one in server.posted(channel) if label in [button["label"] for button in buttons_of(one)])
    return next(found, None)


async def test_after_a_restart_offers_are_asked_in_the_pressers_name(server, bot, model):
    """The second offer is too long for a button's id, so it comes from the store."""
    column = "revenue after returns and discounts in the currency of the head office"
    async with bot():
        threads = [
            await server.post("", files={f"{name[-7:]}.csv": SALES.replace(b"revenue", name.encode())})
            for name in ("revenue", column)
        ]
        cards = [await server.said(thread, "3 rows") for thread in threads]
    model.otherwise = lambda request: f"You asked: {request['messages'][-1]['content']}"
    async with bot(openai_base_url=model.url):
        for thread, card, action in zip(threads, cards, ("say", "offer"), strict=True):
            label = next(button["label"] for button in buttons_of(card) if button["custom_id"].startswith(action))
            await server.press(card, label, author=COLLEAGUE)
            await server.said(thread, f"**colleague** asked: {label[:40]}")
            await server.said(thread, "You asked:")
    assert column in model.requests[-1]["messages"][-1]["content"]


async def test_the_code_is_shown_to_the_presser_alone_and_only_in_its_channel(server, bot, model):
    model.script(run("df.revenue.sum()", "Add it up"), echo)
    async with bot(openai_base_url=model.url):
        thread = await server.post("total?", files=FILES)
        answer = await until(lambda: labelled(server, thread, "Show code"))
    async with bot():
        await server.press(answer, "Show code")
        shown = await server.said(thread, "```python\ndf.revenue.sum()\n```")
        await server.press(answer, "Show code", channel=OTHER_CHANNEL)
        await server.said(OTHER_CHANNEL, "no longer have this answer")
    assert "65" in shown["content"]
    assert shown["flags"] & EPHEMERAL


async def test_long_code_comes_in_several_messages_and_very_long_code_as_a_file(server, bot, model):
    codes = ["\n".join(f"value_{n} = {n}" for n in range(lines)) for lines in (200, 1000)]
    model.script(run(codes[0]), "Done.", run(codes[1]), "Done.")
    async with bot(openai_base_url=model.url):
        for words in "value_199 = 199", "The steps of this answer":
            thread = await server.post("go", files=FILES)
            await server.press(await until(lambda thread=thread: labelled(server, thread, "Show code")), "Show code")
            assert (shown := await server.said(thread, words))["flags"] & EPHEMERAL
    assert codes[1] in shown["files"][0].decode()


async def test_the_stop_button_ends_the_turn_and_goes_away(server, bot, model):
    model.script(lambda _: asyncio.sleep(60))
    async with bot(openai_base_url=model.url):
        thread = await server.post("think hard", files=FILES)
        await server.press(await until(lambda: labelled(server, thread, "Stop")), "Stop")
        await server.said(thread, "Stopped, as asked")
        await server.said(thread, "-# Stopped in")
    assert not labelled(server, thread, "Stop")


async def test_a_wipe_is_confirmed_by_a_button_although_its_answer_is_not_stored(server, bot):
    async with bot():
        await server.said(await server.post("", files=FILES), "3 rows")
        await server.command("forget", what="channel")
        await server.press(await server.said(CHANNEL, "cannot be undone"), "Remove everything")
        await server.said(CHANNEL, "I removed everything")
