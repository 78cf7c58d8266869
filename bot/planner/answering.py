"""Answers a question by rule: plans it, takes the one step that the plan needs, and words the result."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Offer, Status, Step
from bot.notices.wording import for_people
from bot.planner import reading
from bot.planner.definitions import Definition, check_definitions, read_definitions
from bot.planner.doubts import by_currency, doubts_of
from bot.planner.grammar.parser import parse
from bot.planner.nearest import nearest
from bot.planner.planning import Plan, earlier_questions, make_plan
from bot.planner.printed import answer_from_set_aside
from bot.planner.query import Declined, Overview, Query, Search
from bot.planner.replying import replies
from bot.planner.replying.wording import Statement, state
from bot.planner.schema import read_schema
from bot.planner.writing.writer import write
from bot.retrieval.search import search_tables
from bot.runtime.turn_state import Turn
from bot.text import markdown
from bot.text.shortening import clip


async def answer_by_rule(turn: Turn) -> Answer:
    is_advised = any(replies.CONNECT in past.answer.text for past in turn.thread.turns)
    advice = "" if turn.settings.has_model or is_advised else f"\n\n{replies.CONNECT}"
    if "df" not in turn.scope:
        raise Refused(replies.NO_TABLE + advice)
    definitions, taught = await read_definitions(turn.channel)
    try:
        plan = await make_plan(turn)
        check_definitions(definitions, turn.question.text, plan.query)
    except Declined as reason:
        return await answer_from_set_aside(turn) or await _decline(turn, reason, definitions, advice)

    plan = replace(plan, query=by_currency(plan.query, plan.schema.table))
    if doubts := doubts_of(plan.query, plan.schema.table):
        doubt = markdown.escape(for_people(doubts[0]))
        return Answer(status="refused", text=f"I can't give a figure for that. {doubt}")

    if isinstance(plan.query.goal, Overview):
        statement = replies.overview(plan.query.goal, plan.schema.table)
    else:
        statement = _conclusion(plan, await _carry_out(turn, plan))
    text, on_paper = replies.reply(plan, statement.text, turn.steps, unapplied=taught)
    status: Status = "answered" if statement.is_settled else "refused"
    return Answer(status=status, text=text, on_paper=on_paper, value=statement.value)


async def _decline(turn: Turn, reason: Declined, definitions: Sequence[Definition], advice: str) -> Answer:
    schema, earlier = await read_schema(turn.channel.tables, turn.scope["df"]), earlier_questions(turn)

    def read(question: str) -> Query:
        check_definitions(definitions, question, query := parse(question, schema, turn.today, earlier))
        return query

    questions = await asyncio.to_thread(nearest, turn.question.text, reason, schema, read)
    try:
        # That a guide defines the word says more than that no column has it.
        check_definitions(definitions, turn.question.text)
    except Declined as defined:
        reason = defined
    return Answer(
        status="refused",
        text=f"I can't answer that without a language model: {reason}.{advice}",
        offers=tuple(Offer(label=question, text=question) for question in questions),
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
