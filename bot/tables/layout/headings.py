"""Finds the rows that only head a section of a table, such as an account in a ledger."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Grid, Mask, mask, without
from bot.tables.layout.labels import totalled
from bot.tables.layout.worksheet import set_off

_MOST_HEADINGS, _SAMPLE, _LABEL_COLUMNS = 5000, 200, 6
_FIGURES = re.compile(r"\d[ ;\t|]+\S?\d[\d.,]*$|[,;\t|].*[,;\t|]\S?\d[\d.]*$")


def find_headings(body: Grid, totals: Sequence[int]) -> tuple[list[int], list[Notice]]:
    """Rows with one cell of text. They are data, unless totals name or close them, or their column has no more text.

    Also gives a doubt about those that only their emptiness sets apart.
    """
    if not (lone := lone_texts(body := _without_idle_zeros(body, totals))):
        return [], []
    is_data = body.widths() > 1
    is_data[list(totals)] = False
    named = names_in_totals(body, totals)
    headings = {
        row
        for place, texts in (lone.items() if is_data.any() else ())
        if _holds_no_text(body.cells[place], is_data, has_totals=bool(totals))
        or sum(cell.strip(" :").casefold() in named for cell in texts.values()) >= len(texts) / 2
        for row in texts
    }
    headings.update(*(set_off(body, place, texts, is_data) for place, texts in lone.items()))
    is_printed = body.document and is_data.any() and _has_figures_elsewhere(body, is_data)
    doubts = []
    for place, texts in lone.items():
        rows = sorted({*(texts if is_printed else _opening_sections(texts, totals, is_data, body))} - headings)
        if rows and not (totals or headings) and _look_like_records(body, place, rows, is_data):
            # Sections start at the top, and each has records.
            if rows[0] or not is_data[max(texts) :].any():
                continue
            doubts.append(Notice(NoticeKind.HEADINGS_UNSURE, rows=body.numbers[rows].tolist(), places=[place]))
        headings.update(rows)
    return sorted(headings), doubts


def _without_idle_zeros(body: Grid, totals: Sequence[int]) -> Grid:
    """Empties the zeros that formulas leave beside a bold heading, when they are filled down through its row."""
    is_idle = np.isin(body.numbers, [row for row, _ in body.bold]) if body.bold else np.zeros(len(body), dtype=bool)
    is_idle[list(totals)] = False
    if not 0 < is_idle.sum() < len(body) / 2:
        return body
    zeros = [mask(pc.equal(column, "0")) for column in body.cells.columns]
    is_idle &= (body.widths() - sum(zeros) == 1) & (body.widths() < body.cells.num_columns)
    cells = [without(column, pa.array(own & is_idle)) for column, own in zip(body.cells.columns, zeros, strict=True)]
    return replace(body, cells=pa.table(cells, names=body.cells.column_names))


def _look_like_records(body: Grid, place: int, rows: Sequence[int], is_data: Mask) -> bool:
    """Whether no blank row comes before these rows, and they are written as some of the records' names are."""
    column, is_unbroken = body.cells[place], body.is_unbroken
    own, usual = column.take(rows).to_pylist(), column.filter(is_data).drop_null()[:_SAMPLE].to_pylist()
    return is_unbroken and {*map(_manner, own)} <= {*map(_manner, usual)}


def _manner(text: str) -> tuple[int, ...]:
    return text.isupper(), text[0].isupper(), text[-1].isalnum(), ":" in text, text.count(" ") // 3


def _opening_sections(lone: Mapping[int, str], totals: Sequence[int], is_data: Mask, body: Grid) -> list[int]:
    """The lone texts over records: at the top, or just under a total or a blank row. One such may be a record."""
    ends = {-1, *totals, *np.flatnonzero(np.diff(body.numbers) > 1).tolist()}
    end = np.flatnonzero(is_data).max(initial=0)
    # Where every record is well filled in, or the names are written as titles are, they may stand anywhere.
    full = sum(mask(column.is_valid())[is_data].all() for column in body.cells.columns)
    is_titled = all(text.endswith(":") or (text.isupper() and len(text) > 3) for text in lone.values())
    is_full = 0 in lone and full + is_titled > 2
    found: set[int] = set()
    for row in lone:
        if row < end and (is_full or row - 1 in ends or row - 1 in found):
            found.add(row)
    # A run of names with no figures is rather a list that is not filled in yet.
    if not totals and any({row + 1, row + 2} <= found for row in found):
        return []
    return [*found] if sum(is_full or row - 1 in ends for row in found) > 1 else []


def lone_texts(body: Grid) -> dict[int, dict[int, str]]:
    """For each of the first columns, by row, the words that have their row to themselves."""
    columns = body.cells.columns
    if len(columns) < 2 or sum(not column.null_count for column in columns) > 1:
        return {}
    is_alone, found = body.widths() == 1, {}
    for place, column in enumerate(columns[:_LABEL_COLUMNS] if 0 < is_alone.sum() <= _MOST_HEADINGS else ()):
        rows = np.flatnonzero(is_alone & mask(column.is_valid()))
        cells = zip(rows.tolist(), column.take(rows).to_pylist(), strict=True)
        # A row that fell into one cell ends in its figures.
        if texts := {row: cell for row, cell in cells if kind_of(cell) == Kind.TEXT and not _FIGURES.search(cell)}:
            found[place] = texts
    return found


def names_in_totals(body: Grid, totals: Sequence[int]) -> set[str]:
    labels = [column.take(pa.array(totals, pa.int64())) for column in body.cells.columns[:_LABEL_COLUMNS] if totals]
    return {totalled(cell) for column in labels for cell in column.to_pylist() if cell}


def with_sections(body: Grid, is_aside: Mask, headings: Sequence[int]) -> tuple[Grid, list[int]]:
    """Where only the rows set aside fill a column, its rows take the name that heads them. Also gives such columns."""
    cells, filled = body.cells, []
    for place, column in enumerate(cells.columns[:_LABEL_COLUMNS]):
        has_cell = mask(column.is_valid())
        if has_cell[list(headings)].any() and not (has_cell & ~is_aside).any():
            # A total ends its section, and so does a heading further left.
            is_heading = np.isin(np.arange(len(body)), headings) & has_cell
            is_end = is_aside & np.any([mask(one.is_valid()) for one in body.cells.columns[: place + 1]], axis=0)
            latest = np.maximum.accumulate(np.where(is_end, np.arange(len(body)), 0))
            names = pc.if_else(is_heading[latest], column.take(latest), None)
            cells = cells.set_column(place, cells.column_names[place], names)
            filled.append(place)
    return replace(body, cells=cells), filled


def _has_figures_elsewhere(body: Grid, is_data: Mask) -> bool:
    """Whether a later column has an amount in every record. A line of text alone is then a heading or a remark."""
    columns = [column.filter(is_data) for column in body.cells.columns]
    return any(
        not one.null_count and {*map(kind_of, one[:_SAMPLE].to_pylist())} == {Kind.NUMBER} for one in columns[1:]
    )


def _holds_no_text(column: pa.ChunkedArray, is_data: Mask, *, has_totals: bool) -> bool:
    kinds = [kind_of(cell) for cell in column.filter(is_data).drop_null()[:_SAMPLE].to_pylist()]
    if not kinds:
        return has_totals or is_data.sum() > len(is_data) / 2
    return sum(kind in (Kind.NUMBER, Kind.DATE) for kind in kinds) >= max(2, 0.8 * len(kinds))
