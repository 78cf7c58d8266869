"""Puts what a turn did around its reply: steps, charts, files, sources and notices."""

import time
from collections.abc import Sequence

from bot.answer.cards import what_changed
from bot.answer.copies import csv_copies
from bot.answer.hidden import hidden_notices
from bot.answer.offers import pin_offer
from bot.answer.outgoing import attach
from bot.answer.sources import sources_of
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Answer, File
from bot.runtime.turn_state import Turn
from bot.tables.personal.withholding import without_examples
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
    copies: list[File] = []
    try:
        copies = [] if turn.question.is_unasked else await csv_copies(turn.uploads, turn.channel)
        answer = answer.model_copy(update={"files": (*answer.files, *copies)})
        answer = await attach(answer, turn.steps, turn.channel.files, turn.services)
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        left_out = f"This answer's charts and files were left out. {error}"
        answer = answer.model_copy(update={"charts": (), "files": (), "notices": (*answer.notices, left_out)})
    # A copy that was replaced by a safe one, or left out, is in no record by which it could be forgotten later.
    if unsent := {one.digest for one in copies} - {one.digest for one in answer.files}:
        await turn.channel.tables.discard(*unsent)
    sources = await sources_of(answer, turn)
    known = {table_id for past in turn.thread.turns for table_id in past.table_ids}
    readings = _reading_notices([*turn.uploads, *(table for table in sources if table.id not in known)])
    notices = [
        *(
            f"{turn.stale[one.feed]} This answer uses the version {one.arrival}."
            for one in sources
            if one.feed in turn.stale
        ),
        *turn.notices,
        *hidden_notices(turn.uploads, sources, turn.steps),
        *(await _new_versions(turn) if turn.question.text else []),
        *(map(without_examples, readings) if turn.question.is_unasked else readings),
        *(notice for step in turn.steps for notice in step.notices),
        *answer.notices,
    ]
    answer = with_record(answer, turn).model_copy(
        update={
            "sources": answer.sources or tuple(table.source for table in sources),
            "notices": tuple(dict.fromkeys(filter(None, notices))),
        }
    )
    proposed = turn.offers if answer.status == "answered" else []
    pin = None if any(offer.label == "Pin" for offer in proposed) else pin_offer(turn, answer)
    return answer.model_copy(update={"offers": (*proposed, *answer.offers, *([pin] if pin else []))})


def with_record(answer: Answer, turn: Turn) -> Answer:
    """Adds what the turn did and spent, which even a failed one must account for."""
    return answer.model_copy(
        update={
            "steps": tuple(turn.steps),
            "changes": (*(f"added table {table.key}" for table in turn.uploads), *turn.changes, *answer.changes),
            "usage": turn.usage,
            "seconds": time.perf_counter() - turn.started,
        }
    )


async def _new_versions(turn: Turn) -> list[str]:
    """A notice for each table that got a new version."""
    renewed = [table for table in turn.uploads if table.version > 1]
    stored = await turn.channel.tables.all() if renewed else []
    return [what_changed(table, stored) for table in renewed]


def _reading_notices(tables: Sequence[Table]) -> list[str]:
    several = len({table.id for table in tables}) > 1
    return [f"{table.name}: {notice}" if several else notice for table in tables for notice in table.notices]
