"""What one person may use in one channel.

Besides what was posted, the bot has holdings, each with a name: databases, private sheets, listed hosts, custom tools
and the workspace's notes. Whatever is made from a holding records its name in `draws_on`. A channel that is seen with
an outsider's standing leaves all such tables and records out, so a command or a tool needs no check of its own.

A visitor is a direct message or an agent that asks about a channel from outside it. Its turns and tables are stored
with the channel's, so that hiding and removal reach them, and are left out for everyone else in the same way.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from bot.errors import Refused
from bot.messages import Question
from bot.record import Derived, Record
from bot.settings import Settings
from bot.store.interface import Entry
from bot.store.records import Records

R = TypeVar("R", bound=Record)

WORKSPACE_NOTES = "workspace-notes"


class ForMembers(Refused):
    def __init__(self, subject: str) -> None:
        super().__init__(
            f"{subject} is only for members of this workspace. You are a guest or from another organisation, "
            "or I could not find out who you are."
        )


@dataclass(frozen=True)
class Standing:
    is_outsider: bool = False
    is_shared: bool = False
    """People from another organisation may read the channel."""
    opened: frozenset[str] = frozenset()
    """The holdings that the operator has opened to outsiders."""
    used: set[str] = field(default_factory=set)
    """The holdings that have been used with this standing, on which anything that is now made may draw."""
    visitor: str | None = None
    """Empty in the channel itself. None for clearing up, which must find what is any visitor's."""

    @classmethod
    def of(cls, question: Question, settings: Settings) -> "Standing":
        # A channel may have been shared since its schedule was set.
        is_posted = question.is_scheduled and bool(question.posts_to or not question.is_direct)
        is_shared = question.is_shared or is_posted
        return cls(question.author.is_outsider, is_shared, settings.open_to_outsiders, visitor=question.place.visitor)

    def allows(self, holdings: Iterable[str]) -> bool:
        return not self.is_outsider or self.opened.issuperset(holdings)

    def use(self, holdings: Iterable[str]) -> None:
        self.used.update(holdings)

    def sees(self, record: Record | None) -> bool:
        return not isinstance(record, Derived) or (self.allows(record.draws_on) and not self.is_anothers(record))

    def is_anothers(self, record: Derived) -> bool:
        return self.visitor is not None and record.visitor not in ("", self.visitor)

    @property
    def gets_workspace_notes(self) -> bool:
        return not self.is_shared and self.allows([WORKSPACE_NOTES])


@dataclass(frozen=True)
class SeenRecords(Records[R]):
    """A collection without the records that are withheld from an outsider, who cannot replace one either."""

    standing: Standing

    async def get(self, key: str) -> R | None:
        record, _ = await super().read(key)
        return record if self.standing.sees(record) else None

    async def read(self, key: str) -> tuple[R | None, Entry]:
        record, as_read = await super().read(key)
        if not self.standing.sees(record):
            raise ForMembers("That name is taken. What has it")
        return record, as_read

    async def all(self) -> dict[str, R]:
        return {key: record for key, record in (await super().all()).items() if self.standing.sees(record)}

    async def put(self, key: str, record: R) -> None:
        if self.standing.is_outsider:
            await self.read(key)
        await super().put(key, record)
