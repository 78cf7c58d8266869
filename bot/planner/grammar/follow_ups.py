"""Questions that lean on the one before: "and by month?", "what about 2024?", "plot that"."""

import re
from dataclasses import replace
from typing import cast

from bot.planner.grammar.conditions import take_filters
from bot.planner.grammar.goals import parse_goal
from bot.planner.grammar.measures import KEYS, key_of, numeric, ordered, parse_measure, take_key
from bot.planner.grammar.rankings import ranked_by_column, take_count, take_rank
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of, without
from bot.planner.lexing.vocabulary import FOLLOW_UP_OPENERS
from bot.planner.query import (
    Aggregate,
    ChartKind,
    Comparison,
    Contest,
    Declined,
    Distinct,
    Distribution,
    Filters,
    Goal,
    How,
    Key,
    Measure,
    Overview,
    Query,
    Rows,
    Search,
    Share,
    Span,
    Unread,
)
from bot.planner.schema import Schema
from bot.planner.words import words

_POINTER = re.compile(
    r"\b(?:those|these|them|they|its|instead|again)\b(?! data)"
    r"|\b(?:that|this|it)(?: (?:as|by|for|in|per|did)\b|$)|\b(?:did|does|was|is) it (?!true)"
    r"|(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )\bthere\b(?! (?:is|are|was|were)\b)"
)
_ASKING = {"what", "which", "who", "when", "show", "list", "give", "tell"}


def has_opener(question: str) -> bool:
    return f"{' '.join(words(question))} ".startswith(FOLLOW_UP_OPENERS)


def has_pointer(question: str) -> bool:
    return bool(_POINTER.search(" ".join(words(question))))


def is_fragment(tokens: list[Token], schema: Schema) -> bool:
    """Whether the tokens narrow or split a figure but name none, as "by region" and "top 3" do."""
    if tokens[0].lead & {"show", "list", "find"} and tokens[0].kind == K.COLUMN:
        return False
    _, rest = take_key(take_filters(tokens, schema)[1], schema)
    if kinds_of(rest) == [K.EXTREME, K.NUMBER]:
        return True
    return not rest or (kinds_of(rest) == [K.COUNT] and all(token.lead for token in tokens[1:2]))


def is_whole(tokens: list[Token]) -> bool:
    """Whether the tokens ask a question of their own, whatever they open with."""
    if not tokens or "about" in tokens[0].lead:
        return False
    asks = bool(tokens[0].lead & _ASKING) or tokens[0].text == "how many"
    return asks and bool({K.COLUMN, K.ROWS} & set(kinds_of(tokens))) and tokens[0].kind not in (K.VALUE, K.BY, K.NUMBER)


def follow_up(previous: Query, tokens: list[Token], chart: ChartKind | None, schema: Schema, *, points: bool) -> Query:
    """The previous query as these tokens change it. `points` says that they have a word such as "it" or "those"."""
    filters, rest = take_filters(tokens, schema)
    goal = previous.goal
    if isinstance(goal, Search | Overview | Comparison) or previous.claim:
        raise Declined("I can't build on the last question, so ask this one in full")
    key, change = take_key(rest, schema)
    if points and change and isinstance(goal, Aggregate | Contest | Rows) and goal.rank:
        raise Declined("it refers to the last answer, so name what you mean")
    if isinstance(goal, Share) and {one.subject for one in filters} == {one.subject for one in goal.of} and not rest:
        return Query(replace(goal, of=filters), previous.filters)
    kept = _merged(previous.filters, filters, key)
    if change and is_whole(rest):
        return Query(parse_goal(rest, kept, chart, schema), kept, chart)
    goal = _changed(goal, change, schema) if change else goal
    if key:
        if not isinstance(goal, Aggregate | Contest):
            raise Unread
        goal = replace(goal, by=key)
    return Query(goal, kept, chart or (previous.chart and ("any" if rest else previous.chart)))


def _merged(old: Filters, new: Filters, key: Key | None) -> Filters:
    """The old conditions with the new. A new one on a column replaces the old, and so does a split by that column."""
    replaced = {one.subject for one in new if not one.negated} | ({(key.column, key.period)} if key else set())
    spanned = {one.column for one in new if isinstance(one.value, Span)}
    columns = {one.column for one in new}
    kept = [
        one
        for one in old
        if one.subject not in replaced
        and one.column not in spanned
        and not (isinstance(one.value, Span) and one.column in columns)
        and not ({one.part} | {other.part for other in new if other.column == one.column}) >= {"month", "quarter"}
    ]
    return (*kept, *new)


def _changed(goal: Goal, tokens: list[Token], schema: Schema) -> Goal:
    first = tokens[0]
    match kinds_of(without(tokens, K.NUMBER)), goal:
        case [K.EXTREME | K.COMMON], Aggregate(by=Key()) | Contest() | Rows(order=str()):
            return _reranked(goal, tokens, schema)
        case _ if K.NUMBER in kinds_of(tokens):
            raise Unread
        case [K.COUNT], Distinct(column):
            return Aggregate(Measure("nunique", column))
        case [K.COUNT], Rows(rank=None):
            return Aggregate(Measure("count"))
        case [K.COUNT], Aggregate(measure=measure, rank=None):
            is_counting = measure.how in ("count", "nunique") or measure.column in schema.quantities
            if not is_counting or measure.how not in ("count", "nunique", "sum"):
                raise Declined("it doesn't say what to count")
            return goal
        case [K.HOW | K.EXTREME], Aggregate(measure=Measure(column=str(column)), as_share=False):
            return replace(goal, measure=Measure(cast(How, first.meaning), numeric(column, schema)))
        case [K.HOW], Contest(column, _, key, rank):
            return Aggregate(Measure(cast(How, first.meaning), column), key, rank)
        case [kind], Aggregate(by=Key()) | Contest() if kind in KEYS and _is_key(first, schema):
            return replace(goal, by=key_of(first, schema))
        case [K.COLUMN], Distribution():
            return Distribution(numeric(first.meaning, schema))
        case [K.COLUMN], Contest(_, _, key, rank):
            return ranked_by_column(key, numeric(first.meaning, schema), rank, schema)
        case [K.COLUMN], Aggregate(measure=Measure(how)) if how not in ("count", "nunique", "sum"):
            return replace(goal, measure=Measure(how, numeric(first.meaning, schema)))
        case _, Aggregate(as_share=False):
            return replace(goal, measure=parse_measure(tokens, schema))
    raise Unread


def _reranked(goal: Aggregate | Contest | Rows, tokens: list[Token], schema: Schema) -> Goal:
    rank = take_rank(tokens, without(tokens, K.NUMBER)[0])
    if goal.rank and not take_count(tokens):
        rank = replace(rank, count=goal.rank.count)
    if isinstance(goal, Contest):
        return ranked_by_column(goal.by, ordered(goal.column, schema), rank, schema)
    if isinstance(goal, Rows):
        ordered(goal.order or "", schema)
    return replace(goal, rank=rank)


def _is_key(token: Token, schema: Schema) -> bool:
    return token.kind == K.PERIOD or not (schema.is_measure(token.meaning) or schema.names_rows(token.meaning))
