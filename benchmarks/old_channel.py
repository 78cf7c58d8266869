"""A run, a check, an upload and a follow-up in an old channel, each beside the same in a new one.

    python -m benchmarks.old_channel [--rounds 15]

The old channel has a year of a link's hourly versions, each with its post, and 500 other tables. The turn, SQLite and
the sandbox are real, and the model and the link are loopback servers that reply at once. A figure is the median CPU
time of the bot's own process, which leaves out the jail. Exits with 1 if a ratio is above 1.3.
"""

import argparse
import asyncio
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from bot.channel.thread import all_turns, turn_records
from bot.messages import Answer, Check
from bot.pins.alerts import alert_records
from bot.runtime.services import open_services
from tests.fakes.google import FakeGoogle, fake_google
from tests.fakes.openai import FakeOpenAI, fake_openai, run
from tests.rig import EXAMPLE, Chat, settings_for

TABLES, HOURS, LIMIT = 500, 8760, 1.3
FILES = {"sales.csv": EXAMPLE.read_bytes()}
_numbers = itertools.count()


def payments() -> bytes:
    rows = (f"p{row}@example.com,{next(_numbers)}\n" for row in range(200))
    return ("email,amount\n" + "".join(rows)).encode()


async def prepare(chat: Chat, model: FakeOpenAI, google: FakeGoogle, *, is_hidden: bool) -> None:
    await chat.ask("", FILES, thread="upload")
    google.files["paid.csv"] = payments()
    await chat.ask(f"link: {google.url}/files/paid.csv")
    await chat.ask("hide: email" if is_hidden else "tables")
    model.script(run("int(paid.amount.sum())"), "Done.")
    for text in "Total?", "pin: paid", "alert: paid below 0":
        assert (await chat.ask(text)).status == "answered"


async def age(chat: Chat) -> None:
    """Fills the channel with copies of its real upload, fetch and run."""
    door = chat.channel.tables
    upload, fetch = await door.all()
    await chat.ask("run: paid", thread="run", is_scheduled=True)
    [post] = [turn for turn in await all_turns(chat.channel) if turn.question.is_scheduled]
    entries = []
    for number in range(1, TABLES):
        name = "report " + "".join(chr(97 + int(digit)) for digit in str(number))
        origin = upload.origin.model_copy(update={"id": f"F{number}", "file_name": f"{name}.csv", "at": number})
        issue = upload.issue and upload.issue.model_copy(update={"export": f"{name}/", "family": name})
        fields = {"id": f"upload-{number}", "name": name.replace(" ", "_"), "origin": origin, "issue": issue}
        entries += door.additions(upload.model_copy(update=fields))
    for number in range(2, HOURS):
        origin = fetch.origin.model_copy(update={"id": f"L{number}", "at": fetch.origin.at + number / 1e6})
        entries += door.additions(fetch.model_copy(update={"id": f"L{number}", "version": number, "origin": origin}))
        question = post.question.model_copy(update={"id": f"q{number}", "place": chat.place(f"hour-{number}")})
        past = post.model_copy(update={"question": question, "kept": {"df": f"L{number}"}})
        entries.append(turn_records(chat.channel, question.place).entry(question.id, past))
    await chat.channel.store.commit(entries)


def measures(model: FakeOpenAI, google: FakeGoogle) -> dict[str, Callable[[Chat], Awaitable[Answer]]]:
    async def hourly(chat: Chat, **fields: object) -> Answer:
        google.files["paid.csv"] = payments()
        return await chat.ask("run: paid", thread=str(next(_numbers)), is_scheduled=True, **fields)

    async def check(chat: Chat) -> Answer:
        [key] = await alert_records(chat.channel).all()
        return await hourly(chat, check=Check(alert=key))

    async def upload(chat: Chat) -> Answer:
        return await chat.ask(
            "", {"sales.csv": FILES["sales.csv"] + b"\n" * next(_numbers)}, thread=str(next(_numbers))
        )

    async def follow_up(chat: Chat) -> Answer:
        model.script(run("len(df)"), "Here it is.")
        return await chat.ask("And how many rows?", thread="upload")

    return {"A run": hourly, "A check": check, "An upload": upload, "A follow-up": follow_up}


async def measure(home: Path, rounds: int) -> float:
    """Returns the worst ratio."""
    ratios = []
    print("| | New channel, ms | Old channel, ms | Ratio |\n|---|---|---|---|")
    async with fake_openai() as model, fake_google() as google:
        settings = settings_for(home, openai_base_url=model.url, link_hosts=google.host)
        async with open_services(settings) as services:
            for is_hidden in False, True:
                chats = Chat(services), Chat(services)
                for chat in chats:
                    await prepare(chat, model, google, is_hidden=is_hidden)
                await age(chats[1])
                for name, act in measures(model, google).items():
                    times: tuple[list[float], ...] = [], []
                    for _, (chat, samples) in itertools.product(range(rounds), zip(chats, times, strict=True)):
                        started = time.process_time()
                        assert (await act(chat)).status == "answered"
                        samples.append(time.process_time() - started)
                    new, old = map(statistics.median, times)
                    ratios.append(old / new)
                    label = name + ", with a hidden column" * is_hidden
                    print(f"| {label} | {1000 * new:.1f} | {1000 * old:.1f} | {old / new:.2f} |", flush=True)
    return max(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(measure(Path(folder), parser.parse_args().rounds)) > LIMIT)


if __name__ == "__main__":
    main()
