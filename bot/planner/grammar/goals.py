"""The grammar of what is asked for, once the conditions and the chart are taken out."""

from dataclasses import replace

from bot.planner.grammar.measures import KEYS, is_row_noun, key_of, numeric, parse_measure, stated_how, take_key
from bot.planner.grammar.rankings import parse_ranking, ranked
from bot.planner.grammar.times import is_time
from bot.planner.lexing.dates import period_key
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of, without
from bot.planner.names import PEOPLE
from bot.planner.query import (
    Aggregate,
    ChartKind,
    Correlation,
    Declined,
    Distinct,
    Distribution,
    Filters,
    Gaps,
    Goal,
    Key,
    Measure,
    Overview,
    Rank,
    Rows,
    Unread,
    either,
)
from bot.planner.schema import Schema
from bot.text import markdown

_FEW_VALUES = 12


def parse_goal(tokens: list[Token], filters: Filters, chart: ChartKind | None, schema: Schema) -> Goal:
    kinds = kinds_of(tokens)
    is_pair = kinds == [K.COLUMN, K.VERSUS, K.COLUMN] and all(schema.is_measure(one.meaning) for one in tokens[::2])
    if K.CORRELATION in kinds or chart == "scatter" or is_pair:
        return _correlation(tokens, schema)
    if K.MORE in kinds:
        return _which_is_more(tokens, filters, schema)
    if K.VERSUS in kinds:
        return _side_by_side(tokens, filters, schema)
    return (
        (None if filters or chart else _about_table(tokens))
        or _about_column(tokens, chart, schema)
        or parse_ranking(tokens, schema)
        or (None if chart else _listing(tokens, filters, schema))
        or _aggregate(tokens, filters, schema)
    )


def check_counted(measure: Measure, tokens: list[Token], filters: Filters, schema: Schema) -> None:
    """Declines a count such as "how many kettles" where one row may hold several kettles."""
    names_value = any(schema.is_text(condition.column) and condition.values for condition in filters)
    if measure.how == "count" and not without(tokens, K.COUNT) and names_value and schema.quantities:
        raise Declined(f"it could count rows or add up {either(schema.quantities)}")


def _about_table(tokens: list[Token]) -> Overview | Gaps | None:
    match kinds_of(tokens):
        case [K.SUMMARY] | [K.SUMMARY, K.SUMMARY] | [K.COUNT, K.ROWS, K.FIELDS] | [K.COUNT, K.FIELDS, K.ROWS]:
            return Overview()
        case [K.FIELDS]:
            return Overview("names")
        case [K.COUNT, K.FIELDS]:
            return Overview("count")
    return Gaps() if kinds_of(without(tokens, K.COUNT, K.BY, K.FIELDS)) == [K.MISSING] else None


def _about_column(tokens: list[Token], chart: ChartKind | None, schema: Schema) -> Goal | None:
    """How the values of one column are spread."""
    asks = set(kinds_of(tokens)) & {K.SPREAD_OUT, K.SUMMARY, K.SHARE}
    rest = without(tokens, *asks)
    rest = [token for token in rest if not is_row_noun(token, schema)] if len(rest) > 1 else rest
    if kinds_of(rest) != [K.COLUMN] or not (asks or chart):
        return None
    column = rest[0].meaning
    if chart == "line" and schema.is_measure(column):
        return Aggregate(parse_measure(rest, schema), period_key(Token(K.PERIOD, "", "time"), schema))
    has_many = schema.is_measure(column) and (K.SUMMARY in asks or schema.contents.distinct(column) > _FEW_VALUES)
    if chart == "histogram" or (has_many and K.SHARE not in asks and chart != "pie"):
        return Distribution(numeric(column, schema))
    if has_many or schema.names_rows(column):
        raise Declined(f"it doesn't say what to split {markdown.code(column)} by")
    return Aggregate(Measure("count"), key_of(rest[0], schema), as_share=K.SHARE in asks or chart == "pie")


def _listing(tokens: list[Token], filters: Filters, schema: Schema) -> Rows | Distinct | None:
    """Values as they stand: "the regions", "orders over 500", "the price of tea"."""
    match kinds_of(tokens):
        case [K.DISTINCT, K.COLUMN] | [K.COLUMN, K.DISTINCT] | [K.DISTINCT, K.COLUMN, K.ROWS]:
            return Distinct(without(tokens, K.DISTINCT)[0].meaning)
        case [] if any(one.test == "in" and schema.names_rows(one.column) for one in filters):
            return Rows()
        case [K.ROWS] if tokens[0].meaning != "amount":
            return Rows()
        case [K.COLUMN] if filters and schema.names[tokens[0].meaning].is_id and is_row_noun(tokens[0], schema):
            return Rows()
        case [K.COLUMN] if not schema.adds_up(name := tokens[0].meaning) and not stated_how(tokens[0]):
            if schema.is_measure(name) and not filters:
                raise Declined(f"it doesn't say what to work out for {markdown.code(name)}, such as the average")
            return Distinct(name)
        case [*columns, _] if columns and set(columns) == {K.COLUMN} and is_row_noun(tokens[-1], schema):
            names = tuple(dict.fromkeys(token.meaning for token in tokens[:-1]))
            is_one_figure = len(names) == 1 and (schema.adds_up(names[0]) or stated_how(tokens[0]))
            return None if is_one_figure and "list" not in tokens[0].lead else Rows(names)
    return None


def _aggregate(tokens: list[Token], filters: Filters, schema: Schema) -> Aggregate:
    by = next((token for token in tokens if token.kind == K.BY), None)
    key, rest = take_key(without(tokens, K.SPREAD_OUT), schema)
    if K.SPREAD_OUT in kinds_of(tokens) and not key:
        raise Unread
    as_share = bool(key) and K.SHARE in kinds_of(rest)
    rest = without(rest, K.SHARE) or [Token(K.ROWS, "")] if as_share else rest
    if key and kinds_of(rest) == [K.COLUMN] and schema.is_text(rest[0].meaning) and schema.is_measure(key.column):
        key, rest = Key(rest[0].meaning), [tokens[-1]]  # "regions by revenue"
    if by and by.text == "per" and key and schema.adds_up(key.column):
        raise Declined("it asks for a ratio")
    if key and _is_series(tokens, rest, key, schema):
        return Aggregate(Measure("mean", rest[0].meaning), Key(key.column, "day"))
    measure = parse_measure(rest, schema)
    check_counted(measure, rest, filters, schema)
    if as_share and (measure.how not in ("count", "sum") or not all(is_time(one, schema) for one in filters)):
        raise Declined("I can't tell what the percentage is out of")
    if by and key and measure.column and measure.how in ("mean", "median"):
        _check_per(by, tokens, measure.column, key, schema)
        if by.text == "per" and schema.names[key.column].is_id and schema.names_rows(key.column):
            key = None  # "the average revenue per order"
    each = [condition for condition in filters if condition.is_each]
    if key and any(one.subject != (key.column, key.period) and not is_time(one, schema) for one in each):
        raise Declined("I split by one column at most; to add the named values together, join them with “or”")
    if each and not key and not any(token.kind == K.COUNT or token.meaning == "sum" for token in tokens):
        key = Key(*each[0].subject)  # "revenue in North and South"
    return Aggregate(measure, key, as_share=as_share)


def _is_series(tokens: list[Token], measured: list[Token], key: Key, schema: Schema) -> bool:
    """Whether the column is shown over time as it stands, which needs one row for each date."""
    if not any(token.meaning == "time" for token in tokens) or kinds_of(measured) != [K.COLUMN] or not key.period:
        return False
    is_level = schema.is_measure(measured[0].meaning) and not schema.adds_up(measured[0].meaning)
    return is_level and schema.contents.distinct(key.column) == schema.table.rows


def _check_per(by: Token, tokens: list[Token], column: str, key: Key, schema: Schema) -> None:
    """Declines "average monthly revenue" and "average revenue per customer", which may mean an average of totals."""
    is_of_totals = tokens[0] is not by and (by.text == "per" or tokens[-1].meaning == column)
    is_unit = key.period or key.column in schema.years or not _is_kind(key.column, schema)
    if is_of_totals and is_unit and schema.adds_up(column) and not schema.names_rows(key.column):
        unit = markdown.escape(key.period or key.column)
        raise Declined(f"it could be one average of the totals per {unit}, or an average for each (say “by {unit}”)")


def _is_kind(column: str, schema: Schema) -> bool:
    """Whether the column sorts rows into a few kinds, as a region does. A customer is a thing that has rows."""
    is_thing = schema.names[column].is_id or bool(PEOPLE & set(schema.names[column].stems))
    return not is_thing and schema.contents.distinct(column) <= _FEW_VALUES


def _correlation(tokens: list[Token], schema: Schema) -> Correlation:
    columns = without(tokens, K.CORRELATION, K.BETWEEN, K.VERSUS, K.ROWS)
    if kinds_of(columns) != [K.COLUMN, K.COLUMN] or columns[0].meaning == columns[1].meaning:
        raise Unread
    x, y = (numeric(token.meaning, schema) for token in columns)
    return Correlation(y, x) if K.VERSUS in kinds_of(tokens) else Correlation(x, y)


def _side_by_side(tokens: list[Token], filters: Filters, schema: Schema) -> Aggregate:
    """Reads a comparison, as in "compare revenue in North and South" and "revenue against month"."""
    if tokens[-1].kind in KEYS and kinds_of(tokens[-2:-1]) == [K.VERSUS] and len(tokens) > 2:
        return _aggregate([*tokens[:-2], Token(K.BY, "by"), tokens[-1]], filters, schema)
    goal = _aggregate(without(tokens, K.VERSUS, K.BETWEEN), filters, schema)
    if goal.by and filters and tokens[-1].kind == K.VERSUS:
        raise Declined("I work out one figure at a time, split by one column at most")
    return goal if goal.by else replace(goal, by=_choice(filters))


def _which_is_more(tokens: list[Token], filters: Filters, schema: Schema) -> Goal:
    """Reads a choice between values, as in "which had more revenue, North or South?"."""
    key, more = _choice(filters), next(token for token in tokens if token.kind == K.MORE)
    if not tokens[0].lead & {"which", "who", "what"} or tokens[0].kind == K.COUNT:
        raise Unread  # "How many more" asks for a difference.
    subject = Token(K.PERIOD, "", key.period) if key.period else Token(K.COLUMN, "", key.column)
    measured = [token for token in tokens if token is not more and token.meaning != subject.meaning]
    return ranked([subject], measured, more, Rank(more.meaning == ">"), schema)


def _choice(filters: Filters) -> Key:
    lists = [one for one in filters if one.test == "in" and len(one.values) > 1 and not one.negated]
    if len(lists) != 1:
        raise Unread
    return Key(*lists[0].subject)
