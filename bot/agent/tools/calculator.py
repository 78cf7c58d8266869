"""`calculator`: arithmetic that needs neither a table nor a sandbox."""

import asyncio

from langchain_core.tools import BaseTool

from bot.agent.tools.arithmetic import BadExpression, calculate
from bot.agent.tools.step_tool import step_tool
from bot.messages import Step


def calculator() -> BaseTool:
    return step_tool("calculator", "expression", "Do arithmetic.", _calculate)


async def _calculate(expression: str) -> Step:
    try:
        return Step(output=await asyncio.to_thread(calculate, expression))
    except BadExpression as error:
        return Step(ok=False, output=str(error))
