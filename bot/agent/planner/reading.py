"""A query in words, so that people can check how their question was read. Plain text, not Markdown."""

import calendar

from bot.agent.planner.query import (
    Aggregate,
    Comparison,
    Correlation,
    Distinct,
    Filter,
    Histogram,
    Key,
    Measure,
    Query,
    Rank,
    Search,
    TopRows,
)
from bot.text import clip

_HOWS = {
    "sum": "total",
    "mean": "mean",
    "median": "median",
    "std": "sample standard deviation of",
    "var": "sample variance of",
    "range": "range (highest minus lowest) of",
    "min": "lowest",
    "max": "highest",
    "nunique": "number of different values of",
}
_OPERATORS = {
    "==": "is",
    "in": "is",
    "!=": "is not",
    "not in": "is not",
    ">": "is above",
    ">=": "is at least",
    "<": "is below",
    "<=": "is at most",
}


def read_as(query: Query) -> str:
    where = " and ".join(map(condition, query.filters))
    return _goal(query) + (f", where {where}" if where else "")


def title(query: Query) -> str:
    text = read_as(query).removeprefix("the ")
    return clip(text[0].upper() + text[1:], 120)


def heading(goal: Aggregate) -> str:
    return f"% of {measure(goal.measure)}" if goal.as_share else measure(goal.measure)


def measure(measured: Measure) -> str:
    return "number of rows" if measured.column is None else f"{_HOWS[measured.how]} {measured.column}"


def condition(one: Filter) -> str:
    values = one.value if isinstance(one.value, tuple) else (one.value,)
    shown = [calendar.month_name[int(value)] if one.part == "month" else str(value).strip() for value in values]
    subject = f"the {one.part} of {one.column}" if one.part else one.column
    return f"{subject} {_OPERATORS[one.operator]} {' or '.join(dict.fromkeys(shown))}"


def _goal(query: Query) -> str:
    match query.goal:
        case Aggregate(by=Key() as key, rank=Rank() as rank) as goal:
            return f"the {_key(key)} with the {_rank(rank)} {heading(goal)}"
        case Aggregate(by=key) as goal:
            return f"the {heading(goal)}" + (f" by {_key(key)}" if key else "")
        case TopRows(column, rank, label):
            return f"the {f'{label} of the ' if label else ''}single rows with the {_rank(rank)} {column}"
        case Distinct(column):
            return f"the different values of {column}"
        case Comparison(measured, operator, right, left):
            ours = f" where {condition(left)}" if left else ""
            theirs = f"that where {condition(right)}" if isinstance(right, Filter) else right
            return f"whether the {measure(measured)}{ours} {_OPERATORS[operator]} {theirs}"
        case Correlation(x, y):
            return f"the Pearson correlation of {x} and {y}"
        case Histogram(column):
            return f"the distribution of {column}"
        case Search(text):
            return f"a search of the text for “{text}”"
    return "a description of the table"


def _key(key: Key) -> str:
    return f"{key.period} of {key.column}" if key.period else key.column


def _rank(rank: Rank) -> str:
    return (f"{rank.count} " if rank.count > 1 else "") + ("highest" if rank.highest else "lowest")
