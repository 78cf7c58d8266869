"""Looks at a finished table for signs that it was misread. Each is a doubt, about the columns that it shows in."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.numbers import names_an_amount
from bot.tables.conversion.spellings import MISSING, Kind, kind_of
from bot.tables.grid import TEXT, Grid, Mask, edge_bytes, mask, matches
from bot.tables.layout.header import is_as_long, scale_marks
from bot.tables.layout.headings import lone_texts
from bot.tables.layout.shape import gaps_of, is_all_text, is_year
from bot.tables.layout.sums import has_days, is_numeric, known_floats
from bot.tables.layout.usual_names import USUAL_NAME, names_a_kind

_LOOKED_AT, _SHORT, _SORTED, _STATEMENT = 200, 2000, 5, 30
_WHOLE = re.compile(
    r"(?i)\b(all\b|overall|world|global|nation|area|regi[oó]|région|countr|state|provin|district|city|pa[iíy]s)|land\b"
)
"""In the name of a whole, or of a column of places."""
_KEPT = (
    *(NoticeKind.TOTAL_KEPT, NoticeKind.SUM_KEPT, NoticeKind.PART_KEPT),
    *(NoticeKind.UNDER_TOTAL, NoticeKind.STATISTIC_KEPT, NoticeKind.BALANCE_KEPT),
)

Columns = Sequence[pa.ChunkedArray]


def lost_cells(columns: Columns, body: Grid) -> dict[int, Mask]:
    """For each column with cells that did not convert, and that do not just say "no value", the rows of those."""
    lost = {}
    for place, (column, cells) in enumerate(zip(columns, body.cells.columns, strict=True)):
        if column.null_count > cells.null_count:
            texts = cells.filter(column.is_null()).drop_null().unique()
            if len(texts := texts.filter(~matches(texts, MISSING))):
                lost[place] = mask(pc.is_in(cells, texts))
    return lost


def row_doubts(names: Sequence[str], columns: Columns, body: Grid) -> Iterator[Notice]:
    """`columns` are those of `body`, with their types."""
    if rows := _run_together(columns, body):
        yield Notice(NoticeKind.ROW_IN_ONE_CELL, rows=body.numbers[rows].tolist())
    if body.separator == "," and (rows := _cut_numbers(columns, body)):
        yield Notice(NoticeKind.NUMBER_CUT, rows=body.numbers[rows].tolist())
    if rows := _slipped(columns, body):
        yield Notice(NoticeKind.ROW_SLIPPED, rows=body.numbers[rows].tolist(), columns=names[-1:])
    if rows := _headers_within(columns, body) or _words_then_numbers(columns, body):
        yield Notice(NoticeKind.ANOTHER_TABLE, rows=body.numbers[rows].tolist())


def about_records(notices: Sequence[Notice], last_row: int, aside: Collection[int], choices: Choices) -> list[Notice]:
    """Drops the notices about lines that were set aside, or that someone has said to keep, which do no harm."""
    kept = [one for one in notices if one.kind != NoticeKind.LAST_ROW_CUT or last_row in one.rows]
    kept = [one for one in kept if not (choices.keep_doubted and one.kind in _KEPT)]
    settled = NoticeKind.LONG_ROWS, NoticeKind.STATISTIC_KEPT
    return [one for one in kept if one.kind not in settled or not all(row in aside for row in one.rows)]


def header_doubts(header: Grid, names: Sequence[str], columns: Columns, body: Grid) -> Iterator[Notice]:
    """The doubts about a header that nobody has confirmed."""
    if body.document and len(body) and not len(header):
        if _is_patchwork(columns, body, range(1, len(columns))):
            yield Notice(NoticeKind.NOT_ONE_TABLE)
        elif any(line.count(" | ") >= max(2, len(columns) / 2 - 1) for line in body.text_above[-1:]):
            yield Notice(NoticeKind.HEADER_APART)
    if not len(header) and len(body) > 1 and _is_like_a_scale(body):
        yield Notice(NoticeKind.DATA_LIKE_HEADER, rows=body.numbers[:1].tolist())
    if not (len(header) and len(body)):
        return
    cells = [column[-1].as_py() for column in header.cells.select(body.cells.column_names).columns]
    if _is_like_data(cells, columns):
        yield Notice(NoticeKind.HEADER_LIKE_DATA, rows=header.numbers[-1:].tolist())
    elif len(header) == 1 and _is_written_alike(cells, columns):
        kind = NoticeKind.HEADER_ASSUMED if _is_known_name(cells, columns) else NoticeKind.HEADER_LIKE_DATA
        yield Notice(kind, rows=header.numbers.tolist())
    for place, (cell, column, texts) in enumerate(zip(cells, columns, body.cells.columns, strict=True)):
        # Two lists may follow each other with one name in common, among the amounts or after a gap.
        is_lost = is_numeric(column) and column.null_count > texts.null_count
        row = pc.index(texts, cell).as_py() if cell and (is_lost or len(body) <= _SHORT) else -1
        if row > 0 and (is_lost or not any(body.rows(row - 1, row)[0][: place + 1])):
            yield Notice(NoticeKind.ANOTHER_TABLE, rows=[int(body.numbers[row])])
            break
    unnamed = [place for place, name in enumerate(names) if place and re.fullmatch(r"column_\d+", name)]
    if _outruns_header(body, columns, unnamed):
        kind = NoticeKind.COLUMNS_UNSURE if body.document else NoticeKind.HEADER_TOO_SHORT
        yield Notice(kind, rows=header.numbers.tolist())
    if body.document and _takes_turns(body):
        yield Notice(NoticeKind.RECORDS_SPREAD)
    # To fill its page, a narrow list goes on beside itself, under the same names.
    is_twice = any(cells == cells[:width] * (len(cells) // width) for width in range(2, len(cells) // 2 + 1))
    is_short = len(body) <= _SHORT
    if not body.document and is_short and _is_wrapped(columns, body):
        yield Notice(NoticeKind.RECORDS_SPREAD)
    elif (is_twice and all(cells) and len(header) == 1) or (is_short and _is_patchwork(columns, body, unnamed)):
        yield Notice(NoticeKind.NOT_ONE_TABLE)


def income_doubts(names: Sequence[str], body: Grid) -> list[Notice]:
    """A doubt about a first row that adds up the rest, which may be an income over its costs and profit."""
    first = body.rows(0, 1)[0]
    labels = [f"{cell} {name}" for cell, name in zip(first, names, strict=True) if kind_of(cell) == Kind.TEXT]
    is_sure = len(body) > _STATEMENT or not labels or any(map(_WHOLE.search, labels))
    return [] if is_sure else [Notice(NoticeKind.TOTAL_OR_INCOME, rows=body.numbers[:1].tolist())]


def _outruns_header(body: Grid, columns: Columns, unnamed: Sequence[int]) -> bool:
    """Whether the cells just after a named column have no name, and are more than jottings beside whole records."""
    places, said = [*map(int, body.cells.column_names)], {notice.kind for notice in body.notices}
    for place in (n for n in unnamed if n - 1 not in unnamed and places[n] == places[n - 1] + 1):
        *before, column = (one[:_SHORT] for one in columns[: place + 1])
        has_cell, is_last = mask(column.is_valid()), {*range(place, len(columns))} <= {*unnamed}
        if NoticeKind.LONG_ROWS in said and has_cell.mean() <= 0.5:
            # That doubt names the rows.
            continue
        is_moved = any(mask(one.is_null())[has_cell].all() and one.null_count <= has_cell.sum() for one in before)
        is_sum = is_numeric(column) and _follows_from(column, before[1:])
        is_cut = is_last and (has_cell.mean() > 0.5 or (is_numeric(column) and body.separator == ","))
        # The lines of a page do not say where a cell ends, so any part with no name may belong to its neighbour.
        if "line up" in body.document or (not is_sum and (is_cut or (is_moved and is_numeric(column)))):
            return True
    return NoticeKind.SHORT_HEADER in said


def _follows_from(column: pa.ChunkedArray, others: Columns) -> bool:
    """Whether it is their sum, or the difference of the last two, which may well go without a name."""
    own, *parts = (np.abs(known_floats(one)) for one in (column, *others) if is_numeric(one))
    return len(parts) > 1 and (np.allclose(own, sum(parts)) or np.allclose(own, np.abs(parts[-1] - parts[-2])))


def _run_together(columns: Columns, body: Grid) -> list[int]:
    """Rows with no figure in any column of numbers, but with as many figures in one cell."""
    numeric = [column for column in columns if is_numeric(column) and column.null_count < len(column)]
    if not numeric or len(columns) < 3 or not all(column.null_count for column in numeric):
        return []
    is_alone, found = body.widths() == 1, []
    for index in np.flatnonzero(is_alone & np.all([mask(one.is_null()) for one in numeric], axis=0))[:_LOOKED_AT]:
        text = next(filter(None, body.rows(index, index + 1)[0]))
        ways = (text.split(mark) for mark in (" ", ",", ";", "\t", "|"))
        wide = [[kind_of(part.strip(' "')) for part in parts] for parts in ways if len(parts) >= len(columns) - 1]
        usual = sum(column.null_count < len(column) / 2 for column in numeric)
        if any(kinds.count(Kind.NUMBER) >= max(1, usual, len(kinds) / 5) for kinds in wide):
            found.append(int(index))
    return found


def _slipped(columns: Columns, body: Grid) -> list[int]:
    """The few rows that lack the last column's figure, and have the only ones in a column of words."""
    if not (columns and is_numeric(columns[-1]) and 0 < body.cells[-1].null_count <= min(_SHORT, len(body) / 4)):
        return []
    is_short, found = mask(body.cells[-1].is_null()), set[int]()
    for column in (one for one in columns[1:] if one.type == TEXT):
        cells = zip(np.flatnonzero(is_short).tolist(), column.filter(is_short).to_pylist(), strict=True)
        if rows := [row for row, cell in cells if kind_of(cell) == Kind.NUMBER]:
            others = column[:_SHORT].filter(~is_short[:_SHORT]).drop_null().to_pylist()
            found.update(rows if {*map(kind_of, others)} == {Kind.TEXT} else ())
    return sorted(found)


def _cut_numbers(columns: Columns, body: Grid) -> list[int]:
    """Rows such as Bob,1,250, whose thousands have pushed the rest of a number into a column of notes or blanks."""
    for place, (before, cells) in enumerate(pairwise(body.cells.columns)):
        may_be_notes = cells.null_count >= len(cells) / (5 if columns[place + 1].type == TEXT else 2)
        if may_be_notes and is_numeric(columns[place]) and cells.null_count < len(cells):
            is_figure = mask(cells.is_valid()) & (edge_bytes(cells, 0) - ord("0") < 10)
            rests, leads = cells.filter(is_figure), before.filter(is_figure).fill_null("")
            is_cut = np.zeros(len(body), dtype=bool)
            if 0 < len(rests) <= _LOOKED_AT:
                is_cut[is_figure] = matches(rests, r"\d{3}(?:\.\d\d?)?") & matches(leads, r"[-$£]{0,2}[1-9]\d?")
            # What is left of such a number is smaller than the column's others, of which none has thousands.
            sizes = np.abs(known_floats(columns[place])) if is_cut.any() else np.zeros(len(body))
            others = sizes[~is_cut & (sizes > 0)]
            is_small = len(others) and 5 * np.median(sizes[is_cut]) < np.median(others) and others.max() < 1000
            if is_small and is_cut.sum() == len(rests):
                return [*np.flatnonzero(is_cut).tolist()]
    return []


def _headers_within(columns: Columns, body: Grid) -> list[int]:
    """Rows with different words in most of the columns of numbers or dates, or with names such as Staff and Hours."""
    typed = [place for place, one in enumerate(columns) if one.type != TEXT and one.null_count < len(one)]
    if not (lost := {place: rows for place, rows in lost_cells(columns, body).items() if place in typed}):
        return []
    found = []
    for index in np.flatnonzero(np.sum([*lost.values()], axis=0) >= len(typed) / 3)[:_LOOKED_AT].tolist():
        [row] = body.rows(index, index + 1)
        cells = (row[place] or "" for place, rows in lost.items() if rows[index])
        words = {cell for cell in cells if any(map(str.isalpha, cell))}
        is_named = names_a_kind(row[0] or "") and any(map(names_an_amount, words))
        if is_named or len(words) >= max(2, len(typed) / 3):
            found.append(index)
    return found


def _words_then_numbers(columns: Columns, body: Grid) -> list[int]:
    """The row at which a column of words turns into one of numbers for good, as an invoice does under its addresses."""
    start = max(0, len(body) - _LOOKED_AT)
    for column in (one[start:] for one in columns if one.type == TEXT):
        if kind_of(next(reversed(column.drop_null()[-1:].to_pylist()), None)) != Kind.NUMBER:
            continue
        kinds = [(kind, len([*run])) for kind, run in groupby(map(kind_of, column.drop_null().to_pylist()))]
        if [kind for kind, _ in kinds] == [Kind.TEXT, Kind.NUMBER] and kinds[0][1] > 2 and kinds[1][1] > 1:
            last, first = (start + np.flatnonzero(mask(column.is_valid()))[kinds[0][1] - 1 :][:2]).tolist()
            above, row = body.rows(last, last + 1)[0], body.rows(first, first + 1)[0]
            if is_all_text(above):
                return [last]
            if gaps_of(above) != gaps_of(row):
                return [first]
    return []


def _is_wrapped(columns: Columns, body: Grid) -> bool:
    """Whether many rows hold only words that go on from the row above, and none of the table's figures."""
    if len(columns) < 3 or not any(is_numeric(one) and one.null_count < len(one) for one in columns):
        return False
    lone = sum(len(texts) for place, texts in lone_texts(body).items() if place)
    return lone >= max(2, len(body) / 5) and body.cells[0].null_count > 0


def _takes_turns(body: Grid) -> bool:
    """Whether a column has words and values by turns, as where each record is printed on two or three lines."""
    for cells in body.cells.columns if len(body) > 5 else ():
        kinds = np.array([kind_of(cell).name for cell in cells[:_LOOKED_AT].to_pylist()])
        if min(np.mean(kinds == Kind.TEXT.name), np.mean(np.isin(kinds, [Kind.NUMBER.name, Kind.DATE.name]))) > 0.25:
            is_word = kinds == Kind.TEXT.name
            next_line, *further = (np.mean(is_word[lines:] == is_word[:-lines]) for lines in (1, 2, 3))
            if next_line < 0.5 and max(further) > 0.8:
                return True
    return False


def _is_like_data(cells: Sequence[str | None], columns: Columns) -> bool:
    """Whether a name is one of its own column's values, or the names of the columns of numbers are amounts."""
    pairs = [(cell, column[:_SHORT]) for cell, column in zip(cells, columns, strict=True) if cell]
    typed = [(cell, column) for cell, column in pairs if column.type != TEXT and column.null_count < len(column)]
    if not typed:
        return len(pairs) > 1 and any(
            pc.index(column, cell).as_py() >= 0 for cell, column in pairs if column.type == TEXT
        )
    dated = (cell for cell, column in typed if pa.types.is_temporal(column.type))
    if any(kind_of(cell) == Kind.DATE or re.fullmatch(r"\d{8,}", cell) for cell in dated):
        return True
    figures = [cell for cell, column in typed if kind_of(cell) == Kind.NUMBER and is_numeric(column)]
    # Years, days of a month and sizes rise from left to right.
    plain = [float(cell) for cell in figures if re.fullmatch(r"\d+(\.\d+)?", cell)]
    is_series = len(plain) == len(figures) > 1 and (np.diff(plain) > 0).mean() >= 0.8
    return len(figures) > len(typed) / 2 and not (is_series or all(map(is_year, figures)))


def _is_like_a_scale(body: Grid) -> bool:
    """Whether the first row's numbers are in order, and have a mark of a header that most other rows lack."""
    first, *others = map(scale_marks, body.rows(0, _LOOKED_AT))
    is_apart = any(sum(mark in own for own in others) <= len(others) / 2 for mark in first)
    return is_apart and bool(first & {"rising", "falling"})


def _is_written_alike(cells: Sequence[str | None], columns: Columns) -> bool:
    """Whether nothing in how they are written sets any name over a table of text apart from its column's values."""
    for cell, column in zip(cells, columns, strict=True):
        if not cell or column.type != TEXT or USUAL_NAME.fullmatch(cell):
            return False
        values = column[:_LOOKED_AT].drop_null().to_pylist()
        if len({*values}) <= len(values) / 3 and cell not in values:
            return False
        forms, own = [*map(form_of, values)], form_of(cell)
        # A lone list has no other column to go by, and "New York" may head towns of one word.
        is_alike = len(cells) == 1 and is_as_long(cell, values) and "_" not in cell
        matching = sum(form == own or (is_alike and form[:2] == own[:2]) for form in forms)
        if matching < max(min(2, len(cells)), len(values) / 3):
            return False
    return True


def _is_known_name(cells: Sequence[str | None], columns: Columns) -> bool:
    """Whether one of them is a word for a kind of thing, or breaks the order of its sorted column."""
    is_named = False
    for cell, column in zip(filter(None, cells), columns, strict=True):
        values = [text.casefold() for text in column[:_LOOKED_AT].drop_null().to_pylist()]
        is_sorted = len(values) > _SORTED and values == sorted(values)
        # In a list of "Sales team" and "Web team", the word is no name.
        is_named |= names_a_kind(cell) and sum(map(names_a_kind, values)) < len(values) / 2
        is_named |= is_sorted and cell.casefold() > values[0]
    return is_named


def form_of(text: str) -> str:
    """The text's pattern of capitals, small letters and digits, as "Aa Aa" for "Ann Lee"."""
    marks = ("A" if one.isupper() else "a" if one.isalpha() else "0" if one.isdigit() else one for one in text[:80])
    return "".join(mark for mark, _ in groupby(marks))


def _is_patchwork(columns: Columns, body: Grid, unnamed: Sequence[int]) -> bool:
    """Whether the table has three signs of a form or of several blocks. No list of records has so many."""
    shares = np.array([1 - column.null_count / len(body) for column in body.cells.columns])
    is_parted = (np.diff(body.numbers) > 1).any()
    # Jottings beside an unbroken list leave it a list.
    shares = shares if body.document or is_parted else np.delete(shares, list(unnamed))
    is_sparse = len(body) > 2 and shares.sum() < 0.7 * np.count_nonzero(shares)
    # With a day in every row, each is a record, however many of an export's fields are optional.
    if not (is_parted or is_sparse) or any(has_days(one) and not one.null_count for one in columns):
        return False
    kinds = [[*map(kind_of, column.drop_null()[:_LOOKED_AT].to_pylist())] for column in columns if column.type == TEXT]
    mixed = sum(own.count(Kind.TEXT) > 1 and own.count(Kind.NUMBER) >= max(2, len(own) / 3) for own in kinds)
    # The columns of a row's labels often have no name.
    nameless = sum(columns[n].type != TEXT or (is_sparse and n > order) for order, n in enumerate(unnamed, 1))
    return bool(sum([is_parted, is_sparse, shares.max() < 0.9, min(2, mixed), min(2, nameless)]) > 2)
