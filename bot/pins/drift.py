"""Warns of the ways in which a table that fits may still not be what a pin's code expects."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.messages import MAX_TABLE_ROWS
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.filters import vanished
from bot.pins.fit import differences, resembles
from bot.pins.pin import Input, Pin
from bot.tables.table import Table
from bot.text.shortening import clip

SHARP = 1.5
"""A change in the number of rows by this factor, up or down."""
_NAMED = 5
_BY_POSITION = re.compile(r"\.(iloc|iat|values)\[[^\]]*,|\.columns\s*(=\s*)?\[")
_UNNAMED = re.compile(r"\.(columns|select_dtypes|melt)\b|numeric_only|[\w)]\.(describe|corr)\(\)")


async def drift_notices(channel: Channel, pin: Pin, tables: Sequence[Table], rows: Sequence[int]) -> list[Notice]:
    """`rows` are those that each input had before. With none, those that it was pinned with count."""
    code = "\n".join(cell.code for cell in pin.cells)
    notices = []
    for index, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        own = await _vanished_values(channel, wanted, table)
        own += _row_count(table, rows[index] if rows else wanted.rows)
        own += _other_columns(wanted, table, code)
        if wanted.feed and table.feed and wanted.sheet != table.sheet:
            own.append(Notice(NoticeKind.OTHER_SHEET, [str(wanted.sheet), _named(table)]))
        notices += [replace(notice, tables=[table.name]) for notice in own]
    return notices


async def _vanished_values(channel: Channel, wanted: Input, table: Table) -> list[Notice]:
    if not wanted.filters:
        return []
    columns = list({one.column for one in wanted.filters})
    gone = await channel.tables.scan(table, lambda pieces: vanished(pieces, wanted.filters), columns)
    return [
        Notice(
            NoticeKind.VALUE_GONE,
            [_named(table)],
            columns=[one.column],
            values=[clip(str(one.value), 60)],
        )
        for one in gone
    ]


def _row_count(table: Table, before: int) -> list[Notice]:
    # A short result of a query is the answer itself.
    if table.origin.kind == "query" and max(table.rows, before) <= MAX_TABLE_ROWS:
        return []
    if table.rows == before or max(table.rows, before) < SHARP * min(table.rows, before):
        return []
    kind = NoticeKind.ROWS_GREW if table.rows > before else NoticeKind.ROWS_SHRANK
    return [Notice(kind, [_named(table), f"{before:,}"], count=table.rows)]


def _other_columns(wanted: Input, table: Table, code: str) -> list[Notice]:
    names = [column.name for column in table.columns]
    if _BY_POSITION.search(code) and names != list(wanted.columns):
        return [Notice(NoticeKind.COLUMNS_MOVED, [_named(table)])]
    if _UNNAMED.search(code) and (changed := differences(wanted.columns, table)):
        return [Notice(NoticeKind.COLUMNS_CHANGED, [_named(table), "; ".join(changed[:_NAMED])])]
    if not resembles(wanted, table):
        return [Notice(NoticeKind.TABLE_UNLIKE, [_named(table), wanted.file_name])]
    return []


def _named(table: Table) -> str:
    return table.label + (f" (sheet {table.sheet})" if table.sheet else "")
