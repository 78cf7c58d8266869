"""Cuts away the rows that are not data. Each stage returns what is left, and its notices."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from bot.tables.grid import Grid, mask
from bot.tables.layout.footer import count_notes
from bot.tables.layout.header import find_header, find_preface
from bot.tables.wording import quoted, rows_named

LOOK = 100
"""How many rows at each end are looked at."""


def cut_header(grid: Grid, header_rows: Sequence[int] | None) -> tuple[Grid, Grid, list[str]]:
    """Returns the header first."""
    preface = range(0)
    if header_rows is None:
        rows = grid.rows(0, LOOK)
        preface = find_preface(rows)
        places = range(preface.start - 1, preface.start) if preface else find_header(rows, grid.numbers[:LOOK].tolist())
    else:
        start = int(np.searchsorted(grid.numbers, min(header_rows, default=0)))
        places = range(start, start + len(header_rows))
    header = grid.between(places.start, places.stop)
    notices = [_set_aside(grid.between(0, places.start), "above")] if places.start else []
    if len(places) > 1:
        notices.append(f"I joined {rows_named(header.numbers.tolist())} into one header.")
    if not places and header_rows is None:
        overrule = f"the header is row {grid.numbers[places.start]}"
        notices.append(f'I found no header, so the columns are numbered. If that is wrong, say "{overrule}".')
    if preface:
        rows_aside = rows_named(grid.numbers[preface.start : preface.stop].tolist())
        notices.append(f"I set aside {rows_aside}, which describe the columns.")
    return header, grid.between(places.stop + len(preface), len(grid)), notices


def cut_rule(body: Grid) -> tuple[Grid, list[str]]:
    """Databases print a row of dashes under the header."""
    cells = [cell for row in body.rows(0, 1) for cell in row if cell]
    if len(cells) < 2 or any(cell.strip("-=") for cell in cells):
        return body, []
    return body.between(1, len(body)), [f"I set aside row {body.numbers[0]}, which holds only dashes."]


def cut_repeated_header(header: Grid, body: Grid) -> tuple[Grid, list[str]]:
    """Files that were joined end to end, and printed pages, have the header again further down."""
    is_repeat = np.zeros(len(body), dtype=bool)
    for row in header.rows(0, len(header)):
        named = [(name, column) for name, column in zip(row, body.cells.columns, strict=True) if name]
        is_same = np.full(len(body), len(named) > 1)
        for name, column in named:
            if is_same.any():
                is_same &= mask(pc.equal(column, name))
        is_repeat |= is_same
    if not is_repeat.any():
        return body, []
    rows = rows_named(body.numbers[is_repeat].tolist())
    return body.where(~is_repeat), [f"I set aside {rows}, where the header is repeated."]


def cut_comments(body: Grid) -> tuple[Grid, list[str]]:
    """Lines that start with # and hold nothing else."""
    first, *others = body.cells.columns
    if not others or not all(column.null_count for column in others):
        return body, []
    is_comment = mask(pc.match_substring_regex(first, "^#[^0-9]"))
    for column in others:
        is_comment &= mask(column.is_null())
    if not 0 < is_comment.sum() < len(body) / 2:
        return body, []
    return body.where(~is_comment), [f"I set aside the comments in {rows_named(body.numbers[is_comment].tolist())}."]


def cut_notes(body: Grid) -> tuple[Grid, list[str]]:
    start = max(0, len(body) - LOOK)
    end = len(body) - count_notes(body.rows(start, len(body)), body.numbers[start:].tolist(), body.rows(0, LOOK))
    return body.between(0, end), [_set_aside(body.between(end, len(body)), "below")] if end < len(body) else []


def _set_aside(part: Grid, where: str) -> str:
    rows = rows_named(range(part.numbers[0], part.numbers[-1] + 1))
    return f"I set aside {rows} {where} the table ({quoted([next(filter(None, part.rows(0, 1)[0]))])})."
