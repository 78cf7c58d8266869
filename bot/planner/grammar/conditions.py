"""Takes the conditions out of a question: named values, comparisons, times, gaps and mentions."""

from dataclasses import replace
from typing import cast

from bot.planner.grammar.lists import Found, take_list
from bot.planner.grammar.times import UNTIL, time_condition
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of
from bot.planner.lexing.vocabulary import BE, HAVE
from bot.planner.query import Declined, Filter, Filters, How, Measure, Operator, Unread, either, quoted
from bot.planner.schema import Schema

_OPPOSITE: dict[str, Operator] = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_LINKS = BE | {"of", "the", "a", "value", "that"}
_CLAUSE = HAVE | {"where", "whose", "when", "and"}


def take_filters(tokens: list[Token], schema: Schema) -> tuple[Filters, list[Token]]:
    dates = {token.column or token.meaning for token in tokens if token.kind in (K.COLUMN, K.PERIOD)} & {*schema.dates}
    date = dates.pop() if len(dates) == 1 else None
    filters: list[Filter] = []
    left: list[Token] = []
    while tokens:
        first, last = tokens[0], left[-1] if left else None
        found = _condition(tokens, last, schema, date) or _continued(tokens, filters, schema)
        if not found:
            left, tokens = [*left, first], tokens[1:]
            continue
        condition, tokens = found
        if last and last.kind == K.NOT:
            left.pop()
            condition = _negated(condition, schema)
        elif filters and filters[-1].negated and first.lead == {"and"}:
            raise Declined("I can't tell how far its “not” reaches")
        elif last and last.text == "by" and first.kind == K.VALUE and first.meaning != "flag":
            left.pop()  # "sold by Ann"
        filters.append(condition)
    named = [condition.subject for condition in filters if condition.test in ("in", "between")]
    if len(set(named)) < len(named):
        raise Declined("I can't tell how its conditions fit together")
    return tuple(filters), left


def _condition(tokens: list[Token], last: Token | None, schema: Schema, date: str | None) -> Found | None:
    """The condition that the tokens start with. `last` is the token before them."""
    first = tokens[0]
    match kinds_of(tokens[:3]):
        case [K.COLUMN, _, *_] if not (last and last.kind == K.BY) and (found := _about_column(tokens, schema)):
            return found
        case [K.PERIOD, _, *_] if first.lead & {"in", "for", "during"} and not first.lead & {"which", "what"}:
            return time_condition(tokens[1:], schema, date)  # "in the year 2024"
        case [K.VALUE, *_]:
            return _values(tokens, None)
        case [K.MISSING, K.COLUMN, *_]:
            return Filter(tokens[1].meaning, "missing"), tokens[2:]
        case [K.MENTIONS, *_]:
            return Filter(_prose_column(schema), "mentions", first.text), tokens[1:]
        case [K.COLUMN, *_] if found := _had(tokens, last, schema):
            return found
    return _number_first(tokens, schema) or time_condition(tokens, schema, date)


def _about_column(tokens: list[Token], schema: Schema) -> Found | None:
    """Reads a condition that starts with its column, as in "region is not North" and "price above 5"."""
    column, rest = tokens[0], tokens[1:]
    name, is_negated = column.meaning, rest[0].text in ("not", "!=") and len(rest) > 1
    is_stated = bool(rest[0].lead & BE or column.lead & _CLAUSE or rest[0].meaning == "==")
    rest = rest[is_negated:]
    rest = rest[1:] if rest[0].meaning == "==" and len(rest) > 1 else rest
    found: Found | None = None
    if schema.is_date(name) or name in schema.years:
        is_subject = is_stated or column.lead & {"in", "for"} or rest[0].kind == K.COMPARE
        found = time_condition(rest, schema, name) if is_subject and not column.lead & {"which", "what"} else None
    if not found and rest[0].lead <= _LINKS | ({"from"} if is_stated else set()):
        found = _predicate(name, rest, schema, is_stated=is_stated)
    return (_negated(found[0], schema), found[1]) if found and is_negated else found


def _predicate(column: str, tokens: list[Token], schema: Schema, *, is_stated: bool) -> Found | None:
    """Reads the test after a column. Unless a word such as "is" ties them (`is_stated`), "revenue 2024" is a year."""
    first, rest = tokens[0], tokens[1:]
    if first.kind == K.VALUE and column in first.spellings:
        return _values(tokens, column)
    if first.kind == K.MISSING:
        return Filter(column, "missing"), rest
    if first.kind == K.MENTIONS and schema.is_text(column) and not schema.names[column].is_id:
        return Filter(column, "mentions", first.text), rest
    if first.text in ("yes", "no", "true", "false") and (flag := schema.flag(column)):
        return Filter(column, "in", flag[first.text in ("yes", "true")]), rest
    if schema.is_number(column) and (is_stated or first.kind == K.COMPARE or not _has_year(tokens[:2])):
        found = _numeric(column, tokens)
        if found and found[1] and _is_unit(found[1][0], column, schema):
            return found[0], found[1][1:]
        return None if found and _owns_number(found[1], schema) else found
    return None


def _numeric(column: str, tokens: list[Token]) -> Found | None:
    first = tokens[0]
    match kinds_of(tokens[:3]):
        case [K.COMPARE, K.NUMBER, *_]:
            return Filter(column, cast(Operator, first.meaning), tokens[1].number), tokens[2:]
        case [K.COMPARE, K.HOW, *_] if tokens[1].meaning in ("mean", "median"):
            is_repeated = len(tokens) > 2 and tokens[2].meaning == column
            middle = Measure(cast(How, tokens[1].meaning), column)
            return Filter(column, cast(Operator, first.meaning), middle), tokens[2 + is_repeated :]
        case [K.BETWEEN, K.NUMBER, K.NUMBER]:
            return Filter(column, "between", tuple(sorted(token.number for token in tokens[1:3]))), tokens[3:]
        case [K.NUMBER, K.NUMBER, *_] if tokens[1].lead & UNTIL:
            return Filter(column, "between", tuple(sorted(token.number for token in tokens[:2]))), tokens[2:]
        case [K.NUMBER, K.OR_MORE, *_]:
            return Filter(column, cast(Operator, tokens[1].meaning), first.number), tokens[2:]
        case [K.NUMBER, K.EXTREME | K.COMMON, *_]:
            return None
        case [K.NUMBER, *_] if not first.lead & {"the", "from", "to"}:
            listed, is_each, rest = take_list(tokens, lambda token: token.kind == K.NUMBER and not token.is_year)
            return Filter(column, "in", tuple(token.number for token in listed), is_each=is_each), rest
    return None


def _number_first(tokens: list[Token], schema: Schema) -> Found | None:
    """Reads a condition whose number comes before its column, as in "more than 5 units" and "with 2 children"."""
    found = _numeric("", tokens)
    if found and found[0].test in _OPPOSITE and found[1] and found[1][0].lead == {"in"}:
        found = found[0], [replace(found[1][0], lead=frozenset()), *found[1][1:]]  # "over 100 in revenue"
    if not found or isinstance(found[0].value, Measure) or not _owns_number(found[1], schema):
        return None
    if found[0].test == "in" and not tokens[0].lead & (HAVE | BE):
        return None  # "the top 5 prices", "2024 revenue"
    return replace(found[0], column=found[1][0].meaning), found[1][1:]


def _continued(tokens: list[Token], filters: list[Filter], schema: Schema) -> Found | None:
    """Reads the second half of a condition such as "price above 5 and below 10"."""
    if filters and filters[-1].test in _OPPOSITE and tokens[0].kind == K.COMPARE and tokens[0].lead == {"and"}:
        return _numeric(filters[-1].column, tokens) if schema.is_number(filters[-1].column) else None
    return None


def _values(tokens: list[Token], column: str | None) -> Found:
    first = tokens[0]
    holders = {column} if column else set(first.spellings)
    listed, is_each, rest = take_list(
        tokens, lambda token: bool(holders & set(token.spellings)) and "flag" not in (first.meaning, token.meaning)
    )
    holders = holders.intersection(*(token.spellings for token in listed))
    if not column and rest and rest[0].kind == K.COLUMN and rest[0].meaning in holders and rest[0].lead <= {"as"}:
        holders, rest = {rest[0].meaning}, rest[1:]
    if len(holders) != 1:
        raise Declined(f"{quoted(first.text)} could be a value of {either(first.spellings)}; say which")
    column = holders.pop()
    values = dict.fromkeys(spelling for token in listed for spelling in token.spellings[column])
    return Filter(column, "in", tuple(values), is_each=is_each), rest


def _had(tokens: list[Token], last: Token | None, schema: Schema) -> Found | None:
    """Reads a condition that a column has a value or lacks one, as in "with a comment" and "without children"."""
    column, is_denied = tokens[0].meaning, bool(last and last.meaning == "without")
    has_gaps = bool(schema.columns[column].missing)
    if schema.flag(column) or not (is_denied or (tokens[0].lead & HAVE and tokens[0].lead & {"a", "an", "any"})):
        return None
    if has_gaps and not schema.adds_up(column) and (is_denied or len(tokens) == 1):
        return Filter(column, "missing", negated=True), tokens[1:]
    return (Filter(column, "in", (0,), negated=True), tokens[1:]) if is_denied and schema.adds_up(column) else None


def _negated(condition: Filter, schema: Schema) -> Filter:
    if condition.test in _OPPOSITE:
        return replace(condition, test=_OPPOSITE[condition.test])
    if condition.test == "in" and (flag := schema.flag(condition.column)) and condition.value in flag.values():
        return replace(condition, value=flag[condition.value != flag[True]])
    if condition.test in ("between", "=="):
        raise Unread
    return replace(condition, negated=not condition.negated, is_each=False)


def _owns_number(after: list[Token], schema: Schema) -> bool:
    """Whether a column of numbers comes straight after a number, as its unit."""
    return bool(after and after[0].kind == K.COLUMN and not after[0].lead and schema.is_measure(after[0].meaning))


def _is_unit(token: Token, column: str, schema: Schema) -> bool:
    """Whether the token is the column's unit, as in "longer than 500 pages" and "older than 60 years"."""
    is_of_age = token.kind == K.PERIOD and token.text == "years" and schema.names[column].stems == ("age",)
    is_own = token.kind == K.COLUMN and token.meaning == column and not schema.spelling(tuple(token.text.split()))
    return not token.lead and (is_of_age or is_own)


def _has_year(tokens: list[Token]) -> bool:
    return any(token.is_year for token in tokens)


def _prose_column(schema: Schema) -> str:
    prose = [column for column in schema.columns if schema.is_prose(column)]
    if len(prose) != 1:
        raise Declined(f"it doesn't say which column to look in{f', such as {either(prose)}' if prose else ''}")
    return prose[0]
