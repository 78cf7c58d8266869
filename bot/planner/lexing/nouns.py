"""Finds what a phrase names in the table: a column, a value, or the rows themselves."""

import re

from bot.planner.lexing.tokens import Kind, Token
from bot.planner.names import AMOUNTS, CLASSES, IDS, LABELS, ROLES, SCALE_WORDS, SYNONYMS, Name, loosely_named
from bot.planner.query import Declined, either, quoted
from bot.planner.schema import Schema
from bot.planner.words import Phrase, fold, is_plural, name_words, stems, words


def exact_columns(phrase: Phrase, schema: Schema) -> list[list[Token]]:
    names = schema.spelling(phrase)
    return _column(phrase, [name for name in names if name.words == phrase] or names)


def loose_nouns(phrase: Phrase, schema: Schema) -> list[list[Token]]:
    """The rows, columns or values that a phrase may mean, where it spells no column's name in full."""
    text, said = " ".join(phrase), stems(phrase)
    names = _one_entity(loosely_named(phrase, list(schema.names.values())), schema)
    if said in _row_nouns(schema) and not (len(names) == 1 and _is_meant(names[0], schema)):
        # "Sales by region" hardly asks for a count of rows.
        return [[Token(Kind.ROWS, text, "amount" if said[-1] in AMOUNTS else "")]]
    return _column(phrase, names or _padded(phrase, schema)) or _shortened_value(phrase, schema)


def value_token(phrase: Phrase, question: str, schema: Schema, *, is_meant: bool) -> Token | None:
    """The value that the phrase spells. Unless it is marked as a name (`is_meant`), "good" is no review's title."""
    contents, said = schema.contents, stems(phrase)
    is_plain = len(phrase) < 3 and not is_meant
    titles = {} if is_plain else contents.titles.get(said, {})
    holders = {column: texts for column, texts in titles.items() if len(texts) == 1} | contents.values.get(said, {})
    spellings = {
        column: _as_typed(texts, question)
        for column, texts in holders.items()
        if not (is_plain and schema.is_prose(column))
    }
    return Token(Kind.VALUE, " ".join(phrase), spellings=spellings) if spellings else None


def flag_tokens(column: Token, schema: Schema) -> list[Token]:
    """Tokens for the rows that say yes in a yes-or-no column, which its name also means: "smokers" for `smoker`."""
    if column.kind != Kind.COLUMN or not (yes := schema.flag(column.meaning).get(True)):
        return []
    return [Token(Kind.VALUE, column.text, "flag", spellings={column.meaning: yes}), Token(Kind.ROWS, column.text)]


def _column(phrase: Phrase, names: list[Name]) -> list[list[Token]]:
    text = " ".join(phrase)
    if len(names) > 1:
        raise Declined(f"{quoted(text)} could be {either(name.column for name in names)}")
    return [[Token(Kind.COLUMN, text, name.column)] for name in names]


def _padded(phrase: Phrase, schema: Schema) -> list[Name]:
    """A column's name, with a word that adds nothing to it."""
    *_, last = said = stems(phrase)
    if said[:2] == ("amount", "of") and not schema.has_word({"amount"}):
        return [name for name in schema.spelling(phrase[2:]) if schema.is_measure(name.column)]
    if phrase[:1] == schema.topic and phrase[1:]:
        return schema.spelling(phrase[1:])  # "the crime rate", in a table called `crime`
    names = schema.spelling(phrase[:-1]) if said[1:] and not schema.spelling(phrase[-1:]) else []
    if last in SCALE_WORDS:
        return [name for name in names if schema.is_measure(name.column)]  # "BMI scores"
    if last == "name":  # "product names", unless others are kept elsewhere
        texts = [name for name in names if schema.is_text(name.column)]
        return [] if schema.has_word(LABELS) else texts
    return names if last in CLASSES and not schema.has_word({last}) else []  # "the weather types"


def _shortened_value(phrase: Phrase, schema: Schema) -> list[list[Token]]:
    """Reads the start of one value, then its column: "the research department", "the 2019 season"."""
    start, names = stems(phrase[:1]), schema.spelling(phrase[1:])
    is_taken = start in schema.contents.values or schema.has_word(set(start)) or start in _row_nouns(schema)
    if len(names) != 1 or is_taken or len(phrase[0]) < 4 or schema.names_rows(column := names[0].column):
        return []
    fitting = tuple(text for text in schema.contents.texts.get(column, []) if start[0] in stems(words(text)))
    is_one = len(fitting) == 1 and stems(words(fitting[0]))[:1] == start
    return [[Token(Kind.VALUE, " ".join(phrase), spellings={column: fitting})]] if is_one else []


def _one_entity(names: list[Name], schema: Schema) -> list[Name]:
    """Keeps one of the names where they are one thing, as `customer id` and `customer name` are if equally many."""
    labels = [name for name in names if name.core[-1] in LABELS]
    if len(names) == 2 and len(labels) == 1 and any(name.is_id for name in names):
        return labels if len({schema.contents.distinct(name.column) for name in names}) == 1 else names
    identities = [name for name in names if name.is_id]
    return identities if len(identities) == 1 and schema.names_rows(identities[0].column) else names


def _is_meant(name: Name, schema: Schema) -> bool:
    """Whether the rows' noun means this column, as "orders" does `order id`. A title may repeat by chance."""
    return name.core[-1] in IDS or schema.is_number(name.column) or schema.names_rows(name.column)


def _row_nouns(schema: Schema) -> set[Phrase]:
    """The nouns that mean a row, such as the table's name if that is a plural, as in `open_tickets_v1`."""
    nouns = {*stems(tuple(filter(is_plural, name_words(schema.table.name)))[-1:])}
    if schema.has_word({"sex", "age", "salary"}) and not schema.quantities:
        nouns |= {"person", "individual"} | ({"employee"} if schema.has_word({"salary", "staff"}) else set())
    if not (schema.quantities or schema.dates or schema.years):
        roles = {role for role, signs in ROLES.items() if schema.has_word(signs)}
        nouns |= roles | ({"participant", "respondent"} if "person" in nouns else set())
    return {(noun,) for noun in nouns.union(*(same for same in SYNONYMS if same & nouns))}


def _as_typed(texts: list[str], question: str) -> tuple[str, ...]:
    """The spellings that the question means. A, A+ and A- differ, but case, spacing and accents do not count."""
    if len({fold(text) for text in texts}) == 1:
        return tuple(texts)
    typed = [fold(text) for text in texts if re.search(rf"(?<!\w){re.escape(fold(text))}(?!\w)", fold(question))]
    if not typed:
        raise Declined(f"it could mean {either(texts)}")
    return tuple(text for text in texts if fold(text) == max(typed, key=len))
