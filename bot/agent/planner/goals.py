"""The grammar of what is asked for, once the conditions and the chart are taken out."""

from itertools import pairwise
from typing import cast

from bot import markdown
from bot.agent.planner.conditions import date_column
from bot.agent.planner.lexer import Token
from bot.agent.planner.query import (
    Aggregate,
    ChartKind,
    Computed,
    Correlation,
    Declined,
    Distinct,
    Histogram,
    How,
    Key,
    Measure,
    Period,
    Rank,
    TopRows,
)
from bot.agent.planner.schema import Schema
from bot.agent.planner.vocabulary import Kind as K
from bot.agent.planner.words import singular

UNREAD = "I know its words, but not how they fit together"
_KEYS = (K.COLUMN, K.PERIOD)


def parse_goal(tokens: list[Token], schema: Schema, chart: ChartKind | None) -> Computed:
    columns = [token.meaning for token in tokens if token.kind == K.COLUMN]
    kinds = [token.kind for token in tokens]
    if K.CORRELATION in kinds or chart == "scatter":
        if len(columns) != 2 or not set(kinds) <= {K.COLUMN, K.CORRELATION, K.BETWEEN, K.ANY}:
            raise Declined(UNREAD)
        x, y = (_numeric(column, schema) for column in columns)
        return (
            Correlation(y, x)
            if any(token.text in ("against", "vs", "versus") for token in tokens)
            else Correlation(x, y)
        )
    match kinds:
        case [K.COLUMN] | [K.SPREAD_OUT, K.COLUMN] | [K.COLUMN, K.SPREAD_OUT] if chart or K.SPREAD_OUT in kinds:
            if chart == "histogram" or (schema.is_number(columns[0]) and chart in (None, "any")):
                return Histogram(_numeric(columns[0], schema))
            return Aggregate(Measure("count"), Key(columns[0]), as_share=chart == "pie")
        case [K.SHARE, K.COLUMN] | [K.SHARE, K.BY, K.COLUMN]:
            return Aggregate(Measure("count"), Key(columns[0]), as_share=True)
        case [K.DISTINCT, K.COLUMN] | [K.COLUMN, K.DISTINCT]:
            return Distinct(columns[0])
        case [K.COLUMN] if schema.type_of(columns[0]) == "text":
            return Distinct(columns[0])
    return _ranking(tokens, schema) or _grouped(tokens, schema)


def parse_measure(tokens: list[Token], schema: Schema) -> Measure:
    if len(tokens) > 1 and tokens[0].kind == K.COUNT and tokens[-1].meaning == "sum":
        tokens = tokens[:-1]  # "how many rows in total"
    if len(tokens) > 2 and tokens[-1].kind == K.ROWS:
        tokens = tokens[:-1]  # "the mean price of all records"
    column = next((token for token in tokens if token.kind == K.COLUMN), None)
    name = column.meaning if column else ""
    match [token.kind for token in tokens]:
        case [K.COUNT] | [K.ROWS] | [K.COUNT, K.ROWS] | [K.ROWS, K.COUNT]:
            return Measure("count")
        case [K.COUNT, K.DISTINCT, K.COLUMN] | [K.DISTINCT, K.COLUMN]:
            return Measure("nunique", name)
        case [K.COUNT, K.COLUMN] if schema.type_of(name) == "text":
            return Measure("nunique", name)
        case [K.COUNT, K.COLUMN] if column and schema.adds_up(name) and singular(name.lower()) != name.lower():
            return Measure("sum", name)
        case [K.EXTREME, K.COLUMN] if schema.is_date(name) or _numeric(name, schema):
            return Measure(cast(How, tokens[0].meaning), name)
        case [K.HOW, K.COLUMN] | [K.COLUMN, K.HOW]:
            how = next(token.meaning for token in tokens if token.kind == K.HOW)
            return Measure(cast(How, how), _numeric(name, schema))
        case [K.COLUMN]:
            return Measure("sum" if schema.adds_up(_numeric(name, schema)) else "mean", name)
    raise Declined(UNREAD)


def take_key(tokens: list[Token], schema: Schema) -> tuple[Key | None, list[Token]]:
    for place, (token, following) in enumerate(pairwise(tokens)):
        if token.kind == K.BY and following.kind in _KEYS:
            return _key(following, schema), tokens[:place] + tokens[place + 2 :]
    return None, tokens


def _grouped(tokens: list[Token], schema: Schema) -> Aggregate:
    key, rest = take_key(tokens, schema)
    as_share = bool(key and rest and rest[0].kind == K.SHARE)
    if not key and [token.kind for token in rest] == [K.COLUMN] and not schema.adds_up(rest[0].meaning):
        raise Declined(f"it doesn't say what to work out for {markdown.code(rest[0].meaning)}")
    measure = parse_measure(rest[as_share:], schema)
    if as_share and measure.how not in ("count", "sum"):
        raise Declined(UNREAD)
    return Aggregate(measure, key, as_share=as_share)


def _ranking(tokens: list[Token], schema: Schema) -> Aggregate | TopRows | None:
    """As in "which X has the highest Y", "top 3 X by Y", "the 5 most common X", "the 3 largest Y"."""
    marks = [token for token in tokens if token.kind in (K.EXTREME, K.COMMON)]
    numbers = [token.number for token in tokens if token.kind == K.NUMBER]
    if len(marks) == 2 and marks[0].text == "top" and numbers:
        tokens = [token for token in tokens if token is not marks[0]]  # "top 3 most common"
        marks = marks[1:]
    if len(marks) != 1 or len(numbers) > 1 or any(count < 1 or count != int(count) for count in numbers):
        return None
    leads = tokens[0] is marks[0] or tokens[0].kind == K.NUMBER
    rank = Rank(marks[0].meaning == "max", int(numbers[0]) if numbers else 1)
    rest = [token for token in tokens if token is not marks[0] and token.kind != K.NUMBER]
    kinds = [token.kind for token in rest]
    if marks[0].kind == K.COMMON:
        return Aggregate(Measure("count"), _key(rest[0], schema), rank) if kinds in ([K.COLUMN], [K.PERIOD]) else None
    match kinds:
        case [K.COLUMN] if numbers:
            return TopRows(_numeric(rest[0].meaning, schema), rank)
        case [K.ROWS, K.COLUMN] | [K.ROWS, K.BY, K.COLUMN]:
            return TopRows(_numeric(rest[-1].meaning, schema), rank)
        case [K.COLUMN | K.PERIOD, K.BY, *_] if leads and (numbers or marks[0].text in ("top", "bottom")):
            return _ranked(_key(rest[0], schema), rest[2:], rank, schema)
        case [K.COLUMN | K.PERIOD, _, *_] if K.BY not in kinds and (numbers or not leads):
            return _ranked(_key(rest[0], schema), rest[1:], rank, schema)
    return None


def _ranked(key: Key, tokens: list[Token], rank: Rank, schema: Schema) -> Aggregate | TopRows:
    if [token.kind for token in tokens] == [K.COLUMN] and not key.period:
        column = tokens[0].meaning
        if schema.type_of(column) == "text":
            return Aggregate(Measure("nunique", column), key, rank)
        if not schema.adds_up(_numeric(column, schema)) or schema.distinct.get(key.column) == schema.table.rows:
            return TopRows(column, rank, key.column)
    return Aggregate(parse_measure(tokens, schema), key, rank)


def _key(token: Token, schema: Schema) -> Key:
    if token.kind == K.COLUMN:
        return Key(token.meaning)
    if schema.years and token.meaning in ("year", "") and not schema.dates:
        return Key(schema.years[0])
    return Key(date_column(schema), cast(Period, token.meaning or "month"))


def _numeric(column: str, schema: Schema) -> str:
    if not schema.is_number(column):
        raise Declined(f"{markdown.code(column)} does not hold numbers")
    return column
