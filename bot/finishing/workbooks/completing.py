"""Makes a workbook safe, computes its formulas, dresses its plain sheets, and says what an upload lost on the way."""

import re
from collections.abc import Sequence

import formualizer

from bot.finishing.workbooks.looks import Styles, dress
from bot.finishing.workbooks.package import Element, Package
from bot.finishing.workbooks.safety import Known, make_safe
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.text.shortening import first_few

_FEATURES = {
    "charts": rb"<(?:\w+:)?chartSpace\b",
    "pictures": rb"<(?:\w+:)?pic>",
    "shapes and text boxes": rb"<xdr:sp\b",
    "pivot tables": rb"<pivotTableDefinition\b",
    "slicers": rb"<slicer\b",
    "sparklines": rb"<x14:sparkline>",
    "newer conditional formats and drop-down lists": rb"<x14:(?:cfRule|dataValidation)\b",
    "threaded comments": rb"<threadedComment\b",
}


def finish_workbook(data: bytes, known: Known, uploads: Sequence[Package]) -> tuple[bytes, list[Notice]]:
    """The workbook as it may go out, and what its reader should know."""
    book = Package(data)
    notices = make_safe(book, known)
    if any(_formulas(book, sheet) for sheet in book.sheets):
        book, said = _computed(book)
        notices += said
    upload = next((upload for upload in uploads if upload.sheets.keys() <= book.sheets.keys()), None)
    notices += _losses(upload, book) if upload else []
    if path := book.related("styles"):
        styles = Styles(book.xml(path))
        for sheet in book.sheets.keys() - (upload.sheets if upload else ()):
            dress(book, book.xml(book.sheets[sheet]), styles)
    return book.packed(), notices


def _computed(book: Package) -> tuple[Package, list[Notice]]:
    # XlsxWriter stores 0 as every formula's result.
    for sheet in book.sheets:
        for formula in _formulas(book, sheet):
            formula.getparent()[:] = [formula]
            formula.getparent().attrib.pop("t", None)
    try:
        book = Package(formualizer.recalculate_xlsx_bytes(book.packed())["bytes"])
    except OSError as error:
        return book, [Notice(NoticeKind.FORMULAS_CIRCULAR if "CIRC" in str(error) else NoticeKind.FORMULAS_UNSUPPORTED)]
    cells = [(sheet, formula.getparent()) for sheet in book.sheets for formula in _formulas(book, sheet)]
    errors = [f"{sheet}!{cell.get('r')} gives {cell.findtext('{*}v')}" for sheet, cell in cells if cell.get("t") == "e"]
    return book, [Notice(NoticeKind.FORMULA_ERRORS, [first_few(errors, 3)])] if errors else []


def _losses(upload: Package, book: Package) -> list[Notice]:
    lost = [name for name, mark in _FEATURES.items() if _count(book, mark) < _count(upload, mark)]
    lost += [
        f"the formulas of {sheet}" for sheet in upload.sheets if _formulas(upload, sheet) and not _formulas(book, sheet)
    ]
    notices = [Notice(NoticeKind.PARTS_LOST, lost)] if lost else []
    charts = {data for path, data in upload.parts.items() if path.startswith("xl/charts/chart")}
    if "charts" not in lost and charts - set(book.parts.values()):
        notices.append(Notice(NoticeKind.CHARTS_REWRITTEN))
    return notices


def _count(book: Package, mark: bytes) -> int:
    return sum(len(re.findall(mark, data)) for path, data in book.parts.items() if path.endswith(".xml"))


def _formulas(book: Package, sheet: str) -> list[Element]:
    return list(book.xml(book.sheets[sheet]).iterfind("{*}sheetData/{*}row/{*}c/{*}f"))
