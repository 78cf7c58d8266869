"""What a workbook's values do not show: hidden rows, errors, unsaved formulas and currencies in cell formats.

calamine reports none of these, and a second full parse would take many times as long as the first. So the XML is
searched for them, and a search that finds nothing costs little.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from html import unescape
from xml.etree import ElementTree
from zipfile import ZipFile

from bot.tables.formats.archives import read_member
from bot.tables.grid import column_letters
from bot.tables.wording import listed, rows_named
from bot.text import counted

_CURRENCY = re.compile(r'\[\$([^-\]]+)|"\s*([A-Z]{3}|kr|zł)\s*"|(?<!\[)([$€£¥₹₩])')
_DOLLAR_FORMATS = dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$")
_HIDDEN = re.compile(rb'hidden="(?:1|true)"')
_ERROR = re.compile(rb' t="e"')
_UNSAVED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_STYLED = re.compile(rb'<c r="([A-Z]+)\d+"(?: t="n")? s="(\d+)"(?: t="n")?>')


@dataclass(frozen=True)
class Traps:
    notices: tuple[str, ...] = ()
    padded: dict[int, int] = field(default_factory=dict)
    """For each column that shows its numbers with leading zeros, how many digits it shows."""


def find_traps(archive: ZipFile, sheets: Collection[str]) -> dict[str, Traps]:
    try:
        if "content.xml" in archive.namelist():
            return dict(_open_document(read_member(archive, "content.xml")))
        formats = _formats(archive)
        return {name: _excel(read_member(archive, part), formats) for name, part in _parts(archive) if name in sheets}
    except (KeyError, ElementTree.ParseError):
        # An unusual package, such as xlsb, whose values can be read all the same.
        return {}


def _elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(read_member(archive, part)).findall(path)


def _parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    links = {link.attrib["Id"]: link.attrib["Target"] for link in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/*"):
        target = next(links[value] for key, value in sheet.items() if key.endswith("}id"))
        yield sheet.attrib["name"], target[1:] if target.startswith("/") else f"xl/{target}"


def _formats(archive: ZipFile) -> list[str]:
    """The number format of each cell style."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    own = {
        item.get("numFmtId", ""): item.get("formatCode", "")
        for item in _elements(archive, "xl/styles.xml", "{*}numFmts/*")
    }
    codes = {**_DOLLAR_FORMATS, **own}
    return [codes.get(style.get("numFmtId", ""), "") for style in _elements(archive, "xl/styles.xml", "{*}cellXfs/*")]


def _excel(xml: bytes, formats: list[str]) -> Traps:
    hidden = [_tag_around(xml, found.start()) for found in _HIDDEN.finditer(xml)]
    rows = [int(_attribute(tag, "r") or 0) for tag in hidden if tag.startswith("<row")]
    spans = [(_attribute(tag, "min"), _attribute(tag, "max")) for tag in hidden if tag.startswith("<col ")]
    columns = [column_letters(place) for first, last in spans for place in range(int(first) - 1, int(last))]
    errors = [_attribute(_tag_around(xml, found.start()), "r") for found in _ERROR.finditer(xml)]
    formulas = [_tag_around(xml, xml.rfind(b"<c ", 0, found.start()) + 1) for found in _UNSAVED.finditer(xml)]
    unsaved = [_attribute(tag, "r") for tag in formulas if _attribute(tag, "t") != "str"]
    notices = []
    if rows:
        notices.append(f"Hidden or filtered rows are included: {rows_named(rows)}.")
    if columns := [letters for letters in columns[:500] if f'<c r="{letters}'.encode() in xml[: 2**20]]:
        notices.append(f"Hidden columns are included: {listed(columns)}.")
    if errors:
        notices.append(f"Errors such as #DIV/0! count as missing, in {counted(len(errors), 'cell')}: {listed(errors)}.")
    if unsaved:
        notices.append(
            f"Formulas with no saved value count as missing, in {counted(len(unsaved), 'cell')}: {listed(unsaved)}. "
            "Open and save the file in a spreadsheet program to have them worked out."
        )
    used = _column_formats(xml, formats)
    for letters, codes in used.items():
        if len(currencies := _currencies(codes)) > 1:
            notices.append(_mixed(f"column {letters}", currencies))
    padded = {_place(letters): len(max(codes)) for letters, codes in used.items() if all(map(_pads, codes))}
    return Traps(tuple(notices), padded)


def _column_formats(xml: bytes, formats: list[str]) -> dict[str, set[str]]:
    used = defaultdict(set)
    if len(_currencies(formats)) > 1 or any(map(_pads, formats)):
        for letters, style in sorted(set(_STYLED.findall(xml))):
            used[letters.decode()].update(formats[int(style) : int(style) + 1])
    return {letters: codes for letters, codes in used.items() if codes}


def _currencies(codes: Collection[str]) -> set[str]:
    return {"".join(found.groups("")).strip() for code in codes if (found := _CURRENCY.search(code))}


def _pads(code: str) -> bool:
    return bool(re.fullmatch("0{3,}", code))


def _mixed(where: str, currencies: set[str]) -> str:
    return f"Currencies are mixed in {where} ({listed(sorted(currencies))}), so a sum of them means nothing."


def _tag_around(xml: bytes, position: int) -> str:
    return xml[xml.rfind(b"<", 0, position) : xml.find(b">", position)].decode(errors="replace")


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf' {name}="([^"]*)"', tag)
    return found[1] if found else ""


def _place(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _open_document(xml: bytes) -> Iterator[tuple[str, Traps]]:
    signs = {
        "Hidden or filtered rows are included.": rb'<table:table-row [^>]*table:visibility="(?:collapse|filter)"',
        "Hidden columns are included.": rb'<table:table-column [^>]*table:visibility="collapse"',
        "Errors such as #DIV/0! count as missing.": rb'calcext:value-type="error"',
        "Formulas with no saved value count as missing.": rb'<table:table-cell table:formula="[^"]*" ?/>',
    }
    for table in xml.split(b"<table:table ")[1:]:
        notices = [notice for notice, sign in signs.items() if re.search(sign, table)]
        if len(currencies := {code.decode() for code in re.findall(rb'office:currency="(\w+)"', table)}) > 1:
            notices.append(_mixed("this sheet", currencies))
        yield unescape(_attribute(" " + _tag_around(b"<" + table[:2000], 1)[1:], "table:name")), Traps(tuple(notices))
