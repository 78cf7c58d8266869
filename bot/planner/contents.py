"""What the planner learns from a table's cells: the values that a question may name, and how many there are."""

import re
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from bot.planner.words import Phrase, fold, stems, words

MAX_VALUES = 20_000
MAX_VALUE_LENGTH = 200
_RISING_SAMPLE = 500

Holders = dict[str, list[str]]
"""The columns that hold a value, each with its spellings there."""


class Contents:
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._distinct: dict[str, int] = {}
        self.texts: dict[str, list[str]] = {}
        """The different values of each text column that has at most MAX_VALUES."""
        self.values: dict[Phrase, Holders] = {}
        self.titles: dict[Phrase, Holders] = {}
        """Values by the part before their subtitle."""
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_large_string(column.type) or pa.types.is_string(column.type):
                self._index(name, column)

    def distinct(self, column: str) -> int:
        if column not in self._distinct:
            self._distinct[column] = pc.count_distinct(self._table[column]).as_py()
        return self._distinct[column]

    def variants(self, column: str) -> dict[str, str]:
        """For each value that differs from a commoner one only in case, spacing or accents, that one."""
        usual: dict[tuple[str, ...], str] = {}
        counts = pc.value_counts(self._table[column].drop_null()).to_pylist() if column in self.texts else []
        texts = [one["values"] for one in sorted(counts, key=lambda one: -one["counts"])]
        same = {text: usual.setdefault((fold(text), *re.findall("[$€£]", text)), text) for text in texts}
        return {text: other for text, other in same.items() if text != other}

    def keeps_rising(self, column: str) -> bool:
        """Whether it nearly always rises, as a running total does, even one that starts again for each shop."""
        numbers = self._table[column].slice(0, _RISING_SAMPLE).drop_null().to_pylist()
        rises = [one < other for one, other in pairwise(numbers) if one != other]
        return len(rises) >= 10 and sum(rises) >= 0.9 * len(rises)

    def _index(self, name: str, column: pa.ChunkedArray) -> None:
        # The top of a long column of ids or prose is enough to rule it out.
        for rows in column.slice(0, 2 * MAX_VALUES), column:
            if len(unique := pc.unique(rows)) > MAX_VALUES:
                return
        self.texts[name] = [value for value in unique.to_pylist() if value is not None]
        self._distinct[name] = len(self.texts[name])
        for value in self.texts[name]:
            if len(value) <= MAX_VALUE_LENGTH:
                self.values.setdefault(stems(words(value)), {}).setdefault(name, []).append(value)
                if subtitle := re.search(r": | \(| - ", value):
                    title = stems(words(value[: subtitle.start()]))
                    self.titles.setdefault(title, {}).setdefault(name, []).append(value)
