"""Takes back what a failed cell did, so that the thread's earlier cells need not run again.

Before a cell runs, every object that it can reach is noted with a way to put it back in place. Putting it back in place
keeps two names for one object as they were. A frame costs nothing to note, since pandas copies only what is written to.
"""

import builtins
import random
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_MAX_OBJECTS = 300_000
_MAX_ARRAY_BYTES = 128 * 2**20
_PLAIN = {str, int, float, bool, bytes, complex, range, type(None), pd.Timestamp}
_UNCHANGING_LIBRARIES = ("pandas", "matplotlib", "pyarrow")
"""Apart from frames, nothing in these that a cell may change bears on a later number."""


class _CannotNote(Exception):
    pass


class Undo:
    def __init__(self, namespace: dict[str, object], names: Iterable[str]) -> None:
        """Notes the state before a cell runs. `names` are the variables that the cell may use."""
        self._namespace = namespace
        self._threads = set(threading.enumerate())
        self._steps: list[Callable[[], object]] = []
        self._array_bytes = 0
        self._is_possible = True
        self._note_contents(namespace)
        self._note_state(random.getstate(), random.setstate)
        self._note_state(np.random.get_state(), np.random.set_state)
        try:
            self._note_all([namespace[name] for name in names if name in namespace])
        except (_CannotNote, MemoryError):
            self._steps, self._is_possible = [], False

    def apply(self) -> bool:
        """Restores the variables, and says whether that worked. If not, the namespace must not be used again."""
        if not self._is_possible or set(threading.enumerate()) - self._threads:
            return False
        for step in self._steps:
            step()
        return True

    def _note_all(self, pending: list[Any]) -> None:
        seen, count = {id(self._namespace), id(vars(builtins))}, 0
        while pending:
            if type(value := pending.pop()) in _PLAIN or id(value) in seen:
                continue
            seen.add(id(value))
            size = len(pending)
            pending.extend(self._note(value))
            if (count := count + 1 + len(pending) - size) > _MAX_OBJECTS:
                raise _CannotNote

    def _note(self, value: Any) -> Iterable[Any]:
        """Notes one object, and returns those that can be reached through it."""
        match value:
            case pd.DataFrame() | pd.Series():
                self._note_contents(vars(value), dict(vars(value.copy(deep=False))))
            case np.ndarray() if value.flags.writeable:
                self._array_bytes += value.nbytes
                if self._array_bytes > _MAX_ARRAY_BYTES:
                    raise _CannotNote
                self._note_state(value.copy(), lambda saved: np.copyto(value, saved))
                return value.flat if value.dtype == object else ()
            case np.random.Generator():
                self._note_state(value.bit_generator.state, lambda saved: setattr(value.bit_generator, "state", saved))
            case np.random.RandomState():
                self._note_state(value.get_state(), value.set_state)
            case random.Random() if not isinstance(value, random.SystemRandom):
                self._note_state(value.getstate(), value.setstate)
            case dict() | set() | list() | deque() | bytearray():
                self._note_contents(value)
                return value.values() if isinstance(value, dict) else value
            case tuple() | frozenset():
                return value
            case Iterator() if not getattr(value, "closed", False):
                raise _CannotNote
            case FunctionType() if value.__globals__ is self._namespace:
                return [*self._globals_of(value.__code__), *(value.__closure__ or ()), value.__defaults__]
            case CellType() if value != CellType():
                self._note_state(value.cell_contents, lambda saved: setattr(value, "cell_contents", saved))
                return [value.cell_contents]
            case MethodType():
                return [value.__self__, value.__func__]
            case type():
                return vars(value).values() if value.__module__ == "__main__" else ()
            case ModuleType() | FunctionType():
                pass
            case _ if hasattr(value, "__dict__") and not type(value).__module__.startswith(_UNCHANGING_LIBRARIES):
                return [vars(value), type(value)]
        return ()

    def _globals_of(self, code: Any) -> Iterator[object]:
        yield from (self._namespace[name] for name in code.co_names if name in self._namespace)
        for inner in code.co_consts:
            if hasattr(inner, "co_names"):
                yield from self._globals_of(inner)

    def _note_contents(self, container: Any, contents: Any = None) -> None:
        is_sequence = isinstance(container, list | deque | bytearray | set)
        saved = contents or (list(container) if is_sequence else dict(container))

        def put_back() -> None:
            container.clear()
            (container.extend if hasattr(container, "extend") else container.update)(saved)

        self._steps.append(put_back)

    def _note_state(self, state: Any, restore: Callable[[Any], object]) -> None:
        self._steps.append(lambda: restore(state))
