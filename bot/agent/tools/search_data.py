"""`search_data`: finds the rows whose text fits a query."""

import asyncio
import importlib
from functools import partial

from langchain_core.tools import BaseTool

from bot.agent.tools.step_tool import step_tool
from bot.messages import Step
from bot.runtime.turn_state import Turn

_DESCRIPTION = "Find the few rows whose text best fits a query, by meaning and by words. Not for counting."


def search_data(turn: Turn) -> BaseTool:
    return step_tool("search_data", "query", _DESCRIPTION, partial(_search, turn))


async def _search(turn: Turn, query: str) -> Step:
    await asyncio.to_thread(importlib.import_module, "bot.retrieval.search")
    from bot.retrieval.search import search_tables

    return await search_tables(turn, query)
