"""Finds a table's text values in a question, by way of their words.

Nothing here calls `pa.array`, `pa.scalar` or `to_numpy`, since each of them imports pandas.
"""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from bot.retrieval.words import COMMON, is_unspaced, words

MAX_VALUE_LENGTH = 120
IN_PART = 0.7
"""The best score of a value that a question names only in part."""
MANY = 20_000
"""Past this many values, words with digits are taken for codes, and a misspelling must have its first letter right."""
MAX_WORDS = 300_000
_MOST_VALUES = 500_000
"""Once a large table has given so many for a column, its later rows add none."""
_QUESTION_WORDS, _LONGEST_UNSPACED = 80, 12
_OWNERS, _CANDIDATES, _RARE, _RARE_NAME = 2000, 300, 3, 10
_PLAIN_WORD = r"(^|\s)[^\s\d]+($|\s)"
_TEXT = pa.large_string()
_LONGEST = pa.Array.from_buffers(pa.int64(), 1, [None, pa.py_buffer(np.array([MAX_VALUE_LENGTH], np.int64))])[0]


@dataclass(frozen=True)
class Found:
    column: str
    value: str
    score: float
    """1 where the question has it word for word, less for another order, a slip of the pen or a word left out."""


def distinct_values(pieces: Iterator[pa.Table]) -> bytes:
    """Each short text once: an Arrow file with a batch for each text column, whose names are in the metadata."""
    columns: dict[str, pa.Array] = {}
    for piece in pieces:
        for name, column in zip(piece.column_names, piece.columns, strict=True):
            if column.type == _TEXT and len(columns.get(name, ())) < _MOST_VALUES:
                short = _short_values(column)
                columns[name] = pc.unique(pa.concat_arrays([columns[name], short])) if name in columns else short
    schema = pa.schema([("value", _TEXT)], metadata={"columns": json.dumps(list(columns))})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, schema) as writer:
        for values in columns.values():
            writer.write_batch(pa.record_batch([values], schema=schema))
    return bytes(sink.getvalue())


def _short_values(column: pa.ChunkedArray) -> pa.Array:
    if len(column) > MANY and len(pc.unique(column.slice(0, 1000))) > 900:
        column = column.filter(pc.match_substring_regex(column, _PLAIN_WORD))
    unique = pc.unique(column)
    return unique.filter(pc.less_equal(pc.utf8_length(unique), _LONGEST))


class ValueIndex:
    def __init__(self, distinct: bytes) -> None:
        reader = pa.ipc.open_file(distinct)
        self._columns: list[str] = json.loads(reader.schema.metadata[b"columns"])
        lists = [reader.get_batch(index).column(0) for index in range(len(self._columns))]
        self._column_ends = np.cumsum([len(values) for values in lists])
        self._values = pa.concat_arrays([*lists, pa.nulls(0, _TEXT)])
        split = pc.utf8_split_whitespace(self._values)
        tokens, owners = pc.list_flatten(split), pc.list_parent_indices(split)
        if len(self._values) > MANY:
            plain = pc.invert(pc.match_substring_regex(tokens, r"\d"))
            tokens, owners = tokens.filter(plain), owners.filter(plain)
        encoded = tokens.dictionary_encode()
        codes = np.from_dlpack(encoded.indices)
        self._owners = np.from_dlpack(owners)[np.argsort(codes, kind="stable")]
        self._lengths = np.bincount(self._owners)
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(codes))])
        self._tokens: dict[str, list[int]] = {}
        for code, token in enumerate(encoded.dictionary.slice(0, MAX_WORDS).to_pylist()):
            for word in {*(parts := words(token)), "".join(parts)} - {""}:
                self._tokens.setdefault(word, []).append(code)
        self._words = sorted(self._tokens)

    def search(self, question: str, column_words: Collection[str] = ()) -> list[Found]:
        """The values named in the question, best first. A common word, or a column's, counts only in a whole value."""
        asked = words(question)[:_QUESTION_WORDS]
        dull = {*COMMON, *column_words}
        likeness = dict(sorted(self._alike(asked, dull), key=lambda pair: pair[1]))
        owners = {word: self._owners_of(word) for word in likeness if word not in COMMON}
        votes: Counter[int] = Counter()
        for indexes in sorted(owners.values(), key=len):
            votes.update(indexes)
        if names := _capitalised(question):
            rare = {word: 5 for word, _ in self._alike(names, dull) if len(owners.get(word, ())) <= _RARE_NAME}
        else:
            rare = {word: 3 for word, indexes in owners.items() if len(indexes) <= _RARE}
        found = []
        # Those with the fewest other words first, so that "Park" is not lost among a thousand longer names.
        for index in nlargest(_CANDIDATES, votes, key=lambda index: 3 * votes[index] - self._lengths[index]):
            value = self._values[index].as_py()
            if score := _score(words(value), likeness, asked, dull, rare):
                column = self._columns[int(np.searchsorted(self._column_ends, index, side="right"))]
                found.append(Found(column, value, score))
        return _unexplained(sorted(found, key=lambda one: (-one.score, -len(one.value))), likeness)

    def _alike(self, asked: list[str], dull: set[str]) -> Iterator[tuple[str, float]]:
        """The indexed words that the question may mean, each with how sure that is."""
        for word in {*asked, *map("".join, pairwise(asked))}:
            if word in self._tokens:
                yield word, 1
        for word in set(asked):
            if is_unspaced(word):
                ends = range(1, _LONGEST_UNSPACED + 1)
                pieces = {word[start : start + size] for start in range(min(len(word), 200)) for size in ends}
                yield from ((piece, 1) for piece in pieces if piece in self._tokens)
            elif word in self._tokens:
                yield from ((form, 0.9) for form in (f"{word}s", word.removesuffix("s")) if form in self._tokens)
            elif len(word) >= 4 and word.isalpha() and word not in dull and word.removesuffix("s") not in dull:
                yield from self._misspelt(word)

    def _misspelt(self, word: str) -> Iterator[tuple[str, float]]:
        known = self._words
        if len(known) > MANY:
            known = known[bisect_left(known, word[0]) : bisect_left(known, chr(ord(word[0]) + 1))]
        slips = 2 if len(word) >= 8 else 1
        for other, distance, _ in process.extract(word, known, scorer=OSA.distance, score_cutoff=slips, limit=5):
            # One changed letter makes another word of most short words.
            is_slip = max(len(word), len(other)) > 5 or sorted(word) == sorted(other) or word in other or other in word
            if len(other) >= 4 and is_slip:
                yield other, 1 - distance / len(word)

    def _owners_of(self, word: str) -> list[int]:
        runs = [self._owners[self._starts[code] : self._starts[code + 1]][:_OWNERS] for code in self._tokens[word][:20]]
        return list(dict.fromkeys(np.concatenate(runs).tolist()))


def _capitalised(question: str) -> list[str]:
    """Its words with a capital, if the asker writes names so. Its other words then name no value by themselves."""
    if not any(word.istitle() for word in re.findall(r"(?<=[\w,] )\w{2,}", question)):
        return []
    return words(" ".join(word for word in question.split() if not word.islower()))[:_QUESTION_WORDS]


def _unexplained(found: list[Found], likeness: Collection[str]) -> list[Found]:
    """Drops a value that the question names in part, if values named in full have those words and more."""
    whole = [set(words(one.value)) for one in found if one.score == 1]
    met = {one: set(words(one.value)).intersection(likeness) for one in found}
    return [one for one in found if one.score > IN_PART or not any(met[one] < other for other in whole)]


def _score(
    parts: list[str], likeness: dict[str, float], asked: list[str], dull: set[str], rare: dict[str, int]
) -> float:
    """`rare` has the words that name a value by themselves, each with how many words that value may have."""
    if not any(character.isalpha() for part in parts for character in part) and len("".join(parts)) < 5:
        return 0
    if whole := likeness.get("".join(parts)):
        return whole
    scores = [1 if part in asked else likeness.get(part, 0) for part in parts]
    if all(scores):
        return min(scores) * (1 if f" {' '.join(parts)} " in f" {' '.join(asked)} " else 0.9)
    # A part of a value names it if that is a rare word of a short value, or two in a row, "and" or "of" aside.
    named = [bool(score) and part not in dull and part.isalpha() for part, score in zip(parts, scores, strict=True)]
    telling = [is_named for part, is_named in zip(parts, named, strict=True) if not (part in COMMON and part in asked)]
    if any(map(all, pairwise(telling))):
        return 0.5 + 0.2 * sum(scores) / len(parts)
    is_told = any(len(parts) <= rare.get(part, 0) and len(part) >= 4 for part in compress(parts, named))
    return 0.5 * sum(scores) / len(parts) if is_told else 0
