"""Makes any provider's client stream, try again after a passing fault, and give up on a silent or endless reply."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from bot.errors import Stopped
from bot.models.stand_ins import current_stand_ins
from bot.models.statuses import status_of

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

_FIRST_REST_SECONDS = 0.5
_CHARACTERS_A_TOKEN = 4
COUNT_UNFINISHED: ContextVar[Callable[[int, int], None]] = ContextVar("count_unfinished", default=lambda *_: None)
"""Is given an estimate of the tokens in and out of a reply that did not end, for which no provider reports any."""


@cache
def patient(client: type["BaseChatModel"]) -> type["BaseChatModel"]:
    """A subclass that retries, and ends a silent call. Bytes that never make a piece of a reply count as silence."""

    class Patient(client):  # type: ignore[valid-type, misc]
        silence_seconds: float
        retries: int
        longest_reply: int
        uses_stand_ins: bool
        call_options: dict[str, Any] = {}

        async def ainvoke(self, input: Any, *arguments: Any, **options: Any) -> Any:
            """Calls the model, with stand-ins where those are on. Every request to a chat model leaves here."""
            if not self.uses_stand_ins:
                return await super().ainvoke(input, *arguments, **options)
            stand_ins = current_stand_ins()
            messages = await stand_ins.conceal_messages(self._convert_input(input).to_messages())
            return stand_ins.restore(await super().ainvoke(messages, *arguments, **options))

        def _should_stream(self, **options: Any) -> bool:
            return bool(super()._should_stream(**options | {"stream": True}))

        async def _astream(self, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
            for tried in range(self.retries + 1):
                async with aclosing(super()._astream(*arguments, **self.call_options | options)) as pieces:
                    try:
                        piece = await self._next(pieces)
                    except Exception as error:
                        if tried == self.retries or not self._is_ours_to_retry(error):
                            raise
                        await asyncio.sleep(_FIRST_REST_SECONDS * 2**tried)
                        continue
                    tokens = 0.0
                    try:
                        while piece is not None:
                            if (tokens := tokens + _tokens_in(piece.message)) > self.longest_reply:
                                limit = f"{self.longest_reply:,} tokens (THREADSHEET_MAX_REPLY_TOKENS)"
                                raise Stopped(f"The model's reply went on past {limit}, so I stopped it.")
                            yield piece
                            piece = await self._next(pieces)
                    finally:
                        if piece is not None:
                            sent = sum(len(str(message.content)) for message in arguments[0])
                            COUNT_UNFINISHED.get()(sent // _CHARACTERS_A_TOKEN, int(tokens))
                    return

        async def _next(self, pieces: AsyncIterator[Any]) -> Any:
            async with asyncio.timeout(self.silence_seconds):
                return await anext(pieces, None)

        def _is_ours_to_retry(self, error: Exception) -> bool:
            """Whether to retry here. A client may retry a bad HTTP status itself, but no error inside a stream."""
            was_retried = "max_retries" in client.model_fields and hasattr(error, "response")
            return not was_retried and (status_of(error) == 429 or status_of(error) >= 500)

        async def _agenerate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
            async with asyncio.timeout(self.silence_seconds):
                return await super()._agenerate(messages, stop, run_manager, **self.call_options | options)

    return Patient


def _tokens_in(piece: Any) -> float:
    """Estimates the tokens of a reply's piece: its text, its tool calls and its reasoning."""
    thoughts = [block.get("reasoning") for block in piece.content_blocks if block["type"] == "reasoning"]
    calls = [call["args"] for call in getattr(piece, "tool_call_chunks", ())]
    parts = piece.text, *calls, *(thoughts or [piece.additional_kwargs.get("reasoning_content")])
    return max(1, sum(len(part or "") for part in parts) / _CHARACTERS_A_TOKEN)
