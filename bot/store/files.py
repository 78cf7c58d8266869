"""A channel's files, named by their content. No channel shares a file with another, so removal is simple."""

import asyncio
import hashlib
from dataclasses import dataclass
from pathlib import Path

from obstore.store import LocalStore

from bot.errors import ThreadsheetError
from bot.settings import Settings


class FileStore:
    def __init__(self, settings: Settings) -> None:
        self.folder = settings.open_home() / "files"
        self.folder.mkdir(0o700, exist_ok=True)
        self.local = LocalStore(self.folder)

    def of(self, channel_key: str) -> "Files":
        return Files(self, hashlib.sha256(channel_key.encode()).hexdigest()[:32])


@dataclass(frozen=True)
class Files:
    _store: FileStore
    _prefix: str

    async def put(self, data: bytes | memoryview, *, digest: str | None = None) -> str:
        """Returns the digest. A cache passes its own: that of whatever the data was derived from."""
        digest = digest or await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())
        if not self._local(digest).exists():
            await self._store.local.put_async(f"{self._prefix}/{digest}", data, use_multipart=False)
        return digest

    async def get(self, digest: str) -> bytes:
        return await asyncio.to_thread((await self.path(digest)).read_bytes)

    async def path(self, digest: str) -> Path:
        """A copy on this machine, for reading only."""
        if not await self.has(digest):
            raise ThreadsheetError("A file that this thread needs is no longer stored. Upload it again.")
        return self._local(digest)

    async def has(self, digest: str) -> bool:
        return self._local(digest).exists()

    async def delete(self, digest: str) -> None:
        self._local(digest).unlink(missing_ok=True)

    async def digests(self) -> list[str]:
        return [Path(item["path"]).name for item in await self._store.local.list(self._prefix).collect_async()]

    def _local(self, digest: str) -> Path:
        return self._store.folder / self._prefix / digest
