"""Finds a column's values in other text, as whole words, whatever their case and punctuation."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT

_WORDS = 6
"""A long value is known by its first words, which also finds it where it was cut short."""
_TELLING = r"^(\d{7,}|.*\D.*)$"
_DISTINCTIVE = r"[ \d]|.{10}"


def as_text(values: pa.Array) -> pa.Array:
    """One spelling for each value, so that 7, 7.0 and "7" are the same, as are a day and its midnight."""
    kind = values.type
    if pa.types.is_floating(kind) and pc.all(pc.equal(pc.floor(values), values)).as_py():
        # Arrow would write a long one with an exponent.
        is_small = pc.less(pc.abs(values), 2.0**53)
        return pc.if_else(is_small, values.cast(pa.int64(), safe=False).cast(TEXT), values.cast(TEXT))
    try:
        texts = values.cast(TEXT)
    except pa.ArrowException:
        return pa.array([None if value is None else str(value) for value in values.to_pylist()], TEXT)
    return pc.replace_substring_regex(texts, r" 00:00:00(\.0+)?$", "") if pa.types.is_timestamp(kind) else texts


class Sought:
    """Values to look for.

    Unless `is_eager`, those that would turn up by chance are passed over: a short value or a small number is not
    sought at all, and a single short word only as a whole text.
    """

    def __init__(self, values: Iterable[pa.Array], *, is_eager: bool = False) -> None:
        keys = pa.chunked_array([_keys(_words(as_text(one))) for one in values], TEXT).unique().drop_null()
        keys = keys.filter(pc.greater_equal(pc.binary_length(keys), 1 if is_eager else 4))
        self._keys = keys if is_eager else keys.filter(pc.match_substring_regex(keys, _TELLING))
        inner = self._keys if is_eager else self._keys.filter(pc.match_substring_regex(self._keys, _DISTINCTIVE))
        spaces = pc.count_substring(inner, " ")
        self._by_length = {count + 1: inner.filter(pc.equal(spaces, count)) for count in spaces.unique().to_pylist()}

    def __bool__(self) -> bool:
        return len(self._keys) > 0

    def found_in(self, texts: pa.Array) -> pa.Array:
        """Whether each text is one of the values, or has one in it."""
        words = _words(texts)
        found = np.array(among(_keys(words), self._keys))
        flat, owners = pc.list_flatten(words), np.asarray(pc.list_parent_indices(words))
        for length, keys in self._by_length.items():
            if (count := len(flat) - length + 1) > 0:
                starts = np.flatnonzero(owners[:count] == owners[length - 1 :])
                runs = pc.binary_join_element_wise(
                    *(flat.take(starts + step) for step in range(length)), pa.scalar(" ", TEXT)
                )
                found[owners[starts[np.asarray(among(runs, keys))]]] = True
        return pa.array(found)

    def quoted_by(self, texts: Sequence[str]) -> list[bool]:
        """As `found_in`, for text that was written for people, in which 52000 may be 52,000."""
        written = pa.array([text.encode(errors="replace") for text in texts], pa.large_binary()).cast(TEXT)
        ungrouped = pc.replace_substring_regex(written, r",(\d{3})", r"\1")
        return list(pc.or_(self.found_in(written), self.found_in(ungrouped)).to_pylist())


def among(texts: pa.Array, keys: pa.Array) -> pa.Array:
    """Whether each text is a key. Arrow hashes the second array at each call, so a few texts first narrow it."""
    return pc.is_in(texts, keys.filter(pc.is_in(keys, texts)) if len(texts) < len(keys) else keys)


def _words(texts: pa.Array) -> pa.Array:
    # Arrow compiles a pattern at each call, and the one for all scripts takes 5 ms.
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        plain = pc.replace_substring_regex(pc.ascii_lower(texts), "[^a-z0-9]+", " ")
    else:
        # Chinese and Japanese have no spaces between words.
        spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"(\p{Han})", r" \1 ")
        plain = pc.replace_substring_regex(spaced, r"[^\pL\pN\pM]+", " ")
    return pc.split_pattern(pc.utf8_trim(plain, " "), " ")


def _keys(words: pa.Array) -> pa.Array:
    return pc.binary_join(pc.list_slice(words, 0, _WORDS), pa.scalar(" ", TEXT))
