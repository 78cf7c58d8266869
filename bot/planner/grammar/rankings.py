"""The grammar of "which X has the highest Y", "top 3 X by Y", "the cheapest X" and "the most common X"."""

from dataclasses import replace

from bot.planner.grammar.measures import KEYS, is_row_noun, key_of, names_things, numeric, ordered, parse_measure
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of, without
from bot.planner.lexing.vocabulary import HAVE
from bot.planner.query import Aggregate, Contest, Declined, How, Key, Measure, Rank, Rows, Unread, either
from bot.planner.schema import Schema
from bot.planner.words import is_plural

Ranking = Aggregate | Contest | Rows

_MARKS = (K.EXTREME, K.COMMON, K.END)
_UNNUMBERED_TOP = 10
_PAIRING = {"associated", "corresponding"}
_OF_AMOUNT = ("most", "least", "fewest", "more", "less", "fewer")


def parse_ranking(tokens: list[Token], schema: Schema) -> Ranking | None:
    """The ranking that the tokens ask for, or None: "the highest price" asks for none."""
    marks = [token for token in tokens if token.kind in _MARKS]
    if len(marks) == 2 and marks[0].text == "top":  # "top 3 most common"
        tokens, marks = [token for token in tokens if token is not marks[0]], marks[1:]
    if len(marks) != 1:
        return None
    mark, place = marks[0], tokens.index(marks[0])
    count, rank = take_count(tokens), take_rank(tokens, mark)
    before, after = without(tokens[:place], K.NUMBER), without(tokens[place + 1 :], K.NUMBER)
    if mark.kind == K.COMMON:
        return _most_common([*before, *after], rank, schema)
    if mark.kind == K.END:
        return _at_end([*before, *after], rank, schema, is_counted=bool(count))
    if K.BY in kinds_of(tokens):
        return _ranked_by(before, after, mark, rank, schema, is_counted=bool(count))
    lead = tokens[len(before)].lead
    if before and after and ((lead & {"of", "for"} and not lead & HAVE) or (count and lead & _PAIRING)):
        # "The date of the highest price" looks up a row.
        return ranked([*before, Token(K.ROWS, "")], without(after, K.ROWS), mark, rank, schema)
    if before and after:
        return ranked(before, after, mark, rank, schema)
    if len(before) > 1:  # "in which region is revenue highest"
        return ranked(before[:1], before[1:], mark, rank, schema)
    if len(after) > 1 and after[-2].kind == K.COLUMN and not after[-1].lead and _is_subject(after[-1], schema):
        return ranked(after[-1:], after[:-1], mark, rank, schema)  # "the lowest price product"
    rest = [*before, *after]
    is_unmeasured = len(rest) == 1 and rest[0].kind == K.COLUMN and schema.is_text(rest[0].meaning)
    return _top_values(rest, rank, schema) if count or is_unmeasured else None


def take_count(tokens: list[Token]) -> int | None:
    """How many to list. The number in "the highest price for 101" is something else."""
    kinds = kinds_of(tokens)
    if K.NUMBER not in kinds:
        return None
    place = kinds.index(K.NUMBER)
    count, lead = tokens[place].number, tokens[place].lead
    follows_mark = place > 0 and kinds[place - 1] in _MARKS and not lead
    leads_phrase = place < len(tokens) - 1 and ("the" in lead or not lead & {"in", "on", "at", "for", "from", "with"})
    if kinds.count(K.NUMBER) > 1 or count < 1 or count != int(count) or not (follows_mark or leads_phrase):
        raise Unread
    return int(count)


def take_rank(tokens: list[Token], mark: Token) -> Rank:
    highest, count = mark.meaning in ("max", "first"), take_count(tokens) or 1
    if not any(token.meaning == "nth" for token in tokens):
        return Rank(highest, count)
    if mark.kind == K.END or mark.lead or tokens[0] is mark or tokens[tokens.index(mark) - 1].meaning != "nth":
        raise Unread
    return Rank(highest, place=count)


def ranked(subject: list[Token], measured: list[Token], mark: Token, rank: Rank, schema: Schema) -> Ranking:
    """`subject` is what is ranked, and `measured` what it is ranked by."""
    if len(measured) > 1 and is_row_noun(measured[-1], schema) and measured[-2].kind == K.COLUMN:
        *measured, noun = measured
        if kinds_of(measured) == [K.COLUMN] and not is_row_noun(subject[-1], schema):
            subject = [*subject, noun]  # "The region of the youngest person" looks up a row.
    column = measured[0] if kinds_of(measured) == [K.COLUMN] else None
    if column and (mark.text not in _OF_AMOUNT or not names_things(column, schema)):
        if schema.names[column.meaning].is_position and mark.text in ("top", "bottom"):
            order, rank = numeric(column.meaning, schema), replace(rank, highest=not rank.highest)
        else:
            order = ordered(column.meaning, schema)
        if mark.text in _OF_AMOUNT and is_plural(column.text) and not schema.adds_up(order):
            raise Declined(f"it could count rows or go by the numbers in {either([order])}")
        if is_row_noun(subject[-1], schema) and set(kinds_of(subject[:-1])) <= {K.COLUMN}:
            shown = [token.meaning for token in subject[:-1] or subject if token.kind == K.COLUMN]
            return Rows(tuple(dict.fromkeys([*shown, order])) if shown else (), rank, order)
        return ranked_by_column(_key(subject, schema), order, rank, schema, is_amount=mark.text in _OF_AMOUNT)
    if not measured:
        raise Declined("it doesn't say what to rank by")
    return Aggregate(parse_measure(measured, schema), _key(subject, schema), rank)


def ranked_by_column(key: Key, column: str, rank: Rank, schema: Schema, *, is_amount: bool = False) -> Ranking:
    end: How = "max" if rank.highest else "min"
    if schema.is_date(column):
        return Aggregate(Measure(end, column), key, rank)
    name = schema.names[column]
    is_level = name.is_level or name.is_amount  # An amount that does not add up is a stock.
    if schema.adds_up(column) or (is_amount and not is_level):
        return Aggregate(Measure("sum", column), key, rank)
    return Contest(column, (end, "mean") if is_level else (end, "mean", "sum"), key, rank)


def _ranked_by(
    before: list[Token], after: list[Token], mark: Token, rank: Rank, schema: Schema, *, is_counted: bool
) -> Ranking | None:
    rest = [*before, *after]
    by, is_top = kinds_of(rest).index(K.BY), mark.text in ("top", "bottom")
    if not before and kinds_of(rest[:2]) in ([K.BY, K.PERIOD], [K.BY, K.COLUMN]):  # "the highest monthly revenue"
        return ranked(rest[1:2], rest[2:], mark, rank, schema)
    is_plain = by > 0 and rest[by].text not in ("per", "each", "for every") and _is_subject(rest[by - 1], schema)
    if not is_plain or (by < len(before) and not is_counted) or kinds_of(rest[:by])[0] == K.COUNT:
        return None
    if is_top and not is_counted and is_plural(rest[by - 1].text):
        rank = Rank(rank.highest, _UNNUMBERED_TOP)
    counting = Token(K.EXTREME, "most") if rest[-1].kind == K.COLUMN and schema.names_rows(rest[-1].meaning) else mark
    return ranked(rest[:by], rest[by + 1 :], counting, rank, schema)


def _most_common(tokens: list[Token], rank: Rank, schema: Schema) -> Aggregate:
    subject = [token for token in tokens if not is_row_noun(token, schema)] or tokens
    return Aggregate(Measure("count"), _key(subject, schema), rank)


def _at_end(tokens: list[Token], rank: Rank, schema: Schema, *, is_counted: bool) -> Rows:
    """Reads "the last 5 rows". Where there are dates it declines "the last 5 orders", which may be others."""
    if not tokens or not is_row_noun(tokens[-1], schema) or not set(kinds_of(tokens[:-1])) <= {K.COLUMN}:
        raise Unread
    if tokens[-1].meaning != "generic" and (schema.dates or schema.years or not is_counted):
        raise Declined("it could mean the order of the rows or the order in time")
    if not is_counted and is_plural(tokens[-1].text):
        rank = Rank(rank.highest, 5)
    return Rows(tuple(dict.fromkeys(token.meaning for token in tokens[:-1])), rank)


def _top_values(tokens: list[Token], rank: Rank, schema: Schema) -> Rows:
    columns = [token for token in tokens if not is_row_noun(token, schema)]
    if kinds_of(columns) != [K.COLUMN] or _is_subject(columns[0], schema):
        raise Declined("it doesn't say what to rank by")
    return Rows((ordered(columns[0].meaning, schema),), rank, columns[0].meaning)


def _is_subject(token: Token, schema: Schema) -> bool:
    return token.kind in (K.ROWS, K.PERIOD) or (token.kind == K.COLUMN and not schema.is_measure(token.meaning))


def _key(subject: list[Token], schema: Schema) -> Key:
    if len(subject) != 1 or subject[0].kind not in KEYS:
        raise Unread
    return key_of(subject[0], schema)
