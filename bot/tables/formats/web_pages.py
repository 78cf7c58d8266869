"""Tables in markup. Many banks and reporting tools save these under the name `.xls`."""

import re
from dataclasses import replace
from html.parser import HTMLParser

from bot.tables.conversion.spellings import is_value
from bot.tables.grid import Grid, columns_of, grid_of
from bot.tables.sheet import MAX_COLUMNS, Unreadable

_START = re.compile(
    rb"(?i)\s*<(!doctype|html|head|body|meta|table|div|style|script|title|h[1-6]\b|p>|form\b|\?xml|!--)"
)
_PASSWORD = re.compile(rb"(?i)<input\b[^<>]{0,300}password")


def is_markup(text: bytes) -> bool:
    return bool(_START.match(text[:1000]))


def read_markup(text: bytes) -> list[Grid]:
    """HTML tables, and those of Excel's XML Spreadsheet format, whose rows and cells differ only in name."""
    parser = _Tables()
    parser.feed(text.decode())
    asks_password = bool(_PASSWORD.search(text))
    grids = [grid_of(columns_of(rows)) for rows in parser.tables if _holds_data(rows, needs_figures=asks_password)]
    if not grids and b"<?xml" in text[:100] and b"<html" not in text[:1000].lower():
        raise Unreadable("it is XML with no table that I know. Export it as CSV and upload that.")
    if not grids:
        raise Unreadable("it is a web page, perhaps a sign-in page. Upload the data file itself.")
    grids.sort(key=lambda grid: -len(grid) * grid.cells.num_columns)
    return grids if len(grids) == 1 else [replace(grid, name=f"table {n}") for n, grid in enumerate(grids, 1)]


def _holds_data(rows: list[list[str]], *, needs_figures: bool) -> bool:
    """Whether the table holds data. One that only lays out a form has one label to a row, beside an empty field."""
    wide = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1]
    figures = (is_value(cell.strip()) for row in wide for cell in row)
    return len(wide) > 1 and (not needs_figures or any(figures))


class _Tables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[list[str]]] = []
        self._open: list[list[list[str]]] = []
        self._cell: int | None = None
        self._spanning: dict[tuple[int, int], tuple[int, int]] = {}
        """The cells that a `rowspan` covers, each with the cell that covers it."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self._open.append([])
            self.tables.append(self._open[-1])
            self._cell, self._spanning = None, {}
        elif tag in ("tr", "row") and self._open:
            self._open[-1].append([])
            self._cell = None
        elif tag in ("td", "th", "cell") and self._open and self._open[-1]:
            sizes = {name: min(int(value), MAX_COLUMNS) for name, value in attrs if value and value.isdecimal()}
            self._open_cell(self._open[-1], sizes)
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "cell", "table"):
            self._cell = None
        if tag == "table" and self._open:
            self._open.pop()
            self._spanning = {}

    def handle_data(self, data: str) -> None:
        if self._cell is not None and self.cdata_elem not in ("script", "style"):
            self._open[-1][-1][self._cell] += re.sub(r"[ \t\r\n]+", " ", data)

    def _open_cell(self, rows: list[list[str]], sizes: dict[str, int]) -> None:
        row, number = rows[-1], len(rows) - 1
        while source := self._spanning.pop((number, len(row)), None):
            row.append(rows[source[0]][source[1]])
        row += [""] * (sizes.get("ss:index", 0) - 1 - len(row))
        self._cell = len(row)
        for below in range(1, sizes.get("rowspan", 1)):
            self._spanning[number + below, self._cell] = number, self._cell
        row += [""] * max(1, sizes.get("colspan", 1) + sizes.get("ss:mergeacross", 0))
