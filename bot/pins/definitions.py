"""Keeps one definition for each figure: finds the pins that a question, a note or a guide bears on."""

from collections.abc import Iterable

from bot.channel.channel import Channel
from bot.channel.feedback import disliked_pins
from bot.channel.guides import read_guides
from bot.channel.notes import read_notes
from bot.channel.thread import turn_records
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.pin import Pin, pin_records
from bot.pins.reliance import Reliance
from bot.retrieval.words import COMMON, name_words
from bot.text.shortening import first_few

_STEM = 6


def telling_words(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:_STEM] for word in name_words(text) if word not in COMMON and not word.isdecimal()
    } - {""}


def bearing(pin: Pin, text: str) -> int:
    """How many of the pin's words a paragraph of the text has. It is 0 unless they are enough to name its figure."""
    name, asked = telling_words(pin.name), telling_words(pin.question)
    columns = {word for one in pin.inputs for column in one.needs for word in telling_words(column)}
    best = 0
    for words in map(telling_words, text.split("\n\n")):
        shared = words & (name | asked)
        if (
            len(shared) > 1
            or shared & columns
            or (shared and 2 * len(shared) >= len(name | asked))
            or (name and name <= words)
        ):
            best = max(best, len(shared))
    return best


async def pins_in_good_standing(channel: Channel) -> list[Pin]:
    """The channel's pins, less those whose answer, or one of whose runs, got a thumbs down."""
    pins = await pin_records(channel).all()
    disliked = await channel.store.items(disliked_pins(channel)) if pins else {}
    return [pin for key, pin in sorted(pins.items()) if key not in disliked and not await _was_disliked(channel, pin)]


async def _was_disliked(channel: Channel, pin: Pin) -> bool:
    past = pin.answer and await turn_records(channel, pin.answer.place).get(pin.answer.question_id)
    return bool(past and False in past.verdicts.values())


async def all_taught(channel: Channel) -> frozenset[str]:
    """The ids of the channel's notes and guides."""
    return frozenset(await _taught(channel))


async def taught_since(channel: Channel, pin: Pin, reliance: Reliance) -> list[Notice]:
    """A notice if a note or a guide that bears on the pin came after it was pinned or confirmed."""
    later = (one for key, one in (await _taught(channel)).items() if key not in reliance.taught)
    names = [name for name, text in later if bearing(pin, text)]
    return [Notice(NoticeKind.TAUGHT_SINCE, [pin.name, first_few(names, 3)])] if names else []


async def pins_affected(channel: Channel, texts: Iterable[str]) -> list[Notice]:
    text = "\n\n".join(texts)
    pins = (await pin_records(channel).all()).values() if text else ()
    names = sorted(pin.name for pin in pins if bearing(pin, text))
    return [Notice(NoticeKind.PINS_AFFECTED, names)] if names else []


async def _taught(channel: Channel) -> dict[str, tuple[str, str]]:
    """The name and the text of each, by an id. A note's number alone may be used again."""
    notes = {f"{one.name} {one.taught_on} {one.post_id}": (one.name, one.text) for one in await read_notes(channel)}
    return notes | {one.origin.id: (f"the guide {one.name}", one.text) for one in await read_guides(channel)}
