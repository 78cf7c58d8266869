"""Imports slow modules, such as LangChain, off the event loop."""

import asyncio
import gc
import importlib

_loaded: set[str] = set()


async def load(*modules: str) -> None:
    if not _loaded.issuperset(modules):
        await asyncio.to_thread(_load, modules)


def _load(modules: tuple[str, ...]) -> None:
    # Imports make many objects and no garbage. Collecting would slow them, and later pause each turn that it hits.
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
        _loaded.update(modules)
    finally:
        gc.freeze()
        gc.enable()
