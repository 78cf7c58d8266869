"""PDF files, read by pdfplumber. A ruled table is taken cell by cell, and any other from how its words line up."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from math import ceil
from typing import Any

import numpy as np
import pdfplumber
from pdfminer.pdfdocument import PDFPasswordIncorrect
from pdfplumber.page import Page
from pdfplumber.utils.clustering import cluster_objects
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException
from pdfplumber.utils.text import LIGATURES

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.currencies import are_different
from bot.tables.documents.alignment import aligned_tables
from bot.tables.documents.columns import whole_entries
from bot.tables.documents.lines import Box, Line, Phrase, Word, line_of, unwrapped
from bot.tables.documents.pictures import as_png
from bot.tables.documents.pieces import RAISED, Block, cell_of, grids_of, has_values, kinds_of
from bot.tables.documents.ruled import cells_at, ruled_rows, ruled_tables
from bot.tables.grid import Grid, columns_of, grid_of
from bot.tables.layout.labels import SUMMARY
from bot.tables.months import MONTHS
from bot.tables.sheet import DAMAGED, PROTECTED, Pictures, Unreadable
from bot.tables.units import stated_currencies

_FEW_CHARACTERS, _SCAN_PIXELS, _SAME_LINE, _STAMP = 80, 2000, 3, 24
_TITLE_LINES = 6
_MONTH = rf"(?:{'|'.join(MONTHS)})\b\.?"
_PASSING = re.compile(
    r"(?i)\b(?:page|seite|p[aá]gina|sheet|pg?\.?)(?: no\.?)?:? ?\d+(?: ?(?:/|\w+) ?\d+)?|"
    r"^\W*\d{1,3}\W*$|\b\d+ of \d+\b|"
    r"\b(?:cont(?:inu\w+|['’]?d)?|suite|fortsetzung)\b|\d+(?:[-/.,:]\d+)+(?: ?[ap]m)?|"
    r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|"
    rf"\b(?:\d\d?\w{{0,2}}\.?[- ])?{_MONTH}(?:[- ]\d\d?(?:st|nd|rd|th)?\b)?(?:,?[- ]\d{{4}})?"
)
"""What changes from page to page of one table: its number, "continued", dates, times and amounts."""
_SPACE = 0.15
"""A gap of this share of the font's size parts two words."""


def read_pdf(data: bytes, *, is_table: bool) -> list[Grid]:
    items: list[Line | Block] = []
    scanned, sideways, turned = [], [], []
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            count = len(document.pages)
            for page in document.pages:
                scanned += [str(page.page_number)] if _is_scan(page) else []
                upright, rest = _items(page)
                items += upright
                turned += rest
                sideways += [str(page.page_number)] if _is_sideways(page) else []
                page.close()
    except (PdfminerException, MalformedPDFException) as error:
        is_locked = any(isinstance(cause, PDFPasswordIncorrect) for cause in error.args)
        raise Unreadable(PROTECTED if is_locked else DAMAGED) from error
    pieces = aligned_tables(items)
    has_table = any(isinstance(piece, Block) and piece.is_table for piece in pieces)
    if scanned and not has_table:
        raise Pictures(len(scanned), partial(_pages, data, [int(number) - 1 for number in scanned]))
    if sideways and not has_table:
        raise Unreadable("its text runs sideways. Turn the pages upright, or upload the table as CSV or xlsx.")
    if not count:
        raise Unreadable(DAMAGED)
    causes = {NoticeKind.SCANNED_PAGES: scanned, NoticeKind.SIDEWAYS_PAGES: sideways}
    unread = [Notice(kind, pages) for kind, pages in causes.items() if pages]
    grids = [*map(_with_whole_entries, grids_of([*pieces, *dict.fromkeys(turned)], is_table=is_table))]
    headers = [" ".join(filter(None, grid.rows(0, 1)[0])) for grid in grids]
    return [
        replace(grid, notices=(*unread, *grid.notices, *(_retitled(items, own) if headers.count(own) == 1 else ())))
        for grid, own in zip(grids, headers, strict=True)
    ]


def _retitled(items: Sequence[Line | Block], header: str) -> list[Notice]:
    """Names the pages on which a table's header comes again, under a title that says something new.

    That is a doubt, unless it may be only a running head in place of the first page's letterhead.
    """
    titles: dict[int, tuple[list[str], str]] = {}
    for place, item in enumerate(items):
        rows = [row for one in items[place : place + 2] for row in ([one.cells] if isinstance(one, Line) else one.rows)]
        if " ".join(filter(None, rows[0])) == header:
            above = (one for one in items[max(0, place - _TITLE_LINES) : place] if one.page == item.page)
            lines = ([_PASSING.sub("", cell) for cell in one.cells] for one in above if isinstance(one, Line))
            title = [" ".join(cells) for cells in lines if any(map(str.isalnum, "".join(cells)))]
            titles.setdefault(item.page, (title, next((row[0] for row in rows[1:] if not has_values(row[:1])), "")))
    pages = defaultdict(list)
    first, first_label = next(iter(titles.values()), ([], ""))
    for page, (title, label) in titles.items():
        before, now = ({*re.findall(r"\w+|[$€£¥₹]", " ".join(own).casefold())} for own in (first, title))
        is_parallel = len(title) == len(first) and before - now and (before & now or len(before) == len(now))
        starts_again = first and label and label == first_label and not SUMMARY.fullmatch(label)
        if now - before and (is_parallel or starts_again or are_different(*map(stated_currencies, (first, title)))):
            pages[NoticeKind.TITLES_DIFFER].append(str(page))
        elif now - before and before - now:
            pages[NoticeKind.TITLES_JOINED].append(str(page))
    return [Notice(kind, own) for kind, own in pages.items()]


def _with_whole_entries(grid: Grid) -> Grid:
    """Joins the lines of each entry, since a statement may rule them off as if they were rows."""
    rows = [[cell or "" for cell in row] for row in grid.rows(0, len(grid))]
    whole, notices = whole_entries(rows)
    if len(whole) == len(rows) and not notices:
        return grid
    built = grid_of(columns_of(whole))
    return replace(grid, cells=built.cells, numbers=built.numbers, notices=(*dict.fromkeys([*grid.notices, *notices]),))


def _is_scan(page: Page) -> bool:
    area = sum(image["width"] * image["height"] for image in page.images)
    return len(page.chars) < _FEW_CHARACTERS and bool(area > page.width * page.height / 20)


def _is_sideways(page: Page) -> bool:
    return sum(not char["upright"] for char in page.chars) > len(page.chars) / 2


def _pages(data: bytes, indexes: list[int]) -> Iterator[bytes]:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    for index in indexes:
        page = document[index]
        yield as_png(page.render(scale=_SCAN_PIXELS / max(page.get_size())).to_pil())


def _items(page: Page) -> tuple[list[Line | Block], list[str]]:
    """Each ruled table and each line outside them, from top to bottom, and the text that is not upright.

    A table takes its words out of the page's, and the rest are lines, so that each word ends in one place.
    """
    # Some programs make bold by printing twice. pdfplumber's own remedy takes time with the square of a page's text.
    once = {(char["text"], round(char["x0"]), round(char["top"])): id(char) for char in page.chars}
    stamp = {id(char): char["text"] for char in page.chars if _is_stamp(char)}
    kept = set(once.values()) - _spaces_under_text(page) - stamp.keys()
    for before, char in pairwise(page.chars):
        if _is_raised(char, before):
            char["text"] = char["text"].translate(RAISED)
            char.update(top=before["top"], bottom=before["bottom"], size=before["size"])
    unseen, chars = _unseen_boxes(page.rects), page.chars
    page = page.filter(lambda item: id(item) in kept if item["object_type"] == "char" else id(item) not in unseen)
    tables = ruled_tables(page)
    _draw_in_overflow(chars, [cell for table in tables for cell in table.cells])
    # Text that is turned mostly runs upwards.
    found = page.extract_words(x_tolerance_ratio=_SPACE, return_chars=True, char_dir_rotated="btt")
    words = [_word(one, cell_of(one["text"])) for one in found]
    turned = {id(word) for word, one in zip(words, found, strict=True) if not one["upright"]}
    free, ruled = words, []
    for table in tables:
        homes = [*zip(free, cells_at(table.cells, free), strict=True)]
        if rows := ruled_rows(table, inside := [word for word, cell in homes if cell]):
            ruled.append((table.bbox, rows, inside))
            free = [word for word, cell in homes if not cell]
    lines = _lines([word for word in free if id(word) not in turned], page.page_number)
    if parts := [(box, rows, inside) for box, rows, inside in ruled if _is_part(lines, box, rows)]:
        ruled = [one for one in ruled if one not in parts]
        free = [*free, *(word for _, _, inside in parts for word in inside)]
        lines = _lines([word for word in free if id(word) not in turned], page.page_number)
    upright = [word for word in words if id(word) not in turned]
    if lines and str(page.page_number) in lines[-1].cells and _stands_apart(lines[-1], upright):
        # The foot of a page may have a date, a name and a number, as a row has.
        lines[-1] = replace(lines[-1], phrases=[Phrase([word for one in lines[-1].phrases for word in one.words])])
    placed: list[tuple[float, Line | Block]] = [(line.top, line) for line in lines]
    placed += [(box[1], Block(rows, "from the ruled lines of a PDF", page.page_number)) for box, rows, _ in ruled]
    rest = " ".join(word.text for word in free if id(word) in turned), "".join(stamp.values())
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])], [*filter(None, rest)]


def _word(found: dict[str, Any], text: str) -> Word:
    letters = [_word(char, LIGATURES.get(char["text"], char["text"])) for char in found.get("chars", ())]
    return Word(text, found["x0"], found["x1"], found["top"], found["bottom"], letters)


def _lines(words: Sequence[Word], page: int) -> list[Line]:
    """Groups the words into lines. A cell that is set a little lower than its row's others is on their line."""
    levels: list[list[Word]] = []
    for row in cluster_objects([{"word": word} for word in words], lambda one: one["word"].bottom, _SAME_LINE):
        own, above = [one["word"] for one in row], levels[-1] if levels else []
        is_level = above and above[0].bottom - own[0].top > 0.55 * (own[0].bottom - own[0].top)
        if is_level and not any(
            one.left < other.right and other.left < one.right for one, other in product(own, above)
        ):
            above += own
        else:
            levels.append(own)
    return unwrapped([line_of(own, page) for own in levels])


def _is_part(lines: Sequence[Line], box: Box, rows: Sequence[list[str]]) -> bool:
    """Whether coloured cells frame only some columns of a table, or only its header and first row."""
    level = [line for line in lines if box[1] < (line.top + line.bottom) / 2 < box[3]]
    within = sum(has_values([one.text for one in line.phrases if box[0] < one.left < box[2]]) for line in level)
    is_named = any(re.search(r"[^\W\d]{3}", cell) for cell in rows[0])
    is_beside = sum(len(line.phrases) > 1 for line in level) >= len(rows) > 2 and not is_named
    under = (kinds_of(line.cells) for line in lines if 0 < line.bottom - box[3] < box[3] - box[1])
    goes_on = len(rows) == 2 and len(kinds_of(rows[1])) > 1 and kinds_of(rows[1]) in under
    return is_beside or goes_on or within >= max(2, len(rows) / 2)


def _draw_in_overflow(chars: Sequence[dict[str, Any]], cells: Sequence[Box]) -> None:
    """Squeezes a long text back into its cell. A spreadsheet prints all of it, and it must not mix with the next."""
    boxes = np.array(cells).reshape(-1, 4)
    breaks = [n for n, (one, after) in enumerate(pairwise(chars), 1) if abs(after["x0"] - one["x1"]) > 0.5]
    for run in (chars[start:stop] for start, stop in pairwise([0, *breaks, len(chars)]) if start < stop):
        left, right, level = run[0]["x0"], run[-1]["x1"], (run[0]["top"] + run[0]["bottom"]) / 2
        is_own = (abs(left - boxes[:, 0] - 2) < 3) & (boxes[:, 1] < level) & (level < boxes[:, 3])
        edges = boxes[is_own & (left < boxes[:, 2]) & (boxes[:, 2] < right - 1), 2]
        if len(edges) and "  " not in "".join(char["text"] for char in run):
            for char, side in product(run, ("x0", "x1")):
                char[side] = left + (char[side] - left) * (edges[0] - 1 - left) / (right - left)


def _unseen_boxes(rects: Sequence[dict[str, Any]]) -> set[int]:
    """The ids of the shadings that lie on one of their own colour, as each line of a padded cell does."""
    shaded = [one for one in rects if not one["stroke"] and min(one["width"], one["height"]) > _SAME_LINE]
    boxes = np.array([(-one["x0"], -one["top"], one["x1"], one["bottom"]) for one in shaded])
    return {
        id(one)
        for place, one in enumerate(shaded)
        for under in np.flatnonzero((boxes[:place] >= boxes[place] - 0.5).all(axis=1))[-1:]
        if shaded[under]["non_stroking_color"] == one["non_stroking_color"]
    }


def _stands_apart(line: Line, words: Sequence[Word]) -> bool:
    """Whether it is far below all else, for the spacing of its page."""
    steps = np.diff(np.unique([round(word.bottom) for word in words]))
    is_last = line.bottom >= max(word.bottom for word in words)
    return bool(is_last and len(steps) and steps[-1] > max(2 * np.median(steps), 3 * (line.bottom - line.top)))


def _is_stamp(char: dict[str, Any]) -> bool:
    """Whether it is a large slanting letter, as of DRAFT, which lies over the table and is no part of it."""
    across, up = map(abs, char["matrix"][:2])
    return bool(min(across, up) > 0.2 * max(across, up) and char["height"] > _STAMP)


def _is_raised(char: dict[str, Any], before: dict[str, Any]) -> bool:
    """Whether it is a small digit just after another, and above its line."""
    size, lift = before["size"], before["bottom"] - char["bottom"]
    is_next = abs(char["x0"] - before["x1"]) < _SPACE * size and char["text"].isdigit() and before["text"].isdigit()
    return bool(is_next and char["size"] < 0.85 * size and 0.15 * size < lift < size)


def _spaces_under_text(page: Page) -> set[int]:
    """The ids of the spaces that pad one cell so far that they run under the next."""
    inked: dict[int, set[int]] = defaultdict(set)
    for char in page.chars:
        if not char["text"].isspace():
            inked[round(char["bottom"])].update(range(ceil(2 * char["x0"]), ceil(2 * char["x1"])))
    spaces = (char for char in page.chars if char["text"].isspace())
    return {id(char) for char in spaces if round(char["x0"] + char["x1"]) in inked[round(char["bottom"])]}
