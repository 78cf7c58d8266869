"""Whether a table can stand in for one that a pin was made on."""

from collections.abc import Mapping, Sequence

from bot.pins.pin import Input
from bot.tables.issues import agree, letters, names_of
from bot.tables.measures import ColumnType, kind_of_type
from bot.tables.table import Table
from bot.text import markdown


def misfits(wanted: Input, table: Table) -> list[str]:
    """A column that has come empty has no type to go by. That is for a person to accept."""
    empty = {column.name for column in table.columns if column.missing == table.rows}
    return differences({name: None if name in empty else kind for name, kind in wanted.needs.items()}, table)


def differences(expected: Mapping[str, ColumnType | None], table: Table) -> list[str]:
    """Each of these columns that is missing or has another type, in Markdown."""
    columns = {column.name: column for column in table.columns}
    faults = []
    for name, kind in expected.items():
        if not (column := columns.get(name)):
            near = [other for other in columns if letters(other) == letters(name)]
            hint = f" (there is {markdown.code(near[0])})" if near else ""
            faults.append(f"{markdown.code(name)} is missing{hint}")
        elif kind and kind_of_type(column.type) != kind_of_type(kind):
            now = "empty" if column.missing == table.rows else column.type
            faults.append(f"{markdown.code(name)} was {kind} and is now {now}")
    return faults


def resembles(wanted: Input, table: Table) -> bool:
    return table.export == wanted.export or agree(wanted.columns, names_of(table))


def table_of_grid(grid: Table, stored: Sequence[Table]) -> Table | None:
    """If this holds the bare cells of a sheet, the table that was read from them."""
    same_sheet = (table for table in reversed(stored) if (table.origin.id, table.sheet) == (grid.origin.id, grid.sheet))
    return next((table for table in same_sheet if table.grid_name == grid.name), None) if grid.is_grid else None
