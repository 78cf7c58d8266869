"""Finds the totals that only their arithmetic shows."""

from difflib import SequenceMatcher
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from bot.tables.grid import TEXT, mask
from bot.tables.layout.derived import find_wholes
from bot.tables.layout.rows import CLOSING, NAME_COLUMNS, SHORT, Rows
from bot.tables.layout.subtotals import find_subtotals
from bot.tables.layout.sums import PROVEN, SLACK, UNLIKELY, Figures, digits_of

_POSSIBLE = 1.7
"""Below this power, a sum is taken for chance."""
_SMALL = 20
"""Figures up to this size are each other's sums all the time."""


def by_arithmetic(rows: Rows, rest: Figures) -> tuple[list[int], list[int]]:
    """Of the rows with no other sign, those that are sums beyond chance, and those that may be."""
    powers = rest.of_all_others()
    heads = [*rows.heads.items()]
    if len(heads) > 1:
        power = sum(rest.surprise(*head) for head in heads[:SHORT])
        powers |= dict.fromkeys(rows.heads, power - 1 if power >= UNLIKELY else 0)
    if powers.get(rows.last, 0) >= _POSSIBLE and _ends_are_namesakes(rows):
        return [0, rows.last], []
    found = [index for index, power in powers.items() if power >= PROVEN and not rows.is_dated[index]]
    ends = [rows.last] if _ends_in_sum(rest) and not rows.is_dated[rows.last] else []
    is_chance = {n: rest.is_slight(n) if n == rows.last else rest.is_commonplace(n) for n in [*found, *ends]}
    found = [index for index in is_chance if rows.is_unlike(index) or not is_chance[index]]
    found += find_wholes(rows.columns, rest)
    suspects = ends + rows.suspects + [index for index, power in powers.items() if power >= _POSSIBLE]
    suspects += [*_outsized(rows, rest), *_closing_pair(rest), *(() if found else _over_layers(rest))]
    if not found and rows.is_dated.all() and rows.gaps[0] & rows.gaps[-1] and _ends_are_namesakes(rows):
        # The sums of what came in and went out stand over the closing balance, and lack the same cells.
        suspects += [0, *takewhile(lambda n: rows.gaps[n] == rows.gaps[-1], range(rows.last, 0, -1))]
    is_bare = not (found or rows.labelled or rows.is_dated.any()) and rows.columns[0].type == TEXT
    suspects += rest.running_totals() or rest.unlikely_together() if is_bare else []
    left = Figures(rows.values, [*np.flatnonzero(~rest.counts), *found]) if found else rest
    near = left.of_neighbours(rows.is_dated)
    # In a long table more such rows may go unseen, and to take out only some would mend nothing.
    is_sure = len(rows.body) <= SHORT and not rows.is_dated[near].any() and not all(map(left.is_commonplace, near))
    (found if is_sure else suspects).extend(near)
    return sorted({*found}), [*suspects, *find_subtotals(left)]


def sums_of_sums(rows: Rows, found: set[int]) -> set[int]:
    """The rows that may be sums once those `found` are out of the way, as a half-year is without its quarters."""
    rows.heads = {}
    return {index for own in by_arithmetic(rows, rows.figures(found)) for index in own}


def _ends_in_sum(rest: Figures) -> bool:
    """Whether the last row is exactly the sum in several columns, and so a total whatever its label's language."""
    if not rest.counts[-1] or rest.counts.sum() < 4:
        return False
    row = rest.values[-1]
    agrees = rest.same(rest.total - row, row) & (np.count_nonzero(rest.plain, axis=0) > 2)
    return bool(agrees.sum() >= max(2, len(row) / 2) and np.abs(row[agrees]).max() > _SMALL)


def _over_layers(rest: Figures) -> list[int]:
    """A largest row that is a third or a quarter of its column, as a whole is among its regions and their parts."""
    tops = zip(rest.plain.argmax(axis=0).tolist(), rest.plain.max(axis=0), rest.plain.T, rest.total, strict=True)
    return [
        index
        for index, top, column, total in tops
        if min(abs(total - 3 * top), abs(total - 4 * top)) < SLACK < top
        and np.count_nonzero(column) > CLOSING
        and np.sum(column == top) == 1
        and digits_of(top, column) >= PROVEN
    ]


def _outsized(rows: Rows, rest: Figures) -> list[int]:
    """The rows at the edge of the table or of a section that are about as large as its sum, as a stale total is.

    One that lacks a cell which the records have may stand first, be further off, or be their mean.
    """
    if len(counted := np.flatnonzero(rest.counts)) < 4:
        return []
    # The records' names may be spread over several columns.
    lacks = np.all([mask(cells.is_null()) for cells in rows.names], axis=0)
    lacks &= lacks[counted].sum() == 1
    for own in (mask(cells.is_valid()) for cells in rows.body.cells.columns[:NAME_COLUMNS] if cells.null_count):
        lacks |= ~own & (own[counted].sum() >= 0.75 * (len(counted) - 1))
    stops = np.flatnonzero((np.diff(counted) > 1) | (np.diff(rows.body.numbers[counted]) > 1)) + 1
    ends = {0, len(counted) - 1, *(np.flatnonzero(~lacks[counted])[-1:] + 1), *stops[-SHORT:], *(stops[-SHORT:] - 1)}
    found = []
    for place in sorted(ends - {len(counted)}):
        row, is_odd = rest.values[index := int(counted[place])], lacks[index]
        if rows.is_dated[index] or not row.any() or not (is_odd or index == rows.last):
            continue
        for start in {0, stops[stops < place].max(initial=0) * is_odd}:
            if len(parts := rest.values[counted[start:place] if place else counted[1:]]) < 4 - is_odd:
                continue
            is_near = np.abs(parts.sum(axis=0) - row) <= (0.3 if is_odd else 0.15) * np.abs(row)
            is_near |= is_odd and not any(rows.cells(index))
            largest = np.abs(parts).max(axis=0, initial=_SMALL if is_odd else 100)
            is_near &= np.abs(row) > (1 if is_odd else 1.5) * largest
            # The last of a rising series is often as large as all before it.
            is_near &= is_odd | (np.diff(parts, axis=0) < 0).any(axis=0)
            is_mean = (np.abs(parts.mean(axis=0) - row) <= 0.5) & (np.ptp(parts, axis=0) > _SMALL)
            is_nameless = place > 0 and np.flatnonzero(rows.gaps[counted]).tolist() == [place] == [len(counted) - 1]
            if is_near.sum() >= np.count_nonzero(row) * (0.5 if is_odd else 0.6) or (is_nameless and is_mean.any()):
                found.append(index)
    return found


def _ends_are_namesakes(rows: Rows) -> bool:
    """Whether the first and last rows share a word that the rest lack, as opening and closing balances do."""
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


def _closing_pair(rest: Figures) -> list[int]:
    """The last two rows, if together they add up the others, as a statement's debits and credits do."""
    if len(counted := np.flatnonzero(rest.counts)) < 5:
        return []
    pair = rest.values[counted[-2:]]
    for column in np.flatnonzero(rest.same(rest.total - pair.sum(axis=0), pair.sum(axis=0)) & pair.all(axis=0)):
        if digits_of(pair[:, column].sum(), rest.plain[counted[:SHORT], column]) >= PROVEN:
            return [*counted[-2:].tolist()]
    return []
