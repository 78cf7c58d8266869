"""Evens out the ways to say one thing, so that the grammar needs only one of them."""

from dataclasses import replace
from itertools import pairwise

from bot.agent.planner.lexing.tokens import Kind as K
from bot.agent.planner.lexing.tokens import Token, kinds_of
from bot.agent.planner.names import CLASSES, LABELS, PEOPLE
from bot.agent.planner.query import Declined, Unread
from bot.agent.planner.schema import Schema
from bot.agent.planner.words import Phrase, is_plural

_CONTAINERS = {"tables", "files", "sheets", "spreadsheets", "datasets", "databases"}


def tidy(tokens: list[Token], said: Phrase, schema: Schema) -> list[Token]:
    """`said` is the question's words, fillers included."""
    _check_fillers(tokens, said)
    is_counting = K.COUNT in kinds_of(tokens[:1])
    is_ranking = bool({K.EXTREME, K.END} & set(kinds_of(tokens)))
    tidied: list[Token] = []
    for token in tokens:
        last = tidied[-1] if tidied else None
        if is_counting and token.meaning == "sum" and token.kind == K.HOW:
            continue  # "how many in total"
        if last and (joined := _joined(last, token, schema, is_figure=len(tidied) == 1 and not is_ranking)):
            tidied[-1] = replace(joined, lead=last.lead)
        else:
            tidied.append(token)
    return _with_subject(tidied, said, schema)


def _joined(one: Token, other: Token, schema: Schema, *, is_figure: bool) -> Token | None:
    """The one token that these two amount to. `is_figure`: the first opens the figure asked for."""
    match one.kind, other.kind:
        case K.MORE, K.THAN:
            return replace(one, kind=K.COMPARE)
        case (K.DISTINCT, K.DISTINCT) | (K.ROWS, K.ROWS) | (K.COLUMN, K.FIELDS) if not other.lead - {"and", "or"}:
            return one
        case K.PERIOD, K.COLUMN if "of" in other.lead and schema.is_date(other.meaning):
            return replace(one, column=other.meaning)
        case K.COLUMN, K.PERIOD if not other.lead and schema.is_date(one.meaning):
            return replace(other, column=one.meaning)
        case K.FIELDS, K.COLUMN if not other.lead:
            return other
        case K.COLUMN, K.COLUMN if one.meaning == other.meaning:
            return one
        case K.COLUMN | K.ROWS, K.COLUMN if not other.lead and _is_compound(one, other, schema):
            return other
        case K.COUNT, K.COLUMN if not is_figure and one.text == "number of" and schema.is_measure(other.meaning):
            return other  # "the average number of children"
    return None


def _is_compound(one: Token, other: Token, schema: Schema) -> bool:
    """ "Product category" is the category, and "order date" the date."""
    if schema.is_measure(other.meaning) or (is_plural(one.text) and one.meaning != "amount"):
        return False
    is_class = set(schema.names[other.meaning].core) <= CLASSES
    return one.kind == K.ROWS or schema.names[one.meaning].is_id or (is_class and schema.is_text(one.meaning))


def _with_subject(tokens: list[Token], said: Phrase, schema: Schema) -> list[Token]:
    """ "Who" and "when" ask for a column without naming it, and "where" and a bare "which" for one that is unknown."""
    if not tokens or tokens[0].lead & {"of", "for"}:
        return tokens
    lead, first = tokens[0].lead, tokens[0]
    if first.kind == K.COLUMN and not schema.is_measure(first.meaning):
        return tokens
    if "who" in lead:
        columns = [
            column for column, name in schema.names.items() if _names_people(name.core) and schema.is_text(column)
        ]
    elif "when" in lead:
        columns = schema.dates
    elif "where" in lead or (
        "which" in lead and first.kind == K.EXTREME and len(tokens) == 2 and lead & {"has", "had"}
    ):
        columns = []
    else:
        return tokens
    if K.MORE in kinds_of(tokens):
        return tokens
    if len(columns) != 1:
        raise Declined("it doesn't name the column to answer from")
    return [Token(K.COLUMN, said[0], columns[0]), *tokens]


def _names_people(name: Phrase) -> bool:
    return bool(name) and set(name) <= PEOPLE | (LABELS - {"title"}) | {"full"}


def _check_fillers(tokens: list[Token], said: Phrase) -> None:
    """Some small words are not small everywhere: "the stock value" is not the stock."""
    spelled = {word for token in tokens for word in token.text.split()}
    asks_for_sum = not any(
        t.kind in (K.EXTREME, K.COMMON, K.COMPARE, K.NUMBER, K.HOW) and t.meaning != "sum" for t in tokens
    )
    counts_nothing = ("values" in said and kinds_of(tokens) == [K.COUNT]) or any(
        token.kind == K.COUNT and following.lead & {"value", "values"} and following.kind != K.MISSING
        for token, following in pairwise(tokens)
    )
    if (set(said) - spelled) & _CONTAINERS or ("value" in set(said) - spelled and asks_for_sum) or counts_nothing:
        raise Unread
