"""Takes the measurements. Tools take turns within each round, so that a slow spell of the machine falls on all."""

import asyncio
import threading
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from benchmarks.peers.far_side import Model
from benchmarks.peers.script import FIRST, FOLLOW_UP, RESULT_MARK
from benchmarks.peers.tools import PEERS, Bench, Threadsheet, Tool, megabytes

OURS = "threadsheet"
_PAUSE = 0.25
"""Between questions, as people leave one. It lets a tool finish whatever it does after answering."""
_RAISED = {
    "THREADSHEET_MAX_UPLOAD_MB": "2000",
    "THREADSHEET_CELL_MEMORY_MB": "12000",
    "THREADSHEET_CELL_SECONDS": "120",
}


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
        tools: dict[str, Tool] = {name: await running.enter_async_context(bench.peer(name)) for name in PEERS}
        tools[OURS] = ours
        for tool in tools.values():
            await tool.ask(FIRST, file)
            await tool.ask(FOLLOW_UP)
        before = {name: megabytes(tools[name]) for name in PEERS}
        for _ in range(rounds):
            for name, tool in tools.items():
                samples.add(f"{size} first", name, await _paced(tool, FIRST, file))
                for _ in range(3):
                    samples.add(f"{size} follow-up", name, await _paced(tool, FOLLOW_UP))
        for name in PEERS:
            samples.add(f"{size} memory", name, (megabytes(tools[name]) - before[name]) / rounds)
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
        for name in PEERS:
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


async def growth(bench: Bench, samples: Samples, small: Path, files: dict[str, Path], rounds: int) -> None:
    """Memory is the peak during the turn, less what the bot held before it."""
    for _ in range(rounds):
        for size, file in files.items():
            async with bench.threadsheet(**_RAISED) as ours:
                await ours.ask(FIRST, small)
                samples.add(f"{size} raised", OURS, await _paced(ours, FIRST, file))
            # Looking at the memory slows a process down, so it has a run of its own.
            async with bench.threadsheet(**_RAISED) as ours:
                await ours.ask(FIRST, small)
                before, done = megabytes(ours), threading.Event()
                peak = asyncio.create_task(asyncio.to_thread(_peak, ours, done))
                try:
                    await ours.ask(FIRST, file)
                finally:
                    done.set()
                samples.add(f"{size} peak", OURS, await peak - before)


def _peak(tool: Tool, done: threading.Event) -> float:
    highest = 0.0
    while not done.wait(0.002):
        highest = max(highest, megabytes(tool))
    return highest


async def _paced(tool: Tool, question: str, file: Path | None = None) -> float:
    await asyncio.sleep(_PAUSE)
    return await tool.ask(question, file)
