"""Imports slow modules, such as LangChain, off the event loop and one at a time."""

import asyncio
import gc
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from bot.models.clients import IMPORTING

_CATALOGUES = "langsmith.types", "openai.types.responses"
_loaded: set[str] = set()


async def load(*modules: str) -> None:
    if not _loaded.issuperset(modules):
        await asyncio.to_thread(_load, modules)


def _load(modules: tuple[str, ...]) -> None:
    # Imports make many objects and no garbage. Collecting would slow them, and later pause each turn that it hits.
    gc.disable()
    try:
        with IMPORTING:
            for module in modules:
                importlib.import_module(module)
        _loaded.update(modules)
    finally:
        gc.freeze()
        gc.enable()


def put_off_catalogues() -> None:
    """Has the SDKs' catalogues of types load only when a name in one is used. It suits a process that asks once."""
    sys.meta_path.insert(0, _Catalogue("", ""))


class _Catalogue(SourceFileLoader):
    """Finds and loads a package whose `__init__` only imports hundreds of modules, of which few are needed."""

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        if (spec := PathFinder.find_spec(name, path) if name in _CATALOGUES else None) and spec.origin:
            spec.loader = _Catalogue(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        def fill(name: str) -> object:
            del vars(module)["__getattr__"]
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = fill
