"""Carries what a cell changed in a workbook over into the uploaded file, which otherwise stays as it was.

openpyxl loses whatever it does not understand. So the upload is also put through it unedited, and the difference
between that and the cell's file is exactly what the code did.
"""

import copy
import io
import re
from collections.abc import Iterable

import openpyxl

from bot.finishing.workbooks.borrowing import Borrower, Version
from bot.finishing.workbooks.package import (
    TYPES,
    WORKBOOK,
    Element,
    Package,
    Spot,
    child_of,
    detach,
    kind_of,
    local_name,
    place,
    relation_ids,
)
from bot.finishing.workbooks.sheet_grafting import SheetGraft
from bot.finishing.workbooks.writers import UNTOUCHED

_ORDER = """fileVersion fileSharing workbookPr AlternateContent revisionPtr workbookProtection bookViews sheets
    functionGroups externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches extLst"""


def graft(upload: Package, edited: Package, places: list[str]) -> tuple[Package, set[Spot]] | None:
    """The upload with the edits, and the cells whose content or meaning changed. None if they cannot be joined."""
    book = Package(upload.data)
    origins = _origins(book, edited, places)
    # Nothing need be read of the rows that the code left alone, which in a large workbook are nearly all.
    was_at = {name: f"{place}{UNTOUCHED}" for place, name in enumerate(book.sheets)}
    untouched = {
        name for name, at in zip(edited.sheets, places, strict=False) if was_at.get(origins.get(name, "")) == at
    }
    same = [origins[name] for name in untouched]
    openpyxl.load_workbook(io.BytesIO(_without_rows(upload.data, same).packed())).save(unedited := io.BytesIO())
    gone = book.sheets.keys() - origins.values()
    taken = {origin: name for name, origin in origins.items() if name != origin and origin in edited.sheets}
    changed = _follow_taken_names(book, edited, taken, gone)
    base, edited = _without_rows(unedited.getvalue(), same), _without_rows(edited.data, untouched)
    # Slicers and pivot tables share caches across sheets, and those would be left with a removed sheet's data.
    has_caches = any(kind_of(one).endswith(("Cache", "CacheDefinition")) for one, _ in book.relations(WORKBOOK))
    if not book.related("styles") or base.sheets.keys() != book.sheets.keys() or (gone and has_caches):
        return None
    before, after = Version(base), Version(edited)
    borrower = Borrower(book, after)
    for name, origin in origins.items():
        paths = book.sheets[origin], base.sheets[origin], edited.sheets[name]
        changed |= {(name, *at) for at in SheetGraft(book, before, after, borrower, *paths).apply()}
    _graft_sheet_list(book, edited, origins, borrower)
    _graft_names(book, base, edited, origins)
    for name in "workbookProtection", "bookViews":
        old, new = (version.book.xml(WORKBOOK).find(f"{{*}}{name}") for version in (before, after))
        if old is not None and new is not None and before.content(old, WORKBOOK) != after.content(new, WORKBOOK):
            book.xml(WORKBOOK)[:] = [one for one in book.xml(WORKBOOK) if local_name(one) != name]
            place(book.xml(WORKBOOK), copy.deepcopy(new), _ORDER)
    for entry in book.xml(TYPES).iterfind(f"*[@PartName='/{WORKBOOK}']"):
        entry.set("ContentType", edited.type_of(WORKBOOK))
    del book.sheets
    for name, origin in origins.items():
        if name != origin and origin not in taken:
            _rename(book, origin, name, book.parts)
    if changed or gone:
        _blank_unused_texts(book)
    return book, changed | _reinterpreted(book, base, edited, origins)


def _without_rows(data: bytes, sheets: Iterable[str]) -> Package:
    package = Package(data)
    for path in (package.sheets[name] for name in sheets if name in package.sheets):
        part = re.sub(rb"(?s)(<(\w+:|)sheetData>).*(</\2sheetData>)", rb"\1\3", package.parts[path], count=1)
        package.parts[path] = re.sub(rb"<(\w+:)?dimension [^>]*/>", b"", part, count=1)
    return package


def ask_for_recalculation(book: Package) -> None:
    root = book.xml(WORKBOOK)
    if (settings := root.find("{*}calcPr")) is None:
        place(root, settings := child_of(root, "calcPr"), _ORDER)
    settings.set("fullCalcOnLoad", "1")


def new_names(upload: Package, edited: Package, places: list[str]) -> dict[str, str]:
    """The name that each sheet of the upload now has. `places` tells where each edited sheet was among those."""
    names = {str(place): name for place, name in enumerate(upload.sheets)}
    pairs = zip(edited.sheets, (place.rstrip(UNTOUCHED) for place in places), strict=False)
    return {names[place]: name for name, place in pairs if place in names}


def _origins(upload: Package, edited: Package, places: list[str]) -> dict[str, str]:
    """Each edited sheet's name with the one that it had. A new sheet in place of a removed one counts as that."""
    now = new_names(upload, edited, places)
    replaced = {name: name for name in edited.sheets if name in upload.sheets and name not in now}
    return replaced | {name: origin for origin, name in now.items()}


def _follow_taken_names(book: Package, edited: Package, taken: dict[str, str], gone: Iterable[str]) -> set[Spot]:
    """`taken` gives the new name of each sheet whose old one another now has. Returns the cells that now mean others.

    Where sheets swap names, everything follows them. Otherwise only a sheet's own formulas and charts do, and the
    others read the sheet that took its name. This comes before the graft, since the code's formulas have the new names.
    """
    is_swap = taken.keys() == set(taken.values())
    parts = {}
    for origin in taken:
        drawing = book.related("drawing", book.sheets[origin])
        charts = [path for _, path in book.relations(drawing)] if drawing else []
        parts[origin] = list(book.parts) if is_swap else [book.sheets[origin], *charts]
        _rename(book, origin, f"[{origin}]", parts[origin])
    for origin, name in taken.items():
        _rename(book, f"[{origin}]", name, parts[origin])
    others = edited.sheets.keys() & {*gone, *(() if is_swap else taken)}
    packages = book, edited
    return {(name, *at) for name in others for one in packages for at in one.cells(one.sheets[name])}


def _reinterpreted(book: Package, base: Package, edited: Package, origins: dict[str, str]) -> set[Spot]:
    """The formulas whose result a change of a name, a hidden row or the sheets' order may have outdated."""

    def meanings(package: Package) -> set[tuple[str, str]]:
        names = {(one.get("name"), one.text) for one in package.xml(WORKBOOK).iter("{*}definedName")}
        return names | {(table.get("displayName"), table.get("ref")) for _, table in package.tables()}

    def hidden(package: Package, sheet: str) -> list[str]:
        return list(package.xml(package.sheets[sheet]).xpath("*/*[@hidden='1']/@r"))

    whole_name = r"(?<![\w.]){}(?![\w.])"
    signs = {whole_name.format(re.escape(name)) for name, _ in meanings(base) ^ meanings(edited)}
    if any(hidden(base, origin) != hidden(edited, name) for name, origin in origins.items()):
        signs.add(r"(SUBTOTAL|AGGREGATE)\(")
    if "/".join(["", *base.sheets, ""]) not in "/".join(["", *edited.sheets, ""]):
        signs.add(r"\w:[\w.]+!|:[^'!(),]+'!")
    if not signs:
        return set()
    names = {one.get("name"): one.text or "" for one in book.xml(WORKBOOK).iter("{*}definedName")}
    while reached := [name for name, text in names.items() if re.search("(?i)" + "|".join(signs), text)]:
        signs |= {whole_name.format(re.escape(name)) for name in reached}
        names = {name: text for name, text in names.items() if name not in reached}
    sign = re.compile("|".join(signs), re.IGNORECASE)
    return {
        (name, *at)
        for name in origins
        for at, formula in book.formulas(book.sheets[name]).items()
        if sign.search(formula)
    }


def _graft_sheet_list(book: Package, edited: Package, origins: dict[str, str], borrower: Borrower) -> None:
    listed = book.xml(WORKBOOK).find("{*}sheets")
    old = {entry.get("name"): entry for entry in listed}
    number, entries = max(int(entry.get("sheetId")) for entry in listed), []
    for wanted in edited.xml(WORKBOOK).iter("{*}sheet"):
        if (entry := old.get(origins.get(wanted.get("name")))) is None:
            entry = borrower.element(wanted, WORKBOOK, WORKBOOK)
            entry.set("sheetId", str(number := number + 1))
        entry.set("name", wanted.get("name"))
        if entry.get("state", "visible") != wanted.get("state", "visible"):
            entry.set("state", wanted.get("state", "visible"))
        entries.append(entry)
    for name in book.xml(WORKBOOK).findall("{*}definedNames/*[@localSheetId]"):
        if (owner := listed[int(name.get("localSheetId"))]) in entries:
            name.set("localSheetId", str(entries.index(owner)))
        else:
            detach(name)
    for entry in listed:
        if entry not in entries:
            book.unlink(WORKBOOK, *relation_ids(entry))
    listed[:] = entries


def _graft_names(book: Package, base: Package, edited: Package, origins: dict[str, str]) -> None:
    def names(package: Package, sheets: list[str]) -> dict[tuple[str, str], Element]:
        return {
            (one.get("name"), sheets[int(one.get("localSheetId"))] if one.get("localSheetId") else ""): one
            for one in package.xml(WORKBOOK).iter("{*}definedName")
        }

    order = [origins.get(name, f"[{name}]") for name in edited.sheets]
    own, old, new, root = names(book, order), names(base, list(base.sheets)), names(edited, order), book.xml(WORKBOOK)
    for key in old | new:
        if key in old and key in new and old[key].text == new[key].text:
            continue
        if key in own:
            detach(own[key])
        if key in new:
            if root.find("{*}definedNames") is None:
                place(root, child_of(root, "definedNames"), _ORDER)
            root.find("{*}definedNames").append(copy.deepcopy(new[key]))


def _rename(book: Package, old: str, new: str, parts: Iterable[str]) -> None:
    """Has all in these parts that refers to a sheet follow its new name, as a spreadsheet program would."""
    quoted = ["'{}'!".format(name.replace("'", "''")) for name in (old, new)]
    pattern = re.compile(rf"""("[^"]*")|{re.escape(quoted[0])}|(?<![\w.'\]]){re.escape(old)}!""", re.IGNORECASE)
    for path in [path for path in parts if path.startswith("xl/") and path.endswith(".xml")]:
        for one in book.xml(path).iter("{*}f", "{*}definedName", "{*}formula", "{*}formula1", "{*}formula2"):
            one.text = one.text and pattern.sub(lambda found: found[1] or quoted[1], _respanned(one.text, old, new))
        for source in book.xml(path).iter("{*}worksheetSource"):
            if source.get("sheet") == old:
                source.set("sheet", new)


def _respanned(formula: str, old: str, new: str) -> str:
    """Renames a sheet at either end of a span such as `Jan:Mar!A1`."""

    def renamed(found: re.Match[str]) -> str:
        ends = (found[1] or found[2] or "").replace("''", "'").split(":")
        if len(ends) != 2 or old not in ends:
            return found[0]
        return "'{}'!".format(":".join(new if end == old else end for end in ends).replace("'", "''"))

    return re.sub(r""""[^"]*"|'((?:[^']|'')+)'!|(?<![\w.!$])([\w.]+:[\w.]+)!""", renamed, formula)


def _blank_unused_texts(book: Package) -> None:
    """Empties the shared texts that no cell uses, so that what the code removed does not stay in the file."""
    if (path := book.related("sharedStrings")) in book.parts:
        cells = (cell for sheet in book.sheets.values() for cell in book.xml(sheet).iter("{*}c"))
        used = {cell.findtext("{*}v") for cell in cells if cell.get("t") == "s"}
        for index, item in enumerate(book.xml(path).iterfind("{*}si")):
            if str(index) not in used:
                item[:] = []
                child_of(item, "t")
