"""What fetching a link and running a query share: who does it, and how a fetch becomes a version."""

import asyncio
import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from bot.blob import Blob
from bot.channel.channel import Channel
from bot.errors import ThreadsheetError
from bot.messages import Place, Question
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.settings import Settings
from bot.sources.files import add_file, is_told_alike
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.table import Linked, Queried, Table


class Unreachable(ThreadsheetError):
    """A link or a database gave no data this time."""


@dataclass(frozen=True)
class Fetcher:
    services: Services
    channel: Channel
    question: Question
    """The message, schedule or alert for which data is fetched."""
    zone: ZoneInfo | None = None
    """In place of the bot's own, for a query's clock and times."""

    @cached_property
    def settings(self) -> Settings:
        own = self.services.settings
        return own.model_copy(update={"timezone": self.zone}) if self.zone else own

    @property
    def place(self) -> Place:
        return self.question.place

    def new_file(self) -> Blob:
        return Blob.empty(self.settings.open_home())

    async def last_fetch(self, feed: str) -> list[Table]:
        return (await self.channel.tables.current()).latest_fetches.get(feed, [])

    async def origin_fields(self, feed: str, data: Blob) -> dict[str, Any]:
        """The fields of a fetch's origin. Two workers that fetch one change come to the same id, and store it once."""
        before = next((table.origin for table in await self.last_fetch(feed)), None)
        digest = await asyncio.to_thread(lambda: data.digest)
        # Versions are ordered by their time, and another worker's clock may be ahead.
        at = max(time.time(), self.question.asked_at, before.at + 0.001 if before else 0)
        return {
            "id": hashlib.sha256(f"{feed} {before and before.id} {digest}".encode()).hexdigest()[:24],
            "feed": feed,
            "post_id": before.post_id if before else self.question.post_id,
            "author": before.author if before else self.question.author.id,
            "at": at,
            "day": self.settings.day_of(at),
            "clock": f"{datetime.fromtimestamp(at, self.settings.timezone):%H:%M %Z}",
        }

    async def add(
        self,
        origin: Linked | Queried,
        data: Blob,
        *,
        taken: Collection[str] = (),
        said: Choices = NO_CHOICES,
        notices: Sequence[Notice] = (),
    ) -> list[Table]:
        """The fetch's tables: new versions if anything differs, and else those of the last fetch."""
        before = await self.last_fetch(origin.feed)
        is_known = before and is_told_alike(before[0], origin, notices)
        if is_known and said == NO_CHOICES and before[0].data.original == data.digest:
            return before
        return await add_file(
            self.services, self.channel, origin, data, taken=taken, said=said, last_fetch=before, notices=notices
        )
