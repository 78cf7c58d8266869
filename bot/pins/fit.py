"""Whether a table can stand in for one that a pin was made on."""

import re
from collections.abc import Iterable, Mapping, Sequence

from bot.pins.pin import Input
from bot.tables.measures import ColumnType
from bot.tables.names import variable_name
from bot.tables.table import Table
from bot.text import markdown

_ALIKE = ({"integer", "number"}, {"date", "datetime"})
_UNNAMED = re.compile(r"(Sheet ?\d*)?")
_PERIODS = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|week|wk|[wqvh]|[ck]w|copy|final|table"
)


def misfits(wanted: Input, table: Table) -> list[str]:
    return differences(wanted.needs, table)


def differences(expected: Mapping[str, ColumnType | None], table: Table) -> list[str]:
    """Each of these columns that is missing or has another type, in Markdown."""
    columns = {column.name: column for column in table.columns}
    faults = []
    for name, kind in expected.items():
        if not (column := columns.get(name)):
            near = [other for other in columns if _letters(other) == _letters(name)]
            hint = f" (there is {markdown.code(near[0])})" if near else ""
            faults.append(f"{markdown.code(name)} is missing{hint}")
        elif kind and column.type != kind and {column.type, kind} not in _ALIKE:
            now = "empty" if column.missing == table.rows else column.type
            faults.append(f"{markdown.code(name)} was {kind} and is now {now}")
    return faults


def likeness(wanted: Input, table: Table) -> tuple[bool, bool, bool, bool, float]:
    """Sorts the closest match last. Names tell apart the tables that have much the same columns."""
    is_sheet = wanted.sheet == table.sheet and not _UNNAMED.fullmatch(wanted.sheet or "")
    is_family = family(wanted.file_name) == family(table.origin.file_name)
    shared = overlap(wanted.columns, (column.name for column in table.columns))
    return wanted.name == table.name, shared >= 0.5, is_sheet, is_family, shared


def is_candidate(wanted: Input, table: Table) -> bool:
    """Whether the table may be chosen unasked: an upload for an upload, and any other only for itself."""
    if wanted.feed:
        return table.feed == wanted.feed and (table.name == wanted.name or wanted.query is not None)
    if wanted.is_saved:
        return table.name == wanted.name
    return not table.is_saved


def resembles(wanted: Input, table: Table) -> bool:
    return any(likeness(wanted, table)[:3])


def overlap(one: Iterable[str], other: Iterable[str]) -> float:
    ones, others = set(one), set(other)
    return len(ones & others) / max(1, len(ones | others))


def family(file_name: str) -> str:
    """What stays the same from one export to the next: "sales" for `Sales 2025-W03 (1).csv`."""
    words = re.findall(r"[^\W\d_]+", variable_name(file_name))
    return " ".join(word for word in words if not _PERIODS.fullmatch(word))


def table_of_grid(grid: Table, stored: Sequence[Table]) -> Table | None:
    """If this holds the bare cells of a sheet, the table that was read from them."""
    same_sheet = (table for table in reversed(stored) if (table.origin.id, table.sheet) == (grid.origin.id, grid.sheet))
    return next((table for table in same_sheet if table.grid_name == grid.name), None)


def issue_order(table: Table) -> tuple[float, int, str, int]:
    """A sort key that puts the oldest first and, of the files in one post, week 9 before week 10."""
    return table.origin.at, len(table.name), table.name, table.version


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
