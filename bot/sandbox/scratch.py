"""Temporary folders, such as the one for a fork server's sandboxes, that are swept if their bot is killed."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "threadsheet-sandboxes-"


class Scratch:
    """A temporary folder that is locked while its bot lives, so that a later bot can tell an abandoned one."""

    def __init__(self) -> None:
        unlocked = Path(tempfile.mkdtemp(prefix="threadsheet-new-"))
        self._lock = os.open(unlocked, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.path = unlocked.rename(unlocked.with_name(unlocked.name.replace("threadsheet-new-", _PREFIX)))

    def remove(self) -> None:
        remove_folder(self.path)
        os.close(self._lock)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    scratch = Scratch()
    try:
        yield scratch.path
    finally:
        scratch.remove()


def remove_abandoned() -> None:
    folder = Path(tempfile.gettempdir())
    # Earlier releases kept these copies of tables outside any folder.
    for path in (*folder.glob("threadsheet-hidden-*"), *folder.glob("threadsheet-masked-*")):
        with contextlib.suppress(OSError):
            path.unlink()
    for path in folder.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            lock = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(lock).st_uid == os.getuid():
                    remove_folder(path)
            finally:
                os.close(lock)


def remove_folder(path: Path) -> None:
    # Code can nest folders more deeply than Python can follow.
    with contextlib.suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
