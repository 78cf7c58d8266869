"""Reads a file's bytes in a jail, and adds its tables to a channel. Every source ends here."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from bot.blob import Blob
from bot.channel.channel import Channel
from bot.channel.hiding import Hiding
from bot.channel.scope import Versions
from bot.channel.standing_choices import standing_choices
from bot.channel.tables import NewTable
from bot.errors import FileLost, Hidden, StoreUnavailable, ThreadsheetError, UnreadableFile
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.hiding import hide_new_values, hide_personal
from bot.runtime.services import Services
from bot.sandbox.reading import Parsed, ReadOptions, parse_upload
from bot.sources.alike import carried_over, compared, disproved, newly_known, with_all_proved
from bot.sources.hidden_names import Arrival, hide_renamed
from bot.sources.stacks import joined_header, left_out, with_stacks_of_one
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.issues import among_corrections, fetched_issue, namesakes, place_issues, place_of_rows
from bot.tables.names import variable_names
from bot.tables.table import Fetched, Issue, Origin, Reading, Saved, SheetCells, Table, Upload
from bot.text import markdown

HEAD_ROWS = 5
_Places = tuple[Sequence[str], Sequence[Issue | None]]
"""The name of each of a file's tables, and its place in an export."""


async def add_file(
    services: Services,
    channel: Channel,
    origin: Origin,
    data: bytes | Blob,
    *,
    taken: Collection[str] = (),
    said: Choices = NO_CHOICES,
    copy_of: str = "",
    last_fetch: Sequence[Table] = (),
    notices: Sequence[Notice] = (),
    check: Callable[[Parsed], Awaitable[Sequence[Notice]]] | None = None,
    show_progress: Callable[[str], None] = lambda _: None,
) -> list[Table]:
    """Stores the file's tables under names that are not `taken`. `said` is how someone asked for it to be read.

    `copy_of` names another file. Where that file's table has the same columns, this one's becomes its next version.
    The tables of a `last_fetch` keep their names. If the file holds just the same, they are returned and none is added.
    `notices` are what is known of the data from elsewhere. `check` may add to those, or refuse a table.
    """
    data = data if isinstance(data, Blob) else await asyncio.to_thread(Blob.of, data, services.settings.open_home())
    # Most fetches hold nothing new, so only another file is stored while it is being read.
    storing = None if last_fetch else asyncio.create_task(channel.tables.add_original(data))
    try:
        stored = await channel.tables.current()
        # A tab that is blank for a while has no table in the last fetch.
        fetched = {one.name: one for one in stored.fetched if last_fetch and one.feed == last_fetch[0].feed}

        def place(parsed: Sequence[Parsed]) -> _Places:
            names = _names(origin, parsed, {name: one for name, one in fetched.items() if name not in taken}, taken)
            names = _as_next_versions(names, parsed, copy_of, taken, stored) if copy_of else names
            return names, _issues(origin, parsed, names, stored)

        parse = partial(_parse, services, origin, data, show_progress)
        parsed, places = await _read_alike(services, channel, origin, parse, said, place, stored)
        notices = [*notices, *_unknown_tab(origin, parsed)]
        if last_fetch and _holds_the_same(parsed, last_fetch) and is_told_alike(last_fetch[0], origin, notices):
            return list(last_fetch)
        parsed = [_with_notices(one, [*notices, *(await check(one) if check else ())]) for one in parsed]
        storing = storing or asyncio.create_task(channel.tables.add_original(data))
        tables = await _add(services, channel, origin, await asyncio.shield(storing), parsed, places)
    except StoreUnavailable:
        raise
    except (ThreadsheetError, asyncio.CancelledError):
        if storing:
            await channel.tables.discard(await storing)
        raise
    finally:
        if storing:
            await asyncio.wait([storing])
    await settle_other_issues(services, channel, tables, said)
    return tables


async def settle_other_issues(services: Services, channel: Channel, tables: Sequence[Table], said: Choices) -> None:
    """Reads again the issues of these tables' exports that go against what these prove, or what was `said` of them."""
    stored, done = await channel.tables.current(), {table.origin.id for table in tables}
    for table in (one for one in tables if one.issue and not channel.standing.visitor):
        issues = stored.by_export.get(table.export, [])
        known = newly_known(table, reversed(issues), said)
        for issue in issues if known != NO_CHOICES else ():
            # A link's older fetches answer only through a collection, which settles them itself.
            is_due = (
                issue.origin.id not in done and not issue.is_saved and (not issue.feed or issue.order > table.order)
            )
            if is_due and (choices := disproved(issue, known, said)) != NO_CHOICES:
                done.add(issue.origin.id)
                with suppress(Hidden, UnreadableFile, FileLost):
                    await read_again(services, channel, issue, choices, is_carried=True)


async def _read_alike(
    services: Services,
    channel: Channel,
    origin: Origin,
    parse: Callable[..., Awaitable[list[Parsed]]],
    said: Choices,
    place: Callable[[Sequence[Parsed]], _Places],
    stored: Versions,
) -> tuple[list[Parsed], _Places]:
    """Reads the file. If that left open what its exports have settled, reads it once more with that."""

    def others(issue: Issue | None) -> Iterator[Table]:
        """The issues of its export from other files, newest first."""
        return (
            one
            for one in reversed(stored.by_export.get(issue.export, []) if issue else [])
            if one.origin.id != origin.id
        )

    async def stacked(parsed: list[Parsed], places: _Places) -> tuple[list[Parsed], _Places]:
        stacks = [one for one in earlier if one.parts]
        more = await with_stacks_of_one(parsed, stacks, origin.file_name, services.settings.open_home())
        return more, places if len(more) == len(parsed) else place(more)

    standing = await (records := standing_choices(channel)).all()
    remembered = {key: one.choices for key, one in standing.items()}
    places = place(parsed := await parse(said=said, remembered=remembered))
    earlier = _newest_namesakes(origin, places, stored)
    (parsed, places), carried, told = await stacked(parsed, places), NO_CHOICES, NO_CHOICES
    befores: dict[str, Table] = {}
    for sheet, issue in zip(parsed, places[1], strict=True):
        if before := with_all_proved(others(issue), sheet.reading):
            befores[before.export] = before
            filled = next((one for one in others(issue) if one.rows), before)
            carried = carried.then(await carried_over(channel, sheet, before, filled))
            keys = (one.header_key for one in others(issue) if one.header_key in standing)
            if standing and (key := sheet.reading.header_key) and key not in standing and (old := next(keys, "")):
                # What a person said goes on to an issue whose header has changed.
                await records.put(key, standing[old])
                told = remembered[key] = remembered[old]
    if carried.then(said) != said or told != NO_CHOICES:
        parsed = await parse(said=carried.then(said), remembered=remembered)
        parsed, places = await stacked(parsed, place(parsed))
    # Code saves only what it could see already.
    if not isinstance(origin, Saved):
        await hide_personal(services, channel, origin, [sheet.reading for sheet in parsed])
    exports, alike, arrivals = {issue.export for issue in places[1] if issue}, list(parsed), {}
    ended = [one for one in earlier if one.export not in exports and one.origin.id != origin.id]
    for at, (sheet, issue) in enumerate(zip(parsed, places[1], strict=True)):
        if issue:
            before = befores.get(issue.export) or next(others(issue), None)
            notices = [*left_out(parsed, sheet.reading, before, stored), *joined_header(parsed, sheet.reading)]
            alike[at] = _with_notices(compared(sheet, before, carried), notices)
        if issue and origin.kind != "query":
            # A file that is read again may have come from another export.
            again = [one for one in stored.by_export.get(issue.export, ()) if one.origin.id == origin.id]
            arrivals[at] = Arrival(alike[at].reading, origin, issue, before, again, ended, exports)
    for at, reading in zip(arrivals, await hide_renamed(services, channel, [*arrivals.values()]), strict=True):
        alike[at] = replace(alike[at], reading=reading)
    return alike, places


def _newest_namesakes(origin: Origin, places: _Places, stored: Versions) -> list[Table]:
    """The tables that the file's own could follow, whatever their columns."""
    if isinstance(origin, Fetched):
        return stored.latest_fetches.get(origin.feed, [])
    issue = next(iter(places[1]), None)
    return [issues[-1] for issues in namesakes(issue, stored.by_export)] if issue else []


def _issues(origin: Origin, parsed: Sequence[Parsed], names: Sequence[str], stored: Versions) -> list[Issue | None]:
    if isinstance(origin, Upload):
        known = [table for table in stored if table.origin.id != origin.id]
        placed = place_issues(origin, [sheet.reading for sheet in parsed], known)
        exports = (stored.by_export.get(one.export, ()) for one in placed)
        sheets = [(own.reading, own.arrow, issues) for own, issues in zip(parsed, exports, strict=True)]
        earlier = {} if any(one.is_dated for one in placed) else place_of_rows(sheets)
        return [
            among_corrections(one, origin, *sheet).model_copy(update=earlier)
            for one, sheet in zip(placed, sheets, strict=True)
        ]
    if isinstance(origin, Fetched):
        last = {table.name: stored.newest_issue(table) for table in stored.fetched if table.feed == origin.feed}
        return [fetched_issue(origin, name, last.get(name)) for name in names]
    return [None] * len(parsed)


def _unknown_tab(origin: Origin, parsed: Sequence[Parsed]) -> list[Notice]:
    tabs = list(dict.fromkeys(sheet.reading.sheet or "" for sheet in parsed))
    is_unknown = origin.kind == "link" and origin.tab is not None and not origin.points_at_one(tabs)
    return [Notice(NoticeKind.TAB_UNKNOWN, tabs)] if is_unknown and tabs[1:] else []


def is_told_alike(before: Table, origin: Origin, notices: Sequence[Notice]) -> bool:
    """Whether a fetch that has the last one's rows also has its tab and its notices, and so is nothing new."""
    return vars(before.origin).get("tab") == vars(origin).get("tab") and all(one in before.notices for one in notices)


def _with_notices(sheet: Parsed, notices: Sequence[Notice]) -> Parsed:
    return replace(sheet, reading=sheet.reading.model_copy(update={"notices": (*sheet.reading.notices, *notices)}))


def _holds_the_same(parsed: Sequence[Parsed], tables: Sequence[Table]) -> bool:
    """Whether the file gives these very tables. Its bytes cannot tell, since two exports of one sheet differ."""
    read = [(sheet.reading.sheet, sheet.arrow.digest) for sheet in parsed]
    return read == [(table.sheet, table.data.as_read) for table in tables]


def _names(origin: Origin, parsed: Sequence[Parsed], earlier: Mapping[str, Table], taken: Collection[str]) -> list[str]:
    """A name for each of the file's tables. A sheet keeps the one that it had among the `earlier` tables."""
    sheets, free = [sheet.reading.sheet for sheet in parsed], dict(earlier)
    if len(sheets) == len(earlier) == 1:
        return list(earlier)
    names = variable_names(origin.file_name, sheets, {*taken, *earlier})
    for position, sheet in enumerate(sheets):
        if name := next((name for name, other in free.items() if other.sheet == sheet), None):
            names[position] = free.pop(name).name
    return names


def _as_next_versions(
    names: Sequence[str], parsed: Sequence[Parsed], copy_of: str, taken: Collection[str], stored: Sequence[Table]
) -> list[str]:
    """For each sheet, the name of the first file's table if that has the same columns, or else its own."""
    current = {table.name: table for table in stored}
    firsts = variable_names(copy_of, [sheet.reading.sheet for sheet in parsed])

    def is_continued(first: str, reading: Reading) -> bool:
        table = None if first in taken else current.get(first)
        return table is not None and isinstance(table.origin, Upload) and _columns(table) == _columns(reading)

    sheets = zip(names, firsts, parsed, strict=True)
    return [first if is_continued(first, sheet.reading) else own for own, first, sheet in sheets]


def _columns(reading: Reading) -> set[str]:
    return {column.name for column in reading.columns}


async def read_again(
    services: Services, channel: Channel, table: Table, said: Choices, *, is_carried: bool = False
) -> list[Table]:
    """New versions of the tables of this one's file, read from its original bytes. They keep their names.

    With `is_carried`, what is `said` comes from another issue, and they say so.
    """
    stored, notices = await channel.tables.all(), [Notice(NoticeKind.READ_AS_BEFORE, [str(said)])] * is_carried
    earlier = {one.name: one for one in stored if one.origin.id == table.origin.id}
    earlier = {name: one for name, one in earlier.items() if not one.is_grid}
    table = next(iter(earlier.values())) if table.is_grid else table
    header_rows = {sheet: rows for other in earlier.values() for sheet, rows in other.choices.header_rows.items()}
    said = Choices(header_rows=header_rows).then(table.choices).then(said)

    def place(parsed: Sequence[Parsed]) -> _Places:
        names = _names(table.origin, parsed, earlier, ())
        # A table that had no other issue may turn out to have some, now that its columns are read rightly.
        kept = {name: one.issue for name, one in earlier.items() if stored.by_export[one.export][1:]}
        issues = _issues(table.origin, parsed, names, stored)
        taken = {issue.export for issue in kept.values() if issue}
        for name, issue in zip(names, issues, strict=True):
            is_taken = issue and issue.export in taken and name in earlier
            kept.setdefault(name, earlier[name].issue if is_taken else issue)
        return names, [kept[name] for name in names]

    parse = partial(_parse, services, table.origin, await channel.tables.original_to_parse(table))
    parsed, places = await _read_alike(services, channel, table.origin, parse, said, place, stored)
    _require_hidden_columns(earlier.values(), parsed, await channel.tables.hiding())
    parsed = [_with_notices(sheet, notices) for sheet in parsed]
    return await _add(services, channel, table.origin, table.data.original, parsed, places)


def _require_hidden_columns(tables: Iterable[Table], parsed: Sequence[Parsed], hiding: Hiding) -> None:
    """Raises Hidden if the new reading loses a hidden column. It is hidden by its name, which a new header changes."""
    found = {(sheet.reading.sheet, column.name) for sheet in parsed for column in sheet.reading.columns}
    renames = [(sheet.reading.sheet, *pair) for sheet in parsed for pair in sheet.reading.choices.spellings.items()]
    for table in tables:
        found |= {(sheet, own) for sheet, own, name in renames if hiding.covering(name, table)}
        for column in table.columns:
            if column.is_hidden and (table.sheet, column.name) not in found:
                raise Hidden(
                    f"Read in that way, the file would lose its hidden column {markdown.code(column.name)}, and show "
                    "its values under another name. Unhide it first."
                )


async def add_grid(services: Services, channel: Channel, table: Table) -> Table:
    """Stores the whole sheet that the table was read from, as text and with no rule applied."""
    if table.is_large:
        raise UnreadableFile(table.origin.file_name, "it is too large to load as bare cells.")
    origin, data = SheetCells(**table.origin.model_dump(exclude={"kind"})), await channel.tables.original(table)
    parsed = await _parse(services, origin, data, said=table.choices, cells_of=table.sheet or "")
    [cells] = await _add(services, channel, origin, table.data.original, parsed, ([table.grid_name], [table.issue]))
    return cells


async def _parse(
    services: Services, origin: Origin, data: Blob, show: Callable[[str], None] = lambda _: None, **how: Any
) -> list[Parsed]:
    settings, server = services.settings, services.sandboxes.server
    options = ReadOptions(max(HEAD_ROWS, settings.preview_rows), **how)
    return await parse_upload(origin.file_name, data, options, server=server, settings=settings, show_progress=show)


async def _add(
    services: Services, channel: Channel, origin: Origin, original: str, parsed: Sequence[Parsed], places: _Places
) -> list[Table]:
    sheets = enumerate(zip(parsed, *places, strict=True))
    new = [NewTable(name, sheet.reading, sheet.arrow, position, issue) for position, (sheet, name, issue) in sheets]
    tables = await channel.tables.add_all(origin, original, new)
    return await hide_new_values(services, channel, tables)
