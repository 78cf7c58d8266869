"""Asks a model for its final value, and finds that value in its reply."""

import json
import re

from pydantic import JsonValue

from bot.evaluation.cases import Case
from bot.grounding.marks import MARK as UNVERIFIED

_SHAPES = {
    "bool": "true or false",
    "number": "one number",
    "text": "one string",
    "contains": "one short string",
    "list": "an array",
}
_MARK = re.compile(r"final (?:value|answer)[*_`]*\s*:[*_]*", re.IGNORECASE)
_NAMED = re.compile(r"@(\w+)\[([^\]]*)\]")


def asking_for_value(case: Case) -> str:
    """The question as a model gets it. It learns the shape of the answer, and none of its values."""
    names = json.dumps(list(case.answer), ensure_ascii=False) if isinstance(case.answer, dict) else ""
    shape = _SHAPES.get(case.match, f"an object with the keys {names}")
    return (
        f'{case.question}\n\nEnd your reply with a line "Final value: " and the answer alone, in JSON: {shape}, '
        "or null if the data cannot answer."
    )


def final_value(reply: str) -> JsonValue:
    """What follows the last mark. A reply with no mark is taken whole, and so passes only if it holds one value."""
    *before, last = _MARK.split(reply.replace(UNVERIFIED, ""))
    text = re.sub(r"^```\w*", "", last.strip()).strip("`* \n")
    try:
        value: JsonValue
        value, end = json.JSONDecoder().raw_decode(text)
        # "1,250" and "3 or 4" start as JSON does, but are not what that start says.
        if isinstance(value, list | dict) or not text[end:].partition("\n")[0].strip("`*. "):
            return value if before or end == len(text) else text
    except (ValueError, RecursionError):
        pass
    return dict(_NAMED.findall(text) or _NAMED.findall(reply)) or (text.partition("\n")[0] if before else text)
