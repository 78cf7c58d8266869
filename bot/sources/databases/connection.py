"""What a driver implements for one kind of database."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from bot.sources.databases.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa

CONNECT_SECONDS = 5


class Connection(Protocol):
    def schema(self) -> Schema: ...

    def batches(self, sql: str) -> Iterator["pa.RecordBatch"]:
        """At least one, which may be empty. Raises BadQuery where the database turns the query down."""

    def can_write(self) -> bool | None:
        """Whether the role could, but for the guards. None where that cannot be told."""

    def interrupt(self) -> None:
        """Ends the running statement, from another thread."""

    def close(self) -> None: ...
