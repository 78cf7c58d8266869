"""The tools for one turn, and the middleware and instructions that come with them."""

from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool

from bot.context import Turn
from bot.tools.calculator import calculator
from bot.tools.python_repl import python_repl
from bot.tools.search_data import search_data


@dataclass
class Toolbox:
    tools: list[BaseTool]
    middleware: list[AgentMiddleware[Any, Any]] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    """Paragraphs for the end of the system prompt."""


async def open_toolbox(turn: Turn) -> Toolbox:
    return Toolbox([python_repl(turn), search_data(turn), calculator()])
