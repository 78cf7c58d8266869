"""Makes any provider's client stream, and give up only when the model falls silent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel


@cache
def patient(client: type[BaseChatModel]) -> type[BaseChatModel]:
    """Silence is counted between the pieces of a reply, so bytes that never make one do not keep a call alive."""

    class Patient(client):  # type: ignore[valid-type, misc]
        silence_seconds: float
        call_options: dict[str, Any] = {}

        def _should_stream(self, **options: Any) -> bool:
            return bool(super()._should_stream(**options | {"stream": True}))

        async def _astream(self, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
            async with aclosing(super()._astream(*arguments, **self.call_options | options)) as pieces:
                while True:
                    async with asyncio.timeout(self.silence_seconds):
                        piece = await anext(pieces, None)
                    if piece is None:
                        return
                    yield piece

        async def _agenerate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
            async with asyncio.timeout(self.silence_seconds):
                return await super()._agenerate(messages, stop, run_manager, **self.call_options | options)

    return Patient
