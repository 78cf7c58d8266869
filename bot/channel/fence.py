"""Keeps a running turn from storing what a removal has taken away meanwhile, on whichever worker that was.

Each removal leaves a record, and raises the channel's stamp in the same commit. Every commit of a turn expects the
stamp that the turn last saw. Only if that has changed are the records read, to see whether they concern the turn.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bot.channel.tables import DELETED, REVISION, REVISIONS, revisions_of, upload_index
from bot.errors import ThreadsheetError
from bot.messages import Place
from bot.record import Record
from bot.store.interface import Entry, Store
from bot.store.records import Records

_REMOVALS, _STAMP, _LAST_TURN = "removals/", "removal", "turn"


class Removal(Record):
    is_everything: bool = False
    threads: frozenset[str] = frozenset()
    """Those that were forgotten, or lost a turn."""
    tables: frozenset[str] = frozenset()
    replaced: frozenset[str] = frozenset()
    """The digests of data that its tables no longer show."""


class Overtaken(ThreadsheetError):
    def __init__(self) -> None:
        super().__init__(
            "Something that this thread used was removed while I was working, or a column was hidden or unhidden. "
            "So I discarded this answer with its steps, charts and files. Ask again to use what is there now."
        )


@dataclass(frozen=True)
class Marks:
    """What tells whether a channel has changed since they were read."""

    channel_key: str
    values: Mapping[str, str]

    @classmethod
    async def read(cls, store: Store, channel_key: str) -> "Marks":
        return cls(channel_key, await store.items(revisions_of(channel_key)))

    @property
    def stamp(self) -> Entry:
        return self._entry(_STAMP)

    @property
    def unchanged(self) -> list[Entry]:
        """For a commit to expect if no table or turn may have come or gone."""
        return [self._entry(key) for key in (REVISION, _STAMP, _LAST_TURN)]

    def recording(self, store: Store, removal: Removal) -> list[Entry]:
        """The writes for a removal, whose commit must expect `stamp`. Stamps rise even if a worker's clock is slow."""
        stamp = repr(max(time.time(), float(self.stamp.value or 0) + 0.001))
        return [self.stamp._replace(value=stamp), _removals(store, self.channel_key).entry(stamp, removal)]

    def _entry(self, key: str) -> Entry:
        return Entry(revisions_of(self.channel_key), key, self.values.get(key))


def turn_mark(channel_key: str, turn_id: str) -> Entry:
    """The write by which a removal notices a turn that was stored after it had listed the others."""
    return Entry(revisions_of(channel_key), _LAST_TURN, turn_id)


@dataclass
class Fence:
    """One turn's view of the store. A commit raises Overtaken once a removal has taken something that the turn has."""

    store: Store
    place: Place
    stamp: Entry
    is_hit: Callable[[Removal], bool] = lambda _: False
    """Whether a removal takes one of the tables that the turn has by now."""
    only_removes: bool = False
    """The turn keeps and quotes nothing of the channel, so only someone else's wipe overtakes it."""
    post_id: str = ""
    is_deleted: bool = False
    """The turn's own post has been deleted."""
    removals: dict[str, Removal] = field(default_factory=dict)
    """Those since the turn began, by their stamps."""
    _own: set[str] = field(default_factory=set)

    async def catch_up(self) -> None:
        """Reads the removals that are new."""
        for mark in self._not_deleted:
            self.is_deleted = bool(await self.store.get(mark.collection, mark.key))
        seen, latest = self.stamp.value, await self.store.get(self.stamp.collection, self.stamp.key)
        if latest != seen:
            recorded = await _removals(self.store, self.place.channel_key).all()
            self.removals |= {stamp: one for stamp, one in recorded.items() if float(stamp) > float(seen or 0)}
            self.stamp = self.stamp._replace(value=latest)

    @property
    def _not_deleted(self) -> list[Entry]:
        return [Entry(DELETED, upload_index(self.place.channel_key, self.post_id), None)] if self.post_id else []

    @property
    def is_overtaken(self) -> bool:
        return self.is_deleted or bool(self._overtaking)

    @property
    def has_overtaken_itself(self) -> bool:
        """As when a new file has a column that is hidden from the start, and the thread has quoted it."""
        return bool(self._overtaking) and self._overtaking <= self._own

    @property
    def _overtaking(self) -> set[str]:
        wipes = {stamp for stamp, one in self.removals.items() if one.is_everything}
        if self.only_removes:
            return wipes - self._own
        thread = self.place.thread_key
        return wipes | {stamp for stamp, one in self.removals.items() if thread in one.threads or self.is_hit(one)}

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        own = {entry.key for entry in writes if entry.collection.startswith(_REMOVALS)}
        while not self.is_overtaken:
            # Before the commit, since `catch_up` may see it first.
            self._own |= own
            if await self.store.commit(writes, expect=[stamp := self.stamp, *self._not_deleted, *expect]):
                return True
            self._own -= own
            await self.catch_up()
            if stamp == self.stamp and not self.is_deleted:
                return False
        raise Overtaken

    async def get(self, collection: str, key: str) -> str | None:
        return await self.store.get(collection, key)

    async def items(self, collection: str) -> dict[str, str]:
        return await self.store.items(collection)

    async def collections(self, prefix: str) -> list[str]:
        return await self.store.collections(prefix)

    async def close(self) -> None:
        """Does nothing, since the store underneath belongs to whoever opened it."""

    def for_sandbox(self) -> "Fence":
        """Goes on watching for the sandbox that the turn leaves.

        That may have loaded any table before a column was hidden. A table's removal takes a turn of the thread with it.
        """
        return Fence(self.store, self.place, self.stamp, lambda one: bool(one.replaced), removals=dict(self.removals))


async def expire_removals(store: Store, oldest: float) -> None:
    """Drops the records that no running turn or live sandbox can need, and the last marks of wiped channels."""
    for name in await store.collections(_REMOVALS):
        await store.commit([Entry(name, stamp, None) for stamp in await store.items(name) if float(stamp) < oldest])
    for name in await store.collections(REVISIONS):
        marks = await Marks.read(store, name.removeprefix(REVISIONS))
        if REVISION not in marks.values and 0 < float(marks.stamp.value or 0) < oldest:
            await store.commit([entry._replace(value=None) for entry in marks.unchanged], expect=marks.unchanged)


def _removals(store: Store, channel_key: str) -> Records[Removal]:
    """Keyed by their stamps. They are not among the channel's own collections, since they must outlast a wipe."""
    return Records(store, _REMOVALS + channel_key, Removal)
