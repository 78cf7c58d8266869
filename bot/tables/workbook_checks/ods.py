"""The traps of an OpenDocument workbook. Its XML is parsed only if a search shows a sign of one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bot.tables.grid import column_letters
from bot.tables.sheet import MAX_COLUMNS
from bot.tables.workbook_checks.findings import Traps

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_ERROR_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SIGNS = (rb'visibility="(?:collapse|filter)"', rb'value-type="error"', rb':formula="[^"]*"(?![^>]*value-type)[^>]*/>')
_MOST_ROWS = 2**20


def ods_traps(xml: bytes) -> dict[str, Traps]:
    if not any(re.search(sign, xml) for sign in _SIGNS) and len({*re.findall(rb':currency="(\w+)"', xml)}) < 2:
        return {}
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    return {table.attrib[f"{_TABLE}name"]: _traps(table) for table in tables}


def _traps(table: Element) -> Traps:
    rows: list[int] = []
    errors, unsaved, formats, used = [], [], defaultdict(set), set[int]()
    for indexes, row in _spans(table.iter(f"{_TABLE}table-row"), "rows", _MOST_ROWS):
        for columns, cell in _spans(row, "columns", MAX_COLUMNS):
            has_value = len(cell) or f"{_OFFICE}value-type" in cell.attrib
            used.update(columns if has_value else ())
            if cell.get(_ERROR_TYPE) == "error":
                errors.append(f"{column_letters(columns.start)}{indexes.start + 1}")
            elif f"{_TABLE}formula" in cell.attrib and not has_value:
                unsaved.append(f"{column_letters(columns.start)}{indexes.start + 1}")
            elif currency := cell.get(f"{_OFFICE}currency"):
                formats[columns.start].add(f"[${currency}]")
        if _is_hidden(row) and any(map(len, row)):
            rows += [index + 1 for index in indexes]
    spans = _spans(table.iter(f"{_TABLE}table-column"), "columns", MAX_COLUMNS)
    hidden = {index for indexes, column in spans if _is_hidden(column) for index in indexes}
    return Traps(rows, sorted(hidden & used), errors, unsaved, formats)


def _spans(elements: Iterable[Element], unit: str, limit: int) -> Iterator[tuple[range, Element]]:
    """Each element with the rows or columns that it stands for, since equal ones are written as one."""
    start = 0
    for element in elements:
        stop = min(limit, start + int(element.get(f"{_TABLE}number-{unit}-repeated", 1)))
        yield range(start, stop), element
        start = stop


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
