"""Works out the formulas that a program saved without their results."""

import codecs
import io
import re
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from bot.tables.archives import read_member, repacked
from bot.tables.workbook_checks.xlsx import sheet_parts

PROVEN = frozenset(
    "SUM AVERAGE MIN MAX COUNT COUNTA PRODUCT ABS ROUND SUMIF SUMIFS COUNTIF COUNTIFS IF IFERROR VLOOKUP".split()  # noqa: SIM905
)
"""The functions on which the engine is tested against LibreOffice. It is known to get some others wrong."""
_FORMULA = re.compile(rb"<(?:\w+:)?f\b([^>]*)(?<!/)>([^<]*)")
_LARGEST = 20 * 2**20


def computed(data: bytes, archive: ZipFile) -> CalamineWorkbook | None:
    """The workbook with its results, if all its formulas are of a proven kind. Any of them may feed any other."""
    parts = [part for _, part in sheet_parts(archive)]
    if sum(archive.getinfo(part).file_size for part in parts) > _LARGEST:
        return None
    formulas = {found for part in parts for found in _FORMULA.findall(read_member(archive, part))}
    if not all(b"array" not in options and _is_proven(text.decode(errors="replace")) for options, text in formulas):
        return None
    import formualizer

    # After a byte-order mark the engine takes each text from three bytes too early.
    members = ((name, read_member(archive, name)) for name in archive.namelist() if name.endswith(".xml"))
    if unmarked := {name: part[3:] for name, part in members if part.startswith(codecs.BOM_UTF8)}:
        data = repacked(archive, unmarked)
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(formualizer.recalculate_xlsx_bytes(data)["bytes"]))
    except OSError:
        return None


def _is_proven(formula: str) -> bool:
    # Programs differ on whether two fractions are equal, and on how they are spelt as text.
    bare = re.sub(r"""(?:=|&lt;&gt;)?(?:"[^"]*"|&quot;.*?&quot;)|'[^']*'!|&[lg]t;=""", " ", formula)
    return not re.search(r"=|&lt;&gt;|&amp;|[\[{]", bare) and {*re.findall(r"([\w.]+)\(", bare.upper())} <= PROVEN
