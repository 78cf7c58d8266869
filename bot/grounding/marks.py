"""Marks the numbers that trace to nothing."""

import re

from bot.grounding.evidence import Evidence

MARK = " (unverified)"
# The mark must not come between a number and its unit or ending, as in 140kg, 37th or 140 €.
_SUFFIX = re.compile(r"[A-Za-z°]{1,3}\b| ?[€£$](?!\d)")


def marked(text: str, evidence: Evidence) -> tuple[str, tuple[str, ...]]:
    """The text with a mark after each such number, and those numbers as they were written."""
    pieces, numbers, index = [], [], 0
    for numeral in evidence.untraced(text):
        suffix = _SUFFIX.match(text, numeral.end)
        end = suffix.end() if suffix else numeral.end
        # A model may copy the mark from an earlier answer.
        pieces += [text[index:end], "" if text.startswith(MARK, end) else MARK]
        numbers.append(text[numeral.start : numeral.end])
        index = end
    return "".join([*pieces, text[index:]]), tuple(dict.fromkeys(numbers))
