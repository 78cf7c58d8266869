"""Files on this machine, readable by their owner only. Each appears whole or not at all."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bot.errors import ThreadsheetError


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    async def put(self, name: str, data: bytes | memoryview) -> None:
        def write() -> None:
            with self.writing(name) as file:
                file.write(data)

        if not await self.has(name):
            await asyncio.to_thread(write)

    async def has(self, name: str) -> bool:
        return (self.root / name).exists()

    async def path(self, name: str) -> Path | None:
        return self.root / name if await self.has(name) else None

    async def delete(self, name: str) -> None:
        await asyncio.to_thread((self.root / name).unlink, missing_ok=True)

    async def names(self, prefix: str) -> list[str]:
        """`prefix` may be `*`. What a crash left half written is listed too, so that a wipe takes it."""
        return await asyncio.to_thread(
            lambda: [f"{one.parent.name}/{one.name}" for one in self.root.glob(f"{prefix}/*")]
        )

    async def tidy(self) -> bool:
        return False

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        path = self.root / name
        try:
            for folder in self.root, path.parent:
                folder.mkdir(0o700, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(prefix=f"{path.name}-partial-", dir=path.parent)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    yield file
                Path(partial).replace(path)
            finally:
                Path(partial).unlink(missing_ok=True)
        except OSError as error:
            raise ThreadsheetError(f"I can't store a file in THREADSHEET_HOME: {error.strerror}.") from error
