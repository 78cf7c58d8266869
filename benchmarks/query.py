"""Times a million rows from a PostgreSQL on this machine: the drivers alone, and the bot's own path.

    python -m benchmarks.query [ROWS]

The contenders take turns, and each figure is the median of five rounds.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from adbc_driver_postgresql.dbapi import connect

from bot.messages import Author, Place, Question
from bot.runtime.services import open_services
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.querying import checked_query, fetch_query
from bot.sources.databases.results import write_parquet
from bot.sources.fetcher import Fetcher
from bot.tables.table import Query
from tests.fakes.databases import PASSWORD, PostgreSQL, running
from tests.rig import settings_for

ROUNDS, TARGET = 5, 1.5
ORDERS = """create table orders as select n::bigint as id, date '2024-01-01' + n % 700 as day,
    timestamptz '2024-01-01 00:00Z' + n * interval '53 seconds' as placed_at,
    (array['North', 'South', 'East', 'West'])[1 + n % 4] as region, 'customer ' || n::bigint * 7919 % 50021 as customer,
    1 + n % 9 as quantity, (n::bigint * 104729 % 100000 / 100.0)::numeric(10, 2) as total
    from generate_series(1, {rows}) as n"""
QUERY = Query(source="shop", sql="select * from orders")


async def measure(database: Any, folder: Path, rows: int) -> dict[str, float]:
    (folder / "sources.toml").write_text(f'[shop]\nurl = "{database.url}"\nchannels = ["finance"]\n')
    settings = settings_for(folder / "home", sources=folder / "sources.toml")
    async with open_services(settings) as services:

        def new_fetcher() -> Fetcher:
            """In a workspace of its own, so that no round finds the last one's table."""
            place = Place(platform="bench", workspace=str(time.time()), channel="finance", thread="t")
            question = Question(id="q", place=place, author=Author(id="me"), text="", asked_at=time.time())
            return Fetcher(services, services.channel(place.channel_key), question)

        async def by_adbc() -> None:
            with connect(database.url.replace("${TEST_PASSWORD}", quote(PASSWORD, safe=""))) as connection:
                (cursor := connection.cursor()).execute(QUERY.sql)
                assert cursor.fetch_arrow_table().num_rows == rows
                cursor.close()

        async def by_psycopg() -> None:
            assert len(database.run(QUERY.sql)) == rows

        async def to_a_file() -> None:
            source, checked = await checked_query(fetcher := new_fetcher(), QUERY)
            await with_connection(
                source, settings, lambda one: write_parquet(one.batches(checked.sql), fetcher.new_file(), settings, {})
            )

        async def to_a_table() -> None:
            assert (await fetch_query(new_fetcher(), QUERY, "orders", {})).rows == rows

        contenders: dict[str, Callable[[], Awaitable[None]]] = {
            "ADBC alone, the bot's driver": by_adbc,
            "psycopg alone": by_psycopg,
            "The bot: checked, fetched, typed and in a file": to_a_file,
            "The bot: also read in the jail, profiled and stored": to_a_table,
        }
        await to_a_table()
        times: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(ROUNDS):
            for name, run in contenders.items():
                started = time.perf_counter()
                await run()
                times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    os.environ["TEST_PASSWORD"] = PASSWORD
    with running(PostgreSQL()) as server, tempfile.TemporaryDirectory() as folder:
        database = server.new_database()
        database.run(ORDERS.format(rows=rows), "vacuum analyze orders", "checkpoint")
        medians = asyncio.run(measure(database, Path(folder), rows))
    driver = next(iter(medians.values()))
    print(f"{rows:,} rows of 7 columns, on {os.cpu_count()} cores. The target is {TARGET} times the driver.")
    for name, seconds in medians.items():
        print(f"{name:55}{seconds:6.2f} s{seconds / driver:6.2f} x")


if __name__ == "__main__":
    main()
