"""Adding issues to a long collection, beside DuckDB alone.

    python -m benchmarks.collection [--rows 10000000] [--issues 5] [--scattered]

Each issue has 1% of the rows. Half are new, and half replace the newest rows, or with `--scattered` rows from all over
the collection. The bot's time runs from the upload to its card. DuckDB reads the same file, upserts it into a database
file with a primary key, and checkpoints that. The two take turns.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa

from bot.runtime.services import open_services
from tests.rig import Chat, settings_for

_ROWS = """select i as id, date '2026-01-01' + (i % 300)::int as day, 'r' || i % 9 as region,
(i % 997 + {})::double as amount from ({}) t(i)"""


def _total(pieces: Iterator[pa.Table]) -> float:
    return float(sum(piece["amount"].to_numpy().sum() for piece in pieces))


async def measure(folder: Path, rows: int, issues: int, *, scattered: bool) -> None:
    first, half, ratios = folder / "log w1.parquet", rows // 200, []
    duckdb.sql(_ROWS.format(0.5, f"from range({rows})")).write_parquet(str(first))
    with duckdb.connect(folder / "peer.db") as peer:
        peer.execute("create table history (id bigint primary key, day date, region text, amount double)")
        peer.execute("insert into history from read_parquet(?)", [str(first)]).execute("checkpoint")
    async with open_services(settings_for(folder / "home")) as services:
        chat = Chat(services)
        await chat.ask("collect: df as history by id", {first.name: first.read_bytes()})
        for number in range(2, issues + 2):
            known = f"range(0, {rows}, {rows // half})" if scattered else f"range({rows - half}, {rows})"
            ids, issue = f"from {known} union all from range({rows}, {rows + half})", folder / f"log w{number}.csv"
            duckdb.sql(_ROWS.format(number + 0.5, ids)).write_csv(str(issue))
            rows, started = rows + half, time.perf_counter()
            card = await chat.ask("", {issue.name: issue.read_bytes()}, thread=issue.name)
            own = time.perf_counter() - started
            assert f"It has {rows:,} rows" in card.text, card.text
            with duckdb.connect(folder / "peer.db") as peer:
                started = time.perf_counter()
                peer.execute("insert or replace into history from read_csv(?)", [str(issue)]).execute("checkpoint")
                bare = time.perf_counter() - started
                [(total,)] = peer.execute("select sum(amount) from history").fetchall()
            table = (await chat.channel.tables.current()).by_variable["history"]
            assert await chat.channel.tables.scan(table, _total, ["amount"]) == total
            ratios.append(own / bare)
            print(f"Threadsheet {own:.2f} s, DuckDB {bare:.2f} s: {ratios[-1]:.2f} times")
    print(f"The median is {statistics.median(ratios):.2f} times. The first card also loads the planner.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--issues", type=int, default=5)
    parser.add_argument("--scattered", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), options.rows, options.issues, scattered=options.scattered))


if __name__ == "__main__":
    main()
