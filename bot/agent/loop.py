"""Builds the channel's agent for one turn, and runs it."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage

from bot.agent.calls import ModelCalls
from bot.agent.graph import Agent
from bot.agent.history import history
from bot.agent.prompt import write_prompt
from bot.agent.second_chance import CheckNumbers
from bot.agent.steps import RecordSteps
from bot.agent.tools.toolbox import open_toolbox
from bot.errors import NoJail
from bot.grounding.evidence import Evidence
from bot.messages import Answer
from bot.planner.model import answer_by_rule
from bot.runtime.turn_state import Turn
from bot.settings import BUILTIN


async def run_agent(turn: Turn) -> Answer:
    toolbox = await open_toolbox(turn)
    # The first is the outermost.
    middleware: list[AgentMiddleware[Any, Any]] = [RecordSteps(turn), *toolbox.middleware]
    if turn.settings.model_name == BUILTIN:
        return await answer_by_rule(turn, toolbox.tools, middleware)

    if not await turn.services.sandboxes.take_model_code():
        raise NoJail
    prompt = await write_prompt(turn, toolbox.instructions)
    check = CheckNumbers(turn, lambda: Evidence.of(turn, prompt.notes, prompt.facts))
    agent = Agent(
        turn.services.models.chat(turn.settings.model_name),
        toolbox.tools,
        system_prompt=prompt.system,
        middleware=[*middleware, check, ModelCalls(turn)],
    )

    async def reply() -> str:
        messages = await agent.run([*history(turn.thread), HumanMessage(prompt.question)])
        return str(messages[-1].text)

    return await check.answer(reply())
