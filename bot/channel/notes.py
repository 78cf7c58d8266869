"""The team's dictionary: what people have taught the bot in one channel."""

from datetime import date

from bot.channel.channel import Channel
from bot.record import Record
from bot.store.records import Records


class Note(Record):
    number: int
    text: str
    author: str
    author_name: str = ""
    taught_on: date


def note_records(channel: Channel) -> Records[Note]:
    """Keyed by the note's number."""
    return channel.records("notes", Note)


async def read_notes(channel: Channel) -> list[Note]:
    """Oldest first."""
    return sorted((await note_records(channel).all()).values(), key=lambda note: note.number)
