"""The sub-agent. It sees one short question: no table, no history, no notes."""

import re
from functools import cache, partial
from importlib.resources import files

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphRecursionError

from bot.agent.calls import ModelCalls
from bot.agent.tools.research.queries import MAX_QUERIES, Queries
from bot.agent.tools.step_tool import step_tool
from bot.errors import Stopped
from bot.messages import Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.text.shortening import keep_ends

MAX_CHARACTERS = 400
_MAX_SOURCES = 10
_DESCRIPTION = (
    "Find public facts that the tables lack, with sources. "
    "The question leaves the company, so put no private names or figures in it."
)
_CITATION = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3})*)\]")


def research(turn: Turn) -> BaseTool:
    return step_tool("research", "question", _DESCRIPTION, partial(_research, turn, []))


async def _research(turn: Turn, sources: list[str], question: str) -> Step:
    """Has an agent research the question. `sources` grows through the turn, so that a number means one source."""
    if len(question) > MAX_CHARACTERS:
        return Step(ok=False, output=f"Ask in at most {MAX_CHARACTERS} characters, with no data from a table.")
    queries = Queries(turn, sources)
    agent = create_agent(
        turn.services.models.chat(turn.settings.model_name),
        queries.tools(),
        system_prompt=f"{_rules()}\nToday is {turn.today}.",
        middleware=[ModelCalls(turn)],
    )
    try:
        # A query takes two steps of the graph: the model's and the tool's.
        state = await agent.ainvoke({"messages": [HumanMessage(question)]}, {"recursion_limit": 2 * MAX_QUERIES + 4})
    except (GraphRecursionError, Stopped):
        return Step(ok=False, output="The research came to no answer. Ask for fewer facts at a time.")
    if not queries.read:
        # Whatever the sub-agent said then came from its memory, so it is not passed on.
        failures = dict.fromkeys(
            Notice(NoticeKind.RESEARCH_FAILED, [step.output]) for step in queries.steps if not step.ok
        )
        return Step(ok=False, output="The research found no source.", notices=tuple(failures))
    return _report(state["messages"][-1].text.strip(), queries.read)


def _report(text: str, read: dict[int, str]) -> Step:
    """Lists the sources that the text cites, or all that were read if it cites none."""
    cited = {int(number) for citation in _CITATION.findall(text) for number in citation.split(",")}
    listed = [number for number in read if number in cited] or list(read)[:_MAX_SOURCES]
    return Step(
        output=keep_ends(text),
        remarks=("The sources are shown under your reply.",),
        # The facts are in the queries' own steps. The sub-agent's wording of them proves nothing.
        is_hearsay=True,
        notices=tuple(Notice(NoticeKind.OUTSIDE_SOURCE, [str(number), read[number]]) for number in listed),
    )


@cache
def _rules() -> str:
    return (files("bot.agent.tools.research") / "system.md").read_text(encoding="utf-8")
