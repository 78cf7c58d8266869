"""Finds the rows that name a table's columns."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bot.tables.conversion.spellings import Kind, is_value, kind_of
from bot.tables.grid import Row
from bot.tables.layout.shape import Shape, filled, gaps_of, is_all_text, is_control_record, shape_of
from bot.tables.layout.usual_names import USUAL_NAME, names_a_kind

_MOST_ROWS = 4
_NARROW = 4
_ANSWER_KINDS = {"Response", "Open-Ended Response"}
_DEFAULT_NAME = re.compile(r"(?i)([ck]ol[ou][mn]\w{0,2}|spalte|столбец|列|unnamed:) ?\d+")
_PERIOD = re.compile(r"(1[89]|20)\d\d([- ]?[MQTS]?\d\d?)?")
_FORMS = (r"[A-Z]{2,3}", r"(?s).*\d.*\d.*|(?=.*\d).{12,}", r".*(@|://).*")
"""Kinds of text that a column's name would not share with its values: codes, numbered things, addresses."""


def find_header(rows: Sequence[Row], numbers: Sequence[int]) -> range:
    """The header's places among rows that are not blank. If there is none, an empty range where the data starts."""
    if _is_empty_export(rows):
        return range(len(rows) - 1, len(rows))
    shape = shape_of(rows)
    if above := (
        _count_comments(rows)
        or int(len(rows) > 1 and is_control_record(rows[0], rows[1:], "HDR|HEADER", "H"))
        or _count_default_names(rows, shape)
        or (_count_false_starts(rows, shape) if shape.typed else _count_preamble(rows, numbers))
    ):
        below = find_header(rows[above:], numbers[above:])
        return range(above + below.start, above + below.stop)
    first = next((index for index, row in enumerate(rows) if filled(row) > 0.6 * shape.width), 0)
    start = next((index for index, row in enumerate(rows) if _is_data(row, shape)), None)
    if start is None and not any(_may_name(row, shape) for row in rows[:first]):
        if _is_like_the_rest(rows[first], rows[first + 1 :]):
            return range(first, first)
        return _widen_up(rows, numbers, first, first + 1 + _has_second_level(rows[first:]))
    named = [index for index, row in enumerate(rows[:start]) if _may_name(row, shape)]
    if not named and first and _is_partial_header(rows[first - 1], shape):
        return range(first - 1, first)
    if not named:
        is_header = _names_some(rows[first], rows[first + 1 :], shape)
        return range(first, first + is_header + (is_header and _has_second_level(rows[first:])))
    main = _fullest(named, rows, numbers)
    stop = main + 1 + _has_second_level(rows[main:])
    while stop < min(start or 0, main + _MOST_ROWS) and _continues(rows[stop - 1], rows[stop], shape):
        stop += 1
    return _as_repeated(_widen_up(rows, numbers, main, stop), rows)


def _as_repeated(header: range, rows: Sequence[Row]) -> range:
    """Narrows a header that comes again over each block to the lines that are the same each time."""
    last = header.stop - 1
    again = next((index for index in range(header.stop, len(rows)) if rows[index] == rows[last]), None)
    if again is None or filled(rows[last]) < 3:
        return header
    same = next((up for up in range(len(header)) if rows[again - up] != rows[last - up]), len(header))
    is_alike = same < len(header) and gaps_of(rows[again - same]) == gaps_of(rows[last - same])
    return range(header.stop - same, header.stop) if is_alike else header


def find_preface(rows: Sequence[Row]) -> range:
    """The rows between a header and a series of dates that each describe the columns: unit, source, frequency."""
    start = len(rows)
    while start and kind_of(rows[start - 1][0]) == Kind.DATE:
        start -= 1
    if not _MOST_ROWS < start < len(rows) - 1:
        return range(0)
    first, width = start, filled(rows[start - 1])
    while first and kind_of(rows[first - 1][0]) == Kind.TEXT and filled(rows[first - 1]) >= max(2, 0.8 * width):
        first -= 1
    has_corner = first > 0 and rows[first - 1][0] is None and filled(rows[first - 1]) >= width - 1
    first -= has_corner
    # Account details above a header look much the same, but then the last of these rows names the dates.
    is_series = has_corner or (width > 2 and not re.search("(?i)dat|time|period|day|month", rows[start - 1][0] or ""))
    is_wide = width >= max(map(filled, rows[start:])) and is_all_text(rows[first])
    return range(first + 1, start) if is_series and is_wide and start - first > _MOST_ROWS else range(0)


def count_describing(rows: Sequence[Row]) -> int:
    """Of the rows under a header, those that give a code or a source for each series before its periods start."""
    is_period = [kind_of(row[0]) == Kind.DATE or bool(_PERIOD.fullmatch(row[0] or "")) for row in rows]
    count = is_period.index(True) if any(is_period) else 0
    if not 1 < count < len(rows) / 3 or not all(is_period[count:-_MOST_ROWS]):
        return 0
    shape, above = shape_of(rows[count:]), rows[:count]
    is_worded = all(kind_of(row[0]) == Kind.TEXT for row in above)
    # The name of the periods' column may come last, in a row of its own.
    is_named_last = filled(above[-1]) == 1 and all(filled(row) < filled(rows[count]) for row in above)
    return count if is_worded and (is_named_last or any(shape.labels((None, *row[1:])) for row in above)) else 0


def spread(row: Row) -> Row:
    """Each name repeated over the empty cells to its right, which is how a merged cell is saved."""
    last = None
    return tuple(last := cell or last for cell in row)


def _is_empty_export(rows: Sequence[Row]) -> bool:
    """Whether the rows are a short title and a header, with nothing under them."""
    *title, last = rows
    is_titled = 0 < len(title) <= _MOST_ROWS and all(filled(row) == 1 for row in title)
    return is_titled and filled(last) > 2 and is_all_text(last)


def _count_comments(rows: Sequence[Row]) -> int:
    """Lines that start with # and fill one cell, over rows that fill more."""
    count = next((n for n, row in enumerate(rows) if filled(row) > 1 or not (row[0] or "").startswith("#")), 0)
    return count if filled(rows[count]) > 1 else 0


def _count_default_names(rows: Sequence[Row], shape: Shape) -> int:
    """1 if the first row is a spreadsheet's Column1, Column2 and so on over the table's own names, and else 0."""
    if len(rows) < 3 or not all(_DEFAULT_NAME.fullmatch(cell) for cell in rows[0] if cell):
        return 0
    is_named = shape.labels(rows[1]) > 0 or any(USUAL_NAME.fullmatch(cell) for cell in rows[1] if cell)
    return int(is_named and not shape.values(rows[1]))


def _count_false_starts(rows: Sequence[Row], shape: Shape) -> int:
    """Rows that would pass for data or names: figures over the header, and comments or a title split at commas."""
    comments = next((index for index, row in enumerate(rows) if not re.match("[#%] ", row[0] or "")), 0)
    if comments > 1 and shape.labels(rows[comments]) == len(shape.typed) and not shape.values(rows[comments]):
        return comments
    for index, row in enumerate(rows[1:_MOST_ROWS], 1):
        if shape.labels(row) < len(shape.typed):
            continue
        has_figures = all(filled(other) < filled(row) and _is_figures(other, shape) for other in rows[:index])
        beyond = [cell for n, cell in enumerate(rows[0]) if cell and not any(other[n] for other in rows[1:])]
        if has_figures or (index == 1 and Kind.DATE in map(kind_of, beyond)):
            return index
    return 0


def _count_preamble(rows: Sequence[Row], numbers: Sequence[int]) -> int:
    """How many rows are a title and notes over a table of text. They end at a blank line before usual names."""
    if filled(rows[0]) > 1 and not (rows[0][0] or "").endswith(":"):
        return 0
    for index, row in enumerate(rows[: len(rows) // 2 + 1]):
        if filled(row) > 1 and any(USUAL_NAME.fullmatch(cell) for cell in row if cell):
            is_apart = index and numbers[index] - numbers[index - 1] > 1
            return index if is_apart and all(filled(other) <= filled(row) for other in rows[index:]) else 0
    return 0


def _is_figures(row: Row, shape: Shape) -> bool:
    return not row[0] and not shape.is_years(row) and all(kind_of(cell) == Kind.NUMBER for cell in row if cell)


def _is_data(row: Row, shape: Shape) -> bool:
    return filled(row) > 0.7 * shape.width and shape.values(row) > shape.labels(row) and not _is_caption(row, shape)


def _is_caption(row: Row, shape: Shape) -> bool:
    """Whether the row is a label with its value, as in "Printed on:", 2024-01-31."""
    cells = list(filter(None, row))
    is_misplaced = 0 in shape.typed and kind_of(row[0]) == Kind.TEXT and bool(shape.values(row))
    return 2 <= len(cells) <= 3 and (is_misplaced or (cells[0].endswith(":") and not cells[1].endswith(":")))


def _may_name(row: Row, shape: Shape) -> bool:
    if not shape.labels(row) or shape.labels(row) < shape.values(row) or _is_caption(row, shape):
        return False
    # A table's first column often has no name.
    return filled(row) >= max(2, 0.4 * shape.width) or filled(row) + (row[0] is None) >= shape.width


def _is_partial_header(row: Row, shape: Shape) -> bool:
    """Whether the row has names for only some of the columns, as it happens none of the typed ones."""
    return is_all_text(row) and filled(row) >= max(2, shape.width / 2) and not _is_caption(row, shape)


def _fullest(named: list[int], rows: Sequence[Row], numbers: Sequence[int]) -> int:
    """The place of the fullest of these rows. Among equals, it is the first after the last blank line."""
    limit = max(filled(rows[index]) for index in named)
    fullest = [index for index in named if filled(rows[index]) == limit]
    return next(index for index in fullest if numbers[fullest[-1]] - numbers[index] == fullest[-1] - index)


def _names_some(row: Row, rest: Sequence[Row], shape: Shape) -> bool:
    """Whether a row that is mostly values is a header all the same, as in: id, 10, 20, 30."""
    recurs = any(kind_of(cell) == Kind.TEXT and cell == other[n] for other in rest for n, cell in enumerate(row))
    if not shape.values(row) or (shape.labels(row) and not recurs):
        return True
    counting = [str(number) for number in range(len(row))]
    is_counted = len(row) > 2 and list(row[1:]) in (counting[1:], counting[:-1]) and row[0] != "1"
    has_corner = row[0] is None and filled(row) == len(row) - 1 and all(other[0] for other in rest)
    is_named = bool(USUAL_NAME.fullmatch(row[0] or "")) and all(other[0] != row[0] for other in rest)
    return is_counted or has_corner or is_named


def scale_marks(row: Row) -> set[str]:
    """What a word and three numbers or more have of a header of terms or sizes, as in: Loan, 12, 24, 36."""
    cells = [cell.rstrip("% ") for cell in row if cell and kind_of(cell) != Kind.TEXT]
    if len(cells) < 3 or kind_of(row[0]) != Kind.TEXT or not all(re.fullmatch(r"-?\d+(\.\d+)?", one) for one in cells):
        return set()
    numbers = [*map(float, cells)]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    marks = {
        "rising": min(steps) > 0,
        "falling": max(steps) < 0,
        "even": len(steps) == 1 and 0 not in steps,
        "whole": all(map(str.isdecimal, cells)),
        "round": all(one < 4 or not one % 5 for one in numbers) or not any(one % 3 for one in numbers),
    }
    return {mark for mark, holds in marks.items() if holds}


def _is_like_the_rest(row: Row, rest: Sequence[Row]) -> bool:
    """Whether the first row of a table of text plainly looks like the others, and so is no header."""
    if len(rest) < 2:
        return not rest and any(map(is_value, row))
    if any(cell and USUAL_NAME.fullmatch(cell) for cell in row):
        return False
    # In a list of translations, a phrase may be its own.
    votes = int(len(row) > 1 and len(set(row)) == 1 and any(len(set(other)) == 1 for other in rest if other != row))
    for cell, column in zip(row, zip(*(other for other in rest if other != row), strict=True), strict=False):
        if cell and (cells := list(filter(None, column))):
            # Among a few values that recur, one that never does is their name.
            votes += 1 if cells.count(cell) > 1 else -(cell not in cells and len(set(cells)) <= len(cells) / 3)
            votes += len(cell) > 5 and all(other[:4] == cell[:4] and len(other) == len(cell) for other in cells)
            votes += len(row) <= _NARROW and _is_prose(cell) and any(map(_is_prose, cells))
            votes -= 2 * (kind_of(cell) == Kind.NUMBER and Kind.NUMBER not in map(kind_of, cells))
            for form in _FORMS:
                if sum(bool(re.fullmatch(form, other)) for other in cells) >= 0.9 * len(cells):
                    votes += 1 if re.fullmatch(form, cell) and is_as_long(cell, cells) else -2
    return votes > 0


def _is_prose(cell: str) -> bool:
    """Whether the cell is a sentence. A survey's questions are long too, but they are names."""
    return len(cell.split()) > 6 and "?" not in cell


def is_as_long(cell: str, others: Sequence[str]) -> bool:
    return 0.8 * min(map(len, others)) <= len(cell) <= 1.25 * max(map(len, others))


def _has_second_level(rows: Sequence[Row]) -> bool:
    """Whether the second row is part of the header, as where a survey has the kind of answer under each question."""
    if len(rows) < 3:
        return False
    names, row, *rest = rows
    if _ANSWER_KINDS & {*row} and not any(_ANSWER_KINDS & {*other} for other in rest):
        return row[0] is None or None in names
    below = [(name, cell) for name, cell in zip(names, row, strict=True) if cell]
    if len(below) > 1 and not all(name for name, _ in below) and all(names_a_kind(cell) for _, cell in below):
        # A name over several columns has theirs under it.
        return not any(names_a_kind(other[row.index(below[0][1])] or "") for other in rest[:_MOST_ROWS])
    is_repeat = kind_of(row[0]) == Kind.TEXT and row[:2] == names[:2] and row != names
    return is_repeat and sum(other[0] == row[0] for other in rest) < len(rest) / 10


def _continues(above: Row, row: Row, shape: Shape) -> bool:
    """Whether a row holds units or second-level names, and is not a first row of data with words for numbers."""
    # A record has its date or its number, so words that only stand further right are names.
    if 0 in shape.typed and not (any(row[:2]) or shape.values(row)) and filled(row) > 1:
        return True
    if shape.values(row) or not shape.labels(row) or (filled(row) == 1 and row[0]):
        return False
    names = [above[index] for index in shape.typed if row[index]]
    if None in names or len(set(names)) < len(names) or not any(row[: max(2, shape.width // 2)]):
        return True
    if shape.is_years(row):
        return False
    texts = [(above[index], cell) for index, cell in enumerate(row) if cell and index not in shape.typed]
    is_varied = len({row[index] for index in shape.typed}) > 2 and shape.labels(row) >= 0.8 * len(shape.typed)
    return is_varied or (len(row) > 1 and all(cell == name or cell[0] in "([#" for name, cell in texts))


def _widen_up(rows: Sequence[Row], numbers: Sequence[int], main: int, stop: int) -> range:
    start = main
    while start and stop - start < _MOST_ROWS and numbers[start - 1] == numbers[start] - 1:
        if not _groups(rows[start - 1], rows[start:stop]):
            break
        start -= 1
    return range(start, stop)


def _groups(row: Row, header: Sequence[Row]) -> bool:
    """Whether a row names groups of the columns below it, and is not a title."""
    indexes = [index for index, cell in enumerate(row) if cell]
    if indexes == [0] or (len(indexes) <= 4 and any(str(row[index]).endswith(":") for index in indexes)):
        return False
    below = list(zip(*map(spread, header[:-1]), header[-1], strict=True))
    named = [(group, names) for group, names in zip(spread(row), below, strict=True) if any(names)]
    tells_apart = len(set(named)) > len({names for _, names in named})
    fills_gap = any(not any(below[index]) or row[index] in below[index] for index in indexes)
    if indexes == [0, len(row) - 1] and len(row) > 3 and any(below[-1]) and not tells_apart:
        # A printed report has its title at the left, and its date or basis at the right.
        return False
    first = next(index for index, names in enumerate(below) if any(names))
    is_over_names = any(any(below[index]) for index in indexes)
    return tells_apart or (len(indexes) > 1 and is_over_names and (fills_gap or indexes[0] > first))
