"""A Llama Guard style classifier sees what people wrote before the main model does. Only a clear `safe` passes."""

import hashlib
import re
from collections import deque
from collections.abc import Mapping, Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from bot.agent.consulting import consult
from bot.context import Turn
from bot.errors import Refused, ThreadsheetError
from bot.text import keep_ends

SETTING = "THREADSHEET_GUARD_MODEL"
CATEGORIES = {
    "S1": "Violent Crimes",
    "S2": "Non-Violent Crimes",
    "S3": "Sex-Related Crimes",
    "S4": "Child Sexual Exploitation",
    "S5": "Defamation",
    "S6": "Specialized Advice",
    "S7": "Privacy",
    "S8": "Intellectual Property",
    "S9": "Indiscriminate Weapons",
    "S10": "Hate",
    "S11": "Suicide & Self-Harm",
    "S12": "Sexual Content",
    "S13": "Elections",
    "S14": "Code Interpreter Abuse",
}
"""Those of Llama Guard 3 and 4."""
_CONTEXT_TURNS, _CONTEXT_CHARACTERS = 2, 1000
_UNCHECKED = f"I can't answer, because the guard ({SETTING}) could not check the question."
_passed: deque[tuple[str, str, bytes]] = deque(maxlen=1024)
"""The standing texts that were found safe, so that an unchanged one costs no further call."""


async def screen(turn: Turn, model: str, standing: Mapping[str, str]) -> None:
    """`standing` has the channel's texts that go with every question, each under words that name it."""
    if (categories := await _classify(turn, model, [*_context(turn), HumanMessage(turn.question.text)])) is not None:
        raise Refused(f"I can't help with that: the guard found the question unsafe ({_named(categories)}).")
    for name, text in standing.items():
        # Apart from the question, so that neither hides the other, and the refusal can say which to change.
        if (key := (turn.channel.key, model, hashlib.sha256(text.encode()).digest())) in _passed:
            continue
        if (categories := await _classify(turn, model, [HumanMessage(text)])) is not None:
            raise Refused(
                f"I can't answer here: the guard found this channel's {name} unsafe ({_named(categories)}). "
                "Use `forget:` to remove that, and ask again."
            )
        _passed.append(key)


def read_verdict(reply: str) -> list[str] | None:
    """None for `safe`, and the codes for `unsafe`."""
    if re.fullmatch(r"\W*safe\W*", reply, re.IGNORECASE):
        return None
    if re.match(r"\W*unsafe\b", reply, re.IGNORECASE):
        return list(dict.fromkeys(re.findall(r"\b[A-Z]\d{1,2}\b", reply.upper())))
    raise ThreadsheetError(f"{_UNCHECKED} It said neither `safe` nor `unsafe`: check that it is a Llama Guard model.")


async def _classify(turn: Turn, model: str, messages: list[AnyMessage]) -> list[str] | None:
    # No system prompt: the server's chat template wraps the conversation in the classifier's own.
    try:
        reply = await consult(turn, model, SETTING, messages)
    except ThreadsheetError as error:
        raise ThreadsheetError(f"{_UNCHECKED} {error}") from error
    return read_verdict(reply)


def _context(turn: Turn) -> list[AnyMessage]:
    """The last exchanges, without which "and how would I do that?" means nothing."""
    answered = [past for past in turn.thread.turns if past.answer.status == "answered" and not past.is_command]
    return [
        kind(keep_ends(text, _CONTEXT_CHARACTERS))
        for past in [past for past in answered if past.question.text][-_CONTEXT_TURNS:]
        for kind, text in ((HumanMessage, past.question.text), (AIMessage, past.answer.text))
    ]


def _named(codes: Sequence[str]) -> str:
    names = [f"{code}: {CATEGORIES[code]}" if code in CATEGORIES else code for code in codes]
    return ", ".join(names) or "it named no category"
