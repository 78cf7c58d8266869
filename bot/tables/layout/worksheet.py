"""A workbook's own record of which rows are worked out from others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bot.tables.grid import Grid
from bot.tables.layout.sums import Values


class Role(Enum):
    SUM = auto()
    RESULT = auto()
    """A difference, a ratio or a statistic."""
    ADDED = auto()
    """A total takes it in, as it does a tax or a contingency, so it may be a record."""


class Derived(NamedTuple):
    """A cell whose formula refers to the rows from `first` to `last` of its own column."""

    role: Role
    first: int
    last: int


@dataclass(frozen=True)
class Worksheet(Grid):
    derived: Mapping[tuple[int, str], Derived] = field(default_factory=dict)
    """Keyed as `merged` is."""


def derived_rows(body: Grid, places: list[int], values: Values) -> dict[int, Role]:
    """`values` are the numbers in those `places`. A row with as many figures of its own may be a record."""
    if not (isinstance(body, Worksheet) and body.derived):
        return {}
    orders = {body.cells.column_names[place]: order for order, place in enumerate(places)}
    indexes = {number: index for index, number in enumerate(body.numbers.tolist())}
    roles: dict[int, list[Role]] = {}
    for (row, column), cell in body.derived.items():
        # The rows of a summary are records, though they add up another table.
        if row in indexes and column in orders and cell.first <= body.numbers[-1] and cell.last >= body.numbers[0]:
            roles.setdefault(indexes[row], []).append(cell.role)
    return {
        index: max(own, key=own.count) if 2 * len(own) > np.count_nonzero(np.nan_to_num(values[index])) else Role.ADDED
        for index, own in roles.items()
    }
