"""`use:` points a direct message at a channel's data. `bot.stages.reaching` then takes its questions there."""

from collections import Counter

from bot.channel.visits import in_use, memberships, named, visited, with_tables
from bot.commands.command import Command
from bot.errors import Refused
from bot.messages import Answer, Membership, Offer
from bot.runtime.turn_state import Turn
from bot.text import markdown

_NOTHING = "nothing"


async def use(turn: Turn, words: str) -> Answer:
    question, records = turn.question, in_use(turn.channel)
    if not question.is_direct:
        raise Refused("`use:` is for a direct message with me. In a channel I use that channel's own tables.")
    if words.casefold().rstrip(".") == _NOTHING:
        await records.delete(question.place.thread)
        return Answer(text="I'm back to the tables that you send me here.")
    own = await usable_channels(turn)
    if len(found := named(own, words)) != 1:
        # The same words for a channel that is closed to them as for one that does not exist.
        missing = "None of your channels that have tables has that name. " if words and not found else ""
        if not own:
            raise Refused("None of your channels has tables that I can use. You can upload a spreadsheet here.")
        status = "refused" if missing else "answered"
        return Answer(status=status, text=f"{missing}Choose a channel to ask about.", offers=offers_of(found or own))
    place = found[0].place
    await turn.channel.store.commit(
        [records.entry(question.place.thread, place), visited(turn.channel).entry(place.channel_key, place)]
    )
    return Answer(
        text=f"Ask me about the data of **#{markdown.escape(found[0].name)}**. Nobody there sees what you ask, and "
        f"nothing there changes. To stop, say `use: {_NOTHING}`.",
        offers=(Offer(label="List its tables", text="tables", command="tables"),),
    )


async def usable_channels(turn: Turn) -> list[Membership]:
    store = turn.channel.store
    return await with_tables(
        await memberships(turn.question, store, turn.replies), store, turn.settings.open_to_outsiders
    )


def offers_of(channels: list[Membership]) -> tuple[Offer, ...]:
    """A `use:` button for each channel. It goes by id where two servers each have a channel of one name."""
    names = Counter(one.name for one in channels)
    words = (one.name if names[one.name] == 1 and " " not in one.name else one.place.channel for one in channels)
    return tuple(
        Offer(label=f"Use #{one.name}", text=f"use: #{word}", command=USE.word)
        for one, word in zip(channels, words, strict=True)
    )


USE = Command(
    "use: #CHANNEL",
    "in a direct message, lets you ask about that channel's data.",
    use,
    form=rf"\s*(?:<?#\S+|{_NOTHING}\.?)?",
)
COMMANDS = [USE]
