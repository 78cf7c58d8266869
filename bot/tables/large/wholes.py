"""Finds a name such as World, whose rows add up the others of their year, when a year is spread over the pieces."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import Grid
from bot.tables.layout.derived import find_wholes, keys_of
from bot.tables.layout.sums import Figures, as_floats, is_numeric, numbers_of

_GROUPS, _MOST_ROWS = 3, 100_000
_LONGEST_NAME = 80
"""In bytes, on average. Longer texts name no group, and keeping them would fill the memory."""


class Wholes:
    """For each column that may make the groups, gathers all the rows of the first few."""

    def __init__(self) -> None:
        self._keys: list[str] = []
        self._groups: dict[str, pa.Array] = {}
        self._rows: dict[str, list[pa.Table]] = {}

    def add(self, columns: list[pa.ChunkedArray], body: Grid) -> None:
        places = body.cells.column_names
        if not self._keys:
            self._keys = [places[n] for n in keys_of(columns) if _holds_names(body.cells[places[n]])]
            names = {key: body.cells[key][:_MOST_ROWS].unique() for key in self._keys}
            # An id makes no groups.
            self._groups = {key: own[:_GROUPS] for key, own in names.items() if len(own) < _MOST_ROWS}
        figures = {f"in {n}": one for n, one in zip(places, columns, strict=True) if is_numeric(one)}
        table = pa.table({**{key: body.cells[key] for key in self._keys}, **figures})
        for key, groups in [*self._groups.items()]:
            rows = self._rows.setdefault(key, [])
            if sum(map(len, rows)) + (is_own := pc.is_in(table[key], groups)).combine_chunks().true_count > _MOST_ROWS:
                del self._groups[key], self._rows[key]
            else:
                own = table.filter(is_own)
                rows.append(pa.table({n: as_floats(own[n]) if n in figures else own[n] for n in own.column_names}))

    def named(self) -> dict[str, str]:
        """The name, by the place of its column in the file."""
        for parts in self._rows.values():
            rows = pa.concat_tables(parts, promote_options="default")
            places, values = numbers_of(rows.columns)
            found = find_wholes(rows.columns, Figures(values)) if places else []
            for key in self._keys if found else ():
                name = rows[key][found[0]]
                if np.flatnonzero(pc.equal(rows[key], name).fill_null(False)).tolist() == found:
                    return {key: name.as_py()}
        return {}


def _holds_names(cells: pa.ChunkedArray) -> bool:
    return bool((pc.mean(pc.binary_length(cells)).as_py() or 0) <= _LONGEST_NAME)
