"""The planner as a LangChain chat model, so that it goes through the same loop, sandbox and trace as any other."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool

from bot.agent.graph import Agent
from bot.channel.notes import read_notes
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Step
from bot.planner.definitions import check_notes
from bot.planner.planning import Plan, make_plan, schema_of
from bot.planner.query import Declined, Overview, Search
from bot.planner.replying import reading, replies
from bot.planner.replying.wording import Statement, state
from bot.planner.suggestions import suggest
from bot.planner.writing.writer import write
from bot.runtime.turn_state import Turn
from bot.text import markdown


class Planner(BaseChatModel):
    """Makes the one tool call that it was built with, and then has nothing to add."""

    action: AIMessage

    @property
    def _llm_type(self) -> str:
        return "builtin"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "Planner":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        message = AIMessage("") if isinstance(messages[-1], ToolMessage) else self.action
        return ChatResult(generations=[ChatGeneration(message=message)])


async def answer_by_rule(turn: Turn, tools: list[BaseTool], middleware: list[AgentMiddleware[Any, Any]]) -> Answer:
    if "df" not in turn.scope:
        raise Refused(replies.NO_TABLE)
    notes = await read_notes(turn.channel)
    try:
        plan = await make_plan(turn)
        check_notes(notes, turn.question.text, plan.query)
    except Declined as reason:
        suggestions = await asyncio.to_thread(suggest, await schema_of(turn, turn.scope["df"]), notes=notes)
        raise Refused(replies.decline(str(reason), suggestions)) from None

    if isinstance(plan.query.goal, Overview):
        statement = replies.overview(plan.query.goal, plan.schema.table)
    else:
        planner = Planner(action=await asyncio.to_thread(_action, plan))
        await Agent(planner, tools, middleware).run([HumanMessage(turn.question.text)])
        statement = _conclusion(plan, turn.steps[-1])
    return Answer(
        status="answered" if statement.is_settled else "refused",
        text=replies.reply(plan, statement.text, turn.steps, has_notes=bool(notes)),
        value=statement.value,
    )


def _action(plan: Plan) -> AIMessage:
    if isinstance(plan.query.goal, Search):
        name, arguments = "search_data", {"query": plan.query.goal.text}
    else:
        name, arguments = "python_repl", {"code": write(plan.query, plan.variable, plan.schema)}
    return AIMessage(reading.title(plan.query), tool_calls=[{"id": "plan", "name": name, "args": arguments}])


def _conclusion(plan: Plan, step: Step) -> Statement:
    if not step.ok or step.result is None:
        asked = markdown.escape(reading.read_as(plan.query))
        raise ThreadsheetError(f"I couldn't work out {asked}:\n{markdown.fenced(step.output)}")
    return state(plan.query, step.result, plan.schema, has_file=bool(step.files))
