"""Settles a question that reaches beyond its channel: a direct message that uses one, or a schedule for another.

The platform is asked each time whether the author is still there.
"""

from contextlib import suppress

from bot.channel.visits import in_use, membership_of, memberships
from bot.commands.schedule import require_right_to_post
from bot.commands.use import offers_of, usable_channels
from bot.errors import Refused, StoreUnavailable, ThreadsheetError
from bot.faces import KnowsChannels, Replies
from bot.messages import Answer, Place, Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn
from bot.stages.routing import Request, request_of

_ONLY_READ = {"question", "tables", "notes", "pins", "run", "report", "slides", "export", "help"}
"""What a visitor may do in a channel."""
_AT_HOME = {"use", "usage", "feedback", "forget", "stop"}
"""What is about a direct message itself, whichever channel it uses."""


async def placed(question: Question, services: Services, replies: Replies) -> Question:
    """The routed question as its turn takes it: in the channel that it is about, or else barred."""
    try:
        if question.posts_to:
            return await _for_another_channel(question, question.posts_to, services, replies)
        if question.is_direct and not (question.is_scheduled or question.has_data):
            return await _from_direct_message(question, services, replies)
    except ThreadsheetError as error:
        # A schedule can wait for the platform, and a person should not.
        if isinstance(error, StoreUnavailable) or (question.is_scheduled and not isinstance(error, Refused)):
            raise
        return question.model_copy(update={"barred": str(error)})
    return question


async def _from_direct_message(question: Question, services: Services, replies: Replies) -> Question:
    here = question.place
    used = await in_use(services.channel(here.channel_key)).get(here.thread)
    if not used or request_of(question).action in _AT_HOME:
        return question
    if not (own := membership_of(await memberships(question, services.store, replies, used.workspace), used)):
        raise Refused("I can no longer answer you from that channel. Say `use:` to choose another, or `use: nothing`.")
    place = own.place.visited_by(here.channel_key, here.thread)
    return question.model_copy(update={"place": place, "author": own.author, "is_shared": own.is_shared})


async def _for_another_channel(question: Question, to: Place, services: Services, replies: Replies) -> Question:
    found = await memberships(question, services.store, replies, to.workspace)
    there, here = membership_of(found, to), membership_of(found, question.place)
    if not (there and (here or question.is_direct)):
        raise Refused("A schedule for another channel is not posted, since its author is no longer in both.")
    require_right_to_post(there)
    return question.model_copy(update={"author": (here or there).author})


async def keep_to_bounds(turn: Turn, request: Request) -> None:
    """Raises Refused for a barred question, or a visitor's that would change the channel. A file ends a `use:`."""
    question = turn.question
    if question.barred:
        raise Refused(question.barred)
    if question.place.visitor and (request.has_data or request.overrule or request.action not in _ONLY_READ):
        way = ", or say `use: nothing` first" if question.is_direct else ""
        raise Refused(f"That would change the channel, which I only read from here. Say it in the channel{way}.")
    if question.is_direct and request.has_data and await in_use(turn.channel).get(question.place.thread):
        await in_use(turn.channel).delete(question.place.thread)
        turn.notices.append(Notice(NoticeKind.USE_ENDED))


async def with_ways_on(turn: Turn, answer: Answer) -> Answer:
    """Takes away the buttons that a visitor cannot use. Offers someone who has no tables their channels."""
    question = turn.question
    if question.place.visitor:
        offers = tuple(offer for offer in answer.offers if (offer.command or "question") in _ONLY_READ)
        return answer.model_copy(update={"offers": offers})
    is_empty = question.is_direct and turn.action in ("question", "tables") and not turn.scope
    if is_empty and not question.barred and isinstance(turn.replies, KnowsChannels):
        with suppress(ThreadsheetError):
            if offers := offers_of(await usable_channels(turn)):
                text = f"{answer.text}\n\nYou can ask here about the data of one of your channels. Choose it, then ask."
                return answer.model_copy(update={"text": text, "offers": (*answer.offers, *offers)})
    return answer
