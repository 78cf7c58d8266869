"""Finds total and subtotal rows, which would be counted twice. The arithmetic decides, not the label alone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.tables.grid import Grid, mask, matches
from bot.tables.wording import rows_named

_WORDS = (
    "(?:grand |sub[- ]?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|sous-total|totale|totaal|"
    "totales|totalt|summa|suma|razem|celkem|toplam|итого|всего|[合总小總][计計]|総計|합계|총계|소계|الإجمالي|المجموع"
)
_LABEL = rf"(?:.*[ (])?(?:{_WORDS})(?:[ :)].*)?|all|overall"
_EVERY_ROW = 50_000
_MOST_LABELLED = 20_000
_LAST_ROWS = 3


@dataclass(frozen=True)
class Totals:
    places: tuple[int, ...] = ()
    notices: tuple[str, ...] = ()


def find_totals(table: pa.Table, body: Grid) -> Totals:
    numeric = [
        column for column in table.columns if pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    ]
    numeric = [column for column in numeric if column.null_count < len(column)]
    if not numeric or len(body) < 3:
        return Totals()
    last = len(body) - 1
    labelled = _labelled(body)
    if not labelled and not _may_be_total(numeric):
        return Totals()
    values = np.column_stack([column.to_numpy() for column in numeric]).astype(float)
    found = _labelled_sums(values, labelled)
    has_blanks = _has_blanks(table, body, last)
    if last not in found and (_is_bare_total(values, found, has_blanks) or (last in labelled and has_blanks)):
        found.append(last)
    notices = []
    if found:
        what = "subtotals or totals" if len(found) > 1 else "a total"
        rows = rows_named(body.numbers[sorted(found)].tolist())
        notices.append(f'I set aside {rows} as {what}, so nothing counts twice. To undo that, say "keep the totals".')
    if doubtful := [
        place
        for place in labelled
        if place not in found and (found or place == last or _has_blanks(table, body, place))
    ]:
        rows = rows_named(body.numbers[doubtful].tolist())
        notices.append(f"I kept {rows}: the label says total, but the numbers are not the sum of the rows above.")
    return Totals(tuple(found), tuple(notices))


def _labelled(body: Grid) -> list[int]:
    is_labelled = np.zeros(len(body), dtype=bool)
    is_suspect = np.ones(len(body), dtype=bool)
    if len(body) > _EVERY_ROW:
        # In a long table, only rows at the ends or with unusual gaps are worth the search.
        is_suspect[1:-_LAST_ROWS] = False
        for column in body.cells.columns:
            if 0 < column.null_count < len(body) / 4:
                is_suspect |= mask(column.is_null())
    for column in body.cells.columns[:10]:
        is_labelled[is_suspect] |= matches(column.filter(is_suspect), _LABEL)
    places: list[int] = np.flatnonzero(is_labelled).tolist()
    return places if len(places) <= min(_MOST_LABELLED, len(body) / 2) else []


def _may_be_total(numeric: list[pa.ChunkedArray]) -> bool:
    lasts = [(column, column[-1].as_py()) for column in numeric]
    return any(last and np.isclose(pc.sum(column).as_py(), 2 * last, rtol=0.002) for column, last in lasts)


def _labelled_sums(values: NDArray[np.float64], labelled: list[int]) -> list[int]:
    """The labelled rows that add up the plain rows since an earlier total, or those that follow."""
    plain = np.nan_to_num(values)
    plain[labelled] = 0
    running = np.vstack([np.zeros(values.shape[1]), plain.cumsum(axis=0)])
    edges = [0, *labelled, len(values)]
    found = []
    for order, place in enumerate(labelled, 1):
        spans = [(start, place) for start in {0, *edges[max(0, order - 30) : order]}]
        spans += [(place, edges[order + 1]), (place, len(values))]
        if any(_adds_up(values[place], running[stop] - running[start], stop - start) for start, stop in spans):
            found.append(place)
    return found


def _adds_up(row: NDArray[np.float64], sums: NDArray[np.float64], rows: int) -> bool:
    """Published totals are often rounded apart from their parts, and some columns hold averages."""
    has_value = np.nan_to_num(row) != 0
    agrees = np.isclose(row, sums, rtol=0.002) & has_value
    return rows > 1 and agrees.any() and bool(agrees.sum() >= has_value.sum() / 4)


def _is_bare_total(values: NDArray[np.float64], subtotals: list[int], has_blanks: bool) -> bool:
    """With no known label it takes more: an exact sum, and either blank names or agreement in several columns."""
    above = np.delete(values[:-1], subtotals, axis=0)
    agrees = np.isclose(values[-1], np.nansum(above, axis=0), rtol=1e-6) & (
        np.sum(np.nan_to_num(above) != 0, axis=0) > 1
    )
    agrees &= values[-1] != 0
    if has_blanks:
        return bool(agrees.any())
    return (
        len(above) > 2 and agrees.sum() >= max(2, values.shape[1] / 2) and bool(np.abs(values[-1][agrees]).max() > 20)
    )


def _has_blanks(table: pa.Table, body: Grid, place: int) -> bool:
    """Whether the row leaves empty a name or a date that nearly every other row has."""
    return any(
        not cells[place].is_valid and cells.null_count <= max(1, len(body) / 4)
        for cells, column in zip(body.cells.columns, table.columns, strict=True)
        if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) or cells is body.cells.columns[0]
    )
