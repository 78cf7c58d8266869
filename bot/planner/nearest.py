"""For a declined question, the nearest ones that the planner can answer. They are only ever offered."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice, product

from bot.planner.lexing.lexer import UnknownWords
from bot.planner.query import Declined, Query
from bot.planner.schema import Schema
from bot.planner.suggestions import candidates, measures, personal
from bot.planner.words import name_words, stems, words

_OFFERED, _MOST_TRIED, _LONGEST, _MOST_VALUES, _LONGEST_VALUE = 3, 40, 200, 5000, 4
_RANKS = re.compile(r"(?i)\b(top|bottom|best|worst|biggest|largest|smallest|leading)\b")
_PERIOD = re.compile(r"(?i)\b(week|month|quarter|year)(?:ly|s)?\b")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def nearest(question: str, reason: Declined, schema: Schema, read: Callable[[str], Query]) -> list[str]:
    """Questions like this one that `read` does not decline, or else ones that suit the table."""
    text = " ".join(question[:_LONGEST].split()).rstrip("?.! ")
    unknown = reason.words if isinstance(reason, UnknownWords) else []
    mended = _respelled(text, unknown, schema) if unknown else _completed(text, schema)
    ways = (mended if len(question) <= _LONGEST else (), _rebuilt(text, schema), candidates(schema))
    return next(filter(None, (_readable(texts, read) for texts in ways)), [])


def _readable(texts: Iterable[str], read: Callable[[str], Query]) -> list[str]:
    """The first few that can be answered, and that differ in what they ask."""
    found: dict[Query, str] = {}
    for text in islice(texts, _MOST_TRIED):
        with suppress(Declined):
            found.setdefault(read(text), text)
        if len(found) == _OFFERED:
            break
    return list(found.values())


def _respelled(text: str, unknown: list[str], schema: Schema) -> Iterator[str]:
    private = personal(schema)
    values = (one for name, texts in schema.contents.texts.items() if name not in private for one in texts)
    known = {one.casefold(): one for one in (*islice(values, _MOST_VALUES), *schema.columns)}
    for word in unknown:
        if not (close := get_close_matches(word, known, 1, cutoff=0.75)):
            return
        text = _replaced(text, word, known[close[0]])
    yield text


def _completed(text: str, schema: Schema) -> Iterator[str]:
    """The question with a column's name in full, or with what to rank by."""
    said = set(stems(name_words(text)))
    for word in re.findall(r"\w+", text):
        own = set(stems(name_words(word)))
        longer = [name for name, one in schema.names.items() if own & set(one.stems) and not said >= set(one.stems)]
        yield from (_replaced(text, word, name) for name in longer if longer[1:])
    if _RANKS.search(text):
        yield from (f"{text} by {name}" for name in _likely_measures(schema))


def _rebuilt(text: str, schema: Schema) -> Iterator[str]:
    """Plain questions about the columns, the value and the year that it names."""
    said, private = stems(words(text)), personal(schema)
    named = [name for name, one in schema.names.items() if set(one.stems) <= {*said} and name not in private]
    numbers = [name for name in named if schema.is_measure(name)]
    groups = [name for name in named if schema.is_text(name)] + (_PERIOD.findall(text.lower()) if schema.dates else [])
    phrases = (said[start : start + size] for size in range(_LONGEST_VALUE, 0, -1) for start in range(len(said)))
    holders = (schema.contents.values.get(phrase, {}) for phrase in phrases if len("".join(phrase)) > 3)
    value = next((texts[0] for held in holders for name, texts in held.items() if name not in private), "")
    if not (numbers or groups or value):
        return
    where = (f" for {value}" if value else "") + "".join(f" in {year}" for year in _YEAR.findall(text)[:1])
    splits = [f" by {group}" for group in groups] or ["", " by month"]
    for split, number in product(splits, numbers or _likely_measures(schema)):
        is_mean = not schema.adds_up(number) or {"average", "mean"} & {*said}
        yield f"{'Average' if is_mean else 'Total'} {number}{split}{where}"


def _likely_measures(schema: Schema) -> list[str]:
    numbers = measures(schema)
    return ([name for name in numbers if schema.adds_up(name)] or numbers)[:_OFFERED]


def _replaced(text: str, word: str, by: str) -> str:
    return re.sub(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", lambda _: by, text)
