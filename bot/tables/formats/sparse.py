"""Draws in the far-flung cells of an xlsx sheet. calamine fills a rectangle, so one space in Z1048576 costs 1 GB."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from bot.tables.archives import opening_member, read_member, repacked
from bot.tables.grid import column_letters
from bot.tables.workbook_checks.findings import column_place
from bot.tables.workbook_checks.xlsx import sheet_parts

_FAR_ROWS, _FAR_COLUMNS = 5000, 200
_BYTES_A_CELL = range(10, 300)
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_ROW = re.compile(rb'<row r="(\d+)"')
_FAR_COLUMN = re.compile(rb'<c r="[A-Z]{3}')
_COLUMN = re.compile(rb'<c r="([A-Z]+)')
_ADDRESS = re.compile(rb'(<c r="|<row r=")([A-Z]*)(\d+)"')
_MERGE = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


@dataclass(frozen=True)
class DrawnIn:
    data: bytes
    numbers: dict[str, NDArray[np.int64]]
    """For each sheet that changed, the number that each of its rows had."""


def draw_in(archive: ZipFile, sheets: Collection[str]) -> DrawnIn | None:
    """The workbook with each wide gap between cells narrowed. None if it has no such gap."""
    changed, numbers = {}, {}
    for name, part in sheet_parts(archive):
        if name in sheets and not _says_it_is_full(archive, part) and _is_sparse(xml := read_member(archive, part)):
            changed[part], numbers[name] = _narrowed(xml)
    return DrawnIn(repacked(archive, changed), numbers) if changed else None


def _says_it_is_full(archive: ZipFile, part: str) -> bool:
    """Whether its stated rectangle has about as many cells as its XML has room for. That saves unpacking it."""
    with opening_member(archive, part) as stream:
        stated = _DIMENSION.search(stream.read(2**12))
    cells = (column_place(stated[1].decode()) + 1) * int(stated[2]) if stated else 0
    return cells > _FAR_ROWS * _FAR_COLUMNS and archive.getinfo(part).file_size // cells in _BYTES_A_CELL


def _is_sparse(xml: bytes) -> bool:
    last = _ROW.match(xml, max(0, xml.rfind(b'<row r="')))
    return bool(last and (int(last[1]) > xml.count(b"<row ") + _FAR_ROWS or _FAR_COLUMN.search(xml)))


def _narrowed(xml: bytes) -> tuple[bytes, NDArray[np.int64]]:
    rows = _closed({int(number) for number in _ROW.findall(xml)}, _FAR_ROWS)
    places = _closed({column_place(letters.decode()) + 1 for letters in set(_COLUMN.findall(xml))}, _FAR_COLUMNS)
    columns = {column_letters(old - 1).encode(): column_letters(new - 1).encode() for old, new in places.items()}

    def address(letters: bytes, number: bytes) -> bytes:
        return b"%s%d" % (columns.get(letters, letters), rows.get(int(number), int(number)))

    xml = _ADDRESS.sub(lambda found: found[1] + address(found[2], found[3]) + b'"', xml)
    xml = _MERGE.sub(lambda at: b'<mergeCell ref="%s:%s"' % (address(at[1], at[2]), address(at[3], at[4])), xml)
    numbers = np.arange(1, max(rows.values()) + 1)
    numbers[np.array([*rows.values()]) - 1] = [*rows]
    return xml, np.maximum.accumulate(numbers)


def _closed(places: set[int], widest: int) -> dict[int, int]:
    """A new place for each, so that a gap which is too wide becomes a gap of one."""
    moved, old, new = {}, 0, 0
    for place in sorted(places):
        new += place - old if place - old <= widest else 2
        moved[old := place] = new
    return moved
