"""Finds the rows that close a table with its statistics, or with a total for each group.

They are tested against running figures, so a table that comes in pieces is judged as a whole one is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import TEXT, Grid
from bot.tables.layout.labels import TOTAL_LABEL
from bot.tables.layout.sums import PROVEN, Values, as_floats, digits_of, has_days, is_numeric, is_same

_LABELS = {
    "mean": "average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|media|平均",
    "max": "max|maximum|highest",
    "min": "min|minimum|lowest",
    "median": "median",
    "count": "count|n",
    "range": "range",
    "deviation": r"sd|std|st(?:d|andard)?\.? ?dev(?:iation)?",
    "variance": "var|variance",
}
_GRADE = re.compile(r"(?:very )?(?:excellent|outstanding|great|good|fair|poor|bad|terrible)|(?:above|below) average")
MOST_STATISTICS = 12
MOST_GROUPS, SHORT = 300, 2000
_KEYS = _MEASURES = 6

Columns = Sequence[pa.ChunkedArray]


class Above:
    """The count, sum and range of each column of numbers, over the rows so far."""

    def __init__(self) -> None:
        self._usual: dict[int, float] = {}
        """The largest of each column's first figures, unless they keep rising as ids do."""
        self.moments: dict[int, list[tuple[float, ...]]] = defaultdict(list)
        """For each piece: the count, the sum, the sum of squares, the least, the greatest and the sum of the gains."""
        self.groups: dict[tuple[int, int], dict[str, Values]] = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
        """By the places of a column of names and one of numbers, each name's sum and how many figures made it."""

    def add(self, columns: Columns) -> None:
        for place, column in enumerate(columns):
            if is_numeric(column) and column.null_count < len(column):
                known = (column if pa.types.is_integer(column.type) else as_floats(column)).drop_null().to_numpy()
                first = np.abs(known[:SHORT])
                self._usual.setdefault(place, np.inf if (np.diff(first) > 0).all() else first.max())
                with np.errstate(all="ignore"):
                    squares = np.einsum("i,i", known, known, dtype=float)
                total, least = known.sum(dtype=float), known.min()
                gains = np.maximum(known, 0).sum(dtype=float) if least < 0 else total
                self.moments[place].append((len(known), total, squares, least, known.max(), gains))

    def is_dwarfed_by(self, columns: Columns) -> bool:
        """A quick look at a long table's last two rows. The total of a group is far larger than the first rows."""
        ends = (
            (as_floats(columns[n][-2:]).to_numpy(), usual) for n, usual in self._usual.items() if is_numeric(columns[n])
        )
        return any((np.abs(end) > 2 * usual).all() for end, usual in ends)

    def add_groups(self, columns: Columns) -> None:
        measures = [place for place, column in enumerate(columns) if is_numeric(column)][-_MEASURES:]
        for key in [place for place, column in enumerate(columns) if column.type == TEXT][:_KEYS]:
            coded = columns[key].combine_chunks().dictionary_encode(null_encoding="encode")
            for place in measures if len(coded.dictionary) <= min(2 * MOST_GROUPS, len(coded) * 3 / 4) else ():
                numbers, codes = as_floats(columns[place]).fill_null(0).to_numpy(), coded.indices.to_numpy()
                sums = np.column_stack([np.bincount(codes, numbers), np.bincount(codes, numbers != 0)])
                for name, own in zip(coded.dictionary.to_pylist(), sums, strict=True):
                    self.groups[key, place][name] += own

    def statistics(self, place: int, more: Values) -> dict[str, float]:
        """Of the rows so far and some more. Empty if those are too few."""
        more = more[~np.isnan(more)]
        own = [(len(more), more.sum(), more @ more, more.min(), more.max(), more[more > 0].sum())] if len(more) else []
        parts = np.array([*self.moments.get(place, ()), *own]).reshape(-1, 6)
        count, total, squares = parts[:, :3].sum(axis=0)
        if count < 2:
            return {}
        low, high, variance = parts[:, 3].min(), parts[:, 4].max(), max(0, squares - total**2 / count) / (count - 1)
        spread = {"range": high - low, "variance": variance, "deviation": variance**0.5}
        if low < 0 < high < (gains := parts[:, 5].sum()) and gains - total > -low:
            spread |= {"in": gains, "out": total - gains, "out, unsigned": gains - total}
        return {"sum": total, "mean": total / count, "min": low, "max": high, "count": count} | spread


def find_statistics(columns: Columns, body: Grid, above: Above, *, is_told: bool) -> tuple[list[int], list[Notice]]:
    """Their places and a notice. `above` holds the earlier pieces, and is given all but this one's last rows."""
    start, is_whole = max(0, len(body) - MOST_STATISTICS), not above.moments
    labels = [next(filter(None, row), "").casefold() for row in body.rows(start, len(body))]
    named = [
        next((how for how, words in _LABELS.items() if re.fullmatch(rf"(?:{words})\.?:?", one)), "") for one in labels
    ]
    is_dated = any(has_days(one) and one[-1].is_valid for one in columns if len(one))
    # A table that ends in a dated record has no statistics, so only its usual figures are of use.
    above.add([column[: min(start, SHORT) if is_dated and not any(named) else start] for column in columns])
    places = [place for place, column in enumerate(columns) if is_numeric(column) and column.null_count < len(column)]
    if not places or len(body) < 3:
        return [], []
    tail = np.column_stack([as_floats(columns[place][start:]).to_numpy() for place in places])
    if len({*labels}) == len(labels) and any(map(_GRADE.fullmatch, labels)) and not np.nansum(tail % 1):
        # Among the counts of ratings, Average is one of them.
        named = ["" if label == "average" else how for how, label in zip(named, labels, strict=True)]
    is_total = [bool(re.fullmatch(TOTAL_LABEL, label)) for label in labels]

    def known_above(end: int) -> list[dict[str, float]]:
        return [above.statistics(place, tail[:end, order]) for order, place in enumerate(places)]

    def held(end: int) -> Iterator[set[str]]:
        """For each row from `end` on, the statistics of the rows above `end` that it states."""
        known = known_above(end)
        for own, place in zip(known, places, strict=True) if "median" in named and is_whole else ():
            own["median"] = pc.quantile(as_floats(columns[place][: start + end]))[0].as_py() or 0
        return (_stated(row, known, is_named=bool(name)) for row, name in zip(tail[end:], named[end:], strict=True))

    least = max(0, 2 - start)
    end = next((n for n in range(len(tail), least, -1) if not (named[n - 1] or is_total[n - 1])), least)
    closing = {n: named[n] for n in range(end, len(tail)) if named[n]}
    # A label is believed if at least half of them are what they say.
    is_believed = closing and (
        is_told or sum(named[n] in own for n, own in enumerate(held(end), end)) >= len(closing) / 2
    )
    if is_believed and not is_told and [labels[n] for n in closing] in (["max"], ["min"]):
        # It is a person's name too, and any row may have the largest figure.
        return [], [Notice(NoticeKind.STATISTIC_KEPT, rows=body.numbers[start:][[*closing]].tolist())]
    if not is_believed:
        is_apart = end < len(tail) and body.numbers[start + end] - body.numbers[start + end - 1] > 1
        is_likely = len(closing) > 1 or is_apart or (not is_whole and "median" in closing.values())
        if {*closing.values()} & {"mean", "median", "deviation"} and is_likely:
            return [], [Notice(NoticeKind.STATISTIC_KEPT, rows=body.numbers[start:][[*closing]].tolist())]
        closing = {}
        for end in range(max(least + 1, len(tail) - 6), len(tail)) if not is_dated else ():
            if all(held(end)) and _is_meant(tail, end, stated := [*held(end)], known_above(end)):
                closing = {n: min(own) for n, own in enumerate(stated, end) if "sum" not in own}
                break
        worded = [n for n, label in enumerate(labels) if re.search(rf"\b(?!media)(?:{_LABELS['mean']})\b", label)]
        for end in worded if len(worded) == 1 and not (closing or is_dated) else ():
            # As in "Class average", but not "Social media". What follows it, such as a pass mark, is seldom data.
            digits = max(digits_of(column[end], column) for column in np.nan_to_num(tail).T)
            is_mean, is_last = "mean" in next(held(end)), end == len(tail) - 1
            # It may be weighted, or leave some rows out.
            is_extreme = (tail[end] <= tail[:end]).all(axis=0) | (tail[end] >= tail[:end]).all(axis=0)
            is_between = is_last and not is_extreme.any()
            if start + end > 3 and digits >= 1.5 and (is_mean or is_between):
                if not (is_mean and is_last) and not is_told:
                    return [], [Notice(NoticeKind.STATISTIC_KEPT, rows=[int(body.numbers[start + end])])]
                closing = dict.fromkeys(range(end, len(tail)), "mean")
    rows = [start + place for place in closing]
    kind = NoticeKind.AVERAGE if [*closing.values()] == ["mean"] else NoticeKind.STATISTICS
    return rows, [Notice(kind, rows=body.numbers[rows].tolist())] if rows else []


def _step(printed: float) -> float:
    """The unit of a figure's last decimal, to which it may have been rounded."""
    return 10.0 ** -min(4, len(repr(printed).partition(".")[2].rstrip("0")))


def _stated(row: Values, known: Sequence[dict[str, float]], *, is_named: bool) -> set[str]:
    agreeing: dict[str, int] = defaultdict(int)
    for printed, statistics in zip(row.tolist(), known, strict=True):
        slack = _step(printed) / 2 + abs(printed) * (2e-3 if is_named else 1e-9)
        for how, value in statistics.items():
            agreeing[how] += abs(value - printed) <= slack
    needed = max(1, np.sum(~np.isnan(row)) * (0.25 if is_named else 0.6))
    return {how for how, count in agreeing.items() if count >= needed}


def _is_meant(tail: Values, end: int, stated: Sequence[set[str]], statistics: Sequence[dict[str, float]]) -> bool:
    """Whether unlabelled rows are statistics: a mean needs more digits than chance gives, or decimals of its own.

    So do the two sums of what came in and what went out.
    """
    if any("in" in own for own in stated) and any(own & {"out", "out, unsigned"} for own in stated):
        sides = (own for own, known in zip(np.nan_to_num(tail).T, statistics, strict=True) if "in" in known)
        return max(digits_of(np.abs(own[end:]).max(), own) for own in sides) >= PROVEN
    means = [row for row, own in zip(tail[end:], stated, strict=True) if "mean" in own and not own & {"min", "max"}]
    if not means or len({frozenset(own) for own in stated}) < len(stated):
        return False
    # The middle of an even series, such as a row of ids, is no surprise, and neither is the mean of close values.
    digits = [
        min(digits_of(np.ptp(known), [*known, printed]), np.log10(max(1, np.ptp(known) / _step(printed))))
        for printed, column, own in zip(means[0].tolist(), tail[:end].T, statistics, strict=True)
        if len(known := column[~np.isnan(column)]) > 2 and abs(own["mean"] - printed) <= _step(printed)
    ]
    # Each further statistic counts for less among small figures, which often equal an end or a count.
    further = (len(stated) - 1) * min(1, max(digits, default=0) / 2)
    return bool(digits) and (max(digits) + sum(digits)) / 2 + further >= PROVEN + 1


def find_group_totals(columns: Columns, above: Above) -> list[int]:
    """The last rows, if each is the sum of the rows that share a name, and any grand total after them.

    `above` has the groups of the whole table, with these rows in them.
    """
    start = max(0, len(columns[0]) - MOST_GROUPS)
    for (key, place), groups in above.groups.items():
        names, figures = columns[key][start:].to_pylist(), as_floats(columns[place][start:]).fill_null(0).to_numpy()
        sums = {name: total for name, (total, count) in groups.items() if count}
        for stop in len(figures), len(figures) - 1:
            first, left, parts = stop, dict(sums), 0
            while first and (figure := figures[first - 1]):
                own = names[first - 1]
                summed = [name for name, total in left.items() if is_same(total - figure * (name == own), figure)]
                if not summed:
                    break
                parts += groups[summed[0]][1] - (summed[0] == own) > 1
                del left[summed[0]]
                first -= 1
            run = figures[first:stop]
            digits = sum(digits_of(figure, figures) - np.log10(len(sums)) / 2 for figure in run)
            is_each = parts >= max(2, 0.6 * sum(count > 1 for _, count in groups.values()))
            if is_each and first + start >= len(run) and digits >= PROVEN:
                has_grand_total = stop < len(figures) and is_same(run.sum(), figures[-1])
                return list(range(start + first, start + stop + has_grand_total))
    return []
