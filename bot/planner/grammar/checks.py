"""The last word on a query: one that parses may still have two meanings, or ask for a chart that does not suit it."""

from dataclasses import replace

from bot.planner.query import (
    Aggregate,
    ChartKind,
    Comparison,
    Contest,
    Correlation,
    Declined,
    Distinct,
    Distribution,
    Goal,
    Key,
    Measure,
    Query,
    Rows,
    Share,
    Side,
)
from bot.planner.schema import Schema
from bot.text import markdown

_MOST_NUMBERED_BARS = 200


def checked(query: Query, schema: Schema, *, says_only: bool) -> Query:
    _check_row_by_row(query, schema, says_only=says_only)
    if len(query.filters) > 1 and any(isinstance(condition.value, Measure) for condition in query.filters):
        raise Declined("I can't tell which rows the average is taken over")
    return replace(query, chart=_chart(query, schema))


def _check_row_by_row(query: Query, schema: Schema, *, says_only: bool) -> None:
    """Declines a condition that may be about all of a thing's rows, as in "customers with revenue over 100"."""
    match query.goal:
        case Distinct(column) | Aggregate(Measure("nunique", str(column))):
            pass
        case Comparison(Side(Measure("nunique", str(column)))) | Share(Measure("nunique", str(column))):
            pass
        case _:
            return
    conditions = query.filters + (query.goal.of if isinstance(query.goal, Share) else ())
    others = [condition for condition in conditions if condition.column != column]
    is_of_groups = any(
        says_only or one.is_each or (one.negated and one.test != "missing") or schema.adds_up(one.column)
        for one in others
    )
    if is_of_groups and not schema.is_measure(column) and not schema.names_rows(column):
        raise Declined(
            f"its condition could be about single rows, or about all the rows of each {markdown.code(column)}"
        )


def _chart(query: Query, schema: Schema) -> ChartKind | None:
    fitting = _fitting(query.goal, schema)
    chart = query.chart or ("any" if isinstance(query.goal, Distribution) else None)
    if chart and chart not in fitting and (chart != "any" or not fitting):
        raise Declined("that result can't be drawn as such a chart" if fitting else "it doesn't say what to draw by")
    return fitting[0] if chart == "any" else chart


def _fitting(goal: Goal, schema: Schema) -> tuple[ChartKind, ...]:
    """The kinds of chart that suit the goal, the best first."""
    match goal:
        case Distribution():
            return ("histogram",)
        case Correlation():
            return ("scatter",)
        case Aggregate(by=Key(column, None), rank=None) if _is_continuous(column, schema):
            return ("line",)
        case Aggregate(measure, key, rank) if key:
            is_in_time = key.period not in (None, "weekday") or key.column in schema.years
            # Slices are parts of a whole.
            is_whole = measure.column is None or (measure.how == "sum" and schema.bounds(measure.column)[0] >= 0)
            pie: tuple[ChartKind, ...] = ("pie",) if is_whole else ()
            return ("line", "bar", *pie) if is_in_time and not rank else ("bar", "line", *pie)
        case Contest() | Rows(columns=(_, _), order=str()):
            return ("bar",)
    return ()


def _is_continuous(column: str, schema: Schema) -> bool:
    return schema.is_number(column) and schema.contents.distinct(column) > _MOST_NUMBERED_BARS
