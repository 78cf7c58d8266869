"""A document as lines of text and blocks of rows, and the grids that those make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.documents.guides import is_guide
from bot.tables.grid import Grid, columns_of, grid_of
from bot.tables.sheet import Prose


@dataclass(frozen=True)
class Block:
    rows: list[list[str]]
    how: str = ""
    """Completes "I read this table …"."""
    page: int = 0
    """The last one that it is on."""
    notices: tuple[Notice, ...] = ()

    @property
    def is_table(self) -> bool:
        """A box around a paragraph is not."""
        return sum(sum(map(bool, row)) > 1 for row in self.rows) > 1


Piece = str | Block


def grids_of(pieces: Sequence[Piece], *, is_table: bool) -> list[Grid]:
    """The largest table first, each with the text between it and its neighbours.

    Raises Prose for a guide, unless someone has said that it `is_table`.
    """
    pieces = [part for piece in _joined(pieces) for part in _unboxed(piece)]
    places = [place for place, piece in enumerate(pieces) if isinstance(piece, Block)]
    tables = [piece.rows for piece in pieces if isinstance(piece, Block)]
    if not places or (not is_table and is_guide([piece for piece in pieces if isinstance(piece, str)], tables)):
        raise Prose("\n".join(map(_as_text, pieces)))
    grids = []
    for number, (before, place, after) in enumerate(zip([-1, *places], places, [*places[1:], None], strict=False), 1):
        block = pieces[place]
        assert isinstance(block, Block)
        above, below = (
            tuple(line for line in part if isinstance(line, str))
            for part in (pieces[before + 1 : place], pieces[place + 1 : after])
        )
        grid = replace(grid_of(columns_of(block.rows)), document=block.how, notices=block.notices)
        name = f"table {number}" if len(places) > 1 else None
        grids.append(replace(grid, name=name, text_above=above, text_below=below))
    return sorted(grids, key=lambda grid: -len(grid) * grid.cells.num_columns)


def has_values(cells: Sequence[str]) -> bool:
    return any(kind_of(cell) in (Kind.NUMBER, Kind.DATE) for cell in cells)


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """A page's first block goes on from the last table if it is as wide, and has the same header or none."""
    joined: list[Piece] = []
    last, page = None, 0
    for piece in pieces:
        before = None if last is None else joined[last]
        if isinstance(piece, Block) and isinstance(before, Block) and last is not None and piece.page > page:
            page, is_repeat = piece.page, piece.rows[0] == before.rows[0]
            is_same = is_repeat or has_values(piece.rows[0]) or not any(map(has_values, before.rows))
            if is_same and len(piece.rows[0]) == len(before.rows[0]) and piece.how == before.how:
                joined[last] = replace(before, rows=[*before.rows, *piece.rows[is_repeat:]], page=page)
                continue
        if isinstance(piece, Block):
            last, page = len(joined), piece.page
        joined.append(piece)
    return joined


def _as_text(piece: Piece) -> str:
    return piece if isinstance(piece, str) else "\n".join(f"| {' | '.join(row)} |" for row in piece.rows)


def _unboxed(piece: Piece) -> list[Piece]:
    if isinstance(piece, str) or piece.is_table:
        return [piece] if piece else []
    return [line for row in piece.rows if (line := " | ".join(filter(None, row)))]
