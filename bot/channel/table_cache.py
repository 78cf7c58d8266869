"""What one process keeps in memory of the channels' tables."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot.channel.hiding import Hiding
from bot.channel.scope import Versions, age_of
from bot.tables.table import Table

_CHANNELS, _BUILT = 256, 24


@dataclass(frozen=True)
class Listing:
    """A channel's table records, parsed. It is good for as long as the channel's revision mark stays the same."""

    revision: str | None = None
    tables: Versions = field(default_factory=Versions)
    hiding: Hiding = field(default_factory=Hiding)
    shelved: frozenset[str] = frozenset()
    """The keys of those of its tables that are on the shelf."""
    _parsed: Mapping[int, Table] = field(default_factory=dict)
    """By the hash of the record's text."""

    def after(self, revision: str | None, added: Sequence[Table], shelved: Sequence[Table]) -> "Listing":
        """The listing of current tables after this process's own commit, for which no record is read again."""
        parsed = {**self._parsed, **{hash(table.model_dump_json()): table for table in added}}
        for table in shelved:
            parsed.pop(hash(table.model_dump_json()), None)
        return Listing(revision, self.tables.after(added, shelved), self.hiding, self.shelved, parsed)

    def revised(
        self, revision: str | None, records: Mapping[str, str], shelf: Mapping[str, str], hiding: Hiding
    ) -> "Listing":
        """The listing of these records. A version never changes, so only the new ones are parsed."""
        texts = {**records, **shelf}.values()
        parsed = {hash(text): self._parsed.get(hash(text)) or Table.model_validate_json(text) for text in texts}
        return Listing(revision, Versions(sorted(parsed.values(), key=age_of)), hiding, frozenset(shelf), parsed)


class TableCache:
    def __init__(self, seconds: float) -> None:
        self.listings: TTLCache[tuple[str, bool], Listing] = TTLCache(maxsize=_CHANNELS, ttl=seconds)
        """By channel, and by whether it has the shelved versions."""
        self.built: TTLCache[tuple[str, ...], Any] = TTLCache(maxsize=_BUILT, ttl=seconds)
        """Such as search indexes, by channel, digest and name."""
        self.answered: TTLCache[str, tuple[str, str]] = TTLCache(maxsize=_CHANNELS, ttl=seconds)
        """By channel, the collection and the key of a turn that was answered. It may since have been removed."""
        self.adding: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """By channel. Tables that are added at once would each make the others hide their values again."""

    @property
    def channels(self) -> set[str]:
        return {key[0] for key in self.listings} | {key[0] for key in self.built}

    def forget(self, channel_key: str) -> None:
        self.listings.pop((channel_key, False), None)
        self.listings.pop((channel_key, True), None)
        for key in [key for key in self.built if key[0] == channel_key]:
            self.built.pop(key, None)

    def expire(self) -> None:
        self.listings.expire()
        self.built.expire()

    def clear(self) -> None:
        self.listings.clear()
        self.built.clear()
