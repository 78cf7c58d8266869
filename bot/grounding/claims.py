"""Decides which of an answer's numbers claim something, and how closely each must match its source."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from babel.core import get_global

from bot.grounding.exempt import exempt_spans
from bot.grounding.numerals import Numeral, numerals
from bot.grounding.scales import may_be_a_unit, scale_at
from bot.grounding.spelt import durations, number_words, seconds_at

Interval = tuple[Decimal, Decimal]


def _after(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})[\s*_]*(?:(?-i:[A-Z]{{0,3}})[$€£¥₹]?\s?)$", re.IGNORECASE)


_ABOUT = _after(
    r"[~≈约約]|\b(?:about|around|roughly|approx\w*\.?|some|close to|circa|ca\.|etwa|rund|ungefähr|environ|près de"
    r"|unos|unas|aproximadamente|cerca de|alrededor de|ongeveer|около|примерно)"
)
_ABOVE = _after(r"[>≥]|\b(?:over|above|more than|at least|über|mehr als|plus de|más de|mais de)|超过")
_BELOW = _after(r"[<≤]|\b(?:under|below|less than|fewer than|nearly|almost|knapp|fast|presque|casi|quase)")
_SETS = _after(
    r"[<>≤≥=#]|\b(?:than|over|above|under|below|least|most|top|bottom|first|last|past|next|between|and|within|up to"
    r"|exceed\w*|beyond|(?:threshold|cut-?off|limit|window)(?: of| is| was)?|rows?|no\.)"
    r"|\b(?:than|above|below) the"
)
_ASSERTS = _after(
    r"(?:[:=]|\b(?:is|are|was|were|be|been|ha[sd]|have|totals?|totall?ed|(?:came|comes|amounts|adds up) to|equals?|made"
    r"|(?:stands?|stood|sits?|(?:came|comes) (?:out|in)) at|hit|earned|generated|brought in"
    r"|confirm\w*(?: \w+){1,2} of"
    r"|reached|liegt bei|betrug|ist|sind|war|beträgt|est|sont|es|son|fue|é|è|zijn)\b)"
    r"(?: (?:indeed|exactly|about|de|di))?|是|为"
)
_KNOWN = _after(r"\b(?:the|these|those|all|your|top|first|last|past|next|of)")
_COUNTS = re.compile(r"[*_]* (?!points?\b|and\b|or\b|to\b|vs\b|against\b)[^\W\d]")
_IS_SET = re.compile(r"(?:st|nd|rd|th)\b|\+|-[a-z]|%? (?:or|and) (?:more|less|fewer|above|below|over|under|up)\b")
_RANGE = re.compile(r"\s?(?:[-–—~]|to|and|bis|und|à|et|a|y|到|至)\s?[$€£¥₹]?")
_CODES = "|".join(sorted({*get_global("all_currencies"), "RMB"}))
_MONEY = re.compile(rf"(?:[$€£¥₹]|\b(?:{_CODES}) ?)$")
_MONEY_AFTER = re.compile(rf" ?(?:[€£]|(?:{_CODES})\b)(?! ?\d)")
_YEAR = re.compile(r"(?:1[89]|20)\d\d|2100")
# A unit or a currency may stand right before a number. Any other letters make it part of a name, as in Q3 or COVID-19.
_IN_NAME = re.compile(r"(?:[A-Za-zÀ-ɏ]|[^\W_]_+|[A-Z]{2}-)$")
_CURRENCY = re.compile(rf"\b(?:(?:{_CODES})-?|Rs|Rp|RM|kr|R|x)$")


@dataclass(frozen=True)
class Claim:
    numeral: Numeral
    before: str = ""
    """The few characters before it, which may say "about"."""
    is_year: bool = False
    is_setting: bool = False
    """Worded as a choice that the code made, as in "above 500" or "7-day"."""
    needs_scale: bool = False
    """It says "3 million", so a bare 3 will not do."""
    units: tuple[int, ...] = ()
    """The powers of ten in which the steps may have printed it, since the table is in millions or the code divided."""
    counts: bool = False
    """It has no scale, and a word follows it, as in "25 orders"."""
    is_spelt: bool = False
    has_point: bool = False
    is_exact: bool = False
    seconds: int = 0
    """The length of the unit of time that follows it."""
    factor: Decimal = Decimal(1)
    """What turns it into the unit of the numbers that it is compared with."""

    @property
    def is_share(self) -> bool:
        return min(self.numeral.powers, default=0) < 0

    def counted_in(self, seconds: Decimal | int) -> "Claim":
        """The same length of time, for comparing with numbers in another unit."""
        return replace(self, factor=Decimal(self.seconds) / seconds)

    @property
    def is_asserted(self) -> bool:
        """Whether it is worded as a finding, as in "the total is 500"."""
        return bool(_ASSERTS.search(self.before))

    @property
    def exactly(self) -> "Claim":
        """The same claim, but a bare whole number up to 100 is no longer taken for a rounded one."""
        value = self.numeral.values[0]
        is_bare = not self.numeral.powers and not any(words.search(self.before) for words in (_ABOUT, _ABOVE, _BELOW))
        return replace(self, is_exact=is_bare and value <= 100 and value.as_tuple().exponent == 0)

    @cached_property
    def intervals(self) -> list[Interval]:
        """The values of which this is an honest rendering. With no sign, "fell by 5" fits -5 too."""
        if self.numeral.spans:
            return list(self.numeral.spans)
        amounts = self.numeral.amounts
        if self.needs_scale:
            amounts = [amount.scaleb(-unit) for amount in self.numeral.scaled for unit in (0, *self.units)]
        found = [(low * self.factor, high * self.factor) for low, high in map(self._interval, amounts)]
        negative = [(-high, -low) for low, high in found]
        return {"+": found, "-": negative}.get(self.numeral.sign, found + negative)

    def _interval(self, amount: Decimal) -> Interval:
        written = Decimal(1).scaleb(int(amount.as_tuple().exponent))
        if self.is_exact:
            return amount, amount
        if not amount:
            return (amount, written / 2 if written < 1 else amount)
        # The zeros of 1,200 may be rounding. Those of 140 or 5,000 are taken so only after a word such as "about".
        is_whole = self.numeral.values[0].as_tuple().exponent == 0 and not self.is_year
        _, digits, exponent = amount.normalize().as_tuple()
        rounded = min(Decimal(1).scaleb(int(exponent)), amount / 5) if is_whole else written
        coarse = max(written, rounded)
        if _ABOVE.search(self.before):
            return amount - written / 2, amount + coarse
        if _BELOW.search(self.before):
            return amount - coarse, amount + written / 2
        is_rounded = _ABOUT.search(self.before) or (len(digits) >= 2 and len(amount.as_tuple().digits) >= 4)
        half = (coarse if is_rounded else written) / 2
        return amount - half, amount + half


def claims(text: str, question: str = "") -> list[Claim]:
    # Blanking them out keeps the day in "March 3 120 were sold" from running into its neighbour.
    text = _blanked(text, exempt_spans(text))
    lengths = list({length.end: length for length in durations(text)}.values())
    text = _blanked(text, ((length.start, length.end) for length in lengths))
    words = [word for word in number_words(text) if _is_a_figure(word, text, question)]
    found = sorted([*numerals(text), *lengths, *words], key=lambda numeral: numeral.start)
    headers = list(_header_powers(text))
    result = []
    for numeral, following in zip(found, [*found[1:], None], strict=False):
        before = text[max(0, numeral.start - 24) : numeral.start]
        if not numeral.sign and _IN_NAME.search(before) and not _CURRENCY.search(before):
            continue
        is_money = bool(_MONEY.search(before) or _MONEY_AFTER.match(text, numeral.end))
        is_year = bool(_YEAR.fullmatch(text, numeral.start, numeral.end)) and not is_money
        scale = re.split(r"\d", text[numeral.start : numeral.end])[-1]
        is_scaled = min(numeral.powers, default=0) > 0 and (
            (is_money and len(scale.strip()) < 3) or not may_be_a_unit(scale)
        )
        if following and not numeral.powers and _RANGE.fullmatch(text, numeral.end, following.start):
            numeral = replace(numeral, powers=following.powers)
        if not numeral.powers:
            column = (powers for start, end, powers in headers if start <= numeral.start < end)
            numeral = replace(numeral, powers=next(column, ()))
        is_setting = bool(_SETS.search(before) or _IS_SET.match(text, numeral.end))
        is_year, has_point = is_year and not _ABOUT.search(before), "." in text[numeral.start : numeral.end]
        counts = not (numeral.powers or numeral.spans) and bool(_COUNTS.match(text, numeral.end))
        seconds = 0 if numeral.spans else seconds_at(text, numeral.end)
        claim = Claim(numeral, before, is_year, is_setting, is_scaled, seconds=seconds)
        result.append(replace(claim, counts=counts, is_spelt=numeral in words, has_point=has_point))
    return result


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _is_a_figure(word: Numeral, text: str, question: str) -> bool:
    """Whether a number word is a figure. A small one counts only as a finding: prose is full of "the two files"."""
    if text.startswith("-", word.end):
        return False
    before = text[max(0, word.start - 24) : word.start]
    is_count = (
        "how many" in question.lower() and not _KNOWN.search(before) and not re.search(r"[.!?\n]", text[: word.start])
    )
    is_finding = word.values[0] > 1 and (is_count or _ASSERTS.search(before))
    return bool(word.powers or word.values[0] > 10 or is_finding)


def _header_powers(text: str) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """The cells of Markdown tables whose header gives their unit, as "Share (%)" and "Revenue ($M)" do."""
    for table in re.finditer(r"^([^|\n]*\|.*)\n[ |:-]+\n((?:[^|\n]*\|.*\n?)+)", text, re.MULTILINE):
        units = [_unit(header) for header in table[1].split("|")]
        start = table.start(2)
        for row in table[2].splitlines(keepends=True):
            index = start
            for cell, powers in zip(row.split("|"), units, strict=False):
                if powers:
                    yield index, index + len(cell), powers
                index += len(cell) + 1
            start += len(row)


def _unit(header: str) -> tuple[int, ...]:
    starts = (word.start() for word in re.finditer(r"%|\b\w", header))
    return next((scale[1] for start in starts if (scale := scale_at(header, start))), ())
