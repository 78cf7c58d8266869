"""Imports LangChain off the event loop. It takes over a second, which a chat command should not have to pay."""

import asyncio
import gc
import importlib

from bot.settings import Settings

_loaded: set[str] = set()


async def load_agent(settings: Settings) -> None:
    modules = ["bot.agent.loop", *(["langchain_openai", "openai.resources.chat"] if settings.has_endpoint else [])]
    if not _loaded.issuperset(modules):
        await asyncio.to_thread(_load, modules)


def _load(modules: list[str]) -> None:
    # Imports make many objects and no garbage. Collecting would slow them, and later pause each turn that it hits.
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
        _loaded.update(modules)
    finally:
        gc.freeze()
        gc.enable()
