"""Adjusts the libraries with which a cell writes workbooks. Unlike its neighbours, this runs in the cell's own jail."""

import hashlib
import re
from decimal import Decimal
from functools import cache
from numbers import Integral
from typing import Any
from zipfile import ZipFile

UNTOUCHED = "="
"""Follows the place of a sheet whose rows and cells are as they were read."""
_MOST_DIGITS = 15
"""A spreadsheet program keeps no more of a number."""


def mark_of(archive: ZipFile) -> str:
    """What a workbook that was opened from this file carries in its identifier."""
    return hashlib.sha256(repr([(one.filename, one.CRC) for one in archive.infolist()]).encode()).hexdigest()[:16]


def origins_in(identifier: str) -> dict[str, list[str]]:
    """By each file's mark, the place that each of the workbook's sheets had in that file. A new sheet has none."""
    return {mark: places.split(",") for mark, places in re.findall(r"([0-9a-f]{16}):([\d,=]*)", identifier)}


def adjust_openpyxl() -> None:
    """Has long whole numbers written as text, and has a workbook record which file and sheets it came from."""
    from openpyxl.cell.cell import Cell
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.writer.excel import ExcelWriter

    bind, read, write = Cell._bind_value, ExcelReader.read, ExcelWriter.write_data

    def read_and_mark(reader: Any) -> None:
        read(reader)
        sheets = reader.wb._sheets
        reader.wb.origins = {
            mark: dict(zip(sheets, places, strict=False))
            for mark, places in origins_in(reader.wb.properties.identifier or "").items()
        } | {mark_of(reader.archive): {sheet: f"{place}{UNTOUCHED}" for place, sheet in enumerate(sheets)}}
        # Without its formulas, a sheet is not as it was in the file.
        is_whole = not (reader.data_only or reader.read_only)
        reader.wb.as_read = {sheet: _digest(sheet) for sheet in reader.wb.worksheets if is_whole}

    def mark_and_write(writer: Any) -> None:
        book = writer.workbook
        if origins := getattr(book, "origins", None):
            same = {sheet for sheet, digest in book.as_read.items() if _digest(sheet) == digest}
            book.properties.identifier = " ".join(
                f"{mark}:"
                + ",".join(places.get(one, "").rstrip("" if one in same else UNTOUCHED) for one in book._sheets)
                for mark, places in origins.items()
            )
        write(writer)

    Cell._bind_value = lambda cell, value: bind(cell, str(value) if _is_long(value) else value)
    ExcelReader.read, ExcelWriter.write_data = read_and_mark, mark_and_write


def _digest(sheet: Any) -> bytes:
    digest = hashlib.sha256(repr([(at, dict(row), row._style) for at, row in sheet.row_dimensions.items()]).encode())
    for at, cell in sheet._cells.items():
        style = cell._style and cell._style.tobytes().rstrip(b"\0")
        if (value := cell._value) is not None or style:
            digest.update(repr((at, value, getattr(value, "__dict__", 0), cell.data_type, style or b"")).encode())
    return digest.digest()


@cache
def adjust_xlsxwriter() -> None:
    """Has long whole numbers written as text. It loads the library, so call it only for code that names that."""
    from xlsxwriter.worksheet import Worksheet

    write = Worksheet._write_number

    def write_whole(sheet: Any, row: int, column: int, number: Any, cell_format: Any = None) -> Any:
        if _is_long(number):
            return sheet._write_string(row, column, str(number), cell_format)
        return write(sheet, row, column, number, cell_format)

    Worksheet._write_number = write_whole


def _is_long(value: Any) -> bool:
    is_whole = isinstance(value, Integral) or (isinstance(value, Decimal) and value.as_tuple().exponent == 0)
    return is_whole and abs(int(value)) >= 10**_MOST_DIGITS
