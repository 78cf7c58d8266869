"""The one door to a channel's tables. Nothing else stores, lists or opens a table's record, data or original."""

import asyncio
import hashlib
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.channel.scope import Versions
from bot.channel.table_cache import Listing, TableCache
from bot.errors import FileLost, TableGone, UnreadableFile
from bot.sandbox.reading import Parsed, ReadOptions
from bot.store.files import Files
from bot.store.interface import Entry, Store
from bot.store.records import Records
from bot.tables.table import Data, Origin, Reading, Table

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

T = TypeVar("T")

Parse = Callable[[str, bytes, ReadOptions], Awaitable[list[Parsed]]]
"""Reads a file, given its name and bytes, in a jail."""

DELETED = "deleted"
"""The times of recent deletions on a platform, by `upload_index`. A wrong file is often deleted before it is stored."""


class TableReplaced(TableGone):
    """A version's data was damaged, and reading its file again gave other data, which is now a new version."""

    def __init__(self, old: Table, new: Table) -> None:
        super().__init__(
            f"My stored copy of {old.name} was damaged, so I read {old.origin.file_name} again. It came out "
            f"differently, and is now version {new.version}. Earlier answers are not corrected."
        )
        self.old, self.new = old, new


class Tables:
    def __init__(self, channel_key: str, store: Store, files: Files, cache: TableCache, parse: Parse) -> None:
        self._channel_key, self._store, self._files, self._cache = channel_key, store, files, cache
        self._records = Records(store, f"channel/{channel_key}/tables", Table)
        self._keys_by_id = f"channel/{channel_key}/table-ids"
        self._revision = Entry(f"channel/{channel_key}/table-revision", "revision", None)
        """It changes with every addition and removal. While it is absent, no listing is trusted."""
        self._parse = parse

    async def all(self) -> Versions:
        """Every version of every table, oldest first."""
        revision = await self._store.get(self._revision.collection, self._revision.key)
        listing = self._cache.listings.get(self._channel_key) or Listing()
        if not revision or revision != listing.revision:
            records = await self._store.items(self._records.collection)
            listing = await asyncio.to_thread(listing.revised, revision, records)
        self._cache.listings[self._channel_key] = listing
        return listing.tables

    async def get(self, table_id: str) -> Table:
        """One version, for which no other table's record is parsed. Raises TableGone."""
        if key := await self._store.get(self._keys_by_id, table_id):
            table = await self._records.get(key)
        else:
            # Format 1 has no index of ids.
            texts = (await self._store.items(self._records.collection)).values()
            table = next((Table.model_validate_json(text) for text in texts if f'"id":"{table_id}"' in text), None)
        if not table or table.id != table_id:
            raise TableGone("A table that this thread used has been removed. Upload it again.")
        return table

    async def add_original(self, data: bytes) -> str:
        """Stores the bytes that tables will be read from, and returns their digest for `add` or `discard`."""
        return await self._files.put(data)

    async def add(
        self, name: str, origin: Origin, reading: Reading, arrow: bytes | memoryview, original: str, position: int = 0
    ) -> Table:
        """Stores a table as the next version of its name, unless its file has just given that very table."""
        data = Data(arrow=await self._files.put(arrow), original=original)
        namesakes = await self._versions_of(name)
        # A turn that is taken again, after a crash, finds the table that it stored the first time.
        same = next((table for table in reversed(namesakes) if table.origin.id == origin.id), None)
        if same and (same.data, same.choices) == (data, reading.choices):
            return same
        identity = hashlib.sha256(f"{origin.id} {name} {data.arrow}".encode()).hexdigest()[:16]
        fields = {**dict(reading), "name": name, "position": position, "origin": origin, "data": data}
        version = namesakes[-1].version + 1 if namesakes else 1
        while True:
            table = Table(**fields, version=version, id=f"{identity}-{version}")
            is_new, index = self._records.entry(table.key, None), self._upload_entries([table])
            not_deleted = [Entry(DELETED, one.collection, None) for one in index]
            if await self._store.commit(self.additions(table), expect=[is_new, *not_deleted]):
                return table
            if any([await self._store.get(DELETED, mark.key) for mark in not_deleted]):
                await self.discard(data.original, data.arrow)
                raise UnreadableFile(origin.file_name, "it was deleted while I was reading it.")
            version += 1

    async def discard(self, *digests: str) -> None:
        """Deletes the files of an upload that did not become a table, except any that a stored table shares."""
        await self._files.delete(*set(digests) - digests_of(await self.all()))

    def additions(self, table: Table) -> list[Entry]:
        """The writes that store a table's record."""
        by_id = Entry(self._keys_by_id, table.id, table.key)
        return [self._records.entry(table.key, table), by_id, *self._upload_entries([table]), self._revised()]

    def removals(self, tables: Sequence[Table], others: Sequence[Table]) -> list[Entry]:
        """The writes that remove the records of `tables`, where `others` stay."""
        uploads = set(self._upload_entries(tables)) - set(self._upload_entries(others))
        return [
            *(self._records.entry(table.key, None) for table in tables),
            *(Entry(self._keys_by_id, table.id, None) for table in tables),
            *(entry._replace(value=None) for entry in uploads),
            self._revised() if others else self._revision,
        ]

    async def original(self, table: Table) -> bytes:
        return await self._files.get(table.data.original)

    async def for_sandbox(self, table_id: str) -> Path:
        """The table's Arrow file, to be handed into a jail for reading."""
        return await self._data_path(await self.get(table_id))

    async def original_for_sandbox(self, table_id: str) -> Path:
        """The file that the table was read from, to be handed into a jail for reading."""
        return await self._files.path((await self.get(table_id)).data.original)

    async def read(self, table: Table, use: Callable[["pa.Table"], T]) -> T:
        """Gives the table's data to `use`, off the event loop."""
        path = await self._data_path(table)
        return await asyncio.to_thread(lambda: use(_open(path)))

    async def cached(self, table: Table, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """What `make` builds from the table, kept in this process while it is in use, and not past a removal."""
        key = self._channel_key, table.data.arrow, name
        value: T | None = self._cache.built.get(key)
        self._cache.built[key] = value = await make() if value is None else value
        return value

    async def derived(self, table: Table, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """What `make` builds from the table, stored beside it for every worker, and removed with it."""
        if (data := await self._files.get_derived(table.data.arrow, name)) is None:
            await self._files.put_derived(table.data.arrow, name, data := await make())
        return data

    async def _data_path(self, table: Table) -> Path:
        """Raises TableReplaced, or FileLost if the original is damaged too."""
        try:
            return await self._files.path(table.data.arrow)
        except FileLost:
            await self._rebuild(table)
        return await self._files.path(table.data.arrow)

    async def _rebuild(self, table: Table) -> None:
        """Reads the original again, in the same way. Only the very same data may take the place of what was lost."""
        options = ReadOptions(len(table.head), table.choices, cells_of=(table.sheet or "") if table.is_grid else None)
        sheets = await self._parse(table.origin.file_name, await self.original(table), options)
        digests = await asyncio.to_thread(lambda: [hashlib.sha256(sheet.arrow).hexdigest() for sheet in sheets])
        if table.data.arrow in digests:
            await self._files.put(sheets[digests.index(table.data.arrow)].arrow)
            log.warning("A table's stored data was rebuilt from its original")
            return
        later = [one for one in await self._versions_of(table.name) if one.version > table.version]
        later = [one for one in later if one.origin.id == table.origin.id]
        if done := next((one for one in later if one.data.arrow in digests), None):
            raise TableReplaced(table, done)
        # A reading that someone has overruled must not become the newest again.
        places = [] if later else [n for n, sheet in enumerate(sheets) if sheet.reading.sheet == table.sheet]
        if len(places) != 1 and table.position not in places:
            raise FileLost(f"My stored copy of `{table.name}` is damaged, and I can't rebuild it. Upload it again.")
        sheet = sheets[table.position if table.position in places else places[0]]
        new = await self.add(table.name, table.origin, sheet.reading, sheet.arrow, table.data.original, table.position)
        raise TableReplaced(table, new)

    async def _versions_of(self, name: str) -> list[Table]:
        return sorted((table for table in await self.all() if table.name == name), key=lambda table: table.version)

    def _revised(self) -> Entry:
        return self._revision._replace(value=uuid.uuid4().hex)

    def _upload_entries(self, tables: Iterable[Table]) -> list[Entry]:
        """Index entries from the ids of a file and its post to this channel, which a deletion may not name."""
        ids = dict.fromkeys(one for table in tables for one in (table.origin.id, table.origin.post_id) if one)
        return [Entry(upload_index(self._channel_key, one), self._channel_key, "1") for one in ids]


def digests_of(tables: Iterable[Table]) -> set[str]:
    return {digest for table in tables for digest in (table.data.original, table.data.arrow)}


def upload_index(channel_key: str, upload_or_post_id: str) -> str:
    """The collection that lists the channels which have tables of this file or post, across a workspace."""
    return f"uploads/{channel_key.rpartition(':')[0]}/{upload_or_post_id}"


def _open(path: Path) -> "pa.Table":
    import pyarrow as pa

    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    # The file was written inside a jail, so its offsets are checked before anything follows them.
    table.validate(full=True)
    return table
