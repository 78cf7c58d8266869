"""A custom tool that lets the agent read a SQLite database, which code in the sandbox cannot reach.

    WAREHOUSE_DB=shop.db THREADSHEET_TOOLS=examples.warehouse:TOOLS threadsheet chat

A custom tool runs with the bot's rights on input that a model wrote, so this one sets its own limits.
"""

import csv
import io
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from langchain_core.tools import tool

MAX_ROWS = 50
MAX_SECONDS = 10
MAX_VALUE_BYTES = 100_000
READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


@tool
def query_warehouse(sql: str) -> str:
    """Run one SELECT on the company's SQLite database. `SELECT sql FROM sqlite_master` lists its tables."""
    address = Path(os.environ["WAREHOUSE_DB"]).resolve().as_uri()
    deadline = time.monotonic() + MAX_SECONDS
    with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
        # Read-only mode alone would still let ATTACH open any other database, the bot's own included.
        database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY)
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        cursor = database.execute(sql)
        rows = cursor.fetchmany(MAX_ROWS + 1)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([[name for name, *_ in cursor.description], *rows[:MAX_ROWS]])
    return text.getvalue() + (f"Only the first {MAX_ROWS} rows are shown." if len(rows) > MAX_ROWS else "")


TOOLS = [query_warehouse]
