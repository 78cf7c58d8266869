"""The numbers in a channel's notes and guides. Each vouches only for what is said of the same thing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from bot.grounding.claims import Claim
from bot.grounding.printed import Pool, lengths, written
from bot.grounding.spelt import TIME_UNITS

_FEW = 40
"""A handbook with more statements than this has most small numbers, so one shared word is not enough."""
_VAGUE = "the and for are was has not per all our any how this that with from than more have were what when there total"


class _Statement(NamedTuple):
    stems: frozenset[str]
    numbers: Pool
    seconds: Pool
    untimed: Pool

    def has(self, claim: Claim, in_seconds: Claim) -> bool:
        if claim.seconds:
            return self.seconds.supports(in_seconds) or self.untimed.supports(claim)
        return (self.untimed if claim.counts or claim.is_share else self.numbers).supports(claim)


class Taught:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def _statements(self) -> list[_Statement]:
        """Each line with a number. It is about its own words, and those of its heading or its table's header."""
        found = []
        for text in self._texts:
            heading = last = ""
            for line in text.splitlines():
                if line.startswith("#") or line.endswith(":") or (line.startswith("|") and not last.startswith("|")):
                    heading = line
                last = line
                if numbers := set(written(line)):
                    timed = list(lengths(line))
                    seconds = Pool(number * unit for number, unit in timed)
                    untimed = Pool(numbers - {number for number, _ in timed})
                    found.append(_Statement(stems(f"{heading} {line}"), Pool(numbers), seconds, untimed))
        return found

    def has(self, claim: Claim) -> bool:
        """Whether the number is anywhere in them. Code may have a length of time in any unit."""
        timed = [Claim(claim.numeral, factor=Decimal(unit)) for unit in TIME_UNITS]
        return any(one.numbers.supports(claim) or any(map(one.seconds.supports, timed)) for one in self._statements)

    def supports(self, claim: Claim, context: str, *, is_cited: bool = False, data: str = "") -> bool:
        """Whether a statement has the number and shares words with its `context`. One that `is_cited` needs fewer."""
        return self.shares_words(claim, context, 1 + (len(self._statements) > _FEW) - is_cited, data)

    def shares_words(self, claim: Claim, context: str, needed: int = 1, data: str = "") -> bool:
        """Whether a statement has the number and enough of the context's words, not only those of the `data`."""
        # A rule is quoted as it stands, so "about" buys it no room.
        claim, said, plain = replace(claim, before=""), stems(context), stems(data)
        in_seconds = claim.counted_in(1)
        return any(
            len(one.stems & said) >= needed and (not needed or (one.stems - plain or one.stems) & said)
            for one in self._statements
            if one.has(claim, in_seconds)
        )


@lru_cache(maxsize=8)
def stems(text: str) -> frozenset[str]:
    words = re.findall(r"[\u3040-\u9fff]|[^\W\d_]{3,}|[^\W\d]\d|\b[A-Z]{2}\b|[\uac00-\ud7af]{2}", text)
    return frozenset(word.casefold().removesuffix("s")[:5] for word in set(words) if word.lower() not in _VAGUE.split())
