"""Takes the conditions out of a question: named values, years, months and comparisons."""

from dataclasses import replace
from typing import cast

from bot import markdown
from bot.agent.planner.lexer import Token
from bot.agent.planner.query import Declined, Filter, Operator
from bot.agent.planner.schema import Schema
from bot.agent.planner.vocabulary import Kind

_OPPOSITE: dict[Operator, Operator] = {"==": "!=", ">": "<=", ">=": "<", "<": ">=", "<=": ">", "in": "not in"}


def take_filters(tokens: list[Token], schema: Schema) -> tuple[list[Filter], list[Token]]:
    filters: list[Filter] = []
    left: list[Token] = []
    while tokens:
        found, length = _condition(tokens, schema)
        if not found:
            left.append(tokens[0])
        elif left and left[-1].kind == Kind.NOT and len(found) == 1:
            left.pop()
            found = [_negated(found[0])]
        elif left and left[-1].kind == Kind.OR and filters and _are_alternatives(filters[-1], found[0]):
            left.pop()
        for condition in found:
            if filters and _are_alternatives(filters[-1], condition):
                filters[-1] = replace(condition, value=(*_listed(filters[-1]), *_listed(condition)))
            else:
                filters.append(condition)
        tokens = tokens[length:]
    named = [(condition.column, condition.part) for condition in filters if condition.operator in ("in", "not in")]
    if len(set(named)) < len(named):
        raise Declined("I can't tell how its conditions fit together")
    return filters, left


def value_filter(value: Token, column: str | None = None) -> Filter:
    if column is None and len(value.spellings) > 1:
        holders = " and ".join(map(markdown.code, list(value.spellings)[:4]))
        raise Declined(f"“{markdown.escape(value.text)}” is a value of both {holders}")
    column = column or next(iter(value.spellings))
    return Filter(column, "in", tuple(value.spellings[column]))


def date_column(schema: Schema) -> str:
    if len(schema.dates) != 1:
        choices = " or ".join(map(markdown.code, schema.dates[:4]))
        raise Declined(f"the date could be {choices}" if choices else "this table has no column of dates")
    return schema.dates[0]


def _condition(tokens: list[Token], schema: Schema) -> tuple[list[Filter], int]:
    """The condition that the tokens start with, if any, and how many tokens to move on by."""
    first, kinds = tokens[0], [token.kind for token in tokens]
    match kinds:
        case [Kind.COLUMN, Kind.VALUE, *_] if first.meaning in tokens[1].spellings:
            return [value_filter(tokens[1], first.meaning)], 2
        case [Kind.COLUMN, Kind.NOT, Kind.VALUE, *_] if first.meaning in tokens[2].spellings:
            return [_negated(value_filter(tokens[2], first.meaning))], 3
        case [Kind.VALUE, Kind.COLUMN, *_] if tokens[1].meaning in first.spellings:
            return [value_filter(first, tokens[1].meaning)], 2
        case [Kind.VALUE, *_]:
            return [value_filter(first)], 1
        case [Kind.MONTH, *_]:
            return [Filter(date_column(schema), "in", (int(first.meaning),), "month")], 1
        case [Kind.NUMBER, *_] if _is_year(first):
            return [_year("in", (first.number,), schema)], 1
        case [Kind.COMPARE, Kind.NUMBER, *_] if first.text in ("after", "before", "since") and _is_year(tokens[1]):
            return [_year(_operator(first), tokens[1].number, schema)], 2
        case [Kind.BETWEEN, Kind.NUMBER, Kind.NUMBER, *_] if all(_is_year(token) for token in tokens[1:3]):
            return [_year(">=", tokens[1].number, schema), _year("<=", tokens[2].number, schema)], 3
        case [Kind.COMPARE, Kind.NUMBER, Kind.COLUMN, *_] if schema.is_number(tokens[2].meaning):
            return [Filter(tokens[2].meaning, _operator(first), tokens[1].number)], 3
        case [Kind.COLUMN, *_] if schema.is_number(first.meaning):
            return _numeric_condition(tokens, schema)
    return [], 1


def _numeric_condition(tokens: list[Token], schema: Schema) -> tuple[list[Filter], int]:
    column = tokens[0].meaning
    match [token.kind for token in tokens[1:]]:
        case [Kind.COMPARE, Kind.NUMBER, *_] if tokens[1].text not in ("after", "before", "since"):
            return [Filter(column, _operator(tokens[1]), tokens[2].number)], 3
        case [Kind.BETWEEN, Kind.NUMBER, Kind.NUMBER, *_] if not _is_year(tokens[2]):
            return [Filter(column, ">=", tokens[2].number), Filter(column, "<=", tokens[3].number)], 4
        case [Kind.NUMBER, *_] if column in schema.years or not _is_year(tokens[1]):
            return [Filter(column, "in", (tokens[1].number,))], 2
    return [], 1


def _is_year(token: Token) -> bool:
    return len(token.text) == 4 and token.text.isdigit() and 1800 <= token.number <= 2100


def _year(operator: Operator, value: float | tuple[float, ...], schema: Schema) -> Filter:
    if schema.years:
        return Filter(schema.years[0], operator, value)
    return Filter(date_column(schema), operator, value, "year")


def _operator(token: Token) -> Operator:
    return cast(Operator, token.meaning)


def _negated(condition: Filter) -> Filter:
    return replace(condition, operator=_OPPOSITE[condition.operator])


def _are_alternatives(one: Filter, other: Filter) -> bool:
    return one.operator == other.operator == "in" and (one.column, one.part) == (other.column, other.part)


def _listed(condition: Filter) -> tuple[str | float, ...]:
    return condition.value if isinstance(condition.value, tuple) else (condition.value,)
