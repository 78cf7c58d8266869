"""The part of an asker's standing that the channel cannot see to: the live sandbox, and telling them."""

from bot.channel.notes import note_records
from bot.channel.standing import WORKSPACE_NOTES
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.stages.routing import Request


async def apply_standing(turn: Turn, request: Request) -> None:
    """Says once in a thread what is left out, and counts the workspace's notes as used where a model will get them."""
    standing, thread = turn.channel.standing, turn.thread
    if thread.withheld:
        # Even a cell that failed has loaded its tables.
        turn.services.sandboxes.discard(thread.key)
    kind = NoticeKind.ASKED_BY_OUTSIDER if standing.is_outsider else None
    if request.is_question and await note_records(turn.channel, everywhere=True).all():
        if not standing.gets_workspace_notes:
            kind = kind or NoticeKind.WORKSPACE_NOTES_UNUSED
        elif turn.settings.has_model:
            standing.use([WORKSPACE_NOTES])
    told = {notice.kind for past in thread.turns for notice in past.answer.notices}
    if kind and kind not in told and request.text and not turn.question.is_scheduled:
        turn.notices.append(Notice(kind))
