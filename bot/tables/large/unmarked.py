"""Finds, in one column, the subtotals that nothing marks and whose groups are cut by the end of a piece."""

import numpy as np

from bot.tables.layout.subtotals import subtotals_in
from bot.tables.layout.sums import Values

_MANY = 500


class Unmarked:
    def __init__(self) -> None:
        self._before: tuple[Values, np.ndarray] | None = None
        self._proven: set[int] = set()
        self._largest: dict[int, float] = {}
        """By the number of its row, each piece's largest figure. `_most` is the most that the others add up to."""
        self._most = self._all = 0.0

    def add(self, figures: Values, numbers: np.ndarray) -> None:
        """Searches this piece together with the one before. `numbers` are those of the figures' rows."""
        if self._before and (found := subtotals_in(np.concatenate([self._before[0], figures]))):
            self._proven.update(np.concatenate([self._before[1], numbers])[found].tolist())
        self._before = figures, numbers
        place = (sizes := np.abs(figures)).argmax()
        self._largest[int(numbers[place])] = sizes[place]
        self._all += sizes.sum()
        if np.count_nonzero(figures) > _MANY:
            self._most = max(self._most, sizes.sum() - sizes[place])

    def rows(self) -> set[int]:
        """The rows that are sums. One of a group too long to add up again is known by being larger than any piece's."""
        is_cut = len(self._largest) > 1
        return self._proven | {
            row for row, size in self._largest.items() if is_cut and 0 < 0.8 * self._most < size < self._all / 2
        }
