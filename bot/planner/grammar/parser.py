"""From a question to a typed query."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import cast

from bot.planner.grammar.checks import checked
from bot.planner.grammar.conditions import take_filters
from bot.planner.grammar.follow_ups import follow_up, has_opener, has_pointer, is_fragment, is_whole
from bot.planner.grammar.framing import unframed
from bot.planner.grammar.goals import parse_goal
from bot.planner.grammar.shares import parse_share
from bot.planner.grammar.tidying import tidy
from bot.planner.grammar.verdicts import parse_verdict
from bot.planner.lexing.lexer import readings
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of, without
from bot.planner.lexing.vocabulary import YES_NO_OPENERS
from bot.planner.query import ChartKind, Declined, Overview, Query, Search, Unread
from bot.planner.schema import Schema
from bot.planner.words import is_plural, words

_SEARCH = re.compile(
    r"(?:(?:can|could) you |please )?(?:search(?: \w+){0,2} for|search:?|look for|recommend"
    r"|(?:find|show|list)(?: me)?(?: \w+){1,2} about) (.+?)[.?!]*",
    re.IGNORECASE,
)
_OVERVIEW = re.compile(
    r".*\bwhat (?:is |does )?(?:in )?(?:this|the|my) (?:data|dataset|table|file|sheet|spreadsheet)\b.*"
)


def parse(question: str, schema: Schema, today: date, earlier: Sequence[str] = ()) -> Query:
    """Reads the question as a query. `earlier` holds the thread's questions, on whose last a follow-up builds."""
    question = unframed(question)
    if search := _SEARCH.fullmatch(question):
        return Query(Search(search[1]))

    @cache
    def previous() -> Query:
        try:
            return parse(earlier[-1], schema, today, earlier[:-1])
        except Declined:
            raise Declined("it builds on a question that I couldn't read, so ask it in full") from None

    reasons = []
    for tokens in readings(question, schema, today):
        try:
            query = _parse_tokens(tokens, question, schema, previous if earlier else None)
            return checked(query, schema, says_only="only" in words(question)[1:])
        except Declined as reason:
            reasons.append(reason)
    raise min(reasons, key=lambda reason: isinstance(reason, Unread))


def _parse_tokens(tokens: list[Token], question: str, schema: Schema, previous: Callable[[], Query] | None) -> Query:
    said = words(question)
    if not tokens and _OVERVIEW.fullmatch(" ".join(said)):
        return Query(Overview())
    chart = _chart(tokens)
    tokens = tidy(without(tokens, K.CHART), said, schema)
    if tokens and said[0] in YES_NO_OPENERS and not _is_open(tokens):
        if previous and has_pointer(question):
            raise Declined("it refers to the last answer, so name what you mean")
        return replace(parse_verdict(tokens, schema), chart=chart)
    if previous and _leans_back(tokens, question, schema, previous, has_chart=bool(chart)):
        return follow_up(previous(), tokens, chart, schema, points=has_pointer(question))
    if not chart and (share := parse_share(tokens, schema)):
        return share
    filters, rest = take_filters(tokens, schema)
    if not rest and said[:1] in (("show",), ("list",)):
        rest = [Token(K.ROWS, "")]  # "show March 2024"
    return Query(parse_goal(rest, filters, chart, schema), filters, chart)


def _leans_back(
    tokens: list[Token], question: str, schema: Schema, previous: Callable[[], Query], *, has_chart: bool
) -> bool:
    if not tokens:
        return has_chart or has_opener(question)
    if has_pointer(question) or is_fragment(tokens, schema):
        return True
    if not has_opener(question):
        return False
    if not (is_whole(tokens) or has_chart):
        return True
    if words(question)[0] == "and" and previous().filters:
        raise Declined("I can't tell whether the last question's conditions still hold; say “of those”, or drop “and”")
    return False


def _is_open(tokens: list[Token]) -> bool:
    """Whether a yes-or-no question is best answered by the figures, as "is there a correlation" is."""
    return K.CORRELATION in kinds_of(tokens) or kinds_of(without(tokens, K.FIELDS)) == [K.MISSING]


def _chart(tokens: list[Token]) -> ChartKind | None:
    charts = {token.meaning for token in tokens if token.kind == K.CHART}
    if any(t.meaning == "any" and (is_plural(t.text) or (t.lead & {"on", "in"} and "a" not in t.lead)) for t in tokens):
        raise Declined("it speaks of a chart, but doesn't ask for one")
    if len(charts - {"any"}) > 1:
        raise Declined("it asks for two kinds of chart")
    return cast(ChartKind | None, next(iter(charts - {"any"} or charts), None))
