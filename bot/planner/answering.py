"""Answers a question by rule: plans it, takes the one step that the plan needs, and words the result."""

import asyncio

from bot.channel.notes import read_notes
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Step
from bot.planner.definitions import check_notes
from bot.planner.planning import Plan, make_plan
from bot.planner.query import Declined, Overview, Search
from bot.planner.replying import reading, replies
from bot.planner.replying.wording import Statement, state
from bot.planner.schema import read_schema
from bot.planner.suggestions import suggest
from bot.planner.writing.writer import write
from bot.retrieval.search import search_tables
from bot.runtime.turn_state import Turn
from bot.text import markdown
from bot.text.shortening import clip


async def answer_by_rule(turn: Turn) -> Answer:
    advice = "" if turn.settings.has_model else f"\n\n{replies.CONNECT}"
    if "df" not in turn.scope:
        raise Refused(replies.NO_TABLE + advice)
    notes = await read_notes(turn.channel)
    try:
        plan = await make_plan(turn)
        check_notes(notes, turn.question.text, plan.query)
    except Declined as reason:
        suggestions = await asyncio.to_thread(
            suggest, await read_schema(turn.channel.tables, turn.scope["df"]), notes=notes
        )
        raise Refused(replies.decline(str(reason), suggestions) + advice) from None

    if isinstance(plan.query.goal, Overview):
        statement = replies.overview(plan.query.goal, plan.schema.table)
    else:
        statement = _conclusion(plan, await _carry_out(turn, plan))
    return Answer(
        status="answered" if statement.is_settled else "refused",
        text=replies.reply(plan, statement.text, turn.steps, has_notes=bool(notes)),
        value=statement.value,
    )


async def _carry_out(turn: Turn, plan: Plan) -> Step:
    reason = clip(reading.title(plan.query), 300)
    if isinstance(goal := plan.query.goal, Search):
        searching = search_tables(turn.scope, goal.text, turn.channel.tables, turn.services.models, turn.replies)
        return await turn.take_step("search_data", {"query": goal.text}, reason, searching)
    code = await asyncio.to_thread(write, plan.query, plan.variable, plan.schema)
    return await turn.take_step("python_repl", {"code": code}, reason, turn.run_cell(code, by_rule=True))


def _conclusion(plan: Plan, step: Step) -> Statement:
    if not step.ok or step.result is None:
        asked = markdown.escape(reading.read_as(plan.query))
        raise ThreadsheetError(f"I couldn't work out {asked}:\n{markdown.fenced(step.output)}")
    return state(plan.query, step.result, plan.schema, has_file=bool(step.files))
