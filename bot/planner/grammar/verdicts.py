"""The grammar of questions that take a yes or a no."""

from typing import cast

from bot.planner.grammar.conditions import take_filters
from bot.planner.grammar.goals import check_counted
from bot.planner.grammar.measures import is_row_noun, parse_measure, stated_how
from bot.planner.grammar.rankings import parse_ranking
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of
from bot.planner.lexing.vocabulary import HAVE
from bot.planner.query import (
    Aggregate,
    Comparison,
    Contest,
    Declined,
    Filter,
    Filters,
    Measure,
    Operator,
    Query,
    Rank,
    Rows,
    Share,
    Side,
    Unread,
)
from bot.planner.schema import Schema

_COUNT = Token(K.COUNT, "")
_ANY = {"there", "any"}
_HOLDS = {"there", "we", "data", "dataset", "table", "file"}
_HOLDING = {"have", "contain", "include"}


def parse_verdict(tokens: list[Token], schema: Schema) -> Query:
    kinds = kinds_of(tokens)
    if query := _about_column(tokens, schema):
        return query
    if "all" in tokens[0].lead and not tokens[0].lead & _ANY and tokens[0].kind not in (K.HOW, K.EXTREME):
        return _all_of(tokens, schema)
    if any(token.lead & {"only", "just"} or ("all" in token.lead and "of" not in token.lead) for token in tokens):
        raise Declined("I can't tell what its “all” or “only” covers")
    is_held = tokens[0].lead & _HOLDS and tokens[0].lead & _HOLDING and is_row_noun(tokens[0], schema)
    is_of_some_row = is_held or "any" in tokens[0].lead
    if K.MORE in kinds and K.THAN in kinds and not is_of_some_row:  # "more revenue in North than in South"
        than, more = kinds.index(K.THAN), tokens[kinds.index(K.MORE)]
        left = [token for token in tokens[:than] if token is not more]
        counting = [_COUNT] if "there" in tokens[0].lead else []
        return _comparison([*counting, *left], cast(Operator, more.meaning), tokens[than + 1 :], schema)
    if kinds[:2] == [K.COMPARE, K.NUMBER] and tokens[0].lead & _HOLDS and "any" not in tokens[0].lead:
        return _comparison([_COUNT, *tokens[2:]], cast(Operator, tokens[0].meaning), tokens[1:2], schema)
    is_named = kinds == [K.VALUE] and not tokens[0].lead & {"this", "that", "it"}
    if is_of_some_row or is_named or "there" in tokens[0].lead:
        return _existence(tokens, schema)
    if K.COMPARE in kinds:
        place = len(kinds) - 1 - kinds[::-1].index(K.COMPARE)
        return _comparison(tokens[:place], cast(Operator, tokens[place].meaning), tokens[place + 1 :], schema)
    if kinds[-1] == K.NUMBER and not tokens[-1].lead:
        return _comparison(tokens[:-1], "==", tokens[-1:], schema)
    return _claim(tokens, schema)


def _about_column(tokens: list[Token], schema: Schema) -> Query | None:
    """Whether one column has gaps, repeats, a single value or a named one."""
    columns = [token for token in tokens if token.kind == K.COLUMN]
    leads = {word for token in tokens for word in token.lead}
    if (len(columns) != 1 and not (columns and "same" in leads)) or leads & {"only", "just"}:
        return None
    named = next((token for token in columns if not is_row_noun(token, schema)), columns[0])
    column, rest = named.meaning, [token for token in tokens if token is not named]
    different, is_full = Side(Measure("nunique", column)), not schema.columns[column].missing
    some = Comparison(Side(Measure("count")), ">", 0)
    if leads & {"same", "all"}:
        is_of_all = len(rest) == 1 and is_row_noun(rest[0], schema) and "all" in rest[0].lead
        return Query(Comparison(different, "==", 1)) if is_of_all and is_full and "same" in leads else None
    match kinds_of(tokens):
        case [K.COLUMN, K.MISSING] if rest[0].lead & _HOLDING and not is_row_noun(named, schema):
            return Query(some, (Filter(column, "missing"),))
        case [K.REPEATED, K.COLUMN] | [K.COLUMN, K.REPEATED] if leads & _ANY and is_full:
            if schema.spelling(tuple(named.text.split())):  # "Duplicate orders" need not be a repeated `order id`.
                return Query(Comparison(different, "<", Side(Measure("count"))))
        case [K.VALUE, K.COLUMN] | [K.VALUE, K.NUMBER, K.COLUMN] if column in rest[0].spellings:
            is_member = rest[-1].text == "one" or (len(rest) == 1 and named.lead & {"a", "an", "among", "in"})
            if is_member:
                return Query(some, (Filter(column, "in", rest[0].spellings[column]),))
    return None


def _existence(tokens: list[Token], schema: Schema) -> Query:
    filters, rest = take_filters(tokens, schema)
    nouns = [token for token in rest if not is_row_noun(token, schema)]
    column = nouns[0].meaning if kinds_of(nouns) == [K.COLUMN] and schema.is_text(nouns[0].meaning) else None
    if not filters or (nouns and not column) or any(condition.is_each for condition in filters):
        raise Unread
    return Query(Comparison(Side(Measure("nunique" if column else "count", column)), ">", 0), filters)


def _all_of(tokens: list[Token], schema: Schema) -> Query:
    """Reads a question such as "are all online orders from the West". Conditions before the noun say which rows."""
    if kinds_of(tokens) == [K.COLUMN, K.DISTINCT] and not schema.columns[tokens[0].meaning].missing:
        return Query(Comparison(Side(Measure("nunique", tokens[0].meaning)), "==", Side(Measure("count"))))
    noun = next((place for place, token in enumerate(tokens) if is_row_noun(token, schema)), -1)
    whole, before = take_filters(tokens[: max(noun, 0)], schema)
    part, after = take_filters(tokens[noun + 1 :], schema)
    is_of_gaps = any(schema.columns[one.column].missing and one.test != "missing" for one in part)
    if len(part) != 1 or before or after or is_of_gaps or any(token.lead & {"only", "just"} for token in tokens):
        raise Unread
    return Query(Share(Measure("count"), part, asks_if_all=True), whole)


def _comparison(left: list[Token], operator: Operator, right: list[Token], schema: Schema) -> Query:
    if right and right[-1].text == "on average":
        left, right = [*left, right[-1]], right[:-1]
    ours, measured = take_filters(left, schema)
    measure = parse_measure(measured, schema)
    check_counted(measure, measured, ours, schema)
    if operator == "==" and measure.how in ("mean", "std", "var"):
        raise Declined("it doesn't say how close counts as equal")
    is_dated = any(condition.part == "year" or condition.column in schema.years for condition in ours)
    if right and right[0].kind == K.NUMBER and not (right[0].is_year and (is_dated or "in" in right[0].lead)):
        more, rest = take_filters(right[1:], schema)
        figure = [token for token in measured if not is_row_noun(token, schema)]
        is_bare = kinds_of(figure) == [K.COLUMN] and not stated_how(figure[0])
        is_bare &= not any(len(one.values) == 1 and not one.negated and schema.names_rows(one.column) for one in ours)
        is_of_dates = bool(measure.column and schema.is_date(measure.column))
        if is_bare or is_of_dates or any(token.meaning != measure.column for token in rest):
            raise Unread
        return Query(Comparison(Side(measure), operator, right[0].number), ours + more)
    theirs, other = take_filters(right, schema)
    is_same = all(token.kind == K.ROWS or token.meaning == measure.column for token in other)
    return _two_sides(Side(measure, ours), operator, Side(measure if is_same else parse_measure(other, schema), theirs))


def _two_sides(left: Side, operator: Operator, right: Side) -> Query:
    """The query that compares two sides. A condition on a column that only one side names holds for both."""
    paired = {one.subject for one in left.filters} & {one.subject for one in right.filters}

    def own(filters: Filters) -> Filters:
        return tuple(one for one in filters if one.subject in paired)

    ours, theirs = Side(left.measure, own(left.filters)), Side(right.measure, own(right.filters))
    if ours == theirs or (left.filters and right.filters and not paired):
        raise Unread
    shared = tuple(one for one in left.filters + right.filters if one.subject not in paired)
    return Query(Comparison(ours, operator, theirs), shared)


def _claim(tokens: list[Token], schema: Schema) -> Query:
    """Reads a claim to check, as in "is Tea the most common product" and "is the most common product Tea"."""
    is_first = tokens[0].kind == K.VALUE
    value, rest = (tokens[0], tokens[1:]) if is_first else (tokens[-1], tokens[:-1])
    filters, rest = take_filters(rest, schema)
    if is_first and kinds_of(rest[:1]) == [K.EXTREME] and rest[0].lead & HAVE and len(value.spellings) == 1:
        rest = [Token(K.COLUMN, value.text, next(iter(value.spellings))), *rest]  # "does West have the most"
    match goal := parse_ranking(rest, schema):
        case Aggregate(by=key, rank=Rank(count=1)) | Contest(by=key, rank=Rank(count=1)) if key:
            column = key.column
        case Rows(columns=(column, *_), rank=Rank(count=1)):
            pass
        case _:
            raise Unread
    if not goal or column not in value.spellings:
        raise Unread
    return Query(goal, filters, claim=Filter(column, "in", value.spellings[column]))
