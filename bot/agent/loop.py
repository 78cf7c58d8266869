"""Builds the channel's agent for one turn, and runs it."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, dynamic_prompt
from langchain_core.messages import HumanMessage

from bot.agent.calls import ModelCalls
from bot.agent.history import history
from bot.agent.prompt import write_prompt
from bot.agent.second_chance import CheckNumbers
from bot.agent.steps import RecordSteps
from bot.agent.tools.propose import Proposals, ReplyWithProposal
from bot.agent.tools.toolbox import open_toolbox
from bot.grounding.evidence import Evidence
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.runtime.unasked import unused_drops


async def answer_by_model(turn: Turn, proposals: Proposals) -> Answer:
    toolbox = await open_toolbox(turn, proposals)
    prompt = await write_prompt(turn, toolbox.instructions)
    check = CheckNumbers(
        turn, lambda: Evidence.of(turn.thread, turn.steps, turn.question, turn.today, prompt.notes, prompt.facts)
    )
    unused = unused_drops(turn)

    @dynamic_prompt
    async def system_prompt(_: ModelRequest[Any]) -> str:
        """Once a step has read a file that was dropped unasked, its titles and doubts bear on the answer."""
        nonlocal prompt, unused
        if unused - unused_drops(turn):
            prompt, unused = await write_prompt(turn, toolbox.instructions), unused_drops(turn)
        return prompt.system

    agent = create_agent(
        turn.services.models.chat(turn.settings.model_name),
        toolbox.tools,
        middleware=[
            system_prompt,
            RecordSteps(turn),
            *toolbox.middleware,
            check,
            ReplyWithProposal(),
            ModelCalls(turn),
        ],
    )

    async def reply() -> str:
        state = await agent.ainvoke({"messages": [*history(turn.thread), HumanMessage(prompt.question)]})
        return str(state["messages"][-1].text)

    return await check.answer(reply())
