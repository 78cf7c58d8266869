"""`code`: fenced Python, as TableGPT2 writes it. A block that is marked with another tool's name goes to that tool."""

import ast
import re
import textwrap
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from bot.agent.styles.actions import PYTHON, Action, Malformed, Signature, literal
from bot.agent.styles.style import TextStyle, plain_answer
from bot.text.markdown import fenced

_BLOCK = re.compile(r"(`{3,10})[ \t]*+([\w-]*+)[ \t]*+\r?\n(.*?)(\1[ \t\r]*$|\Z)", re.DOTALL | re.MULTILINE)
_FINAL = re.compile(r"^\**Final Answer(?:\*\*:|:\*\*|:)", re.MULTILINE | re.IGNORECASE)


class CodeStyle(TextStyle):
    def form(self, example: Action) -> str:
        return (
            f"To act, write one block and stop. You will get an Observation.\n{self.write_action(example)}\n"
            "A reply with no such block is your answer; there, mark code as `text`."
        )

    def describe(self, tools: Sequence[Signature]) -> str:
        """Describes the tools as fenced blocks. A list of functions would make small models answer in JSON."""
        lines = [f"A `python` block: {tool.description}" for tool in tools if tool.name == PYTHON]
        for tool in (tool for tool in tools if tool.name != PYTHON):
            inputs = str(tool).removeprefix(f"{tool.name}(").partition("): ")[0].removesuffix(": string")
            holding = f"the {inputs}" if len(tool.parameters) == 1 else f"one JSON object ({inputs})"
            lines.append(f"A `{tool.name}` block, with {holding}: {' '.join(tool.description.split())}")
        return "\n".join(lines)

    def opening(self, tools: Sequence[Signature]) -> list[AnyMessage]:
        """One exchange as an example, which small models follow better than any rule. It says nothing of a table."""
        if not any(tool.name == PYTHON for tool in tools):
            return []
        return [
            HumanMessage("What is 15% of 240?"),
            AIMessage(fenced("# The share of the amount\nprint(240 * 0.15)", "python")),
            HumanMessage("Observation: 36.0"),
            AIMessage("It is 36."),
        ]

    def parse(self, text: str, tools: Sequence[Signature]) -> Action | str:
        final = _FINAL.search(text)
        for block in _BLOCK.finditer(text[: final.start()] if final else text):
            thought, language, body = text[: block.start()], block[2], textwrap.dedent(block[3])
            is_python = language.lower() in ("python", "python3", "py") or (not language and _calls_something(body))
            if not is_python and not any(tool.name == language for tool in tools):
                continue
            if not block[4]:
                raise Malformed("Your block was not closed.")
            thought = thought.removeprefix("Thought:")
            if not is_python:
                return Action(thought, language, body)
            return _tool_call(thought, body, tools) or Action(thought, PYTHON, {"code": body.strip()})
        return text[final.end() :] if final else plain_answer(text)

    def write_action(self, action: Action) -> str:
        block = fenced(action.input_text, "python" if action.tool == PYTHON else action.tool)
        return f"{action.thought}\n{block}".strip()

    def write_answer(self, text: str) -> str:
        return text


def _statements(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def _calls_something(code: str) -> bool:
    return any(isinstance(node, ast.Call) for statement in _statements(code) for node in ast.walk(statement))


def _tool_call(thought: str, code: str, tools: Sequence[Signature]) -> Action | None:
    """The action of code that only calls a tool as a function, on plain values, as models that think in code do."""
    match _statements(code):
        case [ast.Expr(ast.Call(ast.Name("print"), [ast.Call() as call]))] | [ast.Expr(ast.Call() as call)]:
            for tool in tools:
                if isinstance(call.func, ast.Name) and call.func.id == tool.name:
                    given = [*zip(tool.parameters, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
                    return Action(thought, tool.name, {str(name): literal(ast.unparse(node)) for name, node in given})
    return None
