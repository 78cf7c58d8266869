"""Overruling how a file was read."""

from dataclasses import replace
from functools import partial

from bot.answer.cards import describe_uploads
from bot.channel.channel import Channel
from bot.channel.standing_choices import remember_choices, standing_choices
from bot.commands import Command, Item
from bot.errors import ThreadsheetError
from bot.messages import Answer
from bot.runtime.loading import load_agent
from bot.runtime.turn_state import Turn
from bot.sources.uploads import read_again
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.overrules import Overrule, find_overrule
from bot.tables.table import Table
from bot.text import markdown


async def overrule_reading(turn: Turn, text: str) -> Answer:
    overrule = find_overrule(text)
    assert overrule
    table = _meant_table(turn, overrule)
    said = _for_table(overrule.choices, table)
    turn.replies.show_progress(f"Reading {table.file_name} again")
    tables = await read_again(turn, table, said)
    await remember_choices(turn.channel, tables, turn.question.author.id)
    await turn.take_in(tables)
    is_same = {other.arrow for other in tables} == {table.arrow}
    outcome = "It comes out the same" if is_same else "Earlier answers are not corrected"
    done = f"I read {table.file_name} again: {said}. {outcome}. Later files with the same header are read this way too."
    if not overrule.rest:
        cards = await describe_uploads(turn)
        return cards.model_copy(update={"text": f"{markdown.escape(done)}\n\n{cards.text}"})
    turn.notices.append(done)
    turn.question, turn.is_command = turn.question.model_copy(update={"text": overrule.rest}), False
    await load_agent(turn.settings)
    from bot.agent.loop import run_agent

    return await run_agent(turn)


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
    for column in overrule.choices.column_types:
        tables = [table for table in tables if column in _ways_to_name(table)]
        if not tables:
            raise ThreadsheetError(f"I have no column called {markdown.code(column)}. Say `tables` for a list.")
    if tables[0].derived_from:
        raise ThreadsheetError(
            f"`{tables[0].name}` was made by code, not read from a file. Ask me to change it instead."
        )
    return tables[0]


def _ways_to_name(table: Table) -> set[str]:
    names = [table.name, table.file_name, table.sheet or "", *(column.name for column in table.columns)]
    return {name.casefold() for name in names}


def _for_table(said: Choices, table: Table) -> Choices:
    """A header's row is one sheet's own. Everything else holds for the whole file."""
    return replace(said, header_rows={table.sheet or "": said.header_rows[""]}) if said.header_rows else said


async def items(channel: Channel) -> list[Item]:
    records = standing_choices(channel)
    return [
        Item("reading", kept.table, kept.author, partial(records.delete, key))
        for key, kept in (await records.all()).items()
        if kept.choices != NO_CHOICES
    ]


COMMANDS = [
    Command(
        "dates are day first",
        "reads the file again. So do `the header is row 3`, `decimal comma`, `keep the totals` and "
        "`read the hidden sheets`.",
        overrule_reading,
        matches=lambda text: find_overrule(text) is not None,
    )
]
