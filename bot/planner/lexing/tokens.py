"""The pieces that a question is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from bot.planner.query import Span


class Kind(Enum):
    COLUMN = auto()
    VALUE = auto()
    NUMBER = auto()
    ROWS = auto()
    FIELDS = auto()
    HOW = auto()
    COUNT = auto()
    DISTINCT = auto()
    REPEATED = auto()
    EXTREME = auto()
    COMMON = auto()
    END = auto()
    SHARE = auto()
    SPREAD_OUT = auto()
    SUMMARY = auto()
    CORRELATION = auto()
    VERSUS = auto()
    CHART = auto()
    BY = auto()
    PERIOD = auto()
    DATE = auto()
    MONTH = auto()
    QUARTER = auto()
    WEEKDAY = auto()
    COMPARE = auto()
    MORE = auto()
    THAN = auto()
    OR_MORE = auto()
    AFTER = auto()
    BETWEEN = auto()
    MISSING = auto()
    MENTIONS = auto()
    NOT = auto()
    OR = auto()
    FILLER = auto()


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    meaning: str = ""
    """A column's name, or a known word's meaning."""
    number: float = 0
    spellings: Mapping[str, tuple[str | int, ...]] = field(default_factory=dict)
    """For a value: the columns that hold it, each with its spellings there."""
    span: Span | None = None
    column: str | None = None
    """For a period: the column of dates that it was said to be of."""
    lead: frozenset[str] = frozenset()
    """The small words just before it. They carry no meaning alone, but show what belongs to what."""

    @property
    def is_year(self) -> bool:
        return self.kind == Kind.NUMBER and len(self.text) == 4 and self.text.isdigit() and 1800 <= self.number <= 2100


def kinds_of(tokens: Iterable[Token]) -> list[Kind]:
    return [token.kind for token in tokens]


def without(tokens: Iterable[Token], *kinds: Kind) -> list[Token]:
    return [token for token in tokens if token.kind not in kinds]
