"""Finds the notes under a table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bot.tables.grid import Row
from bot.tables.layout.labels import SUMMARY, TOTAL_LABEL
from bot.tables.layout.shape import Shape, filled, gaps_of, is_all_text, is_control_record, shape_of

_NOTE = re.compile(
    r"(?i)(foot)?notes?\b|sources?\b|quelle|fuente|fonte|n\.?b\b|[*†‡#©]|copyright|generated|printed|exported|"
    r"end of|last updated|page \d|\(?\d+ (rows?|records?)|[(\[]\w[)\]] |[-=_]{3}|\w{1,3} ?= ?\w|注|备注|資料|出典|※"
)
_NOTES = re.compile(r"(?i)(notes?|notas?|remarks|comments|anmerkungen|remarques) ?:?")
_WORDS = re.compile(r"\D+ \D+")


def count_notes(rows: Sequence[Row], numbers: Sequence[int], head: Sequence[Row]) -> int:
    """How many of these last rows are notes. A row that merely has empty cells is not one."""
    if len(rows) > 1 and is_control_record(rows[-1], rows[:-1], "TRL|TLR|TRAILER|FTR|FOOTER|EOF", "T"):
        return 1
    shape = shape_of(head)
    start = len(rows)
    widths = [*map(filled, rows)]
    for index in (n for n in range(1, len(rows) - 1) if widths[n] == 1):
        # A section of notes may quote rows, such as the other choices for an item.
        is_apart = numbers[index] - numbers[index - 1] > 1 and widths[index + 1] == 1 and index >= len(rows) // 2
        is_titled = is_apart and shape.width > 1 and _NOTES.fullmatch(next(filter(None, rows[index])))
        # Captions and their words, such as a bank's details, may outnumber the records above their heading.
        if is_titled or (max(widths[index:]) == 2 < min(widths[:index]) / 3 and all(map(is_all_text, rows[index:]))):
            return len(rows) - index
    while start > 1 and shape.width > 1 and _is_sparse(rows[start - 1], shape):
        start -= 1
    # Under the total, a remark may fill a narrow table's row.
    if start > 2 and _is_total(rows[start - 2]) and shape.labels(row := rows[start - 1]) and not shape.values(row):
        return len(rows) - start + 1
    if start == len(rows):
        return 0
    longest = max(len(cell) for row in rows[:start] for cell in row if cell)
    is_unbroken = sum(after - before > 1 for before, after in pairwise(numbers[:start])) <= 1
    for index, row in enumerate(rows[start:], start):
        text = next(filter(None, row))
        is_apart = is_unbroken and numbers[index] - numbers[index - 1] > 1
        is_closed = index == start and filled(row) == 1 and _is_total(rows[start - 1])
        if is_apart or is_closed or _NOTE.match(text) or len(text) > max(40, 1.5 * longest):
            return len(rows) - index
        if shape.labels(row) and not shape.values(row):
            # Text under a column of numbers: the loose rows around it are notes too.
            return len(rows) - start
        # One that is shaped like a row further up may be the last of the subtotals.
        is_total = re.fullmatch(TOTAL_LABEL, text, re.IGNORECASE) or gaps_of(row) in map(gaps_of, rows[:start])
        if row[0] and 0 in shape.typed and shape.labels(row) and not is_total:
            return len(rows) - index
    return 0


def _is_total(row: Row) -> bool:
    return filled(row) > 1 and any(SUMMARY.fullmatch(cell or "") for cell in row)


def _is_sparse(row: Row, shape: Shape) -> bool:
    if filled(row) == 1:
        return bool(row[0]) or not shape.values(row)
    if all(len(cell) > 2 and not cell.strip("-=_") for cell in row if cell):
        return True
    if 0 in shape.typed and len(shape.typed) > 1 and not shape.values(row) and _WORDS.fullmatch(row[0] or ""):
        return bool(shape.labels(row))
    has_caption = any(cell.endswith(":") for cell in row if cell)
    return filled(row) <= shape.width / 2 and (has_caption or bool(shape.labels(row)) or not shape.values(row))
