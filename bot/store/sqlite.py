"""The default store: one SQLite file, which the processes of one machine can share."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from bot.errors import StoreUnavailable
from bot.store.interface import Entry

T = TypeVar("T")

_PEOPLES_DATA = "channel/"
_WAIT_MS, _BRIEF_WAIT_MS = 30_000, 100
_FEW = 16
RETRY_SECONDS = 1.0
RESERVE_BYTES, _BLOCK_BYTES = 2**23, 2**17
"""A removal writes before it frees anything, so a file holds this much of the disk for it."""


class SqliteStore:
    def __init__(self, path: Path, *, even_if_full: bool = False) -> None:
        self._path, self._reserve = path, path.with_suffix(".reserve")
        self._owes_reserve = even_if_full and self._reserve.exists()
        if self._owes_reserve:
            self._reserve.unlink(missing_ok=True)
        # One thread does the writing, so that a wait for the disk or for a lock never holds up the event loop.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sqlite")
        self._last_work: Future[Any] | None = None
        self._empty_log_at: float | None = None
        """When to try again, while the log holds something that has been removed."""

    async def get(self, collection: str, key: str) -> str | None:
        return await self._run(lambda: self._get(collection, key), is_quick=True)

    async def items(self, collection: str) -> dict[str, str]:
        def read(limit: int) -> dict[str, str]:
            query = "SELECT key, value FROM records WHERE collection = ? LIMIT ?"
            return dict(self._db.execute(query, (collection, limit)))

        few = await self._run(lambda: read(_FEW), is_quick=True)
        return few if len(few) < _FEW else await self._run(lambda: read(-1))

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        return await self._run(lambda: self._commit(writes, expect), is_quick=not writes)

    async def collections(self, prefix: str) -> list[str]:
        query = "SELECT DISTINCT collection FROM records WHERE collection >= ? AND collection < ?"
        return await self._run(lambda: [name for (name,) in self._db.execute(query, (prefix, prefix + "\U0010ffff"))])

    async def close(self) -> None:
        if "_db" in vars(self):
            await self._run(self._close)
        self._thread.shutdown()
        if self._owes_reserve:
            self.fill_reserve()

    def fill_reserve(self) -> None:
        """Sets aside as much of the reserve as the disk has room for. Its bytes are random, so that none compress."""
        with suppress(OSError):
            self._reserve.touch(0o600)
            with self._reserve.open("ab", buffering=0) as file:
                block = os.urandom(_BLOCK_BYTES)
                while file.tell() < RESERVE_BYTES:
                    file.write(block)

    @cached_property
    def _db(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._path.touch(0o600)
        db = sqlite3.connect(self._path, timeout=_WAIT_MS / 1000, isolation_level=None, check_same_thread=False)
        db.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            CREATE TABLE IF NOT EXISTS records (
                collection TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (collection, key)
            );
            """
        )
        return db

    def _get(self, collection: str, key: str) -> str | None:
        query = "SELECT value FROM records WHERE collection = ? AND key = ?"
        row = self._db.execute(query, (collection, key)).fetchone()
        return row[0] if row else None

    def _commit(self, writes: Sequence[Entry], expect: Sequence[Entry]) -> bool:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            if any(self._get(collection, key) != value for collection, key, value in expect):
                return False
            for entry in writes:
                if entry.value is None:
                    self._db.execute("DELETE FROM records WHERE collection = ? AND key = ?", entry[:2])
                else:
                    self._db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", entry)
        if any(entry.value is None and entry.collection.startswith(_PEOPLES_DATA) for entry in writes):
            self._empty_log()
        return True

    def _empty_log(self) -> None:
        """Empties the log, which still holds copies of the pages that secure_delete has blanked.

        Another process's open read prevents this. Every channel would wait with it, so it is tried again later.
        """
        self._db.execute(f"PRAGMA busy_timeout = {0 if self._empty_log_at else _BRIEF_WAIT_MS}")
        try:
            is_busy, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
        self._empty_log_at = time.monotonic() + RETRY_SECONDS if is_busy else None

    def _close(self) -> None:
        with closing(self._db):
            if self._empty_log_at:
                self._empty_log()

    async def _run(self, work: Callable[[], T], *, is_quick: bool = False) -> T:
        """Does the work in the store's thread. A small read is done here if that is idle, which is quicker."""

        def run() -> T:
            if self._empty_log_at and time.monotonic() >= self._empty_log_at:
                self._empty_log()
            return work()

        try:
            if is_quick:
                await asyncio.sleep(0)
                if (
                    self._last_work
                    and self._last_work.done()
                    and not (self._last_work.cancelled() or self._empty_log_at)
                ):
                    return work()
            self._last_work = working = self._thread.submit(run)
            return await asyncio.wrap_future(working)
        except (sqlite3.DatabaseError, OSError) as error:
            is_full = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_IOERR", "SQLITE_FULL"))
            advice = " If its disk is full, free some of it with `threadsheet forget`." if is_full else ""
            raise StoreUnavailable(f"I can't use the database in THREADSHEET_HOME: {error}.{advice}") from error
