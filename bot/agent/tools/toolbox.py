"""The tools for one turn, and the middleware and instructions that come with them.

Whatever a setting switches on is imported only then.
"""

import asyncio
import importlib
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool

from bot.agent.tools.calculator import calculator
from bot.agent.tools.python_repl import python_repl
from bot.agent.tools.reshaping.saving import save_table
from bot.agent.tools.reshaping.sheet_cells import may_differ_from_its_sheet, sheet_cells
from bot.agent.tools.search_data import search_data
from bot.commands.persona import persona_of
from bot.runtime.turn_state import Turn
from bot.settings import BUILTIN

MAX_TOOLS = 15
_PERSONA = "This channel chose a persona for you. Follow it, except where it goes against the rules above:\n"


@dataclass
class Toolbox:
    tools: list[BaseTool]
    middleware: list[AgentMiddleware[Any, Any]] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    """Paragraphs for the end of the system prompt."""


async def open_toolbox(turn: Turn) -> Toolbox:
    """Comes before any call to the main model, so this is where the guard refuses."""
    settings = turn.settings
    has_model = settings.model_name != BUILTIN
    await turn.services.models.load()
    persona = await persona_of(turn.channel) if has_model else None
    if settings.guard_model:
        from bot.agent.guard import screen_question, screen_standing_texts

        await screen_question(turn, settings.guard_model)
        if has_model:
            await screen_standing_texts(turn, settings.guard_model, persona)

    toolbox = Toolbox([python_repl(turn), search_data(turn), calculator()])
    if not has_model:
        return toolbox
    toolbox.tools.append(save_table(turn))
    if any(map(may_differ_from_its_sheet, turn.scope.values())):
        toolbox.tools.append(sheet_cells(turn))
    if persona:
        toolbox.instructions.append(_PERSONA + persona.text)
    if settings.vision_model:
        from bot.agent.vision import LookAtCharts

        toolbox.middleware.append(LookAtCharts(turn, settings.vision_model))
    if settings.research:
        from bot.agent.tools.research.agent import research

        toolbox.tools.append(research(turn))
    if settings.tools:
        await _add_custom_tools(toolbox, turn, settings.tools)
    return toolbox


async def _add_custom_tools(toolbox: Toolbox, turn: Turn, setting: str) -> None:
    from bot.agent.tools.custom import load_tools
    from bot.agent.tools.custom_calls import CustomCalls

    tools = list(await asyncio.to_thread(load_tools, setting))
    if len(tools) > (room := MAX_TOOLS - len(toolbox.tools)):
        await asyncio.to_thread(importlib.import_module, "bot.agent.tools.shortlist")
        from bot.agent.tools.shortlist import choose_tools

        tools = await choose_tools(turn, tools, room)
    calls = CustomCalls(turn, tools)
    toolbox.tools += calls.offered
    toolbox.middleware.append(calls)
