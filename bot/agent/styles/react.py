"""`react`: Thought, Action and Action Input."""

import re
from collections.abc import Sequence

from bot.agent.styles.actions import Action, Malformed, Signature
from bot.agent.styles.style import TextStyle, plain_answer

_LABEL = re.compile(
    r"(?:^[ \t]*\**(Thought|Action Input|Action|Observation|Final Answer)|\*{0,3}(?-i:(Action Input|Final Answer)))"
    r"(?: \d+)?(?:\*\*:|:\*\*|:)[ \t]*",
    re.MULTILINE | re.IGNORECASE,
)
_NO_ACTION = ("", "none", "n/a", "final answer")


class ReactStyle(TextStyle):
    def form(self, example: Action) -> str:
        return (
            f"To use a tool, write this and stop. You will get an Observation.\n{self.write_action(example)}\n"
            f"Several inputs go in one JSON object. To answer, write:\n{self.write_answer('your reply')}"
        )

    def parse(self, text: str, tools: Sequence[Signature]) -> Action | str:
        labels = list(_LABEL.finditer(text))
        names = [(label[1] or label[2]).lower() for label in labels]
        if not {"action input", "final answer"} & set(names) and not _names_a_tool(text, tools):
            return plain_answer(text)
        thought, tool = text[: labels[0].start()], None
        ends = [*(label.start() for label in labels[1:]), len(text)]
        for name, label, end in zip(names, labels, ends, strict=True):
            body = text[label.end() : end]
            has_tool = tool is not None and tool.lower() not in _NO_ACTION
            if tool and has_tool:
                return Action(thought, tool, body) if name == "action input" else _inline(thought, tool)
            if name == "final answer" or (name == "action input" and (tool or "").lower() == "final answer"):
                return text[label.end() :]
            if name == "observation":
                raise Malformed("Only I write an Observation, after your action.")
            if name == "thought":
                thought = body
            elif name == "action":
                tool = body.strip()
        if tool:
            return _inline(thought, tool)
        raise Malformed("Your reply named no Action.")

    def write_action(self, action: Action) -> str:
        thought = f"Thought: {action.thought}\n" if action.thought else ""
        return f"{thought}Action: {action.tool}\nAction Input: {action.input_text}"

    def write_answer(self, text: str) -> str:
        return f"Final Answer: {text}"


def _names_a_tool(text: str, tools: Sequence[Signature]) -> bool:
    labels = (label for label in _LABEL.finditer(text) if (label[1] or "").lower() == "action")
    return any(text[label.end() :].lstrip("` \n").startswith(tool.name) for label in labels for tool in tools)


def _inline(thought: str, action: str) -> Action:
    """Reads an action with no Action Input: `tool[input]`, `tool(input)`, or the input on a new line."""
    found = re.fullmatch(r"`?([\w-]+)`?(?:\[(.*)\]|\((.*)\)|[ \t]*\n(.*))", action, re.DOTALL)
    return Action(thought, found[1], found[2] or found[3] or found[4] or "") if found else Action(thought, action, "")
