"""Takes out of a workbook whatever would reach outside it, and makes text of the formulas that may not go out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from bot.finishing.workbooks.formula_rules import fault_of, normalised, with_prefixes
from bot.finishing.workbooks.package import WORKBOOK, Element, Package, detach, kind_of, relation_ids, set_value
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.text.shortening import first_few

_CONNECTIONS = "links to other files and databases"
_REMOVED = {
    **dict.fromkeys(("externalLink", "connections", "queryTable", "powerPivotData"), _CONNECTIONS),
    **dict.fromkeys(("vbaProject", "control", "webextensiontaskpanes", "extensibility"), "macros and controls"),
    **dict.fromkeys(("oleObject", "package", "aFChunk"), "embedded objects"),
    # It lists the cells that have formulas, and Excel makes it anew.
    "calcChain": "",
}
_FORMULA_TAGS = "{*}f", "{*}formula", "{*}formula1", "{*}formula2", "{*}calculatedColumnFormula", "{*}totalsRowFormula"
_FROM_A_TABLE = "it is text from a table"


@dataclass
class Known:
    """What came from the thread's tables and uploads, and so was not written by its code."""

    texts: set[str] = field(default_factory=set)
    """Texts that look like formulas, normalised."""
    cells: dict[tuple[str, str, str], str | float | None] = field(default_factory=dict)
    """The stored result of each uploaded formula, by its sheet, its cell and its normalised text."""
    rules: set[str] = field(default_factory=set)
    """The uploads' other formulas, such as those of names and conditional formats, normalised."""

    def add_workbook(self, upload: Package) -> None:
        for sheet, path in upload.sheets.items():
            for cell in upload.xml(path).iter("{*}c"):
                value, formula = upload.value_of(cell), cell.find("{*}f")
                if formula is not None:
                    self.cells[sheet, cell.get("r"), normalised(formula.text or "")] = value
                elif isinstance(value, str):
                    self.add_text(value)
        for path in _holders(upload):
            self.rules |= {normalised(one.text or "") for one in upload.xml(path).iter(*_FORMULA_TAGS)}
        self.rules |= {normalised(name.text or "") for name in upload.xml(WORKBOOK).iter("{*}definedName")}

    def add_text(self, text: str) -> None:
        """Notes the text from its `=` on, since code may have cut off whatever stood before that."""
        if "=" in text:
            self.texts.add(normalised(text[text.index("=") :]))


def make_safe(book: Package, known: Known) -> list[Notice]:
    """Edits the workbook, and returns a notice for each kind of thing that it changed."""
    if any("acrosheet" in kind_of(relation) for relation, _ in book.relations(WORKBOOK)):
        raise ValueError("a macro sheet")
    removed = remove_links(book)
    bad_names = _remove_bad_names(book, known)
    changed: dict[tuple[NoticeKind, str], list[str]] = {}
    for sheet, path in book.sheets.items():
        _check_cells(sheet, book.xml(path), book.sheets, bad_names, known, changed)
    rules = _remove_bad_rules(book, bad_names, known)
    removed += ["names and rules that reach outside"] if bad_names or rules else []
    return [
        *(Notice(kind, [first_few(cells, 3), fault], count=len(cells)) for (kind, fault), cells in changed.items()),
        *([Notice(NoticeKind.LINKS_REMOVED, removed)] if removed else []),
    ]


def remove_links(book: Package, kept: Collection[str] = ()) -> list[str]:
    """Returns what it removed, in words. `kept` are the paths of embedded files that have been checked."""
    removed: Counter[str] = Counter()
    for path in ["", *book.parts]:
        ids = set()
        for relation, target in book.relations(path):
            if relation.get("TargetMode", "Internal") != "Internal":
                removed["links to the web or to other files"] += 1
            elif kind_of(relation) in _REMOVED and target not in kept:
                removed[_REMOVED[kind_of(relation)]] += 1
            elif kind_of(relation) == "customXml" and "DataMashup".encode("utf-16-le") in book.parts.get(target, b""):
                removed[_CONNECTIONS] += 1
            else:
                continue
            ids.add(relation.get("Id"))
        if not ids:
            continue
        book.unlink(path, *ids)
        root = book.xml(path) if path in book.parts else None
        for element in [] if root is None else [one for one in root.iter("*") if ids & set(relation_ids(one))]:
            if element.tag.endswith("}hyperlink") and len(element):
                # In a Word file the link holds its words.
                element.attrib.clear()
            elif element.getparent() is not None:
                detach(element)
        if root is not None and root.get("tableType") == "queryTable":
            for element in root.iter("*"):
                for name in "tableType", "connectionId", "queryTableFieldId", "uniqueName":
                    element.attrib.pop(name, None)
    return [what for what in removed if what]


def _holders(book: Package) -> set[str]:
    """The parts that may have formulas."""
    return {*book.sheets.values(), *(path for path in book.parts if path.startswith(("xl/tables/t", "xl/charts/c")))}


def _remove_bad_names(book: Package, known: Known) -> set[str]:
    """Returns them in lower case. A name that leads to such a name goes too."""
    bad: set[str] = set()
    while names := [one for one in book.xml(WORKBOOK).iter("{*}definedName") if _is_bad(one, book, bad, known)]:
        for name in names:
            bad.add(name.get("name").casefold())
            detach(name)
    return bad


def _remove_bad_rules(book: Package, bad_names: Collection[str], known: Known) -> int:
    """Removes the formulas outside cells that may not go out, with the rule that each belongs to."""
    count = 0
    for path in _holders(book):
        formulas = [one for one in book.xml(path).iter(*_FORMULA_TAGS) if not one.getparent().tag.endswith("}c")]
        for formula in [one for one in formulas if _is_bad(one, book, bad_names, known)]:
            rule = next(formula.iterancestors("{*}cfRule", "{*}dataValidation"), formula)
            if rule.getparent() is not None:
                detach(rule)
            count += 1
    return count


def _is_bad(formula: Element, book: Package, bad_names: Collection[str], known: Known) -> bool:
    text = formula.text or ""
    return bool(text and fault_of(text, book.sheets, bad_names, is_uploaded=normalised(text) in known.rules))


def _check_cells(
    sheet: str,
    root: Element,
    sheets: Collection[str],
    bad_names: Collection[str],
    known: Known,
    changed: dict[tuple[NoticeKind, str], list[str]],
) -> None:
    shared_faults: dict[str, str] = {}
    for formula in list(root.iterfind("{*}sheetData/{*}row/{*}c/{*}f")):
        cell, text = formula.getparent(), formula.text or ""
        key = sheet, cell.get("r"), normalised(text)
        if not text:
            # It repeats an earlier cell's formula.
            fault = shared_faults.get(formula.get("si"))
        elif key not in known.cells and key[2] in known.texts:
            fault = _FROM_A_TABLE
        else:
            fault = fault_of(text, sheets, bad_names, is_uploaded=key in known.cells)
        if not fault:
            formula.text = formula.text if key in known.cells else with_prefixes(text)
            continue
        if formula.get("si"):
            shared_faults[formula.get("si")] = fault
        has_value = known.cells.get(key) is not None
        set_value(cell, known.cells[key] if has_value else f"={text}" if text else None)
        kind = NoticeKind.FORMULAS_AS_VALUES if has_value else NoticeKind.FORMULAS_AS_TEXT
        changed.setdefault((kind, fault), []).append(f"{sheet}!{cell.get('r')}")
