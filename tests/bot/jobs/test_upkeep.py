import hashlib
import time

from bot.channel.audit import read_audit, record_change
from bot.jobs.upkeep import expire_bookkeeping
from bot.store.interface import Entry
from tests.bot.jobs.board import SALES_FILE, Gates, question, until_idle
from tests.fakes.loopback import until
from tests.fakes.openai import run

DAY = 86_400


async def kinds(store):
    return {name.partition("/")[0] for name in await store.collections("")}


async def test_the_audit_says_who_ran_and_removed_what_and_quotes_nothing(chat, model, board):
    code = "df[df.region == 'North'].revenue.sum()"
    model.script(run(code), "North made 40.")
    async with board.running(chat) as inbox:
        await board.ask(inbox, "What did North make?", files=(SALES_FILE,))
        [table] = await chat.services.channel("test:w:c").tables.all()
        await board.ask(inbox, "forget: table sales")
    await record_change(chat.services.store, "test:w:c", "retention", "removed a thread")
    asked, removed, expired = [record async for record in read_audit(chat.services.store)]
    assert asked.who == "U1"
    assert asked.action == "question"
    assert asked.channel == "c"
    assert asked.status == "answered"
    assert asked.tokens == 220
    [ran] = asked.ran
    assert ran.tool == "python_repl"
    assert ran.tables == (table.id,)
    assert ran.sha256 == hashlib.sha256(code.encode()).hexdigest()
    assert "sales.csv" in asked.sources[0]
    assert "North" not in asked.model_dump_json()
    assert removed.who == "U1"
    assert removed.action == "forget"
    assert "sales" in removed.changes[0]
    assert expired.who == "retention"
    assert expired.channel == "c"
    assert expired.changes == ("removed a thread",)


async def test_each_kind_of_bookkeeping_expires_in_its_time(open_chat, model, board):
    Gates(model)
    chat = await open_chat(openai_base_url=model.url, tokens_per_day=1000, audit_days=10)
    store, now = chat.services.store, time.time()
    async with board.running(chat) as inbox:
        await board.ask(inbox, "say hello")
        await board.ask(inbox, "stop")
        await until_idle(store)
    await store.commit([Entry("receipts/test:w:c:t/gone", "answer", "posted")])
    left = []
    for days in 0, 2, 4, 12:
        await expire_bookkeeping(store, chat.services.settings, now + days * DAY)
        left.append(await kinds(store) & {"rates", "spent", "seen", "stops", "audit", "receipts", "lease"})
    assert left == [{"rates", "spent", "seen", "stops", "audit"}, {"seen", "stops", "audit"}, {"audit"}, set()]


async def test_a_worker_runs_retention_and_due_schedules_whose_posts_take_follow_ups(open_chat, board, monkeypatch):
    chat = await open_chat(retention_days=1)
    old = question("", files=(SALES_FILE,), asked_at=time.time() - 2 * DAY, channel="old")
    async with board.running(await open_chat()) as inbox:
        await inbox.accept(old)
        await board.ask(inbox, "total revenue", files=(SALES_FILE,))
        await board.ask(inbox, "pin: sum")
        assert (await board.ask(inbox, "schedule: sum every day at 9:00")).status == "answered"
        await until_idle(chat.services.store)
    today = time.time
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: today() + DAY)
        async with board.running(await open_chat()) as inbox:
            [answer] = await until(lambda: [answer for asked, answer in board.posts if asked.is_scheduled])
            await until_idle(chat.services.store)
            assert list(await inbox.askers(question("", thread="under the post").place)) == ["U1"]
            follow_up = await board.ask(inbox, "and by region?", thread="under the post")
    assert "65" in answer.text
    assert "the total revenue by region" in follow_up.text
    files = chat.services.channel(old.place.channel_key).files
    [path, *_] = [await files.path(digest) for digest in await files.digests()]
    async with board.running(chat):
        await until(lambda: not path.exists())
