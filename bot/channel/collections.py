"""A collection: one table with the rows of all of an export's issues."""

from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.record import Derived
from bot.store.records import Records
from bot.tables.table import Queried, Query, Table


class Collection(Derived):
    """Its table is made from this and the issues that are stored, so it can always be made again."""

    name: str
    export: str
    key: tuple[str, ...] = ()
    file_column: str
    author: str
    stuck_at: str = ""
    """The issues that could not be put together, as a digest, so that it is not tried again at each question."""
    possible_keys: tuple[str, ...] = ()
    """What to offer, if that was for want of a key."""
    has_parts: bool = False
    """A person has said that two files of one period have different rows, so later ones are not asked about."""
    has_expired_rows: bool = False
    query: Query | None = None
    """The one that it collects, noted when a result expires, so that a pin can still run it after the last."""
    left_out: tuple[str, ...] = ()
    """The exports whose files are named like its own, and which a person has said are not."""
    mended_to: str = ""
    """For a link, the reading of dates and decimals with which its older fetches were last compared."""


def collection_records(channel: Channel) -> Records[Collection]:
    """Keyed by name."""
    return channel.records("collections", Collection)


async def note_expiry(channel: Channel, tables: Sequence[Table]) -> None:
    """Marks the collections that these issues are about to leave, so that answers say where their history starts."""
    exports, records = {table.export for table in tables}, collection_records(channel)
    queries = {table.feed: table.origin.query for table in tables if isinstance(table.origin, Queried)}
    for name, old in (await records.all()).items():
        new = old.model_copy(update={"has_expired_rows": True, "query": queries.get(old.export, old.query)})
        if old.export in exports and new != old:
            await records.put(name, new)
