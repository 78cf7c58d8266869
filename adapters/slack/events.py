"""Reads Slack's events."""

import html
import re
from collections.abc import Iterable

from adapters.posts import Post
from adapters.slack.contents import Payload, cells_in, files_in, forwarded_texts, with_shown_words
from bot.messages import Attachment, Author, Place, Question
from bot.sources.uploads import pasted_files
from bot.stages.routing import routed
from bot.tables.pasted import split_pasted

_POSTS = (None, "file_share", "thread_broadcast", "bot_message")
_SOMEONE = re.compile(r"<@|<!(channel|here|everyone|subteam)")


def read_post(event: Payload, team: str, bot_user: str) -> Post | None:
    """None for the bot's own post, and for an event that is not a post."""
    author = event.get("user") or event.get("bot_id")
    if event.get("subtype") not in _POSTS or author in (None, bot_user, "USLACKBOT") or "channel" not in event:
        return None
    text, mentions = re.subn(rf"<@{re.escape(bot_user)}(\|[^<>]*)?>[:,]? ?", "", event.get("text") or "")
    profile = event.get("user_profile") or {}
    app = event.get("username") or (event.get("bot_profile") or {}).get("name") or ""
    question = Question(
        # A mention arrives as two events; both carry the same ts.
        id=event["ts"],
        place=place_of(team, event["channel"], event.get("thread_ts") or event["ts"]),
        author=Author(id=str(author), name=profile.get("display_name") or profile.get("real_name") or app),
        text=plain(text),
        asked_at=float(event["ts"]),
        files=_data_of(event),
        is_direct=event.get("channel_type") == "im" or is_direct(event["channel"]),
    )
    mentions_bot = bool(mentions) or event.get("type") == "app_mention"
    words = plain(re.sub(r"<@(\w+)(\|[^<>]*)?>", r"&lt;@\1&gt;", with_shown_words(text, event)))
    return Post(
        routed(question),
        words,
        mentions_bot=mentions_bot,
        names_someone=bool(_SOMEONE.search(text)),
        is_in_thread=question.id != question.place.thread,
        is_by_app=bool(event.get("bot_id")),
    )


def read_posts(messages: Iterable[Payload], place: Place, bot_user: str) -> list[Post]:
    """Others' posts among the messages of a history, which do not name their channel."""
    posts = (read_post({**one, "channel": place.channel}, place.workspace, bot_user) for one in messages)
    return [post for post in posts if post]


def _data_of(event: Payload) -> tuple[Attachment, ...]:
    quoted = [table for text in forwarded_texts(event) for table in split_pasted(plain(text))[1]]
    return (*files_in(event), *pasted_files(f"{event['ts']}/cells", [*cells_in(event), *quoted]))


def deleted_id(event: Payload) -> str | None:
    """The id of the file or the post that the event says is gone."""
    if event.get("type") == "file_deleted":
        return event.get("file_id")
    if event.get("subtype") == "message_deleted":
        return event.get("deleted_ts")
    # A deleted post that has replies stays as a tombstone.
    message = event.get("message") or {}
    return message.get("ts") if message.get("subtype") == "tombstone" else None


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
    if not (label and target.startswith(("http://", "https://"))):
        return label or target.removeprefix("mailto:")
    # Slack links a bare name such as `orders.io` by itself, and shortens a long address into its label.
    if label == target.partition("://")[2] and not (target.startswith("https") and "/" in label):
        return label
    return target if re.match(r"(https?://)?[\w.-]+\.\w+/\S*$|https?://", label) else f"{label} {target}"
