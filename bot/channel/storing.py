"""Stores a turn only while its tables exist, and deletes the files that no turn or table holds."""

from collections.abc import Collection, Iterable

from bot.channel.channel import Channel
from bot.channel.fence import Overtaken, turn_mark
from bot.channel.tables import digests_of
from bot.channel.thread import PastTurn, all_turns, turn_records
from bot.messages import Answer, Step
from bot.store.interface import Entry
from bot.tables.table import Table


async def store_turn(channel: Channel, turn: PastTurn, seen: Collection[Table]) -> None:
    """Stores the turn. Raises Overtaken if one of its tables is gone.

    `seen` are the tables that the turn had at hand. While they cover its own, nothing is read.
    """
    question, ids, channel = turn.question, turn.table_ids, channel.whole
    writes = [turn_records(channel, question.place).entry(question.id, turn), turn_mark(channel.key, question.turn_id)]
    known = {table.id: table for table in seen if table.id in ids}
    known = known if ids <= known.keys() else (await channel.tables.current(ids)).by_id
    if ids <= known.keys() and await channel.store.commit(
        writes, expect=[channel.tables.index_entry(known[one]) for one in ids]
    ):
        return
    await _discard(channel, turn, seen, ids - (await channel.tables.all()).by_id.keys())
    raise Overtaken


async def _discard(channel: Channel, turn: PastTurn, seen: Collection[Table], gone: set[str]) -> None:
    """Deletes the turn's files, and each stored turn with a table that is gone, which would block its thread."""
    stored = await all_turns(channel)
    stale = [past for past in stored if past.table_ids & gone]
    others = [past for past in stored if not past.table_ids & gone]
    await delete_files(channel, held_by(seen, [turn, *stale]) - held_by(await channel.tables.all(), others))
    for past in stale:
        await turn_records(channel, past.question.place).delete(past.question.id)


async def note_loose_files(channel: Channel, turn_id: str, answer: Answer) -> None:
    """Notes what the turn stored and its answer lacks, such as the charts in a report, for the next removal to take.

    They cannot go at once: another run of the same pin may be about to post the very same file.
    """
    if not (channel.opened and (loose := channel.files.written - files_of(answer))):
        return
    tables = await channel.whole.tables.current()
    loose -= digests_of(one for one in tables if {one.data.arrow, one.data.original} & loose or one.data.parts)
    if writes := [Entry(loose_files(channel), one, "1") for one in loose if await channel.files.has(one)]:
        await channel.store.commit([*writes, turn_mark(channel.key, turn_id)])


def loose_files(channel: Channel) -> str:
    """The collection whose keys are their digests."""
    return f"{channel.prefix}loose-files"


async def discard_files(channel: Channel, digests: set[str]) -> None:
    """Deletes those that no stored table or turn has."""
    if digests:
        await delete_files(channel, digests - held_by(await channel.whole.tables.all(), await all_turns(channel.whole)))


async def delete_files(channel: Channel, digests: set[str]) -> None:
    """Also deletes the files derived from them, which are named with the digest, a dash and a name."""
    await channel.files.delete(*(one for one in await channel.files.digests() if one.partition("-")[0] in digests))


def held_by(tables: Iterable[Table], turns: Collection[PastTurn]) -> set[str]:
    """The digests of the tables' files, and of the charts and files that the turns made."""
    return digests_of(tables).union(*(files_of(turn.answer) for turn in turns))


def files_of(answer: Answer) -> set[str]:
    holders: list[Answer | Step] = [answer, *answer.steps]
    return {file.digest for holder in holders for file in (*holder.charts, *holder.files)}
