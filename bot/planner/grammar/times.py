"""Conditions on time: "in March 2024", "before 2020", "from 2024-01-15 to 2024-02-01", "last month"."""

from typing import Literal, cast

from bot.planner.grammar.lists import Found, take_list
from bot.planner.lexing.dates import months, time_key
from bot.planner.lexing.tokens import Kind, Token, kinds_of
from bot.planner.query import Declined, Filter, Operator, Period, Span
from bot.planner.schema import Schema

_PARTS: dict[Kind, Period] = {
    Kind.NUMBER: "year",
    Kind.QUARTER: "quarter",
    Kind.MONTH: "month",
    Kind.WEEKDAY: "weekday",
}
UNTIL = {"to", "-"}


def time_condition(tokens: list[Token], schema: Schema, column: str | None) -> Found | None:
    """Reads a condition on time. `column` is the column of dates or years that the question names, if any."""
    first = tokens[0]
    if first.kind == Kind.AFTER or (column and first.kind == Kind.COMPARE and first.meaning != "=="):
        span, rest = _take_span(tokens[1:])
        return (_spanning(cast(Operator, first.meaning), span, schema, column), rest) if span else None
    is_between = first.kind == Kind.BETWEEN
    if found := _range(tokens[is_between:], {"and"} if is_between else UNTIL):
        return _spanning("between", found[0], schema, column), found[1]
    if first.lead & UNTIL:
        return None
    if first.span:
        return _spanning("between", first.span, schema, column), tokens[1:]
    if first.kind not in _PARTS or (first.kind == Kind.NUMBER and not first.is_year):
        return None
    listed, is_each, rest = take_list(tokens, lambda token: (token.kind, token.is_year) == (first.kind, first.is_year))
    key = time_key(_PARTS[first.kind], schema, column)
    values = tuple(one.meaning if key.period == "weekday" else one.number or int(one.meaning) for one in listed)
    return Filter(key.column, "in", values, key.period, is_each=is_each), rest


def is_time(condition: Filter, schema: Schema) -> bool:
    return schema.is_date(condition.column) or condition.column in schema.years


def _range(tokens: list[Token], joints: set[str]) -> tuple[Span, list[Token]] | None:
    if kinds_of(tokens[:3]) == [Kind.MONTH, Kind.MONTH, Kind.NUMBER]:
        tokens = [tokens[0], tokens[2], *tokens[1:]]  # "from January to March 2024"
    start, rest = _take_span(tokens)
    end, after = _take_span(rest)
    if start and end and rest[0].lead & joints and start.first <= end.last and not (start.period or end.period):
        return Span(start.first, end.last), after
    return None


def _take_span(tokens: list[Token]) -> tuple[Span | None, list[Token]]:
    match tokens:
        case [Token(span=Span() as span), *rest]:
            return span, rest
        case [Token(kind=Kind.MONTH) as month, Token(is_year=True) as year, *rest]:
            return months(int(year.number), int(month.meaning), 1), rest
        case [Token(kind=Kind.QUARTER) as quarter, Token(is_year=True) as year, *rest]:
            return months(int(year.number), 3 * int(quarter.meaning) - 2, 3), rest
        case [Token(is_year=True) as year, *rest]:
            return months(int(year.number), 1, 12), rest
    return None, tokens


def _spanning(test: Operator | Literal["between"], span: Span, schema: Schema, column: str | None) -> Filter:
    is_years = (span.first.month, span.first.day, span.last.month, span.last.day) == (1, 1, 12, 31) and not span.period
    key = time_key("year" if is_years else "day", schema, column)
    if is_years:
        years = (span.first.year, span.last.year)
        return Filter(key.column, test, years if test == "between" else years[0], key.period)
    if not schema.is_date(key.column):
        raise Declined("this table has no dates")
    return Filter(key.column, test, span)
