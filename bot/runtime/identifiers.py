"""Which identifiers a turn keeps from the provider."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from bot.errors import FileLost, TableGone, UnreadableFile
from bot.models.stand_ins import StandIns
from bot.runtime.turn_state import Turn
from bot.tables.personal.headers import ACCOUNT, EMAIL, NUMBER, PHONE
from bot.tables.table import Queried, Saved, Table

if TYPE_CHECKING:
    import pyarrow as pa

_KINDS = EMAIL, PHONE, ACCOUNT, NUMBER


def stand_ins_for(turn: Turn) -> StandIns:
    typed = "\n".join([*(past.question.text for past in turn.thread.turns), turn.question.text])
    return StandIns(turn.channel.key, typed, partial(_columns, turn, {}))


def identifier_columns(table: Table) -> list[str]:
    return [one.name for one in table.columns if one.personal in _KINDS and not one.is_hidden]


async def _columns(turn: Turn, read: dict[str, "pa.Array"]) -> list["pa.Array"]:
    """Those of the current tables, the other versions that the thread has read, and all that these were made from.

    `read` lasts for the turn.
    """
    door, steps = turn.channel.tables, (*turn.thread.steps, *turn.steps)
    used = {*turn.kept.values(), *turn.channel.opened, *(one for step in steps for one in step.tables)}
    used |= turn.quoted | turn.thread.quoted
    current = await door.current()
    near = {one.id: one for one in current.personal if one.id == turn.scope.get(one.name, one).id}
    unseen = used | {one.id for one in turn.scope.values() if one.origin.kind == "saved"}
    while unseen := unseen - near.keys():
        stored = (await door.current(unseen)).by_id
        near |= (found := {one: stored[one] for one in unseen if one in stored})
        unseen = {one for table in found.values() for one in _parent_ids(table)}
    known: dict[str, pa.Array] = door.kept_in_memory("identifiers")
    keys = {f"{table.data.arrow} {_renamed(table)}": table for table in near.values()}
    for key, table in keys.items():
        names, renamed = identifier_columns(table), _renamed(table)
        if table.id not in read and (wanted := list(dict.fromkeys([*names, *renamed]))):
            # No step can read a table that fails here.
            with suppress(FileLost, UnreadableFile, TableGone):
                scan = partial(_keys_of, names, renamed)
                read[table.id] = known[key] = known[key] if key in known else await door.scan(table, scan, wanted)
    for key in known.keys() - keys.keys():
        del known[key]
    return list(read.values())


def _parent_ids(table: Table) -> list[str]:
    """The ids of a saved table's parents, whose columns code may have renamed. A collection keeps its files' names."""
    origin = table.origin
    return [parent.id for parent in origin.parents] if isinstance(origin, Saved) and not table.is_collection else []


def _renamed(table: Table) -> dict[str, str]:
    sources = table.origin.personal_sources if isinstance(table.origin, Queried) else {}
    return {one.name: sources[one.name] for one in table.columns if one.name in sources and not one.is_hidden}


def _keys_of(names: list[str], renamed: dict[str, str], pieces: Iterator["pa.Table"]) -> "pa.Array":
    """The keys of the identifiers in these columns. One that a query renamed is judged by its name in the database."""
    from bot.tables.personal.identifiers import keys_of
    from bot.tables.personal.judging import personal_kinds

    def identifying(piece: "pa.Table") -> "pa.Table":
        kinds = {own: personal_kinds(piece.select([own]).rename_columns([old]))[0] for own, old in renamed.items()}
        return piece.select([*{*names, *(own for own, kind in kinds.items() if kind in _KINDS)}])

    return keys_of(map(identifying, pieces))
