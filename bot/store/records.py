"""A typed view of one collection."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from bot.record import Record
from bot.store.interface import Entry, Store

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Records(Generic[R]):
    store: Store
    collection: str
    kind: type[R]

    async def get(self, key: str) -> R | None:
        record, _ = await self.read(key)
        return record

    async def read(self, key: str) -> tuple[R | None, Entry]:
        """The record, and the entry for a commit to expect if the record must not change in between."""
        text = await self.store.get(self.collection, key)
        return None if text is None else self.kind.model_validate_json(text), Entry(self.collection, key, text)

    async def all(self) -> dict[str, R]:
        """In no particular order."""
        texts = await self.store.items(self.collection)
        return {key: self.kind.model_validate_json(text) for key, text in texts.items()}

    async def put(self, key: str, record: R) -> None:
        await self.store.commit([self.entry(key, record)])

    async def add(self, key: str, record: R) -> bool:
        """Stores the record unless the key is taken."""
        return await self.store.commit([self.entry(key, record)], expect=[self.entry(key, None)])

    async def delete(self, *keys: str) -> None:
        await self.store.commit([self.entry(key, None) for key in keys])

    def entry(self, key: str, record: R | None) -> Entry:
        return Entry(self.collection, key, None if record is None else record.model_dump_json())
