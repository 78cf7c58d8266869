"""The tools that every turn has: `python_repl`, `search_data` and `calculator`."""

import asyncio
import re

from langchain_core.tools import BaseTool

from bot.agent.tools.arithmetic import BadExpression, calculate
from bot.agent.tools.step_tool import step_tool
from bot.following.updating import follow_named
from bot.messages import Step
from bot.retrieval.search import search_tables
from bot.runtime.opened_files import with_what_files_have
from bot.runtime.turn_state import Turn
from bot.runtime.unasked import unused_drops
from bot.text.shortening import first_few

_PYTHON = (
    "Run Python in a notebook with the tables loaded, pd, np, plt and today. It has scipy, sklearn, statsmodels and "
    "seaborn, and no network. Returns prints and the last value."
)
_SEARCH = "Find the few rows whose text best fits a query, by meaning and by words. Not for counting."


def basic_tools(turn: Turn) -> list[BaseTool]:
    async def run(code: str) -> Step:
        await follow_named(turn, code)
        # Models that learned from notebooks start with this line, which is not Python.
        step = await turn.run_cell(re.sub(r"(?m)^%matplotlib .*\n?", "", code))
        return with_what_files_have(step, turn)

    async def search(query: str) -> Step:
        unused = unused_drops(turn)
        # Where the channel has nothing else, the question can only be about what was dropped.
        scope = {name: table for name, table in turn.scope.items() if table.id not in unused} or turn.scope
        step = await search_tables(scope, query, turn.channel.tables, turn.services.models, turn.replies)
        if left_out := [name for name, table in turn.scope.items() if name == table.name and name not in scope]:
            remark = f"Not searched until a cell has read it: {first_few(left_out, 10)}"
            return step.model_copy(update={"remarks": (*step.remarks, remark)})
        return step

    return [
        step_tool("python_repl", "code", _PYTHON, run),
        step_tool("search_data", "query", _SEARCH, search),
        step_tool("calculator", "expression", "Do arithmetic.", _calculate),
    ]


async def _calculate(expression: str) -> Step:
    try:
        return Step(kind="calculation", output=await asyncio.to_thread(calculate, expression))
    except BadExpression as error:
        return Step(ok=False, output=str(error))
