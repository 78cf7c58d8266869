"""Reads a Slack event as a question."""

import html
import re
from collections.abc import Mapping
from typing import Any

from bot.messages import Attachment, Author, Place, Question

_POSTS = (None, "file_share", "thread_broadcast")


def read_post(event: Mapping[str, Any], team: str, bot_user: str) -> Question | None:
    """None for anything but a person's post."""
    if event.get("subtype") not in _POSTS or event.get("bot_id") or "user" not in event:
        return None
    files = tuple(map(_attachment, event.get("files") or ()))
    return Question(
        # A mention arrives as two events; both carry the same ts.
        id=event["ts"],
        place=Place(
            platform="slack", workspace=team, channel=event["channel"], thread=event.get("thread_ts", event["ts"])
        ),
        author=Author(id=event["user"]),
        text=_plain(_mention(bot_user).sub("", event.get("text") or "")),
        asked_at=float(event["ts"]),
        files=files,
        is_direct=event.get("channel_type") == "im",
        may_gain_files=event["type"] == "app_mention" and not files,
    )


def mentions_bot(event: Mapping[str, Any], bot_user: str) -> bool:
    return bool(_mention(bot_user).search(event.get("text") or ""))


def _mention(user: str) -> re.Pattern[str]:
    return re.compile(rf"<@{re.escape(user)}(\|[^>]*)?>[:,]?")


def _plain(text: str) -> str:
    unlinked = re.sub(r"<(?:https?:|mailto:)[^|>]*\|([^>]*)>|<(https?:[^>]*)>", lambda link: link[1] or link[2], text)
    return re.sub("&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), unlinked).strip()


def _attachment(file: Mapping[str, Any]) -> Attachment:
    url = file.get("url_private_download") or file.get("url_private") or ""
    return Attachment(id=file["id"], name=file.get("name") or file["id"], size=file.get("size"), url=url)
