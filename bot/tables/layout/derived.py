"""Finds the rows that are worked out from others but are no plain sums: profits, balances, and a whole among parts."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT, Mask, mask
from bot.tables.layout.sums import PROVEN, ROUNDING, Figures, Places, Values, digits_of, is_same

_EARLIER, _SHORT, _KEYS, _SAMPLE = 30, 30, 5, 5000
_LEAST, _MANY = 20, 10
"""Smaller figures are each other's differences all the time."""


def find_results(
    figures: Figures, totals: Collection[int], marked: Collection[int], is_dated: Mask, breaks: Sequence[int]
) -> tuple[list[int], list[int]]:
    """The rows that are one figure less others, as a profit is. Gives the proven ones, then the unsure ones.

    `marked` have a label that says so, and need only the arithmetic.
    """
    found: list[int] = []
    unsure: list[int] = []
    earlier: list[int] = []
    run: list[int] = []
    closes, last_marked = False, max(marked, default=0)
    values, is_short, stops = figures.values, len(figures.values) <= _SHORT, set(breaks)
    for index in np.flatnonzero(values.any(axis=1)).tolist() if totals or marked or is_short else ():
        if index in totals:
            # Under a total that opens its group, the last row is always that total less the others.
            above = values[run[::-1]].cumsum(axis=0)
            closes = bool(figures.same(above, values[index]).any()) if run else closes
            earlier, run = [*earlier[-_EARLIER:], index], []
            continue
        follows, is_marked = closes and len(run) < 2, index in marked and np.abs(values[index]).max() >= _LEAST
        # England less its other regions is the last region, so the first result needs some sign of being one.
        may_be = closes or (not earlier and (index < last_marked or index in stops or index - 1 in stops))
        is_item = earlier and _is_item(figures, index, earlier[-1], totals)
        if is_marked or (not (is_dated[index] or is_item) and (follows or (is_short and len(run) > 1 and may_be))):
            opening = max((n for n, row in enumerate(run) if row in stops or row - 1 in stops), default=0)
            sums = _results(values[earlier], values[run], opening, is_marked=is_marked)
            sums = np.vstack([sums, values[found[-1:] if follows else []]])
            agreeing = sums[figures.same(sums, values[index]).sum(axis=1) >= np.count_nonzero(values[index]) / 3]
            digits = max((figures.surprise(index, one, may_repeat=is_marked or follows) for one in agreeing), default=0)
            chances = np.log10(max(1, len(sums)) * (len(totals) if follows else 10 * len(values)) + 1)
            if len(agreeing) and (is_marked or digits - chances >= 1.3):
                found.append(index)
                earlier, run, closes = [*earlier, index], [], True
                continue
            if follows and digits >= 1.5 + len(earlier) / _EARLIER:
                unsure.append(index)
        if figures.counts[index]:
            run.append(index)
    return found, unsure


def _is_item(figures: Figures, index: int, earlier: int, totals: Collection[int]) -> bool:
    """Whether the row is an item such as equity: the next adds it to the `earlier` total, or repeats that total."""
    before, following = figures.values[earlier], figures.values[index + 1 : index + 2]
    sums = [before, before + figures.values[index]] if index + 1 in totals else [before]
    return any(figures.same(following, one).any() for one in sums)


def _results(earlier: Values, run: Values, opening: int, *, is_marked: bool) -> Values:
    """What a row may be, after these totals and the `run` of rows since. Its section starts at `opening` in that."""
    sums = [np.empty((0, run.shape[1]))]
    if len(earlier):
        last, others = earlier[-1], earlier[:-1]
        sums += [others - last, others + last, last - others] if len(run) < 2 or is_marked else []
        sums += [last - run.sum(axis=0), last + run.sum(axis=0)] if len(run) else []
        sums += [last, -last] if is_marked and not len(run) else []
    for rows in (run, run[opening:]) if opening else (run,):
        if len(rows) > 1:
            # What comes in stands above what goes out, whose figures may have a minus already.
            less = 2 * rows.cumsum(axis=0) - rows.sum(axis=0)
            sums += [less, -less] if is_marked else [less[0]]
    return np.vstack(sums)


def find_balances(figures: Figures, labelled: Sequence[int]) -> list[int]:
    """The labelled balances that follow from the one before and the amounts between, or lead to one."""
    found: set[int] = set()
    for before, index in zip([-1, *labelled], labelled, strict=False):
        own = figures.values[index]
        opening = figures.values[before] if before >= 0 else np.zeros(1)
        if _leads_to(opening, figures.plain[before + 1 : index].sum(axis=0), own):
            found |= {index, before} - {-1}
        for column in np.flatnonzero(own) if index + 1 < len(figures.values) and figures.counts[index + 1] else ():
            # A running balance goes on from it.
            following = figures.values[index + 1]
            if _leads_to(own[[column]], np.delete(following, column), following[[column]]):
                found.add(index)
    return sorted(found)


def find_carried(values: Values, numbers: Places) -> tuple[list[int], list[int]]:
    """The rows with the same figures on both sides of a page's end: those that add up all above them, and the rest."""
    if not len(starts := np.flatnonzero(np.diff(numbers) > 1)[:_SAMPLE] + 1):
        return [], []
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    places = np.unique(np.searchsorted(rows, starts))
    proven: list[int] = []
    others: list[int] = []
    for place in places[(places > 1) & (places < len(rows))].tolist():
        pair = rows[place - 1 : place + 1].tolist()
        carried, brought = np.nan_to_num(values[pair])
        if carried.any() and np.array_equal(carried, brought):
            above = np.nan_to_num(np.delete(values[: pair[0]], proven[: np.searchsorted(proven, pair[0])], axis=0))
            sums = zip(above.T, carried, strict=True)
            is_sum = any(np.count_nonzero(own) > 1 and end and is_same(own.sum(), end) for own, end in sums)
            (proven if is_sum else others).extend(pair)
    return proven, others


def find_beside(figures: Figures) -> list[int]:
    """The rows that lack the items' figure, and have the sum of the items under or over them in another column."""
    for items in figures.plain.T[figures.leads] if len(figures.values) <= _SAMPLE else ():
        rows = np.flatnonzero(figures.values.any(axis=1) & (items == 0))
        sums = np.diff(items.cumsum()[rows], prepend=0, append=items.sum())[:, None]
        for own in (sums[1:], sums[:-1]) if 1 < len(rows) < np.count_nonzero(items) else ():
            agrees = figures.same(own, figures.plain[rows]) & (np.abs(own) > _LEAST)
            if agrees.sum(axis=0).max() >= max(2, len(rows) / 2):
                is_whole = figures.same(items.sum(), figures.values[rows]) & agrees.any(axis=0)
                return [*rows[(agrees | is_whole).any(axis=1)].tolist()]
    return []


def _leads_to(opening: Values, amounts: Values, closing: Values) -> bool:
    """Whether the amounts take one balance to the next. Money in and out may have a column each."""
    amounts = amounts[amounts != 0][:_EARLIER]
    moves = [*amounts, *-amounts, *(one - other for one, other in permutations(amounts, 2))] or [0]
    starts = opening[opening != 0] if opening.any() else [0]
    return any(is_same(abs(start + move), abs(end)) for start in starts for move in moves for end in closing if end)


def find_wholes(columns: Sequence[pa.ChunkedArray], figures: Figures) -> list[int]:
    """The rows of one name, such as World, that each add up the other rows of their year or other group."""
    keys = [columns[place] for place in keys_of(columns)]
    if len(keys) < 2 or (size := len(figures.values)) < 6:
        return []
    is_likely = size <= _SAMPLE or any(has_half_of_group(keys, figures.plain[:, n]) for n in figures.leads)
    if not (is_likely or find_wholes([key[:_SAMPLE] for key in keys], Figures(figures.plain[:_SAMPLE]))):
        return []
    coded = [key.combine_chunks().dictionary_encode(null_encoding="encode") for key in keys]
    codes = [one.indices.to_numpy() for one in coded]
    names = [own for own, key in zip(codes, keys, strict=True) if key.type == TEXT]
    groups = [own for own, one in zip(codes, coded, strict=True) if 1 < len(one.dictionary) <= size / 3]
    if any(_has_half(name, numbers) for name in names for numbers in figures.plain[:, figures.leads].T):
        # It may add up the rows of its year and its product, or of some other such set.
        sets = [*combinations(groups, 2), *combinations(groups, 3)]
        groups += [np.unique(np.column_stack(own), axis=0, return_inverse=True)[1].ravel() for own in sets]
    return next(_wholes(groups, names, figures), [])


def _has_half(names: np.ndarray, numbers: Values) -> bool:
    sums = np.bincount(names, numbers)
    return len(sums) > 2 and bool(np.isclose(2 * sums, sums.sum(), rtol=ROUNDING / 10, atol=0).any())


def keys_of(columns: Sequence[pa.ChunkedArray]) -> list[int]:
    """The places of the columns that may name a row or its group."""
    return [place for place, column in enumerate(columns) if not pa.types.is_floating(column.type)][:_KEYS]


def has_half_of_group(keys: Sequence[pa.ChunkedArray], figures: Values) -> bool:
    """A quick look: whether a column's largest figure is half of the rows that share one of its keys.

    Or else those rows are half of the column.
    """
    row, ends = int(figures.argmax()), (figures[:_SAMPLE], figures[-_SAMPLE:])
    # A sum stands out from the usual figures, at one end of the table at least.
    if figures[row] <= max(_LEAST, 1.05 * min(np.sort(end)[len(end) * 99 // 100] for end in ends)):
        return False
    is_rising = figures.min() >= 0
    for key in keys:
        # Where nothing is negative, a group's first rows may show that its sum is too large.
        start = figures[: 10 * _SAMPLE][mask(pc.equal(key[: 10 * _SAMPLE], key[row]))]
        if is_rising and 3 * figures[row] < start.sum() < figures[: 10 * _SAMPLE].sum() / 3:
            continue
        group = start if len(figures) <= 10 * _SAMPLE else figures[mask(pc.equal(key, key[row]))]
        halves = [2 * figures[row], figures.sum() / 2][: 1 + (len(group) < len(figures) / 2.5)]
        if len(group) > 2 and np.isclose(group.sum(), halves, rtol=ROUNDING / 20, atol=0).any():
            return True
    return False


def _wholes(groups: Sequence[np.ndarray], names: Sequence[np.ndarray], figures: Figures) -> Iterator[list[int]]:
    for group in groups:
        for numbers in figures.plain[:, figures.leads].T:
            sums, parts = np.bincount(group, numbers)[group], np.bincount(group, numbers != 0)[group]
            is_half = (np.abs(sums - 2 * numbers) <= ROUNDING / 10 * np.abs(numbers)) & (parts > 2) & (numbers != 0)
            for name in names if is_half.sum() > 1 else ():
                is_own = name == np.bincount(name[is_half]).argmax()
                is_named = is_own & figures.counts
                proven = numbers[is_named & is_half]
                digits = sum(min(3, digits_of(one, numbers[:_SAMPLE])) for one in proven[:_EARLIER])
                # Its other rows may be rates, so a share of them will do where each is the sum of many.
                share = 0.2 if digits >= 3 * PROVEN and parts[is_own & is_half].min() > _MANY else 0.9
                if len(proven) >= max(2, share * np.count_nonzero(numbers[is_named])) and digits >= PROVEN + 1:
                    yield np.flatnonzero(is_named | (is_own & figures.values.any(axis=1))).tolist()
