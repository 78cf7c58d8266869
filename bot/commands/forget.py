"""`forget:` removes an item, the thread, or all of the channel's data."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

from bot.channel.channel import Channel
from bot.channel.collections import collection_records
from bot.channel.cut_off import cutting_off
from bot.channel.dormant import dormant_records
from bot.channel.links import link_records
from bot.channel.scope import variables_of
from bot.channel.thread import all_turns
from bot.channel.unread import unread_files
from bot.commands import alerts, collect, hidden_pins, links, notes, persona, pins, reading, report, schedule
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.following.awaiting import await_files
from bot.messages import Answer, Offer
from bot.record import Record
from bot.runtime.forgetting import (
    forget_channel,
    forget_echoes,
    forget_quotations,
    forget_readings,
    forget_tables,
    forget_threads,
    forget_visits,
    with_descendants,
)
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import clip, first_few

_THREAD = {"thread", "conversation"}
_CHANNEL = {"channel", "everything", "all", "all data"}
_CONFIRM = "confirm"
_CONFIRM_SECONDS = 600
_AND_MORE = " and what was made from it"
_FORMS = (
    "Say `forget: table NAME`, `link NAME`, `note NUMBER`, `guide NAME`, `pin NAME`, `schedule NAME`, `alert NAME`, "
    "`persona`, `theme`, `thread` or `channel`."
)


class WipeRequest(Record):
    asked_at: float


async def forget(turn: Turn, what: str) -> Answer:
    named = _folded(what)
    if named in _THREAD:
        return await _forget_thread(turn)
    if named in _CHANNEL:
        return await _ask_before_wiping(turn)
    if named == _CONFIRM:
        return await _wipe(turn)
    return await _forget_items(turn, named.removesuffix(_AND_MORE), is_sure=named.endswith(_AND_MORE))


async def check_proposal(turn: Turn, what: str) -> None:
    """Raises unless this names something to remove. The last word on wiping a channel is never the model's."""
    if (named := _folded(what)) == _CONFIRM:
        raise Refused("Only a person may say that.")
    if named not in _THREAD | _CHANNEL:
        items = await _items(turn.channel)
        try:
            await _named_items(items, named)
        except ThreadsheetError as error:
            stored = first_few(list(dict.fromkeys(map(_label, items))), 30)
            raise ThreadsheetError(f"{error} This channel has: {stored or 'nothing'}.") from None


async def _named_items(items: Sequence[Item], named: str) -> list[Item]:
    found = await asyncio.to_thread(lambda: [item for item in items if named in _names(item)])
    kinds = {item.kind for item in found}
    found = [item for item in found if item.part_of not in kinds]
    if not found:
        missing = f"There is no {markdown.code(clip(named, 80))} in this channel. " if named else ""
        raise ThreadsheetError(missing + _FORMS)
    if len({item.kind for item in found}) > 1:
        choices = dict.fromkeys(markdown.code(f"forget: {_label(item)}") for item in found)
        raise ThreadsheetError(f"That fits more than one thing. Say {' or '.join(choices)}.")
    return found


async def _await_named(turn: Turn, named: str) -> None:
    """Waits for a file that was posted earlier and is still being read, if the name may stand for its table."""
    if await unread_files(turn.channel):
        found = [item.remove for item in await _items(turn.channel) if named in _names(item)]
        exports = {table.export for table in found if isinstance(table, Table)}
        await await_files(turn, (lambda _: exports) if found else None)


async def _forget_items(turn: Turn, named: str, *, is_sure: bool) -> Answer:
    await _await_named(turn, named)
    items = await _items(turn.channel)
    found = await _named_items(items, named)
    if found[0].is_everywhere:
        notes.require_workspace_admin(turn.question)
    allowed = [item for item in found if item.is_everywhere or _may_remove(turn, {item.author})]
    if not allowed:
        raise Refused(f"Only the person who added {markdown.code(_label(found[0]))}, or an admin, may remove it.")
    own = [item.remove for item in allowed if isinstance(item.remove, Table)]
    made = _made_from(own, with_descendants(own, await turn.channel.as_member.tables.all()))
    if not is_sure and (others := [table for table in made if table.origin.author != turn.question.author.id]):
        return _ask_before_taking(turn, named, others)
    linked = await link_records(turn.channel).all()
    made = _made_from(own, gone := await _remove(turn, allowed))
    left = await link_records(turn.channel).all()
    unlinked = [f"link {link.name}" for feed, link in linked.items() if feed not in left]
    labels = list(dict.fromkeys([*_labels(allowed, items), *unlinked]))
    text = f"I removed {first_few([markdown.code(label) for label in labels], 10)}"
    text += ", and what I remembered of the answers that drew on it." if found[0].kind in ("table", "link") else "."
    waiting = await dormant_records(turn.channel).all()
    if lost := [table for table in made if table.name not in waiting]:
        text += f" What was made from it went too: {_listed(turn, lost)}."
    if shrunk := [one for one in gone if (one.is_collection or one.name in waiting) and one not in own]:
        text += f" Its rows have left {_listed(turn, shrunk)}."
    if len(allowed) < len(found):
        text += " What other people added under that name stays; they or an admin can remove it."
    return Answer(text=text, changes=tuple(f"removed {one}" for one in (*labels, *(f"table {t.key}" for t in made))))


def _made_from(named: Sequence[Table], going: Sequence[Table]) -> list[Table]:
    """The tables that go with the named ones. A collection only loses rows."""
    ids = {table.id for table in named}
    return [table for table in going if table.id not in ids and not (table.is_grid or table.is_collection)]


def _listed(turn: Turn, tables: Sequence[Table]) -> str:
    """The tables' names as a list. An outsider is not told those of the tables that only members can use."""
    sees = turn.channel.standing.sees
    names = (markdown.code(table.name) if sees(table.origin) else "a table for members" for table in tables)
    return first_few(list(dict.fromkeys(names)), 30)


def _ask_before_taking(turn: Turn, named: str, others: Sequence[Table]) -> Answer:
    command = f"forget: {named}{_AND_MORE}"
    return Answer(
        text=f"That would also remove what other people made from it: {_listed(turn, others)}. Nothing is removed yet. "
        f"To go ahead, say {markdown.code(command)}.",
        offers=(Offer(label="Remove them all", text=command, command="forget"),),
    )


async def _remove(turn: Turn, items: Sequence[Item]) -> list[Table]:
    """Returns the tables that went."""
    tables = [item.remove for item in items if isinstance(item.remove, Table)]
    await collection_records(turn.channel).delete(*{table.name for table in tables if table.is_collection})
    gone = await forget_tables(turn.services, turn.channel, tables)
    for item in items:
        if not isinstance(item.remove, Table):
            await item.remove()
        if item.kind == "guide":
            await forget_readings(turn.services, turn.channel, item.name)
        if item.text:
            await forget_quotations(turn.services, turn.channel, item.text, everywhere=item.is_everywhere)
    await turn.channel.store.commit([cutting_off(turn.channel.key)])
    return gone


def _labels(removed: Sequence[Item], stored: Sequence[Item]) -> list[str]:
    """A label for each thing removed. A table of which other versions stay is named by the versions that went."""
    left = Counter(map(_label, stored)) - Counter(map(_label, removed))

    def label(item: Item) -> str:
        if isinstance(item.remove, Table) and left[_label(item)]:
            return f"table {_version_name(item.remove)}"
        return _label(item)

    return list(dict.fromkeys(map(label, removed)))


def _version_name(table: Table) -> str:
    return f"{table.name}_v{table.version}"


async def removable(channel: Channel) -> list[str]:
    """What may follow `forget:` in this channel, apart from `thread` and `channel`."""
    return list(dict.fromkeys(map(_label, await _items(channel))))


async def _items(channel: Channel) -> list[Item]:
    versions = [
        Item(
            "table",
            table.name,
            table.origin.author,
            table,
            aliases=(table.origin.file_name, _version_name(table), *variables_of(table)[1:]),
        )
        for table in await channel.tables.all()
    ]
    return [*versions, *await _other_items(channel)]


async def _other_items(channel: Channel) -> list[Item]:
    """All that a channel stores besides its tables and threads."""
    modules = notes, persona, pins, reading, report, schedule, alerts, links, collect, hidden_pins
    return [item for module in modules for item in await module.items(channel)]


async def _forget_thread(turn: Turn) -> Answer:
    if turn.thread.withheld or not _may_remove(turn, {past.question.author.id for past in turn.thread.turns[:1]}):
        raise Refused("Only the person who started this thread, or an admin, may remove it.")
    await forget_threads(turn.services, turn.channel, [turn.question.place])
    await forget_visits(turn.services, turn.channel, turn.question.place.thread)
    await forget_echoes(turn.services, turn.channel, turn.thread.turns, of_replies=True)
    text = "I removed this thread's history, variables, charts and files. The channel's tables stay."
    return Answer(text=text, changes=("removed thread",))


async def _ask_before_wiping(turn: Turn) -> Answer:
    await _require_right_to_wipe(turn)
    await turn.channel.records("wipes", WipeRequest).put(turn.question.author.id, WipeRequest(asked_at=turn.now))
    return Answer(
        text="This removes every table, link, thread, note, guide, pin, schedule and alert of this channel, and cannot "
        f"be undone. To go ahead, say `forget: {_CONFIRM}` within {_CONFIRM_SECONDS // 60} minutes.",
        offers=(Offer(label="Remove everything", text=f"forget: {_CONFIRM}", command="forget"),),
    )


async def _wipe(turn: Turn) -> Answer:
    request = await turn.channel.records("wipes", WipeRequest).get(turn.question.author.id)
    if not request or turn.now - request.asked_at > _CONFIRM_SECONDS:
        raise Refused("There is nothing for you to confirm. Say `forget: channel` first.")
    await _require_right_to_wipe(turn)
    await _remove(turn, [item for item in await _other_items(turn.channel) if not item.is_everywhere])
    await forget_channel(turn.services, turn.channel, turn.question.asked_at)
    text = "I removed everything that I had stored for this channel. Messages that are already posted stay."
    return Answer(text=text, changes=("removed channel",))


async def _require_right_to_wipe(turn: Turn) -> None:
    channel = turn.channel.as_member
    askers = {past.question.author.id for past in await all_turns(channel) if not past.is_command}
    if not _may_remove(turn, askers | {item.author for item in await _items(channel) if not item.is_everywhere}):
        raise Refused("This channel holds other people's data, so only an admin may remove all of it.")


def _may_remove(turn: Turn, authors: set[str]) -> bool:
    return turn.question.author.is_admin or authors <= {turn.question.author.id}


def _label(item: Item) -> str:
    return item.kind if item.name in ("", item.kind) else f"{item.kind} {item.name}"


def _names(item: Item) -> set[str]:
    kinds = ("table", "file") if item.kind == "table" else (item.kind,)
    forms = ("{own}", "{kind} {own}", "{kind}: {own}", "{own} {kind}")
    names = product(forms, kinds, (item.name, *item.aliases))
    return {_folded(form.format(kind=kind, own=own)) for form, kind, own in names} - {""}


def _folded(text: str) -> str:
    words = re.sub(r"[`#\"“”]", "", text).casefold().split()
    return " ".join(words[1:] if words[1:] and words[0] in ("the", "this", "my") else words).strip("'.")


_SUMMARY = "removes a table, link, note, guide, pin, schedule or alert, the `thread` or the `channel`."
# Its turn is not stored: the request may quote what it removes, and would hold on to the thread's tables.
COMMANDS = [Command("forget: WHAT", _SUMMARY, forget, is_remembered=False, button="Remove")]
