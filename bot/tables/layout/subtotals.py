"""Finds the subtotals that nothing marks, in one column of any length.

A sum is larger than its parts, so the search starts at the largest figures and goes on from group to group.
"""

from collections.abc import Iterator

import numpy as np

from bot.tables.layout.sums import PROVEN, Figures, Values, digits_of

_LARGEST, _NEAR, _DEEPEST, _ROUNDS, _WEIGHED, _SAMPLE = 8, 100, 3, 8, 30, 2000
_EXACT = 1e-11


def find_subtotals(figures: Figures) -> list[int]:
    return max((subtotals_in(figures.plain[:, column]) for column in figures.leads), key=len, default=[])


def subtotals_in(column: Values) -> list[int]:
    """The places of the figures that add up the ones just above or below them, beyond chance."""
    found: list[int] = []
    stays = column != 0
    # A round takes out one run of groups, which may bare the next, or another level.
    for _ in range(_ROUNDS):
        if not len(own := _sums(column if stays.all() else column[stays])):
            break
        found += np.flatnonzero(stays)[own].tolist()
        stays[found] = False
    return sorted(found)


def _parts_under(figures: Values, depth: int = 1) -> Values:
    """The figures after the first that add up to it `depth` times, or none."""
    reach, wanted = _NEAR, depth * figures[0]
    while True:
        running = figures[1 : reach + 1].cumsum()
        if len(ends := np.flatnonzero(np.abs(running - wanted) <= _EXACT * abs(wanted))):
            return figures[1 : ends[0] + 2]
        if reach + 1 >= len(figures) or np.abs(running).max() > 3 * abs(wanted):
            return figures[:0]
        reach *= 10


def _power(parts: Values, column: Values) -> float:
    """How seldom chance would give a figure that is their sum, as a power of ten."""
    if len(parts) < 2:
        return 0
    digits = digits_of(float(np.median(np.abs(parts[:_SAMPLE]))), parts[:_SAMPLE])
    # The figures of a column with only a few values meet often, and a sum that goes up and down has many tries.
    if (distinct := len(np.unique(column[:_SAMPLE]))) < len(column[:_SAMPLE]) / 2:
        digits = min(digits, np.log10(distinct))
    return float(max(0, digits - np.log10(np.abs(parts).sum() / abs(parts.sum()))))


def _sums(figures: Values) -> np.ndarray:
    last = len(figures) - 1
    # To put every figure in order would take far longer.
    least = np.sort(np.abs(figures[:: max(1, last // _SAMPLE)]))[-_LARGEST:].min(initial=np.inf)
    large = np.flatnonzero((figures >= least) | (figures <= -least))
    large = large[np.argsort(-np.abs(figures[large]), kind="stable")[:_LARGEST]]
    for rank, place in enumerate(large.tolist(), 1):
        for own, head in (figures, place), (figures[::-1], last - place):
            for depth in range(1, _DEEPEST + 1):
                # Under a sum of sums stands the first of those.
                if depth > 1 and (head + depth > last or len(_parts_under(own[head + depth - 1 :])) < 2):
                    break
                if len(_parts_under(own[head:], depth)) < 2 * depth:
                    continue
                groups = [*_groups(own, head, depth, abs(figures[large[0]]))]
                power = sum(max(0, _power(parts, figures) - 0.3) for _, parts in groups[:_WEIGHED])
                if power - np.log10(rank) >= PROVEN + 0.4 * (len(groups) < 2):
                    heads = np.array([head for head, _ in groups])
                    return heads if own is figures else last - heads
    return large[:0]


def _groups(figures: Values, first: int, depth: int, largest: float) -> Iterator[tuple[int, Values]]:
    """The place and the parts of the sum at `first`, and of those that follow and precede it without a break."""
    head = first
    while head < len(figures) and len(parts := _parts_under(figures[head:], depth)):
        yield head, parts
        head += len(parts) + 1
    stop, reach = first, _NEAR
    while stop:
        above = figures[max(0, stop - reach) : stop][::-1]
        if len(heads := np.flatnonzero(np.abs(above.cumsum() - (depth + 1) * above) <= _EXACT * np.abs(above))):
            head = stop - 1 - int(heads[0])
            yield head, figures[head + 1 : stop]
            stop, reach = head, _NEAR
        elif reach >= stop or abs(above.sum()) > 3 * (depth + 1) * largest:
            return
        else:
            reach *= 10
