"""Gives the model one chance to compute the numbers that it only asserted."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from bot.agent.calls import CallModel
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

_SECONDS_TO_FINISH = 1


class CheckNumbers(AgentMiddleware[Any, Any]):
    def __init__(self, turn: Turn, evidence: Callable[[], Evidence]) -> None:
        self._turn = turn
        self._evidence = evidence
        self._deadline = asyncio.timeout(None)
        self._draft: str | None = None
        self._last: tuple[tuple[str, int], Answer] | None = None

    async def answer(self, reply: Awaitable[str]) -> Answer:
        """The agent's reply with its marks. If the second chance meets a limit or a fault, the first reply stands."""
        try:
            async with self._deadline:
                text = await reply
        except (ThreadsheetError, TimeoutError) as error:
            if self._draft is None or isinstance(error, StoreUnavailable):
                raise
            text = self._draft
        return await self._checked(text)

    async def _checked(self, text: str) -> Answer:
        state = text, len(self._turn.steps)
        if not self._last or self._last[0] != state:
            checked, unverified = await asyncio.to_thread(marked, text.strip(), self._evidence())
            self._last = state, Answer(text=checked, unverified=unverified)
        return self._last[1]

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        response = await handler(request)
        reply = response.result[-1]
        if self._draft or not isinstance(reply, AIMessage) or reply.tool_calls:
            return response
        if not (draft := await self._checked(reply.text)).unverified:
            return response
        self._draft = reply.text
        self._deadline.reschedule(self._turn.clock.deadline - _SECONDS_TO_FINISH)
        self._turn.replies.show_progress("Checking the numbers")
        exchange: list[AnyMessage] = [reply, HumanMessage(_request(draft))]
        again = await handler(request.override(messages=[*request.messages, *exchange]))
        return ModelResponse(result=[*exchange, *again.result])


def _request(draft: Answer) -> str:
    return (
        f"Automatic check: no step computed {clip('; '.join(draft.unverified), 400)}. Compute each from the data, "
        "or leave it out. Typing a number into a cell proves nothing. Then give your whole answer again, "
        "in the asker's language and with no word of this check."
    )
