"""Explains every word of a question as a column, a value, a number or a known word, or declines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from bot import markdown
from bot.agent.planner.query import Declined
from bot.agent.planner.schema import Schema
from bot.agent.planner.vocabulary import GROUPINGS, NUMBERS, PHRASES, Kind
from bot.agent.planner.words import name_words, number, stems, words

_LONGEST_PHRASE = 40
_KNOWN = {stems(words(phrase)): meaning for phrase, meaning in PHRASES.items()}


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    meaning: str = ""
    """A column's name, or a known word's meaning."""
    number: float = 0
    spellings: Mapping[str, list[str]] = field(default_factory=dict)
    """For a value: the columns that hold it, each with its spellings there."""


def lex(question: str, schema: Schema) -> list[Token]:
    """Fillers are dropped. At each place the longest phrase that means something wins."""
    rest = words(question)
    columns = {column.name: stems(name_words(column.name)) for column in schema.table.columns}
    tokens: list[Token] = []
    unknown = []
    while rest:
        for length in range(min(len(rest), _LONGEST_PHRASE), 0, -1):
            if found := next(_readings(rest[:length], columns, schema, tokens), None):
                tokens += found
                break
        else:
            unknown.append(rest[0])
        rest = rest[length:]
    if unknown:
        listed = ", ".join(f"“{markdown.escape(word)}”" for word in list(dict.fromkeys(unknown))[:6])
        raise Declined(f"I don't know what to make of {listed}")
    return [token for token in tokens if token.kind != Kind.FILLER]


def _readings(
    phrase: tuple[str, ...], columns: dict[str, tuple[str, ...]], schema: Schema, before: list[Token]
) -> Iterator[list[Token]]:
    """What the phrase may mean, the likeliest first."""
    text, stem = " ".join(phrase), stems(phrase)
    holders = schema.values.get(phrase, {})
    last = next((token for token in reversed(before) if token.kind not in (Kind.FILLER, Kind.NOT)), None)
    is_filler = all(_KNOWN.get((word,), (None,))[0] == Kind.FILLER for word in stem)
    value = NUMBERS.get(text, number(text))
    # Right after its column's name, even "no" or "total" is a value.
    if last and last.kind == Kind.COLUMN and last.meaning in holders and not is_filler:
        yield [Token(Kind.VALUE, text, spellings=holders)]
    exact = [name for name, name_stem in columns.items() if "".join(name_stem) == "".join(stem)]
    if exact and value is None and (not is_filler or text in ("value", "values")):
        yield [_column(text, exact)]
    if stem in _KNOWN and not (holders and _KNOWN[stem][0] == Kind.MONTH):
        yield [Token(_KNOWN[stem][0], text, _KNOWN[stem][1])]
    if text in GROUPINGS:
        yield [Token(Kind.BY, text), Token(Kind.PERIOD, text, GROUPINGS[text])]
    if value is not None:
        yield [Token(Kind.NUMBER, text, number=value)]
    if holders and not is_filler:
        yield [Token(Kind.VALUE, text, spellings=holders)]
    if any((word,) in _KNOWN for word in (stem[0], stem[-1])):
        return
    partly = [name for name, name_stem in columns.items() if _contains(name_stem, stem)]
    if _contains(stems(name_words(schema.table.name)), stem) and len(partly) != 1:
        yield [Token(Kind.ROWS, text)]
    if partly:
        yield [_column(text, partly)]


def _column(text: str, names: list[str]) -> Token:
    if len(names) > 1:
        raise Declined(f"“{markdown.escape(text)}” could be {' or '.join(map(markdown.code, names[:4]))}")
    return Token(Kind.COLUMN, text, names[0])


def _contains(whole: tuple[str, ...], part: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))
