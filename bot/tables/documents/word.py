"""Word documents, read by python-docx."""

import io
import re
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.table import Table, _Cell, _Row

from bot.tables.documents.pieces import RAISED, Block, Piece, cell_of, grids_of, has_values, is_like
from bot.tables.grid import Grid
from bot.tables.sheet import DAMAGED, Unreadable

_WRAPPERS = "ins", "moveTo", "sdt", "sdtContent", "fldSimple", "smartTag", "customXml"
_PROMPTS = ".//w:sdt[w:sdtPr/w:showingPlcHdr]//w:t"
_CONTINUED = re.compile(r"(?i).{0,80}\b(continued|cont[.'’]d?|fortsetzung|suite|continuación)\W*")
_IS_ON = "not(@w:val='0' or @w:val='false')"


def read_word(data: bytes, *, is_table: bool) -> list[Grid]:
    try:
        pieces = list(_pieces(_as_shown(docx.Document(io.BytesIO(data)))))
    except MemoryError:
        raise
    except Exception as error:
        # python-docx passes on whatever its zip and XML libraries raise.
        raise Unreadable(DAMAGED) from error
    return grids_of(pieces, is_table=is_table)


def _as_shown(document: Document) -> Document:
    """Edits the document to what it shows. python-docx skips insertions and fields, and reads hidden or struck text."""
    body = document.element.body
    hidden = body.xpath(f".//w:r[w:rPr/w:vanish[{_IS_ON}] or w:rPr/w:strike[{_IS_ON}]]//w:t | {_PROMPTS}")
    for text in hidden:
        text.text = ""
    for text in body.xpath(".//w:r[w:rPr/w:vertAlign/@w:val='superscript']/w:t"):
        text.text = (text.text or "").translate(RAISED)
    for wrapper in body.xpath(" | ".join(f".//w:{name}" for name in _WRAPPERS)):
        for child in [*wrapper]:
            wrapper.addprevious(child)
    return document


def _pieces(container: Document | _Cell) -> Iterator[Piece]:
    # People split a table to start a page, so one may go on from the last if no text has come between them.
    last: Block | None = None
    page = 0
    for item in container.iter_inner_content():
        if isinstance(item, Table):
            seen: dict[object, int] = {}
            rows = [_row(row, number, seen) for number, row in enumerate(item.rows)]
            page += bool(last and last.rows and rows and is_like(last.rows, rows))
            yield (last := Block(rows, "from a Word document", page))
            for cell in {cell._tc: cell for row in item.rows for cell in row.cells if cell.tables}.values():
                yield from (piece for piece in _pieces(cell) if isinstance(piece, Block))
        elif text := " ".join(item.text.split()):
            last = last if _CONTINUED.fullmatch(text) else None
            yield text


def _row(row: _Row, number: int, seen: dict[object, int]) -> list[str]:
    """The row's texts. Of a merged cell, a label is given in each row that it covers, and an amount only once."""
    cells = [""] * row.grid_cols_before
    for cell in row.cells:
        text, last = cell_of(cell.text), seen.get(cell._tc)
        cells.append("" if last == number or (last is not None and has_values([text])) else text)
        seen[cell._tc] = number
    return cells
