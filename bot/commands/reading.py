"""Overruling how a file was read."""

from dataclasses import replace
from functools import partial

from bot.channel.channel import Channel
from bot.channel.scope import variables_of
from bot.channel.standing_choices import remember_choices, standing_choices
from bot.commands.command import Item
from bot.errors import ThreadsheetError
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.sources.files import read_again, settle_other_issues
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.overrules import Overrule
from bot.tables.table import Table
from bot.text import markdown

READING = "dates are day first"
HELP = (
    f"`{READING}` reads the file again. So do `the header is row 3`, `decimal comma`, `keep the totals` and "
    "`read the hidden sheets`."
)


async def read_as_told(turn: Turn, overrule: Overrule) -> Notice:
    """Reads the thread's file again, makes the result the thread's own, and says what was done."""
    table = _meant_table(turn, overrule)
    said = _for_table(overrule.choices, table)
    turn.replies.show_progress(f"Reading {table.origin.file_name} again")
    tables = await read_again(turn.services, turn.channel, table, said)
    await remember_choices(turn.channel, tables, turn.question.author.id)
    await settle_other_issues(turn.services, turn.channel, tables, said)
    await turn.take_in(tables)
    is_same = {other.data.arrow for other in tables} == {table.data.arrow}
    return Notice(
        NoticeKind.READ_AGAIN_SAME if is_same else NoticeKind.READ_AGAIN,
        [table.origin.file_name, str(said)],
        [table.name],
    )


def _meant_table(turn: Turn, overrule: Overrule) -> Table:
    """The one that is named, or that has the column which is named, or else the thread's own."""
    if "df" not in turn.scope:
        raise ThreadsheetError("There is no table here to read again. Upload the file, and say this with it.")
    tables = [turn.scope["df"], *reversed(turn.scope.values())]
    if wanted := overrule.target.casefold():
        tables = [table for table in tables if wanted in _ways_to_name(table)]
        if not tables:
            raise ThreadsheetError(
                f"I have no file, sheet or column called {markdown.code(overrule.target)}. Say `tables` for a list."
            )
    for column in (*overrule.choices.column_types, *overrule.choices.filled_down):
        tables = [table for table in tables if column in _ways_to_name(table)]
        if not tables:
            raise ThreadsheetError(f"I have no column called {markdown.code(column)}. Say `tables` for a list.")
    if tables[0].is_saved:
        raise ThreadsheetError(
            f"`{tables[0].name}` was made by code, not read from a file. Ask me to change it instead."
        )
    return tables[0]


def _ways_to_name(table: Table) -> set[str]:
    names = [
        *variables_of(table),
        table.origin.file_name,
        table.sheet or "",
        *(column.name for column in table.columns),
    ]
    return {name.casefold() for name in names}


def _for_table(said: Choices, table: Table) -> Choices:
    """Ties a header's row to the table's own sheet. Every other choice holds for the whole file."""
    return replace(said, header_rows={table.sheet or "": said.header_rows[""]}) if said.header_rows else said


async def items(channel: Channel) -> list[Item]:
    records = standing_choices(channel)
    return [
        Item("reading", kept.table, kept.author, partial(records.delete, key))
        for key, kept in (await records.all()).items()
        if kept.choices != NO_CHOICES
    ]
