"""The sandbox's own folder: copies of uploads go in, and the files that a cell saved come out.

The bot itself never opens a path that the jail can write.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

MAX_FILES = 10
MAX_BYTES = 40 * 2**20


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: dict[Path, tuple[int, int]] = {}

    def copy_in(self, name: str, descriptor: int) -> None:
        path = self._path / name
        with os.fdopen(descriptor, "rb", closefd=False) as upload, path.open("wb") as copy:
            shutil.copyfileobj(upload, copy, 2**22)
        self._seen[path] = _stamp(path)

    def new_files(self, ignored: set[Path]) -> tuple[dict[str, bytes], list[Notice]]:
        """The files that are new or changed since the last call, and a notice for any that are too much to send."""
        files: dict[str, bytes] = {}
        left_out = []
        self._seen = {path: stamp for path, stamp in self._seen.items() if path.is_file()}
        for path in self._changed():
            self._seen[path] = _stamp(path)
            if path.resolve() in ignored:
                continue
            if len(files) < MAX_FILES and path.stat().st_size + sum(map(len, files.values())) <= MAX_BYTES:
                files["_".join(path.relative_to(self._path).parts)] = path.read_bytes()
            else:
                left_out.append(path.name)
        facts = [str(MAX_FILES), str(MAX_BYTES // 2**20), ", ".join(left_out[:10])]
        return files, [Notice(NoticeKind.TOO_MANY_FILES, facts)] if left_out else []

    def undo(self) -> bool:
        """Deletes the files that are new since the last call, and says whether the older ones are as they were."""
        for path in set(self._changed()) - self._seen.keys():
            path.unlink()
        return all(path.is_file() and _stamp(path) == stamp for path, stamp in self._seen.items())

    def _changed(self) -> Iterator[Path]:
        for path in sorted(self._path.rglob("*")):
            is_hidden = any(part.startswith(".") for part in path.relative_to(self._path).parts)
            if not is_hidden and path.is_file() and self._seen.get(path) != _stamp(path):
                yield path


def skip_file_attributes(folder: Path) -> None:
    """Makes the calls that set or list a file's attributes do nothing inside the folder.

    The jail forbids them everywhere, but XlsxWriter and `shutil.copy` make them on their own files in passing.
    """

    def skip_or_call(call: Callable[..., object], path: Any, *arguments: Any, **options: Any) -> object:
        is_inside = not isinstance(path, int) and Path(path).resolve().is_relative_to(folder.resolve())
        return [] if is_inside else call(path, *arguments, **options)

    for name in {"chmod", "utime", "listxattr"} & set(dir(os)):
        setattr(os, name, partial(skip_or_call, getattr(os, name)))


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
