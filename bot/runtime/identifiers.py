"""Which identifiers a turn keeps from the provider."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from bot.errors import FileLost, TableGone, UnreadableFile
from bot.models.stand_ins import StandIns
from bot.runtime.turn_state import Turn
from bot.tables.personal.headers import ACCOUNT, EMAIL, NUMBER, PHONE
from bot.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa


def stand_ins_for(turn: Turn) -> StandIns:
    typed = "\n".join([*(past.question.text for past in turn.thread.turns), turn.question.text])
    return StandIns(turn.channel.key, typed, partial(_columns, turn, {}))


def identifier_columns(table: Table) -> list[str]:
    return [one.name for one in table.columns if one.personal in (EMAIL, PHONE, ACCOUNT, NUMBER) and not one.is_hidden]


async def _columns(turn: Turn, read: dict[str, "pa.Array"]) -> list["pa.Array"]:
    """Those of the current tables, and of the other versions that the thread has read. `read` lasts for the turn."""
    door, steps = turn.channel.tables, (*turn.thread.steps, *turn.steps)
    used = {*turn.kept.values(), *turn.channel.opened, *(one for step in steps for one in step.tables)}
    for table in await door.all():
        is_near = table.id in used or table.id == turn.scope.get(table.name, table).id
        if is_near and table.id not in read and (names := identifier_columns(table)):
            try:
                read[table.id] = await door.cached(table, "identifiers", partial(door.scan, table, _keys_of, names))
            except (FileLost, UnreadableFile, TableGone):
                # No step can read it either.
                continue
    return list(read.values())


def _keys_of(pieces: Iterator["pa.Table"]) -> "pa.Array":
    from bot.tables.personal.identifiers import keys_of

    return keys_of(pieces)
