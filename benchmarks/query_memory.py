"""Measures how much the bot's process grows while it refuses a query of 1 GB under a limit of 50 MB.

    python -m benchmarks.query_memory

Each database gets a fresh process.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from bot.blob import Blob
from bot.errors import Refused
from bot.sources.databases.catalog import Source
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.results import write_parquet
from tests.fakes.databases import PASSWORD, MariaDB, PostgreSQL, duckdb_database, running, sqlite_database
from tests.rig import settings_for

QUERY = "select concat(a.id, b.id, a.text) from wide a, wide b"
LIMIT_MB = 50


def memory_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


async def growth_mb(url: str, folder: Path) -> float:
    settings, source = settings_for(folder, max_upload_mb=LIMIT_MB), Source("shop", url, frozenset(), "", folder)
    sql = "select a.id || b.id || a.text from wide a, wide b" if url.startswith("sqlite") else QUERY

    async def fetch(sql: str) -> None:
        file = Blob.empty(settings.open_home())
        await with_connection(source, settings, lambda one: write_parquet(one.batches(sql), file, settings, {}))

    await fetch("select count(*) from wide")
    before = memory_mb("VmRSS")
    try:
        await fetch(sql)
    except Refused:
        return memory_mb("VmHWM") - before
    raise AssertionError("The query was not refused")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        if sys.argv[1:]:
            print(asyncio.run(growth_mb(sys.argv[1], Path(folder))))
            return
        databases = [sqlite_database(Path(folder, "a.db")), duckdb_database(Path(folder, "a.duckdb"))]
        databases += [servers.enter_context(running(kind())).new_database() for kind in (PostgreSQL, MariaDB)]
        for database in databases:
            rows = (f"insert into wide values ({row}, '{os.urandom(50_000).hex()}')" for row in range(100))
            kind = "mediumtext" if database.url.startswith("mysql") else "text"
            database.run(f"create table wide (id int, text {kind})", *rows)
            url = database.url.replace("${TEST_PASSWORD}", quote(PASSWORD, safe=""))
            grown = float(subprocess.check_output([sys.executable, "-m", __spec__.name, url]))
            print(f"{url.partition(':')[0]:12}{grown:6.0f} MB{grown / LIMIT_MB:6.1f} times the limit")


if __name__ == "__main__":
    main()
