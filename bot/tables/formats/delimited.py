"""CSV and its relatives, parsed by Arrow with every cell kept as text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.formats.dialects import ONE_COLUMN, Dialect, find_dialect
from bot.tables.formats.fitting import Kinds, fits, kinds_of, with_cells_joined
from bot.tables.grid import TEXT, Grid, bytes_of, columns_of, edge_bytes, grid_of, mask
from bot.tables.pasted import is_aligned
from bot.tables.sheet import check_width
from bot.text.shortening import counted

Renumber = Callable[[NDArray[np.int64]], NDArray[np.int64]]

SAMPLE = 2**17
_BLOCK = 2**22
_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)')
_QUOTING_FORMULA = re.compile(rb'(?m)=(?<![^,;\t\r\n]=)(?="[^"\n]*"(?:[,;\t\r]|$))(?!"[,;\t])')
_BOLD = re.compile(rb"\*\*([^*|\n]+)\*\*")
_RULE = re.compile(rb"(?m)^[ |+]*[-=:]{2,}[-=:+| ]*\r?$")


def read_delimited(data: bytes, separator: str | None = None, renumber: Renumber = np.asarray) -> Grid:
    """Reads delimited UTF-8 text. `renumber` gives the rows their numbers in the file, if this is a piece of it."""
    if data.startswith(b"```"):
        # Saved from a chat, with its code fence.
        data = data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    if declared := _SEPARATOR_LINE.match(data):
        data, separator = data[declared.end() :], separator or declared[1].decode(errors="replace")
    if b"|" in data[:1000] and _RULE.search(data[:2000]):
        # A Markdown table, or one printed by a database.
        data = _BOLD.sub(rb"\1", _RULE.sub(b"", data))
    if _QUOTING_FORMULA.search(data, 0, SAMPLE):
        # Exports write ="02134" so that a spreadsheet keeps the zero.
        data = _QUOTING_FORMULA.sub(b"", data)
    sample = data[:SAMPLE].decode(errors="ignore")
    dialect = find_dialect(sample, separator)
    if not separator and dialect.separator not in "\t;|" and is_aligned(sample):
        return read_delimited(re.sub(rb" {2,}", b"\t", re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)), "\t", renumber)
    if dialect == ONE_COLUMN and _is_quoted_whole(sample):
        lines = "\n".join(row[0] if row else "" for row in dialect.rows(data.decode()))
        return replace(read_delimited(lines.encode(), ",", renumber), notices=(Notice(NoticeKind.QUOTED_ROWS),))
    sizes = [len(row) for row in dialect.rows(sample[: SAMPLE // 2]) if row]
    widths = Counter(sizes)
    check_width(max(widths, default=0))
    width = max(widths, key=lambda width: widths[width] * width, default=1)
    # Where some rows have a separator too many, the header says how wide the table is.
    named, later = next(iter(sizes), 0), sizes[sizes.index(width) if sizes else 0 :]
    is_mixed = widths[named] > widths[width] or later.count(named) >= len(later) / 5
    width = named if width > named > 1 and is_mixed else width
    grid = _parse(data, dialect, width, renumber)
    if b'"' in data and dialect.quote and (swallowing := _swallowing_rows(grid, dialect, width)):
        grid = _mend_quotes(grid, data, dialect, width, swallowing, renumber)
    return replace(grid, separator=dialect.separator)


def _is_quoted_whole(sample: str) -> bool:
    """Whether each line is one quoted cell, as when a spreadsheet that expects semicolons has saved a CSV file."""
    lines = [row[0] for row in ONE_COLUMN.rows(sample)[:20] if row]
    if len(lines) < 2 or not sample.startswith('"') or not re.fullmatch(r"[^,\d][^,]*(,[^,\d ][^,]*){2,}", lines[0]):
        return False
    return len({len(row) for row in Dialect(",").rows("\n".join(lines))}) == 1


def _parse(data: bytes, dialect: Dialect, width: int, renumber: Renumber) -> Grid:
    if dialect.is_padded:
        # Arrow cannot skip the spaces before a quote.
        return _numbered(grid_of(columns_of(dialect.rows(data.decode()))), renumber)
    try:
        return _numbered(grid_of(_arrow(data, dialect, width).columns), renumber)
    except pa.ArrowInvalid:
        return _parse_ragged(data, dialect, width, renumber)


def _numbered(grid: Grid, renumber: Renumber) -> Grid:
    return replace(grid, numbers=renumber(grid.numbers))


def _arrow(data: bytes, dialect: Dialect, width: int, strays: list[csv.InvalidRow] | None = None) -> pa.Table:
    """Parses the text with Arrow. Rows of another width go to `strays`, and are numbered only in a single thread."""

    def keep(row: csv.InvalidRow) -> str:
        assert strays is not None
        strays.append(row)
        return "skip"

    names = [str(index) for index in range(width)]
    is_quick = strays is None
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=is_quick, block_size=_BLOCK if is_quick else len(data) + 1),
        csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=bool(dialect.quote and dialect.quote.encode() in data),
            ignore_empty_lines=False,
            invalid_row_handler=None if is_quick else keep,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, TEXT), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _parse_ragged(data: bytes, dialect: Dialect, width: int, renumber: Renumber) -> Grid:
    """Parses the rows of each width together, and puts them back in order."""
    strays: list[csv.InvalidRow] = []
    tables = [_arrow(data, dialect, width, strays)]
    by_width = defaultdict(list)
    for stray in strays:
        by_width[stray.actual_columns].append(stray)
    check_width(max(by_width, default=0))
    tables += [
        _arrow("\n".join(row.text for row in rows).encode() + b"\n", dialect, size, [])
        for size, rows in by_width.items()
    ]
    indexes = np.array([row.number - 1 for rows in by_width.values() for row in rows], dtype=int)
    order = np.concatenate([np.delete(np.arange(len(tables[0]) + len(indexes)), indexes), indexes])
    grid = grid_of(pa.concat_tables(tables, promote_options="default").take(np.argsort(order, kind="stable")).columns)
    if _lacks_corner(grid, width, strays):
        return _numbered(_with_corner(grid), renumber)
    grid = _numbered(grid, renumber)
    is_only_last = [stray.number for stray in strays if stray.actual_columns > 1] == [len(order)] == [strays[-1].number]
    if is_only_last and strays[-1].actual_columns < width and not data.endswith((b"\n", b"\r")):
        return replace(grid, notices=(Notice(NoticeKind.LAST_ROW_CUT, rows=grid.numbers[-1:].tolist()),))
    is_long = replace(grid, cells=grid.cells.select(range(width, grid.cells.num_columns))).filled()
    if is_long[0] and not grid.rows(0, 1)[0][0] and is_long.sum() == 1:
        return replace(grid, notices=(Notice(NoticeKind.LONG_HEADER),))
    texts = {stray.number - 1: stray.text for stray in strays if stray.actual_columns > width}
    if texts and not is_long[0]:
        joined, is_joined, is_unsure = with_cells_joined(grid, is_long, texts, dialect, width)
        if is_long.sum() >= len(grid) / 2 and is_joined.sum() < is_long.sum() / 2:
            # The short rows are the odd ones.
            return grid
        rows = {NoticeKind.CELLS_JOINED: is_joined, NoticeKind.LONG_ROWS: is_unsure}
        notices = (Notice(kind, rows=grid.numbers[own].tolist()) for kind, own in rows.items() if own.any())
        return replace(joined, notices=tuple(notices))
    return grid


def _lacks_corner(grid: Grid, width: int, strays: list[csv.InvalidRow]) -> bool:
    """Whether the header lacks only its first cell, as R writes none over its row names."""
    is_short = [(stray.number, stray.actual_columns) for stray in strays] == [(1, width - 1)] and width > 2
    return is_short and grid.cells[width - 1].null_count == 1 and len(pc.unique(grid.cells[0])) == len(grid)


def _with_corner(grid: Grid) -> Grid:
    names = [None, *grid.rows(0, 1)[0][:-1]]
    columns = zip(names, grid.cells.columns, strict=True)
    grid = grid_of([pa.chunked_array([[name], *column[1:].chunks], TEXT) for name, column in columns])
    return replace(grid, notices=(Notice(NoticeKind.SHORT_HEADER),))


def _swallowing_rows(grid: Grid, dialect: Dialect, width: int) -> list[int]:
    """The rows in which a quote that was never closed has taken whole rows into one cell."""
    mark = re.escape(dialect.separator)
    whole_row = rf"\n(?:[^\n{mark}]*{mark}){{{min(width - 1, 500)}}}"
    # Two ditto marks make one cell of what lies between them, which then starts with a separator.
    whole_row += rf"|^(?:{mark}[^{mark}]*){{{min(width - 1, 500)}}}" if width > 2 else ""
    found = np.zeros(len(grid), dtype=bool)
    for column in grid.cells.columns if width > 1 else ():
        # A look at the bytes is far quicker than the search.
        has_lines = any((text == ord("\n")).any() for _, text in map(bytes_of, column.chunks))
        if has_lines or (edge_bytes(column, 0) == dialect.separator.encode()[0]).any():
            found |= mask(pc.match_substring_regex(column, whole_row))
    return list(grid.numbers[found].tolist())


def _mend_quotes(
    grid: Grid, data: bytes, dialect: Dialect, width: int, swallowing: list[int], renumber: Renumber
) -> Grid:
    mark = re.escape(dialect.separator.encode())
    lines = data.split(b"\n")
    # A line that is a whole row, with a quote that opens a cell and nothing to close it.
    open_rows = [
        index
        for index, line in enumerate(lines)
        if line.count(b'"') % 2 and re.search(rb'(^|%s)"' % mark, line) and _is_whole(line, dialect, width)
    ]
    is_sound = not re.search(rb'[^"\r\n%s]"[^"\r\n%s]' % (mark, mark), data) and data.count(b'"') % 2 == 0
    if not any(line.count(b'"') % 2 for line in lines):
        return grid
    if is_sound:
        notices = _swallowed_notices(grid, dialect, width, swallowing)
        if notices and (freed := _without_stray_pairs(lines, dialect, width, kinds_of(grid))):
            grid = _parse(freed, dialect, width, renumber)
            notices = [Notice(NoticeKind.QUOTES_IGNORED, rows=swallowing[:1])]
            notices += _swallowed_notices(grid, dialect, width, _swallowing_rows(grid, dialect, width))
        return replace(grid, notices=(*grid.notices, *notices))
    for index in open_rows:
        before, _, after = lines[index].rpartition(b'"')
        lines[index] = before + after
    grid = _parse(b"\n".join(lines), dialect, width, renumber)
    kind = NoticeKind.QUOTE_IGNORED if open_rows else NoticeKind.QUOTE_OPEN
    return replace(grid, notices=(*grid.notices, Notice(kind, rows=swallowing[:1])))


def _without_stray_pairs(lines: list[bytes], dialect: Dialect, width: int, kinds: Kinds) -> bytes:
    """Drops each two quotes between which every line is a row that fits the columns' types. Empty if there are none."""
    odd, freed = [index for index, line in enumerate(lines) if line.count(b'"') % 2], list(lines)
    for first, last in zip(odd[::2], odd[1::2], strict=False) if kinds else ():
        own = [b"".join(lines[first].rsplit(b'"', 1)), *lines[first + 1 : last], lines[last].replace(b'"', b"", 1)]
        if all(len(row) == width and fits(row, kinds) for line in own for row in dialect.rows(line.decode()) if row):
            freed[first : last + 1] = own
    return b"" if freed == lines else b"\n".join(freed)


def _swallowed_notices(grid: Grid, dialect: Dialect, width: int, swallowing: list[int]) -> list[Notice]:
    """A notice of rows that two stray quotes have made one cell, which shows in a row's separators for each line."""
    suspects = grid.where(np.isin(grid.numbers, swallowing))
    lost = np.zeros(len(suspects), dtype=int)
    for column in suspects.cells.columns:
        lines, marks = (np.asarray(pc.count_substring(column, one).fill_null(0)) for one in ("\n", dialect.separator))
        spare = np.abs(marks - lines * (width - 1))
        is_ditto = mask(pc.starts_with(column, dialect.separator)) & (marks % (width - 1) == 0)
        is_rows = np.where(lines > 2, spare < width, (spare == 0) & (width > 2))
        lost += np.where(is_ditto, marks // (width - 1), lines * is_rows)
    rows = suspects.numbers[lost > 0].tolist()
    return [Notice(NoticeKind.ROWS_IN_QUOTES, [counted(int(lost.sum()), "more line")], rows=rows)] if rows else []


def _is_whole(line: bytes, dialect: Dialect, width: int) -> bool:
    before, _, after = line.rpartition(b'"')
    opens_cell = not before or before.endswith(dialect.separator.encode())
    return opens_cell and [len(row) for row in dialect.rows((before + after).decode())] == [width]
