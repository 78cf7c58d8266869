"""Puts what a turn did around its reply: steps, charts, files, sources and notices."""

import time
from collections.abc import Sequence

from bot.answer.cards import what_changed
from bot.answer.offers import pin_offer
from bot.answer.outgoing import attach
from bot.errors import ThreadsheetError
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Answer, Status
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text.markdown import fenced
from bot.text.shortening import keep_ends


def cut_short(error: ThreadsheetError, turn: Turn) -> Answer:
    outputs = [step.output for step in turn.steps if step.ok and step.output]
    if error.status != "stopped" or not outputs:
        return Answer(status=error.status, text=str(error))
    evidence = Evidence.of(turn.thread, turn.steps, turn.question, turn.today)
    result, unverified = marked(keep_ends(outputs[-1], 1200), evidence)
    text = f"{error}\n\nThis is not a finished answer. The last result so far:\n{fenced(result)}"
    return Answer(status=error.status, text=text, unverified=unverified)


async def complete(answer: Answer, turn: Turn) -> Answer:
    answer = await attach(answer, turn.steps, turn.channel.files, turn.services)
    sources = _sources(turn, answer.status)
    known = {table_id for past in turn.thread.turns for table_id in past.table_ids}
    notices = [
        *turn.notices,
        *(await _new_versions(turn) if turn.question.text else []),
        *_reading_notices([*turn.uploads, *(table for table in sources if table.id not in known)]),
        *(notice for step in turn.steps for notice in step.notices),
        *answer.notices,
    ]
    answer = answer.model_copy(
        update={
            "steps": tuple(turn.steps),
            "sources": answer.sources or tuple(table.source for table in sources),
            "notices": tuple(dict.fromkeys(filter(None, notices))),
            "changes": (*(f"added table {table.key}" for table in turn.uploads), *turn.changes, *answer.changes),
            "usage": turn.usage,
            "seconds": time.perf_counter() - turn.started,
        }
    )
    pin = pin_offer(turn, answer)
    return answer.model_copy(update={"offers": (*answer.offers, pin)}) if pin else answer


async def _new_versions(turn: Turn) -> list[str]:
    """A notice for each table that got a new version."""
    renewed = [table for table in turn.uploads if table.version > 1]
    stored = await turn.channel.tables.all() if renewed else []
    return [what_changed(table, stored) for table in renewed]


def _sources(turn: Turn, status: Status) -> list[Table]:
    """The tables that the steps read. If none, an answer rests on the thread's earlier ones or the profile."""
    if status not in ("answered", "stopped"):
        return []
    used = [table_id for step in turn.steps if step.ok for table_id in step.tables]
    is_from_outside = any(step.ok and step.kind == "lookup" for step in turn.steps)
    if status == "answered" and turn.question.text and not (used or turn.is_command or is_from_outside):
        used = [table_id for cell in turn.cells for table_id in cell.tables.values()]
        used = used or [table.id for name, table in turn.scope.items() if name == "df"]
    in_scope = {table.id: table for table in turn.scope.values()}
    return [in_scope[table_id] for table_id in dict.fromkeys(used) if table_id in in_scope]


def _reading_notices(tables: Sequence[Table]) -> list[str]:
    several = len({table.id for table in tables}) > 1
    return [f"{table.name}: {notice}" if several else notice for table in tables for notice in table.notices]
