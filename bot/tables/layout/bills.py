"""Finds the rows after a table's records, such as the taxes and payments that close a bill."""

from collections.abc import Collection

import numpy as np

from bot.tables.grid import mask
from bot.tables.layout.labels import CHARGE_LABEL
from bot.tables.layout.rows import CLOSING, FEW_ROWS, NAME_COLUMNS, SHORT, STATEMENT, Rows
from bot.tables.layout.sums import Figures, Places


def after_records(rows: Rows, rest: Figures, found: set[int], added: Collection[int]) -> tuple[range, list[int]]:
    """The rows that close a bill, with its taxes and payments. Else, the last few if they may be no records."""
    is_plain = not (found or any(rows.breaks)) and rows.names[0][-1].is_valid
    if is_plain or len(stay := np.setdiff1d(np.flatnonzero(rest.counts), [*found])) < 2:
        return range(0), []
    ends, totals = stay[-CLOSING - 1 :], [n for n in sorted(found) if rest.values[n].any()]
    last = [n for n in totals if ends[0] < n < ends[-1]][:SHORT]
    bare = [n for n in ends[:-1].tolist() if not rows.names[0][n].is_valid and n > stay[0] and not rest.is_slight(n)]
    agreeing = {n: rest.same(rest.plain[stay[stay < n]].sum(axis=0), rest.values[n]).sum() for n in sorted(last + bare)}
    whole = [n for n, count in agreeing.items() if count > (n in bare) * np.count_nonzero(rest.values[n]) / 2][:1]
    # Totals that open their groups have their own rows under them.
    is_closing = len(rows.body) <= STATEMENT and last and stay[0] < totals[0] and not rows.is_dated.any()
    for total in [*whole, *(last[-1:] if is_closing else ()), 0]:
        if any(answer := _after(rows, total, stay, found, added, is_whole=total in whole)):
            break
    return answer


def _after(
    rows: Rows, total: int, stay: Places, found: set[int], added: Collection[int], *, is_whole: bool
) -> tuple[range, list[int]]:
    """As `after_records`, for the rows after this total. With a `total` of 0, only their shape sets them apart."""
    # A record has the cells that nearly all the rows above have.
    has = np.column_stack([mask(column.is_valid()) for column in rows.columns[:NAME_COLUMNS]])
    records = stay[stay < total] if total else stay[: (len(stay) + 1) // 2]
    usual = has[records].mean(axis=0) >= 0.9
    lacking = (~has & usual).sum(axis=1) * ~rows.is_dated
    is_nameless = ~has[:, usual.argmax()]
    is_charge = np.isin(np.arange(len(has)), [*added, *rows.matching(CHARGE_LABEL)])
    is_charge &= not is_charge[records].all()
    is_extra = (2 * lacking >= max(1, usual.sum())) & (is_nameless | is_charge)
    below = stay[stay > (total or stay[~is_extra[stay]].max(initial=-1))]
    is_closed = any(index > stay[-1] for index in rows.labelled[-1:])
    if 0 < len(below) <= CLOSING and is_extra[below].all() and (total in found or not total or is_extra[total]):
        if is_whole or (is_closed and is_charge[below].all() and (total or is_nameless[below].all())):
            return range(total or below[0], len(has)), []
        is_odd = found or (usual.sum() > 2 and not all(map(rows.figures(()).is_slight, below)))
        return range(0), below.tolist() if is_odd else []
    if not total:
        below = stay[stay >= min(filter(None, rows.breaks), default=len(has))]
        is_odd = len(below) < min(FEW_ROWS, len(stay) / 2) and lacking[below].all() and not is_closed
        return range(0), below.tolist() if is_odd else []
    is_apart = is_whole and total in found and not rows.is_dated[below].any()
    return range(0), below.tolist() if is_apart and (rows.gaps[below[0]] or is_charge[below].all()) else []


def undated(rows: Rows, rest: Figures, found: set[int]) -> list[int]:
    """Among dated records, a few rows with no date that all stand at an edge, as a balance brought forward does."""
    bare = np.flatnonzero(rest.counts & ~rows.is_dated & (rows.gaps & 1 > 0)) if rows.is_dated.any() else ()
    if len(bare) > CLOSING + len(found) or not (stay := [int(n) for n in bare if n not in found]):
        return []
    first, last = np.flatnonzero(rows.is_dated)[[0, -1]]
    return stay if all(not first < n < last or n in rows.breaks for n in stay) and len(stay) <= FEW_ROWS else []
