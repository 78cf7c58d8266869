"""Decides, for every platform, which buttons an answer gets and what a press does."""

from dataclasses import dataclass
from typing import Literal

from adapters.trace import code_and_output, details, has_details
from bot.channel.feedback import record_feedback
from bot.channel.standing import ForMembers, Standing
from bot.channel.thread import turn_records
from bot.channel.visits import membership_of, visited
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.faces import KnowsChannels
from bot.messages import Answer, Author, Place
from bot.runtime.services import Services
from bot.settings import Settings

GOOD, BAD = "\N{THUMBS UP SIGN}", "\N{THUMBS DOWN SIGN}"
_MOST_OFFERS = 21
"""With the four others, that is all that a message on either platform holds."""
_GONE = "I no longer have this answer."

Action = Literal["say", "stop", "code", "details", "good", "bad"]


@dataclass(frozen=True)
class Button:
    """A press of one with `text` says that in the thread, for the presser. Any other goes to `reply_to_press`."""

    action: Action
    label: str
    text: str = ""


STOP = Button("stop", "Stop", "stop")


def buttons_under(answer: Answer) -> list[Button]:
    """The answer's offers come first, in their order."""
    buttons = [Button("say", offer.label, offer.text) for offer in answer.offers[:_MOST_OFFERS]]
    if answer.working:
        buttons.append(Button("code", "Show code"))
    if has_details(answer):
        buttons.append(Button("details", "Details"))
    # Only an answer from data can be right or wrong.
    if answer.status == "answered" and (answer.working or answer.sources):
        buttons += [Button("good", GOOD), Button("bad", BAD)]
    return buttons


async def reply_to_press(
    action: Action,
    place: Place,
    question_id: str,
    who: Author,
    services: Services,
    directory: KnowsChannels,
    *,
    needs_mention: bool,
) -> str:
    """Acts on a button that names a stored turn. Returns Markdown that only the presser sees."""
    try:
        if action in ("good", "bad"):
            place, _ = await _where_stored(place, question_id, who, services, directory)
            await record_feedback(
                services.channel(place.channel_key), place, question_id, who.id, is_good=action == "good"
            )
            return _thanks(services.settings, is_good=action == "good", needs_mention=needs_mention)
        return (code_and_output if action == "code" else details)(
            await stored_answer(place, question_id, who, services, directory)
        )
    except StoreUnavailable:
        return "I can't reach my storage. Try again in a few minutes."
    except ThreadsheetError as error:
        return str(error)


async def _where_stored(
    place: Place, question_id: str, who: Author, services: Services, directory: KnowsChannels
) -> tuple[Place, Author]:
    """Where the turn is stored, and who the presser is there. A direct message's may be in a channel of theirs."""
    for other in (await visited(services.channel(place.channel_key)).all()).values():
        there = other.visited_by(place.channel_key, place.thread)
        if await turn_records(services.channel(there.channel_key), there).get(question_id):
            if not (own := membership_of(await directory.channels_of(who, there.workspace), there)):
                raise ThreadsheetError(_GONE)
            return there, own.author
    return place, who


async def stored_answer(
    place: Place, question_id: str, who: Author, services: Services, directory: KnowsChannels
) -> Answer:
    place, who = await _where_stored(place, question_id, who, services, directory)
    if not (past := await turn_records(services.channel(place.channel_key), place).get(question_id)):
        raise ThreadsheetError(_GONE)
    if not Standing(who.is_outsider, opened=services.settings.open_to_outsiders, visitor=place.visitor).sees(past):
        raise ForMembers("The working of this answer")
    return past.answer


def _thanks(settings: Settings, *, is_good: bool, needs_mention: bool) -> str:
    if is_good:
        return "Thank you. I have counted that."
    how = "Mention me in this thread" if needs_mention else "Reply in this thread"
    if not settings.has_model:
        return f"What was wrong? The line “I read this as …” shows what I understood. {how} to ask in other words."
    return f"What was wrong? {how}, and I will try again. If it is a rule that always holds, I can remember it."
