"""Keeps a hidden column from coming to light when an export's next issue has it under another name."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from bot.channel.audit import record_change
from bot.channel.channel import Channel
from bot.channel.headers import Headers
from bot.channel.hiding import Hiding
from bot.runtime.hiding import change_hiding
from bot.runtime.services import Services
from bot.tables.issues import names_of
from bot.tables.table import Fetched, Issue, Origin, Reading, Table

_RENAMINGS_IN_RECORD = 10


@dataclass(frozen=True)
class Arrival:
    """An issue that is about to be stored."""

    reading: Reading
    origin: Origin
    issue: Issue
    before: Table | None
    read_before: Sequence[Table]
    ended: Sequence[Table]
    """The last issues of the exports that are named like its file, and that the file does not go on with."""
    exports: Collection[str]
    """Those of all its file's tables."""

    @property
    def family(self) -> str:
        return self.origin.feed if isinstance(self.origin, Fetched) else self.issue.family


async def hide_renamed(services: Services, channel: Channel, arrival: Arrival) -> Reading:
    """Hides, in its export, the names that may be a hidden column's. Returns the reading with its renamings."""
    export, names = arrival.issue.export, names_of(arrival.reading)

    def revise(hiding: Hiding) -> Hiding:
        return hiding.with_issue(export, _headers_after(arrival, hiding), names)

    old = await channel.tables.hiding()
    headers, marks = _headers_after(arrival, old), old.marks
    new, known = old.with_issue(export, headers, names), old.headers.get(export, Headers())
    if new.hidden != old.hidden or headers.other_names(marks) != known.other_names(marks):
        # First, since the change may overtake this very turn.
        if changes := [f"hid column {one.column}" for one in new.hidden[len(old.hidden) :]]:
            await record_change(channel.store, channel.key, arrival.origin.author, *changes)
        await change_hiding(services, channel, revise)
    elif new.headers.get(export, known) != known:
        await channel.tables.note_headers(revise)
    return arrival.reading.model_copy(update={"renamings": headers.renamings[-_RENAMINGS_IN_RECORD:]})


def _headers_after(arrival: Arrival, hiding: Hiding) -> Headers:
    reading, marks = arrival.reading, hiding.marks
    own = _headers_of(arrival.before, hiding) if arrival.before else hiding.headers.get(arrival.issue.export, Headers())
    if not arrival.before:
        likely = (one for one in _forerunners(arrival, hiding) if arrival.issue.is_dated or one.is_like(reading))
        renamings = tuple(renaming for one in likely for renaming in one.after(reading, marks).renamings)
        reading = reading.model_copy(update={"renamings": renamings})
    # Once its issues have gone, any file of that name takes the export's place.
    is_next = bool(arrival.before or arrival.issue.is_dated or arrival.origin.kind == "link") or own.is_like(reading)
    for one in *arrival.read_before, reading:
        own = own.after(one, marks, is_next=is_next)
    return own.named(arrival.family)


def _forerunners(arrival: Arrival, hiding: Hiding) -> Iterator[Headers]:
    """The other exports whose next issue the file could be, although it has mostly other columns."""
    yield from (_headers_of(table, hiding) for table in arrival.ended)
    for export, own in hiding.headers.items():
        if arrival.family in own.families and export not in arrival.exports:
            yield own


def _headers_of(issue: Table, hiding: Hiding) -> Headers:
    return hiding.headers.get(issue.export) or Headers().after(issue, ())
