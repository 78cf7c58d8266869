"""Brings a turn to an answer whatever goes wrong, and stores it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.answer.completing import complete, cut_short, with_record
from bot.channel.fence import Overtaken
from bot.channel.storing import note_loose_files, store_turn
from bot.channel.tables import CollectionLost, TableReplaced
from bot.channel.thread import PastTurn
from bot.channel.unread import give_up_on
from bot.errors import StoreUnavailable, ThreadsheetError, naming_disk_faults
from bot.following.updating import restore_collection
from bot.messages import Answer, Question, Route
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn
from bot.text.surrogates import well_formed

log = logging.getLogger(__name__)


async def despite_damage(turn: Turn, respond: Callable[[], Awaitable[Answer]]) -> Answer:
    """Calls `respond` again if a table turns out to be damaged, and its rebuilt data is a new version."""
    while True:
        try:
            return await respond()
        except CollectionLost as lost:
            await restore_collection(turn, lost)
        except TableReplaced as replaced:
            if replaced.notice in turn.notices:
                raise
            turn.notices.append(replaced.notice)
            turn.changes.append(f"added table {replaced.new.key}")
            turn.swap(replaced.old, replaced.new)


async def completed(turn: Turn, responding: Awaitable[Answer]) -> Answer:
    """Adds the steps, sources and notices to the reply. Any fault but an outage of the store becomes the answer."""
    try:
        try:
            with naming_disk_faults():
                answer = await responding
        except (StoreUnavailable, Overtaken):
            raise
        except ThreadsheetError as error:
            answer = await asyncio.to_thread(cut_short, error, turn)
        return well_formed(await complete(well_formed(answer), turn))
    except (StoreUnavailable, Overtaken):
        raise
    except Exception:
        log.exception("A turn failed")
        text = "Something went wrong on my side. The bot's log has the details."
        return well_formed(with_record(Answer(status="failed", text=text), turn))


async def keep_turn(turn: Turn, answer: Answer, *, is_remembered: bool) -> Answer:
    """Stores the turn in its thread, unless it is private, silent or not to be remembered. Returns what to deliver."""
    question = turn.question
    await note_loose_files(turn.channel, question.turn_id, answer)
    if turn.is_private:
        await turn.require_current()
        turn.services.sandboxes.discard(turn.thread.key)
        return answer.model_copy(update={"offers": ()})
    if is_remembered and not answer.is_silent:
        # Pasted cells are kept as a table, and nowhere else.
        files = tuple(file.model_copy(update={"text": ""}) for file in question.files)
        lately = question.asked_at - turn.settings.pause_minutes * 60
        past = PastTurn(
            number=turn.thread.next_number,
            question=question.model_copy(update={"files": files, "route": Route(), "about": None}),
            answer=answer,
            kept=turn.kept,
            quoted=tuple(sorted(turn.quoted | turn.thread.quoted)),
            is_command=turn.is_command,
            refusals=tuple(turn.refusals),
            draws_on=await _holdings_behind(turn, answer),
            is_apart=await _is_apart(turn),
            visitor=question.place.visitor,
            corrects=turn.thread.faulted_by(question.author.id, lately) if turn.action in ("question", "teach") else "",
        )
        await store_turn(turn.channel, well_formed(past), [*turn.scope.values(), *turn.uploads])
    return answer


async def with_files_left(services: Services, question: Question, answer: Answer) -> Answer:
    """Records that the message's unread files will not become tables. The answer says so if it was stopped."""
    is_stopped = answer.status == "stopped"
    left = await give_up_on(
        services.channel(question.place.channel_key), question, "stopped" if is_stopped else "failed"
    )
    if not (left and is_stopped):
        return answer
    return answer.model_copy(update={"notices": (Notice(NoticeKind.FILES_NOT_KEPT, left), *answer.notices)})


async def _holdings_behind(turn: Turn, answer: Answer) -> tuple[str, ...]:
    """Names all that the turn and its thread have used. An answer that read no table may quote the thread's own."""
    read = {table_id for step in answer.steps for table_id in step.tables}
    read = (read if read or turn.is_command else set(turn.kept.values())) | turn.quoted
    stored = (await turn.channel.tables.current(read)).by_id if read else {}
    tables = [*(stored[one] for one in read if one in stored), *turn.uploads]
    return tuple(sorted(turn.channel.standing.used.union(*(table.origin.draws_on for table in tables))))


async def _is_apart(turn: Turn) -> bool:
    if not turn.channel.standing.is_outsider:
        return False
    kept = set(turn.thread.kept.values())
    return bool(turn.thread.withheld or kept - (await turn.channel.tables.current(kept)).by_id.keys())
