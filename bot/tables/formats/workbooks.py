"""Excel and OpenDocument workbooks, read by calamine."""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from tempfile import NamedTemporaryFile
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.archives import read_member, repacked
from bot.tables.formats.sparse import DrawnIn, draw_in
from bot.tables.grid import Grid, grid_of_values
from bot.tables.sheet import PROTECTED, Unreadable, check_width
from bot.tables.workbook_checks.findings import Traps, column_place
from bot.tables.workbook_checks.ods import ods_traps
from bot.tables.workbook_checks.unsaved import computed
from bot.tables.workbook_checks.xlsx import xlsx_traps

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_workbook(data: bytes, archive: ZipFile | None, *, hidden_sheets: bool) -> list[Grid]:
    """A grid for each sheet. Hidden ones come last, so that asking for them leaves the others in their places."""
    try:
        book = _open(data, archive)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        names = [sheet.name for sheet in sheets if sheet.name not in hidden] + (hidden if hidden_sheets else [])
        drawn = _drawn_in(archive, names)
        book = CalamineWorkbook.from_filelike(io.BytesIO(drawn.data)) if drawn else book
        numbers = drawn.numbers if drawn else {}
        with ThreadPoolExecutor(1) as beside:
            traps = beside.submit(_find_traps, data, archive, names)
            is_computable = archive and "xl/workbook.xml" in archive.namelist() and not drawn
            results = cache(lambda: computed(data, archive) if archive and is_computable else None)
            grids = [
                _grid(book.get_sheet_by_name(name), traps.result().get(name, Traps()), numbers.get(name), results)
                for name in names
            ]
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(PROTECTED) from error
        raise Unreadable("it is damaged, or not a workbook. Save it again as xlsx or CSV and upload that.") from error
    grids = [grid for grid in grids if grid.filled().any()]
    if hidden and not hidden_sheets:
        skipped = Notice(NoticeKind.HIDDEN_SHEETS, hidden)
        if not grids:
            raise Unreadable('its only data is on hidden sheets. Upload it again, saying "read the hidden sheets".')
        grids[0] = replace(grids[0], notices=(skipped, *grids[0].notices))
    return grids


def _open(data: bytes, archive: ZipFile | None) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        if archive:
            return CalamineWorkbook.from_filelike(io.BytesIO(repacked(archive)))
    # calamine only gives the cause, such as a password, when a file's name tells it the format.
    with NamedTemporaryFile(suffix=".xls") as file:
        file.write(data)
        file.flush()
        return CalamineWorkbook.from_path(file.name)


def _find_traps(data: bytes, archive: ZipFile | None, sheets: list[str]) -> dict[str, Traps]:
    if not archive:
        from bot.tables.workbook_checks.xls import xls_traps

        return xls_traps(data, sheets)
    try:
        if "content.xml" in archive.namelist():
            return ods_traps(read_member(archive, "content.xml"))
        return xlsx_traps(archive, sheets)
    except (KeyError, ParseError):
        # An unusual package, such as xlsb, whose values can be read all the same.
        return {}


def _drawn_in(archive: ZipFile | None, sheets: list[str]) -> DrawnIn | None:
    try:
        return draw_in(archive, sheets) if archive else None
    except (KeyError, ParseError):
        # It is not xlsx.
        return None


def _grid(
    sheet: CalamineSheet,
    traps: Traps,
    numbers: NDArray[np.int64] | None,
    results: Callable[[], CalamineWorkbook | None],
) -> Grid:
    """The sheet as a grid. `numbers` are its rows' before they were drawn in. `results` works out the formulas."""
    check_width(sheet.width)
    columns = np.array(sheet.to_python(skip_empty_area=False), object).T
    notices: list[Notice] = []
    if traps.unsaved:
        book = results()
        columns, unknown = _with_results(columns, traps.unsaved, book and book.get_sheet_by_name(sheet.name))
        done = len(traps.unsaved) - len(unknown)
        notices += [Notice(NoticeKind.FORMULAS_COMPUTED, count=done)] if done else []
        traps = replace(traps, unsaved=unknown)
    signs = {**_among_bare(traps.rare_signs, columns), **traps.currencies}
    for (row, column), sign in signs.items():
        row = row - 1 if numbers is None else int(np.searchsorted(numbers, row))
        if column < len(columns) and row < columns.shape[1] and isinstance(columns[column, row], int | float):
            columns[column, row] = f"{sign} {columns[column, row]:.15g}"
    merged = {}
    for index, digits in traps.padded().items():
        if index < len(columns):
            columns[index] = [_padded(cell, digits) for cell in columns[index]]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        merged[top + 1, str(left)] = right - left + 1
        if left == right and left < len(columns):
            _fill_down(columns[:, top : bottom + 1], left)
    grid = replace(grid_of_values(columns), derived=traps.derived, bold=traps.bold)
    grid = replace(grid, stored_decimals=grid.stored_decimals | {str(column) for _, column in signs})
    if numbers is not None:
        grid = replace(grid, numbers=numbers[: len(grid)])
        merged = {(int(numbers[row - 1]), column): span for (row, column), span in merged.items() if row <= len(grid)}
    formats = {(row, str(column)): code for (row, column), code in traps.first_formats.items()}
    return replace(grid, name=sheet.name, merged=merged, formats=formats, notices=(*traps.notices(), *notices))


def _among_bare(signs: Mapping[tuple[int, int], str], columns: NDArray[np.object_]) -> dict[tuple[int, int], str]:
    """The signs in columns where most numbers have none. They go into their cells, since they may be foreign."""
    counts = Counter(column for _, column in signs if column < len(columns))
    rare = {n for n, count in counts.items() if 2 * count < sum(type(cell) in (int, float) for cell in columns[n])}
    return {cell: sign for cell, sign in signs.items() if cell[1] in rare}


def _with_results(
    columns: NDArray[np.object_], cells: Sequence[str], results: CalamineSheet | None
) -> tuple[NDArray[np.object_], list[str]]:
    """Puts the results in these cells. Also gives those that have none, which are emptied."""
    rows = results.to_python(skip_empty_area=False) if results else []
    shape = np.maximum((len(rows[0]) if rows else 0, len(rows)), columns.shape if columns.size else 0)
    whole = np.full(shape, "", object)
    whole[: len(columns), : columns.shape[-1]] = columns if columns.size else ""
    left = []
    for cell in cells:
        letters = cell.rstrip("0123456789")
        column, row = column_place(letters), int(cell[len(letters) :] or 0) - 1
        is_known = 0 <= row < len(rows) and column < len(rows[row])
        if 0 <= row < whole.shape[-1] and column < len(whole):
            whole[column, row] = rows[row][column] if is_known else ""
        left += [] if is_known else [cell]
    return whole, left


def _padded(cell: object, digits: int) -> object:
    return f"{int(cell):0{digits}}" if isinstance(cell, int | float) and cell % 1 == 0 else cell


def _fill_down(cells: NDArray[np.object_], place: int) -> None:
    """Copies a merged label to each of its rows that is used, but not an amount, which would be counted again."""
    for label in cells[place, :1]:
        if not isinstance(label, int | float) or label in range(1900, 2100):
            cells[place, cells.astype(bool).any(axis=0)] = label
