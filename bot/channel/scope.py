"""Which table version each variable stands for in a thread."""

import re
import unicodedata
from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from bot.code.effects import assigned_names
from bot.messages import Cell
from bot.tables.names import name_as_copy
from bot.tables.table import Table

Scope = dict[str, Table]
age_of = attrgetter("origin.at", "version", "name")
"""The sort key that puts versions oldest first, and those of one post in the same order in every process."""
_OF_FETCHES = "fetched", "superseded", "latest_fetches"


class Versions(list[Table]):
    """Versions of a channel's tables, oldest first. Turns share one, so nothing may change it."""

    def after(self, added: Sequence[Table], gone: Sequence[Table]) -> "Versions":
        """With these changes. Only the exports that they touch are put in order again."""
        ids, touched = {table.id for table in gone}, {table.export for table in (*added, *gone)}
        new = Versions([table for table in self if table.id not in ids] if ids else self)
        for table in added:
            insort(new, table, key=age_of)
        others = {export: issues for export, issues in self.by_export.items() if export not in touched}
        # What has gone may bare an earlier reading of its file.
        own = (
            new
            if gone
            else sorted([*added, *(one for key in touched for one in self.by_export.get(key, ()))], key=age_of)
        )
        vars(new)["by_export"] = others | Versions([table for table in own if table.export in touched]).by_export
        if not gone and all(table.origin.kind == "upload" for table in added):
            vars(new).update({name: vars(self)[name] for name in _OF_FETCHES if name in vars(self)})
        vars(new)["has_visitors"] = self.has_visitors or Versions(added).has_visitors
        return new

    @cached_property
    def by_id(self) -> dict[str, Table]:
        return {table.id: table for table in self}

    @cached_property
    def has_visitors(self) -> bool:
        """False only if none of the tables is a visitor's."""
        return any(table.origin.visitor for table in self)

    @cached_property
    def by_variable(self) -> Scope:
        """The current tables. Where a name has several versions, each is also `name_v1`, `name_v2` and so on."""
        named = _by_variable(self)
        versioned = {table.name for table in self if table.version > 1}
        versioned |= {name for name, table in named if name != table.name}
        return {f"{table.name}_v{table.version}": table for table in self if table.name in versioned} | dict(named)

    @cached_property
    def by_export(self) -> dict[str, list[Table]]:
        """Each export's issues, oldest first. Of a file that was read again, only the last reading counts."""
        exports: dict[str, list[Table]] = {}
        for table in self:
            if table.origin.kind != "cells":
                exports.setdefault(table.export, []).append(table)
        for own in exports.values():
            if len(own) > 1:
                own[:] = sorted({table.origin.id: table for table in own}.values(), key=attrgetter("order"))
        return exports

    def newest_issue(self, table: Table) -> Table:
        """The newest issue of the table's export, which may be the table itself."""
        return self.by_export.get(table.export, [table])[-1]

    @cached_property
    def newest(self) -> Table | None:
        """A new thread's `df`. A saved table never stands in for an upload, and a query's result is never taken."""
        current = {table.name: table for table in self}
        # Nothing that came before the last upload has a claim.
        last = next((one for one in reversed(self) if one.origin.kind == "upload" and current[one.name] is one), None)
        since = last.origin.at if last else 0
        rivals = [one for one in current.values() if one.origin.at >= since and one.origin.kind != "query"]
        return self.newest_issue(_first_of_last_file(sorted(rivals, key=_claim_to_df))) if rivals else None

    @cached_property
    def fetched(self) -> list[Table]:
        return [table for table in self if table.origin.kind in ("link", "query")]

    @cached_property
    def personal(self) -> list[Table]:
        """Those with a column that looks personal, or that a query took from one."""
        return [
            table
            for table in self
            if any(one.personal for one in table.columns) or vars(table.origin).get("personal_sources")
        ]

    @cached_property
    def superseded(self) -> list[Table]:
        """The versions that the bot has since renewed twice. No turn looks at them unless it asks for one."""
        renewed: dict[tuple[str, str], list[Table]] = {}
        for table in self:
            if table.origin.kind != "upload" and table.is_renewed:
                renewed.setdefault(table.line, []).append(table)
        return [table for versions in renewed.values() for table in versions[:-2]]

    @cached_property
    def latest_fetches(self) -> dict[str, list[Table]]:
        """For each link and query, by its feed, the tables of its last fetch in their order."""
        fetches: dict[str, dict[str, Table]] = {}
        for table in self.fetched:
            fetches.setdefault(table.origin.id, {})[table.name] = table
        in_order = (sorted(fetch.values(), key=lambda table: table.position) for fetch in fetches.values())
        return {tables[0].feed: tables for tables in in_order}


def scope_of(tables: Versions, kept: Mapping[str, str], cells: Iterable[Cell], uploads: Sequence[Table]) -> Scope:
    """The channel's current tables, overlaid by the versions that the thread has used, then by its new uploads."""
    scope = tables.by_variable.copy()
    # A colleague's upload must not replace a variable that this thread's code made.
    for name in {name for cell in cells for name in assigned_names(cell.code)}:
        scope.pop(name, None)
    if tables.newest:
        scope["df"] = tables.newest
    scope |= {name: tables.by_id[table_id] for name, table_id in kept.items() if table_id in tables.by_id}
    if uploads:
        scope |= dict(_by_variable(uploads)) | {"df": _first_of_last_file(uploads)}
    return scope


def keep(scope: Scope, names: Iterable[str]) -> dict[str, str]:
    """What a thread holds on to: `df`, the table behind it, and the variables named."""
    wanted = {*names, "df", *([scope["df"].name] if "df" in scope else [])}
    return {name: scope[name].id for name in scope if name in wanted}


def named_tables(code: str, scope: Scope) -> dict[str, str]:
    words = set(re.findall(r"\w+", unicodedata.normalize("NFKC", code)))
    # `\w` leaves out the combining marks that some scripts have in their names.
    words |= set() if code.isascii() else {name for name in scope if not name.isascii() and name in code}
    return {name: scope[name].id for name in scope if name in words}


def variables_of(table: Table) -> list[str]:
    """The table's name and, if it came from a copy such as `orders (1).csv`, the name that the copy would have had."""
    other = name_as_copy(table.name, table.origin.file_name, table.sheet)
    return [table.name, other] if other else [table.name]


def _by_variable(tables: Iterable[Table]) -> list[tuple[str, Table]]:
    return [
        (name, table)
        for table in tables
        for name in (variables_of(table) if ")" in table.origin.file_name else (table.name,))
    ]


def _claim_to_df(table: Table) -> tuple[bool, bool, float, float]:
    origin = table.origin
    return (
        not table.is_saved,
        not table.is_grid,
        origin.linked_at if origin.kind == "link" else origin.at,
        origin.at,
    )


def _first_of_last_file(tables: Sequence[Table]) -> Table:
    same_file = [table for table in tables if table.origin.id == tables[-1].origin.id]

    def rank(table: Table) -> tuple[bool, bool, bool, int]:
        is_pointed_at = table.origin.kind == "link" and table.origin.points_at(table.sheet)
        return table.is_grid, not is_pointed_at, table.rows == 0, table.position

    return min(same_file, key=rank)
