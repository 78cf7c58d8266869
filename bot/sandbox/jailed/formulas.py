"""Makes formulas in an outgoing file plain text, so that opening it in a spreadsheet runs nothing.

It runs in a clean jail: the file comes from a model's code, which could have undone anything done in its own process.
"""

import csv
import io
import os
import re
from typing import Any

_NUMBER = re.compile(r"[-+]?\s?[$€£¥]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?|[-+]|-inf")
# Also after a semicolon or a tab, since some spreadsheets split a line there whatever the file's separator is.
_INNER_FORMULA = re.compile(r"([;\t])(?=[=@]|[-+][A-Za-z]+[(|])")
_MAY_START_ONE = re.compile(r"[;\t]\s*[-+=@]")


def neutralise(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    with os.fdopen(descriptors[0], "rb", closefd=False) as source:
        data = source.read()
    return {}, neutralise_workbook(data) if data.startswith(b"PK\x03\x04") else neutralise_text(data)


def neutralise_text(data: bytes) -> bytes:
    encoding = (
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig" if data[:3] == b"\xef\xbb\xbf" else "utf-8"
    )
    text = data.decode(encoding, errors="surrogateescape")
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    csv.field_size_limit(len(text) + 1)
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


def neutralise_workbook(data: bytes) -> bytes:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), keep_links=False)
    formulas = [cell for sheet in book.worksheets for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    if not formulas:
        return data
    for cell in formulas:
        cell.value = str(getattr(cell.value, "text", cell.value))
        cell.data_type = "s"
        cell.quotePrefix = True
    written = io.BytesIO()
    book.save(written)
    return written.getvalue()
