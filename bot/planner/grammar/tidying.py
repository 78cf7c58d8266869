"""Evens out the ways to say one thing, so that the grammar needs only one of them."""

from dataclasses import replace
from itertools import pairwise

from bot.planner.grammar.measures import is_row_noun
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of
from bot.planner.names import CLASSES, MERITS
from bot.planner.query import Declined, Unread, quoted
from bot.planner.schema import Schema
from bot.planner.words import Phrase, is_plural

_JUDGING = ("best", "worst", "better", "worse")
_CONTAINERS = {"tables", "files", "sheets", "spreadsheets", "datasets", "databases"}


def tidy(tokens: list[Token], said: Phrase, schema: Schema) -> list[Token]:
    """Drops and joins tokens into the form that the grammar reads. `said` is the question's words, fillers included."""
    _check_fillers(tokens, said)
    _check_merit(tokens, schema)
    is_counting = K.COUNT in kinds_of(tokens[:1])
    is_ranking = bool({K.EXTREME, K.END} & set(kinds_of(tokens)))
    tidied: list[Token] = []
    for token in _said_once(tokens):
        last = tidied[-1] if tidied else None
        if is_counting and token.meaning == "sum" and token.kind == K.HOW:
            continue  # "how many in total"
        if last and (joined := _joined(last, token, schema, is_figure=len(tidied) == 1 and not is_ranking)):
            tidied[-1] = replace(joined, lead=last.lead)
        else:
            tidied.append(token)
    return _with_subject(_as_listed(tidied, said, schema), said, schema)


def _said_once(tokens: list[Token]) -> list[Token]:
    """Drops what the rest implies: "the [3] dates of the 3 highest prices", "unique [non-null] comments"."""
    kinds = kinds_of(tokens)
    for at in range(len(tokens)):
        if kinds[at : at + 4] == [K.DISTINCT, K.NOT, K.MISSING, K.COLUMN]:
            return tokens[: at + 1] + tokens[at + 3 :]
    if kinds[:2] != [K.NUMBER, K.COLUMN] or not {K.EXTREME, K.END} & set(kinds):
        return tokens
    is_twice = any(one.kind == K.NUMBER and (one.number, one.meaning) == (tokens[0].number, "") for one in tokens[2:4])
    return [replace(tokens[1], lead=tokens[0].lead), *tokens[2:]] if is_twice and "of" in tokens[2].lead else tokens


def _as_listed(tokens: list[Token], said: Phrase, schema: Schema) -> list[Token]:
    """Has "the first name listed" and "the last book in the table" go by the rows' order, if there are no dates."""
    is_of_rows = said[-1:] in (("listed",), ("dataset",), ("table",)) and not (schema.dates or schema.years)
    if not is_of_rows or kinds_of(tokens[-2:-1]) != [K.END] or is_plural((noun := tokens[-1]).text) or noun.lead:
        return tokens
    row = Token(K.ROWS, "", "generic")
    if len(tokens) == 2 and noun.kind == K.COLUMN and not schema.columns[noun.meaning].missing:
        return [*tokens, row]
    return [*tokens[:-1], row] if is_row_noun(noun, schema) else tokens


def _joined(one: Token, other: Token, schema: Schema, *, is_figure: bool) -> Token | None:
    """The one token that these two amount to. `is_figure`: the first opens the figure asked for."""
    match one.kind, other.kind:
        case K.MORE, K.THAN:
            return replace(one, kind=K.COMPARE)
        case (K.DISTINCT, K.DISTINCT) | (K.ROWS, K.ROWS) | (K.COLUMN, K.FIELDS) if other.lead <= {"and", "or"}:
            return one
        case K.PERIOD, K.COLUMN if "of" in other.lead and schema.is_date(other.meaning):
            return replace(one, column=other.meaning)
        case K.COLUMN, K.PERIOD if not other.lead and schema.is_date(one.meaning):
            return replace(other, column=one.meaning)
        case K.END, K.ROWS | K.COLUMN if "when" in one.lead and len(schema.dates) == 1 and is_row_noun(other, schema):
            return Token(K.EXTREME, "", "min" if one.meaning == "first" else "max")  # "when was the first order"
        case K.FIELDS, K.COLUMN if not other.lead:
            return other
        case K.COLUMN, K.COLUMN if one.meaning == other.meaning and not other.lead & {"with", "where"}:
            return one
        case K.COLUMN | K.ROWS, K.COLUMN if not other.lead and _is_compound(one, other, schema):
            return other
        case K.COUNT, K.COLUMN if not is_figure and one.text.startswith("number") and schema.is_measure(other.meaning):
            return other  # "the average number of children"
    return None


def _is_compound(one: Token, other: Token, schema: Schema) -> bool:
    """Whether two nouns name one column: "product category" is the category, and "order date" the date."""
    if schema.is_measure(other.meaning) or (is_plural(one.text) and one.meaning != "amount"):
        return False
    is_class = set(schema.names[other.meaning].core) <= CLASSES
    return one.kind == K.ROWS or schema.names[one.meaning].is_id or (is_class and schema.is_text(one.meaning))


def _with_subject(tokens: list[Token], said: Phrase, schema: Schema) -> list[Token]:
    """Adds the column that "who" or "when" asks for. Declines "where" and a bare "which", whose column is unknown."""
    if not tokens or tokens[0].lead & {"of", "for"}:
        return tokens
    lead, first = tokens[0].lead, tokens[0]
    if first.kind == K.COLUMN and not schema.is_measure(first.meaning):
        return tokens
    is_bare_which = "which" in lead and first.kind == K.EXTREME and len(tokens) == 2 and lead & {"has", "had"}
    if "who" in lead:
        columns = [one.column for one in schema.names.values() if one.is_person and schema.is_text(one.column)]
    elif "when" in lead:
        columns = schema.dates
    elif "where" in lead or is_bare_which:
        columns = []
    else:
        return tokens
    if K.MORE in kinds_of(tokens):
        return tokens
    if len(columns) != 1:
        raise Declined("it doesn't name the column to answer from")
    return [Token(K.COLUMN, said[0], columns[0]), *tokens]


def _check_merit(tokens: list[Token], schema: Schema) -> None:
    """Declines "best" unless it means the highest, as for a rating. The best price or month could be anything."""
    judging = [token.text for token in tokens if token.text in _JUDGING and token.kind in (K.EXTREME, K.MORE)]
    sizes = [schema.names[one.meaning] for one in tokens if one.kind == K.COLUMN and schema.is_number(one.meaning)]
    if judging and not (sizes and all(name.core[-1:] and name.core[-1] in MERITS for name in sizes)):
        raise Declined(f"I can't tell what counts as {quoted(judging[0])}; say “highest” or “lowest”, and of what")


def _check_fillers(tokens: list[Token], said: Phrase) -> None:
    """Raises Unread where a filler has a meaning after all: "the stock value" is not the stock."""
    spelled = {word for token in tokens for word in token.text.split()}
    asks_for_sum = not any(
        t.kind in (K.EXTREME, K.COMMON, K.COMPARE, K.NUMBER, K.HOW) and t.meaning != "sum" for t in tokens
    )
    counts_nothing = ("values" in said and kinds_of(tokens) == [K.COUNT]) or any(
        token.kind == K.COUNT and following.lead & {"value", "values"} and following.kind != K.MISSING
        for token, following in pairwise(tokens)
    )
    if "single" in set(said) - spelled and {K.EXTREME, K.HOW} & set(kinds_of(tokens)) != {K.EXTREME}:
        raise Unread  # "In a single order" is idle only beside the highest or lowest row.
    if (set(said) - spelled) & _CONTAINERS or ("value" in set(said) - spelled and asks_for_sum) or counts_nothing:
        raise Unread
