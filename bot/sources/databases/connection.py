"""What a driver implements for one kind of database."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from bot.sources.databases.guard import Checked
from bot.sources.databases.schema import Schema, SourceTable

if TYPE_CHECKING:
    import pyarrow as pa

CONNECT_SECONDS = 5
LONGEST_VALUE = 2**24
Seen = Literal["some", "none"]


class Connection(Protocol):
    def schema(self) -> Schema: ...

    def batches(self, sql: str) -> Iterator["pa.RecordBatch"]:
        """The query's rows, in at least one batch, which may be empty. Raises BadQuery if it is turned down."""

    def on_our_clock(self, query: Checked) -> str:
        """The SQL to send, edited where the session cannot take the bot's time zone. Raises BadQuery."""
        return query.sql

    def can_write(self) -> bool | None:
        """Whether the role could, but for the guards. None where that cannot be told."""
        return None

    def rows_seen(self, tables: Sequence[SourceTable]) -> dict[SourceTable, Seen]:
        """Those of the tables in which a policy hides rows from the role, as far as the database tells."""
        return {}

    def advice(self) -> list[str]:
        """What the operator should mend on the server."""
        return []

    def interrupt(self) -> None:
        """Ends the running statement, from another thread."""

    def close(self) -> None: ...
