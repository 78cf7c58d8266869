"""Finds where code looks one table's values up in another. One that is absent or there twice changes a sum."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

from bot.channel.channel import Channel
from bot.code.joins import joined_by, keeps_unmatched_rows, mapped_by
from bot.following.fit import FEW_VALUES, unique_values
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.issues import names_of
from bot.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_MAPPED = 2000


class Lookup(NamedTuple):
    """A column of one export, and the column of another that has each of its values once."""

    export: str
    column: str
    other_export: str
    other_column: str


async def lookups_in(channel: Channel, tables: Mapping[str, Table], code: str) -> list[Lookup]:
    """Those that hold among the columns that the code joins by. The tables are given by export."""
    found = []
    for (export, table), (other_export, other) in permutations(tables.items(), 2):
        for key in joined_by(code, {*names_of(table)} & {*names_of(other)}) if table.rows else ():
            pairs = permutations(key, 2) if len(key) == 2 else [(*key, *key)] if len(key) == 1 else ()
            lookups = (Lookup(export, own, other_export, theirs) for own, theirs in pairs)
            found += [one for one in lookups if not await _fault(channel, one, tables)]

    def is_backwards(one: Lookup) -> bool:
        """Whether it is the wrong way round. Of two tables that match, the list is the one with fewer figures."""
        own, theirs = (_figures(tables[export]) for export in (one.export, one.other_export))
        return Lookup(one.other_export, one.other_column, one.export, one.column) in found and own < theirs

    return sorted(one for one in found if not is_backwards(one))


async def broken_among(
    channel: Channel, lookups: Iterable[Lookup], tables: Mapping[str, Table], code: str
) -> list[Notice]:
    """A doubt for each that no longer holds. Code that keeps the rows with no match loses none."""
    told = {NoticeKind.LOOKUP_DOUBLES, *(() if keeps_unmatched_rows(code) else [NoticeKind.LOOKUP_MISSES])}
    found = []
    for one in sorted(lookups):
        if (kind := await _fault(channel, one, tables)) and kind in told:
            table, other = tables[one.export], tables[one.other_export]
            found.append(Notice(kind, [other.label], [table.name], columns=[one.column], label=table.label))
    return found


async def unmapped(channel: Channel, table: Table, code: str) -> list[tuple[str, Notice, list[str]]]:
    """Each column with values that a typed dictionary lacks, a doubt, and those values. Many count as one blank."""
    texts, found = {one.name for one in table.columns if one.type == "text" and not one.is_hidden}, []
    for column, keys in mapped_by(code):
        values = await channel.tables.scan(table, unique_values, [column]) if column in texts else None
        # A column with none of the keys is another table's, or is changed before it is mapped.
        if values and len(values) <= _MOST_MAPPED and keys & (own := {*values.to_pylist()}) and own - keys:
            lacking = sorted(own - keys)
            notice = Notice(NoticeKind.VALUE_UNMAPPED, columns=[column], values=lacking[:1])
            found.append((column, notice, lacking if len(lacking) <= FEW_VALUES else [""]))
    return found


async def _fault(channel: Channel, lookup: Lookup, tables: Mapping[str, Table]) -> NoticeKind | None:
    table, other = tables[lookup.export], tables[lookup.other_export]
    own = next((one for one in table.columns if one.name == lookup.column), None)
    theirs = next((one for one in other.columns if one.name == lookup.other_column), None)
    if not (own and theirs and own.type == theirs.type) or other.is_large:
        return NoticeKind.COLUMNS_CHANGED
    known = await channel.tables.scan(other, unique_values, [theirs.name])
    if len(known) < other.rows - theirs.missing:
        return NoticeKind.LOOKUP_DOUBLES
    is_within = await channel.tables.scan(table, partial(_is_within, known), [own.name])
    return None if is_within else NoticeKind.LOOKUP_MISSES


def _figures(table: Table) -> int:
    return sum(one.type in ("integer", "number") for one in table.columns)


def _is_within(known: "pa.Array", pieces: Iterable["pa.Table"]) -> bool:
    import pyarrow.compute as pc

    used = unique_values(pieces)
    return bool(pc.all(pc.is_in(used, known.cast(used.type)), min_count=0).as_py())
