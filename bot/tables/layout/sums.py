"""The arithmetic of totals: which rows of numbers are made of other rows. It knows no label."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations, product
from math import factorial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bot.tables.grid import Mask, is_dated

Values = NDArray[np.float64]
Places = NDArray[np.intp]

ROUNDING = 0.002
"""Published totals are often rounded apart from their parts."""
SLACK = 0.021
"""A sum of money may be off by a cent or two."""
UNLIKELY = 2
"""A match counts when chance would give it once in ten to this power."""
PROVEN = 3
"""At this power, the arithmetic needs no label."""
_AROUND, _FEW_STEPS, _MANY = 3, 20, 500
_NESTED, _NEAR, _DEEPEST, _LEADS, _SAMPLE, _MOST_MATCHES = 30, 100, 3, 3, 2000, 2000


def is_numeric(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_duration(kind))


def has_days(column: pa.ChunkedArray) -> bool:
    return is_dated(column.type)


def is_serial(column: pa.ChunkedArray) -> bool:
    """Whether a long column ends by counting its rows, as ids do."""
    return len(column) > _MANY and bool((np.diff(known_floats(column[-_SAMPLE:])) == 1).all())


def as_floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return (column.cast(pa.int64()) if pa.types.is_duration(column.type) else column).cast(pa.float64(), safe=False)


def known_floats(column: pa.ChunkedArray) -> Values:
    """The column as floats, with zero for what is missing or endless."""
    figures = np.asarray(as_floats(column).to_numpy(zero_copy_only=False))
    return figures if np.isfinite(figures).all() else np.nan_to_num(figures, posinf=0, neginf=0)


def numbers_of(columns: Sequence[pa.ChunkedArray]) -> tuple[list[int], Values]:
    """The places of the columns that hold numbers, and those numbers, with NaN for a missing one."""
    places = [place for place, column in enumerate(columns) if is_numeric(column) and column.null_count < len(column)]
    arrays = [as_floats(columns[place]).to_numpy(zero_copy_only=False) for place in places]
    return places, np.column_stack(arrays) if arrays else np.empty((0, 0))


def is_same(total: float, printed: float) -> bool:
    """Whether the total is the printed figure, but for a cent or two."""
    return bool(abs(total - printed) <= min(SLACK, 1e-4 * abs(printed)) + 1e-11 * abs(printed))


def digits_of(figure: float, among: Sequence[float] | Values) -> float:
    """How many digits a figure has in the steps that these take: 30 has less than one among 10, 20 and 30."""
    return float(np.log10(max(1, abs(figure) / _grain_of(np.abs(np.asarray(among))))))


def unit_of(sizes: Values) -> float:
    wholes = np.round(np.minimum(np.nan_to_num(sizes), 1e14) * 1e4).astype(np.int64)
    return float(max(1, np.gcd.reduce(wholes, initial=0)) / 1e4)


def _grain_of(sizes: Values) -> float:
    """As `unit_of`, but prices that stop just short of round ones, as 9.99 and 499 do, count as those."""
    step = 0.5 if (unit := unit_of(sizes)) < 0.1 else 50
    raised = np.round(sizes[sizes > 0] + unit, 4)
    prices = raised[raised % step == 0]
    return unit_of(prices) if unit <= 1 and len(prices) > max(1, len(raised) / 2) else unit


class Figures:
    """A table's numbers, of which the rows in `apart` are in no sum."""

    def __init__(self, values: Values, apart: Collection[int] = ()) -> None:
        self.values: Values = np.nan_to_num(values, posinf=0, neginf=0)
        self.counts: Mask = np.asarray(~np.isnan(values).all(axis=1))
        self.counts[list(apart)] = False
        self._rows = np.flatnonzero(self.counts)
        self.plain: Values = self.values * self.counts[:, None]
        self._running = np.vstack([np.zeros(values.shape[1]), self.plain.cumsum(axis=0)])
        self._counted = np.concatenate([[0], self.counts.cumsum()])

    @property
    def total(self) -> Values:
        return np.asarray(self._running[-1])

    def beside(self, index: int, edges: Sequence[int]) -> Values:
        """The sums of the rows from this one up to each of the last few `edges`, and down to the next."""
        order = int(np.searchsorted(edges, index))
        ends = np.array([*edges[max(0, order - _NESTED) : order][::-1], 0, *edges[order:][:_NESTED], len(self.values)])
        ends = ends[self._counted[ends] != self._counted[index]]
        return np.asarray(np.sign(index - ends)[:, None] * (self._running[index] - self._running[ends]))

    def near(self, index: int) -> Values | None:
        """The sum of rows just above this one that it equals too closely for chance, wherever they start."""
        sums = self._running[index] - self._running[max(0, index - _NEAR) : index]
        sums = sums[self.same(sums, self.values[index]).any(axis=1)]
        return next((one for one in sums if self.surprise(index, one) >= UNLIKELY), None)

    def same(self, sums: Values, row: Values) -> Mask:
        """Where the sums equal the row, but for a cent or two in a column of fractions. A zero proves nothing."""
        slack = np.where(self._units < 1, np.minimum(SLACK, 1e-4 * np.abs(row)), 0) + 1e-12 * np.abs(row)
        return np.asarray((np.abs(sums - row) <= slack) & (row != 0))

    def surprise(self, index: int, sums: Values, *, may_repeat: bool = False) -> float:
        """How many digits a row shares with a sum. Columns often follow each other, so the later ones count less."""
        row = self.values[index]
        agrees = self.same(sums, row)
        if agrees.sum() < max(1, np.count_nonzero(row) / 3):
            return 0
        digits = np.log10(np.maximum(1, np.minimum(np.abs(row) / self._grains, self._spreads)))
        agrees &= may_repeat or self.is_new(index)
        _, distinct = np.unique(np.where(agrees, row, 0), return_index=True)
        shared = (digits * agrees)[distinct]
        return float(shared.max() + shared.sum()) / 2

    def is_slight(self, index: int) -> bool:
        """Whether a row has only a few figures, all so small or round that chance may make them sums."""
        steps = np.abs(self.values[index]) / self._grains
        return bool(np.count_nonzero(steps) <= _LEADS and steps.max() <= _FEW_STEPS)

    def is_commonplace(self, index: int) -> bool:
        """Whether each of a row's figures is one that its column has more often, or as round as many others there."""
        return all(
            np.sum(sample == size) > 1
            or np.mean(sample % (size / np.arange(1, _FEW_STEPS))[:, None] == 0, axis=1).max() >= 0.5
            for size, sample in zip(np.abs(self.values[index]), self._samples, strict=True)
            if size and len(sample)
        )

    def is_new(self, index: int) -> Mask:
        """The columns in which a row does not just repeat one of the rows around it."""
        place = self._counted[index]
        around = self._rows[max(0, place - _AROUND) : place + _AROUND + 1]
        return np.asarray(~self.same(self.values[around[around != index]], self.values[index]).any(axis=0))

    def outline(self) -> dict[int, Values]:
        """If every row is in a group that starts or ends with its sum, as in a pivot: each such head, and that sum."""
        for column in self.leads:
            # A column with only a few values, such as a year, falls into groups of its own accord.
            if len(np.unique(self._samples[column])) < min(2 + len(self._rows) // 10, _NESTED):
                continue
            for order, depth in product((self._rows, self._rows[::-1]), range(_DEEPEST, 0, -1)):
                groups = _tile(self.values[order, column], depth, SLACK if self._units[column] < 1 else 0)
                # Rows that merely come in equal pairs are no groups.
                if groups and len(groups) < depth * (len(order) - len(groups)):
                    heads = {
                        int(order[head]): self.values[order[head + 1 : stop]].sum(axis=0) / level
                        for head, stop, level in groups
                    }
                    # Any two zeros make a group, so such a head's other figures must bear it out.
                    if all(
                        self.same(own, self.values[n]).any() or not self.values[n].any() for n, own in heads.items()
                    ):
                        return heads
        return {}

    def of_all_others(self) -> dict[int, float]:
        """The rows that add up the whole table, wherever they stand, each with the power of its evidence."""
        found = {}
        halves = np.isclose(2 * self.plain, self.total, rtol=ROUNDING / 2, atol=0) & (self.plain != 0)
        halves &= (parts := np.count_nonzero(self.plain, axis=0) - 1) > 1
        for index in np.flatnonzero(halves.any(axis=1))[:_NEAR].tolist():
            row = self.values[index]
            is_exact = self.same(self.total - row, row) & halves[index]
            # A sum that is rounded apart from its parts shares only its first digits with them.
            digits = np.minimum(np.log10(np.maximum(1, np.abs(row) / self._grains)), np.where(is_exact, np.inf, 1.5))
            digits = (digits * halves[index])[np.unique(row * halves[index], return_index=True)[1]]
            is_end = self._counted[index] in (0, self._counted[-1] - 1)
            if halves[index].sum() >= np.count_nonzero(row) / 3 and (is_exact.any() or np.count_nonzero(digits) > 2):
                is_one_way = (self.plain[:, halves[index]] * row[halves[index]] >= 0).all()
                many = _many(np.ones(parts[halves[index]].max())) * is_one_way
                places = 0 if is_end else np.log10(self._counted[-1]) / (2 if is_one_way else 1)
                # No total stands between its only two parts.
                places += not is_end and parts[halves[index]].max() == 2
                is_partial = halves[index].sum() < np.count_nonzero(row) / 2
                found[index] = (digits.max() + digits.sum()) / 2 + many - places - is_partial
            elif is_end and halves[index][row != 0].all() and (self.plain * row >= 0).all():
                # In one or two columns, a sum that is off by the rounding of its parts is no more than a doubt.
                is_rounded = np.abs(self.total - 2 * row) <= self._units * np.abs(parts) ** 0.5
                found[index] = UNLIKELY * bool((is_rounded & (parts > 2))[row != 0].all())
        return found

    def of_neighbours(self, is_dated: Mask) -> list[int]:
        """The rows that add up two or more rows just above or below them, too closely for chance in a table so long."""
        needed, found, is_meant = self._needed(self._counted[-1]), set(), False
        for index, sums, parts in self._runs() if needed else ():
            if index not in found and self.surprise(index, sums) >= needed and not self._is_priced(index):
                found.add(index)
                # Sizes go up as 12, 24 and 36 do, and an account's entries in and out cancel each other.
                is_multiple = np.abs(parts).sum() < 3.5 * unit_of(np.abs(parts))
                is_meant |= not is_multiple and not (is_dated[index] and parts.min() < 0 < parts.max())
        return sorted(found) if is_meant else []

    def _is_priced(self, index: int) -> bool:
        """Whether a figure is another times a nearby row's price, so that one chance sum would explain both."""
        row = self.values[index, :_NESTED]
        prices = row[~self.is_new(index)[:_NESTED] & (row != 1)]
        return bool(self.same(np.outer(prices, row).reshape(-1, 1), self.values[index]).any())

    def running_totals(self) -> list[int]:
        """In a short table, the rows that add up all the others above them: several such, or one of many parts."""
        for place in self.leads if len(self.plain) <= 2 * _NEAR else ():
            column, rows = self.plain[:, place], list[int]()
            for row in np.flatnonzero(column)[2:].tolist():
                if abs(column[row]) > _FEW_STEPS and is_same(column[:row].sum() - column[rows].sum(), column[row]):
                    rows.append(row)
            if len({*column[rows].tolist()}) > 1 + all(column[rows] % 10 == 0):
                return rows
            for row in rows[:1]:
                agreeing = self.same(self._running[row], self.values[row]).sum()
                power = digits_of(column[row], column[:row]) + _many(column[:row])
                if power >= PROVEN - 0.5 and agreeing > np.count_nonzero(self.values[row]) / 2:
                    return rows
        return []

    def unlikely_together(self) -> list[int]:
        """In a short table, rows that add up their neighbours. Chance could explain each of them, but not so many."""
        digits: dict[int, float] = {}
        for place in self.leads[:1] if len(self.plain) <= _NESTED else ():
            for rows, starts, stops in runs_in(np.round(self.plain[:, place] / self._units[place])):
                for row, start, stop in zip(rows.tolist(), starts, stops, strict=True):
                    surprise = self.surprise(row, self._running[stop] - self._running[start])
                    own = min(surprise, digits_of(self.plain[row, place], self.plain[start:stop, place]))
                    digits[row] = max(digits.get(row, 0), own - np.log10(self._counted[-1] / 2))
        found = [row for row, own in digits.items() if own > 0]
        is_unlikely = sum(map(digits.__getitem__, found)) + np.log10(factorial(len(found))) >= UNLIKELY + 0.5
        return sorted(found) if len(found) > 1 and is_unlikely else []

    def may_have_neighbours(self, columns: Sequence[pa.ChunkedArray]) -> bool:
        """A quicker look than `of_neighbours`, at the long columns of numbers that these figures are the start of."""
        if not (needed := self._needed(len(columns[0]))):
            return False
        leads = [column for column in self.leads if self._spreads[column] > 1 and not is_serial(columns[column])]
        steps = [np.round(known_floats(columns[n]) / self._units[n]) for n in leads]
        for place, column in enumerate(leads[:2]):
            for rows, starts, stops in runs_in(steps[place]):
                if len(rows) and np.log10(self._spreads[column]) >= needed:
                    return True
                for other in steps[:place] + steps[place + 1 :] if len(rows) else ():
                    running = np.concatenate([[0], other.cumsum()])
                    met = np.flatnonzero((running[stops] - running[starts] == other[rows]) & (other[rows] != 0))
                    runs = zip(rows[met], starts[met], stops[met], strict=True)
                    # Two columns often meet by chance. A digit is spared, since the spreads are the first rows'.
                    if len(met) > _NEAR or any(self._shared(columns, *run) >= needed - 1 for run in runs):
                        return True
        return False

    def _shared(self, columns: Sequence[pa.ChunkedArray], row: int, start: int, stop: int) -> float:
        """The most `surprise` that a row of the long columns can have as the sum of a run."""
        sums = np.array([known_floats(column[start:stop]).sum() for column in columns])
        agrees = self.same(sums, np.concatenate([known_floats(column[row : row + 1]) for column in columns]))
        digits = np.log10(np.maximum(1, self._spreads)) * agrees
        return float(digits.max() + digits.sum()) / 2

    def _needed(self, rows: int) -> float:
        """The surprise that picks out one of so many rows, or zero if these columns have too few digits for it."""
        needed, digits = np.log10(max(1, rows)) + UNLIKELY + 0.5, np.log10(np.maximum(1, self._spreads))
        return float(needed) if (digits.max() + digits.sum()) / 2 >= needed else 0

    def _runs(self) -> Iterator[tuple[int, Values, Values]]:
        """Rows that equal a run of their neighbours in a leading column, each with the run's sums and its figures."""
        for column in self.leads:
            for rows, starts, stops in runs_in(np.round(self.plain[:, column] / self._units[column])):
                sums = self._running[stops] - self._running[starts]
                agreeing = self.same(sums, self.values[rows]).sum(axis=1)
                for place in np.argsort(-agreeing, kind="stable")[: _MOST_MATCHES if agreeing.any() else 0]:
                    if agreeing[place] > 1 or len(self.values) < 10 * self._spreads[column]:
                        yield int(rows[place]), sums[place], self.plain[starts[place] : stops[place], column]

    @cached_property
    def leads(self) -> list[int]:
        """The fullest columns, and of those the ones whose numbers are least likely to meet by chance."""
        fullness = np.round(np.count_nonzero(self.plain, axis=0) / max(1, self._counted[-1]), 1)
        return [int(column) for column in np.lexsort((-self._spreads, -fullness))[:_LEADS] if fullness[column]]

    @cached_property
    def _samples(self) -> list[Values]:
        return [np.abs(column[column != 0][:_SAMPLE]) for column in self.values[: 10 * _SAMPLE].T]

    @cached_property
    def _units(self) -> Values:
        """The step between each column's possible values: 0.01 for money, 100 for round sums."""
        return np.array([unit_of(sample) for sample in self._samples])

    @cached_property
    def _grains(self) -> Values:
        return np.array([_grain_of(sample) for sample in self._samples])

    @cached_property
    def _spreads(self) -> Values:
        """Among how many values each column's numbers fall."""
        spreads = []
        for sample, unit in zip(self._samples, self._units, strict=True):
            distinct = len(np.unique(sample))
            spread = float(np.median(sample)) / unit if distinct else 1
            spreads.append(min(spread, distinct) if distinct < len(sample) / 2 else spread)
        # In a long table one column matches by chance, and a fixed share of it, such as its tax, then matches too.
        widest = np.argsort(spreads)[::-1][: _NESTED if len(self.values) > _NEAR else 0]
        for column, other in combinations(widest.tolist(), 2):
            own, share = self.values[:_NEAR, [column, other]].T
            ratios = (share / np.where(own, own, 1))[(own != 0) & (share != 0)]
            if len(ratios) > _NESTED and np.mean(np.abs(ratios / ratios[len(ratios) // 2] - 1) < 0.01) > 1 / 3:
                spreads[other] = 1
        return np.array(spreads, dtype=float)


def _many(parts: Values) -> float:
    """The evidence that many parts add: among like numbers their sum is seldom met. With mixed signs it is 0."""
    is_one_way = (parts >= 0).all() or (parts <= 0).all()
    return float(min(2, np.log10(factorial(min(5, int(np.count_nonzero(parts))))))) * is_one_way


def runs_in(steps: Values) -> Iterator[tuple[Places, Places, Places]]:
    """The whole numbers that add up two or more just above, then below: their places, and each run's start and stop."""
    running, filled = (np.concatenate([[0], one.cumsum()]) for one in (steps, steps != 0))
    order = np.argsort(running, kind="stable") if steps.min(initial=0) < 0 else None
    rising = running if order is None else running[order]
    for step, sign in (0, -1), (1, 1):
        # Where nothing is negative, a sum is no less than its two nearest parts.
        nearest = np.roll(steps, -sign) + np.roll(steps, -2 * sign) if order is None else -np.inf
        rows = np.flatnonzero((steps >= nearest) & (steps != 0))
        wanted = running[rows + step] + sign * steps[rows]
        far = np.minimum(np.searchsorted(rising, wanted), len(steps))
        is_met = rising[far] == wanted
        rows, far = rows[is_met], far[is_met] if order is None else order[far[is_met]]
        starts, stops = (rows + 1, far) if step else (far, rows)
        is_run = filled[stops] - filled[starts] > 1
        yield rows[is_run], starts[is_run], stops[is_run]


def closest(row: Values, candidates: Values) -> Values | None:
    """The sums that a labelled row states, if any. Some of its columns may hold averages or rates."""
    agreeing = np.sum(np.isclose(candidates, row, rtol=ROUNDING, atol=0) & (row != 0), axis=1)
    # A long figure that agrees to its last digit counts twice.
    agreeing += np.sum((candidates == row) & (np.abs(row) > 1e4), axis=1)
    if not len(candidates) or agreeing.max() < max(1, np.count_nonzero(row) / 4):
        return None
    best = candidates[agreeing == agreeing.max()]
    return np.asarray(best[np.abs(best - row).sum(axis=1).argmin()])


def _tile(column: Values, depth: int, slack: float) -> list[tuple[int, int, int]] | None:
    """Each group's head, end and depth, if groups cover the column. Under a head, its value comes once a level."""
    heads, start = [], 0
    while start < len(column):
        for reach in _NEAR, len(column):
            below = column[start + 1 : start + 1 + reach]
            allowed = min(slack, 1e-4 * abs(column[start])) + 1e-12 * abs(column[start])
            ends = np.flatnonzero(np.abs(below.cumsum() / depth - column[start]) <= allowed)
            if len(ends) and ends[-1] < reach - 1:
                break
        if not len(ends):
            return None
        # Zeros after the last part belong to the group too.
        stop = start + 2 + int(ends[0]) + int(np.sum(ends - ends[0] == np.arange(len(ends)))) - 1
        inner = _tile(column[start + 1 : stop], depth - 1, slack) if depth > 1 else []
        if inner is None:
            return None
        heads += [(start, stop, depth), *((start + 1 + a, start + 1 + b, level) for a, b, level in inner)]
        start = stop
    return heads
