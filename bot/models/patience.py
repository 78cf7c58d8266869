"""Makes any provider's client stream, try again after a passing fault, and give up when the model falls silent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel

from bot.models.stand_ins import current_stand_ins
from bot.models.statuses import status_of

_FIRST_REST_SECONDS = 0.5


@cache
def patient(client: type[BaseChatModel]) -> type[BaseChatModel]:
    """Silence is counted between the pieces of a reply, so bytes that never make one do not keep a call alive."""

    class Patient(client):  # type: ignore[valid-type, misc]
        silence_seconds: float
        retries: int
        uses_stand_ins: bool
        call_options: dict[str, Any] = {}

        async def ainvoke(self, input: Any, *arguments: Any, **options: Any) -> Any:
            """Every request to a chat model leaves here."""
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
                    while piece is not None:
                        yield piece
                        piece = await self._next(pieces)
                    return

        async def _next(self, pieces: AsyncIterator[Any]) -> Any:
            async with asyncio.timeout(self.silence_seconds):
                return await anext(pieces, None)

        def _is_ours_to_retry(self, error: Exception) -> bool:
            """A client retries a bad HTTP status itself, if at all, but never an error that comes inside a stream."""
            was_retried = "max_retries" in client.model_fields and hasattr(error, "response")
            return not was_retried and (status_of(error) == 429 or status_of(error) >= 500)

        async def _agenerate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
            async with asyncio.timeout(self.silence_seconds):
                return await super()._agenerate(messages, stop, run_manager, **self.call_options | options)

    return Patient
