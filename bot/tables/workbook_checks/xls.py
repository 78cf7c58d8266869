"""The traps of an xls workbook, read by xlrd. This format always saves a formula's value."""

import io
from collections import defaultdict
from collections.abc import Collection

import xlrd

from bot.tables.workbook_checks.findings import Traps

_TOP_ROWS = 100


def xls_traps(data: bytes, sheets: Collection[str]) -> dict[str, Traps]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        return {name: _traps(book.sheet_by_name(name), formats) for name in sheets}
    except Exception:
        # xlrd is stricter than calamine, which has read the values, and fails with errors of any kind.
        return {}


def _traps(sheet: xlrd.sheet.Sheet, formats: list[str]) -> Traps:
    errors, used, first = [], defaultdict(set), {}
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                errors.append(xlrd.cellname(row, column))
            elif kind == xlrd.XL_CELL_NUMBER:
                used[column].add(code := formats[sheet.cell_xf_index(row, column)])
                if row < _TOP_ROWS:
                    first[row + 1, column] = code
    rows = [row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden and row < sheet.nrows]
    columns = [column for column, info in sheet.colinfo_map.items() if info.hidden and column < sheet.ncols]
    return Traps(sorted(rows), sorted(columns), errors, formats=used, first_formats=first)
