"""Removes tables, threads and channels: their records, their bytes, and what was built from them."""

import time
from collections.abc import Collection, Iterable, Sequence

from bot.channel.audit import record_change
from bot.channel.channel import Channel
from bot.channel.tables import DELETED, digests_of, upload_index
from bot.channel.thread import PastTurn, all_turns, askers_collection, turn_records
from bot.messages import Answer, Place, Step
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.tables.table import Table


async def forget_tables(services: Services, channel: Channel, tables: Sequence[Table]) -> None:
    """The turns that had one of the tables go too: their outputs quote it, and would reach the model again."""
    bare_cells = {(table.origin.id, table.grid_name) for table in tables}
    tables = [*tables, *(one for one in await channel.tables.all() if (one.origin.id, one.name) in bare_cells)]
    ids = {table.id for table in tables}
    await _remove(services, channel, tables, [turn for turn in await all_turns(channel) if ids & turn.table_ids])


async def forget_thread(services: Services, channel: Channel, place: Place) -> None:
    """Its history, variables, charts and files. Its uploads belong to the channel, and stay."""
    await _remove(services, channel, [], (await turn_records(channel, place).all()).values())
    await _empty(channel, askers_collection(place))


async def forget_channel(services: Services, channel: Channel) -> None:
    await _remove(services, channel, await channel.tables.all(), await all_turns(channel))
    for collection in await channel.store.collections(channel.prefix):
        await _empty(channel, collection)
    for digest in await channel.files.digests():
        await channel.files.delete(digest)


async def forget_upload(services: Services, platform: str, workspace: str, deleted_id: str) -> list[Table]:
    """For a file, or the post that carried it, which was deleted on the platform. Returns what was removed."""
    place = Place(platform=platform, workspace=workspace, channel="", thread="")
    removed: list[Table] = []
    index = upload_index(place.channel_key, deleted_id)
    await services.store.commit([Entry(DELETED, index, str(time.time()))])
    for key in await services.store.items(index):
        channel = services.channel(key)
        tables = [
            table for table in await channel.tables.all() if deleted_id in (table.origin.id, table.origin.post_id)
        ]
        await forget_tables(services, channel, tables)
        await record_change(channel.store, key, "platform", *(f"removed table {table.key}" for table in tables))
        removed += tables
    return removed


async def _remove(services: Services, channel: Channel, tables: Sequence[Table], turns: Collection[PastTurn]) -> None:
    gone_tables, gone_turns = {table.id for table in tables}, {turn.question.id for turn in turns}
    other_tables = [table for table in await channel.tables.all() if table.id not in gone_tables]
    other_turns = [turn for turn in await all_turns(channel) if turn.question.id not in gone_turns]

    # Bytes first: after a crash here the records still lead to whatever is left of them.
    unused = _digests(tables, turns) - _digests(other_tables, other_turns)
    for digest in await channel.files.digests():
        # A file that is derived from a table has the table's digest, a dash and a name.
        if digest.partition("-")[0] in unused:
            await channel.files.delete(digest)

    turn_removals = [turn_records(channel, turn.question.place).entry(turn.question.id, None) for turn in turns]
    await channel.store.commit([*channel.tables.removals(tables, other_tables), *turn_removals])
    for turn in turns:
        services.sandboxes.discard(turn.question.place.thread_key)
    services.table_cache.clear()


def _digests(tables: Iterable[Table], turns: Collection[PastTurn]) -> set[str]:
    holders: list[Answer | Step] = [turn.answer for turn in turns]
    holders += [step for turn in turns for step in turn.answer.steps]
    made = {file.digest for holder in holders for file in (*holder.charts, *holder.files)}
    return made | digests_of(tables)


async def _empty(channel: Channel, collection: str) -> None:
    await channel.store.commit([Entry(collection, key, None) for key in await channel.store.items(collection)])
