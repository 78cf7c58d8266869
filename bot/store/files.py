"""A channel's files, named by their content. No channel shares a file with another, so removal is simple.

They live in THREADSHEET_HOME. With THREADSHEET_FILES_URL they live in a bucket, and the home holds a cache.
"""

import asyncio
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bot.errors import ThreadsheetError
from bot.settings import Settings
from bot.store.folder import Folder


class Shelf(Protocol):
    """Bytes by name. A name is a prefix, a slash and a digest. Every method may raise StoreUnavailable."""

    async def put(self, name: str, data: bytes | memoryview) -> None: ...

    async def has(self, name: str) -> bool: ...

    async def path(self, name: str) -> Path | None: ...

    async def delete(self, name: str) -> None: ...

    async def names(self, prefix: str) -> list[str]: ...

    async def tidy(self) -> bool:
        """Catches up with other machines, and says whether they have deleted anything."""


class FileStore:
    def __init__(self, settings: Settings) -> None:
        self.shelf = _shelf(settings)

    def of(self, channel_key: str) -> "Files":
        return Files(self.shelf, hashlib.sha256(channel_key.encode()).hexdigest()[:32])


def _shelf(settings: Settings) -> Shelf:
    if settings.files_url:
        from bot.store.bucket import Bucket

        return Bucket(settings)
    return Folder(settings.open_home() / "files")


@dataclass(frozen=True)
class Files:
    _shelf: Shelf
    _prefix: str

    async def put(self, data: bytes | memoryview, *, digest: str | None = None) -> str:
        """Returns the digest. A cache passes its own: that of whatever the data was derived from."""
        digest = digest or await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())
        await self._shelf.put(self._name(digest), data)
        return digest

    async def get(self, digest: str) -> bytes:
        return await asyncio.to_thread((await self.path(digest)).read_bytes)

    async def path(self, digest: str) -> Path:
        """A copy on this machine, for reading only. Open it soon: a cache may later drop it."""
        if path := await self._shelf.path(self._name(digest)):
            return path
        raise ThreadsheetError("A file that this thread needs is no longer stored. Upload it again.")

    async def has(self, digest: str) -> bool:
        return await self._shelf.has(self._name(digest))

    async def delete(self, digest: str) -> None:
        await self._shelf.delete(self._name(digest))

    async def digests(self) -> list[str]:
        return [name.partition("/")[2] for name in await self._shelf.names(self._prefix)]

    def _name(self, digest: str) -> str:
        return f"{self._prefix}/{digest}"
