"""Finds the rows after a table's records, such as the taxes and payments that close a bill."""

from collections.abc import Collection
from itertools import takewhile

import numpy as np

from bot.tables.grid import mask
from bot.tables.layout.labels import CHARGE_LABEL
from bot.tables.layout.rows import CLOSING, FEW_ROWS, NAME_COLUMNS, SHORT, STATEMENT, Rows
from bot.tables.layout.sums import Figures, Places, is_numeric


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
    is_apart = is_whole and total in found and not rows.is_dated[below].any()
    return range(0), below.tolist() if is_apart and (rows.gaps[below[0]] or is_charge[below].all()) else []


def unlike_records(rows: Rows, rest: Figures, found: set[int], *, is_summed: bool) -> list[int]:
    """The few rows at either end that lack the records' date or half of their cells, as a budget or a rate does.

    In a list of names and figures, only its one blank row can show them. `is_summed` says that a total has the rows.
    """
    # A first column of numbers holds years or serials.
    has_amount = np.asarray(rest.values[:, int(is_numeric(rows.columns[0])) :].any(axis=1))
    has_amount[[*found]] = False
    stay = np.flatnonzero(rest.counts & has_amount)
    if len(stay) < 3:
        return []
    is_odd = np.asarray((rows.gaps & 1 > 0) & rows.is_dated.any())
    if not is_summed and rows.gaps[ends := stay[[0, -1]]].any():
        has = np.column_stack([mask(column.is_valid()) for column in rows.columns[:NAME_COLUMNS]])
        usual = has[stay].mean(axis=0) >= 0.75
        is_odd |= (rows.gaps > 0) & (2 * (~has & usual).sum(axis=1) >= max(3, usual.sum()))
        is_odd[[n for n in ends if rest.is_slight(n) and not rows.is_dated.any()]] = False
    blanks = {*np.searchsorted(rows.body.numbers[stay], rows.body.after_blanks).tolist()} - {0, len(stay)}
    if not is_summed and len(blanks) == 1 and rows.has_figures[0]:
        fewer, widths = min(np.split(stay, [*blanks]), key=len), rows.body.widths()
        is_odd[fewer] |= len(rows.columns) == 2 or (widths[fewer] < np.quantile(np.delete(widths, fewer), 0.25)).all()
    is_odd &= ~rows.is_dated
    runs = [[*takewhile(is_odd.__getitem__, own[: FEW_ROWS + 1].tolist())] for own in (stay, stay[::-1])]
    odd = [n for run in runs if len(run) <= FEW_ROWS and 2 * len(run) < len(stay) for n in run]
    # Where the records between lack cells too, a gap says nothing.
    between = np.setdiff1d(stay, odd)
    is_ragged = not blanks and np.count_nonzero(rows.gaps[between]) > len(between) / 10
    return [] if is_ragged else [n for n in odd if not _goes_on(rows, n)]


def _goes_on(rows: Rows, index: int) -> bool:
    """Whether the row is a further line of the record above, whose name it repeats."""
    return bool(index and rows.cells(index)[0] and rows.cells(index)[0] == rows.cells(index - 1)[0])
