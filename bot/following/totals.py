"""Looks for each total of a new table among those of its sources: a lost or doubled row leaves it with no match."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.converted import Habits
from bot.tables.conversion.numbers import to_numbers
from bot.text import markdown

Numbers = NDArray[np.float64]

MAX_CHECKED = 8
_SAMPLE = 200
_MAX_STRIDE, _MAX_SPANNED = 4, 400
_MAX_LEVELS = 4


@dataclass(frozen=True)
class _Source:
    name: str
    totals: dict[str, float] = field(default_factory=dict)
    stated: dict[str, float] = field(default_factory=dict)
    """For the columns that end in a total row, its number."""


def check_totals(saved: pa.Table, tables: Mapping[str, pa.Table]) -> list[Notice]:
    """A notice for each column of numbers, except those that hold years."""
    sources = [_source(name, table) for name, table in tables.items()]
    columns = {name: _numbers(saved[name]) for name in saved.column_names}
    measures = [(name, numbers) for name, numbers in columns.items() if not _are_years(numbers)]
    notices = [_check(name, math.fsum(numbers), sources) for name, numbers in measures[:MAX_CHECKED]]
    if len(measures) > MAX_CHECKED:
        notices.append(Notice(NoticeKind.SAVED_IN_PART_CHECKED, [measures[MAX_CHECKED - 1][0]]))
    return notices


def _check(column: str, total: float, sources: Sequence[_Source]) -> Notice:
    shown = markdown.show(total)
    for source in sources:
        for index, other in _sums(source, column):
            if _same(total, other):
                return Notice(NoticeKind.SAVED_TOTAL_AGREES, [index], columns=[column], values=[shown])
    stacked = [source for source in sources if column in source.totals]
    if stacked[1:] and _same(total, math.fsum(source.totals[column] for source in stacked)):
        together = f"{column} in {' and '.join(source.name for source in stacked)} together"
        return Notice(NoticeKind.SAVED_TOTAL_AGREES, [together], columns=[column], values=[shown])
    for source in sources:
        if column in source.totals:
            values = [shown, markdown.show(source.totals[column])]
            return Notice(NoticeKind.SAVED_TOTAL_DIFFERS, [source.name], columns=[column], values=values)
    names = " or ".join(source.name for source in sources)
    return Notice(NoticeKind.SAVED_TOTAL_UNMATCHED, [names], columns=[column], values=[shown])


def _sums(source: _Source, column: str) -> Iterator[tuple[str, float]]:
    """What a column's total may be in a source, the likeliest first."""
    if column in source.totals:
        yield f"{column} in {source.name}", source.totals[column]
    else:
        yield from ((f"{other} in {source.name}", total) for other, total in source.totals.items())
        yield from ((f"{span} in {source.name}", total) for span, total in _spans(source.totals))
    for span, total in (*source.stated.items(), *_spans(source.stated)):
        yield f"the total row of {source.name}, in {span}", total


def _spans(totals: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """The groups of columns that one measure may be spread over: neighbours, or every second or third."""
    names = list(totals)[:_MAX_SPANNED]
    for stride in range(1, _MAX_STRIDE + 1):
        for first, name in enumerate(names):
            total = totals[name]
            for last in names[first + stride :: stride]:
                total += totals[last]
                yield f"columns {name} to {last}{f' (one in {stride})' if stride > 1 else ''}", total


def _source(name: str, table: pa.Table) -> _Source:
    source = _Source(name)
    for label, column in zip(table.column_names, table.columns, strict=True):
        numbers = _numbers_in_text(column) if pa.types.is_large_string(column.type) else _numbers(column)
        if not len(numbers):
            continue
        source.totals[label] = total = math.fsum(numbers)
        # A total row counts every number once more, and so does each level of subtotals.
        if len(numbers) > 2 and any(_same(total, times * numbers[-1]) for times in range(2, _MAX_LEVELS + 1)):
            source.stated[label] = numbers[-1]
    return source


def _numbers(column: pa.Array | pa.ChunkedArray) -> Numbers:
    if not pa.types.is_integer(column.type) and not pa.types.is_floating(column.type):
        return np.empty(0)
    numbers: Numbers = column.drop_null().to_numpy(zero_copy_only=False).astype(np.float64)
    return numbers[np.isfinite(numbers)]


def _numbers_in_text(column: pa.ChunkedArray) -> Numbers:
    def read(texts: pa.ChunkedArray) -> Numbers:
        return _numbers(to_numbers(texts.combine_chunks(), Habits(Choices())).values) if len(texts) else np.empty(0)

    # In a sheet's own cells the first is the heading, which may be a year.
    texts = column.drop_null()
    texts = texts[1:] if _are_years(read(texts[:1])) else texts
    return read(texts) if len(read(texts[:_SAMPLE])) else np.empty(0)


def _are_years(numbers: Numbers) -> bool:
    """Whether all the numbers, if there are any, look like years."""
    return bool(np.all((numbers >= 1900) & (numbers <= 2100) & (numbers % 1 == 0)))


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-11, abs_tol=1e-9)
