"""Finds the rows that close a table with its mean, its largest value and the like."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import Grid
from bot.tables.layout.labels import TOTAL_LABEL
from bot.tables.layout.sums import Values
from bot.tables.layout.totals import numbers_of

_MEAN = "average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|media|平均"
_STATISTICS: dict[str, Callable[[Values], object]] = {
    _MEAN: np.mean,
    "max|maximum|highest": np.max,
    "min|minimum|lowest": np.min,
    "median": np.median,
    "count|n": len,
    "range": np.ptp,
    r"sd|std|st(?:d|andard)?\.? ?dev(?:iation)?": lambda values: np.std(values, ddof=1),
    "var|variance": lambda values: np.var(values, ddof=1),
}
STATISTIC_LABEL = rf"(?:{'|'.join(_STATISTICS)})\.?:?"
_MOST_ROWS = 12


def find_statistics(columns: Sequence[pa.ChunkedArray], body: Grid) -> tuple[list[int], list[Notice]]:
    """Their places and a notice, if at least half of them are what they say. A rating called Average is not."""
    closing, end = {}, len(body)
    for row in reversed(body.rows(max(2, len(body) - _MOST_ROWS), len(body))):
        label = next(filter(None, row), "").casefold()
        if named := [how for words, how in _STATISTICS.items() if re.fullmatch(rf"(?:{words})\.?:?", label)]:
            closing[end - 1] = named[0]
        elif not re.fullmatch(TOTAL_LABEL, label):
            break
        end -= 1
    if not closing or not (numbers := numbers_of(columns))[0]:
        return [], []
    values = numbers[1]
    if sum(_holds(how, values[index], values[:end]) for index, how in closing.items()) < len(closing) / 2:
        return [], []
    rows = sorted(closing)
    kind = NoticeKind.AVERAGE if [*closing.values()] == [np.mean] else NoticeKind.STATISTICS
    return rows, [Notice(kind, rows=body.numbers[rows].tolist())]


def _holds(how: Callable[[Values], object], row: Values, above: Values) -> bool:
    agreeing = 0
    for printed, column in zip(row.tolist(), above.T, strict=True):
        if len(known := column[~np.isnan(column)]) > 1 and not np.isnan(printed):
            # It may be rounded to the decimals that it shows.
            decimals = len(repr(printed).partition(".")[2].rstrip("0"))
            agreeing += bool(np.isclose(np.asarray(how(known), float), printed, rtol=0.002, atol=0.5 / 10**decimals))
    return agreeing >= max(1, np.sum(~np.isnan(row)) / 4)
