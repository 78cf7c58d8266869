"""What a question asks for."""

from dataclasses import dataclass
from typing import Literal

How = Literal["count", "sum", "mean", "median", "std", "var", "range", "min", "max", "nunique"]
Operator = Literal["==", "!=", ">", ">=", "<", "<=", "in", "not in"]
Period = Literal["day", "week", "month", "quarter", "year"]
ChartKind = Literal["bar", "line", "pie", "scatter", "histogram", "any"]


class Declined(Exception):
    """Its text says what in the question could not be read."""


@dataclass(frozen=True)
class Filter:
    column: str
    operator: Operator
    value: str | float | tuple[str | float, ...]
    part: Literal["year", "month"] | None = None
    """Compare this part of a date."""


@dataclass(frozen=True)
class Measure:
    how: How
    column: str | None = None
    """None counts rows."""


@dataclass(frozen=True)
class Key:
    column: str
    period: Period | None = None


@dataclass(frozen=True)
class Rank:
    highest: bool
    count: int = 1


@dataclass(frozen=True)
class Aggregate:
    measure: Measure
    by: Key | None = None
    rank: Rank | None = None
    as_share: bool = False


@dataclass(frozen=True)
class TopRows:
    column: str
    rank: Rank
    label: str | None = None
    """The column that names each row."""


@dataclass(frozen=True)
class Distinct:
    column: str


@dataclass(frozen=True)
class Comparison:
    """Is the measure, over the rows of `left`, above or below a number or its value over other rows?"""

    measure: Measure
    operator: Operator
    right: float | Filter
    left: Filter | None = None


@dataclass(frozen=True)
class Correlation:
    x: str
    y: str


@dataclass(frozen=True)
class Histogram:
    column: str


@dataclass(frozen=True)
class Search:
    text: str


@dataclass(frozen=True)
class Overview:
    pass


Computed = Aggregate | TopRows | Distinct | Comparison | Correlation | Histogram


@dataclass(frozen=True)
class Query:
    goal: Computed | Search | Overview
    filters: tuple[Filter, ...] = ()
    chart: ChartKind | None = None
