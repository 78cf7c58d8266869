"""Finds the formulas that a change of some cells reaches."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils import range_boundaries

from bot.finishing.workbooks.package import WORKBOOK, Package, Spot

Area = tuple[str, int, int, int, int]
"""A sheet's name in lower case, then the first column and row, and the last."""
_ANYWHERE: Area = ("", 0, 0, 0, 0)
_UNFORESEEABLE = re.compile(r"(?i)(?:.*[:.])?(INDIRECT|OFFSET)\(|.*:.*\(")
_ADDRESS = re.compile(r"(?i)[A-Z]{1,3}\d+(:[A-Z]{1,3}\d+)?|[A-Z]{1,3}:[A-Z]{1,3}|\d+:\d+")
_FIRST_CELL_ONLY = re.compile(r"(?i)(SUM|AVERAGE)IF\([^(),]+:[^(),]+,[^()]+,[^(),:]*[A-Z]\$?\d+\)")
"""Such a call reads as many cells as it tests, from the one that it names."""
_TALL = 32


def area_of(sheet: str, address: str) -> Area:
    left, top, right, bottom = range_boundaries(address.upper())
    (left, right), (top, bottom) = sorted([left or 1, right or 2**14]), sorted([top or 1, bottom or 2**20])
    return sheet.casefold(), left, top, right, bottom


class Dependents:
    def __init__(self, book: Package, formulas: Mapping[Spot, str], spills: Mapping[Spot, list[Spot]]) -> None:
        self._spills, self._sheets = spills, {name.casefold() for name in book.sheets}
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in book.xml(WORKBOOK).iter("{*}definedName"):
            self._names[name.get("name").casefold()].append(name.text or "")
        self._tables = {
            table.get("displayName").casefold(): area_of(sheet, table.get("ref")) for sheet, table in book.tables()
        }
        self._readers: dict[Area, list[Spot]] = defaultdict(list)
        for spot, formula in formulas.items():
            for area in set(self._areas(formula, spot[0], ())):
                self._readers[area].append(spot)
        self.broken = set(self._readers.get(("#", 0, 0, 0, 0), ()))
        """The formulas that name a sheet which is not there."""

    def of(self, spots: Iterable[Spot]) -> set[Spot]:
        """The formulas that read these cells, however indirectly."""
        # A low area is found by its rows and a tall one by its columns, so that a cell meets few that it is not in.
        index: dict[tuple[str, str, int], set[Area]] = defaultdict(set)
        for area in self._readers:
            sheet, left, top, right, bottom = area
            way, lines = ("row", range(top, bottom + 1)) if bottom - top < _TALL else ("column", range(left, right + 1))
            for line in lines:
                index[sheet, way, line].add(area)
        waiting, reached, unread = list(spots), set[Spot](), dict(self._readers)
        while waiting:
            sheet, row, column = waiting.pop()
            hit = [_ANYWHERE]
            for near in index[sheet.casefold(), "row", row], index[sheet.casefold(), "column", column]:
                hit += [area for area in near if area[1] <= column <= area[3] and area[2] <= row <= area[4]]
                near.difference_update(hit)
            for reader in {reader for area in hit for reader in unread.pop(area, ())} - reached:
                reached.add(reader)
                waiting += [reader, *self._spills.get(reader, ())]
        return reached

    def _areas(self, formula: str, sheet: str, within: tuple[str, ...]) -> Iterator[Area]:
        try:
            tokens = Tokenizer(f"={formula}").items if formula else []
        except (TokenizerError, IndexError):
            tokens = []
        if not tokens or _FIRST_CELL_ONLY.search(formula):
            yield _ANYWHERE
        for token in tokens:
            is_call = token.type == Token.FUNC and token.subtype == Token.OPEN
            if is_call and (_UNFORESEEABLE.fullmatch(token.value) or token.value[:-1].casefold() in self._names):
                yield _ANYWHERE
            if token.subtype != Token.RANGE or token.value.startswith("_xlpm."):
                continue
            where, _, address = token.value.replace("$", "").casefold().rpartition("!")
            where = token.value.rpartition("!")[0].strip("'").replace("''", "'").casefold() if where else ""
            if where and ":" not in where and where not in self._sheets:
                yield "#", 0, 0, 0, 0
            elif address in self._names and address not in within:
                for text in self._names[address]:
                    # A name with a relative address means other cells wherever it is used.
                    is_relative = re.search(r"[!:]\$?[A-Z]+\d|[!:][A-Z]", text)
                    yield from [_ANYWHERE] if is_relative else self._areas(text, sheet, (*within, address))
            elif table := self._tables.get(address.partition("[")[0]):
                yield table
            elif _ADDRESS.fullmatch(address) and ":" not in where:
                yield area_of(where or sheet, address)
            else:
                yield _ANYWHERE
