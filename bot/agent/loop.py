"""Builds the channel's agent for one turn, and runs it."""

from bot.agent.briefing import Briefing
from bot.agent.calls import ModelCalls
from bot.agent.graph import Agent
from bot.agent.people import People
from bot.agent.second_chance import CheckReply
from bot.agent.steps import RecordSteps
from bot.agent.tools.propose import Proposals, ReplyWithProposal
from bot.agent.tools.toolbox import open_toolbox
from bot.messages import Answer
from bot.runtime.turn_state import Turn


async def answer_by_model(turn: Turn, proposals: Proposals) -> Answer:
    people = People(turn)
    toolbox = await open_toolbox(turn, proposals, people)
    briefing = Briefing(turn, toolbox, people)
    await briefing.write()
    check = CheckReply(turn, lambda: briefing.prompt)
    layers = RecordSteps(turn), *toolbox.middleware, check, ReplyWithProposal(), briefing, ModelCalls(turn)
    agent = Agent(turn.services.models.chat(turn.settings.model_name), toolbox.tools, layers)
    answer = await check.answer(agent.reply_to(turn.question.text))
    outputs = (step.output for step in (*turn.thread.steps, *turn.steps))
    return await people.with_names(answer, "\n".join([turn.question.text, briefing.prompt.facts, *outputs]))
