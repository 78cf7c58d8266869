"""Describes the tables that a pin's code reads, so that others can take their place."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.code.ageing import typed_dates
from bot.code.effects import assigned_names
from bot.code.mentions import mentions_in
from bot.errors import Refused, TableGone
from bot.following.lineage import lineage
from bot.messages import Cell
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.filters import filters_in
from bot.pins.fit import table_of_grid
from bot.pins.pin import Input, PinnedCell
from bot.tables.table import Queried, Saved, Table
from bot.text import markdown


class Slot(NamedTuple):
    number: int
    """Among the inputs."""
    is_grid: bool


def find_inputs(stored: Versions, cells: Sequence[Cell]) -> tuple[list[Table], dict[str, Slot]]:
    """The inputs, oldest first, and which of them is behind each table id. A grid comes with its sheet's table."""
    ids = {table_id for cell in cells for table_id in cell.table_ids}
    if not ids:
        raise Refused("That answer's code reads no table, so it would give the same result on any file.")
    behind = {table.id: table_of_grid(table, stored) or table for table in stored if table.id in ids}
    if len(behind) < len(ids):
        raise TableGone("A table that this answer used has been removed. Upload it, and ask again.")
    read = [*behind.values(), *_compared_sources([*behind.values()], stored)]
    tables = sorted({table.id: table for table in read}.values(), key=lambda table: table.order)
    return tables, {table_id: Slot(tables.index(table), table.id != table_id) for table_id, table in behind.items()}


def _compared_sources(tables: Sequence[Table], stored: Versions) -> list[Table]:
    """The issues behind saved tables, where the code reads another issue of their export too. Raises Refused.

    They count as inputs, so that all move on together and no issue comes to be compared with itself.
    """
    sources = [(table, one) for table in tables for one in _issues_behind(table, stored)]
    found = []
    for table, source in sources:
        others = [one for own, one in sources if own != table and (own.is_renewed or not own.is_saved)]
        others = [one for one in others if one.export == source.export and one.origin.id != source.origin.id]
        if table.is_saved and table.is_renewed and others:
            found.append(source)
        elif table.is_saved and any(one.order < source.order for one in others):
            raise Refused(
                f"I didn't pin it: {markdown.code(table.name)} stays as it is, while the older file beside it would "
                f"move on. Ask about {markdown.code(source.name)} in its place, and pin that answer."
            )
    return found


def _issues_behind(table: Table, stored: Versions) -> list[Table]:
    return [table_of_grid(one, stored) or one for one in lineage(table, stored) if one.issue]


async def describe_input(
    channel: Channel, tables: Sequence[Table], at: int, cells: Sequence[PinnedCell], stored: Versions
) -> Input:
    table = tables[at]
    code = "\n".join(cell.code for cell in cells)
    variables = {name for cell in cells for name in cell.tables}
    own = {name for cell in cells for name, where in cell.tables.items() if where == at and name not in cell.grids}
    mentions = mentions_in(code)
    named = mentions.columns_of(own, variables - assigned_names(code)) if own else set()
    needs = {one.name: one.type if one.missing < table.rows else None for one in table.columns if one.name in named}
    making = table.origin.making if isinstance(table.origin, Saved) else ()
    sources = _issues_behind(table, stored) if making or table.is_collection else []
    return Input(
        name=table.name,
        export=table.export,
        file_name=table.origin.file_name,
        sheet=table.sheet,
        upload=[other.origin.id for other in tables].index(table.origin.id),
        rows=table.rows,
        columns={column.name: column.type for column in table.columns},
        needs=needs,
        filled=tuple(one.name for one in table.columns if one.name in needs and table.rows and not one.missing),
        filters=await channel.tables.scan(table, lambda pieces: filters_in(pieces, mentions), list(needs)),
        is_saved=table.is_saved,
        typed_dates=tuple(date for cell in making for date in typed_dates(cell.code)),
        made_from=tuple(place for place, one in enumerate(tables) if one in sources),
        feed=table.feed,
        query=table.origin.query if isinstance(table.origin, Queried) else None,
    )


def input_cautions(tables: Sequence[Table], cells: Sequence[PinnedCell]) -> list[Notice]:
    saved = [table.name for table in tables if table.is_saved and not table.is_renewed]
    cautions = [Notice(NoticeKind.READS_SAVED_TABLE, tables=[name]) for name in saved]
    if any(cell.grids for cell in cells):
        cautions.append(Notice(NoticeKind.READS_CELLS))
    if any(cell.files for cell in cells):
        cautions.append(Notice(NoticeKind.OPENS_FILE))
    return cautions
