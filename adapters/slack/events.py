"""Reads Slack's events."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.messages import Attachment, Author, Place, Question

Payload = Mapping[str, Any]

_POSTS = (None, "file_share", "thread_broadcast")
_NOT_DOWNLOADABLE = ("tombstone", "hidden_by_limit", "external")
_SOMEONE = re.compile(r"<@|<!(channel|here|everyone|subteam)")


@dataclass(frozen=True)
class Post:
    question: Question
    """What the post asks, if it turns out to be for the bot."""
    mentions_bot: bool
    names_someone: bool

    @property
    def is_reply(self) -> bool:
        return self.question.id != self.question.place.thread


def read_post(event: Payload, team: str, bot_user: str) -> Post | None:
    """None for anything but a person's post."""
    if event.get("subtype") not in _POSTS or event.get("bot_id") or event.get("user") in (None, bot_user, "USLACKBOT"):
        return None
    text, mentions = re.subn(rf"<@{re.escape(bot_user)}(\|[^>]*)?>[:,]? ?", "", event.get("text") or "")
    profile = event.get("user_profile") or {}
    question = Question(
        # A mention arrives as two events; both carry the same ts.
        id=event["ts"],
        place=place_of(team, event["channel"], event.get("thread_ts") or event["ts"]),
        author=Author(id=event["user"], name=profile.get("display_name") or profile.get("real_name") or ""),
        text=plain(text),
        asked_at=float(event["ts"]),
        files=tuple(map(read_file, event.get("files") or ())),
        is_direct=event.get("channel_type") == "im" or is_direct(event["channel"]),
    )
    return Post(question, bool(mentions) or event.get("type") == "app_mention", bool(_SOMEONE.search(text)))


def deleted_id(event: Payload) -> str | None:
    """The id of the file or the post that the event says is gone."""
    if event.get("type") == "file_deleted":
        return event.get("file_id")
    if event.get("subtype") == "message_deleted":
        return event.get("deleted_ts")
    # A deleted post that has replies stays as a tombstone.
    message = event.get("message") or {}
    return message.get("ts") if message.get("subtype") == "tombstone" else None


def read_file(file: Payload) -> Attachment:
    """A stub, as Slack Connect sends, has no name or address; nor has a file that cannot be downloaded an address."""
    url = "" if file.get("mode") in _NOT_DOWNLOADABLE else file.get("url_private_download") or file.get("url_private")
    name = file.get("name") or file.get("title") or ""
    return Attachment(id=file["id"], name=name, size=file.get("size"), url=url or "")


def place_of(team: str, channel: str, thread: str) -> Place:
    return Place(platform="slack", workspace=team, channel=channel, thread=thread)


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def plain(text: str) -> str:
    """What the person typed, without Slack's links and entities."""
    unlinked = re.sub(r"<([^|<>]*)(?:\|([^<>]*))?>", lambda found: _typed(found[1], found[2]), text)
    return re.sub("&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), unlinked).strip()


def _typed(target: str, label: str | None) -> str:
    if target[:1] in ("@", "#", "!"):
        return target[0].replace("!", "@") + (label or target[1:]).lstrip("@")
    return label or target.removeprefix("mailto:")
