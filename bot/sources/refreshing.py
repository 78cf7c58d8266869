"""Fetches links and queries again."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.channel.links import link_records
from bot.errors import DiskFault, Refused, UnreadableFile, naming_disk_faults
from bot.runtime.loading import load
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.measures import ColumnType
from bot.tables.table import Queried, Query, Table

_AT_ONCE = 4


@dataclass(frozen=True)
class Feed(ABC):
    """All that is needed to fetch a table again, even after its last version has expired."""

    key: str

    @staticmethod
    def of(table: Table) -> "Feed":
        if isinstance(table.origin, Queried):
            return QueryFeed(table.feed, table.origin.query, {column.name: column.type for column in table.columns})
        return LinkFeed(table.feed)

    @property
    def name(self) -> str:
        return self.key.split(":")[1]

    @abstractmethod
    async def fetch(self, fetcher: Fetcher) -> list[Table]:
        """Its tables as they are now. Raises Unreachable, whatever the cause."""


class LinkFeed(Feed):
    async def fetch(self, fetcher: Fetcher) -> list[Table]:
        if not (link := await link_records(fetcher.channel).get(self.key)):
            raise Unreachable(f"The link `{self.name}` has been removed. Say `link: ADDRESS as {self.name}`.")
        await load("bot.sources.links.linking")
        from bot.sources.links.linking import fetch_link

        try:
            return await fetch_link(fetcher, link)
        except (UnreadableFile, Refused) as error:
            raise Unreachable(str(error)) from None


@dataclass(frozen=True)
class QueryFeed(Feed):
    query: Query
    types: Mapping[str, ColumnType]

    async def fetch(self, fetcher: Fetcher) -> list[Table]:
        await load("bot.sources.databases.querying")
        from bot.sources.databases.querying import fetch_query

        try:
            return [await fetch_query(fetcher, self.query, self.name, self.types)]
        except Refused as error:
            raise Unreachable(f"The query behind `{self.name}` no longer runs. {error}") from None


@dataclass(frozen=True)
class Outcomes:
    tables: dict[str, list[Table]]
    failures: dict[str, Unreachable]
    """Both by feed."""
    new: list[Table]

    @property
    def changes(self) -> list[str]:
        """A line for each new table, for the audit record."""
        return [f"added table {table.key}" for table in self.new]


async def refresh_each(fetcher: Fetcher, feeds: Iterable[Feed], *, hurried: bool = False) -> Outcomes:
    """Fetches the feeds side by side. `hurried` waits only as long as a new thread may."""
    turns, seconds = asyncio.Semaphore(_AT_ONCE), fetcher.settings.fresh_seconds

    async def outcome(feed: Feed) -> list[Table] | Unreachable:
        try:
            async with asyncio.timeout(seconds if hurried else None), turns:
                with naming_disk_faults():
                    return await feed.fetch(fetcher)
        except (Unreachable, DiskFault) as error:
            return Unreachable(str(error))
        except TimeoutError:
            limit = f"{seconds:g} seconds (THREADSHEET_FRESH_SECONDS)"
            return Unreachable(f"`{feed.name}` did not arrive within {limit}. `refresh` waits longer.")

    distinct, known = {feed.key: feed for feed in feeds}, (await fetcher.channel.tables.current()).by_id
    outcomes = dict(zip(distinct, await asyncio.gather(*map(outcome, distinct.values())), strict=True))
    tables = {key: one for key, one in outcomes.items() if isinstance(one, list)}
    return Outcomes(
        tables,
        {key: one for key, one in outcomes.items() if isinstance(one, Unreachable)},
        [table for own in tables.values() for table in own if table.id not in known],
    )
