"""Puts what a turn did around its reply: steps, charts, files, sources and notices."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.answer.cards import what_changed
from bot.answer.copies import csv_copies
from bot.answer.hidden import hidden_notices
from bot.answer.issues import issue_notice
from bot.answer.offers import offers_under
from bot.answer.outgoing import attach
from bot.answer.sources import sources_of
from bot.channel.scope import Versions
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.following.awaiting import unread_notices
from bot.following.updating import lag_notices
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Answer, File
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.bearing import reading_notices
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
    copies: list[File] = []
    try:
        copies = [] if turn.question.is_unasked else await csv_copies(turn.uploads, turn.channel)
        answer = answer.model_copy(update={"files": (*answer.files, *copies)})
        answer = await attach(answer, turn.steps, turn.channel.files, turn.services)
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        left_out = Notice(NoticeKind.ATTACHMENTS_LOST, [str(error)])
        answer = answer.model_copy(update={"charts": (), "files": (), "notices": (*answer.notices, left_out)})
    # A copy that was replaced by a safe one, or left out, is in no record by which it could be forgotten later.
    if unsent := {one.digest for one in copies} - {one.digest for one in answer.files}:
        await turn.channel.tables.discard(*unsent)
    sources = await sources_of(answer, turn)
    answer = await _with_notices(with_record(answer, turn), turn, sources)
    guides = [name for name in turn.guides if answer.status == "answered" and _may_rest_on(name, answer, sources)]
    cited = (*(answer.sources or (table.source for table in sources)), *(f"guide {name}" for name in guides))
    return answer.model_copy(update={"sources": cited, "offers": await offers_under(answer, turn)})


def _may_rest_on(guide: str, answer: Answer, sources: Sequence[Table]) -> bool:
    """Whether the answer may rest on the guide. A reply that only greets, or offers a command, does not."""
    names = "guide", Path(guide).stem.casefold()
    return bool(sources) or any(map(str.isdigit, answer.text)) or any(name in answer.text.casefold() for name in names)


async def _with_notices(answer: Answer, turn: Turn, sources: Sequence[Table]) -> Answer:
    """Adds the turn's notices to the answer. The most pressing come first, since only a few are shown."""
    is_card = not turn.question.text
    readings = reading_notices(turn.uploads, sources, turn.thread, turn.steps, is_card=is_card)
    if turn.question.is_unasked:
        readings = [notice.without_values() for notice in readings]
    versions = {} if is_card else await _new_versions(turn)
    used = {table.id for table in sources}
    notices = [
        *(
            Notice(NoticeKind.STALE, [turn.stale[one.feed], one.arrival], [one.name])
            for one in sources
            if one.feed in turn.stale
        ),
        *await unread_notices(turn, sources),
        *turn.notices,
        *await lag_notices(turn.channel, sources),
        *hidden_notices(turn, sources),
        *(notice for step in turn.steps for notice in step.notices),
        *answer.notices,
        *(replace(notice, is_minor=table_id not in used) for table_id, notice in versions.items()),
        *readings,
    ]
    once: dict[Notice, Notice] = {}
    for notice in notices:
        once.setdefault(replace(notice, is_minor=False), notice)
    return answer.model_copy(update={"notices": tuple(once.values())})


def with_record(answer: Answer, turn: Turn) -> Answer:
    """Adds what the turn did and spent, which even a failed one must account for."""
    return answer.model_copy(
        update={
            "action": turn.action,
            "steps": tuple(turn.steps),
            "changes": (*(f"added table {table.key}" for table in turn.uploads), *turn.changes, *answer.changes),
            "usage": turn.usage,
            "seconds": time.perf_counter() - turn.started,
        }
    )


async def _new_versions(turn: Turn) -> dict[str, Notice]:
    """A notice for each table that got a new version or joined an export, by its id."""
    stored = await turn.channel.tables.current() if turn.uploads else Versions()
    told = (
        (one, what_changed(one, stored) or (not one.position and issue_notice(one, stored))) for one in turn.uploads
    )
    return {table.id: notice for table, notice in told if notice}
