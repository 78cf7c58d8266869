"""Text that is not delimited: prose, Markdown, and a vision model's transcript of a picture."""

import re
from collections.abc import Iterator

from bot.tables.documents.guides import has_guide_title
from bot.tables.documents.pieces import Block, Piece, grids_of
from bot.tables.grid import Grid
from bot.tables.sheet import Prose, Unreadable
from bot.tables.transcripts import PAGE_BREAK, TRANSCRIPT

_SAMPLE = 2**15
_RULE = re.compile(r"(?m)^ *\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?\r?$")
_QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"[^"]*(?:""[^"]*)*"(?![^,;\t\r\n])')
_MARKUP = re.compile(r"#{1,6} \S|[-*•] \S|\d+[.)] \D")
_DELIMITED = re.compile(r'[^\d\s],\S|\d,[^\d\s]|[;|]\S|\S\t|^"|\S {2,}\S.* {2,}\S')
_DEFINITION = re.compile(r"(?:[-*•] )?[*`]*[^\W\d][\w ]{0,40}[*`]*(?::| [=–—-]) [^\W\d]+,? \w")
_SENTENCE_WORDS, _NAME_WORDS, _MANY_LINES = 6, 4, 100


def read_transcript(data: bytes) -> list[Grid]:
    pages = data.removeprefix(TRANSCRIPT).decode(errors="replace").split(PAGE_BREAK)
    how = "from a picture with a vision model, which can misread a digit"
    try:
        return grids_of([one for page, text in enumerate(pages) for one in _pieces(text, how, page)], is_table=True)
    except Prose:
        raise Unreadable("the vision model found no table in it. Upload the data as CSV or xlsx.") from None


def read_prose(data: bytes) -> list[Grid] | None:
    """The tables of Markdown that has a few lines of text around them. None for delimited text; raises Prose."""
    # A cell may hold a whole document, as a ticket's description does.
    sample = _QUOTED_CELL.sub('""', data[:_SAMPLE].decode(errors="ignore"))
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    if not _RULE.search(sample):
        if _is_prose(lines, sample):
            raise Prose(data.decode(errors="replace"))
        return None
    text = [line for line in lines if "|" not in line and not line.startswith("```")]
    sentences = [line for line in text if _is_sentence(line) and not line.startswith("#")]
    if len(sentences) > 1 and sum(map(len, sentences)) > len(sample) / 4:
        raise Prose(data.decode(errors="replace"))
    return grids_of(list(_pieces(data.decode(), "", 0)), is_table=False) if text else None


def _is_prose(lines: list[str], sample: str) -> bool:
    """Whether the lines are prose. A column of comments has sentences too, but under a name and with no paragraphs."""
    # The sample may end within a line.
    commas = {line.count(",") for line in lines[len(lines) // 4 : -1 if len(lines) > _MANY_LINES else None]}
    is_even = len(lines) > 3 and len(commas) == 1 and commas != {0} and not lines[-1].endswith(".")
    if is_even or sum(bool(_DELIMITED.search(line)) for line in lines) >= 0.4 * len(lines):
        return False
    sentences = [line for line in lines if _is_sentence(line) or _DEFINITION.match(line)]
    is_titled = has_guide_title(lines[:1]) and not re.search(r"[,;|\t]", lines[0])
    if sum(map(len, sentences)) < (0.2 if is_titled else 0.5) * sum(map(len, lines)):
        return False
    is_marked = (
        bool(re.match(r"#{1,6} \S", lines[0])) or sum(bool(_MARKUP.match(line)) for line in lines) > len(lines) / 3
    )
    has_paragraphs = bool(re.match(r"\s*.+\r?\n[ =-]*\r?\n", sample))
    is_name = lines[0].endswith("?") or all(len(name.split()) <= _NAME_WORDS for name in re.split("[,;]", lines[0]))
    return is_marked or has_paragraphs or is_titled or bool(_DEFINITION.match(lines[0])) or not is_name


def _is_sentence(line: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}[,.]?(?: |$)", line[:500])) >= _SENTENCE_WORDS or line.endswith("。")


def _pieces(text: str, how: str, page: int) -> Iterator[Piece]:
    from markdown_it import MarkdownIt

    rows: list[list[str]] | None = None
    # A cell is data, so nothing in it is taken for emphasis or a link.
    parser = MarkdownIt("zero").enable(["table", "heading"])
    for token in parser.parse(re.sub(r"(?m)^```.*$|^ +", "", text)):
        if token.type == "table_open":
            rows = []
        elif rows is None:
            yield from token.content.splitlines()
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(re.sub(r"^\*\*(.+)\*\*$", r"\1", token.content))
        elif token.type == "table_close":
            yield Block(rows if any(rows[0]) else rows[1:] or rows, how, page)
            rows = None
