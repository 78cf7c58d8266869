"""Brings the tables that follow an export up to date when a turn needs them, and says which are behind."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from bot.channel.channel import Channel
from bot.channel.collections import Collection, collection_records
from bot.channel.dormant import dormant_records
from bot.channel.scope import Versions
from bot.channel.tables import CollectionLost
from bot.code.ageing import reads_the_day
from bot.code.effects import assigned_names, effects_of
from bot.errors import FileLost, Refused, ThreadsheetError, UnreadableFile
from bot.following.collecting import NeedsKey, carry_out, plan_for
from bot.following.lineage import followed_by, lineage, parent_ids, with_ancestors
from bot.following.remaking import OF_EXPIRY, Changed, has_old_tokens, has_successor, is_of_another_day, make_again
from bot.following.successors import (
    later_sheets,
    may_be_next,
    passed_over,
    strays,
    told_apart,
    uncollected,
    variable_of,
    why_none_follows,
)
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.sources.alike import disproved, known_of
from bot.sources.files import read_again
from bot.tables.choices import NO_CHOICES
from bot.tables.issues import back_filled, other_parts, repeats_older
from bot.tables.table import Saved, Table

_TOLD_ISSUES = 5


async def update_collections(turn: Turn) -> list[Notice]:
    """Adds each collection's new issues, or makes it anew after a removal. Returns a line for each.

    It also brings back the saved tables that have expired, once their sources are there again.
    """
    records, lines = collection_records(turn.channel), []
    for collection in (await records.all()).values():
        collection = await settle_guesses(turn, collection)
        while (plan := await plan_for(turn.channel, collection)) and plan.digest != collection.stuck_at:
            whole = plan.digest
            if plan.base and 1 < len(plan.new) <= _TOLD_ISSUES:
                plan = replace(plan, new=plan.new[:1], issues=plan.issues[: 1 - len(plan.new)])
            turn.replies.show_progress(f"Adding to {collection.name}")
            try:
                table, line = await carry_out(turn.services, turn.channel, plan)
            except (Refused, FileLost) as error:
                keys = error.keys if isinstance(error, NeedsKey) else ()
                stuck = collection.model_copy(update={"stuck_at": whole, "possible_keys": keys})
                _, as_read = await records.read(collection.name)
                if as_read.value and not turn.question.place.visitor:
                    await turn.channel.store.commit([records.entry(collection.name, stuck)], expect=[as_read])
                last = max(reversed(plan.new), key=lambda issue: issue.origin.at)
                lines.append(Notice(NoticeKind.NOT_COLLECTED, [last.label, str(error)], [collection.name]))
                break
            turn.changes.append(f"added table {table.key}")
            lines.append(line)
            await _renew(turn, table)
    return [*lines, *await _wake_saved_tables(turn)]


async def _wake_saved_tables(turn: Turn) -> list[Notice]:
    """Makes the expired saved tables again, oldest first, since one may be made from another."""
    records, lines = dormant_records(turn.channel), []
    waiting = {} if turn.question.place.visitor else await records.all()
    for one in sorted(waiting.values(), key=lambda one: one.table.origin.at):
        name, stored = one.table.name, await turn.channel.tables.current()
        if stored.by_variable.get(name, one.table).origin.at > one.table.origin.at:
            await records.delete(name)
            continue
        sources = [stored.by_export[own.export][-1] for own in one.parents if own.export in stored.by_export]
        ids, labels = tuple(own.id for own in sources), list(dict.fromkeys(own.label for own in sources))
        if len(sources) < len(one.parents) or ids == one.tried or one.table.id in stored.by_id:
            continue
        expired = [own for own in one.parents if own.id not in stored.by_id]
        try:
            made = await make_again(turn.services, turn.channel, one.table, stored, turn.today, expired=expired)
        except (Refused, UnreadableFile) as error:
            await records.put(name, one.model_copy(update={"tried": ids}))
            lines.append(Notice(NoticeKind.NOT_BROUGHT_BACK, [labels[0], str(error)], [name]))
            continue
        await records.delete(name)
        turn.changes.append(f"added table {made.key}")
        lines.append(Notice(NoticeKind.MADE_AGAIN, labels, [name]))
        if not any(name in assigned_names(cell.code) for cell in turn.cells):
            turn.scope[name] = made
    return lines


async def restore_collection(turn: Turn, lost: CollectionLost) -> None:
    """Gives the thread a sound version in place of the damaged one. Raises the error again if there can be none."""
    door, notice = turn.channel.tables, Notice(NoticeKind.COLLECTION_REBUILT, tables=[lost.table.name])
    collection = await collection_records(turn.channel).get(lost.table.name)
    if notice in turn.notices or not (collection and (plan := await plan_for(turn.channel, collection, is_anew=True))):
        raise lost
    table = (await door.current()).newest_issue(lost.table)
    try:
        await door.scan(table, lambda _: None)
    except CollectionLost:
        table, _ = await carry_out(turn.services, turn.channel, plan)
        turn.changes.append(f"added table {table.key}")
    turn.notices.append(notice)
    turn.swap(lost.table, table)


async def settle_guesses(turn: Turn, collection: Collection) -> Collection:
    """Reads earlier issues again where the next proof shows their dates or decimal mark to be guessed wrongly."""
    issues = (await turn.channel.tables.current()).by_export.get(collection.export, [])
    mark = str(known_of(issues[-1])) if issues and issues[-1].origin.kind == "link" else ""
    # A link's older fetches are not among the current versions, and are looked at only when more is known.
    if mark != collection.mended_to:
        issues = (await turn.channel.tables.all()).by_export.get(collection.export, [])
    proved = NO_CHOICES
    for issue in reversed(issues):
        if not issue.is_saved and (choices := disproved(issue, proved)) != NO_CHOICES:
            with suppress(ThreadsheetError):
                await read_again(turn.services, turn.channel, issue, choices, is_carried=True)
        proved = proved.then(known_of(issue))
    if mark != collection.mended_to and not turn.question.place.visitor:
        records, mended = collection_records(turn.channel), collection.model_copy(update={"mended_to": mark})
        stored, as_read = await records.read(collection.name)
        if stored == collection:
            await turn.channel.store.commit([records.entry(collection.name, mended)], expect=[as_read])
        return mended
    return collection


async def follow_channel(turn: Turn) -> None:
    """Gives a direct message the newest files of the channel that it uses. It is one thread, which never ends."""
    if not (turn.question.is_direct and turn.question.place.visitor):
        return
    stored = await turn.channel.tables.current()
    held = {name: old for name, old in turn.scope.items() if name in turn.thread.kept}
    newest = {name: stored.by_variable.get(name, old) for name, old in held.items() if name == old.name}
    # A pin may just have been run on an older file.
    if "df" in held and not any(past.answer.title for past in turn.thread.turns[-1:]):
        newest["df"] = stored.newest_issue(held["df"])
    if moved := {name: new for name, new in newest.items() if new.id != held[name].id}:
        turn.hold(moved)
        if turn.cells and Notice(NoticeKind.NOT_RECOMPUTED) not in turn.notices:
            turn.notices.append(Notice(NoticeKind.NOT_RECOMPUTED))


async def follow_named(turn: Turn, text: str) -> None:
    """Makes again the saved tables that a question or a cell names, where their sources have moved on."""
    words = set(re.findall(r"\w+", text.casefold()))
    for name, table in [(name, turn.scope[name]) for name in words & turn.scope.keys()]:
        if name == table.name and isinstance(table.origin, Saved) and table.origin.making:
            if _is_held(turn, table) and not turn.uploads and not await _is_due_here(turn, table):
                continue
            await _renew(turn, await followed(turn, table))
    current = (await turn.channel.tables.current()).by_variable
    for name in sorted((words & current.keys()) - turn.scope.keys()):
        await _renew_own_variable(turn, current[name])


async def _renew_own_variable(turn: Turn, table: Table) -> None:
    """Gives the thread that saved a table the newest version, once its own variable of that name is out of date."""
    cells, making = turn.cells, table.origin.making if isinstance(table.origin, Saved) else ()
    codes = {(one.code, one.seed) for one in making}
    if not (own := [cell for cell in cells if (cell.code, cell.seed) in codes]):
        return
    stored = await turn.channel.tables.current(ids := {one for cell in own for one in cell.table_ids})
    read = [stored.by_id[one] for one in sorted(ids & stored.by_id.keys())]
    behind = [one for own in read for one in lineage(own, await with_ancestors(turn.channel, own))]
    sources = [one for one in behind if one.name != table.name]
    newer = {new.id: new.label for one in sources if has_successor(one, stored) and (new := stored.newest_issue(one))}
    if not (
        any(cell.today and cell.today < turn.today and reads_the_day(cell.code) for cell in own)
        or any([await _is_out_of_date(turn, one) for one in behind])
        or newer.keys() & turn.kept.values()
    ):
        if newer:
            turn.notices.append(Notice(NoticeKind.SOURCE_MOVED_ON, list(newer.values()), [table.name]))
        return
    since = (effects for cell in cells[cells.index(own[-1]) + 1 :] for effects in effects_of(cell.code))
    if not any(table.name in effects.sets | effects.edits for effects in since):
        turn.hold({table.name: await followed(turn, table)})
    turn.notices.append(Notice(NoticeKind.NOT_RECOMPUTED))


async def followed(
    turn: Turn, table: Table, changes: list[Notice] | None = None, *, is_accepted: bool = False
) -> Table:
    """The newest version of a saved table, made now if need be. If that fails, the turn is told, and the last stays.

    `changes` takes what stands in the way and can be accepted, in the turn's place.
    """
    table = (await turn.channel.tables.current()).newest_issue(table)
    if not (isinstance(origin := table.origin, Saved) and origin.making):
        return table
    stored = await turn.channel.tables.current(parent.id for parent in origin.parents)
    for parent in origin.parents:
        if parent.id in stored.by_id and stored.by_id[parent.id].origin.at < origin.at:
            await followed(turn, stored.by_id[parent.id], changes, is_accepted=is_accepted)
    stored = await turn.channel.tables.current(parent.id for parent in origin.parents)
    failed = (one for one in turn.notices if one.kind == NoticeKind.NOT_MADE_AGAIN)
    newer = [one.label for one in _newer_sources(table, stored)]
    if not newer and (await _is_out_of_date(turn, table) or _lacks_a_source(table, stored)):
        newer = [parent.file_name or parent.name for parent in origin.parents]
    if not newer or changes or any(table.name in one.tables for one in failed):
        return table
    turn.replies.show_progress(f"Making {table.name} again")
    try:
        made = await make_again(turn.services, turn.channel, table, stored, turn.today, is_accepted=is_accepted)
    except (Refused, UnreadableFile) as error:
        if isinstance(error, Changed):
            turn.quoted.update(one.id for one in _newer_sources(table, stored))
            (turn.notices if changes is None else changes).extend(error.changes)
        if not changes:
            turn.notices.append(Notice(NoticeKind.NOT_MADE_AGAIN, [newer[0], str(error)], [table.name]))
        return table
    turn.changes.append(f"added table {made.key}")
    turn.notices.append(Notice(NoticeKind.MADE_AGAIN, newer, [made.name]))
    return made


async def made_from(turn: Turn, table: Table, issues: Mapping[str, Table], *, is_accepted: bool = False) -> Table:
    """What a saved table's code makes of these issues, by export, in place of the newest. Raises Refused."""
    if not (isinstance(origin := table.origin, Saved) and origin.making):
        return table
    stored, given = await with_ancestors(turn.channel, table), dict[str, Table]()
    parents = [stored.by_id[one.id] for one in origin.parents if one.id in stored.by_id]
    for parent in parents:
        own = issues.get(parent.export)
        given[parent.export] = own or await made_from(
            turn, stored.newest_issue(parent), issues, is_accepted=is_accepted
        )
    for one, other in combinations(parents, 2):
        if one.origin.id == other.origin.id and given[one.export].origin.id != given[other.export].origin.id:
            raise Refused("it lacks one of the sheets.")
    if all(one.origin.id == given[one.export].origin.id for one in parents) and not await _is_out_of_date(turn, table):
        return table
    made = await make_again(
        turn.services, turn.channel, table, stored, turn.today, is_accepted=is_accepted, given=given
    )
    turn.changes.append(f"added table {made.key}")
    return made


async def older_sources(channel: Channel, table: Table, issues: Sequence[Table]) -> dict[str, Table]:
    """By export, the last of these issues that a saved table's code could read, where that is not the newest."""
    if not issues:
        return {}
    stored = await with_ancestors(channel, table)
    exports = {one.export for one in followed_by(table, stored)} - {table.export}
    last = {one.export: one for one in sorted(issues, key=lambda one: one.order) if not one.is_grid}
    return {export: one for export, one in last.items() if export in exports and has_successor(one, stored)}


async def lag_notices(channel: Channel, tables: Iterable[Table]) -> list[Notice]:
    """A notice for each of these saved tables and collections that lacks something which has come since."""
    notices = []
    for table in (one for one in tables if isinstance(one.origin, Saved)):
        stored = await with_ancestors(channel, table)
        for one in lineage(table, stored):
            if not (newer := _newer_sources(one, stored)):
                continue
            if one.is_collection and stored.newest_issue(one) == one:
                notices.append(Notice(NoticeKind.COLLECTION_STUCK, [newer[-1].label, newer[-1].name], [one.name]))
            else:
                notices.append(Notice(NoticeKind.SOURCE_MOVED_ON, [other.label for other in newer], [table.name]))
            break
        doubts = await stray_notices(channel, table)
        uploads = (stored.newest_issue(one) for one in lineage(table, stored) if one.issue and table.is_renewed)
        notices += doubts.values() or [own for one in uploads for own in passed_over(one, stored)]
        for one in list(lineage(table, stored))[1:]:
            notices += [replace(own, tables=[one.name]) for own in one.notices if own.kind in OF_EXPIRY]
    return notices


async def stray_notices(channel: Channel, table: Table) -> dict[str, Notice]:
    """A doubt for each other export whose files may belong to this table, or to one that it follows."""
    stored, notices = await with_ancestors(channel, table), dict[str, Notice]()
    for one in followed_by(table, stored):
        if isinstance(origin := one.origin, Saved):
            others = uncollected(origin.parents[-1].export, stored) if one.is_collection and origin.parents else []
            if not (others and (collection := await collection_records(channel).get(one.name))):
                continue
            others = [other for other in others if other.export not in collection.left_out]
            key = f" by {', '.join(collection.key)}" if collection.key else ""
            otherwise = f" If not, say “collect: {one.name} as {one.name}{key}”."
        else:
            newest = stored.by_export.get(one.export, [])[-1:]
            others, otherwise = [own.table for own in strays(newest, stored) if own.is_likely and one in newest], ""
            others += later_sheets(stored.by_export[one.export], stored) if one in newest else []
        notices |= {other.export: may_be_next(other, one, table, otherwise) for other in others}
    return notices


def _lacks_a_source(table: Table, stored: Versions) -> bool:
    parents = (stored.by_id[one] for one in parent_ids(table) if one in stored.by_id)
    return any(why_none_follows(stored.newest_issue(one), stored) for one in parents)


def back_fill_notices(tables: Sequence[Table], stored: Versions) -> Iterator[Notice]:
    """Names the files that may be meant beside these, or beside their sources: a later arrival, or another part."""
    for table in tables:
        if isinstance(origin := table.origin, Saved) and origin.making:
            parents = [stored.by_id[one.id] for one in origin.parents if one.id in stored.by_id]
            yield from back_fill_notices([one for one in parents if one.origin.at < origin.at], stored)
        elif table.issue and not table.feed and (issues := stored.by_export.get(table.export)):
            unused = sorted((one for one in back_filled(issues) if one not in tables), key=lambda one: one.origin.at)
            yield from (Notice(NoticeKind.BACK_FILLED, told_apart(one, issues[-1])) for one in unused[-1:])
            for one in [one for one in other_parts(issues) if one not in tables][-1:]:
                yield Notice(NoticeKind.PART_OF_PERIOD, [*told_apart(one, issues[-1]), table.name])
            if table == issues[-1] and table.issue.is_dated and repeats_older(issues):
                yield Notice(NoticeKind.SAME_AS_OLDER, [table.label, issues[-2].label, variable_of(table)])


def _newer_sources(table: Table, stored: Versions) -> Sequence[Table]:
    """The issues that have come since the table was made."""
    if not isinstance(origin := table.origin, Saved):
        return []
    if table.is_collection:
        issues = stored.by_export.get(origin.parents[-1].export, []) if origin.parents else []
        return [one for one in issues if one.id not in origin.issues and (not one.feed or one.origin.at > origin.at)]
    own = [stored.by_id[one.id] for one in origin.parents if one.id in stored.by_id and one.name != table.name]
    newest = {one.export: one for one in sorted(own, key=lambda one: one.order)}
    return [stored.newest_issue(one) for one in newest.values() if has_successor(one, stored)]


async def _is_out_of_date(turn: Turn, table: Table) -> bool:
    """Whether its code would now give something else from the same issues."""
    return is_of_another_day(table, turn.today) or has_old_tokens(table, await turn.channel.tables.hiding())


def _is_held(turn: Turn, table: Table) -> bool:
    return table.name in turn.thread.kept


async def _is_due_here(turn: Turn, table: Table) -> bool:
    """Whether the table is out of date by itself, or the thread has been given an issue that came after it."""
    stored = await with_ancestors(turn.channel, table)
    if any([await _is_out_of_date(turn, one) for one in lineage(table, stored)]):
        return True
    return not {one.id for one in _newer_sources(table, stored)}.isdisjoint(turn.kept.values())


async def _renew(turn: Turn, table: Table) -> None:
    """Gives the thread the new version. One that it has worked with stays, until a file is uploaded into it."""
    if turn.scope.get(table.name) == table:
        return
    if not _is_held(turn, table):
        if table.name in turn.scope or table.is_collection:
            turn.scope[table.name] = table
    elif turn.uploads or turn.fetched or not table.is_collection:
        turn.hold({table.name: table})
