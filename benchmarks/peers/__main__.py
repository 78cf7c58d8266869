import argparse
import asyncio
import os
import platform
import sys
import tempfile
from collections.abc import Awaitable
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.peers import measuring, report
from benchmarks.peers.far_side import far_side
from benchmarks.peers.tables import write_gzipped_orders, write_orders, write_workbook
from benchmarks.peers.tools import PEERS, Bench

PARTS = ("small", "large", "cold", "long", "huge", "workbook")


async def measure(parts: list[str], peers: list[str], rounds: int, environments: Path, scratch: Path) -> report.Figures:
    samples = measuring.Samples()
    small, large = write_orders(scratch, 964), write_orders(scratch, 1_000_000)
    async with far_side() as (model, slack):
        bench = Bench(scratch, environments, slack, peers)
        for peer in peers if {"small", "large", "cold"} & set(parts) else ():
            bench.install(peer)

        def beside_bare(size: str, file: Path) -> Awaitable[None]:
            return measuring.beside_a_bare_reader(bench, samples, size, (small, file), min(rounds, 2))

        runs = {
            "small": lambda: measuring.conversations(bench, samples, "small", small, rounds),
            "large": lambda: measuring.conversations(bench, samples, "large", large, rounds),
            "cold": lambda: measuring.cold_starts(bench, samples, small, rounds),
            "long": lambda: measuring.long_threads(bench, model, samples, small, rounds),
            "huge": lambda: beside_bare("huge", write_gzipped_orders(scratch, 50_000_000)),
            "workbook": lambda: beside_bare("workbook", write_workbook(scratch, 1_000_000)),
        }
        for part in parts:
            print(f"Measuring: {part}", file=sys.stderr)
            await runs[part]()
    return samples.medians()


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers", description="Times Threadsheet beside its peers."
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--plot", type=Path, help="a PNG to write; needs every peer, and small, large and cold")
    parser.add_argument("--environments", type=Path, default=user_cache_path("threadsheet-peers"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = options.environments.resolve(), Path(scratch)
        figures = asyncio.run(measure(options.only, options.peers, options.rounds, *folders))
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    sections = report.targets_table(figures), report.figures_table(figures), report.prompt_sizes(figures)
    print(*sections, report.bare_times(figures), f"Medians of {options.rounds} rounds on {machine}.", sep="\n\n")
    if options.plot:
        report.plot(figures, options.plot)


main()
