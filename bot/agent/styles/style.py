"""What every action style does, and the part that the styles for plain text share."""

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage, merge_message_runs

from bot.agent.styles.actions import Action, Malformed, Signature, example_action, signatures
from bot.agent.styles.written_calls import MARKUP, written_call
from bot.models.replies import spoken

# A good answer may hold "Action: cut prices" or a row with an "action", so those count only where they open it.
_ATTEMPT = re.compile(
    r"""\A[*\s]*(?:Thought|Action)\**:
      | ^[* \t]*Action[ ]Input\**:
      | \A(?:```\w*\s*)?\{\s*["'](?:thought|action)["']\s*:
      | "(?:action_input|tool_call)"\s*:
      | \{\s*"name"\s*:\s*"[\w-]+"\s*,\s*"(?:arguments|parameters)"
    """,
    re.MULTILINE | re.VERBOSE,
)


class Style(ABC):
    @abstractmethod
    def form(self, example: Action) -> str:
        """How to act and how to answer. A correction repeats it."""

    @abstractmethod
    def prepare(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """The request as this kind of model must get it."""

    @abstractmethod
    def read(self, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
        """The reply to the unprepared `request`, as tool calls or an answer. Raises Malformed."""


class TextStyle(Style):
    """For a model without tool calls. No `stop` is sent, since some servers reject it: replies are cut here."""

    @abstractmethod
    def parse(self, text: str, tools: Sequence[Signature]) -> Action | str:
        """The first action in the text, without whatever the model imagined after it; else the answer."""

    @abstractmethod
    def write_action(self, action: Action) -> str: ...

    @abstractmethod
    def write_answer(self, text: str) -> str: ...

    def describe(self, tools: Sequence[Signature]) -> str:
        return "\n".join(["Tools:", *(f"- {tool}" for tool in tools)])

    def opening(self, tools: Sequence[Signature]) -> list[AnyMessage]:
        """Messages that go before the thread's own."""
        return []

    def prepare(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        tools = signatures(request.tools)
        parts = request.system_prompt, self.describe(tools), self.form(example_action(tools))
        system = "\n\n".join(filter(None, parts))
        # Many chat templates insist that the two sides take turns.
        merged = merge_message_runs([*self.opening(tools), *self._as_text(request.messages)], chunk_separator="\n\n")
        messages = cast("list[AnyMessage]", merged)
        return request.override(system_message=SystemMessage(system), messages=messages, tools=[], tool_choice=None)

    def read(self, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
        if reply.tool_calls:
            return reply
        tools = signatures(request.tools)
        return read_text(spoken(reply), tools, lambda text: self.parse(text, tools))

    def _as_text(self, messages: Sequence[AnyMessage]) -> Iterator[AnyMessage]:
        for message in messages:
            if isinstance(message, ToolMessage):
                yield HumanMessage(f"Observation: {message.text}")
            elif isinstance(message, AIMessage):
                actions = [Action(message.text, call["name"], call["args"]) for call in message.tool_calls]
                yield AIMessage("\n".join(map(self.write_action, actions)) or self.write_answer(message.text))
            else:
                yield message


def read_text(text: str, tools: Sequence[Signature], parse: Callable[[str], Action | str]) -> AIMessage:
    """A tool call or an answer. What the style's own `parse` rejects may be a call in the model's own markup."""
    parsed: Action | str | None
    try:
        parsed = parse(text)
        if isinstance(parsed, str) and MARKUP.search(parsed):
            raise Malformed("That is not an action that I can run.")
    except Malformed:
        if not (parsed := written_call(text)):
            raise
    if isinstance(parsed, str):
        if not parsed.strip():
            raise Malformed("Your reply had neither an action nor an answer.")
        return AIMessage(parsed.strip())
    name, arguments = parsed.call(tools)
    return AIMessage(parsed.thought.strip(), tool_calls=[{"id": uuid.uuid4().hex[:9], "name": name, "args": arguments}])


def plain_answer(text: str) -> str:
    """A reply without the style's marks is taken as the answer, unless it was meant as an action."""
    if _ATTEMPT.search(text):
        raise Malformed("That is not an action that I can run.")
    return text
