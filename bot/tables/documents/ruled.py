"""Finds the tables that a page's lines and shadings draw, and sorts words into their cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pdfplumber.page import Page
from pdfplumber.table import Table
from pdfplumber.utils.clustering import cluster_objects

from bot.tables.documents.lines import Box, Word, is_amount
from bot.tables.documents.pieces import cell_of, has_values, kinds_of
from bot.tables.layout.shape import is_year

Edge = dict[str, Any]
_NEAR = 3


def ruled_tables(page: Page) -> list[Table]:
    """The page's ruled tables, the smallest first, since one may stand in a cell of another."""
    found = page.debug_tablefinder()
    tables = found.tables
    if sides := [side for table in tables for side in _open_sides(table.bbox, found.edges)]:
        tables = page.find_tables({"explicit_vertical_lines": sides, "explicit_horizontal_lines": sides})
    return sorted(tables, key=lambda table: (table.bbox[2] - table.bbox[0]) * (table.bbox[3] - table.bbox[1]))


def _open_sides(box: Box, edges: Sequence[Edge]) -> Iterator[Edge]:
    """A table with only inner lines has no closed cells along its sides. This draws those where its lines end."""
    across, down = _through(box, edges, "h"), _through(box, edges, "v")
    if not (across and down):
        return
    left, right = max(edge["x0"] for edge in across), min(edge["x1"] for edge in across)
    top, bottom = max(edge["top"] for edge in down), min(edge["bottom"] for edge in down)
    # Under an invoice's items only the columns of its totals go on, so the sides need reach no further than the rows.
    first, last = min(edge["top"] for edge in across), max(edge["top"] for edge in across)
    has_sides = all(_through((x, first, x, last), edges, "v") for x in (left, right))
    if has_sides and max(box[1] - top, bottom - box[3]) < 2 * _NEAR:
        return
    frame = {"object_type": "rect_edge", "x0": left, "top": top, "x1": right, "bottom": bottom}
    for x in left, right:
        yield frame | {"orientation": "v", "x0": x, "x1": x, "width": 0, "height": bottom - top}
    for y in top, bottom:
        yield frame | {"orientation": "h", "top": y, "bottom": y, "width": right - left, "height": 0}


def _through(box: Box, edges: Sequence[Edge], way: str) -> list[Edge]:
    """The lines that run through all of a box, across it or down."""
    left, top, right, bottom = box
    starts, stops = ((left, bottom), (right, top)) if way == "h" else ((right, top), (left, bottom))
    return [
        edge
        for edge in edges
        if edge["orientation"] == way
        and max(edge["x0"] - starts[0], edge["top"] - starts[1], stops[0] - edge["x1"], stops[1] - edge["bottom"])
        < _NEAR
    ]


def cells_at(cells: Sequence[Box], parts: Sequence[Word]) -> list[Box | None]:
    """The cell that has the middle of each word or letter."""
    boxes = np.array(cells)
    middles = (((part.left + part.right) / 2, (part.top + part.bottom) / 2) for part in parts)
    found = (np.flatnonzero(((boxes[:, :2] <= middle) & (middle < boxes[:, 2:])).all(axis=1)) for middle in middles)
    return [cells[places[0]] if len(places) else None for places in found]


def _texts(cells: Sequence[Box], words: Sequence[Word]) -> dict[Box, str]:
    """Each cell's text. A line between cells parts a word, but letters past the table's edge stay with theirs."""
    held = defaultdict(list)
    for word, home in zip(words, cells_at(cells, words), strict=True):
        is_within = home and home[0] <= word.left and word.right <= home[2]
        homes = [home] * len(word.letters) if is_within else [one or home for one in cells_at(cells, word.letters)]
        for cell in dict.fromkeys(homes):
            text = "".join(letter.text for letter, own in zip(word.letters, homes, strict=True) if own == cell)
            held[cell].append({"text": text, "top": word.top, "left": word.left})
    return {
        cell: "\n".join(
            " ".join(part["text"] for part in sorted(line, key=lambda part: part["left"]))
            for line in cluster_objects(held[cell], "top", _NEAR)
        )
        for cell in cells
    }


def _with_header_apart(rows: list[list[str]]) -> list[list[str]]:
    """Splits the names from the first row, where no line parts them."""
    names, first = ([cell.partition("\n")[side] for cell in rows[0]] for side in (0, 2))
    is_row = rows[1:] and all(first) and kinds_of(first) and kinds_of(first) == kinds_of(rows[1])
    is_years = all(is_year(cell) for cell in first if has_values([cell]))
    return [names, first, *rows[1:]] if is_row and not (has_values(names) or is_years) else rows


def _is_row(line: str) -> bool:
    return has_values([line]) or is_amount(line.rpartition(" ")[2])


def ruled_rows(table: Table, words: Sequence[Word]) -> list[list[str]]:
    """Rows with all of `words`, or none where the lines only shade a row or frame many, and so make no cells."""
    texts = _texts(table.cells, words)
    cut = [[cell and texts[cell] for cell in row.cells] for row in table.rows]
    rows = [[cell or "" for cell in row] for row in cut]
    edges = sorted({cell[0] for cell in table.cells})
    for index, (row, own) in enumerate(zip(cut, table.rows, strict=True)):
        # Between shaded rows, a plain one has no lines of its own, so it is cut where theirs are.
        if row[0] and row.count(None) == len(row) - 1 > 0:
            boxes = [(left, own.bbox[1], right, own.bbox[3]) for left, right in pairwise([*edges, table.bbox[2]])]
            inside = [word for word in words if word.is_in(own.bbox)]
            parts = [" ".join(word.text for word in inside if word.is_in(box)) for box in boxes]
            is_cut = any(one.left + 1 < edge < one.right - 1 for one in inside for edge in edges)
            if has_values(parts[1:]) and not is_cut and sorted(row[0].split()) == sorted(" ".join(parts).split()):
                rows[index] = parts
    for place in range(len(edges) - 1, 0, -1):
        # A line that only a title or a header has parts no columns.
        is_spanned = sum(row[place] is None for row in cut) > len(cut) / 2
        if is_spanned and not any(row[place - 1] and row[place] for row in rows):
            rows = [[*row[: place - 1], row[place - 1] + row[place], *row[place + 1 :]] for row in rows]
    rows = _with_header_apart(rows)
    cells = [cell.splitlines() for row in rows for cell in row]
    if len(rows) < 2 or len(rows[0]) < 2 or any(sum(map(_is_row, cell)) > 1 for cell in cells):
        return []
    return [[cell_of(cell) for cell in row] for row in rows]
