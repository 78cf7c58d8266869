"""What people have said about how a file should be read. The jail uses it too, so it does without pydantic."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from bot.text.lists import rows_named

DecimalMark = Literal[".", ","]
PERCENT, FRACTION = "%", "fraction"
"""The two scales of a percentage: 30, and 0.3."""


@dataclass(frozen=True)
class Choices:
    """Whatever is left unset is decided from the file."""

    day_first: bool | None = None
    decimal: DecimalMark | None = None
    separator: str | None = None
    encoding: str | None = None
    keep_totals: bool | None = None
    keep_doubted: bool | None = None
    """The rows that might have been totals are records. Those that are proven totals are still set aside."""
    hidden_sheets: bool | None = None
    header_rows: dict[str, Sequence[int]] = field(default_factory=dict)
    """By sheet, with "" for any. Rows count from 1, and none at all says that there is no header."""
    column_types: dict[str, Literal["text", "numbers"]] = field(default_factory=dict)
    """By case-folded column name."""
    filled_down: dict[str, bool] = field(default_factory=dict)
    """Whether a column's blanks stand for the value above them, likewise."""
    percentages: dict[str, str] = field(default_factory=dict)
    """The scale that a column of percentages is to have, likewise."""
    widths: dict[str, int] = field(default_factory=dict)
    """The length to which leading zeros are to bring a column's codes, likewise."""
    spellings: dict[str, str] = field(default_factory=dict)
    """For a column's name in the file, the name that its export has for it."""

    def then(self, later: "Choices") -> "Choices":
        earlier = replace(self, keep_totals=None) if later.keep_doubted else self
        return replace(
            replace(earlier, **{name: value for name, value in asdict(later).items() if value is not None}),
            header_rows=self.header_rows | later.header_rows,
            column_types=self.column_types | later.column_types,
            filled_down=self.filled_down | later.filled_down,
            percentages=self.percentages | later.percentages,
            widths=self.widths | later.widths,
            spellings=self.spellings | later.spellings,
        )

    def respelt(self, names: Sequence[str]) -> list[str]:
        return [name if self.spellings.get(name, name) in names else self.spellings[name] for name in names]

    def __str__(self) -> str:
        """In words that could be said in chat."""
        said = {
            f"dates are {'day' if self.day_first else 'month'} first": self.day_first,
            f"decimal {'comma' if self.decimal == ',' else 'point'}": self.decimal,
            f"the separator is {self.separator!r}": self.separator,
            f"the encoding is {self.encoding}": self.encoding,
            f"{'keep' if self.keep_totals else 'set aside'} the totals": self.keep_totals,
            "keep those rows": self.keep_doubted,
            "read the hidden sheets": self.hidden_sheets,
        }
        headers = [
            f"the header is {rows_named(rows)}" if rows else "there is no header" for rows in self.header_rows.values()
        ]
        columns = [f"read {name} as {kind}" for name, kind in self.column_types.items()]
        columns += [f"read {name} {'filled down' if one else 'with blanks'}" for name, one in self.filled_down.items()]
        return "; ".join([*(words for words, value in said.items() if value is not None), *headers, *columns])


NO_CHOICES = Choices()


def header_key(cells: Iterable[str | None]) -> str:
    """A key that is the same for every spelling of one header, whatever its case, spacing and separator."""
    letters = "".join(filter(str.isalnum, "".join(filter(None, cells)).casefold()))
    return hashlib.sha256(letters.encode()).hexdigest()[:16] if letters else ""
