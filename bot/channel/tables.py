"""The one door to a channel's tables. Nothing else stores, lists or opens a table's record, data or original.

Where values are hidden, the record and the data that it gives out have tokens, and it refuses the original.
To an outsider it gives out only the tables that their standing allows.
"""

import asyncio
import hashlib
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from bot.blob import Blob
from bot.channel.hider import Hider, HidingPlan
from bot.channel.hiding import Hiding
from bot.channel.scope import Versions, age_of
from bot.channel.standing import ForMembers, Standing
from bot.channel.table_cache import Listing, TableCache
from bot.errors import FileLost, Hidden, TableGone, TooLarge, UnreadableFile
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_people
from bot.record import Record
from bot.sandbox.reading import Parsed, ReadOptions
from bot.store.files import Files
from bot.store.interface import Entry, Store
from bot.store.records import Records
from bot.tables.hiding.records import without_quoting_lines
from bot.tables.table import Data, Issue, Linked, Origin, Queried, Reading, Saved, SheetCells, Table, Upload

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

T = TypeVar("T")
W = TypeVar("W", bound=Record)

Parse = Callable[[str, Blob, ReadOptions], Awaitable[list[Parsed]]]
"""Reads a file, given its name and content, in a jail."""

REVISIONS, REVISION, _HIDING = "revisions/", "revision", "hiding"
DELETED = "deleted"
"""The times of recent deletions on a platform, by `upload_index`. A wrong file is often deleted before it is stored."""


class NewTable(NamedTuple):
    name: str
    reading: Reading
    arrow: Blob | Sequence[str]
    """Its data, or the digests of the stored files that are its parts."""
    position: int
    issue: Issue | None = None


class TableReplaced(TableGone):
    """A version's data was damaged, and reading its file again gave other data, which is now a new version."""

    def __init__(self, old: Table, new: Table) -> None:
        self.notice = Notice(NoticeKind.TABLE_REBUILT, [old.origin.file_name, str(new.version)], [old.name])
        super().__init__(for_people(self.notice))
        self.old, self.new = old, new


class CollectionLost(FileLost):
    """A version of a collection is damaged. It has no original, but its issues can be put together again."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"My stored copy of `{table.name}` is damaged, and I can't rebuild it.")
        self.table = table


class Tables:
    def __init__(
        self,
        channel_key: str,
        store: Store,
        files: Files,
        cache: TableCache,
        parse: Parse,
        opened: set[str],
        standing: Standing,
    ) -> None:
        self._channel_key, self._store, self._files, self._cache = channel_key, store, files, cache
        self._records = Records(store, f"channel/{channel_key}/tables", Table)
        self._shelf = Records(store, f"channel/{channel_key}/shelved-tables", Table)
        """The superseded versions, kept apart so that a turn's work does not grow with their number."""
        self._unhidden_records = Records(store, f"channel/{channel_key}/unhidden-tables", Table)
        """By id, for each table in which something is hidden, the record that it would otherwise have."""
        self._hiding = Records(store, f"channel/{channel_key}/hiding", Hiding)
        self._keys_by_id = f"channel/{channel_key}/table-ids"
        self._revision = Entry(revisions_of(channel_key), REVISION, None)
        """It changes with every addition and removal. While it is absent, no listing is trusted."""
        self._parse, self._opened, self._standing = parse, opened, standing

    async def all(self) -> Versions:
        """Every version of every table, oldest first. It is slow in an old channel, so most turns do without."""
        return self._seen((await self._listing(everything=True)).tables)

    async def current(self, also: Iterable[str] = ()) -> Versions:
        """All versions but the superseded ones, oldest first, and those of the ids in `also` that are still there."""
        tables = (await self._listing()).tables
        if not (older := [table for one in set(also) - tables.by_id.keys() if (table := await self._stored(one))]):
            return self._seen(tables)
        return self._seen(Versions(sorted([*older, *tables], key=age_of)))

    async def superseded(self, name: str, version: int) -> Table | None:
        key, visitor = f"{name}@{version}", self._standing.visitor
        table = (await self._shelf.get(f"{key}@{visitor}") if visitor else None) or await self._shelf.get(key)
        return table if table and self._is_seen(table) else None

    async def get(self, table_id: str) -> Table:
        """One version, for which no other table's record is parsed. Raises TableGone."""
        table = await self._stored(table_id)
        if not table:
            raise TableGone("A table that this thread used has been removed. Upload it again.")
        if not self._is_seen(table):
            raise ForMembers("That table")
        return table

    async def add_original(self, data: Blob) -> str:
        """Stores the bytes that tables will be read from, and returns their digest for `add_all` or `discard`."""
        return await self._files.put(data)

    async def add_parts(self, name: str, origin: Origin, reading: Reading, parts: Sequence[Blob | str]) -> Table:
        """Stores a collection. A digest stands for a file of its last version."""
        digests = [part if isinstance(part, str) else await self._files.put(part) for part in parts]
        whole = hashlib.sha256(" ".join(digests).encode()).hexdigest() if digests[1:] else digests[0]
        [table] = await self.add_all(origin, whole, [NewTable(name, reading, digests, 0)])
        return table

    async def add_all(self, origin: Origin, original: str, new: Sequence[NewTable]) -> list[Table]:
        """Stores each of a file's tables as the next version of its name, unless the file has just given that one."""
        origin = await self._with_holdings(origin, [one.name for one in new])
        origin = origin.model_copy(update={"visitor": self._standing.visitor or origin.visitor})
        drafts = [await self._draft(origin, original, one) for one in new]
        async with self._cache.adding.setdefault(self._channel_key, asyncio.Lock()):
            return await self._add_drafts(origin, drafts)

    async def _add_drafts(self, origin: Origin, drafts: Sequence[Table]) -> list[Table]:
        while True:
            listing = await self._listing()
            tables = [_placed(draft, listing) for draft in drafts]
            unhidden = [table for table in tables if table.id not in listing.tables.by_id]
            others = await self._unhidden(listing) if listing.hiding.key else []
            with_tokens = await self._hider(listing).apply(unhidden, [*others, *unhidden])
            not_deleted = [Entry(DELETED, one.collection, None) for one in self._upload_entries(with_tokens)]
            are_new = [self._records.entry(table.key, None) for table in with_tokens]
            writes = [entry for pair in zip(with_tokens, unhidden, strict=True) for entry in self._with_unhidden(*pair)]
            shelved = listing.tables.superseded
            writes += [entry for table in shelved for entry in self._record_entries(table, is_shelved=True)]
            are_there = list(map(self.index_entry, shelved))
            # Their versions, and what is hidden in them, depend on the other tables.
            unchanged, revised = self._revision._replace(value=listing.revision), self._revised()
            if await self._store.commit([*writes, revised], expect=[*are_new, *are_there, *not_deleted, unchanged]):
                self._cache.listings[self._channel_key, False] = listing.after(revised.value, with_tokens, shelved)
                added = {table.id: table for table in with_tokens}
                return [added.get(table.id) or listing.tables.by_id[table.id] for table in tables]
            if any([await self._store.get(DELETED, mark.key) for mark in not_deleted]):
                await self.discard(*digests_of(with_tokens))
                raise UnreadableFile(origin.file_name, "it was deleted while I was reading it.")
            await self.discard(*digests_of(with_tokens) - digests_of(drafts))
            self._cache.listings.pop((self._channel_key, False), None)

    async def move(self, issues: Mapping[str, Issue]) -> None:
        """Gives the tables of these ids other places in an export."""
        while True:
            listing, writes = await self._listing(everything=True), []
            for table, plain in zip(listing.tables, await self._unhidden(listing, everything=True), strict=True):
                if issue := issues.get(table.id):
                    table, plain = (one.model_copy(update={"issue": issue}) for one in (table, plain))
                    writes += self._with_unhidden(table, plain, is_shelved=table.key in listing.shelved)
            if await self._store.commit(writes, expect=[self._revision._replace(value=listing.revision)]):
                return

    async def hiding(self) -> Hiding:
        return (await self._listing()).hiding

    async def note_headers(self, revise: Callable[[Hiding], Hiding]) -> None:
        """Stores a change of hiding that leaves every table as it is."""
        while True:
            listing, revised = await self._listing(), self._revised()
            writes = [self._hiding.entry(_HIDING, hiding := revise(listing.hiding)), revised]
            if await self._store.commit(writes, expect=[self._revision._replace(value=listing.revision)]):
                self._cache.listings[self._channel_key, False] = replace(listing, revision=revised.value, hiding=hiding)
                return

    async def without_hidden(self, records: Sequence[W]) -> list[W]:
        """Records of people's words, without the lines of their `text` that quote a hidden value."""
        if not (records and (listing := await self._listing()).hiding.hidden):
            return list(records)
        key = self._channel_key, listing.revision or "", "hidden values"
        if (sought := self._cache.built.get(key)) is None:
            sought = await self._hider(listing).hidden_values(await self._unhidden(listing))
            self._cache.built[key] = sought

        def kept(record: W) -> W:
            return record.model_copy(update={"text": without_quoting_lines(vars(record)["text"], sought.quoted_by)})

        return await asyncio.to_thread(lambda: list(map(kept, records)))

    async def is_quoted(self, tables: Sequence[Table], columns: Iterable[str], text: str) -> bool:
        """Whether the text has a value that these tables hold in one of the columns."""
        hider = Hider(Hiding().with_hidden(columns, ""), self._files, self._path_if_restorable)
        return any(await hider.quotes(tables, [text], is_eager=True))

    async def plan_hiding(self, revise: Callable[[Hiding], Hiding], *, only_current: bool = False) -> HidingPlan:
        """Prepares the tables for other hidden columns or new values. Nothing changes until its writes are made."""
        listing = await self._listing(everything=not only_current)
        hiding, unhidden = revise(listing.hiding), await self._unhidden(listing, everything=True)
        hiding = hiding if only_current else hiding.knowing(unhidden)
        wanted = list({table.line: table for table in unhidden}.values()) if only_current else unhidden
        hider = self._hider(replace(listing, hiding=hiding))
        # The values behind a table's tokens may be known only from versions that are not looked at, so its tokens stay.
        starts = [listing.tables.by_id[table.id] for table in wanted] if only_current else wanted
        pairs = zip(await hider.apply(starts, unhidden), wanted, strict=True)
        changed = [(table, plain) for table, plain in pairs if table != listing.tables.by_id[table.id]]
        return HidingPlan(
            hiding=hiding,
            before=[listing.tables.by_id[table.id] for table, _ in changed],
            after=[table for table, _ in changed],
            writes=[
                *(e for pair in changed for e in self._with_unhidden(*pair, is_shelved=pair[0].key in listing.shelved)),
                self._hiding.entry(_HIDING, hiding),
                self._revised(),
            ],
            expect=[self._revision._replace(value=listing.revision)],
            quotes=partial(hider.quotes, unhidden),
        )

    async def discard(self, *digests: str) -> None:
        """Deletes the files of an upload that did not become a table, except any that a stored table shares."""
        await self._files.delete(*set(digests) - digests_of((await self._listing(everything=True)).tables))

    def index_entry(self, table: Table) -> Entry:
        """The entry that is there for as long as the table is."""
        return Entry(self._keys_by_id, table.id, table.key)

    def additions(self, table: Table, *, is_shelved: bool = False) -> list[Entry]:
        """The writes that store a table's record."""
        return [
            *self._record_entries(table, is_shelved=is_shelved),
            self.index_entry(table),
            *self._upload_entries([table]),
            self._revised(),
        ]

    def removals(self, tables: Sequence[Table], others: Sequence[Table]) -> list[Entry]:
        """The writes that remove the records of `tables`, where `others` stay."""
        uploads = set(self._upload_entries(tables)) - set(self._upload_entries(others))
        names = {table.name for table in tables if table.is_renewed}
        left = Versions(table for table in others if table.name in names)
        newest = left.by_id.keys() - {table.id for table in left.superseded}
        return [
            *(records.entry(table.key, None) for table in tables for records in (self._records, self._shelf)),
            *(self._records.entry(left.by_id[one].key, left.by_id[one]) for one in newest),
            *(self._shelf.entry(left.by_id[one].key, None) for one in newest),
            *(Entry(self._keys_by_id, table.id, None) for table in tables),
            *(self._unhidden_records.entry(table.id, None) for table in tables),
            *(entry._replace(value=None) for entry in uploads),
            self._revised() if others else self._revision,
        ]

    async def original(self, table: Table) -> Blob:
        """The file that the table was read from. Raises Hidden if it has hidden values."""
        await self._require_nothing_hidden(table)
        return await self.original_to_parse(table)

    async def original_to_parse(self, table: Table) -> Blob:
        """The original file, hidden values and all. Only for reading into tables that come back through here."""
        return Blob.at(await self._files.path(table.data.original))

    async def for_sandbox(self, table_id: str) -> list[Path]:
        """The table's Arrow or Parquet files, to be handed into a jail for reading."""
        self._opened.add(table_id)
        table = await self.get(table_id)
        self._standing.use(table.origin.draws_on)
        return await self._data_paths(table)

    async def original_for_sandbox(self, table_id: str) -> Path:
        """The file that the table was read from, to be handed into a jail for reading. Raises Hidden."""
        self._opened.add(table_id)
        await self._require_nothing_hidden(table := await self.get(table_id))
        self._standing.use(table.origin.draws_on)
        return await self._files.path(table.data.original)

    async def for_merging(self, table: Table, *, is_as_read: bool) -> list[tuple[Path, str]]:
        """As `for_sandbox`, each with its digest. What is made of data as it was read must come back to be hidden."""
        paths = await self.for_sandbox(table.id)
        if is_as_read and table.data.unhidden:
            paths = await self._data_paths(table := _as_read(table))
        return list(zip(paths, table.data.files, strict=True))

    async def compare(self, table: Table, use: Callable[["pa.Table"], T]) -> T:
        """As `read`, with the values behind any tokens. `use` must give none of them back."""
        return await self.read(_as_read(table), use)

    async def read(self, table: Table, use: Callable[["pa.Table"], T]) -> T:
        """Gives the table's data to `use`, off the event loop. Raises TooLarge."""
        if table.is_large:
            raise TooLarge(f"{table.name} has {table.rows:,} rows, which is too many for that. Query it with SQL.")
        return await self.scan(table, lambda pieces: use(next(pieces)))

    async def scan(
        self, table: Table, use: Callable[[Iterator["pa.Table"]], T], columns: Sequence[str] | None = None
    ) -> T:
        """As `read`, for a table of any size, which comes in one piece or more."""
        paths = await self._data_paths(table)
        return await asyncio.to_thread(lambda: use(_pieces(paths, columns)))

    async def set_aside(self, table: Table) -> "pa.Table":
        """What its sheet holds beside it. Nothing, where values in it are hidden."""
        return await asyncio.to_thread(_set_aside, (await self._data_paths(table))[0])

    async def cached(self, table: Table, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """What `make` builds from the table, kept in this process while it is in use, and not past a removal."""
        key = self._channel_key, table.data.arrow, name
        value: T | None = self._cache.built.get(key)
        self._cache.built[key] = value = await make() if value is None else value
        return value

    def kept_in_memory(self, name: str) -> dict[str, T]:
        """Room for what is built from many tables at once, which lasts as `cached` values do."""
        key = self._channel_key, "", name
        room: dict[str, T] = self._cache.built.get(key, {})
        self._cache.built[key] = room
        return room

    async def derived(self, table: Table, name: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """What `make` builds from the table, stored beside it for every worker, and removed with it."""
        if (data := await self._files.get_derived(table.data.arrow, name)) is None:
            await self._files.put_derived(table.data.arrow, name, data := await make())
        return data

    def _record_entries(self, table: Table, *, is_shelved: bool) -> list[Entry]:
        if is_shelved:
            return [self._shelf.entry(table.key, table), self._records.entry(table.key, None)]
        return [self._records.entry(table.key, table)]

    async def _stored(self, table_id: str) -> Table | None:
        key = await self._store.get(self._keys_by_id, table_id)
        table = (await self._records.get(key) or await self._shelf.get(key)) if key else None
        return table if table and table.id == table_id else None

    def _seen(self, tables: Versions) -> Versions:
        return Versions(filter(self._is_seen, tables)) if self._standing.is_outsider or tables.has_visitors else tables

    def _is_seen(self, table: Table) -> bool:
        return self._standing.sees(table.origin)

    async def _with_holdings(self, origin: Origin, names: Sequence[str]) -> Origin:
        """Completes what the origin draws on. Only an outsider's upload may succeed a table that they cannot see."""
        if isinstance(origin, Upload):
            return origin
        stored, holdings = (await self._listing()).tables, set(origin.draws_on)
        if stored.has_visitors:
            stored = Versions(one for one in stored if not self._standing.is_anothers(one.origin))
        named = stored.by_variable if self._standing.is_outsider else {}
        if any(not self._is_seen(named[name]) for name in names if name in named):
            raise UnreadableFile(origin.file_name, "a table that only members can use has its name.")
        if isinstance(origin, Queried):
            holdings.add(origin.query.source)
        elif not isinstance(origin, Linked | SheetCells):
            # Code can copy in any value that its thread has seen.
            parents = (stored.by_id[parent.id] for parent in origin.parents if parent.id in stored.by_id)
            used = () if origin.kind == "collection" else self._standing.used
            holdings.update(used, *(parent.origin.draws_on for parent in parents))
        return origin.model_copy(update={"draws_on": tuple(sorted(holdings))})

    async def _listing(self, *, everything: bool = False) -> Listing:
        key = self._channel_key, everything
        listing = self._cache.listings.get(key) or self._cache.listings.get((self._channel_key, False)) or Listing()
        revision = await self._store.get(self._revision.collection, self._revision.key)
        if not revision or revision != listing.revision or key not in self._cache.listings:
            # In this order, a version that is being shelved is in one of the two at least.
            records, hiding = await self._store.items(self._records.collection), await self._hiding.get(_HIDING)
            shelf = await self._store.items(self._shelf.collection) if everything else {}
            listing = await asyncio.to_thread(listing.revised, revision, records, shelf, hiding or Hiding())
        self._cache.listings[key] = listing
        return listing

    async def _draft(self, origin: Origin, original: str, new: NewTable) -> Table:
        """Stores the data. The record has no id or version yet, and no value of a column that looks personal."""
        if isinstance(new.arrow, Blob):
            data = Data(arrow=await self._files.put(new.arrow), original=original)
        else:
            data = Data(arrow=original, original=original, parts=tuple(new.arrow) if new.arrow[1:] else ())
        fields = {name: getattr(new.reading, name) for name in Reading.model_fields}
        table = Table(**fields, name=new.name, position=new.position, origin=origin, data=data, issue=new.issue)
        if any(column.personal for column in table.columns):
            return await asyncio.to_thread(_without_personal_values, table, await self._paths(table))
        return table

    async def _unhidden(self, listing: Listing, *, everything: bool = False) -> list[Table]:
        """The records as they are with nothing hidden. Unless `everything`, only of the tables that have tokens."""
        with_tokens = [table for table in listing.tables if table.data.unhidden]
        records = {table.id: await self._unhidden_records.get(table.id) for table in with_tokens}
        return [records.get(table.id) or table for table in (listing.tables if everything else with_tokens)]

    def _with_unhidden(self, table: Table, unhidden: Table, *, is_shelved: bool = False) -> list[Entry]:
        plain = self._unhidden_records.entry(table.id, unhidden if table != unhidden else None)
        return [*self.additions(table, is_shelved=is_shelved), plain]

    def _hider(self, listing: Listing) -> Hider:
        return Hider(listing.hiding, self._files, self._path_if_restorable)

    async def _paths(self, table: Table) -> list[Path]:
        return [await self._files.path(digest) for digest in table.data.files]

    async def _path_if_restorable(self, table: Table) -> list[Path]:
        with suppress(FileLost, UnreadableFile):
            with suppress(FileLost):
                return await self._paths(table)
            await self._restore(table)
            return await self._paths(table)
        return []

    async def _require_nothing_hidden(self, table: Table) -> None:
        same_file = [one for one in (table, *await self.current()) if one.data.original == table.data.original]
        if with_tokens := next((one for one in same_file if one.data.unhidden), None):
            raise Hidden(
                f"{table.origin.file_name} has hidden values, so the file itself cannot be opened or sent. "
                f"Use the table {with_tokens.name}, which has tokens in their place."
            )

    async def _data_paths(self, table: Table) -> list[Path]:
        """The table's files, rebuilt if lost. Raises TableReplaced, CollectionLost, or FileLost if that fails."""
        try:
            return await self._paths(table)
        except FileLost:
            if table.is_collection:
                raise CollectionLost(table) from None
            await self._rebuild(table)
        return await self._paths(table)

    async def _restore(self, table: Table) -> tuple[list[Parsed], list[str]]:
        """Reads the original again, in the same way. Only the very same data may take the place of what was lost.

        Returns what the file gave, and the digests.
        """
        options = ReadOptions(len(table.head), table.choices, cells_of=(table.sheet or "") if table.is_grid else None)
        sheets = await self._parse(table.origin.file_name, await self.original_to_parse(table), options)
        digests = [sheet.arrow.digest for sheet in sheets]
        if table.data.as_read in digests:
            await self._files.put(sheets[digests.index(table.data.as_read)].arrow)
            log.warning("A table's stored data was rebuilt from its original")
        return sheets, digests

    async def _rebuild(self, table: Table) -> None:
        sheets, digests = await self._restore(table)
        if table.data.as_read in digests:
            if table.data.unhidden:
                unhidden = await self._unhidden(listing := await self._listing(everything=True))
                await self._hider(listing).apply([one for one in unhidden if one.id == table.id], unhidden)
            return
        later = [one for one in await self._versions_of(table.name) if one.version > table.version]
        later = [one for one in later if one.origin.id == table.origin.id]
        if done := next((one for one in later if one.data.as_read in digests), None):
            raise TableReplaced(table, done)
        # A reading that someone has overruled must not become the newest again.
        places = [] if later else [n for n, sheet in enumerate(sheets) if sheet.reading.sheet == table.sheet]
        if len(places) != 1 and table.position not in places:
            raise FileLost(f"My stored copy of `{table.name}` is damaged, and I can't rebuild it. Upload it again.")
        sheet = sheets[table.position if table.position in places else places[0]]
        again = NewTable(table.name, sheet.reading, sheet.arrow, table.position, table.issue)
        [new] = await self.add_all(table.origin, table.data.original, [again])
        raise TableReplaced(table, new)

    async def _versions_of(self, name: str) -> list[Table]:
        return sorted((table for table in await self.all() if table.name == name), key=lambda table: table.version)

    def _revised(self) -> Entry:
        return self._revision._replace(value=uuid.uuid4().hex)

    def _upload_entries(self, tables: Iterable[Table]) -> list[Entry]:
        """Index entries from the ids of a file and its post to this channel, which a deletion may not name."""
        ids = dict.fromkeys(one for table in tables for one in (table.origin.id, table.origin.post_id) if one)
        return [Entry(upload_index(self._channel_key, one), self._channel_key, "1") for one in ids]


def _placed(draft: Table, listing: Listing) -> Table:
    """The table with its id and version, or the stored one that is the same."""
    lines = draft.line, (draft.name, "")
    namesakes = [table for table in listing.tables if table.name == draft.name and table.line in lines]
    namesakes.sort(key=lambda table: table.version)
    # A turn that is taken again, after a crash, finds the table that it stored the first time.
    same = next((table for table in reversed(namesakes) if table.origin.id == draft.origin.id), None)
    if same and (same.data.as_read, same.data.original, same.choices) == (
        draft.data.arrow,
        draft.data.original,
        draft.choices,
    ):
        return same
    whose = draft.origin.id + draft.origin.visitor
    identity = hashlib.sha256(f"{whose} {draft.name} {draft.data.arrow}".encode()).hexdigest()[:16]
    version = namesakes[-1].version + 1 if namesakes else 1
    made_under = tuple(one.id for one in listing.hiding.hidden) if draft.is_saved else ()
    if isinstance(draft.origin, Saved) and draft.origin.written_under is not None:
        made_under = draft.origin.written_under
    return draft.model_copy(update={"version": version, "id": f"{identity}-{version}", "made_under": made_under})


def _as_read(table: Table) -> Table:
    data = table.data.model_copy(update={"arrow": table.data.as_read, "unhidden": ""})
    return table.model_copy(update={"data": data})


def _without_personal_values(table: Table, paths: Sequence[Path]) -> Table:
    from bot.tables.hiding.tables import without_personal_values

    return without_personal_values(table, paths)


async def stored_tables(store: Store, channel_key: str) -> list[Table]:
    """The bare records, for the inbox, which has no files."""
    return list((await Records(store, f"channel/{channel_key}/tables", Table).all()).values())


def digests_of(tables: Iterable[Table]) -> set[str]:
    return {
        digest for one in tables for digest in (one.data.original, one.data.arrow, one.data.as_read, *one.data.parts)
    }


def revisions_of(channel_key: str) -> str:
    """The collection with the marks of the channel's last changes. A wipe leaves its own mark there."""
    return REVISIONS + channel_key


def upload_index(channel_key: str, upload_or_post_id: str) -> str:
    """The collection that lists the channels which have tables of this file or post, across a workspace."""
    return f"uploads/{channel_key.rpartition(':')[0]}/{upload_or_post_id}"


def _set_aside(path: Path) -> "pa.Table":
    from bot.tables.stored import set_aside_at

    return set_aside_at(path)


def _pieces(paths: Sequence[Path], columns: Sequence[str] | None) -> Iterator["pa.Table"]:
    from bot.tables.stored import pieces_at

    return pieces_at(paths, columns)
