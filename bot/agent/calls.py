"""Sees that every model call ends in a usable reply or a plain error, and counts its tokens."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage

from bot.agent.model_errors import explaining_model_errors
from bot.context import Turn
from bot.errors import Stopped

MAX_CORRECTIONS = 2

CallModel = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]


class ModelCalls(AgentMiddleware[Any, Any]):
    def __init__(self, turn: Turn) -> None:
        self._turn = turn

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        for _ in range(1 + MAX_CORRECTIONS):
            with explaining_model_errors(self._turn.settings.model_name):
                response = await handler(request)
            reply = response.result[-1]
            assert isinstance(reply, AIMessage)
            if usage := reply.usage_metadata:
                self._turn.add_usage(usage["input_tokens"], usage["output_tokens"])
            if not (correction := _correction(reply)):
                return response
            request = request.override(messages=[*request.messages, HumanMessage(correction)])
        raise Stopped("I stopped, because the model kept replying with neither a valid action nor an answer.")


def _correction(reply: AIMessage) -> str | None:
    if reply.invalid_tool_calls:
        return 'The arguments of your tool call were not valid JSON. Call it again, as in {"code": "len(df)"}.'
    if not reply.tool_calls and not reply.text.strip():
        return "Your reply was empty. Call a tool, or give the answer."
    return None
