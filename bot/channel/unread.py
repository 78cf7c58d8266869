"""The files that have come to a channel and are not its tables: still to be read, refused, or stopped.

Without this record, an export's last issue would pass for its newest. It has a file's name, and none of its content.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from typing import Literal

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.messages import Attachment, Question
from bot.record import Record
from bot.store.interface import Entry, Store
from bot.store.records import Records
from bot.tables.file_names import Evidence, read_name, without_copy_marks, without_numbers
from bot.tables.issues import NEXT_MONTH
from bot.tables.table import Saved, Table

_UNREAD = "unread-files/"
"""They are not among a channel's own collections, since a deletion may not name the channel."""
_AGAIN_SECONDS = 5 * 24 * 60 * 60
"""An undated file that comes so soon after a lost one is taken for that one again, and a later one for the next."""
State = Literal["waiting", "failed", "stopped"]


class UnreadFile(Record):
    id: str
    name: str
    post_id: str
    thread: str
    at: float
    day: date
    state: State
    accepted_by: frozenset[str] = frozenset()
    """A digest for each pin that a person has told to run without it."""

    def would_follow(self, issues: Sequence[Table]) -> bool | None:
        """Whether it would be the newest of these issues, which are oldest first. None if its name is not theirs."""
        if (period := self._period_among(issues)) is None or not (newest := issues[-1]).issue:
            return None
        is_read = any(one.origin.id == self.id for one in issues)
        return not is_read and (period, self.at) > (newest.issue.period, newest.origin.at)

    def _period_among(self, issues: Sequence[Table]) -> str | None:
        if not (issues and (newest := issues[-1]).issue and newest.origin.kind == "upload"):
            return None
        if without_copy_marks(self.name) == without_copy_marks(newest.origin.file_name):
            return newest.issue.period
        families = {one.issue.family for one in issues if one.issue}
        # Only its rows could show whether the 2025 of `sales_2025` is a year, so it is read both ways.
        for evidence in Evidence(self.day), None:
            name = read_name(self.name, self.day, latest=self.day + NEXT_MONTH, evidence=evidence)
            is_numbered = sum(without_numbers(one) == without_numbers(name.family) for one in families) > 1
            if name.family in families or is_numbered:
                return name.period if name.is_dated and newest.issue.is_dated else newest.issue.period
        return None

    def would_join(self, issues: Sequence[Table]) -> bool:
        """Whether it would be one more of these issues, of any age."""
        return self.would_follow(issues) is not None and not any(map(self.came_as, issues))

    def came_as(self, table: Table) -> bool:
        """Whether the table is this file, or a later upload of it. A collection lacks it despite the next issue."""
        if table.origin.id == self.id:
            return True
        if self.state == "waiting" or not table.issue or self._period_among([table]) != table.issue.period:
            return False
        return self.at <= table.origin.at and (table.issue.is_dated or table.origin.at < self.at + _AGAIN_SECONDS)


def unread_records(store: Store, channel_key: str) -> Records[UnreadFile]:
    """Keyed by the platform's id of the file."""
    return Records(store, _UNREAD + channel_key, UnreadFile)


def arrivals(store: Store, question: Question, files: Iterable[Attachment], day: date, state: State) -> list[Entry]:
    """The writes that record these files of the message, until each has been read."""
    records = unread_records(store, question.place.channel_key)
    common = {"thread": question.place.thread, "at": question.asked_at, "day": day, "state": state}
    return [
        records.entry(one.id, UnreadFile(id=one.id, name=one.name, post_id=one.post_id or question.post_id, **common))
        for one in files
        if one.name and not (one.link or one.text)
    ]


async def unread_files(channel: Channel) -> list[UnreadFile]:
    """Oldest first."""
    return sorted((await unread_records(channel.store, channel.key).all()).values(), key=lambda one: (one.at, one.id))


def newer_than(exports: Collection[str], files: Iterable[UnreadFile], stored: Versions) -> list[UnreadFile]:
    """Those of the files that would be the newest issue of one of these exports, or join a collection among them."""
    series = [stored.by_export.get(export, ()) for export in exports]
    origins = (last.origin for issues in series for last in issues[-1:] if last.is_collection)
    sources = (parent for origin in origins if isinstance(origin, Saved) for parent in origin.parents[-1:])
    collected = [stored.by_export.get(parent.export, ()) for parent in sources if parent.export in exports]
    return [file for file in files if any(map(file.would_follow, series)) or any(map(file.would_join, collected))]


async def change_unread(channel: Channel, file_id: str, **fields: object) -> None:
    """Sets these fields of the file's record, unless that has gone meanwhile."""
    records = unread_records(channel.store, channel.key)
    while True:
        file, as_read = await records.read(file_id)
        if not file or await channel.store.commit(
            [records.entry(file_id, file.model_copy(update=fields))], expect=[as_read]
        ):
            return


async def note_read(channel: Channel, ids: Collection[str], tables: Sequence[Table]) -> None:
    """Drops the records of these files, and of the lost ones whose place their tables have taken."""
    lost = [file for file in await unread_files(channel) if file.state != "waiting"]
    past = [file.id for file in lost if any(map(file.came_as, tables))]
    await unread_records(channel.store, channel.key).delete(*{*ids, *past})


async def give_up_on(channel: Channel, question: Question, state: State) -> list[str]:
    """Marks the files that the message's turn did not get to the end of, and returns their names."""
    own = {file.id for file in question.files}
    if not (own and (left := [one for one in await unread_files(channel) if one.id in own and one.state != "failed"])):
        return []
    kept = own & {table.origin.id for table in await channel.tables.current()}
    await note_read(channel, kept, ())
    for file in left:
        await change_unread(channel, file.id, state=state)
    return [file.name for file in left if file.id not in kept]


async def drop_unread(store: Store, goes: Callable[[UnreadFile], bool], within: str = "") -> None:
    """Drops the records that `goes` picks, in the channels whose keys start with `within`."""
    for name in await store.collections(_UNREAD + within):
        records = Records(store, name, UnreadFile)
        await records.delete(*(file.id for file in (await records.all()).values() if goes(file)))
