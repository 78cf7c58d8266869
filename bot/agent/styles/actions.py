"""Tools as text: how one is described, and how a model's loosely written input becomes its arguments."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from bot.text.shortening import clip

PYTHON = "python_repl"
_FENCED = re.compile(r"\s*(`{3,10})(?:[\w-]*[ \t]*\n)?(.*?)(?:\1|\Z)", re.DOTALL)


class Malformed(Exception):
    """Its text tells the model what was wrong with its reply."""


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    parameters: dict[str, dict[str, Any]]
    """The JSON schema of each."""
    required: tuple[str, ...]

    def __str__(self) -> str:
        parameters = ", ".join(
            f"{name}{'' if name in self.required else '?'}: {_schema_text(schema)}"
            for name, schema in self.parameters.items()
        )
        return f"{self.name}({parameters}): {' '.join(self.description.split())}"

    def arguments(self, given: object) -> dict[str, Any]:
        text = _unfenced(given) if isinstance(given, str) else None
        value = given if text is None else literal(text)
        if not self.parameters:
            return {}
        # A cell may itself be a dictionary, so a text stands for named arguments only if the names fit.
        if isinstance(value, dict) and (text is None or value.keys() & self.parameters.keys()):
            return value
        if len(self.required) > 1:
            raise Malformed(f"The input of {self.name} must be a JSON object with {', '.join(self.required)}.")
        name = next(iter(self.required or self.parameters))
        if value == "" or (value is None and text is None):
            if self.required:
                raise Malformed(f"{self.name} needs its input, {name}.")
            return {}
        if self.parameters[name].get("type", "string") == "string" and not isinstance(value, str):
            value = json.dumps(value) if text is None else text
        return {name: value}


@dataclass(frozen=True)
class Action:
    thought: str
    tool: str
    input: object
    """Named arguments, or the value of the only one, or either of those as text."""

    @property
    def input_text(self) -> str:
        values = list(self.input.values()) if isinstance(self.input, dict) else [self.input]
        if len(values) == 1 and isinstance(values[0], str):
            return values[0]
        return json.dumps(self.input, ensure_ascii=False)

    def call(self, tools: Iterable[Signature]) -> tuple[str, dict[str, Any]]:
        by_name = {tool.name.casefold(): tool for tool in tools}
        if not (tool := by_name.get(self.tool.strip(" `'\"*[]().").casefold())):
            names = ", ".join(tool.name for tool in by_name.values())
            raise Malformed(f"{clip(self.tool, 60)!r} is not a tool. The tools are {names}.")
        return tool.name, tool.arguments(self.input)


def signatures(tools: Iterable[BaseTool | dict[str, Any]]) -> list[Signature]:
    found = []
    for tool in tools:
        function = convert_to_openai_tool(tool)["function"]
        schema = function.get("parameters", {})
        parameters, required = schema.get("properties", {}), tuple(schema.get("required", ()))
        found.append(Signature(function["name"], function.get("description", ""), parameters, required))
    return found


def example_action(tools: Sequence[Signature]) -> Action:
    if not tools or any(tool.name == PYTHON for tool in tools):
        return Action("why", PYTHON, {"code": "len(df)"})
    return Action("why", tools[0].name, dict.fromkeys(tools[0].required, "..."))


def literal(text: str) -> object:
    """The value that the text spells in JSON or Python, or else the text itself."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        try:
            return json.loads(json.dumps(ast.literal_eval(text)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return text


def _unfenced(text: str) -> str:
    if fenced := _FENCED.match(text):
        return textwrap.dedent(fenced[2]).strip()
    text = textwrap.dedent(text).strip()
    return text[1:-1] if re.fullmatch("`[^`]+`", text) else text


def _schema_text(schema: dict[str, Any]) -> str:
    shape = {key: value for key, value in schema.items() if key not in ("title", "description")}
    kind = str(shape["type"]) if shape.keys() == {"type"} else json.dumps(shape, ensure_ascii=False)
    return f"{kind} ({schema['description']})" if schema.get("description") else kind
