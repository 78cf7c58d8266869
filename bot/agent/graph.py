"""One compiled agent serves every turn, since compiling it takes longer than a cell. Each turn brings its own parts."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from bot.agent.calls import CallModel
from bot.agent.steps import CallTool

_RUNNING: ContextVar["Agent"] = ContextVar("agent")
"""Not the graph's own context, which a custom tool would be given."""


@dataclass(frozen=True)
class Agent:
    model: BaseChatModel
    tools: Sequence[BaseTool]
    middleware: Sequence[AgentMiddleware[Any, Any]]
    """Each wraps the calls of the model, of the tools, or both. The first is the outermost."""

    async def reply_to(self, question: str) -> str:
        token = _RUNNING.set(self)
        try:
            state = await _graph().ainvoke({"messages": [HumanMessage(question)]})
        finally:
            _RUNNING.reset(token)
        return str(state["messages"][-1].text)

    def around(self, hook: str, handler: Any) -> Any:
        for layer in reversed(self.middleware):
            if getattr(type(layer), hook) is not getattr(AgentMiddleware, hook):
                handler = partial(getattr(layer, hook), handler=handler)
        return handler


class _TurnsParts(AgentMiddleware[Any, Any]):
    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        agent = _RUNNING.get()
        call: CallModel = agent.around("awrap_model_call", handler)
        return await call(request.override(model=agent.model, tools=list(agent.tools)))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolMessage | Command[Any]:
        agent = _RUNNING.get()
        tools, name = {tool.name: tool for tool in agent.tools}, request.tool_call["name"]

        async def refuse(_: ToolCallRequest) -> ToolMessage:
            text = f"Error: {name} is not a valid tool, try one of [{', '.join(tools)}]."
            return ToolMessage(text, tool_call_id=request.tool_call["id"], status="error")

        call: CallTool = agent.around("awrap_tool_call", handler if name in tools else refuse)
        return await call(request.override(tool=tools[name]) if name in tools else request)


@cache
def _graph() -> Any:
    no_model: Any = None
    return create_agent(no_model, middleware=[_TurnsParts()])
