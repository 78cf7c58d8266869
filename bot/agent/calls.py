"""Sees that every model call ends in a usable reply or a plain error, and counts its tokens."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage

from bot.agent.styles import STYLES
from bot.agent.styles.actions import Malformed, example_action, signatures
from bot.errors import Stopped
from bot.models.failures import explaining_model_errors
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

MAX_CORRECTIONS = 2

CallModel = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]


class ModelCalls(AgentMiddleware[Any, Any]):
    """The innermost middleware. Those around it see ordinary tool calls, whatever the action style."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._style = STYLES[turn.settings.style]

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        sent = self._style.prepare(request)
        for _ in range(1 + MAX_CORRECTIONS):
            reply = await self._call(sent, handler)
            try:
                return ModelResponse(result=[self._style.read(reply, request)])
            except Malformed as fault:
                said = AIMessage(clip(reply.text.strip(), 1000) or "(nothing)")
                form = self._style.form(example_action(signatures(request.tools)))
                sent = sent.override(messages=[*sent.messages, said, HumanMessage(f"{fault}\n{form}")])
        raise Stopped(
            "I stopped, because the model kept replying with neither a valid action nor an answer. "
            "Another THREADSHEET_STYLE may suit it better."
        )

    async def _call(self, request: ModelRequest[Any], handler: CallModel) -> AIMessage:
        with explaining_model_errors(self._turn.settings.model_name):
            reply = (await handler(request)).result[-1]
        assert isinstance(reply, AIMessage)
        if usage := reply.usage_metadata:
            self._turn.add_usage(usage["input_tokens"], usage["output_tokens"])
        return reply
