"""Takes in the data that a message brings."""

from dataclasses import replace

from bot.channel.guides import read_guides
from bot.commands.reading import read_as_told
from bot.errors import ThreadsheetError
from bot.following.awaiting import note_unread
from bot.following.updating import update_collections
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_people
from bot.pins.definitions import pins_affected
from bot.runtime.turn_state import Turn
from bot.sources.pictures import Allowance
from bot.sources.uploads import read_uploads, unopened_links
from bot.stages.routing import Request
from bot.tables.choices import NO_CHOICES
from bot.text import markdown


async def take_in_data(turn: Turn, request: Request) -> list[Notice]:
    """Reads the message's files, or reads one again as it says. Returns what to tell the asker first."""
    question, overrule = turn.question, request.overrule
    if request.is_question and turn.thread.has_lost_answers:
        turn.notices.append(Notice(NoticeKind.ANSWERS_LOST))
    if request.is_question and not request.has_data and any(past.has_lost_data for past in turn.thread.turns[-1:]):
        turn.notices.append(Notice(NoticeKind.DATA_THINNED))
    said = overrule.choices if overrule and request.has_data else NO_CHOICES
    allowance = Allowance(turn.add_usage, turn.no_model_because)
    uploads, guides, unread = await read_uploads(turn.services, turn.channel, question, turn.replies, said, allowance)
    turn.refusals.extend(unread)
    turn.changes.extend(f"added guide {guide.name}" for guide in guides if guide.is_new)
    kept = [notice for guide in guides for notice in guide.notices]
    if new := {guide.name for guide in guides if guide.is_new}:
        kept += await pins_affected(
            turn.channel, (one.text for one in await read_guides(turn.channel) if one.name in new)
        )
    if unread and not uploads:
        # An older table must not answer in their place.
        guided = markdown.escape(" ".join(map(for_people, kept)))
        raise ThreadsheetError("\n\n".join([*map(for_people, unread), guided]).strip())
    turn.notices.extend(unread)
    if request.is_question and not uploads:
        earlier = [replace(notice, kind=NoticeKind.EARLIER_FILE_UNREAD) for notice in turn.thread.open_refusals]
        earlier += [Notice(NoticeKind.FILES_UNSEEN)] if question.may_gain_files else []
        turn.notices.extend([*question.caveats, *unopened_links(request.text), *earlier])
    if request.is_question:
        await note_unread(turn)
    await turn.take_in(uploads)
    opening = [await read_as_told(turn, overrule)] if overrule and not request.has_data else kept
    return [*opening, *await update_collections(turn)] if turn.uploads else opening
