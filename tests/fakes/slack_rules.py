"""What Slack would refuse in a message, and what in it would notify someone."""

import re

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

_PING = re.compile(r"<!(channel|here|everyone|group|subteam)|<@[UW]\w+|@(channel|here|everyone)\b")
_MENTION_ELEMENTS = ("user", "usergroup", "broadcast")
_CONTAINERS = ("rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted")


def refusal(message, longest_text=4000):
    """The error that Slack would give, or None."""
    text, blocks = message.get("text") or "", message.get("blocks") or []
    if not text.strip() and not blocks:
        return "no_text"
    if len(text) > longest_text:
        return "msg_too_long"
    if sum(len(words) for words in _strings(blocks, "text")) > 12_000:
        return "msg_blocks_too_long"
    actions = list(_strings(blocks, "action_id"))
    is_valid = (
        len(blocks) <= 50
        and sum(block["type"] in ("table", "data_table") for block in blocks) <= 1
        and len(actions) == len(set(actions))
        and all(map(_parses, blocks))
        and all(map(_is_valid, nodes(blocks)))
    )
    return None if is_valid else "invalid_blocks"


def pings(message):
    """Takes the worst view: that any field which people see may be parsed."""
    found = [ping[0] for words in _strings(message, "text") for ping in _PING.finditer(words)]
    found += [node["type"] for node in nodes(message) if node.get("type") in _MENTION_ELEMENTS]
    return found + [flag for flag in ("link_names", "parse") if message.get(flag)]


def unfurls(method, message):
    if method == "chat.postMessage" and message.get("unfurl_links") is False and message.get("unfurl_media") is False:
        return []
    return re.findall(r"https?://\S+|www\.\w\S+", message.get("text") or "")


def nodes(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)


def _strings(value, key):
    return (node[key] for node in nodes(value) if isinstance(node.get(key), str))


def _parses(block):
    try:
        parsed = Block.parse(block)
        return parsed is not None and bool(parsed.to_dict())
    except SlackObjectFormationError:
        return False


def _is_valid(node):
    """What the SDK's classes let through."""
    match node.get("type"):
        case "plain_text" | "mrkdwn":
            return 0 < len(node["text"]) <= 3000
        case "text" | "raw_text":
            return len(node["text"]) > 0
        case "button":
            return len(node["text"]["text"]) <= 75 and 0 < len(node["value"]) <= 2000
        case "table":
            is_even = len({len(row) for row in node["rows"]}) == 1
            return is_even and sum(map(len, _strings(node, "text"))) <= 10_000
        case "actions":
            return 0 < len(node["elements"]) <= 25
        case kind if kind == "rich_text" or kind in _CONTAINERS:
            allowed = {"rich_text": _CONTAINERS, "rich_text_list": ("rich_text_section",)}.get(kind, ("text", "link"))
            inner = [element["type"] for element in node["elements"]]
            return inner and set(inner) <= set(allowed) and node.get("indent", 0) <= 8
    return True
