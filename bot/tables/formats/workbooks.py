"""Excel and OpenDocument workbooks, read by calamine."""

import io
from dataclasses import replace

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bot.tables.grid import TEXT, Grid, grid_of
from bot.tables.sheet import Unreadable, check_width

PROTECTED = "it is password-protected. Save a copy without the password and upload that."


def read_workbook(data: bytes, *, hidden_sheets: bool) -> list[Grid]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        names = [sheet.name for sheet in sheets if sheet.name not in hidden] + (hidden if hidden_sheets else [])
        grids = [_grid(book.get_sheet_by_name(name)) for name in names]
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(PROTECTED) from error
        raise Unreadable("it is damaged, or not a workbook. Save it again as xlsx or CSV and upload that.") from error
    return grids


def _grid(sheet: CalamineSheet) -> Grid:
    check_width(sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    columns = [pa.chunked_array([[_text(cell) for cell in column]], TEXT) for column in zip(*rows, strict=True)]
    return replace(grid_of(columns), name=sheet.name)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return str(cell)
