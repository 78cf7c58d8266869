"""Reads the numbers in what a program printed."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain

from bot.grounding.claims import Claim
from bot.grounding.numerals import numerals
from bot.grounding.spelt import CLOCK, number_words, seconds_at, seconds_in

_TYPE = re.compile(r"\b(?:u?int|float|complex|datetime|timedelta)\d+|\bmemory usage: .*", re.IGNORECASE)
_CUT = re.compile(r"[\d.,]{0,30}\n\[… [\d,]+ characters cut …\]\n[\d.,]*")
_DATE = re.compile(r"(?<![\d.])(\d{4})-([01]\d)(?:-([0-3]\d))?(?:[ T]\d\d:\d\d[\d:.+]*)?(?!\d)")
_ROW_LABEL = re.compile(r"^(\d+)(?=  )", re.MULTILINE)
_INDEX_NAME = re.compile(r"^\w[\w ]*\n\Z", re.MULTILINE)
_WORD = re.compile(r"\S+")
QUARTILE = re.compile(r"^(25|50|75)%(?=  )", re.MULTILINE)
_FIELD_END = re.compile(r"[^\d$€£(,-],[\d-]|,\d{1,2},|\.\d+,\d|\d,\d{3},\d{1,2}(?!\d)|\d,[A-Za-z]")
_SHARE = re.compile(r"[\d.,]*\d ?%")
_CROWDED = 40
"""Among more numbers than this, one is likely to round to any small whole number."""


class Pool:
    """Numbers that a claim may rest on."""

    def __init__(self, values: Iterable[Decimal] = ()) -> None:
        self._values = sorted(set(values))

    def supports(self, claim: Claim) -> bool:
        return self.has_near(claim.exactly if len(self._values) > _CROWDED else claim)

    def has_near(self, claim: Claim) -> bool:
        for low, high in claim.intervals:
            place = bisect_left(self._values, low)
            if place < len(self._values) and self._values[place] <= high:
                return True
        return False


def written(text: str) -> Iterator[Decimal]:
    """All that the numbers in a person's text may mean."""
    for numeral in chain(numerals(text), number_words(text)):
        for one in (numeral, *numeral.parts):
            yield from (-amount if numeral.sign == "-" else amount for amount in one.amounts)


def lengths(text: str) -> Iterator[tuple[Decimal, int]]:
    """The lengths of time in a person's text: each one's number, and the seconds in its unit."""
    for numeral in chain(numerals(text), number_words(text)):
        if seconds := seconds_at(text, numeral.end):
            yield from ((value, seconds) for value in numeral.values)


def printed(text: str) -> Iterator[Decimal]:
    return chain.from_iterable(printed_readings(text))


def printed_readings(text: str) -> Iterator[list[Decimal]]:
    """What each number may mean. A program writes no spaces within one, and its 1.234 is never a thousand."""
    text = _TYPE.sub(" ", _CUT.sub("\n", text))
    yield from ([seconds_in(clock)] for clock in CLOCK.finditer(text))
    text = _WORD.sub(_with_fields_apart, text) if "," in text else text
    text = re.sub(r"(?<=\d) (?=\d)", ";", text)
    for numeral in numerals(text):
        digits = text[numeral.start : numeral.end]
        value = numeral.values[-1 if "." in digits else 0]
        value = value.copy_negate() if numeral.sign == "-" else value
        yield [value, *(value.scaleb(power) for power in numeral.powers)]
        if re.fullmatch(r"\d+,(?:\d{1,2}|\d{4,})|\d{4,},\d+", digits):
            yield from ([Decimal(part)] for part in digits.split(","))


def without_shares(text: str) -> str:
    return _SHARE.sub(" ", text)


def _with_fields_apart(word: re.Match[str]) -> str:
    """Adds the word's fields where it may be a line of CSV, in which 210,250 is also two numbers."""
    return f"{word[0]} ;{word[0].replace(',', ';')}" if _FIELD_END.search(word[0]) else word[0]


def split_labels(text: str) -> tuple[str, list[Decimal]]:
    """Takes out the numbers that any frame is full of: its row labels 0, 1, 2, and the days and months of its dates."""
    labels: list[Decimal] = []

    def take_date(date: re.Match[str]) -> str:
        labels.extend(map(Decimal, re.findall(r"\d+", date[0])))
        return date[1]

    counting = -1

    def take_row_label(label: re.Match[str]) -> str:
        nonlocal counting
        # An index with its name on the line above holds values, such as ratings.
        is_named = label[1] == "0" and _INDEX_NAME.search(text, max(0, label.start() - 200), label.start())
        if is_named or label[1] not in ("0", str(counting + 1)):
            counting = -1
            return label[0]
        counting = int(label[1])
        labels.append(Decimal(counting))
        return ""

    labels += map(Decimal, QUARTILE.findall(text))
    text = QUARTILE.sub("", text)
    return _DATE.sub(take_date, _ROW_LABEL.sub(take_row_label, text)), labels
