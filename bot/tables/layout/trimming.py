"""Cuts away the rows that are not data. Each stage returns what is left, and its notices."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import TEXT, Grid, Mask, mask, matches
from bot.tables.layout.footer import count_notes
from bot.tables.layout.header import count_describing, find_header, find_preface
from bot.tables.layout.labels import SUMMARY
from bot.tables.layout.shape import filled, gaps_of

LOOK = 100
"""How many rows at each end are looked at."""
_QUOTED, _MOST_COUNTS, _LONGEST_ROTA, _MOST_REPEATS, _MOST_NOTES = 100, 12, 2000, 5000, 1000
_NOTHING = r"false|[☐□▢◻⬜❏❑○◯]\x{FE0F}?|\[ ?\]|[$€£]? ?(?:-|0(?:[.,]0+)?) ?[$€£%]?|0?0:00(?::00)?"
_ASKING = r"(?:please |bitte )?(?:select|choose|pick|enter|(?:aus)?wählen|choisir|sélectionne[rz]|seleccion(?:e|ar))"
_PROMPT = (
    rf"[-–<\[( ]*{_ASKING}(?: one| an? \pL+| from list| here)?[-–>\]).…: ]*|"
    rf"[-<\[]* ?{_ASKING} [\pL ]+(?:[->\]…]+|\.\.\.)"
)


def cut_header(grid: Grid, header_rows: Sequence[int] | None) -> tuple[Grid, Grid, list[Notice]]:
    """Splits the grid into its header and its body, with notices of what was left out."""
    preface = range(0)
    if header_rows is None:
        rows = grid.rows(0, LOOK)
        preface = find_preface(rows)
        places = range(preface.start - 1, preface.start) if preface else find_header(rows, grid.numbers[:LOOK].tolist())
        preface = preface or range(places.stop, places.stop + count_describing(rows[places.stop :]))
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
    titles = (" ".join(filter(None, row)) for row in grid.rows(0, min(places.start, LOOK)))
    body = grid.between(places.stop + len(preface), len(grid))
    return header, replace(body, text_above=(*grid.text_above, *titles)), notices


def cut_rule(body: Grid) -> tuple[Grid, list[Notice]]:
    """Drops a row under the header that only has dashes, as databases print, or numbers the columns, as forms do."""
    cells = [cell for row in body.rows(0, 1) for cell in row if cell]
    if len(cells) > 2 and [cell.strip("().") for cell in cells] == [str(n + 1) for n in range(len(cells))]:
        first, *rows = body.rows(0, LOOK)
        kinds = ({*map(kind_of, own)} for cell, *own in zip(first, *rows, strict=True) if cell)
        if len(rows) > 2 and any(Kind.NUMBER not in own and Kind.TEXT in own for own in kinds):
            return body.between(1, len(body)), [Notice(NoticeKind.COLUMNS_NUMBERED, rows=[body.numbers[0]])]
    if len(cells) < 2 or any(cell.strip("-=") for cell in cells):
        return body, []
    return body.between(1, len(body)), [Notice(NoticeKind.DASHES, rows=[body.numbers[0]])]


def in_header_order(header: Grid, body: Grid, order: Sequence[int] = ()) -> tuple[Grid, list[Notice], Sequence[int]]:
    """Moves the cells under a header that comes again in another order. It starts with `order`, and gives the last."""
    names = [(name or "").casefold() for name in header.rows(0, 1)[0]] if len(header) == 1 else []
    named = [name for name in names if name]
    if len(named) < 2 or len({*named}) < len(named):
        return body, [], ()
    starts, orders = [0], [order or range(len(names))]
    has_a_name = _says(body.cells[names.index(named[0])], [*filter(None, header.rows(0, 1)[0])])
    for index in np.flatnonzero(has_a_name)[:_MOST_REPEATS].tolist():
        row = [(cell or "").casefold() for cell in body.rows(index, index + 1)[0]]
        if sorted(row) == sorted(names):
            starts.append(index)
            orders.append([row.index(name) if name else place for place, name in enumerate(names)])
    moved = [start for start, own in zip(starts, orders, strict=True) if list(own) != sorted(own)]
    if not moved:
        return body, [], ()
    spans = zip(pairwise([*starts, len(body)]), orders, strict=True)
    places = body.cells.column_names
    parts = [body.cells[start:stop].select([*own, *range(len(own), len(places))]) for (start, stop), own in spans]
    cells = pa.concat_tables(part.rename_columns(places) for part in parts)
    rows = body.numbers[moved[bool(order) and moved[0] == 0 :]].tolist()
    return replace(body, cells=cells), [Notice(NoticeKind.HEADER_REORDERED, rows=rows)] if rows else [], orders[-1]


def cut_repeated_header(header: Grid, body: Grid, above: Grid) -> tuple[Grid, list[Notice]]:
    """Drops the header where it comes again, as in joined files and printed pages, with lines like those `above`."""
    is_repeat = np.zeros(len(body), dtype=bool)
    for row in header.rows(0, len(header)):
        named = [(name, column) for name, column in zip(row, body.cells.columns, strict=True) if name]
        is_same = np.full(len(body), len(named) > 1)
        for name, column in named:
            if is_same.any():
                is_same &= _says(column, [name])
        is_repeat |= is_same
    if not is_repeat.any():
        return body, []
    leads = above.rows(max(0, len(above) - _MOST_COUNTS), len(above))[::-1]
    for index in np.flatnonzero(is_repeat)[:_MOST_REPEATS].tolist() if leads else ():
        upwards = body.rows(max(0, index - len(leads)), index)[::-1]
        for up, (lead, row) in enumerate(zip(leads, upwards, strict=False), 1):
            if gaps_of(row) != gaps_of(lead) or next(filter(None, row))[:4] != next(filter(None, lead))[:4]:
                break
            is_repeat[index - up] = True
    return body.where(~is_repeat), [Notice(NoticeKind.HEADER_REPEATED, rows=body.numbers[is_repeat].tolist())]


def _says(column: pa.ChunkedArray, names: Sequence[str]) -> Mask:
    """Which cells have one of these names. Figures sort before any, which is far quicker to see."""
    spelt = sorted({way(name) for name in names for way in (str, str.lower, str.title, str.upper)})
    if not pc.any(pc.greater_equal(column, spelt[0])).as_py():
        return np.zeros(len(column), dtype=bool)
    return mask(pc.is_in(column, pa.array(spelt, TEXT)))


def cut_comments(body: Grid) -> tuple[Grid, list[Notice]]:
    """Drops the lines that start with # and hold nothing else."""
    first, *others = body.cells.columns
    if not others or not all(column.null_count for column in others):
        return body, []
    is_comment = mask(pc.match_substring_regex(first, "^#[^0-9]")) & (body.widths() == 1)
    if not 0 < is_comment.sum() < len(body) / 2:
        return body, []
    return body.where(~is_comment), [Notice(NoticeKind.COMMENTS, rows=body.numbers[is_comment].tolist())]


def cut_filler(body: Grid) -> tuple[Grid, list[Notice]]:
    """Sets aside a template's unused rows."""
    if not (is_filler := _left_as_it_was(body) | _nameless(body)).any():
        return body, []
    return body.where(~is_filler), [Notice(NoticeKind.FILLER, rows=body.numbers[is_filler].tolist())]


def _left_as_it_was(body: Grid) -> Mask:
    """The rows that lack a figure and have only defaults, if they still say "Select..." or come last with no name."""
    is_prompted = np.zeros(len(body), dtype=bool)
    # Arrow would take longer to compile the pattern than a small file takes to read.
    last = " ".join({cell for column in body.cells.columns[:LOOK] for cell in column[-LOOK:].to_pylist() if cell})
    if re.search(rf"\b{_ASKING}\b", last.casefold()):
        is_prompted = np.any([matches(column, _PROMPT) for column in body.cells.columns], axis=0)
    is_unused, lacks_figure = is_prompted | _after_names(body), np.zeros(len(body), dtype=bool)
    for place, column in enumerate(body.cells.columns if is_unused.any() else ()):
        is_blank = mask(column.is_null()) | matches(column, f"{_NOTHING}|{_PROMPT}|no|nein|non|nee")
        cells = column.filter(~is_blank)[:LOOK].to_pylist()
        usual, count = Counter(cells).most_common(1)[0] if cells else ("0", 0)
        is_default = mask(pc.equal(column, usual)) & (count > min(len(body), LOOK) / 2)
        is_serial = not place and cells[:3] == ["1", "2", "3"] and is_unused.sum() > 1
        is_unused &= is_blank | (is_default & (is_prompted | (kind_of(usual) in (Kind.TEXT, Kind.MISSING)))) | is_serial
        lacks_figure |= is_blank & (kind_of(usual) == Kind.NUMBER)
    return np.asarray(is_unused & lacks_figure)


def _after_names(body: Grid) -> Mask:
    """The rows with no name that follow the last record, where all the records have one."""
    first = body.rows(0, 1)[0] if len(body) else ()
    names = next((body.cells[n] for n, cell in enumerate(first) if kind_of(cell) == Kind.TEXT), None)
    if names is None or not names[-_MOST_COUNTS:].null_count:
        return np.zeros(len(body), dtype=bool)
    is_blank = mask(names.is_null())
    later = names[int(is_blank.argmax()) :].drop_null()
    return is_blank & (len(later) <= _MOST_COUNTS and all(map(SUMMARY.fullmatch, later.to_pylist())))


def _nameless(body: Grid) -> Mask:
    """The unused rows that have no name, and only unticked boxes or formulas that give zero."""
    columns = [*dropwhile(lambda column: column.null_count == len(body), body.cells.columns)]
    if len(columns) < 2 or not any(0 < column.null_count < len(body) for column in columns):
        return np.zeros(len(body), dtype=bool)
    is_filler = np.any([mask(one.is_null()) for one in columns if 0 < one.null_count < len(body)], axis=0)
    # Its lines may be numbered beforehand. The unused ones then come after the last record.
    for place, serials in enumerate(columns[:2] if columns[2:] else ()):
        serial = (serials[0].as_py() or "").removesuffix(".")
        may_lead = not place or matches(columns[0][-1:], _NOTHING).all()
        if may_lead and serial.isdecimal() and 0 <= body.numbers[0] - int(serial[:9]) <= LOOK:
            columns = [*columns[:place], *columns[place + 1 :]]
            is_numbered = matches(serials, r"\d+\.?")
            is_named = is_numbered & mask(columns[place].is_valid())
            is_last = np.arange(len(body)) >= len(body) - is_named[::-1].argmax()
            is_filler &= mask(serials.is_null()) | (is_numbered & is_last)
            break
    for column in sorted(columns, key=lambda column: column.null_count):
        cells = column.filter(is_filler)
        is_filler[is_filler] = mask(cells.is_null()) | matches(cells, _NOTHING)
        if not is_filler.any():
            return np.zeros(len(body), dtype=bool)
    lacking = [one.filter(~is_filler) for one in columns if one.filter(is_filler).null_count == is_filler.sum()]
    usual = [kind_of(one.drop_null()[0].as_py()) for one in lacking if one.null_count < len(one) / 2]
    # They come in one run. Here and there, such a row is a record with a gap, unless it lacks nearly all.
    is_run = is_filler.sum() > 1 and np.sum(is_filler[1:] & is_filler[:-1]) >= is_filler.sum() / 2
    if not {*usual} - {Kind.NUMBER} or not (is_run or (len(usual) > 1 and len(lacking) >= 0.75 * len(columns))):
        return np.zeros(len(body), dtype=bool)
    return np.asarray(is_filler)


def cut_counts(grid: Grid) -> tuple[Grid, list[Notice]]:
    """Drops a rota's last rows that count, for each column of words, how often one of them comes."""
    start = max(0, len(grid) - _MOST_COUNTS)
    tail = [{n: cell for n, cell in enumerate(row) if cell and cell.isdecimal()} for row in grid.rows(start, len(grid))]
    count = next((up for up, figures in enumerate(tail[::-1]) if len(figures) < 2), 0)
    if not count or len(grid) > _LONGEST_ROTA or len(grid) - count < 3:
        return grid, []
    end = len(grid) - count
    seen = {place: Counter(grid.cells[place][:end].drop_null().to_pylist()[1:]) for place in tail[-1]}
    is_worded = not any(kind_of(cell) in (Kind.NUMBER, Kind.MISSING) for own in seen.values() for cell in own)
    counts = {place: {0, own.total(), *own.values()} for place, own in seen.items() if own.total() > 1}
    agree = [int(cell) in counts.get(place, ()) for figures in tail[-count:] for place, cell in figures.items()]
    if not is_worded or sum(agree) < max(3, 0.8 * len(agree)):
        return grid, []
    return grid.between(0, end), [Notice(NoticeKind.STATISTICS, rows=grid.numbers[end:].tolist())]


def cut_notes(body: Grid) -> tuple[Grid, list[Notice]]:
    start, head = max(0, len(body) - LOOK), body.rows(0, LOOK)
    widest = max(map(filled, head), default=0)
    # The notes may be far more than the rows.
    while start and len(body) - start < _MOST_NOTES and 2 * filled(body.rows(start, start + 1)[0]) <= widest:
        start = max(0, start - LOOK)
    end = len(body) - count_notes(body.rows(start, len(body)), body.numbers[start:].tolist(), head)
    return body.between(0, end), [_set_aside(body.between(end, len(body)), is_above=False)] if end < len(body) else []


def _set_aside(part: Grid, *, is_above: bool) -> Notice:
    """The notice for rows above or below the table. One below that opens with a figure may have been data."""
    first = next(filter(None, part.rows(0, 1)[0]))[:_QUOTED]
    below = NoticeKind.FIGURES_BELOW if any(map(str.isdigit, first)) else NoticeKind.NOTES_BELOW
    kind = NoticeKind.ROWS_ABOVE if is_above else below
    return Notice(kind, rows=range(part.numbers[0], part.numbers[-1] + 1), values=[first])
