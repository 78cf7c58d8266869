"""A document as lines of text and blocks of rows, and the grids that those make."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import CENTS, Kind, is_value, kind_of
from bot.tables.documents.guides import is_guide
from bot.tables.grid import Grid, columns_of, grid_of
from bot.tables.layout.labels import BALANCE_LABEL, RESULT_LABEL, TOTAL_LABEL
from bot.tables.layout.shape import is_year
from bot.tables.sheet import Prose

_WORKED_OUT = re.compile(f"(?i){TOTAL_LABEL}|{BALANCE_LABEL}|{RESULT_LABEL}")
_FOOTNOTE = re.compile(r"(?<=\d)(?<!\b10)[¹²³⁴-⁹]$")
_SAMPLE, _RECORDS = 200, 5


@dataclass(frozen=True)
class Block:
    rows: list[list[str]]
    how: str = ""
    """Completes "I read this table …"."""
    page: int = 0
    """The last one that it is on."""
    notices: tuple[Notice, ...] = ()

    @property
    def is_table(self) -> bool:
        """Whether two rows or more have several cells, which a box around a paragraph has not."""
        return sum(sum(map(bool, row)) > 1 for row in self.rows) > 1


Piece = str | Block

RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
"""The mark of a footnote must not become one more digit of its figure."""


def grids_of(pieces: Sequence[Piece], *, is_table: bool) -> list[Grid]:
    """The main table first, each with the text between it and its neighbours.

    Raises Prose for a guide, unless someone has said that it `is_table`.
    """
    pieces = _doubting_strays([part for piece in _joined(_with_last_rows(pieces)) for part in _unboxed(piece)])
    places = [place for place, piece in enumerate(pieces) if isinstance(piece, Block)]
    tables = [piece.rows for piece in pieces if isinstance(piece, Block)]
    if not places or (not is_table and is_guide([piece for piece in pieces if isinstance(piece, str)], tables)):
        raise Prose("\n".join(map(_as_text, pieces)))
    grids = []
    for number, (before, place, after) in enumerate(zip([-1, *places], places, [*places[1:], None], strict=False), 1):
        block = pieces[place]
        assert isinstance(block, Block)
        above, below = (
            tuple(line for line in part if isinstance(line, str))
            for part in (pieces[before + 1 : place], pieces[place + 1 : after])
        )
        grid = replace(grid_of(columns_of(block.rows)), document=block.how, notices=block.notices)
        name = f"table {number}" if len(places) > 1 else None
        grids.append(replace(grid, name=name, text_above=above, text_below=below))
    return [grid for _, grid in sorted(zip(tables, grids, strict=True), key=lambda pair: -_weight(pair[0]))]


def _weight(rows: Sequence[list[str]]) -> int:
    """Its size. Addresses and a box of totals may be larger than an invoice's items, but have no named figures."""
    has_records = not is_data(rows[0]) and any(has_values(row) and sum(map(bool, row)) > 2 for row in rows)
    return len(rows) * len(rows[0]) * (_RECORDS if has_records else 1)


def cell_of(text: str) -> str:
    """On one line, and without the mark of a footnote after its figure. 3 over 400 must not become 3 400."""
    lines = [_FOOTNOTE.sub("", " ".join(line.split())) for line in text.splitlines() if line.strip()]
    return ("; " if lines[1:] and all(kind_of(line) == Kind.NUMBER for line in lines) else " ").join(lines)


def has_values(cells: Sequence[str]) -> bool:
    return any(map(is_value, cells))


def _is_same_header(before: Sequence[list[str]], rows: Sequence[list[str]]) -> bool:
    """Whether both have the same first row, whatever its case, its spacing and its footnotes' marks."""
    earlier, own = ([re.sub(r"[\s*†‡]", "", cell).casefold() for cell in one[0]] for one in (before, rows))
    return own == earlier


def _goes_on(before: Sequence[list[str]], rows: Sequence[list[str]]) -> bool:
    """Whether rows start with the same header as those before, or with none."""
    return _is_same_header(before, rows) or is_data(next((row for row in rows[:3] if not _is_slight(row)), rows[0]))


def is_like(before: Sequence[list[str]], rows: Sequence[list[str]]) -> bool:
    """Whether rows start with the same header as those before, or are written as they are."""
    return _is_same_header(before, rows) or bool(
        {*map(kinds_of, rows[:2])} & {*map(kinds_of, before[-_SAMPLE:])} - {()}
    )


def is_data(row: Sequence[str]) -> bool:
    """Whether it has values, other than the years of a header."""
    values = [*filter(is_value, row)]
    years = [int(value) for value in values if value.isdecimal() and is_year(value)]
    return bool(values) and not (len(years) == len(values) and {abs(a - b) for a, b in pairwise(years)} == {1})


def _is_slight(row: Sequence[str]) -> bool:
    """Whether the row is a heading, or the rest of a row that a page break has cut."""
    return sum(map(bool, row)) <= len(row) / 2 and not has_values(row)


def _continued(before: list[list[str]], rows: list[list[str]]) -> list[list[str]]:
    rows = rows[_is_same_header(before, rows) :]
    if rows and _is_slight(rows[0]) and (not rows[0][0] or rows[0][0][0].islower()) and has_values(before[-1]):
        mended = [f"{one} {rest}".strip() for one, rest in zip_longest(before[-1], rows[0], fillvalue="")]
        return [*before[:-1], mended, *rows[1:]]
    return [*before, *rows]


def _with_last_rows(pieces: Sequence[Piece]) -> list[Piece]:
    """Rejoins a whole record that fell outside its table's lines, as one does that is unshaded or alone on a page."""
    kept = list(pieces)
    for place, last, rows in _strays(pieces):
        table = kept[last]
        assert isinstance(table, Block)
        if isinstance(pieces[place], str) and _is_record(rows[0]) and len(rows[0]) == len(table.rows[0]):
            kept[last], kept[place] = replace(table, rows=[*table.rows, *rows]), ""
    return kept


def _doubting_strays(pieces: list[Piece]) -> list[Piece]:
    counts: Counter[int] = Counter()
    for place, last, rows in _strays(pieces):
        counts[last] += len(rows)
        # The part that lost its header may be the larger one, and so be taken for the table.
        counts[place] += len(table.rows) if isinstance(table := pieces[last], Block) else 0
    for place, last, rows in _strays(pieces[::-1]):
        is_lost = isinstance(pieces[~place], str) and _is_record(rows[0]) and not counts[len(pieces) + ~place]
        counts[len(pieces) + ~last] += is_lost
    return [
        replace(piece, notices=(*piece.notices, Notice(NoticeKind.STRAY_ROWS, count=counts[place])))
        if isinstance(piece, Block) and counts[place]
        else piece
        for place, piece in enumerate(pieces)
    ]


def _strays(pieces: Sequence[Piece]) -> Iterator[tuple[int, int, list[list[str]]]]:
    """The lines and headerless blocks that are written like the last table's rows: their place, its place, the rows."""
    shapes: set[tuple[str, ...]] = set()
    last = page = 0
    for place, piece in enumerate(pieces):
        rows = piece.rows if isinstance(piece, Block) else [piece.split(" | ")]
        is_alike = rows and kinds_of(rows[0]) in shapes
        if is_alike and not any(map(_WORKED_OUT.fullmatch, rows[0])) and not _is_foot(piece, page):
            yield place, last, rows
        if isinstance(piece, Block) and piece.is_table:
            counts = Counter(map(kinds_of, rows[1:][-_SAMPLE:]))
            last, page, shapes = place, piece.page, {shape for shape, count in counts.items() if shape and count > 1}


def _is_foot(piece: Piece, page: int) -> bool:
    """Whether it is a page's footer: a few words with the number of a page near this one, or with a year."""
    cells = piece.split(" | ") if isinstance(piece, str) else []
    return len(cells) == 2 and any(is_year(one) or (one.isdecimal() and abs(int(one[:9]) - page) < 2) for one in cells)


def _is_record(row: Sequence[str]) -> bool:
    """Whether the row is surely a record. One name with figures may as well be a target or last year's total."""
    return len(shape := kinds_of(row)) > 2 and (shape[0] == "date" or shape.count("text") > 1)


def kinds_of(row: Sequence[str]) -> tuple[str, ...]:
    """The kind of each filled cell. Empty for a header."""
    cells = [*filter(None, row)]
    kinds = tuple(
        "cents" if kind == Kind.NUMBER and CENTS.search(cell) else kind.name.lower()
        for cell, kind in zip(cells, map(kind_of, cells), strict=True)
    )
    return kinds if len(kinds) > 1 and is_data(cells) else ()


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """A page's first block goes on from the last table if it is as wide, and has the same header or none."""
    joined: list[Piece] = []
    last, page = None, 0
    for piece in pieces:
        before = None if last is None else joined[last]
        if isinstance(piece, Block) and isinstance(before, Block) and last is not None and piece.page > page:
            page = piece.page
            is_same = _goes_on(before.rows, piece.rows) or not any(map(has_values, before.rows))
            is_same &= piece.how == before.how or is_like(before.rows, piece.rows)
            if is_same and len(piece.rows[0]) == len(before.rows[0]):
                joined[last] = replace(before, rows=_continued(before.rows, piece.rows), page=page)
                continue
        if isinstance(piece, Block):
            last, page = len(joined), piece.page
        joined.append(piece)
    return joined


def _as_text(piece: Piece) -> str:
    return piece if isinstance(piece, str) else "\n".join(f"| {' | '.join(row)} |" for row in piece.rows)


def _unboxed(piece: Piece) -> list[Piece]:
    if isinstance(piece, str) or piece.is_table:
        return [piece] if piece else []
    return [line for row in piece.rows if (line := " | ".join(filter(None, row)))]
