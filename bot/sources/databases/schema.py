"""What a database holds, as far as its role may read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class SourceColumn:
    name: str
    type: str
    comment: str = ""
    refers_to: str = ""
    """The table that its foreign key leads to."""


@dataclass(frozen=True)
class SourceTable:
    schema: str
    name: str
    columns: tuple[SourceColumn, ...]
    comment: str = ""
    is_near: bool = True
    """A query can name it without its schema."""

    @property
    def label(self) -> str:
        return self.name if self.is_near else f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Schema:
    dialect: str
    """As sqlglot names it. Empty for standard SQL."""
    tables: tuple[SourceTable, ...]

    def find(self, schema: str, name: str) -> list[SourceTable]:
        """The tables that a name in a query may stand for, in any case."""
        named = (table for table in self.tables if table.name.casefold() == name.casefold())
        return [table for table in named if (table.schema.casefold() == schema.casefold() if schema else table.is_near)]


def tables_of(rows: Iterable[Sequence[str | None]]) -> tuple[SourceTable, ...]:
    """From a row for each column: schema, table, its comment, "near" or nothing, and the fields of a SourceColumn."""
    texts = ([value or "" for value in row] for row in rows)
    return tuple(
        SourceTable(schema, name, tuple(SourceColumn(*row[4:]) for row in own), comment, bool(near))
        for (schema, name, comment, near), own in groupby(texts, key=lambda row: row[:4])
    )
