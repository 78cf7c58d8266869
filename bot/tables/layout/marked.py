"""Finds the totals that a label or a gap marks, each with the sum that it states."""

import re
from collections.abc import Collection

import numpy as np

from bot.tables.layout.labels import ONLY_TOTAL
from bot.tables.layout.rows import CLOSING, FEW_ROWS, MOST_SEGMENTS, SHORT, Rows
from bot.tables.layout.sums import ROUNDING, UNLIKELY, Figures, Values, closest

_MOST_MARKED, _MOST_LAYOUTS = 20_000, 6


def by_sums(rows: Rows) -> dict[int, Values]:
    """The rows whose label or layout says that they are sums, and which are, each with that sum."""
    sums = by_layout(rows)
    sums |= by_label(rows, sums) if rows.labelled else {}
    rest = rows.figures(sums)
    if heads := rest.outline():
        # A pivot table marks only its grand total, which is then the sum of the rows that head no group.
        confirmed = by_label(rows, {*sums, *heads} - {*rows.labelled})
        if any(np.allclose(one, rows.figures([*sums, *heads]).total) for one in confirmed.values()):
            return sums | confirmed | heads
    rows.heads = heads
    return sums


def by_layout(rows: Rows) -> dict[int, Values]:
    """Unlabelled rows that lack the same names, where most such rows are the sum of their neighbours."""
    layouts, counts = np.unique(rows.gaps[rows.is_ordinary & (rows.gaps > 0)], return_counts=True)
    found: dict[int, Values] = {}
    # The innermost subtotals are the most numerous, and must be out of the way of the outer ones.
    for layout in layouts[np.argsort(-counts, kind="stable")][:_MOST_LAYOUTS]:
        alike = np.flatnonzero(rows.is_ordinary & (rows.gaps == layout)).tolist()
        figures = rows.figures([*found, *alike])
        edges = sorted({*rows.labelled, *found, *alike, *rows.apart, *rows.breaks})
        sums: dict[int, Values] = {}
        for tried, index in enumerate(alike[:_MOST_MARKED]):
            if tried - len(sums) > min(CLOSING + 2 * len(sums), SHORT, len(alike) / 3):
                break
            candidates = np.vstack([figures.beside(index, edges), figures.total])
            is_exact = figures.same(candidates, figures.values[index]).any(axis=1)
            if (one := closest(figures.values[index], candidates[is_exact])) is not None:
                sums[index] = one
        if len(sums) >= 2 / 3 * len(alike) and _is_meant(rows, figures, sums):
            found |= sums
        elif len(sums) >= len(alike) / 2:
            odd = [n for n in [*sums][:SHORT] if figures.is_new(n).all() and not rows.is_dated[n]]
            rows.suspects += odd if len(sums) > 1 else [n for n in odd if figures.surprise(n, sums[n]) > 0.7]
    return found


def _is_meant(rows: Rows, figures: Figures, sums: dict[int, Values]) -> bool:
    """Whether these sums are beyond chance. A row that repeats another may be data, as may a sum of small numbers."""
    new = [n for n in [*sums][:SHORT] if (figures.same(sums[n], figures.values[n]) & figures.is_new(n)).any()]
    closes = any(index in (0, rows.last) and np.array_equal(sums[index], figures.total) for index in new)
    # A record seldom lacks several names, so each beyond the first is evidence too.
    gaps = (max(0, int(rows.gaps[index]).bit_count() - 1) / 2 for index in new)
    return closes or sum(figures.surprise(index, sums[index]) for index in new) + sum(gaps) >= UNLIKELY


def by_label(rows: Rows, others: Collection[int]) -> dict[int, Values]:
    """The labelled rows that add up their neighbours or their segment, each with that sum."""
    labelled = rows.labelled if len(rows.labelled) <= _MOST_MARKED else []
    figures = Figures(rows.values, [*labelled, *rows.apart, *others])
    edges = sorted({*labelled, *others, *rows.apart, *rows.breaks})
    due = [index for index in labelled if figures.values[index].any()]
    sums = {n: closest(figures.values[n], np.vstack([figures.beside(n, edges), figures.total])) for n in due}
    if len(left := [index for index in due if sums[index] is None]) <= MOST_SEGMENTS:
        for index in left:
            segments = np.array([figures.plain[own].sum(axis=0) for own in rows.segments(index)])
            one = closest(figures.values[index], segments) if len(segments) else None
            sums[index] = figures.near(index) if one is None else one
    found = {index: one for index, one in sums.items() if one is not None}
    is_few = len(found) == 1 and (rows.values.shape[1] == 1 or len(rows.body) > SHORT)
    is_weak = is_few and not _is_meant(rows, figures, found)
    if is_weak or len(found) < len(due) / 2:
        # The word is common here, or one number equals another: chance, unless the row also looks different.
        end = min(rows.last - 1, np.flatnonzero(rows.is_ordinary).max(initial=0))
        return {
            index: one
            for index, one in found.items()
            if index > end or rows.gaps[index] or _is_sum_of_several(rows, figures, index, one)
        }
    return found


def _is_sum_of_several(rows: Rows, figures: Figures, index: int, sums: Values) -> bool:
    is_label = any(re.fullmatch(ONLY_TOTAL, cell or "", re.IGNORECASE) for cell in rows.cells(index))
    is_sure = (is_label and len(rows.body) <= SHORT) or figures.surprise(index, sums) >= UNLIKELY
    return len(rows.labelled) <= 2 and is_sure and bool(figures.is_new(index).all())


def by_label_and_layout(rows: Rows, sums: dict[int, Values]) -> list[int]:
    """Labelled rows to which nothing adds up, but which stand among other totals, or lack names and stand at an end."""
    ordinary = np.flatnonzero(rows.is_ordinary)
    if not len(ordinary):
        return []
    is_usual = len(sums) >= len(rows.labelled) / 2
    only = rows.matching(ONLY_TOTAL) if rows.labelled[:1] == [0] else []
    found = [
        index
        for index in rows.labelled
        if index not in sums
        and (
            (rows.gaps[index] and (index > ordinary[-1] or is_usual or (index < ordinary[0] and index in only)))
            or (index > ordinary[-1] and any(one > ordinary[-1] for one in sums))
            or (index == rows.last and (rows.body.document or not rows.has_figures[-1] or _closes(rows, [*sums])))
        )
    ]
    return found[:_MOST_MARKED]


def _closes(rows: Rows, subtotals: list[int]) -> bool:
    """Whether a labelled last row is the total of rows that cancel out, are nested, or have figures withheld."""
    values = rows.values
    above, row = np.nan_to_num(np.delete(values[:-1], subtotals, axis=0)), values[-1]
    if not (has_value := np.nan_to_num(row) != 0).any():
        return bool(np.allclose(above.sum(axis=0), 0, atol=0.005))
    is_withheld = np.isnan(values[:-1, has_value]).any(axis=0).all()
    above, row = above[:, has_value], row[has_value]
    if len(above) < FEW_ROWS:
        return False
    if is_withheld and (row > above.sum(axis=0)).all():
        return True
    largest = above[above[:, 0].argmax()]
    return len(row) > 1 and bool(np.isclose(above + largest, row, rtol=ROUNDING).all(axis=1).any())
