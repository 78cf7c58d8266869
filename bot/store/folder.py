"""Files on this machine, readable by their owner only. Each appears whole or not at all."""

import asyncio
import math
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.blob import Blob
from bot.errors import DiskFault

_PROBE_BYTES = 2**16


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    async def put(self, name: str, data: bytes | Blob) -> None:
        def write() -> None:
            with self.writing(name, is_durable=True) as draft:
                if isinstance(data, Blob):
                    data.save_as(draft)
                else:
                    draft.touch(0o600)
                    draft.write_bytes(data)

        await asyncio.to_thread(write)

    async def has(self, name: str) -> bool:
        return (self.root / name).exists()

    async def path(self, name: str) -> Path | None:
        return self.root / name if await self.has(name) else None

    async def drop_copy(self, name: str) -> bool:
        return False

    async def delete(self, names: Sequence[str]) -> None:
        def unlink() -> None:
            for name in names:
                (self.root / name).unlink(missing_ok=True)

        await asyncio.to_thread(unlink)

    async def check_room(self) -> None:
        await check_room(self.root if self.root.exists() else self.root.parent)

    async def names(self, prefix: str, before: float = math.inf) -> list[str]:
        """Lists the files under `prefix`, which may be `*`. Half-written ones count, so that a wipe takes them."""

        def listed() -> Iterator[str]:
            for path in self.root.glob(f"{prefix}/*"):
                with suppress(FileNotFoundError):
                    if before == math.inf or path.stat().st_mtime < before:
                        yield f"{path.parent.name}/{path.name}"

        return await asyncio.to_thread(list, listed())

    async def tidy(self) -> bool:
        return False

    @contextmanager
    def writing(self, name: str, *, is_durable: bool = False) -> Iterator[Path]:
        """Gives the path at which to make the file.

        `is_durable` waits for the disk, so that a power cut cannot leave a record whose file is empty or absent.
        """
        path = self.root / name
        with _using_home():
            is_first = not path.parent.exists()
            for folder in self.root, path.parent:
                folder.mkdir(0o700, exist_ok=True)
            partial = path.with_name(f"{path.name}-partial-{uuid.uuid4().hex[:8]}")
            try:
                yield partial
                if is_durable:
                    _sync(partial)
                partial.replace(path)
                if is_durable:
                    _sync(*path.parents[: 3 if is_first else 1])
            finally:
                partial.unlink(missing_ok=True)


async def check_room(folder: Path | None = None) -> None:
    """Writes a small file there, or in the temporary folder. It waits for no thread, as a busy pool is no fault."""
    with _using_home(), tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(_PROBE_BYTES))


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _using_home() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DiskFault(error) from error
