"""Which table version each variable stands for in a thread."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bot.code.effects import assigned_names
from bot.messages import Cell
from bot.tables.names import name_as_copy
from bot.tables.table import Table

Scope = dict[str, Table]


def scope_of(
    tables: Sequence[Table], kept: Mapping[str, str], cells: Iterable[Cell], uploads: Sequence[Table]
) -> Scope:
    """The channel's current tables, overlaid by the versions that the thread has used, then by its new uploads.

    `tables` are oldest first. Where a name has several versions, each is also `name_v1`, `name_v2` and so on.
    """
    current = {table.name: table for table in tables}
    named = list(_by_variable(tables))
    versioned = {table.name for table in tables if table.version > 1}
    versioned |= {name for name, table in named if name != table.name}
    scope = {f"{table.name}_v{table.version}": table for table in tables if table.name in versioned} | dict(named)
    # A colleague's upload must not replace a variable that this thread's code made.
    made = {name for cell in cells for name in assigned_names(cell.code)}
    scope = {name: table for name, table in scope.items() if name not in made}
    if tables:
        # A table that the agent saved never stands in for an upload.
        newest = sorted(current.values(), key=lambda table: (not table.is_saved, table.origin.at))
        scope["df"] = _first_of_last_file(newest)
    by_id = {table.id: table for table in tables}
    scope |= {name: by_id[table_id] for name, table_id in kept.items() if table_id in by_id}
    if uploads:
        scope |= dict(_by_variable(uploads)) | {"df": _first_of_last_file(uploads)}
    return scope


def keep(scope: Scope, names: Iterable[str]) -> dict[str, str]:
    """What a thread holds on to: `df`, the table behind it, and the variables named."""
    wanted = {*names, "df", *([scope["df"].name] if "df" in scope else [])}
    return {name: table.id for name, table in scope.items() if name in wanted}


def named_tables(code: str, scope: Scope) -> dict[str, str]:
    words = set(re.findall(r"\w+", unicodedata.normalize("NFKC", code)))
    # `\w` leaves out the combining marks that some scripts have in their names.
    return {name: table.id for name, table in scope.items() if name in words or (not name.isascii() and name in code)}


def variables_of(table: Table) -> list[str]:
    """The table's name and, if it came from a copy such as `orders (1).csv`, the name that the copy would have had."""
    other = name_as_copy(table.name, table.origin.file_name, table.sheet)
    return [table.name, other] if other else [table.name]


def _by_variable(tables: Iterable[Table]) -> Iterator[tuple[str, Table]]:
    return ((name, table) for table in tables for name in variables_of(table))


def _first_of_last_file(tables: Sequence[Table]) -> Table:
    same_file = [table for table in tables if table.origin.id == tables[-1].origin.id]
    return min(same_file, key=lambda table: (table.is_grid, table.rows == 0, table.position))
