"""One thing that people are told beside an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.notices.kinds import Level, NoticeKind

_KEPT = 5
"""Of a notice's rows and values. A sentence names no more."""


@dataclass(frozen=True)
class Notice:
    """Code goes by these fields. Only `wording` makes a sentence of them, and nothing reads that sentence."""

    kind: NoticeKind
    facts: Sequence[str] = ()
    """What its sentence needs beside the fields below, such as a file's name or a limit. Never a cell's content."""
    tables: Sequence[str] = ()
    """The names of the tables that it is about. A table's own notices get its name when they join an answer."""
    columns: Sequence[str] = ()
    """The columns that it is about. With none, it is about the whole of its tables."""
    places: Sequence[int] = ()
    """Its columns on the sheet, counted from 0, while they have no names yet."""
    rows: Sequence[int] = ()
    """As a spreadsheet numbers them. Of many, only the first few and the last are kept."""
    count: int = 0
    """How many cells or other things it is about. If it is not given, it is the number of rows."""
    values: Sequence[str] = ()
    """All that it quotes from cells, or works out from them. Hiding a column empties this."""
    parts: Sequence[str] = ()
    """The sheets or files that it holds for, within a table or an answer that has several."""
    also: Sequence[str] = ()
    """In a collection, the earlier files that have the same notice, though perhaps of other rows."""
    label: str = ""
    """The table or the pin that it belongs to, in an answer that has several."""
    is_minor: bool = False
    """It cannot change the answer that it comes with, whatever its level."""

    def __post_init__(self) -> None:
        rows = [*self.rows[: _KEPT - 1], self.rows[-1]] if len(self.rows) > _KEPT else self.rows
        lists = {"facts": self.facts, "tables": self.tables, "columns": self.columns, "parts": self.parts}
        lists |= {"values": self.values[:_KEPT], "also": self.also}
        vars(self).update(
            {name: tuple(texts) for name, texts in lists.items()},
            rows=tuple(map(int, rows)),
            places=tuple(self.places),
            count=int(self.count or len(self.rows)),
        )

    @property
    def is_pressing(self) -> bool:
        """Whether it is shown under its answer. Any other waits behind a button."""
        return self.kind.level != Level.DETAIL and not self.is_minor

    @property
    def contents(self) -> str:
        """All that it holds but its kind's own words, for a search for a hidden value or for a number."""
        count = [str(self.count)] if self.count else []
        return "\n".join([*self.facts, *self.columns, *self.values, *self.parts, *self.also, self.label, *count])

    def without_values(self) -> "Notice":
        return replace(self, values=())


def gravest_first(notices: Sequence[Notice]) -> list[Notice]:
    """Puts the doubts first, for a place that has room for only a few notices."""
    return sorted(notices, key=lambda notice: notice.kind.level != Level.DOUBT)
