"""Keeps what is built from a table's file, such as an index, in memory: not much, not long, and not past a removal."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_TABLES = 8


class TableCache(Generic[T]):
    """Decorates a function of an Arrow file's path. The result may be asked for from any thread."""

    def __init__(self, build: Callable[[Path], T]) -> None:
        self._build = build
        self._kept: dict[Path, tuple[T, float]] = {}
        self._lock = threading.Lock()
        _caches.append(self)  # type: ignore[arg-type]

    def __call__(self, path: Path) -> T:
        kept = self._kept.get(path)
        value = kept[0] if kept else self._build(path)
        with self._lock:
            self._kept.pop(path, None)
            self._kept[path] = value, time.monotonic()
            while len(self._kept) > MOST_TABLES:
                del self._kept[next(iter(self._kept))]
        return value

    def drop(self, idle_seconds: float = 0) -> None:
        oldest = time.monotonic() - idle_seconds
        with self._lock:
            self._kept = {path: kept for path, kept in self._kept.items() if kept[1] > oldest}


_caches: list[TableCache[object]] = []


def drop_table_caches(idle_seconds: float = 0) -> None:
    for cache in _caches:
        cache.drop(idle_seconds)
