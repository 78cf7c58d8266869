"""Finds the rows that only head a section of a table, such as an account in a ledger."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Grid, Mask, mask
from bot.tables.layout.labels import totalled

_MOST_HEADINGS, _SAMPLE, _LABEL_COLUMNS = 5000, 200, 6


def find_headings(body: Grid, totals: Sequence[int]) -> list[int]:
    """Rows with one cell of text. Such a row is data, unless a total names it or its column holds no other text."""
    columns = body.cells.columns
    if len(columns) < 2 or sum(not column.null_count for column in columns) > 1:
        return []
    is_alone = sum(mask(column.is_valid()).astype(np.int16) for column in columns) == 1
    if not 0 < np.sum(is_alone) <= _MOST_HEADINGS:
        return []
    is_data = ~np.asarray(is_alone)
    is_data[list(totals)] = False
    if not is_data.any():
        return []
    labels = body.cells.select(range(min(_LABEL_COLUMNS, len(columns)))).take(pa.array(totals, pa.int64()))
    named = {totalled(cell) for column in labels.columns for cell in column.to_pylist() if cell}
    found: list[int] = []
    for column in columns[:_LABEL_COLUMNS]:
        places = np.flatnonzero(is_alone & mask(column.is_valid()))
        cells = zip(places.tolist(), column.take(places).to_pylist(), strict=True)
        texts = {place: cell for place, cell in cells if kind_of(cell) == Kind.TEXT}
        if texts and (
            _holds_no_text(column, is_data, has_totals=bool(totals))
            or sum(cell.strip(" :").casefold() in named for cell in texts.values()) >= len(texts) / 2
        ):
            found += texts
    return sorted(found)


def with_sections(body: Grid, is_aside: Mask, headings: Sequence[int]) -> tuple[Grid, list[int]]:
    """Where only the rows set aside fill a column, its rows take the name that heads them. Also gives such columns."""
    cells, filled = body.cells, []
    for place, column in enumerate(cells.columns[:_LABEL_COLUMNS]):
        has_cell = mask(column.is_valid())
        if has_cell[list(headings)].any() and not (has_cell & ~is_aside).any():
            # A total ends its section, and so does a heading further left.
            is_heading = np.isin(np.arange(len(body)), headings) & has_cell
            is_end = is_aside & np.any([mask(one.is_valid()) for one in body.cells.columns[: place + 1]], axis=0)
            latest = np.maximum.accumulate(np.where(is_end, np.arange(len(body)), 0))
            names = pc.if_else(is_heading[latest], column.take(latest), None)
            cells = cells.set_column(place, cells.column_names[place], names)
            filled.append(place)
    return replace(body, cells=cells), filled


def named_once(body: Grid, is_aside: Mask) -> list[int]:
    """The columns that name a group only on its first row, where subtotals part the groups."""
    starts = (~is_aside & np.concatenate([[True], is_aside[:-1]]))[~is_aside]
    if starts.sum() < 2 or starts.all():
        return []
    columns = enumerate(body.cells.columns[:_LABEL_COLUMNS])
    return [place for place, column in columns if np.array_equal(mask(column.is_valid())[~is_aside], starts)]


def _holds_no_text(column: pa.ChunkedArray, is_data: Mask, *, has_totals: bool) -> bool:
    kinds = [kind_of(cell) for cell in column.filter(is_data).drop_null()[:_SAMPLE].to_pylist()]
    if not kinds:
        return has_totals or is_data.sum() > len(is_data) / 2
    return sum(kind in (Kind.NUMBER, Kind.DATE) for kind in kinds) >= max(2, 0.8 * len(kinds))
