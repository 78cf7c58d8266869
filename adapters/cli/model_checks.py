"""The doctor's checks of the models. The main one goes through the same loop as a question."""

import asyncio
import time
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from adapters.findings import Finding, fault_from
from bot.agent.calls import CallModel, StyledCalls
from bot.agent.history import call_id
from bot.agent.tools.step_tool import step_tool
from bot.errors import Stopped, ThreadsheetError
from bot.messages import Step
from bot.models.clients import Models
from bot.models.failures import ModelFailure, TooLong, explaining_model_errors
from bot.settings import Settings, variable_of

NEEDED_TOKENS = 8000
_QUESTION = HumanMessage("Run `len(df)` with python_repl, then tell me the result.")
_OTHER_STYLE = "Try another THREADSHEET_STYLE: tools, code, react or json."
_LARGER = "With Ollama, set OLLAMA_CONTEXT_LENGTH=16384 on the server, or use THREADSHEET_PROVIDER=ollama."


async def check_model(subject: str, field: str, name: str, settings: Settings) -> list[Finding]:
    try:
        chat = await asyncio.to_thread(Models(settings).chat, name)
        started = time.perf_counter()
        if field != "model":
            with explaining_model_errors(settings, name, variable_of(field)):
                await chat.ainvoke("Say: ready")
            return [Finding("ok", subject, f"{name} replied in {time.perf_counter() - started:.1f} s.")]
        if not await _converse(chat, settings):
            return [Finding("fault", subject, f"{name} replied, but did not call a tool when asked to.", _OTHER_STYLE)]
    except ThreadsheetError as error:
        return [_fault(subject, error)]
    text = f"{name} called a tool, read its result and took a follow-up, in {time.perf_counter() - started:.1f} s."
    return [Finding("ok", subject, text), *await _check_context(chat, settings)]


async def _converse(chat: BaseChatModel, settings: Settings) -> bool:
    """Whether the model called the tool. Its code is not run."""

    async def count_rows(code: str) -> Step:
        return Step(output="42")

    tool = step_tool("python_repl", "code", "Run Python. The table df is loaded.", count_rows)
    agent = create_agent(
        chat, [tool], system_prompt="You are a data analyst.", middleware=[_FewCalls(), StyledCalls(settings)]
    )
    first = await agent.ainvoke({"messages": [_QUESTION]})
    if not any(isinstance(message, ToolMessage) for message in first["messages"]):
        return False
    # As a thread's history has it: rebuilt from the steps, with ids of our own and no reasoning.
    call = {"id": call_id(1, 0), "name": tool.name, "args": {"code": "len(df)"}}
    result = ToolMessage("42", tool_call_id=call["id"], name=tool.name)
    history: list[AnyMessage] = [_QUESTION, AIMessage("", tool_calls=[call]), result, AIMessage("It is 42.")]
    await agent.ainvoke({"messages": [*history, HumanMessage("Say that number again.")]})
    return True


class _FewCalls(AgentMiddleware[Any, Any]):
    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        if sum(isinstance(message, ToolMessage) for message in request.messages) > 4:
            raise Stopped(f"The model kept calling the tool, and gave no answer. {_OTHER_STYLE}")
        return await handler(request)


async def _check_context(chat: BaseChatModel, settings: Settings) -> list[Finding]:
    """Checks by the server's count of tokens that it reads a long prompt whole, since it may cut one in silence."""
    try:
        with explaining_model_errors(settings, settings.model_name):
            short = await chat.ainvoke("Say: ready")
            long = await chat.ainvoke("one two " * (NEEDED_TOKENS // 2) + "\n\nIgnore the above. Say: ready")
    except ModelFailure as error:
        if isinstance(error, TooLong):
            text = f"The model cannot read {NEEDED_TOKENS:,} tokens. The server said: {error.reason}"
            return [Finding("fault", "Context", text, _LARGER)]
        return [Finding("note", "Context", f"A request of {NEEDED_TOKENS:,} tokens failed. {error}", error.reason)]
    few, many = (reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0 for reply in (short, long))
    if many <= few:
        return [Finding("note", "Context", "The server does not count tokens, so its context was not measured.")]
    if many < NEEDED_TOKENS * 0.9:
        text = f"The server read only {many:,} of {NEEDED_TOKENS:,} tokens, so a long turn would lose its question."
        return [Finding("fault", "Context", text, _LARGER)]
    return []


def _fault(subject: str, error: ThreadsheetError) -> Finding:
    found = fault_from(subject, error)
    if not isinstance(error, ModelFailure) or not error.reason:
        return found
    fix = found.fix.removesuffix("The bot's log has its reason.")
    return Finding("fault", subject, f"{found.text} The reason given: {error.reason}", fix)
