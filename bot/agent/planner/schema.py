"""What the planner knows about one table: its columns, and the values that a question may name."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bot.agent.planner.vocabulary import LEVELS
from bot.agent.planner.words import name_words, stems, words
from bot.retrieval.arrow import open_table
from bot.tables.table import Table

MAX_VALUES = 50_000
MAX_VALUE_LENGTH = 200

Values = dict[tuple[str, ...], dict[str, list[str]]]
"""A value's words → the columns that hold it → its spellings there."""


@dataclass(frozen=True)
class Schema:
    table: Table
    values: Values
    distinct: dict[str, int]
    """How many different values each text column has."""

    def type_of(self, column: str) -> str:
        return next(known.type for known in self.table.columns if known.name == column)

    def is_number(self, column: str) -> bool:
        return self.type_of(column) in ("integer", "number")

    def is_date(self, column: str) -> bool:
        return self.type_of(column) in ("date", "datetime")

    def adds_up(self, column: str) -> bool:
        return self.is_number(column) and not LEVELS & set(stems(name_words(column)))

    @property
    def dates(self) -> list[str]:
        return [column.name for column in self.table.columns if column.type in ("date", "datetime")]

    @property
    def years(self) -> list[str]:
        return [c.name for c in self.table.columns if c.type == "integer" and name_words(c.name) == ("year",)]


def read_schema(table: Table, path: Path) -> Schema:
    return Schema(table, *text_values(path))


@lru_cache(maxsize=8)
def text_values(path: Path) -> tuple[Values, dict[str, int]]:
    table = open_table(path)
    values: Values = {}
    distinct = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not pa.types.is_large_string(column.type):
            continue
        unique = pc.unique(column).drop_null()
        distinct[name] = len(unique)
        for value in unique.to_pylist() if len(unique) <= MAX_VALUES else []:
            if len(value) <= MAX_VALUE_LENGTH:
                values.setdefault(words(value), {}).setdefault(name, []).append(value)
    return values, distinct
