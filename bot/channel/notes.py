"""The team's dictionary: what people have taught the bot in one channel, or for a whole workspace."""

import asyncio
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
    is_everywhere: bool = False
    post_id: str = ""
    """The post that taught it, whose deletion removes it."""

    @property
    def kind(self) -> str:
        return "workspace note" if self.is_everywhere else "note"

    @property
    def name(self) -> str:
        return f"{self.kind} {self.number}"


def note_records(channel: Channel, *, everywhere: bool = False) -> Records[Note]:
    """Keyed by the note's number."""
    if everywhere:
        return Records(channel.store, f"workspace/{channel.key.rpartition(':')[0]}/notes", Note)
    return channel.records("notes", Note)


async def read_notes(channel: Channel) -> list[Note]:
    """The workspace's, then the channel's own, which so count as the later. Each oldest first.

    The workspace's are left out for an outsider, and in a shared channel.
    """
    shared, own = await asyncio.gather(note_records(channel, everywhere=True).all(), note_records(channel).all())
    shared = shared if channel.standing.gets_workspace_notes else {}
    notes = [note for notes in (shared, own) for note in sorted(notes.values(), key=lambda note: note.number)]
    return await (channel.audience or channel).tables.without_hidden(notes)
