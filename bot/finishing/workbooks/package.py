"""The parts of an xlsx file, as XML that can be edited and packed again."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lxml import etree

Element = Any

WORKBOOK = "xl/workbook.xml"
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


class Package:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        self._trees: dict[str, Element] = {}

    def xml(self, path: str) -> Element:
        if path not in self._trees:
            self._trees[path] = etree.fromstring(self.parts[path], _PARSER)
        return self._trees[path]

    def relations(self, path: str) -> Iterator[tuple[Element, str]]:
        """Each relation of a part, with the path that it leads to."""
        folder, name = posixpath.split(path)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) in self.parts:
            for relation in list(self.xml(listing).iterfind("{*}Relationship")):
                yield relation, posixpath.normpath(posixpath.join("/", folder, relation.get("Target")))[1:]

    def related(self, kind: str) -> str | None:
        """The path of the workbook's one part of this kind, such as `styles`."""
        return next((path for relation, path in self.relations(WORKBOOK) if kind_of(relation) == kind), None)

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

    def remove(self, path: str) -> None:
        folder, name = posixpath.split(path)
        for gone in path, posixpath.join(folder, "_rels", f"{name}.rels"):
            self.parts.pop(gone, None)
        for entry in list(self.xml("[Content_Types].xml")):
            if entry.get("PartName") == f"/{path}":
                detach(entry)

    def packed(self) -> bytes:
        with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
            for path, data in self.parts.items():
                if path in self._trees:
                    data = etree.tostring(self._trees[path], xml_declaration=True, encoding="UTF-8", standalone=True)
                archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED, 3)
        return written.getvalue()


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
    if not len(parent) and parent.getparent() is not None:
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
