"""Warns of the ways in which a table that fits may still not be what a pin's code expects."""

from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.code.joins import minds_blanks
from bot.following.fit import label_of, other_columns
from bot.messages import MAX_TABLE_ROWS
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.filters import vanished
from bot.pins.fit import resembles
from bot.pins.pin import Input, Pin
from bot.tables.table import Table
from bot.text.shortening import clip

SHARP = 1.5
"""A change in the number of rows by this factor, up or down."""


async def drift_notices(channel: Channel, pin: Pin, tables: Sequence[Table], rows: Sequence[int]) -> list[Notice]:
    """Notices of how the tables have changed. `rows` are each input's earlier count, by default the pinned one."""
    code = pin.code
    notices = []
    for index, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        own = await _vanished_values(channel, wanted, table)
        own += _row_count(table, rows[index] if rows else wanted.rows)
        own += [] if minds_blanks(code) else _new_blanks(wanted, table)
        own += (others := other_columns(wanted.columns, table, code))
        if not (others or resembles(wanted, table)):
            own.append(Notice(NoticeKind.TABLE_UNLIKE, [label_of(table), wanted.file_name]))
        if wanted.feed and table.feed and wanted.sheet != table.sheet:
            own.append(Notice(NoticeKind.OTHER_SHEET, [str(wanted.sheet), label_of(table)]))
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
            [label_of(table)],
            columns=[one.column],
            values=[clip(str(one.value), 60)],
        )
        for one in gone
    ]


def _new_blanks(wanted: Input, table: Table) -> list[Notice]:
    """Notices of new blanks, which sums and filters pass over. Empty or unreadable columns are told of already."""
    told = {name for notice in table.notices if notice.is_pressing for name in notice.columns}
    columns = (one for one in table.columns if one.name in {*wanted.filled} - told and 0 < one.missing < table.rows)
    return [Notice(NoticeKind.NEW_BLANKS, columns=[one.name], count=one.missing) for one in columns]


def _row_count(table: Table, before: int) -> list[Notice]:
    # A short result of a query is the answer itself.
    if table.origin.kind == "query" and max(table.rows, before) <= MAX_TABLE_ROWS:
        return []
    if table.rows == before or max(table.rows, before) < SHARP * min(table.rows, before):
        return []
    kind = NoticeKind.ROWS_GREW if table.rows > before else NoticeKind.ROWS_SHRANK
    return [Notice(kind, [label_of(table), f"{before:,}"], count=table.rows)]
