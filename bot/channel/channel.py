"""A channel: its tables, its files and its other records."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from bot.channel.standing import SeenRecords, Standing
from bot.channel.table_cache import TableCache
from bot.channel.tables import Parse, Tables
from bot.record import Record
from bot.store.files import Files
from bot.store.interface import Store
from bot.store.records import Records

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Channel:
    key: str
    store: Store
    files: Files
    table_cache: TableCache
    parse: Parse
    opened: set[str] = field(default_factory=set)
    """The ids of the tables that were handed to a sandbox or a model through this object."""
    standing: Standing = field(default_factory=Standing)
    """Of the person through whose eyes it is seen."""
    audience: "Channel | None" = None
    """The other channel for which a model writes. It gets that one's notes, guides and pins in place of this one's."""
    lent: list[Record] = field(default_factory=list)
    """The guides of a private question, which are read through this object alone and never stored."""

    def seen_with(self, standing: Standing) -> "Channel":
        return replace(self, standing=standing)

    @property
    def whole(self) -> "Channel":
        """The channel with nothing withheld, for removing, hiding and clearing up. Show nobody what it gives."""
        return self.seen_with(replace(self.standing, is_outsider=False, visitor=None))

    @property
    def as_member(self) -> "Channel":
        """The channel with nothing withheld but what is another visitor's."""
        return self.seen_with(replace(self.standing, is_outsider=False))

    @property
    def prefix(self) -> str:
        """Every collection of the channel starts with this."""
        return f"channel/{self.key}/"

    @property
    def tables(self) -> Tables:
        return Tables(self.key, self.store, self.files, self.table_cache, self.parse, self.opened, self.standing)

    def records(self, name: str, kind: type[R]) -> Records[R]:
        return SeenRecords(self.store, (self.audience or self).prefix + name, kind, self.standing)


async def channel_keys(store: Store) -> list[str]:
    """The keys of the channels that have anything stored, in order."""
    return sorted({name.split("/")[1] for name in await store.collections("channel/")})
