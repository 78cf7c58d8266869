"""Sees that every model call ends in a usable reply or a plain error, and counts its tokens."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from bot.agent.styles import STYLES
from bot.agent.styles.actions import Malformed, example_action, signatures
from bot.errors import Stopped
from bot.models.caching import cache_options, marked_system
from bot.models.failures import explaining_model_errors
from bot.models.replies import is_cut_off, refuse_if_filtered
from bot.runtime.turn_state import Turn
from bot.settings import Settings
from bot.text.shortening import clip, without_padding

MAX_CORRECTIONS = 2
_SHORT_OUTPUT = 500
_WORTH_IT_PAST = {"search_data": 100, "label_rows": 20}
"""A table of so few rows can be printed and read."""

CallModel = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]


class StyledCalls(AgentMiddleware[Any, Any]):
    """The innermost middleware. Those around it see ordinary tool calls, whatever the action style."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._style = STYLES[settings.style]

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        sent = self._style.prepare(self._trimmed(request))
        sent = sent.override(system_message=marked_system(self._settings, sent.system_prompt or ""))
        for _ in range(1 + MAX_CORRECTIONS):
            reply = await self._call(sent, handler)
            try:
                return ModelResponse(result=[self._read(reply, request)])
            except Malformed as fault:
                said = AIMessage(clip(reply.text.strip(), 1000) or "(nothing)")
                form = self._style.form(example_action(signatures(request.tools)))
                sent = sent.override(messages=[*sent.messages, said, HumanMessage(f"{fault}\n{form}")])
        if is_cut_off(reply):
            raise Stopped(
                "I stopped, because the model's replies were cut off at its length limit. "
                "Ask for less at once, or raise that limit on the model's server."
            )
        raise Stopped(
            "I stopped, because the model kept replying with neither a valid action nor an answer. "
            "Another THREADSHEET_STYLE may suit it better."
        )

    def _trimmed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        return request.override(messages=_out_of_the_loop(list(map(_unpadded, request.messages))))

    def _read(self, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
        if not is_cut_off(reply):
            return self._style.read(reply, request)
        # A written action is whole if the end of the text makes no difference to it.
        with suppress(Malformed):
            whole, shorter = (self._style.read(AIMessage(text), request) for text in (reply.text, reply.text[:-3]))
            if not reply.tool_calls and whole.tool_calls and _calls(whole) == _calls(shorter):
                return whole
        raise Malformed("Your reply was cut off at its length limit. Write a much shorter one.")

    async def _call(self, request: ModelRequest[Any], handler: CallModel) -> AIMessage:
        with explaining_model_errors(self._settings, self._settings.model_name, sent=lambda: _text_of(request)):
            reply = (await handler(request)).result[-1]
        assert isinstance(reply, AIMessage)
        self._count(reply)
        refuse_if_filtered(reply)
        return reply

    def _count(self, reply: AIMessage) -> None:
        """Does nothing, since outside a turn nobody is charged for the tokens."""


class ModelCalls(StyledCalls):
    """Leaves out the tools that a turn does not need, and charges it for the tokens."""

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn.settings)
        self._turn = turn

    def _trimmed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        needless = _needless_tools(self._turn)
        tools = [tool for tool in request.tools if getattr(tool, "name", "") not in needless]
        options = request.model_settings | cache_options(self._settings, self._turn.channel.key)
        return super()._trimmed(request).override(tools=tools, model_settings=options)

    def _count(self, reply: AIMessage) -> None:
        if usage := reply.usage_metadata:
            cached = usage.get("input_token_details", {}).get("cache_read") or 0
            self._turn.add_usage(usage["input_tokens"], usage["output_tokens"], cached)


def _calls(message: AnyMessage) -> list[tuple[str, object]]:
    return [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]


def _text_of(request: ModelRequest[Any]) -> str:
    return " ".join([request.system_prompt or "", *(f"{one.text} {_calls(one)}" for one in request.messages)])


def _out_of_the_loop(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Tells a model that has made the same call twice to answer now. A small one would otherwise go on repeating."""
    match messages[-4:]:
        case [first, ToolMessage() as earlier, second, ToolMessage() as last]:
            if _calls(first) == _calls(second) and earlier.text == last.text and last.status != "error":
                advice = "Answer now, in words, from this result"
                nudged = last.model_copy(update={"content": f"{last.text}\n[Do not run it again. {advice}.]"})
                return [*messages[:-1], nudged]
    return messages


def _unpadded(message: AnyMessage) -> AnyMessage:
    """Takes the padding out of a long output. It aligns columns for people, but to a model is only more tokens."""
    if isinstance(message, ToolMessage) and len(message.text) > _SHORT_OUTPUT:
        return message.model_copy(update={"content": without_padding(message.text)})
    return message


def _needless_tools(turn: Turn) -> set[str]:
    """Those that are not worth describing in every request, since the cell that reads the table does their work.

    They still run if they are called.
    """
    if not (sizes := [table.rows for table in turn.scope.values()]):
        return set()
    return {"calculator", *(tool for tool, rows in _WORTH_IT_PAST.items() if max(sizes) <= rows)}
