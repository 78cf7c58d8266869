"""`tools`: the API's own tool calls."""

import json
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage

from bot.agent.styles.actions import Action, Malformed, signatures
from bot.agent.styles.style import Style, plain_answer, read_text
from bot.models.replies import spoken


class NativeStyle(Style):
    def form(self, example: Action) -> str:
        call = f"{example.tool} with {json.dumps(example.input)}"
        return f"To act, make a tool call, such as {call}. To answer, write plain text."

    def prepare(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        return request

    def read(self, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
        if reply.invalid_tool_calls:
            raise Malformed("The arguments of your tool call were not valid JSON.")
        text = spoken(reply)
        if not reply.tool_calls:
            if not text:
                raise Malformed("Your reply was empty.")
            if (read := read_text(text, signatures(request.tools), plain_answer)).tool_calls:
                return read
        # Content blocks may hold reasoning that the provider wants back, so a reply is left as it is where possible.
        return reply if text == reply.text.strip() else reply.model_copy(update={"content": text})
