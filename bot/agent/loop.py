"""Builds the channel's agent for one turn, and runs it."""

from langchain.agents import create_agent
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


async def answer_by_model(turn: Turn, proposals: Proposals) -> Answer:
    toolbox = await open_toolbox(turn, proposals)
    prompt = await write_prompt(turn, toolbox.instructions)
    check = CheckNumbers(
        turn, lambda: Evidence.of(turn.thread, turn.steps, turn.question, turn.today, prompt.notes, prompt.facts)
    )
    agent = create_agent(
        turn.services.models.chat(turn.settings.model_name),
        toolbox.tools,
        system_prompt=prompt.system,
        middleware=[RecordSteps(turn), *toolbox.middleware, check, ReplyWithProposal(), ModelCalls(turn)],
    )

    async def reply() -> str:
        state = await agent.ainvoke({"messages": [*history(turn.thread), HumanMessage(prompt.question)]})
        return str(state["messages"][-1].text)

    return await check.answer(reply())
