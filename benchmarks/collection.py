"""Adding an issue to a large collection, beside DuckDB alone.

    python -m benchmarks.collection [--rows 10000000]

The issue has 1% of the rows, half of them new. The bot's time runs from the upload to its card. DuckDB reads the same
file, and either upserts it into a database file with a primary key, or writes the merged rows to a new Parquet file,
which is what a table version that never changes takes.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import duckdb

from bot.runtime.services import open_services
from tests.rig import Chat, settings_for

_ROWS = """select i as id, date '2026-01-01' + (i % 300)::int as day, 'r' || i % 9 as region,
(i % 997 + {})::double as amount from range({}, {}) t(i)"""


async def measure(folder: Path, rows: int) -> None:
    first, second = folder / "log w1.parquet", folder / "log w2.csv"
    duckdb.sql(_ROWS.format(0.5, 0, rows)).write_parquet(str(first))
    duckdb.sql(_ROWS.format(1.5, rows - rows // 200, rows + rows // 200)).write_csv(str(second))
    times = {}
    async with open_services(settings_for(folder / "home")) as services:
        chat = Chat(services)
        await chat.ask("collect: df as history by id", {first.name: first.read_bytes()})
        started = time.perf_counter()
        card = await chat.ask("", {second.name: second.read_bytes()})
        times["Threadsheet"] = time.perf_counter() - started
        assert f"It has {rows + rows // 200:,} rows" in card.text, card.text
    with duckdb.connect(folder / "peer.db") as peer:
        peer.execute("create table history (id bigint primary key, day date, region text, amount double)")
        peer.execute("insert into history from read_parquet(?)", [str(first)]).execute("checkpoint")
    with duckdb.connect(folder / "peer.db") as peer:
        started = time.perf_counter()
        peer.execute("insert or replace into history from read_csv(?)", [str(second)]).execute("checkpoint")
        times["DuckDB, an upsert in place"] = time.perf_counter() - started
    started = time.perf_counter()
    old, new = duckdb.read_parquet(str(first)), duckdb.read_csv(str(second))
    old.join(new, "id", how="anti").union(new).write_parquet(str(folder / "merged.parquet"))
    times["DuckDB, a new Parquet file"] = time.perf_counter() - started
    for name, seconds in times.items():
        print(f"{name}: {seconds:.2f} s, and Threadsheet takes {times['Threadsheet'] / seconds:.2f} times that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), parser.parse_args().rows))


if __name__ == "__main__":
    main()
