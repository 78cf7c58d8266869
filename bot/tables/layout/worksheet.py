"""A workbook's own record of which rows are worked out from others, and which are titles."""

from collections.abc import Collection

import numpy as np

from bot.tables.grid import Grid, Mask, Role
from bot.tables.layout.sums import Values

_MORE = 20
_MOST = 0.7
"""Where more of a column than this is worked out, that is what the column is for."""


def derived_rows(body: Grid, places: list[int], values: Values) -> dict[int, Role]:
    """The role of each row that formulas derive. One with as many figures of its own may be a record."""
    if not body.derived:
        return {}
    indexes = {number: index for index, number in enumerate(body.numbers.tolist())}
    roles: dict[int, list[Role]] = {}
    has_figure = np.nan_to_num(values) != 0
    for name, figures in zip((body.cells.column_names[place] for place in places), has_figure.T, strict=True):
        # The rows of a summary are records, though they add up another table.
        cells = {
            indexes[row]: cell.role
            for (row, column), cell in body.derived.items()
            if row in indexes and column == name and cell.last >= body.numbers[0] and cell.first <= body.numbers[-1]
        }
        for index in cells if len(cells) <= _MOST * len(body) else ():
            # A formula that is left in a month still to come says nothing of the figures that were typed in.
            if figures[index] or not has_figure[index].any():
                roles.setdefault(index, []).append(cells[index])
    return {
        index: max(own, key=own.count) if 2 * len(own) > has_figure[index].sum() else Role.ADDED
        for index, own in roles.items()
    }


def set_off(body: Grid, place: int, rows: Collection[int], is_data: Mask) -> list[int]:
    """Of these rows, those whose cell is bold or merged across the table, where those of the records are not."""
    column, bold = body.cells.column_names[place], body.bold
    if not (bold or body.merged):
        return []
    looks = [
        ((row, column) in bold, body.merged.get((row, column), 1)) for row in body.numbers[: max(rows) + _MORE].tolist()
    ]
    usual = {look for look, is_record in zip(looks, is_data, strict=False) if is_record}
    return [row for row in rows if looks[row] not in usual and looks[row] != (False, 1) and is_data[row:].any()]
