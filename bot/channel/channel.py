"""A channel: its tables, its files and its other records."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bot.errors import TableGone, UnreadableFile
from bot.record import Record
from bot.store.files import Files
from bot.store.interface import Entry, Store
from bot.store.records import Records
from bot.tables.table import Table

R = TypeVar("R", bound=Record)

DELETED = "deleted"
"""The times of recent deletions on a platform, by `upload_index`. A wrong file is often deleted before it is stored."""


@dataclass(frozen=True)
class Channel:
    key: str
    store: Store
    files: Files

    @property
    def prefix(self) -> str:
        """Every collection of the channel starts with this."""
        return f"channel/{self.key}/"

    def records(self, name: str, kind: type[R]) -> Records[R]:
        return Records(self.store, self.prefix + name, kind)

    async def tables(self) -> list[Table]:
        """Every version of every table, oldest first."""
        tables = await self.records("tables", Table).all()
        return sorted(tables.values(), key=lambda table: (table.uploaded_at, table.version))

    async def add_table(self, table: Table) -> Table:
        """Stores the table under the next free version of its name, and gives it its id."""
        known = await self.tables()
        version = 1 + max((other.version for other in known if other.name == table.name), default=0)
        identity = hashlib.sha256(f"{table.upload_id} {table.name} {table.arrow}".encode()).hexdigest()[:16]
        index = self.index_entries(table)
        not_deleted = [Entry(DELETED, entry.collection, None) for entry in index]
        while True:
            table = table.model_copy(update={"version": version, "id": f"{identity}-{version}"})
            entry = self.records("tables", Table).entry(table.key, table)
            if await self.store.commit([entry, *index], expect=[entry._replace(value=None), *not_deleted]):
                return table
            if any([await self.store.get(DELETED, mark.key) for mark in not_deleted]):
                await self.discard_files(table.original, table.arrow)
                raise UnreadableFile(table.file_name, "it was deleted while I was reading it.")
            version += 1

    async def discard_files(self, *digests: str) -> None:
        """Deletes the files of an upload that did not become a table, except any that a stored table shares."""
        in_use = {digest for table in await self.tables() for digest in (table.original, table.arrow)}
        for digest in set(digests) - in_use:
            await self.files.delete(digest)

    def index_entries(self, table: Table) -> list[Entry]:
        """They lead from a deleted file or post to this channel, which the platform's event may not name."""
        return [Entry(upload_index(self.key, one), self.key, "1") for one in (table.upload_id, table.post_id) if one]

    async def table_path(self, table_id: str) -> Path:
        for table in await self.tables():
            if table.id == table_id:
                return await self.files.path(table.arrow)
        raise TableGone("A table that this thread used has been removed. Upload it again.")


def upload_index(channel_key: str, upload_or_post_id: str) -> str:
    """The same for every channel of a workspace."""
    return f"uploads/{channel_key.rpartition(':')[0]}/{upload_or_post_id}"
