"""The one interface that Redis and SQLite both implement: named collections of JSON texts."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Entry(NamedTuple):
    collection: str
    key: str
    value: str | None
    """None stands for an absent key: to be deleted, or expected not to exist."""


class Store(Protocol):
    """Every method raises StoreUnavailable when the store cannot be reached."""

    async def get(self, collection: str, key: str) -> str | None: ...

    async def items(self, collection: str) -> dict[str, str]: ...

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        """Makes all the writes if every expected entry is as given, else none. Says which happened."""

    async def collections(self, prefix: str) -> list[str]:
        """The names of the collections that hold anything."""

    async def close(self) -> None: ...
