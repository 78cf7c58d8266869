"""Finds total and subtotal rows, which would be counted twice. The arithmetic decides, not the label alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.tables.grid import Grid, mask, matches
from bot.tables.wording import rows_named

Values = NDArray[np.float64]

_WORDS = (
    "(?:grand |sub[- ]?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|sous-total|totale|totaal|"
    "totales|totalt|summa|suma|razem|celkem|toplam|итого|всего|합계|총계|소계|الإجمالي|المجموع"
)
TOTAL_LABEL = (
    rf"(?:{_WORDS})(?:[ :].{{0,60}})?|.{{0,40}} \(?(?:{_WORDS})[:)]?|.{{0,8}}[合总小總総][计計].{{0,4}}|all|overall"
)
_AVERAGE_LABEL = r"(?:average|avg\.?|mean|durchschnitt|mittelwert|moyenne|promedio|平均):?"
_BALANCE_LABEL = (
    r"(?:opening|closing|beginning|starting|ending) balance\b.{0,25}|balance (?:brought|carried) forward|"
    r"(?:anfangs|end|schluss)saldo|saldo (?:anterior|ini[cz]iale?|finale?)|(?:ancien|nouveau) solde|期[初末]余额"
)
_EVERY_ROW = 50_000
_MOST_LABELLED = 20_000
_NESTED = 30
_FEW_ROWS = 5
_ROUNDING = 0.002


@dataclass(frozen=True)
class Totals:
    indexes: tuple[int, ...] = ()
    notices: tuple[str, ...] = ()


def find_totals(columns: Sequence[pa.ChunkedArray], body: Grid) -> Totals:
    """`columns` are those of `body`, with their types."""
    numeric = [column for column in columns if _is_numeric(column) and column.null_count < len(column)]
    if not numeric or len(body) < 2:
        return Totals()
    labelled, averages = _labelled(body), _labelled_averages(body)
    if not (labelled or averages or _may_end_in_total(numeric)):
        return Totals()
    values = np.column_stack([column.to_numpy(zero_copy_only=False) for column in numeric]).astype(float)
    has_blanks, last = _blank_names(columns, body), len(body) - 1
    averages = [index for index in averages if _is_average(values[index], np.delete(values, [*labelled, index], 0))]
    values[averages] = np.nan
    found = _labelled_sums(values, labelled)
    nil = [index for index in labelled if not np.nan_to_num(values[index]).any()]
    if len(found) < (len(labelled) - len(nil)) / 2 or (found == [1] and len(numeric) == 1):
        # The word is common here, or one number equals another: chance, unless the row also looks different.
        found = [index for index in found if index == last or has_blanks[index]]
    elif len(found) > 1:
        # A ledger also has totals for its empty accounts.
        found += nil
    is_plain = last in labelled and last not in found and (has_blanks[last] or _closes(values, found))
    if last not in found and (is_plain or _is_bare_total(values, found, has_blanks=has_blanks[last])):
        found.append(last)
    doubtful = sorted({index for index in labelled if index == last or has_blanks[index] or found} - {*found})
    doubtful = [index for index in doubtful if index == last or index not in nil]
    notices = _notices(*(body.numbers[sorted(indexes)].tolist() for indexes in (found, averages, doubtful)))
    return Totals(tuple(sorted({*found, *averages})), notices)


def balance_notices(body: Grid) -> list[str]:
    """A statement's first and last rows may be balances. They are worth asking about, so they stay."""
    ends = body.between(0, 1), body.between(max(1, len(body) - 1), len(body))
    rows = [
        int(end.numbers[0])
        for end in ends
        if any(re.fullmatch(_BALANCE_LABEL, cell or "", re.IGNORECASE) for row in end.rows(0, 1) for cell in row)
    ]
    return [f"I kept the balance in {rows_named(rows)}. It is no transaction, so leave it out of sums."] if rows else []


def _notices(found: list[int], averages: list[int], doubtful: list[int]) -> tuple[str, ...]:
    kinds = {"subtotals or totals" if len(found) > 1 else "a total": found, "an average": averages}
    notices = [
        f'I set aside {rows_named(rows)} as {what}, so nothing counts twice. To undo that, say "keep the totals".'
        for what, rows in kinds.items()
        if rows
    ]
    if doubtful:
        notices.append(f"I kept {rows_named(doubtful)}: the label says total, but I found no rows that add up to it.")
    return tuple(notices)


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _labelled(body: Grid) -> list[int]:
    is_suspect = np.ones(len(body), dtype=bool)
    if len(body) > _EVERY_ROW:
        # In a long table, only rows at the ends or with unusual gaps are worth the search.
        is_suspect[1:-3] = False
        for column in body.cells.columns:
            if 0 < column.null_count < len(body) / 4:
                is_suspect |= mask(column.is_null())
    suspects = body.cells.select(range(min(10, body.cells.num_columns))).filter(is_suspect)
    is_labelled = np.any([matches(column, TOTAL_LABEL) for column in suspects.columns], axis=0)
    indexes: list[int] = np.flatnonzero(is_suspect)[is_labelled].tolist()
    return indexes if len(indexes) <= min(_MOST_LABELLED, len(body) / 2) else []


def _labelled_averages(body: Grid) -> list[int]:
    """An average closes a table, before or after its total."""
    start = max(2, len(body) - 2)
    rows = enumerate(body.rows(start, len(body)), start)
    return [index for index, row in rows if re.fullmatch(_AVERAGE_LABEL, next(filter(None, row)), re.IGNORECASE)]


def _is_average(row: Values, others: Values) -> bool:
    return _adds_up(row, np.nansum(others, axis=0, keepdims=True) / np.maximum(1, np.sum(~np.isnan(others), axis=0)))


def _may_end_in_total(numeric: list[pa.ChunkedArray]) -> bool:
    lasts = [(column, column[-1].as_py()) for column in numeric]
    return any(last and np.isclose(pc.sum(column).as_py(), 2 * last, rtol=_ROUNDING) for column, last in lasts)


def _blank_names(columns: Sequence[pa.ChunkedArray], body: Grid) -> NDArray[np.bool_]:
    """Which rows leave empty a name or a date that most other rows have."""
    has_blanks = np.zeros(len(body), dtype=bool)
    for index, (cells, column) in enumerate(zip(body.cells.columns, columns, strict=True)):
        if 0 < cells.null_count < len(body) / 2 and (index == 0 or not _is_numeric(column)):
            has_blanks |= mask(cells.is_null())
    return has_blanks


def _labelled_sums(values: Values, labelled: list[int]) -> list[int]:
    """The labelled rows that add up the plain rows since an earlier total, or those that follow."""
    plain = np.nan_to_num(values)
    plain[labelled] = 0
    running = np.vstack([np.zeros(values.shape[1]), plain.cumsum(axis=0)])
    edges = [0, *labelled, len(values)]
    found = []
    for order, index in enumerate(labelled, 1):
        starts = [start for start in (0, *edges[max(0, order - _NESTED) : order]) if start < index - 1 or not start]
        stops = [stop for stop in (edges[order + 1], len(values)) if stop > index + 2]
        if _adds_up(values[index], np.vstack([running[index] - running[starts], running[stops] - running[index]])):
            found.append(index)
    return found


def _adds_up(row: Values, candidates: Values) -> bool:
    """Published totals are often rounded apart from their parts, and some columns hold averages."""
    has_value = np.nan_to_num(row) != 0
    agreeing = np.sum(np.isclose(candidates, row, rtol=_ROUNDING) & has_value, axis=1)
    return bool(agreeing.max() >= max(1, has_value.sum() / 4))


def _closes(values: Values, subtotals: list[int]) -> bool:
    """Whether a labelled last row is the total of rows that are all zero, are nested, or have figures withheld."""
    above, row = np.nan_to_num(np.delete(values[:-1], subtotals, axis=0)), values[-1]
    if not (has_value := np.nan_to_num(row) != 0).any():
        return not above.any()
    is_withheld = np.isnan(values[:-1, has_value]).any(axis=0).all()
    above, row = above[:, has_value], row[has_value]
    if len(above) < _FEW_ROWS:
        return False
    if is_withheld and (row > above.sum(axis=0)).all():
        return True
    largest = above[above[:, 0].argmax()]
    return len(row) > 1 and bool(np.isclose(above + largest, row, rtol=_ROUNDING).all(axis=1).any())


def _is_bare_total(values: Values, subtotals: list[int], *, has_blanks: bool) -> bool:
    """With no known label it takes more: an exact sum, and either blank names or agreement in several columns."""
    above, row = np.nan_to_num(np.delete(values[:-1], subtotals, axis=0)), values[-1]
    agrees = np.isclose(row, above.sum(axis=0), rtol=1e-6) & (np.count_nonzero(above, axis=0) > 1) & (row != 0)
    if has_blanks:
        return bool(agrees.any())
    return len(above) > 2 and agrees.sum() >= max(2, len(row) / 2) and bool(np.abs(row[agrees]).max() > 20)
