"""Works out a table as its channel may see it: its data with tokens, and the record to match. All of it blocks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT
from bot.tables.hiding.finding import Sought
from bot.tables.hiding.records import damage_of, without_figures, without_values
from bot.tables.hiding.tokens import Replacing, first_rows, hide_in_file, token_of, values_of
from bot.tables.layout.doubts import form_of
from bot.tables.measures import Column
from bot.tables.stored import set_aside_at
from bot.tables.table import Damage, Saved, Table
from bot.tables.values import plain

_ROWS_IN_RECORD = 1000
"""A record quotes rows beyond these only in notices that name their column."""
_FEW_VALUES = 12


@dataclass(frozen=True)
class HiddenValues:
    """The values of one table's hidden column."""

    table: Table
    column: Column
    values: pa.Array

    @classmethod
    def read(cls, table: Table, column: Column, paths: Sequence[Path]) -> "HiddenValues":
        return cls(table, column, values_of(paths, column.name))

    @property
    def is_telling(self) -> bool:
        """Whether its values stand for someone or something wherever they turn up, as "yes" and "North" do not."""
        is_varied = len(self.values) > min(_FEW_VALUES, 0.9 * (self.table.rows - self.column.missing))
        return bool(self.column.personal) or (is_varied and self.column.type in ("text", "integer"))


def without_personal_values(table: Table, paths: Sequence[Path]) -> Table:
    """The record with no value of a column that looks personal. Its data is left alone."""
    names = [column.name for column in table.columns if column.personal]
    columns = first_rows(paths, _ROWS_IN_RECORD).select(names).columns
    return without_values(table, names, Sought(one for column in columns for one in column.chunks).quoted_by)


def copied_columns(table: Table, paths: Sequence[Path], hidden: Sequence[HiddenValues]) -> list[str]:
    """The columns that hold nothing but the values of a hidden one, in a table that code made from it."""

    def is_copy(column: Column) -> bool:
        values = values_of(paths, column.name)
        return any(pc.all(pc.is_in(values, one.values)).as_py() for one in hidden)

    return [column.name for column in table.columns if is_copy(column)]


def _damage_in(table: Table) -> dict[str, Damage]:
    if table.is_collection and isinstance(table.origin, Saved):
        return {parent.label: parent.damage for parent in table.origin.parents if parent.damage}
    return {"": damage} if (damage := damage_of(table)) else {}


def hide_in_table(
    table: Table,
    source: Sequence[Path],
    target: Path,
    key: bytes,
    columns: Collection[str],
    sought: Sought,
    *,
    named: Collection[str],
    shares_sheet: bool,
) -> Table | None:
    """Writes the data with tokens, and returns its record, whose `data` is yet to be set. None if it hides nothing.

    `named` are those of the `columns` that are hidden by their names, which therefore stay.
    `shares_sheet` says that its sheet's cells include another table's hidden column.
    """
    old_names = [column.name for column in table.columns]
    # A pivot has values for the names of its columns.
    is_value = dict(zip(old_names, sought.quoted_by(old_names), strict=True))
    names = {name: token_of(name, key) if is_value[name] and name not in named else name for name in old_names}
    damage = _damage_in(table) if columns else {}
    changed = hide_in_file(source, target, Replacing(key, columns, sought, names, damage))
    own = first_rows(source, _ROWS_IN_RECORD).select(list(columns)).columns
    nearby = Sought((one for column in own for one in column.chunks), is_eager=True)

    def quotes(texts: Sequence[str]) -> list[bool]:
        return [far or near for far, near in zip(sought.quoted_by(texts), nearby.quoted_by(texts), strict=True)]

    bare = without_values(table, changed, sought.quoted_by)
    # The file with tokens has nothing of what was set aside, whose figures may be a hidden column's.
    aside = set_aside_at(source[0])["text"].combine_chunks()
    is_quoted = bool(len(aside) and sought and pc.any(sought.found_in(aside)).as_py())
    if not (changed or is_quoted or shares_sheet) and bare == table and list(names.values()) == old_names:
        return None
    # Short values are looked for only in the sheet's own words. In other columns they are there by chance.
    words = without_values(table, changed, quotes)
    asides = without_figures(words.asides, [one for one in table.columns if one.name in columns])
    # A last row with little but a name is taken for a note, and a total or a heading may be named for someone.
    forms = {form_of(value) for column in own if column.type == TEXT for value in column.drop_null().to_pylist()}
    asides = tuple(
        replace(one, text="") if one.kind != "above" and forms & {*map(form_of, one.text.split(" | "))} else one
        for one in asides
    )
    # A personal column may have other cells than tokens, and those stay withheld.
    shown = {one.name for one in table.columns if one.name in columns or (one.name in changed and not one.personal)}
    head = first_rows([target], len(table.head))
    firsts = [
        list(map(plain, tokens.to_pylist())) if name in shown else [row[place] for row in bare.head[: head.num_rows]]
        for place, (name, tokens) in enumerate(zip(old_names, head.columns, strict=True))
    ]

    def described(column: Column) -> Column:
        hidden = {"type": "text", "is_duration": False, "is_hidden": True} if column.name in columns else {}
        has_tokens = column.has_tokens or column.name in changed
        return column.model_copy(update={"name": names[column.name], "has_tokens": has_tokens} | hidden)

    duplicates = table.duplicates.model_copy(update={"id_column": names.get(table.duplicates.id_column or "")})
    return bare.model_copy(
        update={
            "columns": tuple(map(described, bare.columns)),
            "head": tuple(zip(*firsts, strict=True)),
            "duplicates": duplicates,
            "asides": asides,
            "form": words.form if asides == words.asides and not (shares_sheet or damage) else (),
        }
    )
