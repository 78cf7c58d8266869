"""Adjusts the libraries with which a cell writes workbooks. Unlike its neighbours, this runs in the cell's own jail."""

import hashlib
from decimal import Decimal
from functools import cache
from numbers import Integral
from typing import Any
from zipfile import ZipFile

_MOST_DIGITS = 15
"""A spreadsheet program keeps no more of a number."""


def mark_of(archive: ZipFile) -> str:
    """What a workbook that was opened from this file carries in its identifier."""
    return hashlib.sha256(repr([(one.filename, one.CRC) for one in archive.infolist()]).encode()).hexdigest()[:16]


def adjust_openpyxl() -> None:
    """Has long whole numbers written as text, and has an opened workbook record which file it came from."""
    from openpyxl.cell.cell import Cell
    from openpyxl.reader.excel import ExcelReader

    bind, read = Cell._bind_value, ExcelReader.read

    def read_and_mark(reader: Any) -> None:
        read(reader)
        reader.wb.properties.identifier = f"{reader.wb.properties.identifier or ''} {mark_of(reader.archive)}".strip()

    Cell._bind_value = lambda cell, value: bind(cell, str(value) if _is_long(value) else value)
    ExcelReader.read = read_and_mark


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
