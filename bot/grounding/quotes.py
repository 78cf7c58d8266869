"""Tells whether an answer only repeats a number that a person wrote, or gives it out as a finding."""

import re
from bisect import bisect
from functools import lru_cache

from bot.grounding.claims import Claim

_QUOTED = re.compile(
    r"(?:[\"“„«]|\b(?:not|n't|instead of|your|if|assum\w+|claim\w*|said|quoted|nicht|statt|pas|no|não|niet|non|не)\b"
    r"(?: the| of| a)?)[\s*_]*[A-Z]{0,3}[$€£¥₹]?\s?$",
    re.IGNORECASE,
)
_ATTRIBUTED = re.compile(
    r"[\s*_]*(?:\w+ )?(?:(?:that |as )?you (?:\w+ed|said|gave|ask|mention)\b|claim|target|is (?:not|wrong)"
    r"|is too|(?:that )?(?:was )?(?:quoted|mentioned|claimed))"
)
_AGREES = re.compile(
    r"\W*(?:yes|indeed|correct|right|confirmed|that(?:'s| is) (?:right|correct)|ja|oui|sí|sim|sì|да)\b", re.I
)
_ACKNOWLEDGES = re.compile(r"\W*(?:noted|got it|understood|ok(?:ay)?|will do|verstanden|compris|entendido)\b", re.I)
_ASKS = re.compile(r"[?？]|^\W*(?:is|was|are|were|did|does)\b|\b(?:confirm|verify|check|prüf|bestätig|vérifi)", re.I)
_SENTENCE_END = re.compile(r"[.!?。](?:\s|$)|\n")


def is_quoted(claim: Claim, text: str) -> bool:
    """Whether the answer denies the number, supposes it, or says whose it is."""
    return bool(_QUOTED.search(claim.before) or _ATTRIBUTED.match(text, claim.numeral.end))


def agrees(text: str) -> bool:
    return bool(_AGREES.match(text))


def acknowledges(text: str) -> bool:
    return bool(_ACKNOWLEDGES.match(text))


def sentence_around(claim: Claim, text: str) -> range:
    ends = _sentence_ends(text)
    return range(ends[bisect(ends, claim.numeral.start) - 1], ends[bisect(ends, claim.numeral.end)])


@lru_cache(maxsize=1)
def _sentence_ends(text: str) -> list[int]:
    return [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text) + 1]


def is_asking(message: str) -> bool:
    """Whether a person doubts the numbers in their message. In chat, many leave the question mark out."""
    return bool(_ASKS.search(message))
