"""Adjusts the libraries with which a cell writes workbooks. Unlike its neighbours, this runs in the cell's own jail."""

import hashlib
import re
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


def origins_in(identifier: str) -> dict[str, list[str]]:
    """By each file's mark, the place that each of the workbook's sheets had in that file. A new sheet has none."""
    return {mark: places.split(",") for mark, places in re.findall(r"([0-9a-f]{16}):([\d,]*)", identifier)}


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
        } | {mark_of(reader.archive): {sheet: str(place) for place, sheet in enumerate(sheets)}}

    def mark_and_write(writer: Any) -> None:
        book = writer.workbook
        if origins := getattr(book, "origins", None):
            book.properties.identifier = " ".join(
                f"{mark}:{','.join(places.get(sheet, '') for sheet in book._sheets)}"
                for mark, places in origins.items()
            )
        write(writer)

    Cell._bind_value = lambda cell, value: bind(cell, str(value) if _is_long(value) else value)
    ExcelReader.read, ExcelWriter.write_data = read_and_mark, mark_and_write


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
