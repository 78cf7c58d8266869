"""Gives results to the formulas that are new or whose inputs changed. Where one could be wrong, it stores none."""

import codecs
import copy
import re
from collections.abc import Collection

import formualizer
from openpyxl.formula.tokenizer import Token, Tokenizer

from bot.finishing.workbooks.borrowing import Borrower, Version
from bot.finishing.workbooks.dependents import Dependents, area_of
from bot.finishing.workbooks.grafting import ask_for_recalculation
from bot.finishing.workbooks.package import WORKBOOK, Element, Package, Spot, kind_of, local_name
from bot.finishing.workbooks.ties import agree, with_ties
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.text.shortening import first_few

# The functions that the calculator gets right, each with the arguments, counted from 0, that may be ranges.
_RANGES_AT = {
    name: re.compile(places)
    for places, names in {
        r"\d+": """SUM AVERAGE MIN MAX COUNT COUNTA COUNTBLANK MEDIAN PRODUCT SUMSQ SUMPRODUCT STDEV STDEVP VAR VARP
            STDEV.S STDEV.P VAR.S VAR.P CORREL SLOPE INTERCEPT RSQ ROWS COLUMNS UNIQUE SORT SORTBY FILTER TRANSPOSE""",
        "0": "COUNTIF INDEX LARGE SMALL PERCENTILE PERCENTILE.INC QUARTILE QUARTILE.INC IRR",
        "1": "VLOOKUP HLOOKUP MATCH",
        "0|2": "SUMIF AVERAGEIF",
        "1|2": "XLOOKUP",
        r"[1-9]\d*": "NPV",
        r"0|\d*[13579]": "SUMIFS AVERAGEIFS MAXIFS MINIFS",
        r"\d*[02468]": "COUNTIFS",
        "": """IF IFS IFERROR IFNA AND OR NOT TRUE FALSE NA CHOOSE ABS SQRT POWER EXP LN LOG LOG10 PI ROUND DATE
            YEAR MONTH DAY EDATE EOMONTH WEEKDAY DAYS TODAY LEFT RIGHT MID LEN TRIM UPPER LOWER SUBSTITUTE CONCAT
            CONCATENATE ISBLANK ISNUMBER ISTEXT ISERROR ISNA PMT PV FV SEQUENCE""",
    }.items()
    for name in names.split()
}
_SURE_ERRORS = ("#DIV/0!", "#N/A")
_FORMATTED_NUMBER = re.compile(r'"(?=.*[%$€£¥,:])[-<>=\d\s.%$€£¥,:]+"')
"""The calculator takes a criterion such as ">50%" for text."""
_TOO_MANY_DIGITS = re.compile(r"\.\d{15}")
"""The calculator puts more of a fraction into a text than a spreadsheet program does."""


def compute(book: Package, changed: Collection[Spot], old_sheets: Collection[str]) -> list[Notice]:
    """Stores the formulas' results. The upload's `old_sheets` keep theirs, but for what the `changed` cells reach."""
    formulas = {(name, *at): text for name, path in book.sheets.items() for at, text in book.formulas(path).items()}
    if not formulas:
        return []
    cells = _cells(book)
    spills = {spot: _spill(spot, cells[spot]) for spot in formulas}
    dependents = Dependents(book, formulas, spills)
    stale = {spot for spot in formulas if spot[0] not in old_sheets or spot in changed} | dependents.broken
    stale |= dependents.of([*changed, *dependents.broken])
    if not stale:
        return []
    unknown = stale | {spot for spot in formulas if _is_blank(cells[spot])}
    defined = book.xml(WORKBOOK).iter("{*}definedName")
    names = {name.get("name").casefold() for name in defined if re.search(r"[:(\[{]", name.text or "")}
    doubtful = {spot for spot in unknown if spills[spot] or not _is_sure(formulas[spot], names)} | dependents.broken
    for spot in stale:
        for filled in cells.keys() & {spot, *spills[spot]}:
            _store(cells[filled], None)
    ask_for_recalculation(book)
    try:
        done = _calculated(book, wanted := {spot: formulas[spot] for spot in unknown - doubtful})
        computed = _cells(done)
        results = {spot: computed[spot] for spot in wanted}
        tied = {spot: with_ties(formula, results[spot]) for spot, formula in wanted.items()}
        again = _cells(_calculated(book, tied)) if tied != wanted else computed
    except OSError as error:
        kind = NoticeKind.FORMULAS_CIRCULAR if "CIRC" in str(error) else NoticeKind.FORMULAS_UNSUPPORTED
        return [Notice(kind)]
    spills |= {spot: _spill(spot, cell) for spot, cell in results.items()}
    texts = {spot: cell.findtext("{*}v", "") for spot, cell in results.items() if cell.get("t") == "str"}
    doubtful |= {spot for spot, text in texts.items() if _TOO_MANY_DIGITS.search(text)}
    failed = {spot: cell.findtext("{*}v") for spot, cell in results.items() if cell.get("t") == "e"}
    doubtful |= {spot for spot, error in failed.items() if error not in _SURE_ERRORS}
    doubtful |= dependents.of([one for spot in doubtful for one in (spot, *spills[spot])])
    # What depends on these was worked out both ways too, and so keeps a result that does not change.
    doubtful |= {
        spot
        for spot in wanted
        if spills[spot] != _spill(spot, again[spot])
        or not all(
            agree(computed[one], again[one]) for one in (spot, *spills[spot]) if one in computed and one in again
        )
    }
    for spot in stale - doubtful:
        _store(cells[spot], results[spot])
    _lay_out_spills(book, done, {spot: spills[spot] for spot in stale & results.keys() if spills[spot]}, doubtful)
    wrong = sorted(failed.keys() & stale - doubtful)
    errors = [f"{spot[0]}!{cells[spot].get('r')} gives {failed[spot]}" for spot in wrong]
    notices = [Notice(NoticeKind.FORMULA_ERRORS, [first_few(errors, 3)])] if errors else []
    if stale & doubtful:
        notices.append(Notice(NoticeKind.FORMULAS_UNSUPPORTED))
    return notices


def _calculated(book: Package, wanted: dict[Spot, str]) -> Package:
    """Works on a copy in which every other formula is only its stored result."""
    if not wanted:
        return book
    for spot, cell in _cells(scratch := Package(book.packed())).items():
        if (formula := cell.find("{*}f")) is None:
            continue
        for name in "cm", "vm":
            cell.attrib.pop(name, None)
        if spot in wanted:
            formula.attrib.clear()
            formula.text = wanted[spot]
            _store(cell, None)
        else:
            cell.remove(formula)
    # The calculator refuses a whole file for one thing in it that it does not know.
    for path in scratch.sheets.values():
        if (root := scratch.xml(path)).find("{*}sheetData") is not None:
            for extra in [one for one in root if local_name(one) not in ("sheetData", "tableParts")]:
                root.remove(extra)
    for _, table in scratch.tables():
        for column in table.iterfind("{*}tableColumns/*"):
            column[:] = []
    extras = [one for one, path in scratch.relations(WORKBOOK) if "richData" in path or kind_of(one) == "sheetMetadata"]
    scratch.unlink(WORKBOOK, *(one.get("Id") for one in extras))
    # After a byte-order mark it takes each text from three bytes too early.
    scratch.parts = {path: data.removeprefix(codecs.BOM_UTF8) for path, data in scratch.parts.items()}
    return Package(formualizer.recalculate_xlsx_bytes(scratch.packed())["bytes"])


def _lay_out_spills(book: Package, done: Package, spills: dict[Spot, list[Spot]], doubtful: Collection[Spot]) -> None:
    """Marks each new formula whose result fills several cells as one that spills, and gives those their values."""
    if not spills:
        return
    if not book.related("sheetMetadata"):
        relation = next(one for one, _ in done.relations(WORKBOOK) if kind_of(one) == "sheetMetadata")
        Borrower(book, Version(done)).relation(WORKBOOK, relation.get("Id"), WORKBOOK)
    computed = _cells(done)
    cells = {
        (sheet, *at): cell
        for sheet in {spot[0] for spot in spills}
        for at, cell in book.make_cells(
            book.sheets[sheet], [one[1:] for filled in spills.values() for one in filled if one[0] == sheet]
        ).items()
    }
    for spot, filled in spills.items():
        cells[spot].set("cm", "1")
        cells[spot].find("{*}f").attrib.update(computed[spot].find("{*}f").attrib)
        for one in filled if spot not in doubtful else ():
            _store(cells[one], computed.get(one))


def _is_sure(formula: str, names: Collection[str]) -> bool:
    """Whether it keeps to what the calculator gets right: no functions of arrays, and no fractions tested as equal.

    `names` are those that stand for more than one cell.
    """
    tokens = [token for token in Tokenizer(f"={formula}").items if token.type != Token.WSPACE] if formula else []
    calls: list[tuple[str, int]] = []
    for at, token in enumerate(tokens):
        before, after = tokens[max(0, at - 1)], tokens[min(at + 1, len(tokens) - 1)]
        # One span of sheets, such as `Jan:Mar!A1`, would have the calculator give up on the whole workbook.
        if token.type == Token.ARRAY or (token.subtype == Token.RANGE and ":" in token.value.rpartition("!")[0]):
            return False
        if token.type == Token.FUNC and token.subtype == Token.OPEN:
            calls.append((re.sub(r"_xl\w+\.", "", token.value[:-1]).upper(), 0))
            if calls[-1][0] not in _RANGES_AT:
                return False
        elif token.type == Token.FUNC:
            calls.pop()
        elif token.type == Token.SEP and calls:
            calls[-1] = calls[-1][0], calls[-1][1] + 1
        elif token.subtype == Token.RANGE and (_is_range(token.value) or token.value.casefold() in names):
            name, argument = calls[-1] if calls else ("IF", 0)
            is_alone = {before.type, after.type} <= {Token.FUNC, Token.SEP}
            if not _RANGES_AT[name].fullmatch(str(argument)) or not (is_alone or name in ("SUMPRODUCT", "FILTER")):
                return False
        elif token.subtype == Token.TEXT and _FORMATTED_NUMBER.fullmatch(token.value):
            if calls and re.fullmatch(r"\w+IFS?", calls[-1][0]):
                return False
        elif token.type == Token.OP_IN and token.value in ("=", "<>"):
            is_lone = at < 2 or tokens[at - 2].type != Token.OP_IN
            is_plain = is_lone and before.subtype == Token.RANGE and after.value.isdigit()
            if not is_plain and Token.TEXT not in (before.subtype, after.subtype):
                return False
    return bool(tokens)


def _is_range(reference: str) -> bool:
    return ":" in reference or ("[" in reference and "#This Row" not in reference)


def _cells(book: Package) -> dict[Spot, Element]:
    return {(name, *at): cell for name, path in book.sheets.items() for at, cell in book.cells(path).items()}


def _is_blank(cell: Element) -> bool:
    return not cell.findtext("{*}v") and cell.get("t") != "str"


def _spill(spot: Spot, cell: Element) -> list[Spot]:
    """The cells that an array formula or a data table fills."""
    formula = cell.find("{*}f")
    if formula.get("t") not in ("array", "dataTable") or not formula.get("ref"):
        return []
    _, left, top, right, bottom = area_of("", formula.get("ref"))
    return [(spot[0], row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)]


def _store(cell: Element, result: Element | None) -> None:
    cell[:] = cell.findall("{*}f")
    cell.attrib.pop("t", None)
    if result is not None:
        cell.extend(map(copy.deepcopy, result.findall("{*}v")))
        cell.attrib.update({"t": result.get("t")} if result.get("t") else {})
