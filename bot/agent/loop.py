"""Builds the channel's agent for one turn, and runs it."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage

from bot.agent.calls import ModelCalls
from bot.agent.history import history
from bot.agent.planner.model import answer_by_rule
from bot.agent.prompt import question_prompt, system_prompt
from bot.agent.steps import RecordSteps
from bot.context import Turn
from bot.errors import ThreadsheetError
from bot.messages import Answer
from bot.settings import BUILTIN
from bot.tools.toolbox import open_toolbox


async def run_agent(turn: Turn) -> Answer:
    toolbox = await open_toolbox(turn)
    # The first is the outermost.
    middleware: list[AgentMiddleware[Any, Any]] = [RecordSteps(turn), *toolbox.middleware]
    if turn.settings.model_name == BUILTIN:
        return await answer_by_rule(turn, toolbox.tools, middleware)

    await _require_jail(turn)
    agent = create_agent(
        turn.services.models.chat(turn.settings.model_name),
        toolbox.tools,
        system_prompt="\n\n".join([await system_prompt(turn), *toolbox.instructions]),
        middleware=[*middleware, ModelCalls(turn)],
    )
    state = await agent.ainvoke({"messages": [*history(turn.thread), HumanMessage(await question_prompt(turn))]})
    return Answer(text=state["messages"][-1].text.strip())


async def _require_jail(turn: Turn) -> None:
    if turn.settings.sandbox and not await turn.services.sandboxes.server.is_jailed():
        raise ThreadsheetError(
            "This machine cannot jail the code that a model writes: that takes Linux 5.13 or later, with Landlock. "
            "Run the container image (deploy/Dockerfile), or set THREADSHEET_SANDBOX=off to run such code unconfined."
        )
