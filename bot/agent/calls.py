"""Sees that every model call ends in a usable reply or a plain error, and counts its tokens."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from bot.agent.styles import STYLES
from bot.agent.styles.actions import Malformed, example_action, signatures
from bot.errors import Stopped
from bot.models.failures import explaining_model_errors
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip, without_padding

MAX_CORRECTIONS = 2
_SHORT_OUTPUT = 500
_PRINTABLE_ROWS = 100

CallModel = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]


class ModelCalls(AgentMiddleware[Any, Any]):
    """The innermost middleware. Those around it see ordinary tool calls, whatever the action style."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._style = STYLES[turn.settings.style]

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        needless = _needless_tools(self._turn)
        tools = [tool for tool in request.tools if getattr(tool, "name", "") not in needless]
        sent = self._style.prepare(request.override(messages=list(map(_unpadded, request.messages)), tools=tools))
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


def _unpadded(message: AnyMessage) -> AnyMessage:
    """People read a step's columns by their alignment. To a model, that is only more tokens."""
    if isinstance(message, ToolMessage) and len(message.text) > _SHORT_OUTPUT:
        return message.model_copy(update={"content": without_padding(message.text)})
    return message


def _needless_tools(turn: Turn) -> set[str]:
    """Those that are not worth describing in every request, since the cell that reads the table does their work.

    They still run if they are called.
    """
    if not (sizes := [table.rows for table in turn.scope.values()]):
        return set()
    return {"calculator", "search_data"} if max(sizes) <= _PRINTABLE_ROWS else {"calculator"}
