"""What a channel has said about reading a file, kept for its later files with the same header."""

from collections.abc import Iterable
from dataclasses import replace

from bot.channel.channel import Channel
from bot.record import Record
from bot.store.records import Records
from bot.tables.choices import Choices
from bot.tables.table import Table


class StandingChoices(Record):
    choices: Choices
    table: str
    """The table of which it was said."""
    author: str


def standing_choices(channel: Channel) -> Records[StandingChoices]:
    """Keyed by the header's key."""
    return channel.records("choices", StandingChoices)


async def remember_choices(channel: Channel, tables: Iterable[Table], author: str) -> None:
    for table in tables:
        if table.header_key:
            standing = StandingChoices(choices=replace(table.choices, spellings={}), table=table.name, author=author)
            await standing_choices(channel).put(table.header_key, standing)
