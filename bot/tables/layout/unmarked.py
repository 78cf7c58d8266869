"""Finds the totals that only their arithmetic shows."""

from difflib import SequenceMatcher

import numpy as np
import pyarrow.compute as pc

from bot.tables.grid import TEXT
from bot.tables.layout.derived import find_wholes
from bot.tables.layout.rows import SHORT, Rows
from bot.tables.layout.subtotals import find_subtotals
from bot.tables.layout.sums import PROVEN, UNLIKELY, Figures

_POSSIBLE = 1.7
"""Below this power, a sum is taken for chance."""


def by_arithmetic(rows: Rows, rest: Figures) -> tuple[list[int], list[int]]:
    """Of the rows with no other sign, those that are sums beyond chance, and those that may be."""
    powers = rest.of_all_others()
    heads = [*rows.heads.items()]
    if len(heads) > 1:
        power = sum(rest.surprise(*head) for head in heads[:SHORT])
        powers |= dict.fromkeys(rows.heads, power - 1 if power >= UNLIKELY else 0)
    if powers.get(rows.last, 0) >= _POSSIBLE and _ends_are_namesakes(rows):
        return [0, rows.last], []
    if powers.get(rows.last, 0) >= _POSSIBLE and rows.is_unlike(rows.last):
        powers[rows.last] = PROVEN
    found = [index for index, power in powers.items() if power >= PROVEN and not rows.is_dated[index]]
    ends = [rows.last] if _ends_in_sum(rows, rest) and not rows.is_dated[rows.last] else []
    is_chance = {n: rest.is_slight(n) if n == rows.last else rest.is_commonplace(n) for n in [*found, *ends]}
    found = [index for index in is_chance if rows.is_unlike(index) or not is_chance[index]]
    for index in rows.breaks[:SHORT]:
        # A blank row bears out the sum of all above it, whatever follows.
        above, row = rest.plain[:index], rest.plain[index]
        agrees = rest.same(above.sum(axis=0), row) & (np.count_nonzero(above, axis=0) > 2) & (np.abs(row) > 20)
        found += [index] if agrees.sum() >= max(1, np.count_nonzero(row) / 2) and not rows.is_dated[index] else []
    found += find_wholes(rows.columns, rest)
    suspects = ends + rows.suspects + [index for index, power in powers.items() if power >= _POSSIBLE]
    suspects += [rows.last] if _ends_near_sum(rows, rest) or _ends_far_above(rows, rest) else []
    is_bare = not (found or rows.labelled or rows.is_dated.any()) and rows.columns[0].type == TEXT
    suspects += rest.running_totals() or rest.unlikely_together() if is_bare else []
    left = Figures(rows.values, [*np.flatnonzero(~rest.counts), *found]) if found else rest
    near = left.of_neighbours()
    # In a long table more such rows may go unseen, and to take out only some would mend nothing.
    is_sure = len(rows.body) <= SHORT and not rows.is_dated[near].any() and not all(map(left.is_commonplace, near))
    (found if is_sure else suspects).extend(near)
    return sorted({*found}), [*suspects, *find_subtotals(left)]


def sums_of_sums(rows: Rows, found: set[int]) -> set[int]:
    """The rows that may be sums once those `found` are out of the way, as a half-year is without its quarters."""
    rows.heads = {}
    return {index for own in by_arithmetic(rows, rows.figures(found)) for index in own}


def _ends_in_sum(rows: Rows, rest: Figures) -> bool:
    """A last row that is exactly the sum in several columns is a total, in whatever language its label is."""
    if not rest.counts[-1] or rest.counts.sum() < 4:
        return False
    row = rest.values[-1]
    agrees = rest.same(rest.total - row, row) & (np.count_nonzero(rest.plain, axis=0) > 2)
    return bool(agrees.sum() >= max(2, len(row) / 2) and np.abs(row[agrees]).max() > 20)


def _ends_near_sum(rows: Rows, rest: Figures) -> bool:
    """A last row that alone lacks a name is the mean, or within a tenth of the sum, as a stale total is."""
    if rest.counts.sum() < 4 or rows.is_dated[-1] or np.flatnonzero(rows.gaps * rest.counts).tolist() != [rows.last]:
        return False
    row, others = rest.values[-1], rest.plain[:-1][rest.counts[:-1]]
    is_sum = np.isclose(others.sum(axis=0), row, rtol=0.1, atol=0) & (np.count_nonzero(others, axis=0) > 2)
    is_mean = (np.abs(others.mean(axis=0) - row) <= 0.5) & (np.ptp(others, axis=0) > 20)
    return bool((is_sum[rest.leads[:1]].any() and rows.looks_like_total(rows.last)) or is_mean.any())


def _ends_far_above(rows: Rows, rest: Figures) -> bool:
    """A short list ends near the sum of its other rows, as a stale total does, although it is in no order."""
    if not (4 < rest.counts.sum() <= SHORT and rest.counts[-1]) or rows.is_dated[-1]:
        return False
    row, others = rest.values[-1], rest.plain[:-1][rest.counts[:-1]]
    is_near = np.isclose(others.sum(axis=0), row, rtol=0.11, atol=0) & (
        row > 2 * np.abs(others).max(axis=0, initial=100)
    )
    is_rising = (np.diff(others, axis=0) >= 0).all(axis=0)
    return bool(row.any() and (is_near & ~is_rising)[row != 0].all())


def _ends_are_namesakes(rows: Rows) -> bool:
    """An opening and a closing balance, in any language, share a word that the rows between them lack."""
    words = [cells for cells, column in zip(rows.body.cells.columns, rows.columns, strict=True) if column.type == TEXT]
    for cells in words:
        first, before, last = (str(cells[end].as_py() or "").casefold()[:80] for end in (0, -2, -1))
        start, _, size = SequenceMatcher(None, first, last).find_longest_match()
        if (
            size > 3
            # A total may be named for the span of its rows, as "March to May" and "2021-23" are.
            and not (first in last and before[:3] in last)
            and any(map(str.isalpha, first[start : start + size]))
            and pc.sum(pc.match_substring(cells, first[start : start + size], ignore_case=True)).as_py() == 2
        ):
            return True
    return False
