"""What the planner knows about one table, from its columns' types, names and cells."""

import asyncio
import calendar
from functools import cached_property

from bot.channel.tables import Tables
from bot.errors import TooLarge
from bot.planner.contents import Contents
from bot.planner.names import QUANTITIES, STOCKS, Name
from bot.planner.words import Phrase, is_plural, singular, stems
from bot.tables.table import Table
from bot.text import markdown

_YES, _NO = {"yes", "y", "true"}, {"no", "n", "false"}
_NTH = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth"}
_CALENDARS = [[name.lower() for name in names if name] for names in (calendar.month_name, calendar.day_name)]


class Schema:
    def __init__(self, table: Table, contents: Contents) -> None:
        self.table = table
        self.contents = contents
        self.columns = {column.name: column for column in table.columns}
        self.names = {column.name: Name.of(column.name) for column in table.columns}
        self._spelled: dict[str, list[Name]] = {}
        for name in self.names.values():
            for spelling in {"".join(name.words), "".join(name.stems)}:
                self._spelled.setdefault(spelling, []).append(name)
        for name in self.names.values():
            if name.words[1:] and (nth := _NTH.get(name.words[-1])):  # "the second round" for `Round 2`
                self._spelled.setdefault(nth + "".join(name.stems[:-1]), [name])

    def spelling(self, phrase: Phrase) -> list[Name]:
        """The names that the phrase spells in full, give or take spaces and plurals."""
        run = "".join(phrase)
        return (
            self._spelled.get(run) or self._spelled.get("".join(stems(phrase))) or self._spelled.get(singular(run), [])
        )

    def is_text(self, column: str) -> bool:
        return self.columns[column].type == "text"

    def is_number(self, column: str) -> bool:
        return self.columns[column].type in ("integer", "number")

    def is_date(self, column: str) -> bool:
        return self.columns[column].type in ("date", "datetime")

    def bounds(self, column: str) -> tuple[float, float]:
        """The lowest and highest number. Zero twice where there is none."""
        low, high = self.columns[column].low, self.columns[column].high
        return (low, high) if isinstance(low, int | float) and isinstance(high, int | float) else (0, 0)

    def is_measure(self, column: str) -> bool:
        """Whether the column's numbers are sizes, and not ids or years."""
        return self.is_number(column) and not self.names[column].is_id and column not in self.years

    def adds_up(self, column: str) -> bool:
        """Whether its sum means something. Over time, a stock or a running total counts the same things again."""
        name = self.names[column]
        if not (self.is_number(column) and name.is_amount):
            return False
        return not ((self.dates or self.years) and (STOCKS & set(name.stems) or self.contents.keeps_rising(column)))

    def names_rows(self, column: str) -> bool:
        """Whether each row has a name or an id of its own in this column."""
        if not (self.is_text(column) or self.names[column].is_id) or self.columns[column].missing:
            return False
        return self.contents.distinct(column) == self.table.rows

    def is_prose(self, column: str) -> bool:
        texts = self.contents.texts.get(column, [])[:200]
        return self.is_text(column) and (not texts or sum(len(text.split()) for text in texts) > 3 * len(texts))

    def flag(self, column: str) -> dict[bool, tuple[str | int, ...]]:
        """How a yes-or-no column spells each answer. Empty for any other column."""
        if self.columns[column].type == "boolean":
            return {True: (True,), False: (False,)}
        if self.columns[column].type == "integer" and self.bounds(column) == (0, 1):
            return {True: (1,), False: (0,)}
        texts = self.contents.texts.get(column, [])
        if texts and all(text.strip().lower() in _YES | _NO for text in texts):
            return {
                yes: tuple(text for text in texts if (text.strip().lower() in _YES) == yes) for yes in (True, False)
            }
        return {}

    def calendar_order(self, column: str) -> list[str]:
        """The values of a column of month or weekday names, in their order. Empty for any other column."""
        texts = self.contents.texts.get(column, [])
        for names in _CALENDARS:
            if all(stems((text.lower(),))[0] in names for text in texts):
                return sorted(texts, key=lambda text: names.index(stems((text.lower(),))[0]))
        return []

    def has_word(self, among: set[str] | frozenset[str]) -> bool:
        """Whether the name of the table, or of any column, has one of these stems."""
        return any(among & set(name.stems) for name in (*self.names.values(), Name.of(self.table.name)))

    @cached_property
    def topic(self) -> Phrase:
        """The table's name, if it is one word that picks out no column or value, and so holds for every row."""
        said = tuple(word for word in Name.of(self.table.name).words if not word.isdigit())
        names = (name.stems for name in self.names.values())
        is_taken = stems(said) in self.contents.values or any(set(stems(said)) & set(name) for name in names)
        return said if len(said) == 1 and not is_taken and not is_plural(said[0]) else ()

    @cached_property
    def has_negatives(self) -> bool:
        return any(self.bounds(column)[0] < 0 for column in self.columns if self.is_number(column))

    @cached_property
    def dates(self) -> list[str]:
        return [column for column in self.columns if self.is_date(column)]

    @cached_property
    def years(self) -> list[str]:
        named = [column for column, name in self.names.items() if "year" in name.stems and self.is_number(column)]
        return [column for column in named if 1000 <= self.bounds(column)[0] <= 2200]

    @cached_property
    def quantities(self) -> list[str]:
        """The columns that count things. Where a table has one, a row may stand for many things."""
        counting = [column for column, name in self.names.items() if name.is_amount and QUANTITIES & set(name.stems)]
        return [column for column in counting if self.is_number(column) and self.bounds(column) != (1, 1)]


async def read_schema(tables: Tables, table: Table) -> Schema:
    if table.is_large:
        size = f"{markdown.code(table.name)} has {table.rows:,} rows"
        raise TooLarge(f"{size}, which is too many for the built-in planner. Only a language model can query it.")
    contents = await tables.cached(table, "contents", lambda: tables.read(table, Contents))
    return await asyncio.to_thread(Schema, table, contents)
