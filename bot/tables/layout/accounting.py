"""Checks the rows that stay against the totals. However those were found, what they leave open is a doubt."""

import re
from collections.abc import Mapping

import numpy as np

from bot.tables.layout.labels import ONLY_TOTAL
from bot.tables.layout.rows import CLOSING, SHORT, STATEMENT, Rows
from bot.tables.layout.sums import Figures, Places, Values


def in_no_total(rows: Rows, rest: Figures, found: set[int], sums: Mapping[int, Values]) -> list[int]:
    """The rows before or after all those that the totals account for, as a budget over its costs is."""
    totals = [n for n in sorted(found) if rest.values[n].any()]
    # A total that names its group says nothing of the other groups.
    if not totals or any(next(rows.segments(n), None) is not None for n in {totals[0], totals[-1]}):
        return []
    stay, is_taken, is_stated = _staying(rest, found), np.zeros_like(rest.counts), np.zeros(len(rest.total), bool)
    is_plain = any(re.fullmatch(ONLY_TOTAL, cell or "", re.IGNORECASE) for cell in rows.cells(totals[0]))
    for total in {*totals[:CLOSING], *totals[-CLOSING:]}:
        above, own = stay[stay < total], sums.get(total, rest.values[total]) * (rest.values[total] != 0)
        # Under the plain total, a row or two that only lead to a difference are what it is compared with.
        is_compared = is_plain and 0 < total - totals[0] <= 3
        if len(run := _run_of(rest, own, above[::-1], stay[stay > total], *(() if is_compared else [stay]))):
            is_taken[run], is_stated[own != 0] = True, True
        elif total in sums or (not is_compared and _is_in_reach(rest, total)):
            is_taken[above if len(above) else stay] = True
    if not is_stated.any():
        return []
    first, last = np.flatnonzero(is_taken)[[0, -1]]
    left = [int(n) for n in stay[(stay < first) | (stay > last)][:STATEMENT] if rest.values[n, is_stated].any()]
    most = STATEMENT - 1 if is_plain and len(totals) == 1 else CLOSING
    return left if len(left) <= most and not rows.is_dated[left].any() else []


def kept_sums(rows: Rows, rest: Figures, found: set[int]) -> list[int]:
    """The few rows that are called totals and add up those just above them, but too weakly to be set aside."""
    kept = [n for n in rows.labelled if n not in found and not rows.is_dated[n]]
    if not 0 < len(kept) <= CLOSING:
        return []
    stay = _staying(rest, found)[::-1]
    return [n for n in kept if not rest.is_slight(n) and len(_run_of(rest, rest.values[n], stay[stay < n][:SHORT])) > 1]


def _staying(rest: Figures, found: set[int]) -> Places:
    return np.flatnonzero(rest.plain.any(axis=1) & ~np.isin(np.arange(len(rest.plain)), [*found]))


def _run_of(rest: Figures, sums: Values, *orders: Places) -> Places:
    """The rows that give most of these sums, from the start of one of the orders."""
    for order in orders:
        agreeing = rest.same(rest.plain[order].cumsum(axis=0), sums).sum(axis=1)
        if agreeing.max(initial=0) > np.count_nonzero(sums) / 2:
            return order[: agreeing.argmax() + 1]
    return np.zeros(0, dtype=np.intp)


def _is_in_reach(rest: Figures, index: int) -> bool:
    """Whether adding and taking away the rows above could give this one. A product of them is larger."""
    sizes = np.abs(rest.values[: index + 1])
    return bool((2 * sizes[-1] <= sizes.sum(axis=0))[sizes[-1] > 0].any())
