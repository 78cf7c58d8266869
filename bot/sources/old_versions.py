"""Thins out the versions that the bot makes unasked: of links, queries, collections and tables that it makes again."""

from collections.abc import Collection, Iterable, Sequence

from bot.channel.channel import Channel
from bot.channel.collections import collection_records
from bot.channel.fence import Marks
from bot.channel.scope import Versions
from bot.channel.storing import delete_files, held_by
from bot.channel.thread import PastTurn, all_turns, marks_of_loss, turn_records
from bot.runtime.services import Services
from bot.tables.table import Saved, Table

_DAY = 86_400


async def drop_old_versions(
    services: Services, channel: Channel, now: float, held: Collection[str] = ()
) -> list[Table]:
    """Drops the superseded versions that nothing uses, and returns them. The ids in `held` stay.

    A version is in use if a stored step read it, if a table that stays was made from it, or if it is collected. Of
    a schedule's old posts that nobody replied to, only each day's last keeps its steps. A thread that only had a
    version at hand, as after `refresh`, gets the newest in its place.
    """
    channel, settings = channel.whole, services.settings
    marks, stored = await Marks.read(channel.store, channel.key), await channel.tables.all()
    if not (superseded := _superseded(stored, now - settings.turn_seconds)):
        return []
    turns = await all_turns(channel)
    spare = _spare_posts(turns, now - settings.keep_hourly_days * _DAY)
    kept = [turn for turn in turns if turn.question.turn_id not in spare]
    collected = {one.export for one in (await collection_records(channel).all()).values()}
    used = {*held, *(one for turn in kept for step in turn.answer.steps for one in step.tables)}
    used |= {one.id for one in stored if one.id not in superseded or (one.export in collected and not one.is_grid)}
    # The sheets of one fetch stay or go together.
    in_use = {stored.by_id[one].origin.id for one in _with_parents(used, stored)}
    if not (gone := {table.id: table for table in stored if table.origin.id not in in_use}):
        return []
    thinned = [turn for turn in spare.values() if not gone.keys().isdisjoint(turn.table_ids)]
    changed = marks_of_loss(thinned, gone)
    newest = {table.line: table.id for table in stored}
    for turn in (one for one in kept if not gone.keys().isdisjoint(one.kept.values())):
        moved = {name: newest[gone[one].line] for name, one in turn.kept.items() if one in gone}
        changed.append(turn.model_copy(update={"kept": turn.kept | moved}))
    writes = [
        *channel.tables.removals(list(gone.values()), [table for table in stored if table.id not in gone]),
        *(turn_records(channel, turn.question.place).entry(turn.question.id, None) for turn in thinned),
        *(turn_records(channel, turn.question.place).entry(turn.question.id, turn) for turn in changed),
    ]
    if not await channel.store.commit(writes, expect=marks.unchanged):
        return []
    left = held_by(await channel.tables.all(), await all_turns(channel))
    await delete_files(channel, held_by(gone.values(), thinned) - left)
    return list(gone.values())


def _superseded(stored: Versions, before: float) -> set[str]:
    """The ids of the superseded versions that no running turn can have: the next one came `before`."""
    following: dict[tuple[str, str], float] = {}
    replaced_at = {}
    for table in reversed(stored):
        replaced_at[table.id], following[table.line] = following.get(table.line, before), table.origin.at
    return {table.id for table in stored.superseded if replaced_at[table.id] < before}


def _spare_posts(turns: Sequence[PastTurn], before: float) -> dict[str, PastTurn]:
    """By their turn ids, the old scheduled posts with no reply that were followed by another on the same day."""
    asked_in = {turn.question.place.thread_key for turn in turns if not turn.question.is_scheduled}
    posts = sorted((turn for turn in turns if turn.question.is_scheduled), key=lambda turn: turn.question.asked_at)
    lasts = {(turn.question.text, turn.question.asked_at // _DAY): turn.question.turn_id for turn in posts}.values()
    old = (turn for turn in posts if turn.question.asked_at < before and turn.question.place.thread_key not in asked_in)
    spare = {turn.question.turn_id: turn for turn in old if not turn.verdicts}
    return {turn_id: spare[turn_id] for turn_id in spare.keys() - {*lasts}}


def _with_parents(ids: Iterable[str], stored: Versions) -> set[str]:
    found, waiting = set[str](), list(ids)
    while waiting:
        if (one := waiting.pop()) not in found and one in stored.by_id:
            found.add(one)
            origin = stored.by_id[one].origin
            waiting += [parent.id for parent in origin.parents] if isinstance(origin, Saved) else []
    return found
