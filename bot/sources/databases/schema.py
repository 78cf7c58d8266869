"""What a database holds, as far as its role may read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

ANY_COLUMN = "*"
"""Stands for a generated column's formula that the role may not see."""


@dataclass(frozen=True)
class SourceColumn:
    name: str
    type: str
    comment: str = ""
    refers_to: str = ""
    """The table that its foreign key leads to."""
    labels: tuple[str, ...] = ()
    """An enum's."""
    is_in_star: bool = True
    formula: str = ""
    """The SQL that a generated column is computed by."""


@dataclass(frozen=True)
class SourceTable:
    schema: str
    name: str
    columns: tuple[SourceColumn, ...]
    comment: str = ""
    is_near: bool = True
    """A query can name it without its schema."""
    is_view: bool = False
    definition: str | None = ""
    """A view's SQL, or None if the role may not see it."""

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.name,) if self.is_near else (self.schema, self.name)

    @property
    def label(self) -> str:
        return ".".join(self.parts)

    def made_from(self, name: str) -> set[str]:
        """The column, and those that it is generated from, at any remove."""
        formulas, names = {one.name: one.formula for one in self.columns}, [name]
        for own in names:
            if formulas[own] == ANY_COLUMN:
                return set(formulas)
            sql = re.sub("'[^']*'", "", formulas[own]).lower()
            used = (one for one in formulas if one.lower() in sql and one not in names)
            names += [one for one in used if re.search(rf"(?<!\w){re.escape(one.lower())}(?!\w)", sql)]
        return set(names)


@dataclass(frozen=True)
class Schema:
    dialect: str
    """As sqlglot names it. Empty for standard SQL."""
    tables: tuple[SourceTable, ...]
    catalog: str = ""
    """The database or project, which is the first of a name's three parts."""

    def find(self, catalog: str, schema: str, name: str) -> list[SourceTable]:
        """The tables that a name in a query may stand for, in any case."""
        is_here = catalog.casefold() in ("", self.catalog.casefold())
        named = (table for table in self.tables if is_here and table.name.casefold() == name.casefold())
        return [table for table in named if (table.schema.casefold() == schema.casefold() if schema else table.is_near)]


def tables_of(rows: Iterable[Sequence[object]], views: Iterable[Sequence[object]]) -> tuple[SourceTable, ...]:
    """From a row for each column: schema, table, comment, is_near, is_view, and then the fields of a SourceColumn.

    `views` has each one's schema, name and definition.
    """
    sql = {(schema, name): str(text) if text else None for schema, name, text in views}

    def column(
        name: object,
        kind: object,
        comment: object,
        leads: object = "",
        labels: object = (),
        is_in_star: object = True,
        formula: object = "",
    ) -> SourceColumn:
        listed = tuple(labels) if isinstance(labels, list) else ()
        return SourceColumn(
            str(name), str(kind), str(comment or ""), str(leads or ""), listed, bool(is_in_star), str(formula or "")
        )

    return tuple(
        SourceTable(
            str(schema),
            str(name),
            tuple(column(*row[5:]) for row in own),
            str(comment or ""),
            bool(near),
            bool(view),
            sql.get((schema, name), ""),
        )
        for (schema, name, comment, near, view), own in groupby(rows, key=lambda row: tuple(row[:5]))
    )
