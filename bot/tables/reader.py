"""Turns a file's bytes into Arrow tables. It runs inside a jail, since the bytes may be hostile.

bytes → `formats` → grids of text → `tabulate`: `layout`, then `conversion` → tables → `combining`
"""

from collections.abc import Mapping

from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.combining import with_stacks
from bot.tables.formats.opening import open_file
from bot.tables.grid import TEXT, Grid, column_letters
from bot.tables.layout.parted import doubting_parts
from bot.tables.sheet import MAX_TABLES, Sheet, Unreadable, check_width
from bot.tables.tabulate import tabulate

_COVER_ROWS = 30


def read_file(data: bytes, said: Choices = NO_CHOICES, remembered: Mapping[str, Choices] | None = None) -> list[Sheet]:
    """The file's tables. `said` is about this file, and `remembered` about earlier ones, by their header's key."""
    sheets = _read(data, said, said, remembered or {})
    # Choices about the whole file are only found once its header is, and then it must be opened again.
    if carried := next(
        (sheet.choices for sheet in sheets if _for_file(sheet.choices) not in (NO_CHOICES, _for_file(said))), None
    ):
        sheets = _read(data, carried, said, remembered or {})
    if not sheets:
        raise Unreadable("it holds no table. Check the file and upload it again.")
    _check_count(len(sheets))
    check_width(max(sheet.data.num_columns for sheet in sheets))
    return with_stacks(_covers_last(sheets))


def read_cells(data: bytes, choices: Choices, sheet: str | None) -> Sheet:
    """One sheet as it stands: every row, as text, under the letters of its columns."""
    for part in open_file(data, choices):
        if isinstance(part, Grid) and part.name == sheet:
            letters = [column_letters(index) for index in range(part.cells.num_columns)]
            return Sheet(part.cells.rename_columns(letters), sheet)
    raise Unreadable("this table was not laid out on a sheet, so it has no cells beyond its own.")


def _read(data: bytes, opening: Choices, said: Choices, remembered: Mapping[str, Choices]) -> list[Sheet]:
    parts = open_file(data, opening)
    _check_count(len(parts))
    sheets = [
        sheet for part in parts for sheet in (tabulate(part, said, remembered) if isinstance(part, Grid) else [part])
    ]
    return doubting_parts(sheets) if all(sheet.document and not sheet.is_file for sheet in sheets) else sheets


def _check_count(tables: int) -> None:
    if tables > MAX_TABLES:
        raise Unreadable(f"it holds more than the limit of {MAX_TABLES} tables. Upload a part of it.")


def _covers_last(sheets: list[Sheet]) -> list[Sheet]:
    """Moves sheets of notes or contents to the end, since questions are about the first table."""
    return sorted(sheets, key=lambda sheet: sheet.data.schema.types == [TEXT] and sheet.data.num_rows < _COVER_ROWS)


def _for_file(choices: Choices) -> Choices:
    return Choices(separator=choices.separator, encoding=choices.encoding, hidden_sheets=choices.hidden_sheets)
