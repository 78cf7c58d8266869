"""Takes the measurements. Tools take turns within each round, so that a slow spell of the machine falls on all."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from benchmarks.peers.far_side import Model
from benchmarks.peers.script import FIRST, FOLLOW_UP, IN_SQL, RESULT_MARK
from benchmarks.peers.tools import Bench, Threadsheet, Tool, megabytes

OURS = "threadsheet"
_PAUSE = 0.25
"""Between questions, as people leave one. It lets a tool finish whatever it does after answering."""


class Samples:
    def __init__(self) -> None:
        self._values: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, measure: str, tool: str, value: float) -> None:
        self._values[measure, tool].append(value)

    def medians(self) -> dict[tuple[str, str], float]:
        return {key: median(values) for key, values in self._values.items()}


async def conversations(bench: Bench, samples: Samples, size: str, file: Path, rounds: int) -> None:
    async with AsyncExitStack() as running:
        ours = await running.enter_async_context(bench.threadsheet())
        tools: dict[str, Tool] = {name: await running.enter_async_context(bench.peer(name)) for name in bench.peers}
        tools[OURS] = ours
        for tool in tools.values():
            await tool.ask(FIRST, file)
            await tool.ask(FOLLOW_UP)
        before = {name: megabytes(tools[name]) for name in bench.peers}
        for _ in range(rounds):
            for name, tool in tools.items():
                samples.add(f"{size} first", name, await _paced(tool, FIRST, file))
                for _ in range(3):
                    samples.add(f"{size} follow-up", name, await _paced(tool, FOLLOW_UP))
        for name in bench.peers:
            samples.add(f"{size} memory", name, (megabytes(tools[name]) - before[name]) / rounds)
        await ours.ask(IN_SQL)
        for _ in range(3 * rounds):
            samples.add(f"{size} sql", OURS, await _paced(ours, IN_SQL))
        await _further_threads(ours, samples, size, rounds)


async def _further_threads(ours: Threadsheet, samples: Samples, size: str, rounds: int) -> None:
    before = megabytes(ours)
    for _ in range(2 * rounds):
        await asyncio.sleep(_PAUSE)
        samples.add(f"{size} new thread", OURS, await ours.ask(FIRST, new_thread=True))
    await asyncio.sleep(_PAUSE)
    samples.add(f"{size} memory", OURS, (megabytes(ours) - before) / (2 * rounds))


async def cold_starts(bench: Bench, samples: Samples, file: Path, rounds: int) -> None:
    for number in range(rounds):
        for name in bench.peers:
            samples.add("cold", name, await bench.cold_peer(name, file))
        asking = ("ask", file, "-q", FIRST, "--channel", f"cold{number}")
        samples.add("cold", OURS, await bench.command(*asking, expect=RESULT_MARK))
        samples.add("help", OURS, await bench.command("--help", expect="Usage"))


async def long_threads(bench: Bench, model: Model, samples: Samples, file: Path, rounds: int) -> None:
    async with bench.threadsheet() as ours:
        for _ in range(rounds):
            await ours.ask(FIRST, file)
            for number in range(2, 51):
                timed = number in (2, 50)
                seconds = await (_paced(ours, FOLLOW_UP) if timed else ours.ask(FOLLOW_UP))
                if timed or number == 25:
                    samples.add(f"question {number}", OURS, seconds)
                    samples.add(f"prompt {number}", OURS, model.prompt_characters)


async def beside_a_bare_reader(
    bench: Bench, samples: Samples, size: str, files: tuple[Path, Path], rounds: int
) -> None:
    """At the default limits. Memory is the peak of all the bot's processes. The two must agree on a total."""
    small, file = files
    for _ in range(rounds):
        command = [sys.executable, "-m", "benchmarks.peers.bare", file]
        bare = json.loads(await asyncio.to_thread(subprocess.check_output, command))
        for measure in bare.keys() - {"total"}:
            samples.add(f"{size} {measure}", "bare", bare[measure])
        async with bench.threadsheet() as ours:
            await ours.ask(FIRST, small)
            done = threading.Event()
            peak = asyncio.create_task(asyncio.to_thread(_peak, ours, done))
            try:
                samples.add(f"{size} first", OURS, await _paced(ours, FIRST, file))
            finally:
                done.set()
            samples.add(f"{size} peak", OURS, await peak)
            for _ in range(3):
                samples.add(f"{size} follow-up", OURS, await _paced(ours, FOLLOW_UP))
        total = float(re.findall(rf"{RESULT_MARK} +([\d.]+)", bench.slack.last_answer)[0])
        if abs(total - bare["total"]) > 0.005:
            raise RuntimeError(f"The totals differ: {total} here, and {bare['total']} from the bare reader.")


def _peak(tool: Tool, done: threading.Event) -> float:
    highest = 0.0
    while not done.wait(0.5):
        highest = max(highest, megabytes(tool))
    return highest


async def _paced(tool: Tool, question: str, file: Path | None = None) -> float:
    await asyncio.sleep(_PAUSE)
    return await tool.ask(question, file)
