"""Finishes a spreadsheet, a deck or a Word file, so that opening it runs nothing that text or a link put there.

It runs in a clean jail: the file comes from a model's code, which could have undone anything done in its own process.
"""

import csv
import io
import mmap
import os
import re
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bot.finishing.endings import CHECKED
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.stored import pieces_of

_ZIP = b"PK\x03\x04"
_NUMBER = re.compile(r"[-+]?\s?[$€£¥]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?|[-+]|-inf")
# Also after a semicolon or a tab, since some spreadsheets split a line there whatever the file's separator is.
_INNER_FORMULA = re.compile(r"([;\t])(?=[=@]|[-+][A-Za-z]+[(|])")
_MAY_START_ONE = re.compile(r"[;\t]\s*[-+=@]")


def finish(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    """Finishes a saved file. The descriptors are its own, then the thread's tables', then the opened uploads'."""
    source, *others = descriptors
    tables, uploads = others[: request["tables"]], others[request["tables"] :]
    data, notices = _finished(_read(source), tables, uploads, request["grafts"])
    return {"notices": list(map(asdict, notices))}, data


def _finished(data: bytes, tables: list[int], uploads: list[int], grafts: bool) -> tuple[bytes, list[Notice]]:
    if not data.startswith(_ZIP):
        safe = neutralise_text(data)
        return safe, [] if safe == data else [Notice(NoticeKind.FORMULAS_QUOTED)]
    archive = zipfile.ZipFile(io.BytesIO(data))
    if {"xl/workbook.xml", "ppt/presentation.xml", "word/document.xml"} & set(archive.namelist()):
        return _finished_package(data, tables, uploads, grafts)
    if {"mimetype", "[Content_Types].xml"} & set(archive.namelist()):
        raise ValueError("a kind of workbook that cannot be checked")
    notices = []
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as copy:
        for name in dict.fromkeys(archive.namelist()):
            member = archive.read(name)
            if name.lower().endswith(CHECKED):
                member, said = _finished(member, tables, uploads, grafts)
                notices += [replace(notice, parts=["/".join([name, *notice.parts])]) for notice in said]
            copy.writestr(name, member)
    return written.getvalue(), notices


def _finished_package(data: bytes, tables: list[int], uploads: list[int], grafts: bool) -> tuple[bytes, list[Notice]]:
    from bot.finishing.documents.checking import finish_document
    from bot.finishing.workbooks.completing import finish_workbook
    from bot.finishing.workbooks.package import Package
    from bot.finishing.workbooks.safety import Known

    known = Known()
    for descriptor in tables:
        for piece in pieces_of(pa.BufferReader(pa.py_buffer(_mapped(descriptor)))):
            for text in _texts_with_equals(piece):
                known.add_text(text)
    books = [Package(original) for original in map(_read, uploads) if _is_workbook(original)]
    for book in books:
        known.add_workbook(book)
    return finish_workbook(data, known, books, grafts=grafts) if _is_workbook(data) else finish_document(data, known)


def _texts_with_equals(table: pa.Table) -> Iterator[str]:
    yield from table.column_names
    for column in table.columns:
        if pa.types.is_large_string(column.type) or pa.types.is_string(column.type):
            yield from column.filter(pc.match_substring(column, "=")).unique().to_pylist()


def _is_workbook(data: bytes) -> bool:
    return data.startswith(_ZIP) and "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def _mapped(descriptor: int) -> mmap.mmap:
    return mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)


def _read(descriptor: int) -> bytes:
    return _mapped(descriptor)[:] if os.fstat(descriptor).st_size else b""


def neutralise_text(data: bytes) -> bytes:
    encoding = (
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig" if data[:3] == b"\xef\xbb\xbf" else "utf-8"
    )
    text = data.decode(encoding, errors="surrogateescape")
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    csv.field_size_limit(2**30)
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    safe = [list(map(_as_text, row)) if _MAY_START_ONE.search("\t".join(["", *row])) else row for row in rows]
    if safe == rows:
        return data
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(safe)
    return written.getvalue().encode(encoding, errors="surrogateescape")


def _as_text(cell: str) -> str:
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell.strip())
    return ("'" if is_formula else "") + _INNER_FORMULA.sub(r"\1'", cell)
