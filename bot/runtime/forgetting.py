"""Removes tables, threads and channels: their records, their bytes, and what was built from them."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from bot.channel.audit import record_change
from bot.channel.channel import Channel
from bot.channel.cut_off import cutting_off
from bot.channel.fence import Marks, Removal
from bot.channel.guides import guide_index, read_guides, remove_guide
from bot.channel.hider import HidingPlan
from bot.channel.links import link_records
from bot.channel.storing import delete_files, held_by, loose_files
from bot.channel.tables import DELETED, upload_index
from bot.channel.thread import PastTurn, all_turns, askers_collection, stand_ins, turn_records, without_hidden_values
from bot.messages import Place
from bot.runtime.live_sandboxes import check_sandboxes
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.tables.table import Table

T = TypeVar("T")


async def forget_tables(
    services: Services, channel: Channel, tables: Sequence[Table], *, keeps_links: bool = False
) -> None:
    """The turns that had one of the tables go too: their outputs quote it, and would reach the model again.

    So does a link whose last fetch loses a table, which the next fetch would bring back.
    """
    channel = channel.whole
    if not keeps_links:
        last = (await channel.tables.all()).latest_fetches
        for feed in {table.feed for table in tables if table in last.get(table.feed, ())}:
            await link_records(channel).delete(feed)
    bare_cells = {(table.origin.id, table.grid_name) for table in tables}
    ids = {table.id for table in tables}
    ids |= {one.id for one in await channel.tables.all() if (one.origin.id, one.name) in bare_cells}
    if ids:
        await remove(services, channel, Removal(tables=frozenset(ids)))


async def forget_threads(services: Services, channel: Channel, places: Sequence[Place]) -> None:
    """Their history, variables, charts and files. Their uploads belong to the channel, and stay."""
    await remove(services, channel, Removal(threads=frozenset(place.thread_key for place in places)))
    for place in places:
        await _empty(channel, askers_collection(place))


async def forget_channel(services: Services, channel: Channel) -> None:
    await remove(services, channel, Removal(is_everything=True))
    for collection in await channel.store.collections(channel.prefix):
        await _empty(channel, collection)
    await channel.files.delete(*await channel.files.digests())
    # A turn that began in between may have read what had not yet gone.
    await remove(services, channel, Removal(is_everything=True))


async def forget_upload(services: Services, platform: str, workspace: str, deleted_id: str) -> list[Table]:
    """For a file, or the post that carried it, which was deleted on the platform. Returns the tables removed."""
    place = Place(platform=platform, workspace=workspace, channel="", thread="")
    removed: list[Table] = []
    index = upload_index(place.channel_key, deleted_id)
    await services.store.commit([Entry(DELETED, index, str(time.time()))])
    for key in set((await services.store.items(guide_index(place.channel_key, deleted_id))).values()):
        channel = services.channel(key)
        for guide in await read_guides(channel):
            if deleted_id in (guide.origin.id, guide.origin.post_id):
                await remove_guide(channel, guide)
                await record_change(channel.store, key, "platform", f"removed guide {guide.name}")
    for key in await services.store.items(index):
        channel = services.channel(key)
        tables = [
            table for table in await channel.tables.all() if deleted_id in (table.origin.id, table.origin.post_id)
        ]
        await forget_tables(services, channel, tables)
        await record_change(channel.store, key, "platform", *(f"removed table {table.key}" for table in tables))
        removed += tables
    return removed


async def remove(
    services: Services,
    channel: Channel,
    removal: Removal,
    plan: HidingPlan | None = None,
    also: Callable[[list[PastTurn]], Awaitable[list[PastTurn]]] | None = None,
) -> list[PastTurn] | None:
    """Makes the removal, with any plan for hiding, in one commit. `also` picks further turns to go.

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
        removals = [
            *channel.tables.removals(tables, other_tables),
            *(turn_records(channel, turn.question.place).entry(turn.question.id, None) for turn in turns),
            *(turn_records(channel, turn.question.place).entry(turn.question.id, turn) for turn in left),
            *(Entry(loose_files(channel), digest, None) for digest in loose),
            *marks.recording(channel.store, removal.model_copy(update={"threads": threads})),
            cutting_off(channel.key),
        ]
        if await channel.store.commit([*writes, *removals], expect=marks.unchanged):
            break
    await check_sandboxes(services, channel.key)
    services.table_cache.forget(channel.key)
    return turns


def _goes(removal: Removal, picked: Collection[str], turn: PastTurn) -> bool:
    is_named = turn.question.turn_id in picked or turn.question.place.thread_key in removal.threads
    return removal.is_everything or is_named or not removal.tables.isdisjoint(turn.table_ids)


def _parted(things: Sequence[T], goes: Callable[[T], bool]) -> tuple[list[T], list[T]]:
    """Those that go, and those that stay."""
    return [one for one in things if goes(one)], [one for one in things if not goes(one)]


async def _empty(channel: Channel, collection: str) -> None:
    await channel.store.commit([Entry(collection, key, None) for key in await channel.store.items(collection)])
