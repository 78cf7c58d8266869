"""Load: many threads of dependent questions through `serve --no-worker`, Redis and one worker, then two.

    python -m benchmarks.load [--questions 2000] [--threads 200] [--workers 1 2]

The processes, Redis, the Slack client, the agent and the sandbox are real. Slack and the model are loopback servers
that reply at once, so the figures are the bot's own cost. Exits with 1 if an answer is lost, doubled, wrong or out of
order, or if memory is not flat.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.fakes.openai import fake_openai
from tests.fakes.redis import DURABLE, RedisServer
from tests.fakes.slack import FakeSlack, fake_slack
from tests.processes import Process, counts, keep_count, processes
from tests.rig import SALES

CHANNELS = 10
FLAT = 1.1
"""The most that the last quarter's memory may be, as a multiple of the second quarter's. The first is warm-up."""
STALLED_SECONDS = 120

Counts = dict[str, list[str]]


@dataclass(frozen=True)
class Sample:
    answered: int
    bot_mb: float
    """Resident memory of `serve` and the workers."""
    sandboxes_mb: float
    """Proportional memory of everything that they have started."""


@dataclass(frozen=True)
class Outcome:
    workers: int
    seconds: float
    right: Counts
    posted: Counts
    samples: list[Sample]

    @property
    def questions(self) -> int:
        return total(self.right)

    @property
    def lost(self) -> int:
        return sum(len(set(right) - set(self.posted.get(thread, ()))) for thread, right in self.right.items())

    @property
    def doubled(self) -> int:
        return sum(len(posted) - len(set(posted)) for posted in self.posted.values())

    @property
    def bad_threads(self) -> int:
        return sum(self.posted.get(thread) != right for thread, right in self.right.items())

    def memory(self, kind: str) -> tuple[float, float]:
        """The medians of the second and the last quarter of the answers."""

        def median(start: float, end: float) -> float:
            within = [one for one in self.samples if start <= one.answered / self.questions <= end] or self.samples
            return statistics.median(getattr(one, kind) for one in within)

        return median(0.25, 0.5), median(0.75, 1)

    @property
    def faults(self) -> list[str]:
        early, late = self.memory("bot_mb")
        checks = {"some threads are not as they should be": self.bad_threads, "memory grew": late > FLAT * early}
        return [f"With {self.workers} workers, {fault}." for fault, is_found in checks.items() if is_found]


def total(by_thread: Counts) -> int:
    return sum(map(len, by_thread.values()))


async def ask_all(slack: FakeSlack, questions: int, threads: int) -> Counts:
    """Asks as fast as Slack's events are acknowledged, round after round, so that a backlog builds up."""

    async def ask_in(channel: int) -> Counts:
        right: Counts = {}
        opened: dict[int, str] = {}
        for index in range(questions):
            turn, number = divmod(index, threads)
            if number % CHANNELS == channel:
                text = "add one" if turn else f"start at {1000 * number}"
                posted = await slack.post(text, thread=opened.get(number), channel=f"C{channel}", user=f"U{number}")
                right.setdefault(opened.setdefault(number, posted), []).append(str(1000 * number + 3 + turn))
        return right

    parts = await asyncio.gather(*map(ask_in, range(CHANNELS)))
    return {thread: right for part in parts for thread, right in part.items()}


def sample(answered: int, bots: list[Process]) -> Sample:
    parents = [psutil.Process(bot.popen.pid) for bot in bots]
    sandboxes = 0
    for child in (child for parent in parents for child in parent.children(recursive=True)):
        with suppress(psutil.Error):
            sandboxes += child.memory_full_info().pss
    return Sample(answered, sum(parent.memory_info().rss for parent in parents) / 2**20, sandboxes / 2**20)


async def watch(slack: FakeSlack, bots: list[Process], questions: int) -> list[Sample]:
    """Returns when everything is answered, or nothing has been for a long time. Samples every twentieth part."""
    samples: list[Sample] = []
    answered, moved_at = 0, time.monotonic()
    while answered < questions and time.monotonic() < moved_at + STALLED_SECONDS:
        await asyncio.sleep(0.1)
        if (now := total(counts(slack))) > answered:
            answered, moved_at = now, time.monotonic()
        if answered >= len(samples) * questions / 20:
            samples.append(await asyncio.to_thread(sample, answered, bots))
    return samples


async def measure(folder: Path, workers: int, questions: int, threads: int) -> Outcome:
    async with fake_slack() as slack, fake_openai() as model:
        model.otherwise, model.requests = keep_count, deque(maxlen=1)
        environment = slack.environment | {"OPENAI_BASE_URL": model.url, "THREADSHEET_QUESTIONS_PER_MINUTE": "0"}
        with RedisServer(folder, *DURABLE) as redis, processes(folder, environment | {"REDIS_URL": redis.url}) as start:
            bots = [start("serve", "--no-worker"), *(start("worker") for _ in range(workers))]
            await asyncio.gather(*(bot.ready() for bot in bots))
            for channel in range(CHANNELS):
                card = await slack.post("", files={"sales.csv": SALES}, channel=f"C{channel}", mention=False)
                await slack.said(card, "3 rows")
            started = time.monotonic()
            right, samples = await asyncio.gather(ask_all(slack, questions, threads), watch(slack, bots, questions))
            seconds = time.monotonic() - started
            # A doubled answer would come after the last one that was expected.
            while await bots[0].metric("threadsheet_waiting_threads") and total(counts(slack)) >= questions:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        return Outcome(workers, seconds, right, counts(slack), samples)


def report(outcomes: list[Outcome], threads: int) -> None:
    print(f"{outcomes[0].questions:,} questions over {threads} threads, on {os.cpu_count()} cores\n")
    print("| Workers | Answers a second | Ratio | Lost | Doubled | Bad threads | Bot, MB | Sandboxes, MB |")
    print("|---" * 8 + "|")
    for one in outcomes:
        speed = [f"{total(one.posted) / one.seconds:.1f}", f"{outcomes[0].seconds / one.seconds:.2f}"]
        memory = ["{:.0f} to {:.0f}".format(*one.memory(kind)) for kind in ("bot_mb", "sandboxes_mb")]
        print("|", " | ".join(map(str, [one.workers, *speed, one.lost, one.doubled, one.bad_threads, *memory])), "|")
    print("\nMemory is the median of the second quarter of the run, then of the last.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=200)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    outcomes = []
    for workers in options.workers:
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(asyncio.run(measure(Path(folder), workers, options.questions, options.threads)))
    report(outcomes, options.threads)
    sys.exit("\n".join(fault for outcome in outcomes for fault in outcome.faults) or 0)


if __name__ == "__main__":
    main()
