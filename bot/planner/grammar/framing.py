"""The words around a question that change nothing, since the planner's answers have that form anyway."""

import re

from bot.planner.query import Declined

_LONGEST = 1000
_SHAPE = r"(?:an? )?(?:single |\w+[ -]element )?(?:number|list|word|name|category|value|boolean)"
_IDLE = re.compile(
    r"^(?:please )?(?:name|return|retrieve|determine|state|extract) (?=the |all )"
    r"|(?<!\W)\W+(?:(?:answer|reply|respond) (?:with )?)?(?:yes or no|true or false)\W*$"
    rf"|(?<!\W)\W+(?:(?:answer|reply|respond) (?:with|as)|the answer (?:is|should be)) {_SHAPE}"
    r"(?: (?:with|of) \w+ values)?(?:,? even if they are repeated)?\W*$"
    r"|(?<!\W)\W+if there are (?:less|fewer)(?: than \w+)?,? list as many as there are\W*$"
    r"|\b(?:entire|whole|given|provided) (?=dataset|table\W*$)",
    re.IGNORECASE,
)
_INCLUSIVE = re.compile(r"(?i)(\bbetween \S+ and \S+?),? \(?(?:inclusive|including both|both included)(?:\)|\W*$)")


def unframed(question: str) -> str:
    if len(question) > _LONGEST:
        raise Declined("it is longer than the plain questions that I can read")
    return _INCLUSIVE.sub(r"\1", _IDLE.sub("", " ".join(question.split())))
