"""Removes tables, threads and channels: their records, their bytes, and what was built from them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from bot.channel.baselines import baseline_removals
from bot.channel.channel import Channel
from bot.channel.collections import collection_records
from bot.channel.cut_off import cutting_off, wiping
from bot.channel.dormant import keep_code
from bot.channel.fence import Marks, Removal
from bot.channel.hider import HidingPlan
from bot.channel.links import link_records
from bot.channel.scope import Versions
from bot.channel.storing import delete_files, held_by, loose_files
from bot.channel.thread import (
    PastTurn,
    all_turns,
    askers_collection,
    marks_of_loss,
    stand_ins,
    turn_records,
    without_hidden_values,
)
from bot.channel.unread import unread_records
from bot.channel.visits import visited
from bot.messages import Place
from bot.runtime.live_sandboxes import check_sandboxes
from bot.runtime.quotations import Phrases, has_any, phrases_of, readers_of, recorded_phrases, repeats
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.tables.table import Saved, Table, saved_export

T = TypeVar("T")


async def forget_tables(
    services: Services, channel: Channel, tables: Sequence[Table], *, keeps_links: bool = False
) -> list[Table]:
    """Removes the tables and all that were made from them, and returns them all.

    The turns that had one go too: their outputs quote it, and would reach the model again. So does a link whose last
    fetch loses a table, which the next fetch would bring back.
    """
    channel = channel.whole
    if not keeps_links:
        last = Versions(one for one in await channel.tables.all() if not one.origin.visitor).latest_fetches
        for feed in {table.feed for table in tables if table in last.get(table.feed, ())}:
            await link_records(channel).delete(feed)
    gone: dict[str, Table] = {}
    # Another turn may have saved a table from one of them just before they went.
    while going := with_descendants([*tables, *gone.values()], stored := await channel.tables.all()):
        ids = frozenset(table.id for table in going)
        phrases = recorded_phrases(going) - recorded_phrases(table for table in stored if table.id not in ids)
        since = min(table.origin.at for table in going)
        quoting = partial(_quoting, ids, phrases, since, {table.origin.visitor for table in going})
        await _keep_code_that_can_run(channel, [one for one in going if one not in tables], ids, stored)
        await remove(services, channel, Removal(tables=ids), also=quoting)
        gone |= {table.id: table for table in going}
    return list(gone.values())


async def _keep_code_that_can_run(
    channel: Channel, made: Sequence[Table], going: Collection[str], stored: Versions
) -> None:
    """Keeps the code of each saved table that loses all its versions, if each of its sources still has an issue."""
    left = {one.export for one in stored if one.id not in going}
    left |= {
        saved_export(name) for name, one in (await collection_records(channel).all()).items() if one.export in left
    }
    for table in sorted({one.name: one for one in made}.values(), key=lambda one: one.origin.at):
        sources = {one.export for one in table.origin.parents} if isinstance(table.origin, Saved) else set()
        if table.is_renewed and sources and sources <= left and table.export not in left:
            await keep_code(channel, table, stored)
            left.add(table.export)


def with_descendants(tables: Sequence[Table], stored: Versions) -> list[Table]:
    """The stored tables among these, their sheets' bare cells, and all that were saved from any, at any remove."""
    ids, bare_cells = {one.id for one in tables}, {(one.origin.id, one.grid_name, one.origin.visitor) for one in tables}
    ids |= {
        one.id for one in stored for who in ("", one.origin.visitor) if (one.origin.id, one.name, who) in bare_cells
    }
    # A stack of one sheet is that sheet's rows again.
    sheets = {(one.origin.id, (one.sheet or one.label,), one.origin.visitor) for one in tables}
    ids |= {one.id for one in stored if one.parts and (one.origin.id, one.parts, one.origin.visitor) in sheets}
    # A visitor's fetch of a link, or its newer version of a table, is a copy of the channel's.
    copied = {mark for table in tables if not table.origin.visitor for mark in (table.name, table.feed) if mark}
    ids |= {one.id for one in stored if one.origin.visitor and {one.name, one.feed} & copied}
    # A parent that was cleared out as an old version goes by its name, once the last of that name goes.
    names = {table.name for table in tables} - {one.name for one in stored if one.id not in ids}

    def is_child(table: Table) -> bool:
        parents = table.origin.parents if isinstance(table.origin, Saved) else ()
        return any(one.id in ids or (one.name in names and one.id not in stored.by_id) for one in parents)

    while children := {table.id for table in stored if table.id not in ids and is_child(table)}:
        ids |= children
    return [table for table in stored if table.id in ids]


async def forget_quotations(services: Services, channel: Channel, text: str, *, everywhere: bool = False) -> None:
    """Removes the turns that quote a note or a guide which has gone, in its channel or in all of its workspace."""
    phrases, keys = phrases_of([text]), {channel.key}
    if everywhere:
        names = await channel.store.collections(f"channel/{channel.key.rpartition(':')[0]}:")
        keys |= {name.split("/")[1] for name in names}

    async def quoting(turns: list[PastTurn]) -> list[PastTurn]:
        taught = (turn for turn in turns if turn.is_command and has_any(turn.question.text, phrases))
        return [*taught, *await _repeating(phrases, turns)]

    for one in map(services.channel, keys):
        if await quoting(await all_turns(one)):
            await remove(services, one, Removal(), also=quoting)


async def forget_readings(services: Services, channel: Channel, guide: str) -> None:
    """Removes the turns whose cells read a guide that has gone, or used a variable that holds it."""

    async def reading(turns: list[PastTurn]) -> list[PastTurn]:
        return await asyncio.to_thread(readers_of, guide, turns)

    if await reading(await all_turns(channel.whole)):
        await remove(services, channel, Removal(), also=reading)


async def forget_echoes(services: Services, channel: Channel, said: Sequence[PastTurn], *, of_replies: bool) -> None:
    """Removes the turns that repeat what was asked in these, or also replied, and that could have read it there.

    Those came later in the same thread, or in one that has looked up earlier answers.
    """
    texts = [text for turn in said for text in (turn.question.text, turn.answer.text if of_replies else "")]
    own, phrases = {turn.question.place.thread_key for turn in said}, phrases_of(texts)

    async def echoing(turns: list[PastTurn]) -> list[PastTurn]:
        hearing = (turn for turn in turns if any(step.is_hearsay for step in turn.answer.steps))
        threads = own | {turn.question.place.thread_key for turn in hearing}
        near = [turn for turn in turns if turn.question.place.thread_key in threads and not turn.is_command]
        since = min(turn.question.asked_at for turn in said)
        return await _repeating(phrases, near, since=since, whose={turn.visitor for turn in said})

    if said and await echoing(await all_turns(channel.whole)):
        await remove(services, channel, Removal(), also=echoing)


async def _quoting(
    ids: frozenset[str], phrases: Phrases, since: float, whose: Collection[str], turns: list[PastTurn]
) -> list[PastTurn]:
    named = [turn for turn in turns if not ids.isdisjoint(turn.quoted)]
    return [*named, *await _repeating(phrases, turns, since, whose)]


async def _repeating(
    phrases: Phrases, turns: list[PastTurn], since: float = 0, whose: Collection[str] = ("",)
) -> list[PastTurn]:
    """`whose` names the visitors that had the phrases. Only the channel's own could be read by everyone."""
    later = [turn for turn in turns if turn.question.asked_at >= since and ("" in whose or turn.visitor in whose)]
    return await asyncio.to_thread(lambda: [turn for turn in later if repeats(turn.question, turn.answer, phrases)])


async def forget_threads(services: Services, channel: Channel, places: Sequence[Place]) -> None:
    """Removes the threads' history, variables, charts and files. Their uploads belong to the channel, and stay."""
    await remove(services, channel, Removal(threads=frozenset(place.thread_key for place in places)))
    for place in places:
        await _empty(channel, askers_collection(place))


async def forget_visits(services: Services, direct: Channel, thread: str = "") -> None:
    """Removes the turns and tables that a direct message, or one thread of it, has in other channels."""
    for channel in map(services.channel, await visited(direct).all()):
        places = {turn.question.place for turn in await all_turns(channel) if turn.visitor == direct.key}
        if going := [one for one in places if not thread or one == one.visited_by(direct.key, thread)]:
            await forget_threads(services, channel, going)
        if len(going) < len(places):
            continue
        own = [table for table in await channel.tables.all() if table.origin.visitor == direct.key]
        await forget_tables(services, channel, own, keeps_links=True)


async def forget_channel(services: Services, channel: Channel, at: float) -> None:
    """Wipes the channel, and cancels whatever was posted before `at`, by the platform's clock, and still waits."""
    await channel.store.commit([wiping(channel.key, at)])
    await forget_visits(services, channel)
    await remove(services, channel, Removal(is_everything=True))
    await _empty(channel, unread_records(channel.store, channel.key).collection)
    for collection in await channel.store.collections(channel.prefix):
        await _empty(channel, collection)
    await channel.files.delete(*await channel.files.digests())
    # A turn that began in between may have read what had not yet gone.
    await remove(services, channel, Removal(is_everything=True))


async def remove(
    services: Services,
    channel: Channel,
    removal: Removal,
    plan: HidingPlan | None = None,
    also: Callable[[list[PastTurn]], Awaitable[list[PastTurn]]] | None = None,
    more: Callable[[HidingPlan], Awaitable[list[Entry]]] | None = None,
) -> list[PastTurn] | None:
    """Makes the removal, with any plan for hiding, in one commit. `also` picks further turns, and `more` adds writes.

    Returns the turns that went, or None if the plan is out of date.
    """
    channel = channel.whole
    writes, expect = (plan.writes, plan.expect) if plan else ((), ())
    while True:
        marks = await Marks.read(channel.store, channel.key)
        if not set(expect) <= set(marks.unchanged):
            return None
        tables, other_tables = _parted(
            await channel.tables.all(), lambda table: removal.is_everything or table.id in removal.tables
        )
        stored = await all_turns(channel)
        picked = {turn.question.turn_id for turn in await also(stored)} if also else set()
        turns, other_turns = _parted(stored, partial(_goes, removal, picked))

        loose = (await channel.store.items(loose_files(channel))).keys()
        # Bytes first: after a crash here the records still lead to whatever is left of them.
        await delete_files(channel, (held_by(tables, turns) | loose) - held_by(other_tables, other_turns))

        threads = removal.threads | {turn.question.place.thread_key for turn in turns}
        left = [*stand_ins(turns, removal.tables), *without_hidden_values(other_turns, plan.after)] if plan else []
        # A follow-up must not pass another table's figures off as those of the one that has gone.
        if not plan and other_tables:
            left = marks_of_loss([one for one in turns if not removal.tables.isdisjoint(one.table_ids)], removal.tables)
        removals = [
            *channel.tables.removals(tables, other_tables),
            *await baseline_removals(channel, [*tables, *(_with_hidden_figures(plan) if plan else ())], other_tables),
            *(turn_records(channel, turn.question.place).entry(turn.question.id, None) for turn in turns),
            *(turn_records(channel, turn.question.place).entry(turn.question.id, turn) for turn in left),
            *(Entry(loose_files(channel), digest, None) for digest in loose),
            *marks.recording(channel.store, removal.model_copy(update={"threads": threads})),
            cutting_off(channel.key),
            *(await more(plan) if plan and more else ()),
        ]
        if await channel.store.commit([*writes, *removals], expect=marks.unchanged):
            break
    await check_sandboxes(services, channel.key)
    services.table_cache.forget(channel.key)
    return turns


def _with_hidden_figures(plan: HidingPlan) -> list[Table]:
    """The tables whose numbers or dates become tokens. An alert on any other keeps the figure that it compares with."""
    return [
        before
        for before, after in zip(plan.before, plan.after, strict=True)
        if any(old.type != new.type for old, new in zip(before.columns, after.columns, strict=True))
    ]


def _goes(removal: Removal, picked: Collection[str], turn: PastTurn) -> bool:
    is_named = turn.question.turn_id in picked or turn.question.place.thread_key in removal.threads
    return removal.is_everything or is_named or not removal.tables.isdisjoint(turn.table_ids)


def _parted(things: Sequence[T], goes: Callable[[T], bool]) -> tuple[list[T], list[T]]:
    """Those that go, and those that stay."""
    return [one for one in things if goes(one)], [one for one in things if not goes(one)]


async def _empty(channel: Channel, collection: str) -> None:
    await channel.store.commit([Entry(collection, key, None) for key in await channel.store.items(collection)])
