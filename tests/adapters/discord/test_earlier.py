"""Data in an earlier post. The channel's older table totals 65, and the new data 12."""

import pytest

from tests.fakes.discord_world import CHANNEL, COLLEAGUE, OTHER_BOT
from tests.fakes.loopback import free_port
from tests.rig import SALES

NEW = {"new.csv": b"region,revenue\nNorth,5\nSouth,7\n"}
TOTAL = "total revenue"


async def upload(server):
    await server.said(thread := await server.post("", files={"sales.csv": SALES}), "3 rows")
    return thread


async def answer(server, thread):
    return (await server.said(thread, "Source:"))["content"]


async def test_a_reply_to_an_upload_reads_it_until_that_post_is_deleted(server, bot, left):
    server.content_intent = True
    async with bot():
        await upload(server)
        export = await server.post("", files=NEW, mention=False, author=OTHER_BOT)
        reply = await server.post(TOTAL, reply_to=server.posts[export])
        assert "**12**" in await answer(server, reply)
        await server.delete(export)
        await left("sales")
        assert "**65**" in await answer(server, await server.post(TOTAL))


async def test_a_reply_to_a_post_that_discord_hides_is_not_answered_from_another_table(server, bot):
    async with bot():
        await upload(server)
        hidden = server.posts[await server.post("", files=NEW, mention=False, author=COLLEAGUE)]
        refusal = await server.said(await server.post(TOTAL, reply_to=hidden), "Discord hides it from me")
        assert "65" not in refusal["content"]
        await server.said(await server.post("tables", reply_to=hidden), "`sales`")


async def test_a_reply_to_an_older_upload_answers_from_it_and_stores_nothing_twice(server, bot):
    async with bot():
        old = await upload(server)
        await server.said(await server.post("", files={"sales.csv": NEW["new.csv"]}), "2 rows")
        assert "**65**" in await answer(server, await server.post(TOTAL, reply_to=server.posts[old]))
        await server.said(await server.post("tables"), "2 rows, version 2")


@pytest.mark.parametrize("where", ["opening", "later"])
async def test_a_mention_in_a_thread_reads_the_file_above_it(server, bot, where):
    server.content_intent = True
    async with bot():
        thread = await upload(server)
        to_a_colleague = {"text": "<@2> for you", "files": NEW, "mention": False}
        if where == "opening":
            thread = await server.open_thread(under=await server.post(**to_a_colleague))
        else:
            await server.post(channel=thread, **to_a_colleague)
        await server.post(TOTAL, channel=thread)
        assert "**12**" in await answer(server, thread)


async def test_the_first_answer_in_a_thread_whose_posts_are_hidden_says_so(server, bot):
    async with bot():
        await upload(server)
        thread = await server.open_thread(under=await server.post("", files=NEW, mention=False))
        await server.post(TOTAL, channel=thread)
        assert "see the earlier posts of this thread" in await answer(server, thread)


async def test_files_whose_names_discord_strips_stay_apart(server, bot):
    async with bot():
        for name in "Продажи 2026.csv", "Расходы 2026.csv":
            await server.said(await server.post("", files={name: SALES}), "3 rows")
        await server.command("tables")
        assert "`расходы_2026`" in (await server.said(CHANNEL, "`продажи_2026`"))["content"]


async def test_the_proxy_of_the_environment_is_used(server, bot, monkeypatch):
    """The loopback Discord also answers as a proxy does. Nothing listens at the API's own address."""
    closed = f"http://127.0.0.1:{free_port()}/api/v10"
    monkeypatch.setattr(type(server), "environment", server.environment | {"DISCORD_API_URL": closed})
    monkeypatch.setenv("HTTP_PROXY", server.url)
    async with bot():
        await server.said(await server.post("help"), "help: all")
