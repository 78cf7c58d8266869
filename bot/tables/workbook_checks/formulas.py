"""What an xlsx sheet's formulas say about its rows: which cells are worked out from others in their own column."""

import re
from collections.abc import Iterator

from bot.tables.grid import Derived, Role

_FORMULA = re.compile(r'<c r="([A-Z]+)(\d+)"[^>]*><f\b([^>]*?)(?:/>|>([^<]*))')
_ELSEWHERE = re.compile(r"""&quot;.*?&quot;|"[^"]*"|(?:'[^']*'|[\w.]+)![$\w:]+""")
_REFERENCE = re.compile(r"(?<![\w.])([A-Z]{1,3})(\d+)(?::([A-Z]{1,3})(\d+))?(?![\w(])")
_SUM = re.compile(r"\+?(?:SUM\(|SUBTOTAL\((?:10)?9,)[^()*/-]*\)")
_SHARE_OR_REST = re.compile(r"(?:^|\*)(?:0?\.\d+|[\d.]+%)(?:\*|$)|^[\d.]+-")

Spans = list[tuple[int, int]]


def derived_cells(xml: bytes) -> dict[tuple[int, str], Derived]:
    """The cells derived from their own column, by row and letters. A formula that is filled down is a record's."""
    own = {cell: (text, spans) for cell, text, spans in _formulas(xml) if spans}
    found: dict[tuple[int, str], Derived] = {}
    added: dict[str, Spans] = {}
    for (row, column), (text, spans) in own.items():
        is_filled_down = any(_is_moved((text, spans), own.get((row + by, column), ("", [])), by) for by in (-1, 1))
        # A figure that comes from one typed in, such as the tax on a salary, is an item too.
        is_single = len({row for span in spans for row in span}) == 1 and not _SUM.fullmatch(text)
        if not is_filled_down and (not is_single or (spans[0][0], column) in found):
            role = Role.SUM if _SUM.fullmatch(text) else Role.RESULT
            found[row, column] = Derived(role, min(spans)[0], max(last for _, last in spans))
            added.setdefault(column, []).extend(() if re.search("[*/]", text) else spans)
    for (row, column), cell in found.items():
        is_share = bool(re.search("[*/]", own[row, column][0]))
        text, spans = own[row, column]
        is_taken_in = any(a <= row <= b and (is_share or a < b) for a, b in added[column])
        # A small share of typed figures, or what is left of a round sum, may be a cost of its own.
        is_on_top = _SHARE_OR_REST.search(text) and not any((end, column) in found for span in spans for end in span)
        if cell.role == Role.RESULT and (is_taken_in or is_on_top):
            found[row, column] = cell._replace(role=Role.ADDED)
    return found


def _is_moved(one: tuple[str, Spans], other: tuple[str, Spans], by: int) -> bool:
    """Whether two formulas differ only in that some rows are so many further on. The rest are anchored."""
    moves = {new - old for pair in zip(one[1], other[1], strict=False) for old, new in zip(*pair, strict=True)}
    return moves - {0} == {by} and _REFERENCE.sub("", one[0]) == _REFERENCE.sub("", other[0])


def _formulas(xml: bytes) -> Iterator[tuple[tuple[int, str], str, Spans]]:
    """Each formula's cell, its text, and the rows of its own column that it refers to."""
    shared: dict[str, tuple[int, str, Spans]] = {}
    for column, number, options, formula in _FORMULA.findall(xml.decode(errors="replace")) if b"</f>" in xml else ():
        row, text = int(number), _ELSEWHERE.sub("", formula).replace("$", "").replace(" ", "")
        references = _REFERENCE.findall(text)
        spans = [(int(a), int(b or a)) for left, a, right, b in references if left == column and right in ("", column)]
        if key := re.search(r'si="(\d+)"', options):
            # Only the first of the cells that share a formula has its text.
            first, text, spans = shared.setdefault(key[1], (row, text, spans))
            spans = [(a + row - first, b + row - first) for a, b in spans]
        yield (row, column), text, sorted({*spans})
