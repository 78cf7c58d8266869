"""Tells the words that ask from those around them, such as thanks and reasons, whose dates narrow nothing."""

import re
from collections.abc import Iterable

from bot.retrieval.words import COMMON, name_words, words

_CLAUSE_END = re.compile(
    r"(?i)(?<=[.!?,;:])\s+|\n| [-–] |[—()]| (?=(?:because|but|so|(?:as|and|since) (?:I|we|need|want))\b)"
)
_ASKS = re.compile(
    r"(?i)\?|^(?:among|within|during|in|for|of|from)\b"
    r"|\b(?:wh(?:at|ich|o|en|ere|y)|how|show|give|list|tell|plot|chart|compare|count|total|sum|average"
    r"|(?<!\bI )(?:only|just)"
    r"|focus\w*|look\w* at|filter|limit|restrict|stick|care|exclude|use|meant?|same|instead|numbers|figures|data)\b"
)
_THANKS = re.compile(r"(?i)\W*(?:(?:many )?thank|thx|cheers|hi\b|hello|hey|happy|sorry|like you)")
_OCCASION = re.compile(
    r"(?i)\b(?:for|at|in|before|ahead of|after|from) (?:(?:my|our|the|an?) )?"
    r"(?:(?:last|this) \w+['’]s|(?-i:[A-Z\d])\S+)"
    r" (?:\w+ )?(?:meeting|presentation|deck|slides|talk|offsite|newsletter|stand-?up)\b"
)
_FRAGMENT = 3
"""A clause of up to this many words, such as "turnover in March", only makes sense as a part of the request."""


def without_small_talk(message: str, names: Iterable[str]) -> str:
    """The message's clauses that ask, or all of it if none does. `names` are those of the tables and columns."""
    named = {word.removesuffix("s") for name in names for word in name_words(name) if word not in COMMON}

    def asks(clause: str) -> bool:
        said = (word.removesuffix("s") for word in words(clause) if not word.isdigit())
        return bool(_ASKS.search(clause)) or not named.isdisjoint(said)

    def is_fragment(clause: str) -> bool:
        said = [word for word in words(clause) if not word.isdigit()]
        return not _THANKS.match(clause) and (len(said) <= _FRAGMENT or len(set(said) - COMMON) <= 1)

    clauses = _CLAUSE_END.split(_OCCASION.sub("", message))
    if not any(map(asks, clauses)):
        return message
    return " ".join(clause for clause in clauses if asks(clause) or is_fragment(clause))
