"""Cuts away the rows that are not data. Each stage returns what is left, and its notices."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import Grid, mask
from bot.tables.layout.footer import count_notes
from bot.tables.layout.header import find_header, find_preface

LOOK = 100
"""How many rows at each end are looked at."""
_QUOTED = 100


def cut_header(grid: Grid, header_rows: Sequence[int] | None) -> tuple[Grid, Grid, list[Notice]]:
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
    notices = [_set_aside(grid.between(0, places.start), is_above=True)] if places.start else []
    if len(places) > 1:
        notices.append(Notice(NoticeKind.HEADER_JOINED, rows=header.numbers.tolist()))
    if not places and header_rows is None:
        notices.append(Notice(NoticeKind.NO_HEADER, rows=[grid.numbers[places.start]]))
    if preface:
        notices.append(Notice(NoticeKind.DESCRIBING_ROWS, rows=grid.numbers[preface.start : preface.stop].tolist()))
    return header, grid.between(places.stop + len(preface), len(grid)), notices


def cut_rule(body: Grid) -> tuple[Grid, list[Notice]]:
    """Databases print a row of dashes under the header."""
    cells = [cell for row in body.rows(0, 1) for cell in row if cell]
    if len(cells) < 2 or any(cell.strip("-=") for cell in cells):
        return body, []
    return body.between(1, len(body)), [Notice(NoticeKind.DASHES, rows=[body.numbers[0]])]


def cut_repeated_header(header: Grid, body: Grid) -> tuple[Grid, list[Notice]]:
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
    return body.where(~is_repeat), [Notice(NoticeKind.HEADER_REPEATED, rows=body.numbers[is_repeat].tolist())]


def cut_comments(body: Grid) -> tuple[Grid, list[Notice]]:
    """Lines that start with # and hold nothing else."""
    first, *others = body.cells.columns
    if not others or not all(column.null_count for column in others):
        return body, []
    is_comment = mask(pc.match_substring_regex(first, "^#[^0-9]"))
    for column in others:
        is_comment &= mask(column.is_null())
    if not 0 < is_comment.sum() < len(body) / 2:
        return body, []
    return body.where(~is_comment), [Notice(NoticeKind.COMMENTS, rows=body.numbers[is_comment].tolist())]


def cut_notes(body: Grid) -> tuple[Grid, list[Notice]]:
    start = max(0, len(body) - LOOK)
    end = len(body) - count_notes(body.rows(start, len(body)), body.numbers[start:].tolist(), body.rows(0, LOOK))
    return body.between(0, end), [_set_aside(body.between(end, len(body)), is_above=False)] if end < len(body) else []


def _set_aside(part: Grid, *, is_above: bool) -> Notice:
    """A row below the table that opens with a figure may have been data."""
    first = next(filter(None, part.rows(0, 1)[0]))[:_QUOTED]
    below = NoticeKind.FIGURES_BELOW if any(map(str.isdigit, first)) else NoticeKind.NOTES_BELOW
    return Notice(
        NoticeKind.ROWS_ABOVE if is_above else below, rows=range(part.numbers[0], part.numbers[-1] + 1), values=[first]
    )
