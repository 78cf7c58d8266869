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
    if not request.text or turn.question.is_scheduled or not (request.is_question or standing.is_outsider):
        return
    has_notes = bool(await note_records(turn.channel, everywhere=True).all())
    if has_notes and standing.gets_workspace_notes and request.is_question and turn.settings.has_model:
        standing.use([WORKSPACE_NOTES])
    kind = NoticeKind.ASKED_BY_OUTSIDER if standing.is_outsider else NoticeKind.WORKSPACE_NOTES_UNUSED
    lacks_something = (has_notes and not standing.gets_workspace_notes) or await _lacks_data(turn)
    if lacks_something and all(notice.kind != kind for past in thread.turns for notice in past.answer.notices):
        turn.notices.append(Notice(kind))


async def _lacks_data(turn: Turn) -> bool:
    channel, settings = turn.channel, turn.settings
    if not channel.standing.is_outsider:
        return False
    may_lack = turn.thread.withheld or settings.sources or settings.tools
    return bool(may_lack) or len(await channel.tables.all()) < len(await channel.as_member.tables.all())
