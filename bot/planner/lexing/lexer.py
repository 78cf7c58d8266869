"""Explains every word of a question as a column, a value, a number or a known word, or declines."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice, product

from bot.planner.lexing.dates import date_token
from bot.planner.lexing.nouns import exact_columns, flag_tokens, loose_nouns, value_token
from bot.planner.lexing.tokens import Kind, Token
from bot.planner.lexing.vocabulary import NUMBERS, ORDINALS, PARAPHRASES, PHRASES, SCALES, SIGNS, VERBS
from bot.planner.query import Declined, quoted
from bot.planner.schema import Schema
from bot.planner.words import QUOTED, Phrase, Word, is_plural, marked_words, number, stems

_LONGEST_PHRASE, _LONGEST_QUESTION, _MOST_READINGS = 40, 80, 32
_KNOWN = {stems(tuple(phrase.lower().split())): meaning for phrase, meaning in PHRASES.items()}
_WITHIN = ("in the", "in this", "in our")
_MENTION = re.compile(
    rf"\b(?:mention|contain)(?:s|ing)? (?:the (?:word|phrase|text) )?({QUOTED})"
    r"|\b(?:mention(?:s|ing)?(?: the word)?|contain(?:s|ing)? the word) (\w+)\W*$",
    re.IGNORECASE,
)

Meanings = list[list[Token]]
"""What one phrase may mean, the likeliest first. Some phrases stand for several tokens."""


class UnknownWords(Declined):
    def __init__(self, unknown: list[str]) -> None:
        self.words = list(dict.fromkeys(unknown))
        super().__init__(f"I don't know what to make of {', '.join(map(quoted, self.words[:6]))}")


def readings(question: str, schema: Schema, today: date) -> Iterator[list[Token]]:
    """The ways to read the question, the likeliest first. Fillers become the `lead` of the token after them."""
    lexer = _Lexer(question, schema, today)
    if mention := _MENTION.search(question):
        sought = Token(Kind.MENTIONS, mention[2] or mention[1][1:-1])
        phrases = [*lexer.split(question[: mention.start()]), [[sought]], *lexer.split(question[mention.end() :])]
    else:
        phrases = lexer.split(question)
    for choice in islice(product(*phrases), _MOST_READINGS):
        yield _with_leads([token for tokens in choice for token in tokens])


def _with_leads(tokens: list[Token]) -> list[Token]:
    kept = []
    lead: set[str] = set()
    for token in tokens:
        if token.kind == Kind.FILLER:
            lead |= set(token.text.split())
        else:
            kept.append(replace(token, lead=frozenset(lead)))
            lead = set()
    return kept


@dataclass(frozen=True)
class _Lexer:
    question: str
    schema: Schema
    today: date

    def split(self, text: str) -> list[Meanings]:
        """Splits the text into phrases. At each place, the longest one that means something wins."""
        said = marked_words(text)
        if len(said) > _LONGEST_QUESTION:
            raise Declined("it is longer than the plain questions that I can read")
        phrases: list[Meanings] = []
        unknown, start = [], 0
        while start < len(said):
            for end in range(min(len(said), start + _LONGEST_PHRASE), start, -1):
                if meanings := self._meanings(said, start, end, phrases):
                    phrases.append(meanings)
                    break
            else:
                unknown.append(said[start].text)
            start = end
        if unknown:
            raise UnknownWords(unknown)
        return phrases

    def _meanings(self, said: list[Word], start: int, end: int, before: list[Meanings]) -> Meanings:
        phrase = tuple(word.text for word in said[start:end])
        is_marked = any(word.is_marked for word in said[start:end])
        known = self._known(phrase)
        named = _column_before(before)
        value = value_token(phrase, self.question, self.schema, is_meant=is_marked or bool(named))
        values, columns = [[value]] if value else [], exact_columns(phrase, self.schema)
        follows_its_column = bool(value and named in value.spellings)
        if known and known[0][-1].kind == Kind.FILLER:
            if value and (is_marked or _stands_as_value(said, start, end, follows_its_column=follows_its_column)):
                return values
            return columns + known if columns and (is_marked or len(phrase[0]) > 3) else known + columns
        if known and known[0][0].kind == Kind.NUMBER:
            known = known * (said[start - 1].text == "in") + columns if columns and known[0][0].is_year else known
            return values + known if follows_its_column else known + (values + columns if is_marked else [])
        if not (known or columns or values) and _may_be_noun(phrase):
            columns = loose_nouns(phrase, self.schema) or self._idle(phrase, said[:start])
        flags = [flag for tokens in columns if (flag := flag_tokens(tokens[0], self.schema))]
        columns = flags + columns if is_plural(phrase[-1]) or phrase[-1].endswith("ed") else columns + flags
        is_object = start > 0 and said[start - 1].text in ("for", "in", "from")
        if follows_its_column or is_object or is_marked or (known and known[0][0].kind in (Kind.MONTH, Kind.WEEKDAY)):
            return values + columns + known
        return columns + known + values

    def _known(self, phrase: Phrase) -> Meanings:
        text = " ".join(phrase)
        if (amount := _amount(phrase)) is not None:
            return [[Token(Kind.NUMBER, text, number=amount)]]
        if nth := re.fullmatch(r"([1-9][0-9]{0,5})(?:st|nd|rd|th)", ORDINALS.get(text, text)):
            return [[Token(Kind.NUMBER, nth[0], "nth", int(nth[1]))]]
        if text in ("name of", "names of") and not self.schema.has_word({"name"}):
            return [[Token(Kind.FILLER, "the")]]
        if moment := date_token(phrase, self.today):
            return [[moment]]
        meaning = _KNOWN.get(stems(phrase))
        if meaning and not (meaning[0] == Kind.REPEATED and self.schema.has_word({"duplicate", "duplicated"})):
            return [[Token(meaning[0], text, meaning[1])]]
        if text in SIGNS and self.schema.has_negatives:
            return [[Token(Kind.COMPARE, text, SIGNS[text]), Token(Kind.NUMBER, "0")]]
        plainer = f"with rating {phrase[0]}" if phrase[1:] == ("star",) and phrase[0].isdigit() else None
        if plainer := plainer or PARAPHRASES.get(text):
            with contextlib.suppress(UnknownWords):
                return [[token for meanings in self.split(plainer) for token in meanings[0]]]
        return []

    def _idle(self, phrase: Phrase, earlier: list[Word]) -> Meanings:
        """The table's own name, or a verb, that holds for every row."""
        text = " ".join(phrase)
        if phrase == self.schema.topic and " ".join(word.text for word in earlier[-2:]) in _WITHIN:
            return [[Token(Kind.FILLER, "")]]
        return [[Token(Kind.FILLER, f"did {text}")]] if self.schema.has_word(VERBS.get(text, set())) else []


def _stands_as_value(said: list[Word], start: int, end: int, *, follows_its_column: bool) -> bool:
    """Whether a filler is here one of the table's values: "it" may be a department, and "a" a grade."""
    before = said[start - 1].text if start else ""
    if len(said[start].text) > 3:
        return before not in ("", "the", "this", "our", "my", "is", "are") or follows_its_column
    ends_clause = end == len(said) or said[end] in (Word("and"), Word("or"))
    return ends_clause and (follows_its_column or before in ("in", "for", "from", "and", "or"))


def _may_be_noun(phrase: Phrase) -> bool:
    """Whether the phrase may name a column. "Working years" may, but "number of rooms" is not `room number`."""
    ends = {_KNOWN[word,][0] for word in stems((phrase[0], phrase[-1])) if (word,) in _KNOWN}
    return ends <= {Kind.FIELDS, Kind.PERIOD}


def _amount(phrase: Phrase) -> float | None:
    value = 1 if phrase[0] == "a" and phrase[1:] else NUMBERS.get(phrase[0], number(phrase[0]))
    if len(phrase) == 1 or value is None:
        return value
    return round(value * SCALES[phrase[1]]) if len(phrase) == 2 and phrase[1] in SCALES else None


def _column_before(phrases: list[Meanings]) -> str | None:
    """The column that the question has just named, as in "status is not"."""
    for meanings in reversed(phrases):
        if column := next((tokens[0] for tokens in meanings if tokens[0].kind == Kind.COLUMN), None):
            return column.meaning
        if meanings[0][0].text not in ("is", "are", "was", "were", "of", "not", "=", "==", "equals"):
            break
    return None
