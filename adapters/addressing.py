"""Tells a post that speaks to the bot from people talking to each other, where no mention settles it."""

import re

from bot.messages import Question
from bot.sources.guides import GUIDE_ENDINGS

_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_EMOJI = re.compile(r":[\w+-]+:")
_PLEASANTRY = re.compile(
    r"((many|thanks?|you|thx|ty|cheers|so|very|much|a lot|all|ok(ay)?|cool|nice|great|good|perfect|awesome|wow|lol"
    r"|(ha)+|hm+|oh|got it|i see|makes sense|interesting|helpful|neat|work|job|that s|this is|looks|agreed"
    r"|merci|danke|gracias|grazie|obrigad[oa]|bedankt) )*"
)
_REQUEST = re.compile(
    r"((ok(ay)?|so|and|now|also|then|please|(can|could|would) you) )*"
    r"(what|which|how|who|when|where|why|(is|are) there|show|plot|chart|graph|draw|list|compare|count|sum|total"
    r"|average|mean|median|top|break|split|group|sort|filter|find|give|calculate|summari[sz]e|describe"
    r"|(bar|line|pie|scatter) (chart|plot|graph)|histogram|(and|now|same) (by|for|in|per)"
    r"|only|exclude|excluding|without) "
)
_QUESTION = re.compile(
    r"(and|by|per|for|in|(is|are|was|were|do|does|did|has|have)(?! (i|we|he|she) )"
    r"|und|warum|wie|wieso|wieviele?|welche[rsn]?|wer|pro|nach|et|pourquoi|combien|quel(le)?s?|par"
    r"|y|por|cual|cuant[oa]s?|e|qual[ei]?|quant[oaie]s?|en|waarom|hoeveel|welke) "
)
"""Openings that ask about data only where a question mark ends the text."""
_PERSONAL = re.compile(r"(?<!can )(?<!could )(?<!would )\b(you|your|everyone|anyone|folks|guys)\b|^(what|how) an? ")
_CHATTY = re.compile(r"\b(i|we|you|he|she|let s|yes|yeah|yep|nope|sure|sorry|no (worries|problem)|will do)\b|^that ")


def is_for_bot(question: Question, *, has_asked: bool) -> bool:
    """Whether a post in the bot's thread is for it. Whoever has asked there may use any words; others must ask."""
    return not _PLEASANTRY.fullmatch(_words(question.text)) if has_asked else is_request(question)


def is_request(question: Question) -> bool:
    """Whether the post is a command, or opens as a question about data does. In other alphabets any question counts."""
    text, route = question.text, question.route
    words = _words(route.text if route.is_private else text)
    if words == "stop " or route.is_instruction:
        return True
    is_question = text.rstrip().endswith(("?", "\uff1f", "؟")) and (_QUESTION.match(words) or not words.isascii())
    return bool(is_question or _REQUEST.match(words)) and not _PERSONAL.search(words)


def may_be_a_retort(question: Question) -> bool:
    """Whether it matters who spoke last: "yes, I think so" could answer the bot or a colleague."""
    return bool(_CHATTY.search(_words(question.text))) and not is_request(question)


def is_spreadsheet(name: str) -> bool:
    return name.lower().endswith(_SPREADSHEETS)


def is_data_file(name: str) -> bool:
    return name.lower().endswith((*_SPREADSHEETS, *GUIDE_ENDINGS))


def is_dropped_for_bot(name: str, question: Question) -> bool:
    """Whether a file posted with no mention is for the bot. A document, unlike a spreadsheet, needs a request."""
    return is_spreadsheet(name) or (is_data_file(name) and is_request(question))


def is_remark(question: Question) -> bool:
    """Whether a post that the bot let pass adds anything to a discussion."""
    return not (_PLEASANTRY.fullmatch(_words(question.text)) or question.route.command)


def may_be_table(name: str) -> bool:
    """Whether the file is no picture, video or sound. Better that the reader says no than an older table answers."""
    return not name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".mov", ".mp4", ".m4a"))


def _words(text: str) -> str:
    """The text's words in lower case, each followed by a space."""
    return "".join(f"{word} " for word in re.findall(r"\w+", _EMOJI.sub(" ", text).lower()))
