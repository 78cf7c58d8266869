"""A follow-up in an old channel beside one in a new channel, and `forget: table` as a channel grows.

    python -m benchmarks.old_channel [--rounds 41]

The old channel has 500 tables, 2,000 versions in all and 5,000 turns. The turn, SQLite and the sandbox are real, and
the model is a loopback server that replies at once. Exits with 1 if a follow-up takes over 1.5 times as long there.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bot.channel.thread import all_turns, turn_records
from bot.runtime.services import Services, open_services
from tests.fakes.openai import FakeOpenAI, fake_openai, run
from tests.rig import EXAMPLE, Chat, settings_for

TABLES, VERSIONS, TURNS = 500, 2000, 5000
LIMIT = 1.5
FILES = {"sales.csv": EXAMPLE.read_bytes()}


async def age(chat: Chat, share: float) -> None:
    """Fills the channel with copies of one real upload and turn. Each table has column names of its own.

    All the versions beyond the first of each table belong to `weekly`.
    """
    await chat.ask("total revenue by region", FILES, thread="seed")
    door, [turn] = chat.channel.tables, await all_turns(chat.channel)
    [table] = await door.all()
    tables, versions = int(TABLES * share), int(VERSIONS * share)
    ids, entries = [f"table-{number}" for number in range(versions)], []
    for number in range(1, versions):
        name, version = (f"report_{number}", 1) if number < tables - 1 else ("weekly", number - tables + 2)
        columns = tuple(column.model_copy(update={"name": f"{column.name} {name}"}) for column in table.columns)
        origin = table.origin.model_copy(update={"id": f"F{number}", "file_name": f"{name}.csv", "at": number})
        fields = {"id": ids[number], "name": name, "version": version, "columns": columns, "origin": origin}
        entries += door.additions(table.model_copy(update=fields))
    for number in range(1, int(TURNS * share)):
        question = turn.question.model_copy(update={"id": f"q{number}", "place": chat.place(f"t{number // 5}")})
        past = turn.model_copy(update={"question": question, "number": number, "kept": {"df": ids[number % len(ids)]}})
        entries.append(turn_records(chat.channel, question.place).entry(question.id, past))
    await chat.channel.store.commit(entries)


async def follow_ups(services: Services, model: FakeOpenAI, rounds: int) -> dict[str, float]:
    """The median seconds in each channel. The two take turns."""
    times: dict[str, list[float]] = {"new": [], "old": []}
    for number in range(rounds):
        for name, samples in times.items():
            chat, thread = Chat(services, name), f"{services.settings.has_model} {number // 10}"
            for _ in range(2 if number % 10 == 0 else 1):
                model.replies.clear()
                model.script(run("len(df)"), "Here it is.")
                started = time.perf_counter()
                answer = await chat.ask("average revenue by product", thread=thread)
                assert answer.steps[0].ok
            samples.append(time.perf_counter() - started)
    return {name: statistics.median(samples) for name, samples in times.items()}


async def measure(home: Path, rounds: int) -> float:
    """Returns the worse ratio."""
    ratios = []
    async with fake_openai() as model, open_services(settings_for(home)) as services:
        await Chat(services, "new").ask("", FILES)
        await age(Chat(services, "old"), 1)
        print("| A follow-up | New channel, ms | Old channel, ms | Ratio |\n|---|---|---|---|")
        async with open_services(settings_for(home, openai_base_url=model.url)) as with_model:
            for name, answering in ("With a model", with_model), ("With the planner", services):
                new, old = (await follow_ups(answering, model, rounds)).values()
                ratios.append(old / new)
                print(f"| {name} | {1000 * new:.1f} | {1000 * old:.1f} | {old / new:.2f} |", flush=True)

        print("\n| `forget: table`, share of the old channel | CPU s | For each version, ms |\n|---|---|---|")
        for share in 0.125, 0.25, 0.5, 1:
            chat = Chat(services, "old" if share == 1 else None)
            if share < 1:
                await age(chat, share)
            before, started = len(await chat.channel.tables.all()), time.process_time()
            await chat.ask("forget: table weekly")
            seconds, removed = time.process_time() - started, before - len(await chat.channel.tables.all())
            print(f"| {share:g}: {removed:,} versions | {seconds:.2f} | {1000 * seconds / removed:.2f} |", flush=True)
    return max(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=41)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(measure(Path(folder), parser.parse_args().rounds)) > LIMIT)


if __name__ == "__main__":
    main()
