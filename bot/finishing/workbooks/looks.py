"""Gives a plain list of rows a bold, frozen header, column widths and number formats. What the code set stays."""

import copy
import re
from collections.abc import Sequence
from unicodedata import east_asian_width

from openpyxl.utils import column_index_from_string

from bot.finishing.workbooks.package import Element, Package, child_of

_MEASURED_ROWS, _NARROWEST, _WIDEST = 500, 9, 60
_IS_LABEL = re.compile(r"(?i)(.*[ _#-])?(id|code|no|nr|number|zip|postcode|year|sku|phone|account)|.*[a-z](?-i:I[Dd])")
_MOMENT, _DAY = "YYYY-MM-DD HH:MM:SS", "yyyy-mm-dd"


class Styles:
    """Adds variants of the workbook's cell styles."""

    def __init__(self, root: Element) -> None:
        self._root, self._styles, self._fonts = root, root.find("{*}cellXfs"), root.find("{*}fonts")
        self._codes = {one.get("numFmtId"): one.get("formatCode") for one in root.iterfind("{*}numFmts/{*}numFmt")}
        self._made: dict[tuple[str, str | None], str] = {}

    def format_of(self, cell: Element) -> str:
        """The cell's number format: empty for General, and the id of any other built-in one."""
        number = self._styles[int(cell.get("s", 0))].get("numFmtId", "0")
        return str(self._codes.get(number, "" if number == "0" else number))

    def has_own_font(self, cell: Element) -> bool:
        return bool(self._styles[int(cell.get("s", 0))].get("fontId", "0") != "0")

    def restyle(self, cell: Element, number_format: str | None, *, to_the_right: bool = False) -> None:
        """Gives the cell this number format or, with None, makes it a header."""
        key = cell.get("s", "0"), number_format or f"header {to_the_right}"
        if key not in self._made:
            style = copy.deepcopy(self._styles[int(key[0])])
            style.attrib.update(self._with_format(number_format) if number_format else self._with_bold())
            if to_the_right and style.find("{*}alignment") is None:
                child_of(style, "alignment", 0, horizontal="right")
                style.set("applyAlignment", "1")
            self._made[key] = _append(self._styles, style)
        cell.set("s", self._made[key])

    def _with_bold(self) -> dict[str, str]:
        child_of(font := copy.deepcopy(self._fonts[0]), "b", 0)
        return {"fontId": _append(self._fonts, font), "applyFont": "1"}

    def _with_format(self, code: str) -> dict[str, str]:
        if (formats := self._root.find("{*}numFmts")) is None:
            formats = child_of(self._root, "numFmts", 0)
        number = str(1 + max([163, *map(int, self._codes)]))
        self._codes[number] = code
        _append(formats, child_of(formats, "numFmt", numFmtId=number, formatCode=code))
        return {"numFmtId": number, "applyNumberFormat": "1"}


def dress(book: Package, sheet: Element, styles: Styles) -> None:
    """Sets the sheet's formats, widths and header, if its first row has texts over (nearly) every column."""
    rows = sheet.findall("{*}sheetData/{*}row")
    header = {_column(cell): cell for cell in rows[0] if book.value_of(cell) is not None} if rows else {}
    if len(rows) < 2 or rows[0].get("r") != "1" or len(header) < max(1, len(rows[1]) - 1):
        return
    if not any(isinstance(book.value_of(cell), str) for cell in header.values()):
        return
    columns: dict[int, list[Element]] = {number: [] for number in header}
    for row in rows[1:]:
        for cell in row:
            columns.setdefault(_column(cell), []).append(cell)
    widths = {}
    for number, cells in sorted(columns.items()):
        name = book.value_of(header[number]) if number in header else ""
        widest, is_numeric = _format_column(book, str(name), cells, styles)
        widths[number] = min(_WIDEST, max(_NARROWEST, 2 + widest, 3 + _width(str(name))))
        if number in header and not styles.has_own_font(header[number]):
            styles.restyle(header[number], None, to_the_right=is_numeric)
    _set_widths(sheet, widths)
    _freeze_header(sheet)


def _format_column(book: Package, name: str, cells: Sequence[Element], styles: Styles) -> tuple[int, bool]:
    """Formats the numbers that have no format. Returns the width of the widest value, and whether all are numbers."""
    values = [(cell, book.value_of(cell)) for cell in cells]
    numbers = [(cell, value, styles.format_of(cell).upper()) for cell, value in values if isinstance(value, float)]
    texts = [value for _, value in values[:_MEASURED_ROWS] if isinstance(value, str) and value]
    plain = [value for _, value, code in numbers if not code]
    decimals = _decimals(plain)
    is_label = not decimals and (not name or _IS_LABEL.fullmatch(name) or all(1900 <= one <= 2100 for one in plain))
    are_days = all(value.is_integer() for _, value, code in numbers if code == _MOMENT)
    for cell, value, code in numbers:
        # A number that even these decimals would hide keeps the general format, which shows it.
        if not code and (not value or round(value, decimals)):
            styles.restyle(cell, "0" if is_label else "#,##0" + ("." + "0" * decimals if decimals else ""))
        elif code == _MOMENT and are_days:
            styles.restyle(cell, _DAY)
    sizes = [
        19 if code == _MOMENT and not are_days else len(f"{value:,.{decimals}f}") + (4 if code else 0)
        for _, value, code in numbers
    ]
    return max([0, *sizes, *map(_width, texts)]), bool(numbers) and not texts


def _decimals(numbers: Sequence[float]) -> int:
    """How many to show: none for whole numbers, else two, or more where that would hide the small ones."""
    if all(number.is_integer() for number in numbers):
        return 0
    if all(round(number, 2) == number for number in numbers):
        return 2
    largest = max(map(abs, numbers))
    smallest = min((abs(number) for number in numbers if abs(number) >= 1e-7), default=largest)
    return next((n for n in range(2, 10) if largest >= 10 ** (3 - n) and smallest >= 10 ** (1 - n)), 10)


def _set_widths(sheet: Element, widths: dict[int, int]) -> None:
    if (listed := sheet.find("{*}cols")) is None:
        listed = child_of(sheet, "cols", sheet.index(sheet.find("{*}sheetData")))
    spans = [(int(column.get("min")), int(column.get("max"))) for column in listed]
    for number, width in widths.items():
        if not any(first <= number <= last for first, last in spans):
            child_of(listed, "col", min=str(number), max=str(number), width=str(width), customWidth="1")
    listed[:] = sorted(listed, key=lambda column: int(column.get("min")))


def _freeze_header(sheet: Element) -> None:
    view = sheet.find("{*}sheetViews/{*}sheetView")
    if view is not None and view.find("{*}pane") is None:
        view[:] = []
        child_of(view, "pane", ySplit="1", topLeftCell="A2", activePane="bottomLeft", state="frozen")


def _append(parent: Element, child: Element) -> str:
    """Returns the child's index."""
    parent.append(child)
    parent.set("count", str(len(parent)))
    return str(len(parent) - 1)


def _column(cell: Element) -> int:
    return int(column_index_from_string(cell.get("r").rstrip("0123456789")))


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text[:_WIDEST])
