"""`private:` asks a question whose answer goes to the asker alone. The turn takes the word off, and does the rest."""

import re

from bot.commands.command import Command
from bot.errors import Refused
from bot.messages import Answer
from bot.runtime.turn_state import Turn

_VERB = r"(?:answer|reply|respond|tell me|send (?:it|me|the answer))(?: (?:to )?me| this| it)?"
_HOW = r"(?:privately|in private|(?:by|via|in a) (?:dm|direct message))"
_REQUEST = rf"(?:please )?(?:{_VERB} {_HOW}|dm me(?: the answer)?)(?:,? please)?"
# The word alone needs punctuation, or "privately held firms" would lose it.
_OPENING = re.compile(rf"(?i)(?:{_HOW}|just for me) ?[:,]|{_REQUEST}\b ?[:,.]?")
_CLOSING = re.compile(rf"(?i)(?:(?<=[?.!])|[,;(]| and(?= {_REQUEST})) ?(?:{_REQUEST}|{_HOW}(?:,? please)?)[.!)]*$")
_LONGEST_CLOSING = 80


def without_request(text: str, command: Command | None) -> str | None:
    """The message without the words that ask for a private answer, or None if it has none.

    `command` is the one that it reads as. The text of a note or a persona may have any words.
    """
    if command is PRIVATE:
        return PRIVATE.argument(text)
    if command and not command.takes_files:
        return None
    if found := _OPENING.match(text := text.strip()):
        return text[found.end() :].strip() or None
    found = _CLOSING.search(text, max(0, len(text) - _LONGEST_CLOSING))
    return text[: found.start()].strip() or None if found else None


async def _explain(turn: Turn, text: str) -> Answer:
    """Refuses with an example. It is reached only where no question follows."""
    raise Refused("Only a question can be private, as in `private: total revenue by region`.")


PRIVATE = Command("private: QUESTION", "answers you alone, by direct message.", _explain, is_remembered=False)
COMMANDS = [PRIVATE]
