"""Records a fixture: one team's stored data, made by the code of the checkout in which it runs.

python -m tests.stored.record tests/stored/format-N-whole
"""

import asyncio
import gzip
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bot.channel.feedback import record_feedback
from bot.channel.thread import Thread
from bot.runtime.services import open_services
from tests.adapters.rooms import _PLATFORMS
from tests.documents import entries, statement
from tests.fakes.databases import sqlite_database
from tests.fakes.google import fake_google
from tests.fakes.openai import call, fake_openai, run
from tests.live import HOUR, Ticks
from tests.rig import Chat, settings_for

STAFF = "name,email,team,salary,bonus\nAnna Müller,anna@example.com,Ops,100,$1\n" + "".join(
    f"Person {letter}son,{letter}@example.com,Sales,{salary},$2\n"
    for letter, salary in zip("abcde", (200, 300, 400, 500, "secret"), strict=True)
)
PAID = b"status,amount\nok,10\nok,20\nfailed,30\nok,40\nfailed,50\nok,oops\n"
GUIDE = b"# Handbook\n\nA failed payment is one that the bank turned down. We count it in the month of the attempt.\n"
LARGE_ROWS, MEMORY_MB = 300_000, 448


async def talk(chat, model, google):
    async def ask(text, *replies, files=None, thread):
        model.script(*replies)
        answer = await chat.ask(text, files, thread=thread)
        assert answer.status == "answered", answer.text

    await ask("", files={"handbook.md": GUIDE}, thread="guide")
    await ask("", files={"march.pdf": statement(entries(12))}, thread="document")

    large = "region,units,code\n" + f"North,1,{'x' * 900}\nSouth,2,{'y' * 900}\n" * (LARGE_ROWS // 2)
    await ask("", files={"big.csv.gz": gzip.compress(large.encode(), mtime=0)}, thread="large")

    notes = b"id,comment\n1,The parcel came very late\n2,The parcel came in good time\n"
    label = call("label_rows", table="df", column="comment", labels=["Bad", "Good"], name="moods")
    await ask("Moods?", label, "1: Bad\n2: Good", "Labelled.", files={"survey.csv": notes}, thread="labels")

    copy = run("crew = df[['team', 'name']].rename(columns={'name': 'who'})"), call("save_table", variable="crew")
    await ask("Keep the crew", *copy, "Saved.", files={"staff.csv": STAFF.encode("cp1252")}, thread="saved")
    await ask("Anna's pay?", run("df[df.name == 'Anna Müller'].salary.sum()"), "Done.", thread="anna")
    await ask("pin: anna", thread="anna")
    await ask("hide: name, salary", thread="hiding")

    query = call("query_source", source="shop", sql="select sum(total) as total from orders", name="takings")
    await ask("Takings?", query, "Done.", thread="query")
    await ask("pin: takings", thread="query")
    await ask("alert: takings above 40", thread="query")

    google.files["paid.csv"] = PAID
    await ask(f"link: {google.url}/files/paid.csv", thread="link")
    await ask("How much failed?", run("df[df.status == 'failed'].amount.sum()"), "It is 80.", thread="link")
    for text in "pin: failed", "schedule: failed every hour", "alert: failed above 500":
        await ask(text, thread="link")
    await ask("Run it weekly", call("propose", command="schedule: takings every Monday 09:00"), "Press it.", thread="p")
    answered = (await Thread.load(chat.channel, chat.place("link"))).turns[1].question
    await record_feedback(chat.channel, answered.place, answered.id, "U2", is_good=False)
    assert await Ticks(chat).asked(HOUR)


def week(number):
    return {f"orders_2026-W{number:02}.csv": f"id,amount\n{number},{100 * number}\n{number + 1},10\n".encode()}


async def grow(chat):
    """In a channel of its own, since format 2 has no collections."""
    await chat.ask("collect: df as history by id", week(1))
    await chat.ask("", week(2))
    for text in "total amount in history", "pin: total", "alert: total changes by 50%":
        assert (await chat.ask(text, thread="total")).status == "answered"


async def leave_waiting(name, services_with):
    """Posts a question on a platform, with no worker to answer it."""
    serve, room_of, connect, listen = _PLATFORMS[name]
    async with serve() as fake, services_with(**fake.environment) as services:
        room, before = room_of(fake), await services.store.items("waiting")
        inbox = Ticks(Chat(services))._inbox
        async with connect(services.settings) as platform, listen(platform, inbox, services):
            await room.post("help")
            deadline = time.monotonic() + 30
            while await services.store.items("waiting") == before:
                assert time.monotonic() < deadline
                await asyncio.sleep(0.01)


async def record(scratch, target):
    shop = sqlite_database(scratch / "shop.db")
    shop.run("create table orders (id integer, total real)", "insert into orders values (1, 10.25), (2, 30.5)")
    (scratch / "sources.toml").write_text(f'[shop]\nurl = "{shop.url}"\nchannels = ["team"]\n')
    async with fake_openai() as model, fake_google() as google:
        values = {"openai_base_url": model.url, "link_hosts": google.host, "google_url": google.url}
        values |= {"sources": scratch / "sources.toml", "cell_memory_mb": MEMORY_MB, "embeddings": "off"}

        def services_with(**more):
            return open_services(settings_for(scratch / "home", **values, **more))

        async with services_with() as services:
            await talk(Chat(services, "team"), model, google)
        async with open_services(settings_for(scratch / "home")) as services:
            await grow(Chat(services, "weekly"))
        for name in _PLATFORMS:
            await leave_waiting(name, services_with)
    shutil.copytree(scratch / "home" / "files", target / "files")
    with closing(sqlite3.connect(scratch / "home" / "threadsheet.db")) as db:
        (target / "threadsheet.sql").write_text("".join(f"{line}\n" for line in db.iterdump()), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(record(Path(folder), Path(sys.argv[1])))
