"""Files in S3, which workers that share no disk can all reach, behind a local cache of bounded size."""

import asyncio
import math
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from obstore.exceptions import BaseError
from obstore.store import S3Store

from bot.blob import Blob
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.settings import Settings
from bot.store.folder import Folder

_LAST_DELETION = "last-deletion"
"""It changes with every deletion. That tells other workers to compare their caches with the bucket."""
_PART_BYTES, _PARTS_AT_ONCE = 8 * 2**20, 4
IN_USE_SECONDS = 60
"""A copy that was asked for this recently may be about to be opened, and so is never evicted."""


class Bucket:
    def __init__(self, settings: Settings) -> None:
        self._remote = _connect(settings)
        self._cache = Folder(settings.open_home() / "copies")
        self._cache_bytes = int(settings.cache_mb * 2**20)
        self._fetching: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._known_deletion = b""

    async def put(self, name: str, data: bytes | Blob) -> None:
        body = (
            iter(data) if isinstance(data, Blob) and len(data) > _PART_BYTES else await asyncio.to_thread(bytes, data)
        )
        with _reaching_s3():
            await self._remote.put_async(name, body, chunk_size=_PART_BYTES, max_concurrency=_PARTS_AT_ONCE)
        await self._cache.put(name, data)
        await self._trim()

    async def has(self, name: str) -> bool:
        with _reaching_s3(), suppress(FileNotFoundError):
            return await self._cache.has(name) or bool(await self._remote.head_async(name))
        return False

    async def path(self, name: str) -> Path | None:
        path = self._cache.root / name
        async with self._fetching.setdefault(name, asyncio.Lock()):
            try:
                os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
            except FileNotFoundError:
                if not await self._fetch(name):
                    return None
        return path

    async def drop_copy(self, name: str) -> bool:
        await self._cache.delete([name])
        return True

    async def check_room(self) -> None:
        await self._cache.check_room()

    async def delete(self, names: Sequence[str]) -> None:
        with _reaching_s3():
            await self._remote.delete_async(list(names))
            await self._remote.put_async(_LAST_DELETION, uuid.uuid4().hex.encode())
        await self._cache.delete(names)

    async def names(self, prefix: str, before: float = math.inf) -> list[str]:
        with _reaching_s3():
            items = await self._remote.list(prefix).collect_async()
        return [item["path"] for item in items if item["last_modified"].timestamp() < before]

    async def tidy(self) -> bool:
        deletion = b""
        with _reaching_s3(), suppress(FileNotFoundError):
            deletion = bytes(await (await self._remote.get_async(_LAST_DELETION)).bytes_async())
        if deletion == self._known_deletion:
            return False
        copies = set(await self._cache.names("*"))
        for prefix in {name.partition("/")[0] for name in copies}:
            copies.difference_update(await self.names(prefix))
        await self._cache.delete([name for name in copies if name.partition("-partial-")[0] not in self._fetching])
        self._known_deletion = deletion
        return True

    async def _fetch(self, name: str) -> bool:
        with _reaching_s3():
            try:
                found = await self._remote.get_async(name)
            except FileNotFoundError:
                return False
            with self._cache.writing(name) as draft:
                draft.touch(0o600)
                with draft.open("wb") as file:
                    async for chunk in found.stream():
                        await asyncio.to_thread(file.write, chunk)
        await self._trim()
        return True

    async def _trim(self) -> None:
        await asyncio.to_thread(_evict, self._cache.root, self._cache_bytes)


def _evict(root: Path, max_bytes: int) -> None:
    """Deletes copies until the rest fit in `max_bytes`, the least recently used first."""
    copies = []
    for path in root.glob("*/*"):
        with suppress(FileNotFoundError):
            found = path.stat()
            copies.append((found.st_atime, found.st_size, path))
    excess = sum(size for _, size, _ in copies) - max_bytes
    for used_at, size, path in sorted(copies):
        if excess <= 0 or used_at > time.time() - IN_USE_SECONDS:
            return
        path.unlink(missing_ok=True)
        excess -= size


def _connect(settings: Settings) -> S3Store:
    """The bucket's client. What the settings leave out comes from the usual AWS variables or the machine's role."""
    key, secret = settings.aws_access_key_id, settings.aws_secret_access_key
    config: dict[str, Any] = {
        "access_key_id": key and key.get_secret_value(),
        "secret_access_key": secret and secret.get_secret_value(),
        "region": settings.aws_region,
        "endpoint": settings.aws_endpoint_url,
    }
    try:
        return S3Store.from_url(
            str(settings.files_url),
            client_options={"allow_http": str(settings.aws_endpoint_url).startswith("http:"), "timeout": "120s"},
            # Google's and Alibaba's S3 modes have no `POST ?delete`.
            disable_bulk_delete=True,
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=30)},
            **{name: value for name, value in config.items() if value},
        )
    except (BaseError, ValueError):
        raise ThreadsheetError(
            "I can't use THREADSHEET_FILES_URL. It reads s3://BUCKET or s3://BUCKET/FOLDER, "
            "and AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together."
        ) from None


@contextmanager
def _reaching_s3() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise StoreUnavailable(
            "I can't use the bucket in THREADSHEET_FILES_URL. Check that it exists, that AWS_REGION is its region, "
            "the AWS keys and AWS_ENDPOINT_URL."
        ) from error
