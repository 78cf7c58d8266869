"""A channel's persona: the voice and standing instructions that go with its questions."""

from bot.channel.channel import Channel
from bot.messages import Author
from bot.record import Record
from bot.store.records import Records

PERSONA = "persona"


class Persona(Record):
    text: str
    author: Author
    post_id: str = ""
    """Of the message that set it."""


def persona_records(channel: Channel) -> Records[Persona]:
    """Holds at most one, under the key PERSONA."""
    return channel.records("persona", Persona)


async def persona_of(channel: Channel) -> Persona | None:
    persona = await persona_records(channel).get(PERSONA)
    return persona and (await channel.tables.without_hidden([persona]))[0]
