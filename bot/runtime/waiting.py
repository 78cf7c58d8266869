"""Marks where a turn only waits for another machine, so that whoever runs it can lend its slot meanwhile."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar

LEND_SLOT: ContextVar[Callable[[], AbstractAsyncContextManager[None]]] = ContextVar("lend_slot", default=nullcontext)


def only_waiting() -> AbstractAsyncContextManager[None]:
    return LEND_SLOT.get()()
