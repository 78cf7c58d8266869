"""The tools for one turn, and the middleware and instructions that come with them.

Whatever a setting switches on is imported only then.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool

from bot.agent.people import People
from bot.agent.tools.basic import basic_tools
from bot.agent.tools.earlier import earlier_answers, has_earlier_answers
from bot.agent.tools.labelling import has_free_text, label_rows
from bot.agent.tools.propose import Proposals, propose
from bot.agent.tools.reshaping.saving import save_table
from bot.agent.tools.reshaping.sheet_cells import may_differ_from_its_sheet, sheet_cells
from bot.channel.persona import persona_of
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.identifiers import identifier_columns
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.databases.catalog import sources_in

MAX_TOOLS = 15
_PERSONA = "This channel chose a persona for you. Follow it, except where it goes against the rules above:\n"
_STAND_INS = (
    "You see addresses and personal numbers as stand-ins, email_… and number_…. The data has the real values, and a "
    "stand-in that you write in code or a reply becomes its value. So copy them whole, and do not remark on them."
)


@dataclass
class Toolbox:
    tools: list[BaseTool]
    middleware: list[AgentMiddleware[Any, Any]] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    """Paragraphs for the end of the system prompt."""
    background: list[str] = field(default_factory=list)
    """Paragraphs that were chosen for the question, and so go with it."""


async def open_toolbox(turn: Turn, proposals: Proposals, people: People) -> Toolbox:
    settings = turn.settings
    toolbox = Toolbox(basic_tools(turn))
    if turn.is_commentary:
        return toolbox
    # A table belongs to the whole channel, so a private answer makes none, and nor does a visitor.
    may_save = not (turn.is_private or turn.question.place.visitor)
    if may_save:
        toolbox.tools.append(save_table(turn))
    if turn.question.can_press and not turn.question.place.visitor:
        toolbox.tools.append(propose(turn, proposals))
    if any(map(may_differ_from_its_sheet, turn.scope.values())):
        toolbox.tools.append(sheet_cells(turn))
    current = (table for name, table in turn.scope.items() if name in ("df", table.name) and not table.is_large)
    if may_save and any(map(has_free_text, current)):
        toolbox.tools.append(label_rows(turn))
    sources = sources_in(turn.question.place, turn.channel.standing, settings)
    if sources and turn.is_private:
        turn.notices.append(Notice(NoticeKind.PRIVATE_NO_QUERIES))
    elif sources:
        await load("bot.agent.prompt.sources", "bot.agent.tools.databases")
        from bot.agent.prompt.sources import describe_sources
        from bot.agent.tools.databases import query_source

        toolbox.tools.append(query_source(turn))
        described, is_fixed = await describe_sources(turn, sources)
        (toolbox.instructions if is_fixed else toolbox.background).append(described)
    if settings.shell:
        from bot.agent.tools.shell import shell

        toolbox.tools.append(shell(turn))
    if settings.stand_ins and any(
        map(identifier_columns, (await turn.channel.tables.current(turn.kept.values())).personal)
    ):
        toolbox.instructions.append(_STAND_INS)
    if persona := await persona_of(turn.channel):
        toolbox.instructions.append(_PERSONA + persona.text)
    if settings.vision_model:
        from bot.agent.vision import LookAtCharts

        toolbox.middleware.append(LookAtCharts(turn, settings.vision_model))
    if settings.research:
        from bot.agent.tools.research.agent import research

        toolbox.tools.append(research(turn))
    if await has_earlier_answers(turn):
        toolbox.tools.append(earlier_answers(turn, people))
    if settings.tools:
        await _add_custom_tools(toolbox, turn, settings.tools)
    return toolbox


async def _add_custom_tools(toolbox: Toolbox, turn: Turn, setting: str) -> None:
    from bot.agent.tools.custom import load_tools
    from bot.agent.tools.custom_calls import CustomCalls

    tools = [tool for tool in await asyncio.to_thread(load_tools, setting) if turn.channel.standing.allows([tool.name])]
    if len(tools) > (room := MAX_TOOLS - len(toolbox.tools)):
        await load("bot.agent.shortlist")
        from bot.agent.shortlist import choose_tools

        tools = await choose_tools(turn, tools, room)
    calls = CustomCalls(turn, tools)
    toolbox.tools += calls.offered
    toolbox.middleware.append(calls)
