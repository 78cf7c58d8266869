"""Drops the versions of linked and queried tables that nothing uses."""

from collections.abc import Collection, Sequence

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.channel.storing import delete_files, held_by
from bot.channel.thread import all_turns, turn_records
from bot.runtime.services import Services
from bot.tables.table import Table


async def drop_old_versions(
    services: Services, channel: Channel, now: float, held: Collection[str] = ()
) -> list[Table]:
    """A version stays if a step read it, if it is the last but one, or if a turn that is running may have it.

    A thread that only had it at hand, as after `refresh`, gets the newest in its place. The ids in `held` stay too.
    """
    channel = channel.whole
    stored = await channel.tables.all()
    if not (successors := _superseded(stored, now - services.settings.turn_seconds)):
        return []
    turns = await all_turns(channel)
    read = {table_id for turn in turns for step in turn.answer.steps for table_id in step.tables}
    # The sheets of one fetch stay or go together.
    in_use = {stored.by_id[one].origin.id for one in (*read, *held) if one in stored.by_id}
    gone = {table.id: table for table in stored if table.origin.id in successors.keys() - in_use}
    if not gone:
        return []
    others = [table for table in stored if table.id not in gone]
    writes, expect = channel.tables.removals(list(gone.values()), others), []
    for turn in turns:
        if not gone.keys().isdisjoint(turn.kept.values()):
            records = turn_records(channel, turn.question.place)
            moved = {name: _successor(gone[one], successors) for name, one in turn.kept.items() if one in gone}
            writes.append(records.entry(turn.question.id, turn.model_copy(update={"kept": turn.kept | moved})))
            expect.append((await records.read(turn.question.id))[1])
    if any(one.value is None for one in expect) or not await channel.store.commit(writes, expect=expect):
        return []
    await delete_files(channel, held_by(gone.values(), []) - held_by(await channel.tables.all(), turns))
    return list(gone.values())


def _superseded(stored: Versions, before: float) -> dict[str, list[Table]]:
    """By its id, each fetch that two others follow, the first of them `before`, with its feed's newest tables."""
    fetches: dict[str, dict[str, float]] = {}
    for table in stored:
        if table.feed:
            fetches.setdefault(table.feed, {})[table.origin.id] = table.origin.at
    return {
        old: stored.latest_fetches[feed]
        for feed, times in fetches.items()
        for old, replaced_at in zip(times, list(times.values())[1:-1], strict=False)
        if replaced_at < before
    }


def _successor(table: Table, successors: dict[str, list[Table]]) -> str:
    newest: Sequence[Table] = successors[table.origin.id]
    return next((one for one in newest if one.name == table.name), newest[0]).id
