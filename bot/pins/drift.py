"""Warns of the ways in which a table that fits may still not be what a pin's code expects."""

import re
from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.messages import MAX_TABLE_ROWS
from bot.pins.filters import vanished
from bot.pins.fit import differences, resembles
from bot.pins.past_runs import LastRun
from bot.pins.pin import Input, Pin
from bot.tables.table import Table
from bot.text.shortening import clip, counted, first_few

SHARP = 1.5
"""A change in the number of rows by this factor, up or down."""
ROW_COUNT = "The row count changed sharply"
_NAMED = 5
_BY_POSITION = re.compile(r"\.(iloc|iat|values)\[[^\]]*,|\.columns\s*(=\s*)?\[")
_UNNAMED = re.compile(r"\.(columns|select_dtypes|melt)\b|numeric_only|[\w)]\.(describe|corr)\(\)")


async def drift_notices(channel: Channel, pin: Pin, tables: Sequence[Table], last: LastRun | None) -> list[str]:
    code = "\n".join(cell.code for cell in pin.cells)
    notices = []
    for index, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        notices += await _vanished_values(channel, wanted, table)
        notices += _row_count(table, last.run.rows[index] if last else wanted.rows)
        notices += _other_columns(wanted, table, code)
        if wanted.feed and table.feed and wanted.sheet != table.sheet:
            notices.append(f"It was pinned on the sheet {wanted.sheet}, and now reads {_named(table)}.")
    return notices


async def _vanished_values(channel: Channel, wanted: Input, table: Table) -> list[str]:
    if not wanted.filters:
        return []
    columns = list({one.column for one in wanted.filters})
    gone = await channel.tables.scan(table, lambda pieces: vanished(pieces, wanted.filters), columns)
    if not gone:
        return []
    listed = first_few([f"“{clip(str(one.value), 60)}” in {one.column}" for one in gone], _NAMED)
    loosely = [one.model_copy(update={"is_part": True}) for one in gone if isinstance(one.value, str)]
    unlike = await channel.tables.scan(table, lambda pieces: vanished(pieces, loosely), columns)
    hint = " It has a similar spelling." if len(unlike) < len(loosely) else ""
    return [f"The code filters on what {_named(table)} no longer has: {listed}.{hint}"]


def _row_count(table: Table, before: int) -> list[str]:
    # A short result of a query is the answer itself.
    if table.origin.kind == "query" and max(table.rows, before) <= MAX_TABLE_ROWS:
        return []
    if table.rows == before or max(table.rows, before) < SHARP * min(table.rows, before):
        return []
    return [f"{ROW_COUNT}: {_named(table)} has {counted(table.rows, 'row')}, after {before:,}."]


def _other_columns(wanted: Input, table: Table, code: str) -> list[str]:
    names = [column.name for column in table.columns]
    if _BY_POSITION.search(code) and names != list(wanted.columns):
        return [f"The code picks columns by their place, and {_named(table)} has others, or another order."]
    if _UNNAMED.search(code) and (changed := differences(wanted.columns, table)):
        return [
            f"The code also reads columns that it does not name. In {_named(table)}, {'; '.join(changed[:_NAMED])}."
        ]
    if not resembles(wanted, table):
        return [f"{_named(table)} has the columns that the code needs, but is otherwise unlike {wanted.file_name}."]
    return []


def _named(table: Table) -> str:
    return table.label + (f" (sheet {table.sheet})" if table.sheet else "")
