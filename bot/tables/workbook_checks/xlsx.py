"""The traps of an xlsx workbook. A second parse would take many times as long as calamine's, so the XML is searched."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import ZipFile

from bot.tables.archives import opening_member, read_member
from bot.tables.conversion.spellings import CURRENCY
from bot.tables.grid import column_letters
from bot.tables.workbook_checks.findings import Traps, column_place, may_matter, sign_of_format
from bot.tables.workbook_checks.formulas import derived_cells

_BUILT_IN = {
    **{"1": "0", "2": "0.00", "9": "0%", "10": "0.00%"},
    **dict.fromkeys(("3", "37", "38", "41"), "#,##0"),
    **dict.fromkeys(("4", "39", "40", "43"), "#,##0.00"),
    **dict.fromkeys(("5", "6", "42"), "$#,##0"),
    **dict.fromkeys(("7", "8", "44"), "$#,##0.00"),
}
_PIECE, _TOP_BYTES = 2**22, 2**16
_HIDDEN = re.compile(rb'hidden="(?:1|true)"')
_ERROR = re.compile(rb' t="e"')
_UNSAVED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_ZERO, _SAVED = re.compile(rb"</f><v>0</v>"), re.compile(rb"</f><v>(?!0?</v>)")
_PLACED = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: t="n")? s="(\d+)"(?: t="n")?>')
_TEXT = re.compile(rb'<c r="([A-F])(\d+)" s="(\d+)" t="(?:s|inlineStr)"')
_STYLED = re.compile(rb'<c r="([A-Z]+)\d+"(?: t="n")? s="(\d+)"(?: t="n")?>')


def xlsx_traps(archive: ZipFile, sheets: Collection[str]) -> dict[str, Traps]:
    formats, bold = _styles(archive)
    # Some programs store 0 for every result, and ask whoever opens the file to work them out.
    is_stale = b'fullCalcOnLoad="1"' in read_member(archive, "xl/workbook.xml")
    parts = {name: part for name, part in sheet_parts(archive) if name in sheets}
    traps = {name: _traps(_pieces(archive, part), formats, bold, is_stale=is_stale) for name, part in parts.items()}
    return {name: _with_currencies(own, _pieces(archive, parts[name]), formats) for name, own in traps.items()}


def _with_currencies(traps: Traps, pieces: Iterable[bytes], formats: list[str]) -> Traps:
    mixed = {column_letters(index).encode(): index for index in traps.mixed_columns()}
    signs = dict(enumerate(map(sign_of_format, formats)))
    found = {
        (int(row), mixed[letters]): sign
        for xml in (pieces if mixed else ())
        for letters, row, style in _PLACED.findall(xml)
        if letters in mixed and (sign := signs.get(int(style)))
    }
    are_known = all(re.fullmatch(CURRENCY, sign) for sign in {*found.values()})
    return replace(traps, currencies=found) if are_known else traps


def _elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(read_member(archive, part)).findall(path)


def sheet_parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    links = {link.attrib["Id"]: link.attrib["Target"] for link in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/*"):
        target = next(links[value] for key, value in sheet.items() if key.endswith("}id"))
        yield sheet.attrib["name"], target[1:] if target.startswith("/") else f"xl/{target}"


def _styles(archive: ZipFile) -> tuple[list[str], set[int]]:
    """The number format of each cell style, and the styles that are bold."""
    if "xl/styles.xml" not in archive.namelist():
        return [], set()
    root = ElementTree.fromstring(read_member(archive, "xl/styles.xml"))
    codes = _BUILT_IN | {one.get("numFmtId", ""): one.get("formatCode", "") for one in root.findall("{*}numFmts/*")}
    fonts = enumerate(root.findall("{*}fonts/*"))
    bold = {str(n) for n, font in fonts if any(one.get("val") not in ("0", "false") for one in font.findall("{*}b"))}
    styles = root.findall("{*}cellXfs/*")
    formats = [codes.get(style.get("numFmtId", ""), "") for style in styles]
    return formats, {place for place, style in enumerate(styles) if style.get("fontId") in bold}


def _pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML, cut between rows."""
    rest = b""
    with opening_member(archive, part) as stream:
        while more := stream.read(_PIECE):
            whole, row, rest = (rest + more).rpartition(b"<row ")
            rest = row + rest
            yield whole
    yield rest


def _traps(pieces: Iterable[bytes], formats: list[str], bold: set[int], *, is_stale: bool) -> Traps:
    zeros: list[str] = []
    rare: dict[tuple[int, int], str] = {}
    start, hidden, errors, formulas, styled = b"", [], [], [], set[tuple[bytes, bytes]]()
    for xml in pieces:
        start += xml[: 2**20 - len(start)]
        hidden += [_tag_around(xml, found.start()) for found in _HIDDEN.finditer(xml)]
        errors += [_attribute(_tag_around(xml, found.start()), "r") for found in _ERROR.finditer(xml)]
        formulas += _cells_with(_UNSAVED, xml)
        is_stale = is_stale and not _SAVED.search(xml)
        zeros += _cells_with(_ZERO, xml) if is_stale else []
        rare |= _rare_signs(xml, formats)
        styled.update(_STYLED.findall(xml) if may_matter(formats) else ())
    rows = [int(_attribute(tag, "r") or 0) for tag in hidden if tag.startswith("<row")]
    spans = [(_attribute(tag, "min"), _attribute(tag, "max")) for tag in hidden if tag.startswith("<col ")]
    columns = [index for first, last in spans for index in range(int(first) - 1, int(last))]
    formulas += zeros if is_stale else []
    unsaved = [_attribute(tag, "r") for tag in formulas if _attribute(tag, "t") != "str"]
    columns = [index for index in columns[:500] if f'<c r="{column_letters(index)}'.encode() in start]
    used = defaultdict(set)
    for letters, style in styled:
        used[column_place(letters.decode())].update(formats[int(style) : int(style) + 1])
    first = {
        (int(row), column_place(letters.decode())): "".join(formats[int(style) : int(style) + 1])
        for letters, row, style in _PLACED.findall(start[:_TOP_BYTES])
    }
    derived = {(row, str(column_place(letters))): cell for (row, letters), cell in derived_cells(start).items()}
    titles = {
        (int(row), str(ord(letter) - ord("A")))
        for letter, row, style in _TEXT.findall(start, 0, 2 * _TOP_BYTES)
        if int(style) in bold
    }
    return Traps(rows, columns, errors, unsaved, used, first, rare_signs=rare, derived=derived, bold=titles)


def _rare_signs(xml: bytes, formats: list[str]) -> dict[tuple[int, int], str]:
    """The cells with a rare currency sign. In a long sheet each style is counted first, which is far quicker."""
    styles = defaultdict(list)
    for style, sign in enumerate(map(sign_of_format, formats)):
        if sign and re.fullmatch(CURRENCY, sign):
            styles[sign].append(b"%d" % style)
    found: dict[tuple[int, int], str] = {}
    for sign, own in styles.items():
        style_of_sign = rb' s="(?:%s)"' % b"|".join(own)
        cell = rb'<c r="([A-Z]+)(\d+)"(?: t="n")?%s(?: t="n")?>' % style_of_sign
        if len(xml) < _TOP_BYTES or 0 < len(re.findall(style_of_sign, xml)) < xml.count(b"<row ") / 2:
            found |= {(int(row), column_place(letters.decode())): sign for letters, row in re.findall(cell, xml)}
    return found


def _cells_with(content: re.Pattern[bytes], xml: bytes) -> list[str]:
    """The opening tag of each cell that has this content."""
    return [_tag_around(xml, xml.rfind(b"<c ", 0, found.start()) + 1) for found in content.finditer(xml)]


def _tag_around(xml: bytes, position: int) -> str:
    return xml[xml.rfind(b"<", 0, position) : xml.find(b">", position)].decode(errors="replace")


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf' {name}="([^"]*)"', tag)
    return found[1] if found else ""
