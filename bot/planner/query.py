"""What a question asks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from bot.text import markdown

How = Literal["count", "sum", "mean", "median", "std", "var", "range", "min", "max", "nunique"]
Operator = Literal["==", ">", ">=", "<", "<="]
Period = Literal["day", "week", "month", "quarter", "year", "weekday"]
ChartKind = Literal["bar", "line", "pie", "scatter", "histogram", "any"]


class Declined(Exception):
    """Its text says what in the question could not be read."""


class Unread(Declined):
    """No rule fits. Any other reason to decline tells the asker more."""

    def __init__(self) -> None:
        super().__init__("I can only follow a simpler question, with one measure, its groups and its filters")


def either(names: Iterable[str]) -> str:
    return " or ".join(map(markdown.code, list(names)[:4]))


def quoted(text: str) -> str:
    return f"“{markdown.escape(text)}”"


@dataclass(frozen=True)
class Span:
    """The days from `first` to `last`, both included."""

    first: date
    last: date
    period: Period | None = None
    """For a span that moves with today: it is the whole of this period, `ago` periods back."""
    ago: int = 0


@dataclass(frozen=True)
class Measure:
    how: How
    column: str | None = None
    """None counts rows."""


@dataclass(frozen=True)
class Filter:
    column: str
    test: Operator | Literal["in", "between", "missing", "mentions"]
    value: str | float | tuple[str | float, ...] | Span | Measure = ()
    part: Period | None = None
    """Test this part of a date."""
    negated: bool = False
    is_each: bool = False
    """Its values were joined by "and", so the question may be about each of them."""

    @property
    def subject(self) -> tuple[str, Period | None]:
        return self.column, self.part

    @property
    def values(self) -> tuple[str | float, ...]:
        return self.value if isinstance(self.value, tuple) else ()


Filters = tuple[Filter, ...]


@dataclass(frozen=True)
class Key:
    column: str
    period: Period | None = None


@dataclass(frozen=True)
class Rank:
    highest: bool
    count: int = 1
    place: int = 1
    """2 asks for the second highest figure alone."""


@dataclass(frozen=True)
class Aggregate:
    measure: Measure
    by: Key | None = None
    rank: Rank | None = None
    as_share: bool = False


@dataclass(frozen=True)
class Contest:
    """A ranking that names no way to combine a group's rows. It has an answer only if all of `hows` agree."""

    column: str
    hows: tuple[How, ...]
    by: Key
    rank: Rank


@dataclass(frozen=True)
class Rows:
    columns: tuple[str, ...] = ()
    """Empty for all of them."""
    rank: Rank | None = None
    order: str | None = None
    """The column to rank by. Without one, "highest" is the top of the table."""


@dataclass(frozen=True)
class Distinct:
    column: str


@dataclass(frozen=True)
class Share:
    measure: Measure
    of: Filters
    asks_if_all: bool = False


@dataclass(frozen=True)
class Side:
    measure: Measure
    filters: Filters = ()


@dataclass(frozen=True)
class Comparison:
    left: Side
    operator: Operator
    right: Side | float


@dataclass(frozen=True)
class Correlation:
    x: str
    y: str


@dataclass(frozen=True)
class Distribution:
    column: str


@dataclass(frozen=True)
class Gaps:
    """How many values each column is missing."""


@dataclass(frozen=True)
class Search:
    text: str


@dataclass(frozen=True)
class Overview:
    wants: Literal["description", "names", "count"] = "description"
    """The last two are of the columns."""


Goal = (
    Aggregate | Contest | Rows | Distinct | Share | Comparison | Correlation | Distribution | Gaps | Search | Overview
)


@dataclass(frozen=True)
class Query:
    goal: Goal
    filters: Filters = ()
    chart: ChartKind | None = None
    claim: Filter | None = None
    """Asks whether this is what comes first in the goal's ranking."""
