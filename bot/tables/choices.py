"""What people have said about how a file should be read. The jail uses it too, so it does without pydantic."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

Mark = Literal[".", ","]


@dataclass(frozen=True)
class Choices:
    """Whatever is left unset is decided from the file."""

    day_first: bool | None = None
    decimal: Mark | None = None
    separator: str | None = None
    encoding: str | None = None
    keep_totals: bool | None = None
    hidden_sheets: bool | None = None
    header_rows: dict[str, int] = field(default_factory=dict)
    """By sheet, with "" for a file that has none. Rows count from 1, and 0 says that there is no header."""
    column_types: dict[str, Literal["text", "number"]] = field(default_factory=dict)
    """By case-folded column name."""

    def then(self, later: "Choices") -> "Choices":
        return replace(
            replace(self, **{name: value for name, value in asdict(later).items() if value is not None}),
            header_rows=self.header_rows | later.header_rows,
            column_types=self.column_types | later.column_types,
        )


NO_CHOICES = Choices()


def header_key(cells: Iterable[str | None]) -> str:
    """The same for every spelling of one header, whatever its case, spacing and separator."""
    letters = "".join(filter(str.isalnum, "".join(filter(None, cells)).casefold()))
    return hashlib.sha256(letters.encode()).hexdigest()[:16] if letters else ""
