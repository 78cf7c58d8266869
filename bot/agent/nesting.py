"""Hands LangChain several middleware as one. It wraps each that it is given in a tracer, which costs a millisecond."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from bot.agent.calls import CallModel


class Nested(AgentMiddleware[Any, Any]):
    """For middleware that only wraps the model's calls. The first is the outermost."""

    def __init__(self, *layers: AgentMiddleware[Any, Any]) -> None:
        self._layers: Sequence[Any] = layers

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        for layer in reversed(self._layers):
            handler = partial(layer.awrap_model_call, handler=handler)
        return await handler(request)
