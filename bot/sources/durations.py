"""Keeps a column such as 37:30 the kind that it was in the channel's last file, since pinned code counts on that.

Code that splits such text fails on timedeltas, and code that adds timedeltas would join the texts end to end.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.reading import Parsed
from bot.tables.choices import Choices
from bot.tables.measures import Column
from bot.tables.table import Reading, Table

_CLOCK = re.compile(r"-?\d+:\d\d(:\d\d)?(\.\d+)?")


def clock_columns(readings: Sequence[Reading]) -> list[Column]:
    """The columns that hold durations, or text that is written like them."""
    return [
        column
        for reading in readings
        for column in reading.columns
        if column.is_duration or sum(bool(_CLOCK.fullmatch(one)) for one in column.examples) > len(column.examples) / 2
    ]


def as_before(readings: Sequence[Reading], stored: Sequence[Table]) -> Choices:
    """The choices that undo each change of kind, where nobody has said how to read the column."""
    uploads = [table for table in stored if not (table.is_saved or table.is_grid)]
    before = {column.name: column.is_duration for column in clock_columns(uploads)}
    told = {name for reading in readings for name in reading.choices.column_types}
    return Choices(
        column_types={
            column.name.casefold(): "text" if column.is_duration else "numbers"
            for column in clock_columns(readings)
            if before.get(column.name, column.is_duration) != column.is_duration and column.name.casefold() not in told
        }
    )


def with_notices(sheet: Parsed, kept: Choices) -> Parsed:
    notices = [
        Notice(NoticeKind.TEXT_AS_BEFORE, columns=[column.name])
        for column in sheet.reading.columns
        if kept.column_types.get(column.name.casefold()) == "text" and not column.is_duration
    ]
    return replace(sheet, reading=sheet.reading.model_copy(update={"notices": (*sheet.reading.notices, *notices)}))
