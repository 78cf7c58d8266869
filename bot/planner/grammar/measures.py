"""The grammar of one figure, such as "the mean price" or "how many regions", and of what it is grouped by."""

from typing import cast

from bot.planner.lexing.dates import period_key
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of
from bot.planner.lexing.vocabulary import PHRASES
from bot.planner.names import CLASSES, LABELS, REMARKS
from bot.planner.query import Declined, How, Key, Measure, Unread, either, quoted
from bot.planner.schema import Schema
from bot.planner.words import is_plural, stems
from bot.tables.doubts import is_mostly_numbers
from bot.text import markdown

KEYS = (K.COLUMN, K.PERIOD)


def parse_measure(tokens: list[Token], schema: Schema) -> Measure:
    tokens = _without_row_nouns(tokens, schema)
    column = next((token for token in tokens if token.kind == K.COLUMN), None)
    name = column.meaning if column else ""
    how = cast(How, next((token.meaning for token in tokens if token.kind in (K.HOW, K.EXTREME)), ""))
    match kinds_of(tokens):
        case [K.COUNT] | [K.COUNT, K.ROWS] | [K.ROWS, K.COUNT]:
            return Measure("count")
        case [K.ROWS] | [K.HOW, K.ROWS] | [K.EXTREME, K.ROWS] if tokens[-1].meaning == "amount":
            raise Declined(f"I can't tell which column you mean by {quoted(tokens[-1].text)}{_to_try(schema)}")
        case [K.ROWS] | [K.HOW, K.ROWS] if how in ("", "sum"):
            return Measure("count")
        case [K.COUNT, K.DISTINCT, K.COLUMN] | [K.DISTINCT, K.COLUMN] | [K.COUNT, K.COLUMN, K.DISTINCT]:
            return Measure("nunique", name)
        case [K.COUNT, K.COLUMN] if column and column.lead <= {"of", "the", "all"}:
            return _how_many(column, schema)
        case [K.COLUMN, K.COUNT] if schema.names_rows(name):
            return Measure("count")
        case [K.COLUMN] | [K.HOW, K.COLUMN] if column and how in ("", "sum") and names_things(column, schema):
            return _how_many(column, schema)
        case [K.EXTREME, K.COLUMN] | [K.COLUMN, K.EXTREME]:
            return Measure(how, ordered(name, schema))
        case [K.HOW, K.COLUMN] | [K.COLUMN, K.HOW]:
            return Measure(how, name if _suits(how, name, schema) else numeric(name, schema))
        case [K.COLUMN] if column:
            return Measure(_usual_how(column, schema), name)
    if any("and" in token.lead for token in tokens[1:]):
        raise Declined("I work out one figure at a time, split by one column at most")
    raise Unread


def take_key(tokens: list[Token], schema: Schema) -> tuple[Key | None, list[Token]]:
    for place, token in enumerate(tokens[:-1]):
        if token.kind == K.BY and tokens[place + 1].kind in KEYS:
            return key_of(tokens[place + 1], schema), tokens[:place] + tokens[place + 2 :]
    return None, tokens


def key_of(token: Token, schema: Schema) -> Key:
    if token.kind == K.PERIOD:
        return period_key(token, schema)
    return Key(token.meaning, "day" if schema.is_date(token.meaning) else None)


def is_row_noun(token: Token, schema: Schema) -> bool:
    return token.kind == K.ROWS or (token.kind == K.COLUMN and schema.names_rows(token.meaning))


def names_things(column: Token, schema: Schema) -> bool:
    """Whether it is a plural such as "customers" or "orders", whose values can be counted but not added."""
    is_label = (schema.is_text(name := column.meaning) or schema.names[name].is_id) and not schema.flag(name)
    return is_label and is_plural(column.text.split()[-1]) and not is_mostly_numbers(schema.table, name)


def stated_how(column: Token) -> How | None:
    """The statistic in the column's own name: "the max speed" both names `max speed` and says what to take of it."""
    kind, meaning = PHRASES.get(column.text.split()[0], (None, ""))
    return cast(How, meaning) if kind in (K.HOW, K.EXTREME) and meaning != "sum" else None


def numeric(column: str, schema: Schema) -> str:
    if not (schema.is_number(column) or is_mostly_numbers(schema.table, column)):
        raise Declined(f"I found no column of numbers for that{_to_try(schema)}")
    return column


def _to_try(schema: Schema) -> str:
    return f"; try {either(amounts)}" if (amounts := [*filter(schema.adds_up, schema.columns)]) else ""


def ordered(column: str, schema: Schema) -> str:
    if schema.names[column].is_position and schema.is_number(column):
        raise Declined(f"the top of {markdown.code(column)} could be its lowest number or its highest")
    return column if schema.is_date(column) else numeric(column, schema)


def _suits(how: How, column: str, schema: Schema) -> bool:
    return how == "range" if schema.is_date(column) else how == "mean" and schema.columns[column].type == "boolean"


def _usual_how(column: Token, schema: Schema) -> How:
    name = numeric(column.meaning, schema)
    if how := stated_how(column):
        return how
    if schema.adds_up(name):
        return "sum"
    if schema.names[name].is_level and schema.is_measure(name):
        return "mean"
    raise Declined(f"it doesn't say what to work out for {markdown.code(name)}, such as the total or the average")


def _how_many(token: Token, schema: Schema) -> Measure:
    column, name = token.meaning, schema.names[token.meaning]
    if schema.adds_up(column) and name.is_money and column not in schema.quantities:
        raise Declined(f"it could count rows or add up {markdown.code(column)}")
    if schema.adds_up(column):
        return Measure("sum", column)
    if schema.names_rows(column):
        return Measure("count")
    if schema.is_number(column) and name.is_amount:
        raise Declined(f"{markdown.code(column)} seems to carry over from row to row; ask for its highest or its total")
    filled = schema.table.rows - schema.columns[column].missing
    unsaid = set(name.core[-1:]) - set(stems(tuple(token.text.split())))
    # "Payments" are not the values of `payment type`, and two products may share a `product name`.
    is_of_rows = unsaid & CLASSES or (unsaid & LABELS and filled > schema.contents.distinct(column) > filled / 2 + 1)
    is_remark = filled < schema.table.rows / 2 or REMARKS & set(name.stems)
    if schema.is_measure(column) or schema.flag(column) or is_remark or is_of_rows:
        raise Declined(f"it could count the rows that have a {markdown.code(column)}, or its different values")
    return Measure("nunique", column)


def _without_row_nouns(tokens: list[Token], schema: Schema) -> list[Token]:
    """Drops the nouns that only mean the rows, as in "the mean price of all orders" and "the mean order price"."""
    nouns = [token for token in tokens if token.kind in (K.COLUMN, K.ROWS)]
    if tokens and tokens[0].kind == K.COUNT:
        idle = [token for token in nouns[1:] if is_row_noun(token, schema)]
    else:
        hows = {token.meaning for token in tokens if token.kind in (K.HOW, K.EXTREME)}
        idle = [token for token in nouns if is_row_noun(token, schema) or _covers_rows(token, schema, hows)]
        idle = idle if len(idle) < len(nouns) else []
    return [token for token in tokens if not any(token is other for other in idle)]


def _covers_rows(column: Token, schema: Schema, hows: set[str]) -> bool:
    """Whether the column stands for all rows. It does in a total over orders of several rows, but not in a mean."""
    is_all = "all" in column.lead and not schema.is_measure(column.meaning) and not hows & {"min", "max"}
    return is_all or (hows <= {"sum"} and schema.names[column.meaning].is_id and names_things(column, schema))
