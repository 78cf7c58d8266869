"""Keeps a hidden column from coming to light when an export's next issue has it under another name."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.channel.audit import record_change
from bot.channel.channel import Channel
from bot.channel.headers import Headers, mark_of
from bot.channel.hiding import Hiding
from bot.runtime.hiding import change_hiding
from bot.runtime.services import Services
from bot.tables.issues import names_of
from bot.tables.table import Fetched, Issue, Origin, Reading, Renaming, Table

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


async def hide_renamed(services: Services, channel: Channel, arrivals: Sequence[Arrival]) -> list[Reading]:
    """Hides, in the export of each of a file's tables, the names that may be a hidden column's.

    Returns the readings with their renamings.
    """
    hiding = await channel.tables.hiding()
    going_on = [one for one in arrivals if one.before] if arrivals[1:] else []
    earlier = {own.last: own for one in going_on if one.before for own in [_headers_of(one.before, hiding)]}
    renamings = dict.fromkeys(renaming for one in going_on for renaming in _headers_after(one, hiding).renamings)
    shared = (_as_in_other_sheets(one, earlier.values(), renamings, hiding) if going_on else one for one in arrivals)
    return [await _hide_renamed(services, channel, arrival) for arrival in shared]


def _as_in_other_sheets(
    arrival: Arrival, earlier: Collection[Headers], renamings: Collection[Renaming], hiding: Hiding
) -> Arrival:
    """Gives a name that is new to a sheet the renamings of the file's others. A new sheet goes by those like it."""
    reading, known = arrival.reading, _headers_of(arrival.before, hiding).kinds if arrival.before else {}
    new = {mark for mark in map(mark_of, names_of(reading)) if not known.get(mark)}
    new.difference_update(*(one.shown for one in earlier))
    alike = [one for one in earlier if not arrival.before and one.is_like(reading)]
    every = [*renamings, *(renaming for one in alike for renaming in one.after(reading, ()).renamings)]
    sides = (pair for one in every for pair in one.sides)
    own = (Renaming(came=came, went=other) for marks, other in sides if (came := tuple(sorted(new & {*marks}))))
    return replace(arrival, reading=reading.model_copy(update={"renamings": tuple(dict.fromkeys(own))}))


async def _hide_renamed(services: Services, channel: Channel, arrival: Arrival) -> Reading:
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
        reading = reading.model_copy(update={"renamings": (*renamings, *reading.renamings)})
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
