"""The tables in a namespace: mapped from read-only descriptors, and never changed at their source."""

import mmap
import os
from typing import NoReturn, cast

import pandas as pd
import pyarrow as pa

from bot.code.effects import assigned_names, effects_of
from bot.tables.stored import is_parquet, set_aside_in


class LargeTable:
    """Stands in the namespace for a table that is too large for pandas. Only `sql` can read it."""

    def __init__(self, table_id: str, *parts: pa.Buffer) -> None:
        self.table_id, self.parts = table_id, parts

    def __repr__(self) -> str:
        return 'This table is too large for pandas. Query it by its name, as in sql("select count(*) from df").'

    def __getattr__(self, name: str) -> NoReturn:
        raise (AttributeError if name.startswith("_") else TypeError)(repr(self))

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(repr(self))

    __getitem__ = __setitem__ = __len__ = __iter__ = __contains__ = __array__ = _refuse


def _opened(table_id: str, parts: list[pa.Buffer]) -> pd.DataFrame | LargeTable:
    if is_parquet(pa.BufferReader(parts[0])):
        return LargeTable(table_id, *parts)
    table = pa.concat_tables(pa.ipc.open_file(part).read_all() for part in parts)
    frame: pd.DataFrame = table.to_pandas(split_blocks=True, date_as_object=False)
    return frame


class Frames:
    def __init__(self, namespace: dict[str, object]) -> None:
        self._namespace = namespace
        self._stored: dict[str, pd.DataFrame | LargeTable] = {}
        self._bound: dict[str, str] = {}
        self._changed: set[str] = set()
        self._has_editing_function = False
        self._files: dict[str, list[pa.Buffer]] = {}
        self._mapped: dict[tuple[int, int], pa.Buffer] = {}
        namespace.update(original=self.original, set_aside=self.set_aside)

    def load(self, table_id: str, descriptors: list[int]) -> None:
        self._files[table_id] = list(map(self._map, descriptors))

    def _map(self, descriptor: int) -> pa.Buffer:
        """Maps the file once, for all the versions that have it, since each mapping keeps a descriptor open."""
        found = os.fstat(descriptor)
        if (file := (found.st_dev, found.st_ino)) not in self._mapped:
            self._mapped[file] = pa.py_buffer(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ))
        return self._mapped[file]

    def bind(self, tables: dict[str, str]) -> None:
        """Gives variables their tables. One that already has that version keeps whatever the code made of it."""
        for name, table_id in tables.items():
            if self._bound.get(name) != table_id:
                if table_id not in self._stored:
                    self._stored[table_id] = _opened(table_id, self._files[table_id])
                self._bound[name] = table_id
                self._namespace[name] = self.original(name)
                self._changed.discard(name)
        # The frame of a table in several parts is a copy, which must not outlast its last variable.
        self._stored = {table_id: self._stored[table_id] for table_id in self._bound.values()}

    def original(self, name: str) -> pd.DataFrame | LargeTable:
        """The table as it was uploaded, whatever has since been done to its variable."""
        stored = self._stored[self._bound[name]]
        # The mapped columns are read-only. A shallow copy makes pandas copy a column before writing to it.
        return stored if isinstance(stored, LargeTable) else stored.copy(deep=False)

    def set_aside(self, table: object) -> pd.DataFrame:
        """The titles, totals, notes and unread cells of a table, which is given as its variable or by that name."""
        names = (
            name
            for name in self._bound
            if self._namespace.get(name) is table or (isinstance(table, str) and table == name)
        )
        if (name := next(names, None)) is None:
            raise TypeError("set_aside takes a table's own variable, as in set_aside(df).")
        frame: pd.DataFrame = set_aside_in(pa.BufferReader(self._files[self._bound[name]][0])).to_pandas()
        return frame

    def changed(self, code: str) -> list[str]:
        """The table variables that no longer hold their table. Comparing is slow, so only suspects are compared."""
        effects = effects_of(code)
        self._has_editing_function |= any(function.edits for one in effects for function in one.functions.values())
        edits, assigned = self._has_editing_function or any(one.edits for one in effects), assigned_names(code)
        for name, table_id in self._bound.items():
            if edits or name in assigned:
                now, stored = self._namespace.get(name), self._stored[table_id]
                same = now is stored if isinstance(stored, LargeTable) else stored.equals(cast("pd.DataFrame", now))
                (self._changed.discard if same else self._changed.add)(name)
        return sorted(self._changed)
