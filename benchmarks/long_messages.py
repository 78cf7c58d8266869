"""How long an awkward message of 40,000 characters holds the event loop, with a model and without.

    python -m benchmarks.long_messages [--shapes 200] [--seed 0]

Each goes from a loopback Slack through the whole bot, in this process, and the model replies with the same text. A
hold is the CPU time that the process uses between two turns of the loop, so it counts a thread that keeps the GIL.
Exits with 1 if any is above 0.2 s.
"""

import argparse
import asyncio
import html
import sys
import tempfile
import time
from collections.abc import Coroutine
from pathlib import Path

from adapters.cli.serving import running_bot
from benchmarks.awkward_text import Shape, shapes
from bot.channel.audit import AUDIT
from bot.jobs.lanes import WAITING
from bot.store.opening import open_store
from tests.fakes.openai import fake_openai
from tests.fakes.slack import fake_slack
from tests.rig import SALES, settings_for

LENGTH, LIMIT = 40_000, 0.2


async def measure(home: Path, tried: list[Shape], *, has_model: bool) -> list[tuple[float, Shape]]:
    async with fake_slack() as slack, fake_openai() as model:
        endpoint = {"openai_base_url": model.url} if has_model else {}
        settings = settings_for(home, questions_per_minute=0, **slack.environment, **endpoint)
        store = await open_store(settings)

        async def say(text: str, **more: object) -> None:
            model.otherwise = text or "Nothing."
            await slack.post(html.escape(text, quote=False), **more)
            while await store.items(WAITING):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            slack.messages.clear()
            slack.calls.clear()

        async with running_bot(settings):
            await say("total revenue", files={"sales.csv": SALES})
            holds = [(await longest_hold(say(shape.text(LENGTH))), shape) for shape in tried]
        turns = sum([len(await store.items(day)) for day in await store.collections(AUDIT)])
        await store.close()
    assert turns == 1 + len(tried)
    return holds


async def longest_hold(work: Coroutine[None, None, None]) -> float:
    task, longest = asyncio.create_task(work), 0.0
    while not task.done():
        before = time.process_time()
        await asyncio.sleep(0.002)
        longest = max(longest, time.process_time() - before)
    await task
    return longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    worst = 0.0
    for name, has_model in ("no model", False), ("a model", True):
        with tempfile.TemporaryDirectory() as folder:
            holds = asyncio.run(measure(Path(folder), shapes(options.shapes, options.seed), has_model=has_model))
        holds.sort(key=lambda hold: -hold[0])
        print(f"With {name}, the longest holds in {len(holds)} messages, in CPU seconds:")
        print("\n".join(f"  {seconds:.3f}  {shape}" for seconds, shape in holds[:5]), flush=True)
        worst = max(worst, holds[0][0])
    sys.exit(worst > LIMIT)


if __name__ == "__main__":
    main()
