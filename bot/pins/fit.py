"""Whether a table can stand in for one that a pin was made on."""

from collections.abc import Sequence

from bot.following.fit import differences
from bot.pins.pin import Input
from bot.tables.issues import agree, names_of
from bot.tables.table import Table


def misfits(wanted: Input, table: Table) -> list[str]:
    """The needed columns that are missing or of another type. An empty one has none, and is for a person to accept."""
    empty = {column.name for column in table.columns if column.missing == table.rows}
    return differences({name: None if name in empty else kind for name, kind in wanted.needs.items()}, table)


def resembles(wanted: Input, table: Table) -> bool:
    return table.export == wanted.export or agree(wanted.columns, names_of(table))


def table_of_grid(grid: Table, stored: Sequence[Table]) -> Table | None:
    """If this holds the bare cells of a sheet, the table that was read from them."""
    same_sheet = (table for table in reversed(stored) if (table.origin.id, table.sheet) == (grid.origin.id, grid.sheet))
    return next((table for table in same_sheet if table.grid_name == grid.name), None) if grid.is_grid else None
