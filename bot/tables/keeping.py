"""Keeps the words that a table's rows do not hold, and the cells of a sheet that is a form, each within a budget."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from bot.notices.kinds import BY_ROW, Level
from bot.tables.aside import Aside, AsideKind
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import TEXT, Grid, Row, column_letters
from bot.tables.sheet import Sheet
from bot.text.shortening import clip

_ROOM, _LONGEST, _MOST_ROWS = 4000, 800, 200
_FORM_ROWS, _FORM_ROOM, _MERGED_ROWS, _FEW_FIGURES = 100, 5000, 4, 3


def around(part: Grid, kind: AsideKind) -> Iterator[Aside]:
    return (Aside(kind, _line(row)) for row in part.rows(0, _MOST_ROWS))


def within(body: Grid, rows: dict[int, AsideKind]) -> Iterator[Aside]:
    """An aside for each of the `rows` that leave the body. One with many figures keeps only its words."""
    for gone, place in islice(enumerate(sorted(rows)), _MOST_ROWS):
        [row] = body.rows(place, place + 1)
        words = tuple(cell for cell in row if kind_of(cell) != Kind.NUMBER)
        yield Aside(rows[place], _line(row if len(row) - len(words) <= _FEW_FIGURES else words), place - gone)


def fitted(asides: Iterable[Aside]) -> tuple[Aside, ...]:
    """As many as fit, in the order given."""
    kept, room, left_out = [], _ROOM, 0
    for aside in asides:
        if len(aside.text) < room:
            kept.append(aside)
            room -= len(aside.text) + 10
        else:
            left_out += 1
    return (*kept, Aside("more", "", left_out)) if left_out else tuple(kept)


def form_cells(grid: Grid, tables: Sequence[Sheet]) -> tuple[str, ...]:
    """A line for each row of a small sheet that is a form or a statement, whose meaning lies in its layout."""
    if len(grid) > _FORM_ROWS or grid.is_records or len(grid) * grid.cells.num_columns > 20 * _FORM_ROOM:
        return ()
    # A form merges cells all the way down, and a list only in its title and header.
    merged_rows = {number for (number, _), span in grid.merged.items() if span > 1}
    if len(tables) == 1 and len(merged_rows) <= _MERGED_ROWS and _is_list(tables[0]):
        return ()
    letters = [column_letters(int(name)) for name in grid.cells.column_names]
    lines = []
    rows = grid.rows(0, len(grid))
    for number, row, above in zip(grid.numbers, rows, [(None,) * len(letters), *rows], strict=False):
        start = next(place for place, cell in enumerate(row) if cell)
        cells = [
            "^" if cell == over and kind_of(cell) == Kind.TEXT else " ".join((cell or "").split())
            for cell, over in zip(row[start:], above[start:], strict=True)
        ]
        lines.append(f"{letters[start]}{number} {'|'.join(cells).rstrip('|')}")
    return tuple(lines) if sum(map(len, lines)) <= _FORM_ROOM else ()


def _is_list(sheet: Sheet) -> bool:
    """Whether the sheet is a plain list: named columns, each of one kind, and rows of one sort, beyond doubt."""
    table = sheet.data
    if any(one.kind.level == Level.DOUBT and one.kind not in BY_ROW for one in sheet.notices):
        return False
    if table.num_columns < 2 or not table.num_rows:
        return True
    if sum(aside.kind in ("total", "heading") for aside in sheet.asides) > 2:
        return False
    if sum(aside.kind in ("above", "below") for aside in sheet.asides) > max(2, table.num_rows):
        return False
    kinds = [[*map(kind_of, column.drop_null().to_pylist())] for column in table.columns if column.type == TEXT]
    if any(own and 0.2 <= own.count(Kind.NUMBER) / len(own) <= 0.9 and own.count(Kind.TEXT) > 1 for own in kinds):
        return False
    filled = sum(np.asarray(column.is_valid(), dtype=int) for column in table.columns)
    unnamed = sum(name.startswith("column_") for name in table.column_names)
    return bool(np.sum(filled == 1) < 2 and not 1 < unnamed < table.num_columns)


def _line(row: Row) -> str:
    return clip(" | ".join(" ".join(cell.split()) for cell in row if cell), _LONGEST)
