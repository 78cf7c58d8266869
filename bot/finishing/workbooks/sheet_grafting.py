"""Carries the edits of one sheet over: its cells, its settings, and the charts, tables and comments on it."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, rows_from_range

from bot.finishing.workbooks.borrowing import Borrower, Version
from bot.finishing.workbooks.package import Element, Package, child_of, detach, kind_of, local_name, place, relation_ids

_ORDER = """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges
    scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting
    dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties
    cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects controls
    AlternateContent webPublishItems tableParts extLst"""
_TABLE_ORDER = "autoFilter sortState tableColumns tableStyleInfo extLst"


@dataclass
class SheetGraft:
    book: Package
    before: Version
    after: Version
    borrower: Borrower
    path: str
    old_path: str
    new_path: str

    def apply(self) -> set[tuple[int, int]]:
        """Carries the edits over to the sheet. Returns the row and column of each cell whose content changed."""
        self._root = self.book.xml(self.path)
        self._old, self._new = self.before.book.xml(self.old_path), self.after.book.xml(self.new_path)
        changed = self._cells() | self._tables()
        self._drawing()
        self._comments()
        for name in sorted({local_name(one) for one in (*self._old, *self._new)}):
            if name in ("sheetData", "drawing", "legacyDrawing", "tableParts"):
                continue
            old = [self.before.content(one, self.old_path) for one in self._old.findall(f"{{*}}{name}")]
            new = [self.after.content(one, self.new_path) for one in self._new.findall(f"{{*}}{name}")]
            if old != new:
                self._replace(name)
        return changed

    def _replace(self, name: str) -> None:
        for one in self._root.findall(f"{{*}}{name}"):
            self._root.remove(one)
        for one in self._new.findall(f"{{*}}{name}"):
            place(self._root, self.borrower.element(one, self.new_path, self.path), _ORDER)

    def _cells(self) -> set[tuple[int, int]]:
        was, now = self.before, self.after
        means_the_same = all(
            later[: len(earlier)] == earlier
            for earlier, later in ((was.looks, now.looks), (was.book.shared_texts, now.book.shared_texts))
        )
        if means_the_same and was.book.parts[self.old_path] == now.book.parts[self.new_path]:
            return set()
        old, new = was.book.cells(self.old_path), now.book.cells(self.new_path)
        changed = {at for at in old | new if _content(was.book, old.get(at)) != _content(now.book, new.get(at))}
        restyled = {at for at in old | new if _look(was, old.get(at)) != _look(now, new.get(at))}
        old_rows = {int(row.get("r")): row for row in self._old.iter("{*}row")}
        new_rows = {int(row.get("r")): row for row in self._new.iter("{*}row")}
        resized = {at for at in old_rows | new_rows if _layout(was, old_rows.get(at)) != _layout(now, new_rows.get(at))}
        if not (changed or restyled or resized):
            return set()
        own = self.book.make_cells(self.path, {*changed, *restyled, *((number, 0) for number in resized)})
        if any(own[at].find("{*}f[@t='shared']") is not None for at in changed):
            for at, text in self.book.formulas(self.path).items():
                if (formula := own[at].find("{*}f")).get("t") == "shared":
                    formula.attrib.clear()
                    formula.text = text
        rows = {int(row.get("r")): row for row in self._root.find("{*}sheetData")}
        for number in resized:
            wanted = new_rows[number].attrib if number in new_rows else {}
            rows[number].attrib.clear()
            rows[number].attrib.update({**wanted, "r": str(number)})
            if "s" in wanted:
                rows[number].set("s", self.borrower.style(wanted["s"]))
        rich = self._rich_texts()
        for at in sorted(changed | restyled):
            if at in changed:
                self._fill(own[at], new.get(at), rich)
            if at in restyled:
                own[at].set("s", self.borrower.style(new[at].get("s", "0")) if at in new else "0")
        return changed

    def _rich_texts(self) -> dict[object, str]:
        """The index of each shared text with formatting in it, which a cell that was only moved gets again."""
        path = self.book.related("sharedStrings") or ""
        items = enumerate(self.book.xml(path) if path in self.book.parts else ())
        return {self.book.shared_texts[at]: str(at) for at, item in items if item.find("{*}r") is not None}

    def _fill(self, cell: Element, wanted: Element | None, rich: dict[object, str]) -> None:
        cell[:] = []
        for name in "t", "cm", "vm":
            cell.attrib.pop(name, None)
        if wanted is not None and (index := rich.get(self.after.book.value_of(wanted))):
            cell.set("t", "s")
            child_of(cell, "v").text = index
        elif wanted is not None:
            (wanted := copy.deepcopy(wanted)).attrib.pop("s", None)
            self.borrower.restyle(wanted)
            cell.set("t", wanted.get("t", "n"))
            cell.extend(wanted)

    def _drawing(self) -> None:
        """Adds and removes charts and pictures. One that the code edited is both."""
        old, new = dict(_anchors(self.before, self.old_path)), dict(_anchors(self.after, self.new_path))
        if old.keys() == new.keys():
            return
        if not (path := self.book.related("drawing", self.path)):
            self._replace("drawing")
            return
        drawing = self.book.xml(path)
        for gone in [_position(old[key]) for key in old.keys() - new.keys()]:
            for anchor in [one for one in drawing if _position(one) == gone][:1]:
                drawing.remove(anchor)
                kept = {used for one in drawing.iter("*") for used in relation_ids(one)}
                self.book.unlink(path, *{used for one in anchor.iter("*") for used in relation_ids(one)} - kept)
        source = self.after.book.related("drawing", self.new_path) or ""
        for anchor in [new[key] for key in new if key not in old]:
            number = 1 + max([0, *(int(one.get("id")) for one in drawing.iter("{*}cNvPr"))])
            drawing.append(anchor := self.borrower.element(anchor, source, path))
            anchor.find(".//{*}cNvPr").set("id", str(number))

    def _tables(self) -> set[tuple[int, int]]:
        """Carries over the edits to tables. Returns a cell of each, so that its formulas are computed again."""
        own = _tables_on(self.book, self.path)
        old, new = _tables_on(self.before.book, self.old_path), _tables_on(self.after.book, self.new_path)
        for name in own.keys() - new.keys():
            self.book.unlink(self.path, own[name][0])
            detach(next(one for one in self._root.iter("{*}tablePart") if own[name][0] in relation_ids(one)))
        changed: set[tuple[int, int]] = set()
        for name, (relation_id, table) in new.items():
            if name not in own:
                if (listed := self._root.find("{*}tableParts")) is None:
                    place(self._root, listed := child_of(self._root, "tableParts"), _ORDER)
                entry = next(one for one in self._new.iter("{*}tablePart") if relation_id in relation_ids(one))
                listed.append(self.borrower.element(entry, self.new_path, self.path))
                listed.set("count", str(len(listed)))
                continue
            mine, was = own[name][1], old[name][1]
            edits = {key: value for key, value in table.items() if key != "id" and was.get(key) != value}
            mine.attrib.update(edits)
            if "ref" in edits:
                changed |= set(map(coordinate_to_tuple, next(rows_from_range(edits["ref"]))))
            for child in table:
                if etree.tostring(child) not in map(etree.tostring, was):
                    mine[:] = [one for one in mine if one.tag != child.tag]
                    place(mine, copy.deepcopy(child), _TABLE_ORDER)
        return changed

    def _comments(self) -> None:
        old = self.before.book.parts.get(self.before.book.related("comments", self.old_path) or "")
        new = self.after.book.parts.get(self.after.book.related("comments", self.new_path) or "")
        if old == new:
            return
        drawings = [used for one in self._root.iterfind("{*}legacyDrawing") for used in relation_ids(one)]
        notes = [one.get("Id") for one, _ in self.book.relations(self.path) if "omment" in kind_of(one)]
        self.book.unlink(self.path, *drawings, *notes)
        self._replace("legacyDrawing")
        for relation, _ in self.after.book.relations(self.new_path):
            if kind_of(relation) == "comments":
                self.borrower.relation(self.new_path, relation.get("Id"), self.path)


def _tables_on(book: Package, sheet: str) -> dict[str, tuple[str, Element]]:
    """Each table by its name, with the id of its relation."""
    tables = [(one.get("Id"), book.xml(path)) for one, path in book.relations(sheet) if kind_of(one) == "table"]
    return {table.get("displayName"): (relation_id, table) for relation_id, table in tables}


def _content(book: Package, cell: Element | None) -> object:
    if cell is None or not len(cell):
        return None
    if (formula := cell.find("{*}f")) is not None:
        return formula.text, dict(formula.attrib)
    return value if (value := book.value_of(cell)) is not None else (cell.get("t"), cell.findtext("{*}v"))


def _look(version: Version, element: Element | None) -> object:
    return version.looks[0 if element is None else int(element.get("s", 0))]


def _layout(version: Version, row: Element | None) -> object:
    attributes = {} if row is None else {name: value for name, value in row.items() if name not in ("r", "s")}
    return attributes, _look(version, row)


def _anchors(version: Version, sheet: str) -> Iterator[tuple[str, Element]]:
    if path := version.book.related("drawing", sheet):
        yield from ((version.content(anchor, path), anchor) for anchor in version.book.xml(path))


def _position(anchor: Element) -> list[object]:
    return [*(one.text for one in anchor.iterfind("{*}from/*")), anchor.find(".//{*}chart") is None]
