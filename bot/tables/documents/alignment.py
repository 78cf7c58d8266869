"""Finds the tables that have no ruled lines, from the way their phrases stand under each other, across pages."""

import re
from collections.abc import Sequence
from itertools import takewhile
from statistics import median

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import CENTS, Kind, kind_of
from bot.tables.documents.columns import Columns, rows_of
from bot.tables.documents.lines import Line, are_stretched
from bot.tables.documents.pieces import Block, Piece, has_values, is_data
from bot.tables.layout.labels import SUMMARY

_CLOSE, _APART, _IN_STEP = 1.2, 3, 0.1
"""Gaps, in lines of text: at most that to a cell's next line, to the next row, and between two even gaps."""
_LIST_MARK = re.compile(r"[•·▪◦*–-]|\(?\w{1,2}[.)]|(?:\d+\.)+\d*|\(cid:\d+\)")
_WORDS_IN_A_CELL, _LOOK_BACK, _MOVED = 4, 60, 8
_ROW = Kind.DATE, Kind.NUMBER


class _Run:
    """Lines that may be one table."""

    def __init__(self, first: Line) -> None:
        self.lines: list[Line] = []
        self.rows = 0
        """How many of its lines hold values."""
        self._columns = Columns()
        self._valued: list[tuple[float, float]] = []
        self._forms: set[tuple[Kind, bool, bool]] = set()
        self.page = first.page
        self.is_at_header = False
        """Its header has just come again, and may go on for more lines."""
        self.add([first])

    @property
    def header(self) -> list[Line]:
        return list(takewhile(lambda line: not line.has_values, self.lines[:4]))

    def add(self, lines: Sequence[Line]) -> None:
        for line in lines:
            self.lines.append(line)
            self.page, self.is_at_header = line.page, False
            if len(line.phrases) > 1:
                self._columns.widen(line)
            if line.has_values:
                self.rows += 1
                self._forms.add(_form(line))
                self._valued = [*self._valued[-100:], *((one.left, one.right) for one in line.phrases if one.is_value)]

    def takes(self, line: Line, above: Line) -> bool:
        """Whether the line joins this run. `above` is the line before, if only lone phrases part it from the run."""
        is_summary = line.has_values and any(SUMMARY.fullmatch(cell) for cell in line.cells)
        over_values = [
            phrase
            for phrase in line.phrases
            if any(phrase.left < right and left < phrase.right for left, right in self._valued)
        ]
        is_near = line.gap_from(above) <= _APART
        if is_summary and self.rows:
            return is_near or any(phrase.is_value for phrase in over_values)
        # Names may be centred over figures that stand at the right.
        is_first = not self.rows and line.has_values and len(line.phrases) == len(self.lines[-1].phrases) > 2
        if not (is_first or self._columns.fits(line)):
            return False
        # Words where the figures go belong to another table's header, or to the top of a page.
        is_unlike = any(kind_of(phrase.text) == Kind.TEXT for phrase in over_values)
        if (
            self.rows > 1
            and len(line.phrases) == len(above.phrases) > 2
            and above.page == self.lines[-2].page
            and abs(line.gap_from(above) - above.gap_from(self.lines[-2])) < _IN_STEP
        ):
            # A line that keeps in step with the rows is one of them, whatever is written in it.
            return True
        if not line.has_values:
            return line.gap_from(above) <= (_CLOSE if self.rows else _APART) and not is_unlike
        is_alike = _form(line) in self._forms and not is_unlike
        is_near |= is_first and line.gap_from(above) <= 2 * _APART
        return is_alike or line.gap_from(above) <= _CLOSE or (is_near and self.rows < 2)

    def holds_rest(self, line: Line) -> bool:
        """Whether a lone phrase under the last row may be the rest of one of its cells."""
        under = self._columns.under(line.phrases[0].left, line.phrases[0].right)
        is_close = line.gap_from(self.lines[-1]) <= _CLOSE / 2
        return is_close and len(under) == 1 and (under != [0] or line.cells[0][0].islower())

    @property
    def is_table(self) -> bool:
        """Whether the run is a table. Two columns of an article line up too, and so do the items of a list."""
        wide = [line for line in self.lines if len(line.phrases) > 1]
        if len(wide) < 2 or all(len(line.phrases) == 2 and _LIST_MARK.fullmatch(line.cells[0]) for line in wide):
            return False
        # A transcript or a contract numbers its lines.
        numbered = [line.cells[0].isdecimal() and not has_values(line.cells[1:]) for line in wide]
        if wide[0].has_values and sum(numbered) > 0.7 * len(wide):
            return False
        if sum(not self._columns.fits(line) for line in wide) > len(wide) / 3 or are_stretched(wide):
            return False
        # A sentence that starts under one column and runs on under the next is prose, unless it is among figures.
        sentences = [one for line in self.lines for one in line.phrases if len(one.words) > 2 * _WORDS_IN_A_CELL]
        spanning = sum(len(self._columns.under(one.left, one.right)) > 1 for one in sentences)
        if spanning > len(wide) / 4 and sum(has_values(line.cells[1:]) for line in wide) < len(wide) / 4:
            return False
        if self.rows >= len(wide) / 2:
            return len(wide) > 2 or (not wide[0].has_values and len(wide[0].phrases) > 2)
        shortest = median(min(len(phrase.words) for phrase in line.phrases) for line in wide)
        is_full = median(len(line.phrases) for line in self.lines) > 0.6 * len(self._columns.spans)
        is_named = not any(cell[0].islower() and " " in cell for cell in wide[0].cells)
        return len(wide) > 3 and shortest < _WORDS_IN_A_CELL and is_full and is_named


def aligned_tables(items: Sequence[Line | Block]) -> list[Piece]:
    """Lines that line up become blocks, and the others text. Blocks pass through."""
    parts: list[_Run | Line | Block] = []
    run = main = None
    lone: list[Line] = []
    for item in items:
        if isinstance(item, Line) and len(item.phrases) == 1:
            if run and run.is_at_header and any(item.cells == one.cells for one in run.header):
                continue
            if run and not lone and run.holds_rest(item):
                run.add([item])
            else:
                lone.append(item)
            continue
        if isinstance(item, Line) and (headed := _headed_by(item, parts, main)):
            run = main = headed
            # Within a page it may head something else, so it stays as a repeat, of which people are told.
            main.add([item] if main.page == item.page and len(main.header) == 1 else [])
            main.page, main.is_at_header = item.page, True
        elif isinstance(item, Line) and run and run.is_at_header and any(item.cells == one.cells for one in run.header):
            pass
        elif isinstance(item, Line) and main and _resumes(main, run, item):
            if run and run is parts[-1] and not (run.rows or lone) and _is_row_over(run.lines, item):
                main.add(run.lines)
                parts.pop()
            run = main
            run.add([item])
        elif isinstance(item, Line) and run and run.page == item.page and run.takes(item, (lone or run.lines)[-1]):
            is_within = len(lone) <= _APART and all(line.page == run.lines[-1].page for line in [*lone, item])
            run.add([*(lone if is_within else ()), item])
            lone = [] if is_within else lone
        else:
            run = _Run(item) if isinstance(item, Line) else None
            parts += [*lone, run or item]
            lone = []
        parts += lone
        lone = []
        if run and run.rows > 1 and (not main or run.rows > 2 or len(run.lines[0].phrases) > 2):
            main = run
    return _pieces([*parts, *lone])


def _headed_by(line: Line, parts: Sequence[_Run | Line | Block], main: _Run | None) -> _Run | None:
    """The table whose header this line repeats. A page's footer may have come between."""
    earlier = (
        part for part in parts[::-1][:_LOOK_BACK] if isinstance(part, _Run) and part.rows and part.page < line.page
    )
    runs = [*([main] if main else []), *(earlier if len(line.phrases) > 2 else ())]
    same = (run for run in runs if run.lines[0].cells == line.cells and not line.has_values)
    # Where the page has other margins, its rows are cut by themselves, and joined afterwards.
    return next((run for run in same if abs(run.lines[0].phrases[-1].left - line.phrases[-1].left) < _MOVED), None)


def _resumes(main: _Run, run: _Run | None, line: Line) -> bool:
    """Whether a row on a new page belongs to the table that the last page left open."""
    has_own_header = (
        run and run is not main and run.page == line.page and len(run.lines[0].phrases) >= len(line.phrases)
    )
    return main.page < line.page and not has_own_header and is_data(line.cells) and main.takes(line, main.lines[-1])


def _is_row_over(lines: Sequence[Line], row: Line) -> bool:
    """Whether lines with no figures, at the top of a page, are set just as the row under them is."""
    lefts = {round(phrase.left) for phrase in row.phrases}
    return row.gap_from(lines[-1]) <= _CLOSE and all(round(one.left) in lefts for line in lines for one in line.phrases)


def _form(line: Line) -> tuple[Kind, bool, bool]:
    """What the rows of one table share: how they start, being more than a pair, and having cents."""
    return kind_of(line.cells[0]), len(line.phrases) > 2, any(map(CENTS.search, line.cells))


def _pieces(parts: Sequence[_Run | Line | Block]) -> list[Piece]:
    is_table = [isinstance(part, _Run) and part.is_table for part in parts]
    loose = [part.lines if isinstance(part, _Run) else [part] for part in parts]
    strays = sum(
        isinstance(line, Line) and len(line.phrases) > 2 and (kind_of(line.cells[0]), kind_of(line.cells[-1])) == _ROW
        for lines, is_kept in zip(loose, is_table, strict=True)
        if not is_kept
        for line in lines
    )
    notices = (Notice(NoticeKind.STRAY_LINES, count=strays),) if strays else ()
    pieces: list[Piece] = []
    for part, lines, is_kept in zip(parts, loose, is_table, strict=True):
        if is_kept and isinstance(part, _Run):
            rows, filling = rows_of(part.lines)
            pieces.append(Block(rows, "from how the words of a PDF line up", part.page, (*notices, *filling)))
        else:
            pieces += [" | ".join(line.cells) if isinstance(line, Line) else line for line in lines]
    return pieces
