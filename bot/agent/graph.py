"""The one loop. Compiling it is slow, so that is done once, and each run brings its own parts."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context, ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
from langchain_core.language_models import BaseChatModel, ParrotFakeChatModel
from langchain_core.messages import AnyMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool

Handler = Callable[[Any], Awaitable[Any]]


@dataclass(frozen=True)
class Agent:
    model: BaseChatModel
    tools: Sequence[BaseTool]
    middleware: Sequence[AgentMiddleware[Any, Any]]
    """The first is the outermost."""
    system_prompt: str | None = None

    async def run(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """The messages, followed by those of this run."""
        token = _running.set(self)
        try:
            return list((await self._graph().ainvoke({"messages": list(messages)}))["messages"])
        finally:
            _running.reset(token)

    def _graph(self) -> Any:
        """The shared loop, unless a middleware needs more than to wrap calls: then one is compiled for this run."""
        if all(map(_only_wraps_calls, self.middleware)):
            return _shared_graph()
        return create_agent(self.model, self.tools, system_prompt=self.system_prompt, middleware=self.middleware)

    def wrapped(self, hook: str, handler: Handler) -> Handler:
        for layer in reversed(self.middleware):
            if getattr(type(layer), hook) is not getattr(AgentMiddleware, hook):
                handler = partial(getattr(layer, hook), handler=handler)
        return handler


def _only_wraps_calls(layer: AgentMiddleware[Any, Any]) -> bool:
    hooks = {name for name, value in vars(AgentMiddleware).items() if inspect.isfunction(value) and name[0] != "_"}
    own = {name for name in hooks if getattr(type(layer), name) is not getattr(AgentMiddleware, name)}
    has_parts = getattr(layer, "tools", None) or layer.state_schema not in (AgentState, AgentMiddleware().state_schema)
    return own <= {"awrap_model_call", "awrap_tool_call"} and not has_parts


# The running agent is kept out of the graph's own context, since that is handed to custom tools.
_running: ContextVar[Agent] = ContextVar("agent")


class _WithParts(AgentMiddleware[Any, Any]):
    async def awrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        agent = _running.get()
        system = SystemMessage(agent.system_prompt) if agent.system_prompt else None
        request = request.override(model=agent.model, tools=list(agent.tools), system_message=system)
        return await agent.wrapped("awrap_model_call", handler)(request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Any:
        agent = _running.get()
        tools = {tool.name: tool for tool in agent.tools}

        async def call_if_known(request: ToolCallRequest) -> Any:
            if request.tool:
                return await handler(request)
            text = f"There is no tool {request.tool_call['name']}. The tools are: {', '.join(tools)}."
            return ToolMessage(text, tool_call_id=request.tool_call["id"], status="error")

        if tool := tools.get(request.tool_call["name"]):
            request = request.override(tool=tool)
        return await agent.wrapped("awrap_tool_call", call_if_known)(request)


async def _in_place(_: object, context: Context, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return context.run(work, *arguments, **options)


@cache
def _shared_graph() -> Any:
    # LangChain hands its tracing to a thread twice for each call, even while tracing is off.
    langsmith.set_runtime_overrides(aio_to_thread=_in_place)
    # The model named here is never called: `_WithParts` puts the run's own in its place.
    return create_agent(ParrotFakeChatModel(), middleware=[_WithParts()])
