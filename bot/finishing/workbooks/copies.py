"""Drops the copies of cells that charts and pivot tables keep, where an edit has outdated them."""

from collections.abc import Collection

from bot.finishing.workbooks.dependents import Dependents
from bot.finishing.workbooks.package import WORKBOOK, Element, Package, Spot, kind_of, local_name, relation_ids
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice


def forget_copies(book: Package, changed: Collection[Spot] | None) -> list[Notice]:
    """Drops the charts' and pivots' copies of the `changed` cells, or of any cell if that is None.

    Otherwise a preview shows the old numbers, and what the code removed stays in the file.
    """
    readers: list[tuple[str, Element, str]] = [
        (path, reference, reference.findtext("{*}f", ""))
        for path in book.parts
        if path.startswith("xl/charts/chart") and path.endswith(".xml")
        for reference in book.xml(path).iter("{*}numRef", "{*}strRef", "{*}multiLvlStrRef")
        if "[" not in reference.findtext("{*}f", "[")
    ]
    readers += [
        (path, source, source.get("name") or _address(source))
        for relation, path in book.relations(WORKBOOK)
        if kind_of(relation) == "pivotCacheDefinition"
        for source in book.xml(path).iter("{*}worksheetSource")
        if not relation_ids(source)
    ]
    formulas = {("", number, 0): text for number, (_, _, text) in enumerate(readers)}
    for name, path in book.sheets.items() if readers and changed else ():
        formulas |= {(name, *at): text for at, text in book.formulas(path).items()}
    dependents = Dependents(book, formulas, {})
    reached, notices = set(formulas) if changed is None else dependents.of(changed) | dependents.broken, []
    for number, (path, reader, _) in enumerate(readers):
        if (spot := ("", number, 0)) not in reached:
            continue
        if local_name(reader) == "worksheetSource":
            _empty_pivot_cache(book, path)
            notices = [Notice(NoticeKind.PIVOTS_OUTDATED)]
        else:
            reader[:] = reader.findall("{*}f")
            reader[0].text = "#REF!" if spot in dependents.broken else reader[0].text
    return notices


def _address(source: Element) -> str:
    return "'{}'!{}".format(source.get("sheet", "").replace("'", "''"), source.get("ref"))


def _empty_pivot_cache(book: Package, path: str) -> None:
    """Drops a pivot's copy of the data. Its items keep their places, since pivot tables and slicers count them."""
    cache = book.xml(path)
    book.unlink(path, *relation_ids(cache))
    for name in [name for name in cache.attrib if "relationships}" in name or name == "recordCount"]:
        del cache.attrib[name]
    cache.attrib.update({"saveData": "0", "refreshOnLoad": "1", "missingItemsLimit": "0"})
    cells = (cell for sheet in book.sheets.values() for cell in book.xml(sheet).iter("{*}c"))
    present = {str(book.value_of(cell) or "").casefold() for cell in cells} | {""}
    for number, item in enumerate(cache.iterfind("{*}cacheFields/*/{*}sharedItems/{*}s"), 1):
        if item.get("v", "").casefold() not in present:
            item.set("v", f"(removed {number})")
