"""Word documents, read by python-docx."""

import io
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.table import Table, _Cell, _Row

from bot.tables.documents.pieces import Block, Piece, grids_of, has_values
from bot.tables.grid import Grid
from bot.tables.sheet import DAMAGED, Unreadable


def read_word(data: bytes, *, is_table: bool) -> list[Grid]:
    try:
        pieces = list(_pieces(docx.Document(io.BytesIO(data))))
    except MemoryError:
        raise
    except Exception as error:
        # python-docx passes on whatever its zip and XML libraries raise.
        raise Unreadable(DAMAGED) from error
    return grids_of(pieces, is_table=is_table)


def _pieces(container: Document | _Cell) -> Iterator[Piece]:
    for item in container.iter_inner_content():
        if isinstance(item, Table):
            seen: dict[object, int] = {}
            yield Block([_row(row, number, seen) for number, row in enumerate(item.rows)], "from a Word document")
            for cell in {cell._tc: cell for row in item.rows for cell in row.cells if cell.tables}.values():
                yield from (piece for piece in _pieces(cell) if isinstance(piece, Block))
        else:
            yield " ".join(item.text.split())


def _row(row: _Row, number: int, seen: dict[object, int]) -> list[str]:
    """A merged cell comes once for each place that it covers. A label belongs to each row, an amount to one."""
    cells = [""] * row.grid_cols_before
    for cell in row.cells:
        text, last = " ".join(cell.text.split()), seen.get(cell._tc)
        cells.append("" if last == number or (last is not None and has_values([text])) else text)
        seen[cell._tc] = number
    return cells
