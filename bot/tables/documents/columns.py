"""Sorts the phrases of a table that has no ruled lines into columns and rows."""

from bisect import insort
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.documents.lines import Line, Phrase, is_amount
from bot.tables.layout.labels import SUMMARY
from bot.tables.layout.rows import FEW_ROWS


class Columns:
    """The stretches of a page's width that a table's cells cover, from left to right."""

    def __init__(self) -> None:
        self.spans: list[tuple[float, float]] = []

    def under(self, left: float, right: float) -> list[int]:
        return [place for place, span in enumerate(self.spans) if left < span[1] and span[0] < right]

    def widen(self, line: Line) -> None:
        """Widens or adds columns for the line's phrases. One that reaches over two columns changes neither."""
        for phrase in line.phrases:
            under = self.under(phrase.left, phrase.right)
            if not under:
                insort(self.spans, (phrase.left, phrase.right))
            elif len(under) == 1:
                left, right = self.spans[under[0]]
                self.spans[under[0]] = min(left, phrase.left), max(right, phrase.right)

    def fits(self, line: Line) -> bool:
        """Whether most of the line's phrases stand in a column of their own."""
        under = [self.under(phrase.left, phrase.right) for phrase in line.phrases]
        return len({places[0] for places in under if len(places) == 1}) >= len(under) / 2

    def cells(self, line: Line) -> list[str]:
        cells: list[list[str]] = [[] for _ in self.spans]
        for phrase in line.phrases:
            for part in self._parts(phrase, is_lone=len(line.phrases) == 1):
                under = self.under(part.left, part.right)
                cells[under[0] if under and not part.is_value else self._nearest(part)].append(part.text)
        return [" ".join(cell) for cell in cells]

    def _parts(self, phrase: Phrase, *, is_lone: bool) -> list[Phrase]:
        """Splits a phrase between its columns, since a long cell may nearly touch the next. A label stays whole."""
        if is_lone or len(self.under(phrase.left, phrase.right)) < 2 or SUMMARY.fullmatch(phrase.text):
            return [phrase]
        places = [self._nearest(Phrase([word])) for word in phrase.words]
        cuts = [cut for cut in range(1, len(places)) if places[cut] != places[cut - 1]]
        gaps = np.array([after.left - before.right for before, after in pairwise(phrase.words)])
        if len(cuts) == 1 and gaps.max() > 1.1 * gaps[cuts[0] - 1]:
            cuts = [int(gaps.argmax()) + 1]
        return [Phrase(phrase.words[start:stop]) for start, stop in pairwise([0, *cuts, len(places)])]

    def _nearest(self, phrase: Phrase) -> int:
        overlaps = [min(right, phrase.right) - max(left, phrase.left) for left, right in self.spans]
        return overlaps.index(max(overlaps))


def rows_of(lines: Sequence[Line]) -> tuple[list[list[str]], list[Notice]]:
    """The table's rows, and a notice if dates were filled in."""
    columns = Columns()
    # The fullest rows of data say where the columns are. A header or a title may reach over several.
    for line in sorted(lines, key=lambda line: (not line.has_values, -len(line.phrases))):
        if len(line.phrases) > 1:
            columns.widen(line)
    named = next((place for place, line in enumerate(lines) if line.has_values), 1)
    rows = _under_their_names([columns.cells(line) for line in lines], named)
    rows = _unwrapped(rows, lines, named)
    return rows, _fill_dates(rows)


def _under_their_names(rows: list[list[str]], named: int) -> list[list[str]]:
    """Joins a column that has only a name to its neighbour that has only values. The first `named` rows are names."""
    place = 0
    while named and place < len(rows[0]) - 1:
        one, other = (
            (any(row[n] for row in rows[:named]), any(row[n] for row in rows[named:])) for n in (place, place + 1)
        )
        if {one, other} == {(True, False), (False, True)}:
            rows = [[*row[:place], row[place] or row[place + 1], *row[place + 2 :]] for row in rows]
        place += 1
    return rows


def _unwrapped(rows: list[list[str]], lines: Sequence[Line], named: int) -> list[list[str]]:
    """Joins the lines of a cell that wraps. Its row's amount may stand on the first of them, the last or between."""
    joined: list[list[str]] = []
    early: list[str] = []
    for place, (row, line) in enumerate(zip(rows, lines, strict=True)):
        row, early = _both(early, row) if early else row, []
        above = line.gap_from(lines[place - 1]) if place else float("inf")
        below = lines[place + 1].gap_from(line) if place + 1 < len(lines) else float("inf")
        # A heading stands no nearer to the row above than to its own.
        is_rest = not row[0] or (len(line.phrases) == 1 and (row[0][0].islower() or above + 0.5 < below < 2))
        # Two amounts never share a cell.
        is_rest &= not (joined and any(is_amount(a) and is_amount(b) for a, b in zip(joined[-1], row, strict=True)))
        if not place or _is_summary(row) or (place == named and line.has_values):
            joined.append(row)
        elif len(line.phrases) == 1 and not line.has_values and not row[0] and below < above - 0.3:
            early = row
        elif is_rest and (
            not _has_amount(line.cells) or (not _has_amount(joined[-1]) and sum(map(bool, joined[-1])) > 1)
        ):
            joined[-1] = _both(joined[-1], row)
        else:
            joined.append(row)
    return joined


def whole_entries(rows: list[list[str]]) -> tuple[list[list[str]], list[Notice]]:
    """In a statement, a line with only words goes on from the entry above it. Dates are filled in too."""
    if not _is_dated(rows):
        return rows, []
    joined = rows[:1]
    for row in rows[1:]:
        above = [kind_of(before) for before, cell in zip(joined[-1], row, strict=True) if cell]
        is_rest = not row[0] and above == [Kind.TEXT] and _has_amount(joined[-1]) and not _is_summary(joined[-1])
        joined[-1:] = [_both(joined[-1], row)] if is_rest else [joined[-1], row]
    return joined, _fill_dates(joined)


def _is_dated(rows: list[list[str]]) -> bool:
    firsts = [row[0] for row in rows[1:] if row[0]]
    return bool(firsts) and sum(kind_of(cell) == Kind.DATE for cell in firsts) >= 0.7 * len(firsts)


def _fill_dates(rows: list[list[str]]) -> list[Notice]:
    """A statement prints a date only beside that day's first entry. A few undated last rows may be a summary."""
    if not _is_dated(rows):
        return []
    day, filled = "", 0
    last = max(place for place, row in enumerate(rows) if kind_of(row[0]) == Kind.DATE)
    may_close = last > 2 and len(rows) - last - 1 <= FEW_ROWS
    for place, row in enumerate(rows):
        if row[0] or (may_close and place > last and not filled):
            day = row[0] if kind_of(row[0]) == Kind.DATE else ""
        elif day and _has_amount(row) and not _is_summary(row) and Kind.TEXT in map(kind_of, row):
            row[0], filled = day, filled + 1
    return [Notice(NoticeKind.DATES_FILLED)] if filled else []


def _both(first: list[str], second: list[str]) -> list[str]:
    return [f"{one} {other}".strip() for one, other in zip(first, second, strict=True)]


def _has_amount(cells: Sequence[str]) -> bool:
    """Whether the row has a number beside other cells. One alone, such as a reference, is part of a description."""
    return sum(map(bool, cells)) > 1 and Kind.NUMBER in map(kind_of, cells)


def _is_summary(row: list[str]) -> bool:
    return _has_amount(row) and any(SUMMARY.fullmatch(cell) for cell in row)
