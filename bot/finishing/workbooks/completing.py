"""Grafts a workbook into the upload that it came from, makes it safe, computes it and dresses its plain sheets."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence

from bot.finishing.workbooks.copies import forget_copies
from bot.finishing.workbooks.grafting import graft, new_names
from bot.finishing.workbooks.looks import Styles, dress
from bot.finishing.workbooks.package import Element, Package
from bot.finishing.workbooks.results import compute
from bot.finishing.workbooks.safety import Known, make_safe
from bot.finishing.workbooks.writers import mark_of, origins_in
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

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


def finish_workbook(
    data: bytes, known: Known, uploads: Sequence[Package], *, grafts: bool = True
) -> tuple[bytes, list[Notice]]:
    """The workbook as it may go out, and what its reader should know."""
    book = Package(data)
    upload, places = _origin(book, uploads)
    names = new_names(upload, book, places) if upload else {}
    grafted = graft(upload, book, places) if upload and grafts else None
    book, changed = grafted or (book, set())
    old_sheets = {name for name, path in book.sheets.items() if upload and grafted and path in upload.parts}
    notices = forget_copies(book, changed if grafted else None) if upload else []
    notices += make_safe(book, known)
    notices += compute(book, changed, old_sheets)
    notices += _losses(upload, book, names, is_grafted=bool(grafted)) if upload else []
    if path := book.related("styles"):
        styles = Styles(book.xml(path))
        for sheet in sorted(book.sheets.keys() - old_sheets - set(upload.sheets if upload else ())):
            dress(book, book.xml(book.sheets[sheet]), styles)
    return book.packed(), notices


def _origin(book: Package, uploads: Sequence[Package]) -> tuple[Package | None, list[str]]:
    """The upload that the code opened and saved as this workbook, and the place that each sheet had in it."""
    path = book.related("core-properties", "")
    marks = origins_in(book.xml(path).findtext("{*}identifier", "") if path else "")
    by_mark = {mark_of(zipfile.ZipFile(io.BytesIO(upload.data))): upload for upload in uploads}
    return next(((by_mark[mark], marks[mark]) for mark in reversed(marks) if mark in by_mark), (None, []))


def _losses(upload: Package, book: Package, names: Mapping[str, str], *, is_grafted: bool) -> list[Notice]:
    lost = [name for name, mark in _FEATURES.items() if not is_grafted and _count(book, mark) < _count(upload, mark)]
    kept = {sheet: names.get(sheet, sheet) for sheet in upload.sheets if names.get(sheet, sheet) in book.sheets}
    lost += [
        f"the formulas of {new}" for old, new in kept.items() if _formulas(upload, old) and not _formulas(book, new)
    ]
    notices = [Notice(NoticeKind.PARTS_LOST, lost)] if lost else []
    if not is_grafted and "charts" not in lost and _count(upload, _FEATURES["charts"]):
        notices.append(Notice(NoticeKind.CHARTS_REWRITTEN))
    return notices


def _count(book: Package, mark: bytes) -> int:
    return sum(len(re.findall(mark, data)) for path, data in book.parts.items() if path.endswith(".xml"))


def _formulas(book: Package, sheet: str) -> list[Element]:
    return list(book.xml(book.sheets[sheet]).iterfind("{*}sheetData/{*}row/{*}c/{*}f"))
