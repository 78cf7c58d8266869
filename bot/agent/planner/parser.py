"""From a question to a typed query."""

import re
from dataclasses import replace
from typing import cast

from bot.agent.planner.conditions import take_filters, value_filter
from bot.agent.planner.goals import UNREAD, parse_goal, parse_measure, take_key
from bot.agent.planner.lexer import Token, lex
from bot.agent.planner.query import (
    Aggregate,
    ChartKind,
    Comparison,
    Correlation,
    Declined,
    Filter,
    Histogram,
    How,
    Measure,
    Operator,
    Overview,
    Query,
    Search,
    TopRows,
)
from bot.agent.planner.schema import Schema
from bot.agent.planner.vocabulary import FOLLOW_UP_OPENERS, FOLLOW_UP_WORDS, YES_NO_OPENERS
from bot.agent.planner.vocabulary import Kind as K
from bot.agent.planner.words import words

_SEARCH = re.compile(
    r"(?:search(?: \w+)?? for|search:?|recommend"
    r"|(?:find|show|list)(?: me)?(?: \w+){0,2} (?:about|mentioning|that mention))"
    r" (.+?)[.?!]*",
    re.IGNORECASE,
)
_OVERVIEW = re.compile(
    r"((can you )?tell me )?(what( s| is)?( in)?|describe|summari[sz]e|about) (this|the|my) "
    r"(data|dataset|table|file|sheet|spreadsheet)( is)?( about)?"
)


def parse(question: str, schema: Schema, previous: Query | None = None) -> Query:
    """`previous` is the thread's last query, which a follow-up such as "and by month?" changes."""
    if _OVERVIEW.fullmatch(" ".join(words(question))):
        return Query(Overview())
    if search := _SEARCH.fullmatch(question.strip()):
        return Query(Search(search[1]))
    tokens = lex(question, schema)
    charts = {token.meaning for token in tokens if token.kind == K.CHART}
    if len(charts - {"any"}) > 1:
        raise Declined("it asks for two kinds of chart")
    chart = cast(ChartKind | None, next(iter(charts - {"any"} or charts), None))
    tokens = [token for token in tokens if token.kind != K.CHART]
    if previous and _refers_back(question):
        return _checked(_follow_up(previous, tokens, chart, schema))
    if tokens and words(question)[0] in YES_NO_OPENERS and all(token.kind != K.CORRELATION for token in tokens):
        return _checked(replace(_yes_or_no(tokens, schema), chart=chart))
    filters, rest = take_filters(tokens, schema)
    return _checked(Query(parse_goal(rest, schema, chart), tuple(filters), chart))


def _refers_back(question: str) -> bool:
    said = words(question)
    # In "this table" and "rows that have", the word points at nothing said before.
    following = (*said[1:], "")
    pointers = {
        word for word, then in zip(said, following, strict=False) if then in ("", "as", "by", "for", "in", "per")
    }
    return " ".join(said).startswith(FOLLOW_UP_OPENERS) or bool(pointers & FOLLOW_UP_WORDS)


def _follow_up(previous: Query, tokens: list[Token], chart: ChartKind | None, schema: Schema) -> Query:
    filters, rest = take_filters(tokens, schema)
    replaced = {(condition.column, condition.part) for condition in filters}
    kept = [condition for condition in previous.filters if (condition.column, condition.part) not in replaced]
    goal = previous.goal
    if not (tokens or chart) or isinstance(goal, Search | Overview | Comparison):
        raise Declined(UNREAD)
    if rest and isinstance(goal, Aggregate) and all(token.kind != K.COMMON for token in rest):
        key, rest = take_key(rest, schema)
        measure = goal.measure
        if [token.kind for token in rest] == [K.HOW] and measure.column and schema.is_number(measure.column):
            measure = Measure(cast(How, rest[0].meaning), measure.column)
        elif rest:
            measure = parse_measure(rest, schema)
        goal = Aggregate(measure, key or goal.by, goal.rank)
    elif rest:
        goal = parse_goal(rest, schema, chart)
    return Query(goal, (*kept, *filters), chart)


def _yes_or_no(tokens: list[Token], schema: Schema) -> Query:
    kinds = [token.kind for token in tokens]
    if K.COMPARE in kinds and K.ANY not in kinds and kinds[0] != K.ROWS:
        place = kinds.index(K.COMPARE)
        operator, after = cast(Operator, tokens[place].meaning), tokens[place + 1 :]
        filters, rest = take_filters(tokens[:place], schema)
        if not after or (after[0].kind == K.NUMBER and [token.kind for token in rest] == [K.COLUMN]):
            raise Declined(UNREAD)
        more, unread = take_filters(after[1:], schema)
        right: float | Filter | None = None
        left = None
        if after[0].kind == K.NUMBER and not any(f.part == "year" or f.column in schema.years for f in filters):
            right = after[0].number
        elif sides := take_filters(after[:1], schema)[0] if after[0].kind != K.VALUE else [value_filter(after[0])]:
            left = next((f for f in filters if (f.column, f.part) == (sides[0].column, sides[0].part)), None)
            right = sides[0] if left else None
        if unread or right is None:
            raise Declined(UNREAD)
        shared = tuple(condition for condition in (*filters, *more) if condition is not left)
        return Query(Comparison(parse_measure(rest, schema), operator, right, left), shared)
    filters, rest = take_filters(tokens, schema)
    if not filters or not rest or any(token.kind not in (K.ANY, K.ROWS) for token in rest):
        raise Declined(UNREAD)
    return Query(Comparison(Measure("count"), ">", 0), tuple(filters))


def _checked(query: Query) -> Query:
    """Settles the kind of chart, and declines one that does not suit the result."""
    chart, goal = query.chart, query.goal
    fitting: tuple[ChartKind, ...] = ()
    match goal:
        case Histogram():
            fitting, chart = ("histogram",), chart or "any"
        case Correlation():
            fitting = ("scatter",)
        case Aggregate(by=key) if key:
            fitting = ("line", "bar", "pie") if key.period and not goal.rank else ("bar", "line", "pie")
        case TopRows(label=str()):
            fitting = ("bar",)
    if chart and chart not in fitting and (chart != "any" or not fitting):
        raise Declined("that result can't be drawn as such a chart")
    return replace(query, chart=fitting[0] if chart == "any" else chart)
