"""A channel's files, named by their content. No channel shares a file with another, so removal is simple.

They live in THREADSHEET_HOME. With THREADSHEET_FILES_URL they live in a bucket, and the home holds a cache.
"""

import asyncio
import hashlib
import logging
import math
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cachetools import LRUCache

from bot.blob import Blob
from bot.errors import FileLost
from bot.settings import Settings
from bot.store.folder import Folder

log = logging.getLogger(__name__)

_Checked = LRUCache[str, tuple[int, ...]]
"""The stamps of the files that this process has written, or has found to match their digests."""
_DIGEST_BYTES = hashlib.sha256().digest_size


class Shelf(Protocol):
    """Bytes by name. A name is a prefix, a slash and a digest. Every method may raise StoreUnavailable."""

    async def put(self, name: str, data: bytes | Blob) -> None:
        """Stores the data in place of whatever has this name, which may be damaged."""

    async def has(self, name: str) -> bool: ...

    async def path(self, name: str) -> Path | None: ...

    async def drop_copy(self, name: str) -> bool:
        """Drops this machine's copy if it can be fetched again, and says whether it can."""

    async def delete(self, names: Sequence[str]) -> None: ...

    async def check_room(self) -> None:
        """Raises ThreadsheetError if this machine cannot store a small file."""

    async def names(self, prefix: str, before: float = math.inf) -> list[str]:
        """The names under the prefix that were last written before this time."""

    async def tidy(self) -> bool:
        """Catches up with other machines, and says whether they have deleted anything."""


class FileStore:
    def __init__(self, settings: Settings) -> None:
        self.shelf = _shelf(settings)
        self._checked: _Checked = LRUCache(maxsize=10_000)

    def of(self, channel_key: str) -> "Files":
        return Files(self.shelf, hashlib.sha256(channel_key.encode()).hexdigest()[:32], self._checked)


def _shelf(settings: Settings) -> Shelf:
    if settings.files_url:
        from bot.store.bucket import Bucket

        return Bucket(settings)
    return Folder(settings.open_home() / "files")


@dataclass(frozen=True)
class Files:
    _shelf: Shelf
    _prefix: str
    _checked: _Checked
    written: set[str] = field(default_factory=set)
    """The digests of all that was stored through this object, by which an overtaken turn takes its files back."""

    async def put(self, data: bytes | Blob) -> str:
        """Returns the digest."""
        digest = await asyncio.to_thread(
            lambda: data.digest if isinstance(data, Blob) else hashlib.sha256(data).hexdigest()
        )
        name = self._name(digest)
        await self._store(digest, self._shelf.put(name, data))
        with suppress(FileNotFoundError):
            if path := await self._shelf.path(name):
                self._checked[name] = _stamp(path)
        return digest

    async def get(self, digest: str) -> bytes:
        return await asyncio.to_thread((await self.path(digest)).read_bytes)

    async def path(self, digest: str) -> Path:
        """A copy on this machine that matches its digest, for reading only. Open it soon: a cache may later drop it.

        Raises FileLost.
        """
        name = self._name(digest)
        if not (path := await self._shelf.path(name)):
            raise FileLost("A file that this thread needs is no longer stored. Upload it again.")
        if await self._matches(path, digest):
            return path
        if await self._shelf.drop_copy(name) and await self._shelf.path(name) and await self._matches(path, digest):
            return path
        log.error("The stored file %s does not match its digest", name)
        raise FileLost("A file that this thread needs has been damaged in my storage. Upload it again.")

    async def put_derived(self, digest: str, name: str, data: bytes) -> None:
        """Stores what was built from the file `digest`. Its name cannot vouch for it, so its own digest leads it."""
        sealed = await asyncio.to_thread(lambda: hashlib.sha256(data).digest() + data)
        await self._store(digest, self._shelf.put(self._name(f"{digest}-{name}"), sealed))

    async def get_derived(self, digest: str, name: str) -> bytes | None:
        """What `put_derived` stored, or None if it is missing or damaged."""
        path = await self._shelf.path(self._name(f"{digest}-{name}"))
        return await asyncio.to_thread(_unsealed, path) if path else None

    async def has(self, digest: str) -> bool:
        return await self._shelf.has(self._name(digest))

    async def delete(self, *digests: str) -> None:
        if digests:
            await self._shelf.delete([self._name(digest) for digest in digests])

    async def digests(self, before: float = math.inf) -> list[str]:
        return [name.partition("/")[2] for name in await self._shelf.names(self._prefix, before)]

    async def _store(self, digest: str, writing: Awaitable[None]) -> None:
        """Writes the file. A cancellation waits for that, or the file could appear after it was deleted."""
        self.written.add(digest)
        task = asyncio.ensure_future(writing)
        try:
            await asyncio.shield(task)
        finally:
            await asyncio.wait([task])

    def _name(self, digest: str) -> str:
        return f"{self._prefix}/{digest}"

    async def _matches(self, path: Path, digest: str) -> bool:
        try:
            stamp = _stamp(path)
            if self._checked.get(self._name(digest)) != stamp and await asyncio.to_thread(_digest, path) != digest:
                return False
        except OSError:
            return False
        self._checked[self._name(digest)] = stamp
        return True


def _stamp(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unsealed(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        digest, data = file.read(_DIGEST_BYTES), file.read()
        return data if hashlib.sha256(data).digest() == digest else None
    return None
