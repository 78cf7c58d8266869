"""`python_repl`: runs a cell in the thread's sandbox."""

from functools import partial

from langchain_core.tools import BaseTool

from bot.agent.tools.step_tool import step_tool
from bot.runtime.cells import run_cell
from bot.runtime.turn_state import Turn

_DESCRIPTION = (
    "Run Python in a notebook that has the tables, pd, np, plt and today. scipy and sklearn can be imported. "
    "No network. Returns what is printed, and the last expression."
)


def python_repl(turn: Turn) -> BaseTool:
    return step_tool("python_repl", "code", _DESCRIPTION, partial(run_cell, turn))
