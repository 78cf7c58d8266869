"""Documents that explain a channel's data. Only their text is kept."""

import re
from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.channel.tables import DELETED, upload_index
from bot.errors import UnreadableFile
from bot.messages import Cell
from bot.record import Record
from bot.store.interface import Entry
from bot.store.records import Records
from bot.tables.names import without_copy_number
from bot.tables.table import Upload


class Guide(Record):
    origin: Upload
    author_name: str = ""
    text: str

    @property
    def name(self) -> str:
        return without_copy_number(self.origin.file_name)

    @property
    def key(self) -> str:
        """The author and the name, so that a person's next upload replaces their own guide and nobody else's."""
        return f"{self.origin.author} {self.name.casefold()}"


def _records(channel: Channel) -> Records[Guide]:
    return channel.records("guides", Guide)


async def read_guides(channel: Channel) -> list[Guide]:
    """Oldest first."""
    by_key = await _records(channel).all() | {one.key: one for one in channel.lent if isinstance(one, Guide)}
    guides = sorted(by_key.values(), key=lambda guide: (guide.origin.at, guide.key))
    return await (channel.audience or channel).tables.without_hidden(guides)


async def guides_for(channel: Channel, cells: Sequence[Cell]) -> dict[str, str]:
    """The guides' texts by name, if one of these cells may call `guide`. Guides that share a name are joined."""
    guides = await read_guides(channel) if any(re.search(r"\bguide\b", cell.code) for cell in cells) else []
    return {guide.name: "\n\n".join(one.text for one in guides if one.name == guide.name) for guide in guides}


def sent_whole(guides: Sequence[Guide], room: int) -> list[Guide]:
    """The guides that are sent whole: all if they fit, and else the shortest, in half of the room."""
    room, keys = room if sum(len(guide.text) for guide in guides) <= room else room // 2, set()
    for guide in sorted(guides, key=lambda guide: len(guide.text)):
        if (room := room - len(guide.text)) >= 0:
            keys.add(guide.key)
    return [guide for guide in guides if guide.key in keys]


async def add_guide(channel: Channel, guide: Guide, replaced: Guide | None) -> None:
    entries = _index(channel, guide, channel.key)
    stale = [one for one in _index(channel, replaced, None) if one._replace(value=channel.key) not in entries]
    marks = [Entry(DELETED, upload_index(channel.key, one), None) for one in _ids(guide)]
    if not await channel.store.commit([*stale, *entries, _records(channel).entry(guide.key, guide)], expect=marks):
        raise UnreadableFile(guide.origin.file_name, "it was deleted while I was reading it.")


async def remove_guide(channel: Channel, guide: Guide) -> None:
    await channel.store.commit([_records(channel).entry(guide.key, None), *_index(channel, guide, None)])


def guide_index(channel_key: str, upload_or_post_id: str) -> str:
    """The collection whose values are the channels, across a workspace, that have a guide of this file or post."""
    return f"{upload_index(channel_key, upload_or_post_id)}/guides"


def _index(channel: Channel, guide: Guide | None, value: str | None) -> list[Entry]:
    if not guide:
        return []
    return [Entry(guide_index(channel.key, one), f"{channel.key} {guide.key}", value) for one in _ids(guide)]


def _ids(guide: Guide) -> set[str]:
    return {guide.origin.id, guide.origin.post_id}
