"""Runs custom tools so that none can block the bot, outlive its turn, or pass an error off as the answer."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langchain_core.tools import BaseTool, StructuredTool, Tool
from langgraph.types import Command

from bot.agent.calls import CallModel
from bot.agent.steps import CallTool
from bot.runtime.turn_state import Turn


class CustomCalls(AgentMiddleware[Any, Any]):
    def __init__(self, turn: Turn, tools: Sequence[BaseTool]) -> None:
        self._turn = turn
        self._custom = {tool.name: tool for tool in tools}
        # LangChain would end the loop on a direct tool's error too, so `return_direct` is done here instead.
        self.offered = [tool.model_copy(update={"return_direct": False}) for tool in tools]

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolMessage | Command[Any]:
        if tool := self._custom.get(request.tool_call["name"]):
            self._turn.channel.standing.use([tool.name])
            request = request.override(tool=_DetachedTool(name=tool.name, description="", tool=tool, turn=self._turn))
        return await handler(request)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        results: list[ToolMessage] = []
        for message in reversed(request.messages):
            if not isinstance(message, ToolMessage):
                break
            results.insert(0, message)
        if results and all(map(self._is_the_answer, results)):
            return ModelResponse([AIMessage("\n\n".join(result.text for result in results))])
        return await handler(request)

    def _is_the_answer(self, result: ToolMessage) -> bool:
        tool = self._custom.get(result.name or "")
        return bool(tool and tool.return_direct and result.status == "success" and result.text.strip())


class _DetachedTool(BaseTool):
    """Runs `tool` where the turn can walk away from it, and counts the tokens of any model that it calls."""

    tool: BaseTool
    turn: Any

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        """The tool's schema, from which the loop reads which arguments to inject, such as a `ToolRuntime`."""
        return self.tool.get_input_schema(config)

    @property
    def func(self) -> Any:
        """The tool's function, which LangGraph inspects for injected arguments that the schema leaves out."""
        return getattr(self.tool, "func", None) or getattr(self.tool, "coroutine", None)

    def _run(self) -> None:
        raise NotImplementedError

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Any:
        counter = UsageMetadataCallbackHandler()
        config = merge_configs(config, {"callbacks": [counter]})
        if _is_async(self.tool):
            call: asyncio.Future[Any] = asyncio.create_task(self._await(input, config))
        else:
            call = _in_own_thread(partial(self.tool.invoke, input, config))
        try:
            # Shielded, because a tool that swallows its cancellation would otherwise hold the turn.
            return await asyncio.shield(call)
        finally:
            call.cancel()
            for usage in list(counter.usage_metadata.values()):
                self.turn.add_usage(usage["input_tokens"], usage["output_tokens"])

    async def _await(self, input: Any, config: RunnableConfig) -> Any:
        try:
            return await self.tool.ainvoke(input, config)
        except SystemExit as error:
            raise _exited(error) from None


def _is_async(tool: BaseTool) -> bool:
    if isinstance(tool, StructuredTool | Tool):
        return tool.coroutine is not None
    return type(tool)._arun is not BaseTool._arun


def _in_own_thread(function: Callable[[], Any]) -> asyncio.Future[Any]:
    """Runs a function in a daemon thread, so that a hung call neither uses up a pool nor blocks the exit."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function())
        except SystemExit as error:
            outcome.set_exception(_exited(error))
        except StopIteration:
            # An asyncio future cannot hold this one, and would never finish.
            outcome.set_exception(RuntimeError("The tool raised StopIteration."))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return asyncio.wrap_future(outcome)


def _exited(error: SystemExit) -> Exception:
    return RuntimeError(f"The tool called exit({error.code!r}).")
