"""Finds email addresses and phone, card, bank and identity numbers in text: by their shape, or as a column's values."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.grid import TEXT
from bot.tables.hiding.finding import among, as_text
from bot.tables.personal.judging import is_identifying_number

_FEWEST_DIGITS, _MOST_GROUPS = 5, 12
_LETTER = r"(?:[^\W\u3040-\u30ff\u4e00-\u9fff]|\\u[0-9a-f]{4}|\\x[0-9a-f]{2}|\\_)"
"""As a step may print one: in JSON, in bytes or in Markdown. Chinese and Japanese put no space before an address."""
_WORD = rf"{_LETTER}(?:{_LETTER}|[.+%'-]){{0,63}}"
_HOST = rf"(?:{_LETTER}|-)+"
_EMAIL = re.compile(rf"\\[nrt]|(?P<address>{_WORD}(?<!')(?:@|%40){_HOST}(?P<dotted>(?:\.{_HOST})+|(?=\.?…|\.\.\.))?)")
_GROUP = re.compile(r"\d+|(?:(?<![A-Za-z\\])|(?<=\\[nrt]))[A-Za-z]{1,6}(?![A-Za-z])")
_RUN = re.compile(
    rf"(?:{_GROUP.pattern})(?:\)?(?:[ \xa0\u202f.,/*\u2010-\u2013-]| - |  |\\/)?\(?(?:{_GROUP.pattern}))*"
)
_WITH_DIGITS = re.compile(rf"(?m)^(?:[^\d\n]*+\d){{{_FEWEST_DIGITS}}}.*")
_AMOUNT = re.compile(r"(\d+|\d{1,3}(,\d{3})+)\.(?!0+\b)\d{1,2}(?![\d.-])")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


class Found(NamedTuple):
    start: int
    end: int
    key: str
    """The same however the value is spaced, punctuated or capitalised."""
    has_shape: bool
    """It is an identifier whether or not a column has it."""


def keys_of(pieces: Iterable[pa.Table]) -> pa.Array:
    """The keys of every value in these columns. A cell may hold several numbers, or a remark beside one."""
    keys = []
    for chunk in (one for piece in pieces for column in piece.columns for one in column.chunks):
        values = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(chunk).unique()))
        is_address = pc.match_substring(values, "@")
        others = values.filter(pc.invert(is_address))
        parts = pc.list_flatten(pc.split_pattern_regex(others, r"[^\d ().+-]+"))
        keys.append(values.filter(is_address))
        for numbers in others, parts.filter(pc.match_substring_regex(parts, r"(\d\D*){7}")):
            keys.append(pc.utf8_ltrim(pc.replace_substring_regex(numbers, "[^a-z0-9]+", ""), "0"))
    return pa.chunked_array(keys, TEXT).unique()


def identifiers_in(texts: Sequence[str], columns: Collection[pa.Array]) -> list[list[Found]]:
    """For each text, its identifiers in order. `columns` hold keys. Of two that overlap, the first and longest wins."""
    candidates = [[*_addresses(text), *_numbers(text)] for text in texts]
    # Making an array has Arrow import pandas, which a channel with no such column need not wait for.
    keys = pa.array({one.key for own in candidates for one in own}, TEXT) if columns else None
    known = {key for column in columns if keys for key in keys.filter(among(keys, column)).to_pylist()}
    found: list[list[Found]] = [[] for _ in texts]
    for own, kept in zip(candidates, found, strict=True):
        for one in sorted(own, key=lambda it: (it.start, -it.end)):
            if (one.has_shape or one.key in known) and (not kept or kept[-1].end <= one.start):
                kept.append(one)
    return found


def keys_in(text: str) -> set[str]:
    """The keys of all that could be an identifier in the text."""
    return {one.key for one in (*_addresses(text), *_numbers(text))}


def _addresses(text: str) -> Iterator[Found]:
    for found in _EMAIL.finditer(text) if "@" in text or "%40" in text else ():
        if address := found["address"]:
            yield Found(*found.span(), address.lower(), found["dotted"] is not None)


def _numbers(text: str) -> Iterator[Found]:
    """Each stretch of a run of digits and short words, since a number may stand next to another."""
    for run in (run for line in _WITH_DIGITS.finditer(text) for run in _RUN.finditer(text, *line.span())):
        groups = list(_GROUP.finditer(text, *run.span())) if _WITH_DIGITS.match(run[0]) else []
        for place, first in enumerate(groups):
            before, compact, digits = text[max(0, first.start() - 2) : first.start()], "", 0
            # The digits after a decimal point are no number of their own, and a lone 0 is the label of a first row.
            is_no_start = (before[:1].isdecimal() and before[1:] == ".") or text.startswith("0 ", first.start())
            for last in () if is_no_start else groups[place : place + _MOST_GROUPS]:
                compact, digits = compact + last[0].lower(), digits + len(last[0]) * last[0].isdigit()
                if digits >= _FEWEST_DIGITS and len(compact) > _FEWEST_DIGITS and not _is_figure(text, first, last):
                    written = text[first.start() : last.end()]
                    opening = "+" if before.endswith("+") else "(" if before.endswith("(") and ")" in written else ""
                    has_shape = is_identifying_number(opening + written)
                    yield Found(first.start() - len(opening), last.end(), compact.lstrip("0"), has_shape)


def _is_figure(text: str, first: re.Match[str], last: re.Match[str]) -> bool:
    """Whether the stretch lies within an amount with cents, or starts with a day."""
    amount = _AMOUNT.match(text, first.start())
    return bool((amount and amount.end() >= last.end()) or _DAY.match(text, first.start()))
