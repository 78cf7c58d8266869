"""`json`: one object for each reply, as LangChain's structured chat agent has it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from bot.agent.styles.actions import Action, Malformed, Signature, literal
from bot.agent.styles.style import TextStyle, plain_answer

_FINAL = "Final Answer"
_TOOL_KEYS = ("action", "tool", "name")
_INPUT_KEYS = ("action_input", "input", "tool_input", "arguments", "args", "parameters")
_OPENING = re.compile(r"""\{\s*["'](?:thought|action|action_input|tool|name|final_answer|answer)["']\s*:""")


class JsonStyle(TextStyle):
    def form(self, example: Action) -> str:
        return (
            "Reply with one JSON object and stop. To use a tool and get an Observation:\n"
            f"{self.write_action(example)}\nTo answer:\n{self.write_answer('your reply')}"
        )

    def parse(self, text: str, tools: Sequence[Signature]) -> Action | str:
        if not (opening := _OPENING.search(text)):
            return plain_answer(text)
        start = text.index("{") if re.match(r"(```\w*\s*)?\{", text) else opening.start()
        fields = _object(text[start:])
        tool, given = _first(fields, _TOOL_KEYS), _first(fields, _INPUT_KEYS)
        if (answer := _first(fields, ("final_answer", "answer"))) is not None and given is None:
            return _as_text(answer)
        if "name" in fields and given is None and "action" not in fields:
            return text
        if not isinstance(tool, str):
            raise Malformed('Your object has no "action".')
        if tool.replace("_", " ").casefold() == _FINAL.casefold():
            return _as_text(given)
        return Action(str(fields.get("thought") or re.sub(r"```\w*|Action:|Thought:", "", text[:start])), tool, given)

    def write_action(self, action: Action) -> str:
        fields = {"thought": action.thought, "action": action.tool, "action_input": action.input}
        return json.dumps(fields, ensure_ascii=False)

    def write_answer(self, text: str) -> str:
        return json.dumps({"action": _FINAL, "action_input": text}, ensure_ascii=False)


def _object(text: str) -> dict[str, Any]:
    """The object with which the text starts. Raw line breaks in strings and Python's quotes are forgiven."""
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        value = literal(text[: text.rfind("}") + 1])
    if not isinstance(value, dict):
        raise Malformed("That was not valid JSON.")
    return value


def _first(fields: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _as_text(answer: object) -> str:
    if isinstance(answer, dict) and len(answer) == 1:
        (answer,) = answer.values()
    return "" if answer is None else answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
