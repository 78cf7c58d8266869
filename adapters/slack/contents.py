"""What a Slack post has beside its text: files, pasted cells, blocks, attachments and forwarded messages."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

from bot.messages import Attachment
from bot.sources.links.addresses import sheet_at

Payload = Mapping[str, Any]

_NOT_DOWNLOADABLE = ("tombstone", "hidden_by_limit", "external")
_SHOWN = (
    "pretext",
    "author_name",
    "title",
    "subtitle",
    "text",
    "body",
    "fields",
    "elements",
    "blocks",
    "alt_text",
    "footer",
)


def files_in(post: Payload) -> list[Attachment]:
    files = [read_file(file) for part in _parts(post) for file in part.get("files") or () if file.get("id")]
    return list({file.id: file for file in files}.values())


def cells_in(post: Payload) -> list[str]:
    """Each table block, as CSV. Slack makes one of pasted cells, and puts them in neither the text nor the files."""
    blocks = [block for part in _parts(post) for block in part.get("blocks") or ()]
    tables = [_as_csv(block) for block in blocks if block.get("type") in ("table", "data_table") and block.get("rows")]
    return list(dict.fromkeys(tables))


def forwarded_texts(post: Payload) -> list[str]:
    return [part.get("text") or "" for part in post.get("attachments") or () if part.get("is_msg_unfurl")]


def with_shown_words(text: str, post: Payload) -> str:
    """The post's text, and then whatever else its blocks and attachments show. Tables are data, and are left out."""
    # The rich text of a person's post only repeats its text.
    blocks = [one for one in post.get("blocks") or () if one.get("type") != "rich_text" or post.get("bot_id")]
    shown = list(filter(None, _shown([*blocks, *(post.get("attachments") or ())])))
    # An app's text often repeats its blocks. A block's own words all stay, since two fields may have one value.
    return "\n".join(shown if text.strip() in ("", *map(str.strip, shown)) else [text, *shown])


def _shown(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for one in node:
            yield from _shown(one)
    elif not isinstance(node, dict) or node.get("type") in ("table", "data_table", "actions"):
        return
    elif node.get("type") == "rich_text":
        yield _text(node, has_mentions=True)
    elif "value" in node and "type" not in node:
        yield f"{node.get('title') or ''}: {node['value']}".removeprefix(": ")
    else:
        # A forwarded message's author is a person, whose name the model does not get.
        fields = [field for field in _SHOWN if field != "author_name" or not node.get("is_msg_unfurl")]
        yield from list(_shown([node.get(field) for field in fields])) or _shown(node.get("fallback"))


def read_file(file: Payload) -> Attachment:
    """The file as an attachment. A Slack Connect stub has no name or address, and one with no download no address."""
    url = "" if file.get("mode") in _NOT_DOWNLOADABLE else file.get("url_private_download") or file.get("url_private")
    name = file.get("name") or file.get("title") or ""
    addresses = (file.get(field) or "" for field in ("external_url", "url_private") if file.get("mode") == "external")
    link = next((sheet.whole_address for sheet in map(sheet_at, addresses) if sheet), "")
    return Attachment(id=file["id"], name=name, size=file.get("size"), url=url or "", link=link)


def _parts(post: Payload) -> Iterator[Payload]:
    yield post
    for attachment in post.get("attachments") or ():
        yield attachment
        yield from (quoted.get("message") or {} for quoted in attachment.get("message_blocks") or ())


def _as_csv(block: Payload) -> str:
    written = io.StringIO()
    rows = ([_text(cell).strip() for cell in row] for row in block["rows"])
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue()


def _text(node: Payload | None, *, has_mentions: bool = False) -> str:
    """The text of a node or a cell, which is plain text, a number, or rich text in sections."""
    if not node:
        return ""
    if "elements" in node:
        parts = (_text(one, has_mentions=has_mentions) for one in node["elements"])
        return ("\n" if node.get("type") in ("rich_text", "rich_text_list") else "").join(parts)
    if node.get("type") == "emoji":
        return f":{node.get('name')}:"
    if node.get("type") == "user" and has_mentions:
        return f"<@{node.get('user_id')}>"
    fields = "text", "value", "url", "user_id", "channel_id", "fallback"
    return next((str(node[field]) for field in fields if node.get(field) not in (None, "")), "")
