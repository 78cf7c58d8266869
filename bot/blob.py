"""Bytes that stay on disk, so that a file of any size can be passed around. What is not async here blocks."""

import asyncio
import hashlib
import os
import tempfile
import weakref
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

_PIECE = 2**20


class Blob:
    """An open file, or a part of one. The file is closed when nothing refers to it any more."""

    def __init__(self, file: IO[bytes], *, is_temporary: bool = False) -> None:
        self.file, self._is_temporary = file, is_temporary
        self._span: tuple[int, int] | None = None
        self._whole: Blob | None = None
        self._closing = weakref.finalize(self, _close, file)

    @classmethod
    def empty(cls, folder: Path) -> "Blob":
        """A file on the folder's disk that has no name, and so vanishes with the process unless it is given one."""
        with suppress(AttributeError, OSError):
            return cls(os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b"), is_temporary=True)
        return cls(tempfile.TemporaryFile(dir=folder))

    @classmethod
    def of(cls, data: bytes, folder: Path) -> "Blob":
        (blob := cls.empty(folder)).file.write(data)
        return blob

    @classmethod
    def at(cls, path: Path) -> "Blob":
        return cls(path.open("rb"))

    async def fill(self, pieces: AsyncIterable[bytes], most: int) -> None:
        """Replaces its content with the pieces, and stops once it has more than `most` bytes."""
        self.file.seek(0)
        self.file.truncate()
        with self.emptied_on_failure():
            async for piece in pieces:
                # A small write only goes to the page cache.
                await asyncio.to_thread(self.file.write, piece) if len(piece) >= _PIECE else self.file.write(piece)
                if self.file.tell() > most:
                    break

    @contextmanager
    def emptied_on_failure(self) -> Iterator[None]:
        """Frees its space at once if the writing fails. On a full disk, recording that failure needs the space."""
        try:
            yield
        except Exception:
            os.ftruncate(self.file.fileno(), 0)
            raise

    def start(self, size: int) -> bytes:
        return next(iter(self.part(0, min(size, len(self)))), b"")[:size]

    def part(self, start: int, end: int) -> "Blob":
        if (start, end) == (0, len(self)):
            return self
        part = Blob(self.file)
        part._closing.detach()
        part._span, part._whole = (start, end), self
        return part

    def __len__(self) -> int:
        self.file.flush()
        return self._span[1] - self._span[0] if self._span else os.fstat(self.file.fileno()).st_size

    def __iter__(self) -> Iterator[bytes]:
        start, end = self._span or (0, len(self))
        return (os.pread(self.file.fileno(), min(_PIECE, end - at), at) for at in range(start, end, _PIECE))

    def __bytes__(self) -> bytes:
        return b"".join(self)

    @cached_property
    def digest(self) -> str:
        """Its SHA-256. Nothing may write to it afterwards."""
        digest = hashlib.sha256()
        for piece in self:
            digest.update(piece)
        return digest.hexdigest()

    def for_reading(self) -> IO[bytes]:
        """The file opened anew, in a way that allows no writing."""
        self.file.flush()
        (again := Path(f"/dev/fd/{self.file.fileno()}").open("rb", buffering=0)).seek(0)  # noqa: SIM115
        return again

    def sync(self) -> None:
        """Waits for the disk now, if it can be stored without a copy, so that storing it need not."""
        if self._is_temporary:
            try:
                self.file.flush()
                os.fsync(self.file.fileno())
            except OSError:
                # The disk reports a fault only once. Writing a copy meets it again, where it is told to people.
                self._is_temporary = False

    def save_as(self, path: Path) -> None:
        """Gives a temporary file this name. Anything else is copied there."""
        self.file.flush()
        if self._is_temporary:
            with suppress(OSError):
                # Only with a folder's descriptor does Python follow the link to the file.
                return os.link(f"/proc/self/fd/{self.file.fileno()}", path, src_dir_fd=self.file.fileno())
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as copy:
            copy.writelines(self)
        return None


def _close(file: IO[bytes]) -> None:
    # On a full disk the last write fails here again. The file is closed all the same.
    with suppress(OSError):
        file.close()
