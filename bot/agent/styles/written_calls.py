"""Tool calls that a model wrote as text, in the form that it was trained on, and that its server left unparsed."""

import json
import re

from bot.agent.styles.actions import Action, literal

MARKUP = re.compile(r"<\|?(?:tool_calls?|python_tag)\|?>|<function[= ]|<(?:[\w｜]+[:｜])?invoke\b|\[TOOL_CALLS\]")
_TAGGED = re.compile(
    r"""<(?:[\w｜]+[:｜])?(function|invoke)(?:=|\s+name=)["']?([\w-]+)["']?\s*>(.*?)</(?:[\w｜]+[:｜])?\1>""", re.DOTALL
)
_PARAMETER = re.compile(r"""parameter(?:=|\s+name=)["']?(\w+)[^>]*>\n?(.*?)\n?</[^>]*parameter>""", re.DOTALL)
_OBJECT = re.compile(r"""\{\s*["'](?:name|type|arguments)["']\s*:""")


def written_call(text: str) -> Action | None:
    """The first call in the text, if it is whole."""
    markup = MARKUP.search(text)
    thought = text[: markup.start()].removesuffix("<function_calls>") if markup else ""
    if tagged := _TAGGED.search(text):
        return Action(thought, tagged[2], dict(_PARAMETER.findall(tagged[3])) or tagged[3])
    if not (opening := _OBJECT.search(text, len(thought))):
        return None
    try:
        call = json.JSONDecoder(strict=False).raw_decode(text, opening.start())[0]
    except (ValueError, RecursionError):
        call = literal(text[opening.start() : text.rfind("}") + 1])
    match call.get("function", call) if isinstance(call, dict) else None:
        case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
            return Action(thought, name, given)
    return None
