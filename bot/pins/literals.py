"""Finds the values in code that is run again which were only true of the day or the data that it was written for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.channel.channel import Channel
from bot.channel.guides import read_guides
from bot.channel.notes import read_notes
from bot.code import ageing
from bot.code.mentions import mentions_in
from bot.code.peeks import is_peek
from bot.messages import Step
from bot.pins.changes import is_number
from bot.tables.issues import names_of
from bot.tables.months import SURE_MONTHS
from bot.tables.table import Saved, Table

_QUARTERS = {f"q{number}": number for number in range(1, 5)}
_QUARTILES = re.compile(r"(?i)quantile|quartile|percentile|qcut|ntile|describe")


@dataclass(frozen=True)
class Literal:
    text: str
    is_date: bool


Exchange = tuple[str, Sequence[Step]]
"""A question, and the steps that were taken for it."""


async def taught_in(channel: Channel) -> str:
    """The text of its notes and guides, whose values count as asked for."""
    return "\n".join(
        [*(one.text for one in await read_notes(channel)), *(one.text for one in await read_guides(channel))]
    )


async def months_of(channel: Channel, tables: Sequence[Table]) -> set[int]:
    """The months that these tables and their sources are of: by their files' names, and by where their dates end."""
    days = [one.issue.period for one in tables if one.issue and one.issue.is_dated]
    days += [str(one.high) for table in tables for one in table.columns if one.type in ("date", "datetime")]
    months = {int(found[1]) for day in days if (found := re.match(r"\d{4}-(\d\d)", day))}
    if ids := {parent.id for one in tables if isinstance(one.origin, Saved) for parent in one.origin.parents}:
        months |= await months_of(channel, [one for one in await channel.tables.current(ids) if one.id in ids])
    return months


def frozen_in(
    code: str, written: Step, turns: Sequence[Exchange], taught: str, tables: Sequence[Table], months: set[int]
) -> Iterator[Literal]:
    """The dates that the asker did not type, and the names and numbers that were copied from an earlier result.

    `code` is, or takes the place of, that of the step `written`. It goes by where a value came from, in any language.
    `months` are those of its `tables`, whose names would stay on the next issue's figures.
    """
    steps = [step for _, taken in turns for step in taken]
    own = next(place for place, (_, taken) in enumerate(turns) if written in taken)
    asked = "\n".join([*(question for question, _ in turns[: own + 1]), taught])
    earlier = [step for step in steps[: steps.index(written)] if step.ok and not _only_looks(step)]
    printed = "\n".join(step.output for step in earlier)
    results = [
        value
        for step in earlier
        for row in (step.result.rows if step.result and step.result.total_rows == 1 else ())
        for value in row
        if is_number(value)
    ]
    headers = {name for step in earlier for name in (step.result.columns if step.result else ())}
    dates, columns = ageing.typed_dates(code), {name for table in tables for name in names_of(table)}
    yield from (Literal(date, True) for date in dates if not _was_asked_for(date, turns[own][0], asked))
    names = columns | {name for table in tables for name in (table.name, table.origin.file_name)}
    months = months - _months_picked(code, dates, asked)
    labelled = [one for one, month in ageing.typed_months(code, SURE_MONTHS, names).items() if month in months]
    if not _QUARTILES.search(code):
        picked = ageing.months_in("\n".join([*dates, *mentions_in(code).tested]), _QUARTERS).values()
        quarters = {(month + 2) // 3 for month in months} - {*picked}
        labelled += [one for one, quarter in ageing.typed_months(code, _QUARTERS, names).items() if quarter in quarters]
    labelled = [one for one in labelled if not any(one in date for date in dates)]
    yield from (Literal(one, True) for one in labelled)
    copied = ageing.copied_numbers(code, printed, results, asked)
    copied += ageing.copied_texts(code, printed, asked, columns | headers)
    copied += _files_picked(code, tables, asked)
    # Whoever asked for it, the next file has another row in that place.
    copied += ageing.typed_rows(code, only_changed=True)
    yield from (Literal(one, False) for one in copied if not any(one in date.split() for date in (*dates, *labelled)))


def _files_picked(code: str, tables: Sequence[Table], asked: str) -> list[str]:
    """The texts that pick some of a collection's files, and that nobody asked for. Next week there is a newer one."""
    origins = (one.origin for one in tables if isinstance(one.origin, Saved) and one.is_collection)
    labels = [parent.label for origin in origins for parent in origin.parents]
    texts = (one for one in sorted(mentions_in(code).texts) if one.casefold() not in asked.casefold())
    return [one for one in texts if one in labels or (re.search(r".\d|\d.", one) and any(one in own for own in labels))]


def _months_picked(code: str, dates: Sequence[str], asked: str) -> set[int]:
    """The months that the asker typed and the code picks rows by. Their names stay true of the result."""

    def months_in(text: str) -> set[int]:
        numbers = re.findall(r"(?i)(?:\b\d{4}(?:[-/]|, )|\bmonth[ =])(\d\d?)(?!\d)", text)
        return {*ageing.months_in(text, SURE_MONTHS).values(), *map(int, numbers)}

    return months_in(asked) & months_in("\n".join([*dates, *mentions_in(code).tested]))


def _was_asked_for(date: str, question: str, asked: str) -> bool:
    """Whether someone typed the date, or it is a bound of a year that the question names."""
    year = int(date[:4]) if date[:4].isdecimal() else 0
    ends = {"-01-01": (year, year - 1), "-12-31": (year,)}.get(date[4:], ())
    return date.casefold() in asked.casefold() or any(str(one) in question for one in ends)


def _only_looks(step: Step) -> bool:
    """Whether the step only looks at a table, which shows how values are spelt and finds out nothing about them."""
    return step.cell is not None and not step.query and is_peek(step.cell.code, step.cell.tables)
