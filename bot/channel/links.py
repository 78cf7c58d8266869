"""The addresses from which a channel's linked tables are fetched."""

from bot.channel.channel import Channel
from bot.record import Derived
from bot.store.records import Records


class Link(Derived):
    name: str
    address: str
    file_name: str
    author: str
    post_id: str
    linked_at: float
    is_unasked: bool = False
    gid: str = ""
    resource_key: str = ""
    ends_its_lines: bool = False
    """It was a text that ended in a line break, so a later one that does not may have been cut."""
    allowed_by: str = ""
    """The admin who let the service account read this private sheet for this channel."""

    @property
    def feed(self) -> str:
        return feed_of(self.name)


def feed_of(name: str) -> str:
    return f"link:{name}"


def link_records(channel: Channel) -> Records[Link]:
    """Keyed by feed."""
    return channel.records("links", Link)
