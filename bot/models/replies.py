"""Reads a model's reply in the same way, whichever provider sent it."""

import re

from langchain_core.messages import AIMessage

from bot.errors import ThreadsheetError
from bot.models.failures import FILTERED

_THINKING = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)
_ENDINGS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "incomplete_details")


def spoken(reply: AIMessage) -> str:
    """The reply without the reasoning or commentary that some models write before an answer."""
    text = str(reply.text)
    if isinstance(reply.content, list) and not reply.tool_calls:
        kept = [block for block in reply.content if isinstance(block, str) or block.get("phase") != "commentary"]
        text = AIMessage(kept).text
    return _THINKING.sub("", text).strip()


def is_cut_off(reply: AIMessage) -> bool:
    """Whether the reply met a limit or broke off, as a stream has that closes with no reason or count of tokens."""
    if not (ending := _ending(reply).replace("none", "").strip()):
        return not reply.usage_metadata
    return bool(re.search("length|max_tokens|max_output_tokens|context_window", ending))


def refuse_if_filtered(reply: AIMessage) -> None:
    if re.search("content_filter|safety|prohibited|blocklist|recitation|guardrail|refusal", _ending(reply)):
        raise ThreadsheetError(FILTERED)


def _ending(reply: AIMessage) -> str:
    return " ".join(str(reply.response_metadata.get(name, "")) for name in _ENDINGS).lower()
