"""Hides a channel's hidden columns in its tables. Only the table door uses it."""

import asyncio
import hashlib
import importlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bot.blob import Blob
from bot.channel.headers import column_key
from bot.channel.hiding import HiddenColumn, Hiding, exports_in
from bot.code.columns import columns_made_from
from bot.sandbox.scratch import scratch_folder
from bot.store.files import Files
from bot.store.interface import Entry
from bot.tables.hiding.records import without_any_value
from bot.tables.measures import Column
from bot.tables.table import Saved, Table

if TYPE_CHECKING:
    from bot.tables.hiding.finding import Sought
    from bot.tables.hiding.tables import HiddenValues

_LOST = "lost"
"""In place of the digest of data with tokens that could not be made."""


@dataclass(frozen=True)
class HidingPlan:
    """A change of hiding, ready to be committed."""

    hiding: Hiding
    before: Sequence[Table]
    after: Sequence[Table]
    """The tables that change, as they are and as they will be."""
    writes: Sequence[Entry]
    expect: Sequence[Entry]
    quotes: Callable[[Sequence[str], bool], Awaitable[list[bool]]]
    """As `Hider.quotes`, given the texts and `is_eager`."""


class Hider:
    """The `known` tables are as they were read. `path_of` finds a table's data, unless that is lost."""

    def __init__(self, hiding: Hiding, files: Files, path_of: Callable[[Table], Awaitable[list[Path]]]) -> None:
        self._hiding, self._files, self._path_of = hiding, files, path_of
        self._read: dict[tuple[str, str], HiddenValues] = {}
        self._built: dict[object, Sought] = {}

    async def apply(self, tables: Sequence[Table], known: Sequence[Table]) -> list[Table]:
        """The tables as the channel may see them, with their data stored. The hidden values are those in `known`."""
        if not (self._hiding.hidden and tables):
            return list(tables)
        hidden = await self._hidden_columns(known)
        return [await self._with_tokens(table, hidden, known) for table in tables]

    async def quotes(self, known: Sequence[Table], texts: Sequence[str], is_eager: bool) -> list[bool]:
        """Whether each text has a hidden value in it. `is_eager` counts those too that could be there by chance."""
        return await asyncio.to_thread((await self.hidden_values(known, is_eager=is_eager)).quoted_by, texts)

    async def hidden_values(self, known: Sequence[Table], *, is_eager: bool = False) -> "Sought":
        hidden = [one for one in await self._hidden_columns(known) if is_eager or one.is_telling]
        return await self._sought(hidden, is_eager=is_eager)

    async def _hidden_columns(self, tables: Sequence[Table]) -> list["HiddenValues"]:
        await asyncio.to_thread(importlib.import_module, "bot.tables.hiding.tables")
        from bot.tables.hiding.tables import HiddenValues

        for table in tables:
            for column in table.columns:
                key = table.id, column.name
                if self._hides(table, column.name) and key not in self._read and (path := await self._path_of(table)):
                    self._read[key] = await asyncio.to_thread(HiddenValues.read, table, column, path)
        return list(self._read.values())

    def _hides(self, table: Table, column: str) -> bool:
        return _holds_for(table, self._hiding.covering(column, table))

    def _reaches(self, hidden: "HiddenValues", table: Table, ancestors: Collection[str]) -> bool:
        """Whether to seek these values in the table. Those of a column that only may be hidden stay in its export."""
        one = self._hiding.covering(hidden.column.name, hidden.table)
        is_apart = one and one.export and one.export not in exports_in(table) and hidden.table.name not in ancestors
        return _holds_for(table, one) and not is_apart

    def _key_for(self, table: Table) -> bytes:
        """The key for this table's tokens. A query's result has its own, since a query can select guesses."""
        key = bytes.fromhex(self._hiding.key)
        is_own = table.made_under and not isinstance(table.origin, Saved)
        return hashlib.blake2b(table.name.encode(), key=key).digest() if is_own else key

    async def _sought(self, hidden: Sequence["HiddenValues"], *, is_eager: bool = False) -> "Sought":
        from bot.tables.hiding.finding import Sought

        key = is_eager, *((one.table.id, one.column.name) for one in hidden)
        if key not in self._built:
            self._built[key] = await asyncio.to_thread(Sought, [one.values for one in hidden], is_eager=is_eager)
        return self._built[key]

    async def _with_tokens(self, table: Table, hidden: Sequence["HiddenValues"], known: Sequence[Table]) -> Table:
        from bot.tables.hiding.tables import copied_columns, hide_in_table

        shown = [column.name for column in table.columns if not column.is_hidden]
        columns = named = [name for name in shown if self._hides(table, name)]
        ancestors = _made_from(table, known) if _is_made_of_tokens(table) else set()
        hidden = [one for one in hidden if self._reaches(one, table, ancestors)]
        sources = [one for one in hidden if one.table.name in ancestors]
        sought = await self._sought([one for one in hidden if one.is_telling or one.table.name in ancestors])
        sheets = {(one.table.origin.id, one.table.sheet) for one in hidden if one.table.name != table.name}
        shares_sheet = bool(table.form) and (table.origin.id, table.sheet) in sheets
        if not (columns or sources or sought or shares_sheet):
            return table
        if not (source := await self._path_of(table)):
            return _with_data(without_any_value(table), _LOST) if columns else table
        if sources:
            versions = [one for one in known if one.name in ancestors]
            made = _worked_out(table, versions, [one.column for one in sources])
            copied = await asyncio.to_thread(copied_columns, table, source, sources)
            columns = [name for name in shown if name in {*columns, *copied, *made}]
        with scratch_folder() as folder:
            key, target = self._key_for(table), folder / "hidden"
            with_tokens = await asyncio.to_thread(
                hide_in_table, table, source, target, key, columns, sought, named=named, shares_sheet=shares_sheet
            )
            if not with_tokens:
                return table
            return _with_data(self._with_guesses_marked(with_tokens), await self._files.put(Blob.at(target)))

    def _with_guesses_marked(self, table: Table) -> Table:
        def marked(column: Column) -> Column:
            one = self._hiding.covering(column.name, table) if column.is_hidden else None
            return column.model_copy(update={"may_be_renamed": True}) if one and one.export else column

        return table.model_copy(update={"columns": tuple(map(marked, table.columns))})


def _holds_for(table: Table, hidden: HiddenColumn | None) -> bool:
    """Whether the hiding applies to the table. Not to one saved under it, or guesses would give away any token."""
    return hidden is not None and not (_is_made_of_tokens(table) and hidden.id in table.made_under)


def _is_made_of_tokens(table: Table) -> bool:
    return isinstance(table.origin, Saved) and not table.origin.is_as_read


def _made_from(table: Table, known: Sequence[Table]) -> set[str]:
    """The names of the tables that went into a saved one, at any remove.

    The other tables of a parent's file count too, since a stack or a sheet's bare cells hold their values.
    """
    names, waiting = {table.name}, [table]
    while waiting:
        origin = waiting.pop().origin
        parents = origin.parents if isinstance(origin, Saved) else ()
        own, files = {parent.name for parent in parents}, {parent.file_name for parent in parents}
        for one in known if parents else ():
            if one.name not in names and (one.name in own or (not one.is_saved and one.origin.file_name in files)):
                names.add(one.name)
                waiting.append(one)
    return names - {table.name}


def _worked_out(table: Table, ancestors: Sequence[Table], hidden: Sequence[Column]) -> set[str]:
    """The columns that the code behind a saved table makes from the hidden ones."""
    code = "\n".join(one.origin.code for one in (*ancestors, table) if isinstance(one.origin, Saved))
    names = {column.name for column in hidden}
    given = [one for own in ancestors if own.origin.kind != "saved" for one in own.columns if one.name not in names]
    keys, profiles = {column_key(one.name) for one in given}, {_profile(one) for one in given}
    # Figures are not made of names, so hiding the names leaves a pivot's amounts.
    is_text = all(column.type == "text" for column in hidden)
    made = (one for one in table.columns if column_key(one.name) not in keys and _profile(one) not in profiles)
    return columns_made_from(code, names, {one.name for one in made if one.type == "text" or not is_text})


def _profile(column: Column) -> tuple[object, ...]:
    """A key that is the same for a column and its copy under another name."""
    return column.type, column.missing, column.low, column.high, column.examples, column.distinct


def _with_data(table: Table, digest: str) -> Table:
    data = table.data.model_copy(update={"arrow": digest, "unhidden": table.data.as_read})
    is_as_read = isinstance(table.origin, Saved) and table.origin.is_as_read
    return table.model_copy(update={"data": data, "made_under": () if is_as_read else table.made_under})
