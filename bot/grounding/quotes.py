"""Tells whether an answer only repeats a number that a person wrote, or gives it out as a finding."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property, lru_cache

from bot.grounding.claims import Claim
from bot.grounding.printed import Pool, written

_QUOTED = re.compile(
    r"(?:[\"“„«]|\b(?:not|n't|instead of|your|if|assum\w+|claim\w*|said|quoted|nicht|statt|pas|no|não|niet|non|не)\b"
    r"(?: the| of| a)?)[\s*_]*[A-Z]{0,3}[$€£¥₹]?\s?$",
    re.IGNORECASE,
)
_ATTRIBUTED = re.compile(
    r"[\s*_]*(?:\w+ )?(?:(?:that |as )?you (?:\w+ed|said|gave|ask|mention)\b|claim|target|is (?:not|wrong)"
    r"|is too|(?:that )?(?:was )?(?:quoted|mentioned|claimed))"
)
_AGREES = re.compile(r"\W*(?:yes|correct|right|confirmed|that(?:'s| is) (?:right|correct)|ja|oui|sí|sim|sì|да)\b", re.I)
_ACKNOWLEDGES = re.compile(r"\W*(?:noted|got it|understood|ok(?:ay)?|will do|verstanden|compris|entendido)\b", re.I)
_SENTENCE_END = re.compile(r"[.!?。](?:\s|$)|\n")
_FEW = 40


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


class Taught:
    """The numbers in a channel's notes and guides. A handbook has most small numbers, so its words must fit too."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def _lines(self) -> list[tuple[set[str], Pool]]:
        lines = [line for text in self._texts for line in text.splitlines() if re.search(r"\w", line)]
        return [(_stems(line), pool) for line in lines if (pool := Pool(written(line)))]

    def supports(self, claim: Claim, sentence: str | None = None) -> bool:
        """With no `sentence`, a number anywhere in them counts."""
        stems = _stems(sentence) if sentence is not None and len(self._lines) > _FEW else None
        return any(pool.supports(claim) for own, pool in self._lines if stems is None or len(own & stems) > 1)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[\u3040-\u9fff]|[^\W\d]\w{3,}|[^\W\d]\d", text.casefold())}
