"""A follow-up with one typo beside one with two good cells, after slow earlier cells.

    python -m benchmarks.typo [--seconds 60] [--rounds 9]

The turn, the store and the sandbox are real, and the model is a loopback server that replies at once.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from bot.runtime.services import open_services
from tests.fakes.openai import fake_openai, run
from tests.rig import SALES, Chat, settings_for

EARLIER_CELLS = 4
TOTAL = "df.revenue.sum()"
FIRST_CELLS = {"two good cells": "len(df)", "a typo": "df.revenu.sum()", "a syntax error": "df.revenue.sum("}


async def measure(home: Path, seconds: float, rounds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in FIRST_CELLS}
    async with fake_openai() as model, open_services(settings_for(home, openai_base_url=model.url)) as services:
        chat = Chat(services)
        await chat.ask("", {"sales.csv": SALES})
        for _ in range(EARLIER_CELLS):
            model.script(
                run(f"import time; time.sleep({seconds / EARLIER_CELLS}); df = df[df.region == 'North']"), "Ok."
            )
            await chat.ask("Keep the North.")
        for _ in range(rounds):
            for name, code in FIRST_CELLS.items():
                model.script(run(code), run(TOTAL), "It is 40.")
                started = time.perf_counter()
                answer = await chat.ask("Total?")
                times[name].append(time.perf_counter() - started)
                assert answer.steps[-1].output == "40"
    return {name: statistics.median(samples) for name, samples in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        medians = asyncio.run(measure(Path(folder), options.seconds, options.rounds))
    print("| Follow-up with | ms | Ratio |\n|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {1000 * median:.0f} | {median / medians['two good cells']:.2f} |")


if __name__ == "__main__":
    main()
