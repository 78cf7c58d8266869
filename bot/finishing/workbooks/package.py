"""The parts of an Office file, as XML that can be edited and packed again."""

import hashlib
import io
import posixpath
import zipfile
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.utils import coordinate_to_tuple, get_column_letter

Element = Any
Spot = tuple[str, int, int]
"""A cell's sheet, row and column."""

WORKBOOK, TYPES = "xl/workbook.xml", "[Content_Types].xml"
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


class Package:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        self.data = data
        self._trees: dict[str, Element] = {}
        self._as_read: dict[str, bytes] = {}

    def xml(self, path: str) -> Element:
        if path not in self._trees:
            self._trees[path] = etree.fromstring(self.parts[path], _PARSER)
            self._as_read[path] = hashlib.sha256(_written(self._trees[path])).digest()
        return self._trees[path]

    def listing(self, path: str) -> str:
        """The path of the part that lists a part's relations."""
        folder, name = posixpath.split(path)
        return posixpath.join(folder, "_rels", f"{name}.rels")

    def relations(self, path: str) -> Iterator[tuple[Element, str]]:
        """Each relation of a part, with the path that it leads to."""
        folder = posixpath.dirname(path)
        if (listing := self.listing(path)) in self.parts:
            for relation in list(self.xml(listing).iterfind("{*}Relationship")):
                yield relation, posixpath.normpath(posixpath.join("/", folder, relation.get("Target")))[1:]

    def related(self, kind: str, owner: str = WORKBOOK) -> str | None:
        """The path of the owner's one part of this kind, such as `styles`."""
        return next((path for relation, path in self.relations(owner) if kind_of(relation) == kind), None)

    def target(self, owner: str, relation_id: str) -> str:
        return next((path for relation, path in self.relations(owner) if relation.get("Id") == relation_id), "")

    def type_of(self, path: str) -> str:
        types = {one.get("PartName") or one.get("Extension"): one.get("ContentType") for one in self.xml(TYPES)}
        return str(types.get(f"/{path}") or types.get(path.rpartition(".")[2], ""))

    def tables(self) -> Iterator[tuple[str, Element]]:
        """Each table, with its sheet's name."""
        for name, sheet in self.sheets.items():
            yield from ((name, self.xml(path)) for one, path in self.relations(sheet) if kind_of(one) == "table")

    def cells(self, sheet: str) -> dict[tuple[int, int], Element]:
        """The cells of the sheet at this path, by row and column. One with no address follows the last."""
        cells, number = {}, 0
        for row in self.xml(sheet).iterfind("{*}sheetData/{*}row"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                cells[number, column] = cell
        return cells

    def make_cells(self, sheet: str, wanted: Collection[tuple[int, int]]) -> dict[tuple[int, int], Element]:
        """All the sheet's cells, once those that are wanted exist. Column 0 asks for a row alone."""
        data, cells, rows, number = self.xml(sheet).find("{*}sheetData"), self.cells(sheet), {}, 0
        for row in data:
            rows[number := int(row.get("r", number + 1))] = row
            row.set("r", str(number))
        touched = {number for number, _ in wanted}
        rows |= {number: child_of(data, "row", r=str(number)) for number in touched - rows.keys()}
        cells |= {at: child_of(rows[at[0]], "c") for at in wanted if at[1] and at not in cells}
        for number in touched:
            rows[number].attrib.pop("spans", None)
        for number, column in sorted(at for at in cells if at[0] in touched):
            cells[number, column].set("r", f"{get_column_letter(column)}{number}")
            rows[number].append(cells[number, column])
        if list(rows) != sorted(rows):
            data[:] = [rows[number] for number in sorted(rows)]
        return cells

    def formulas(self, sheet: str) -> dict[tuple[int, int], str]:
        """Each formula's text, also where the file only says that it repeats another."""
        texts, shared = {}, {}
        if self.xml(sheet).find("{*}sheetData/{*}row/{*}c/{*}f") is None:
            return {}
        for (row, column), cell in self.cells(sheet).items():
            if (formula := cell.find("{*}f")) is None:
                continue
            texts[row, column], address = formula.text or "", f"{get_column_letter(column)}{row}"
            if formula.get("t") == "shared" and formula.text:
                shared[formula.get("si")] = Translator(f"={formula.text}", address)
            elif formula.get("si") in shared:
                texts[row, column] = shared[formula.get("si")].translate_formula(address)[1:]
        return texts

    @cached_property
    def sheets(self) -> dict[str, str]:
        """Each sheet's path by its name."""
        paths = {relation.get("Id"): path for relation, path in self.relations(WORKBOOK)}
        sheets = self.xml(WORKBOOK).iter("{*}sheet")
        return {sheet.get("name"): next(paths[one] for one in relation_ids(sheet)) for sheet in sheets}

    @cached_property
    def shared_texts(self) -> list[str]:
        path = self.related("sharedStrings")
        return [_text(item) for item in self.xml(path)] if path in self.parts else []

    def value_of(self, cell: Element) -> str | float | None:
        """A cell's text or number. For a formula it is the stored result, and for an error or a boolean None."""
        kind, stored = cell.get("t", "n"), cell.findtext("{*}v")
        if kind == "inlineStr":
            return _text(cell)
        if not stored or kind not in ("s", "str", "n"):
            return None
        return self.shared_texts[int(stored)] if kind == "s" else str(stored) if kind == "str" else float(stored)

    def unlink(self, owner: str, *ids: str) -> None:
        """Removes these relations, and the parts that only they led to."""
        reached = self._reached()
        for relation, _ in self.relations(owner):
            if relation.get("Id") in ids:
                detach(relation)
        for path in reached - self._reached():
            for gone in path, self.listing(path):
                self.parts.pop(gone, None)
                self._trees.pop(gone, None)
            self.xml(TYPES)[:] = [entry for entry in self.xml(TYPES) if entry.get("PartName") != f"/{path}"]

    def _reached(self) -> set[str]:
        reached, waiting = set[str](), [""]
        while waiting:
            found = {path for _, path in self.relations(waiting.pop()) if path in self.parts} - reached
            reached |= found
            waiting += found
        return reached

    def packed(self) -> bytes:
        """The package as a zip file. A part that was not edited is written byte for byte."""
        with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
            for path, data in self.parts.items():
                if path in self._trees:
                    now = _written(self._trees[path])
                    data = data if hashlib.sha256(now).digest() == self._as_read[path] else now
                archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED, 3)
        return written.getvalue()


def _written(root: Element) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))


def place(parent: Element, child: Element, order: str) -> None:
    """Puts a child where the schema wants it. `order` has the names of all that the parent may hold."""
    names = order.split()
    later = names[names.index(local_name(child)) + 1 :]
    if (following := next((one for one in parent if local_name(one) in later), None)) is None:
        parent.append(child)
    else:
        following.addprevious(child)


def kind_of(relation: Element) -> str:
    return str(relation.get("Type", "")).rpartition("/")[2]


def relation_ids(element: Element) -> list[str]:
    return [value for name, value in element.items() if "relationships}" in name]


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def child_of(parent: Element, name: str, index: int | None = None, **attributes: str) -> Element:
    """Adds an element in its parent's namespace, at the end unless `index` is given."""
    child = parent.makeelement(etree.QName(etree.QName(parent).namespace, name), attributes)
    parent.insert(len(parent) if index is None else index, child)
    return child


def detach(element: Element) -> None:
    """Removes an element, and its parent if that is a list which is now empty: Excel refuses an empty one."""
    parent = element.getparent()
    parent.remove(element)
    if not len(parent) and parent.getparent() is not None and "/drawingml/" not in element.tag:
        detach(parent)


def set_value(cell: Element, value: str | float | None) -> None:
    """Gives the cell a constant in place of all that it held. Its format stays."""
    cell[:] = []
    for name in "t", "cm", "vm":
        cell.attrib.pop(name, None)
    if isinstance(value, str):
        cell.set("t", "inlineStr")
        text = child_of(child_of(cell, "is"), "t", **{"{http://www.w3.org/XML/1998/namespace}space": "preserve"})  # type: ignore[arg-type]
        text.text = value
    elif value is not None:
        child_of(cell, "v").text = repr(value).removesuffix(".0")


def _text(item: Element) -> str:
    return "".join(piece.text or "" for piece in item.iter("{*}t") if local_name(piece.getparent()) != "rPh")
