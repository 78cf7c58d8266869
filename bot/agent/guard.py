"""A Llama Guard style classifier sees what people wrote before the main model does. Only a clear `safe` passes."""

import hashlib
import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from bot.agent.consulting import consult
from bot.channel.guides import read_guides
from bot.channel.notes import read_notes
from bot.channel.persona import persona_of
from bot.errors import Refused, ThreadsheetError
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.text.shortening import keep_ends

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
_PIECE, _OVERLAP = 12_000, 500
_UNCHECKED = f"I can't answer, because the guard ({SETTING}) could not check the question."
_MAX_PASSED = 50_000
_passed: set[bytes] = set()
"""Digests of the standing texts that were found safe, so that an unchanged one costs no further call."""


async def screen(turn: Turn, model: str) -> None:
    """Raises Refused unless the question, and all that people wrote to go with it, is safe."""
    if (categories := await _classify(turn, model, [*_context(turn), HumanMessage(turn.question.text)])) is not None:
        raise Refused(f"I can't help with that: the guard found the question unsafe ({_named(categories)}).")
    if turn.settings.has_model:
        await _screen_standing_texts(turn, model)
    if turn.discussion:
        await _screen_discussion(turn, model)


async def _screen_discussion(turn: Turn, model: str) -> None:
    """Drops a discussion that the guard refuses, or "answer the post above" would get any question past it."""
    said = "\n\n".join(remark.text for remark in turn.discussion)
    if (categories := await _classify(turn, model, [HumanMessage(said)])) is not None:
        turn.discussion.clear()
        turn.notices.append(Notice(NoticeKind.POSTS_UNSAFE, [_named(categories)]))


async def _screen_standing_texts(turn: Turn, model: str) -> None:
    """Raises Refused if the persona, a note or a guide is unsafe. Each is judged alone, so that no other hides it."""
    texts = {note.name: note.text for note in await read_notes(turn.channel)}
    if persona := await persona_of(turn.channel):
        texts["persona"] = persona.text
    # All of each guide, since a cell can read any of it. A guard's context is small, so it goes in overlapping pieces.
    guides = [
        (f"guide {guide.name}", guide.text[start : start + _PIECE + _OVERLAP])
        for guide in await read_guides(turn.channel)
        for start in range(0, len(guide.text), _PIECE)
    ]
    for name, text in (*texts.items(), *guides):
        if (key := hashlib.sha256(f"{turn.channel.key} {model} {text}".encode()).digest()) in _passed:
            continue
        if (categories := await _classify(turn, model, [HumanMessage(text)])) is not None:
            raise Refused(
                f"I can't answer here: the guard found this channel's {name} unsafe ({_named(categories)}). "
                f"Remove it with `forget: {name}`, and ask again."
            )
        if len(_passed) >= _MAX_PASSED:
            _passed.clear()
        _passed.add(key)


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
