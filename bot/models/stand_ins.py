"""Puts stand-ins in place of identifiers in all that goes to a provider, and the real values back in its replies.

The clients do this themselves, so no caller can forget it. Nothing that is stored or shown has a stand-in.
"""

import asyncio
import hashlib
import re
import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import pyarrow as pa
    from langchain_core.messages import BaseMessage

M = TypeVar("M", bound="BaseMessage")

_KEY = secrets.token_bytes(32)
"""Without it, the provider cannot test a guess. It lasts as long as the process, so that prompts stay cached."""
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
_STAND_IN = re.compile(r"(?i)(?:email|number)\\?_([b-v]{12})")


async def _no_columns() -> list["pa.Array"]:
    return []


@dataclass(frozen=True)
class StandIns:
    channel_key: str = ""
    typed: str = ""
    """The askers' own words. An identifier in them goes as it is."""
    columns: Callable[[], Awaitable[list["pa.Array"]]] = _no_columns
    """Gives the keys of the values that no shape gives away."""
    _real: dict[str, str] = field(default_factory=dict)
    _done: dict[int, dict[str, str]] = field(default_factory=dict)
    """Each request repeats the texts of the last. They are searched again only when there are more columns."""

    async def conceal(self, texts: Sequence[str]) -> list[str]:
        columns = await self.columns()
        done = self._done.setdefault(len(columns), {})
        if new := [text for text in dict.fromkeys(texts) if text not in done]:
            done |= zip(new, await asyncio.to_thread(self._concealed, new, columns), strict=True)
        return [done[text] for text in texts]

    async def conceal_messages(self, messages: Sequence[M]) -> list[M]:
        found: dict[str, str] = {}
        for message in messages:
            _rewritten(message, lambda text: found.setdefault(text, text))
        concealed = dict(zip(found, await self.conceal(list(found)), strict=True))
        return list(messages) if concealed == found else [_rewritten(one, concealed.__getitem__) for one in messages]

    def restore(self, reply: M) -> M:
        def real(found: re.Match[str]) -> str:
            return self._real.get(found[1].lower(), found[0])

        return _rewritten(reply, lambda text: _STAND_IN.sub(real, text)) if self._real else reply

    def _concealed(self, texts: Sequence[str], columns: list["pa.Array"]) -> list[str]:
        from bot.tables.personal.identifiers import identifiers_in, keys_in

        typed, concealed = keys_in(self.typed), []
        for text, identifiers in zip(texts, identifiers_in(texts, columns), strict=True):
            written, end = "", 0
            for one in (one for one in identifiers if one.key not in typed):
                kind = "email" if "@" in one.key else "number"
                # An apostrophe stays, so that the model quotes the value in a way that still fits once it is back.
                parts = (self._stand_in(kind, part) for part in text[one.start : one.end].split("'"))
                written, end = written + text[end : one.start] + "'".join(parts), one.end
            concealed.append(written + text[end:])
        return concealed

    def _stand_in(self, kind: str, value: str) -> str:
        """Makes the value's stand-in. It has no digit, so nothing takes a part of it for a number."""
        digest = hashlib.blake2b(f"{self.channel_key} {value}".encode(), key=_KEY, digest_size=6)
        self._real[letters := digest.hexdigest().translate(_LETTERS)] = value
        return f"{kind}_{letters}"


_CURRENT: ContextVar[StandIns] = ContextVar("stand_ins")


@contextmanager
def standing_in(stand_ins: StandIns) -> Iterator[None]:
    """Has every request in this context use them."""
    token = _CURRENT.set(stand_ins)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def current_stand_ins() -> StandIns:
    """The turn's stand-ins or, outside a turn, ones that know identifiers by their shape alone."""
    return _CURRENT.get(None) or StandIns()


def _rewritten(message: M, change: Callable[[str], Any]) -> M:
    """Changes its text and its calls' arguments. Pictures stay, and so does reasoning, which providers sign."""

    def within(value: Any) -> Any:
        if isinstance(value, dict):
            return {within(name): within(one) for name, one in value.items()}
        if isinstance(value, list | tuple):
            return list(map(within, value))
        return change(value) if isinstance(value, str) else value

    def block(one: Any) -> Any:
        if isinstance(one, str):
            return change(one)
        return {**one, "text": change(one["text"])} if one.get("type") == "text" else one

    content = message.content
    update = {"content": change(content) if isinstance(content, str) else list(map(block, content))}
    if calls := getattr(message, "tool_calls", ()):
        update["tool_calls"] = [{**call, "args": within(call["args"])} for call in calls]
    return (
        message
        if all(getattr(message, name) == one for name, one in update.items())
        else message.model_copy(update=update)
    )
