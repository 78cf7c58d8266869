"""Records each use of a tool as a step, and ends the turn at the step limit."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langgraph.types import Command

from bot.errors import Stopped, ThreadsheetError
from bot.messages import Step
from bot.runtime.cells import NOT_RUN
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip, keep_ends

_MOST_FAILURES = 2
_REPEATED = "\n[This has now failed twice. Do not run it again. Change the code.]"

CallTool = Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]]


class RecordSteps(AgentMiddleware[Any, Any]):
    """A tool may return a `Step` as its artifact, with what it knows; the rest is filled in here."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._due: list[ToolCall] = []
        """The calls of the model's last reply that have not ended. They share a namespace, so they run in order."""
        self._progress = asyncio.Condition()
        self._is_state_lost = False

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolMessage:
        call = request.tool_call
        async with self._progress:
            if not self._due:
                self._due, self._is_state_lost = list(_last_reply(request).tool_calls), False
            await self._progress.wait_for(lambda: self._due[0]["id"] == call["id"])
            if sum(not step.is_inner for step in self._turn.steps) >= (limit := self._turn.settings.max_steps):
                raise Stopped(f"I stopped at the limit of {limit} steps (THREADSHEET_MAX_STEPS).")
            if self._failures(call) >= _MOST_FAILURES:
                raise Stopped("I stopped, because the model kept repeating a step that fails. Try other words.")
            if self._is_state_lost:
                step = Step(ok=False, output=NOT_RUN)
            else:
                step = await self._turn.take_step(
                    call["name"], call["args"], _reason(request), _outcome(request, handler)
                )
                self._is_state_lost = step.starts_clean
            del self._due[0]
            self._progress.notify_all()
        status = "success" if step.ok else "error"
        told = step.observation + (_REPEATED if self._failures(call) > 1 else "")
        return ToolMessage(told, tool_call_id=call["id"], name=call["name"], status=status)

    def _failures(self, call: ToolCall) -> int:
        """How often this very call has failed since the last step that worked."""
        failed = takewhile(lambda step: not step.ok, reversed(self._turn.steps))
        return sum((step.tool, step.arguments) == (call["name"], call["args"]) for step in failed)


async def _outcome(request: ToolCallRequest, handler: CallTool) -> Step:
    try:
        message = await handler(request)
    except ThreadsheetError:
        raise
    except Exception as error:
        return Step(ok=False, output=keep_ends(f"{type(error).__name__}: {error}"))
    if not isinstance(message, ToolMessage):
        return Step(ok=False, output="The tool returned no result.")
    if isinstance(message.artifact, Step):
        return message.artifact
    return Step(ok=message.status == "success", output=keep_ends(message.text))


def _last_reply(request: ToolCallRequest) -> AIMessage:
    return next(message for message in reversed(request.state["messages"]) if isinstance(message, AIMessage))


def _reason(request: ToolCallRequest) -> str:
    """What the model said before acting. Many say nothing beside a tool call, so a cell's first comment counts too."""
    said = _last_reply(request).text
    comment = re.match(r"\s*#+(.+)", str(request.tool_call["args"].get("code", "")))
    return clip(" ".join((said.strip() or (comment[1] if comment else "")).split()), 300)
