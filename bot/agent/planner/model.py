"""The planner as a LangChain chat model, so that it goes through the same loop, sandbox and trace as any other."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool

from bot import markdown
from bot.agent.planner import reading, wording
from bot.agent.planner.parser import parse
from bot.agent.planner.query import Declined, Overview, Query, Search
from bot.agent.planner.schema import Schema, read_schema
from bot.agent.planner.suggestions import suggest
from bot.agent.planner.writer import write
from bot.cards import describe
from bot.context import Turn
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Step

_FOLLOW_UP_DEPTH = 10


class Planner(BaseChatModel):
    respond: Callable[[BaseMessage], AIMessage]

    @property
    def _llm_type(self) -> str:
        return "builtin"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "Planner":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.respond(messages[-1]))])


async def answer_by_rule(turn: Turn, tools: list[BaseTool], middleware: list[AgentMiddleware[Any, Any]]) -> Answer:
    if "df" not in turn.scope:
        raise Refused(wording.decline("there is no table here yet, so upload one", []))
    table = turn.scope["df"]
    schema = await asyncio.to_thread(read_schema, table, await turn.channel.files.path(table.arrow))
    earlier = [past.question.text for past in turn.thread.turns if past.answer.steps and not past.is_command]

    def respond(last: BaseMessage) -> AIMessage:
        try:
            query = parse(turn.question.text, schema, _last_query(earlier[-_FOLLOW_UP_DEPTH:], schema))
        except Declined as reason:
            raise Refused(wording.decline(str(reason), suggest(schema))) from None
        return _conclude(query, last.artifact, schema) if isinstance(last, ToolMessage) else _act(query, schema)

    agent = create_agent(Planner(respond=respond), tools, middleware=middleware)
    state = await agent.ainvoke({"messages": [HumanMessage(turn.question.text)]})
    return Answer(text=state["messages"][-1].text)


def _last_query(questions: list[str], schema: Schema) -> Query | None:
    query = None
    for question in questions:
        with contextlib.suppress(Declined):
            query = parse(question, schema, query)
    return query


def _act(query: Query, schema: Schema) -> AIMessage:
    if isinstance(query.goal, Overview):
        return AIMessage(wording.reply(query, describe(schema.table)))
    if isinstance(query.goal, Search):
        name, arguments = "search_data", {"query": query.goal.text}
    else:
        name, arguments = "python_repl", {"code": write(query, "df")}
    return AIMessage(reading.title(query), tool_calls=[{"id": "plan", "name": name, "args": arguments}])


def _conclude(query: Query, step: Step, schema: Schema) -> AIMessage:
    if not step.ok or step.result is None:
        asked = markdown.escape(reading.read_as(query))
        raise ThreadsheetError(f"I couldn't work out {asked}:\n{markdown.fenced(step.output)}")
    return AIMessage(wording.reply(query, wording.state(query, step.result, schema)))
