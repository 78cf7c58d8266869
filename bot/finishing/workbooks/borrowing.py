"""Copies styles and parts from one workbook into another, after all that is there, so that no index moves."""

import copy
import posixpath
import re
from itertools import count

from lxml import etree

from bot.finishing.workbooks.package import TYPES, Element, Package, child_of, local_name, place, relation_ids

_LISTS = {"fontId": "fonts", "fillId": "fills", "borderId": "borders"}
_ORDER = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst"
_NO_RELATIONS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
STYLE_ATTRIBUTES = {"c": "s", "row": "s", "col": "style"}


class Version:
    """A workbook as openpyxl saved it. It numbers styles and parts anew each time, so they are compared by content."""

    def __init__(self, book: Package) -> None:
        self.book, self.styles = book, book.xml(book.related("styles") or "")
        self.codes = {one.get("numFmtId"): one.get("formatCode") for one in self.styles.iterfind("{*}numFmts/*")}
        self.lists = {local_name(listed): list(listed) for listed in self.styles}
        self.looks = [self._look(style) for style in self.lists["cellXfs"]]

    def _look(self, style: Element) -> dict[str, object]:
        look: dict[str, object] = {local_name(one): etree.tostring(one) for one in style}
        look |= {name: etree.tostring(self.lists[kind][int(style.get(name, 0))]) for name, kind in _LISTS.items()}
        return look | {"numFmtId": self.codes.get(style.get("numFmtId"), style.get("numFmtId"))}

    def content(self, element: Element, path: str) -> str:
        """The element with the styles and parts that it refers to spelt out. `path` is the part that it is in."""
        pieces: list[object] = []
        for one in element.iter("*"):
            attributes: dict[str, object] = dict(one.attrib)
            for name, value in one.items():
                if "relationships}" in name:
                    attributes[name] = self.book.parts.get(self.book.target(path, value))
                elif name == STYLE_ATTRIBUTES.get(local_name(one)):
                    attributes[name] = self.looks[int(value)]
                elif name == "dxfId":
                    attributes[name] = etree.tostring(self.lists["dxfs"][int(value)])
            pieces += [one.tag, one.text, attributes if local_name(one) != "cNvPr" else ""]
        return repr(pieces)


class Borrower:
    def __init__(self, book: Package, lender: Version) -> None:
        self._book, self._lender = book, lender
        self._styles: dict[tuple[str, str], str] = {}

    def element(self, element: Element, source: str, path: str) -> Element:
        """A copy of an element of the lender's part `source`, for the part `path`."""
        element = copy.deepcopy(element)
        self.restyle(element)
        for one in element.iter("*"):
            for name in [name for name in one.attrib if "relationships}" in name]:
                one.set(name, self.relation(source, one.get(name), path))
        return element

    def relation(self, source: str, relation_id: str, path: str) -> str:
        """Copies a relation with the part that it leads to, and returns its new id."""
        relation, target = next(one for one in self._lender.book.relations(source) if one[0].get("Id") == relation_id)
        attributes = dict(relation.attrib)
        if target in self._lender.book.parts:
            attributes["Target"] = "/" + self._part(target)
        self._book.parts.setdefault(listing := self._book.listing(path), _NO_RELATIONS)
        taken = {one.get("Id") for one in self._book.xml(listing)}
        attributes["Id"] = next(f"rId{number}" for number in count(1) if f"rId{number}" not in taken)
        child_of(self._book.xml(listing), "Relationship", **attributes)
        return str(attributes["Id"])

    def _part(self, source: str) -> str:
        book, lender = self._book, self._lender.book
        stem, ending = posixpath.splitext(source)
        names = (f"{re.sub(r'[0-9]+$', '', stem)}{number}{ending}" for number in count(1))
        book.parts[path := next(name for name in names if name not in book.parts)] = lender.parts[source]
        child_of(book.xml(TYPES), "Override", PartName=f"/{path}", ContentType=lender.type_of(source))
        ids = {one.get("Id"): self.relation(source, one.get("Id"), path) for one, _ in lender.relations(source)}
        if ending == ".xml":
            self.restyle(root := book.xml(path))
            for one in filter(relation_ids, root.iter("*") if ids else ()):
                one.attrib.update({name: ids[value] for name, value in one.items() if "relationships}" in name})
            if local_name(root) == "table":
                tables = [book.xml(one) for one in book.parts if re.fullmatch(r"xl/tables/[^/]+\.xml", one)]
                root.set("id", str(1 + max(int(table.get("id", 0)) for table in tables)))
        return path

    def restyle(self, root: Element) -> None:
        """Makes a copied element stand without the lender's styles and shared texts."""
        for one in list(root.iter("{*}c", "{*}row", "{*}col")):
            if (name := STYLE_ATTRIBUTES[local_name(one)]) in one.attrib:
                one.set(name, self.style(one.get(name)))
            if one.get("t") == "s":
                item = self._lender.book.xml(self._lender.book.related("sharedStrings") or "")[int(one[0].text)]
                one[:] = []
                one.set("t", "inlineStr")
                child_of(one, "is").extend(copy.deepcopy(item))
        for one in root.iter("{*}cfRule"):
            if "dxfId" in one.attrib:
                one.set("dxfId", self._add("dxfs", self._lender.lists["dxfs"][int(one.get("dxfId"))]))

    def style(self, index: str) -> str:
        if ("cell", index) not in self._styles:
            style = copy.deepcopy(self._lender.lists["cellXfs"][int(index)])
            for name, kind in _LISTS.items():
                style.set(name, self._add(kind, self._lender.lists[kind][int(style.get(name, 0))]))
            if code := self._lender.codes.get(style.get("numFmtId")):
                numbers = [int(one.get("numFmtId")) for one in self._root.iter("{*}numFmt")]
                style.set("numFmtId", number := str(1 + max([163, *numbers])))
                self._add("numFmts", style.makeelement(self._tag("numFmt"), numFmtId=number, formatCode=code))
            applied = dict.fromkeys(("applyFont", "applyFill", "applyBorder", "applyNumberFormat"), "1")
            style.attrib.update({"xfId": "0", **applied})
            self._styles["cell", index] = self._add("cellXfs", style)
        return self._styles["cell", index]

    @property
    def _root(self) -> Element:
        return self._book.xml(self._book.related("styles") or "")

    def _tag(self, name: str) -> str:
        return f"{{{etree.QName(self._root).namespace}}}{name}"

    def _add(self, kind: str, element: Element) -> str:
        if (key := (kind, etree.tostring(element))) not in self._styles:
            if (listed := self._root.find(f"{{*}}{kind}")) is None:
                place(self._root, listed := self._root.makeelement(self._tag(kind)), _ORDER)
            listed.append(copy.deepcopy(element))
            listed.set("count", str(len(listed)))
            self._styles[key] = str(len(listed) - 1)
        return self._styles[key]
