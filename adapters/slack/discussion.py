"""Reads the discussion in a Slack thread."""

from slack_sdk.web.async_client import AsyncWebClient

from adapters.addressing import is_remark
from adapters.slack.events import Post, read_posts
from adapters.slack.failures import optional
from bot.messages import Question, Remark

_PAGE, _MOST_PAGES, _PAGE_SECONDS = 200, 10, 5


def adds_to_discussion(post: Post) -> bool:
    return not post.mentions_bot and is_remark(post.words)


async def read_discussion(client: AsyncWebClient, question: Question, bot_user: str) -> list[Remark] | None:
    """Slack gives a thread from its start, so the recent posts are on the last page."""
    place, cursor = question.place, None
    posts: list[Post] = []
    for _ in range(_MOST_PAGES):
        reading = client.conversations_replies(channel=place.channel, ts=place.thread, limit=_PAGE, cursor=cursor)
        if "messages" not in (found := await optional(reading, _PAGE_SECONDS)):
            return None
        posts += read_posts(found["messages"], place, bot_user)
        if not (cursor := (found.get("response_metadata") or {}).get("next_cursor")):
            said = ((post.question, post.words) for post in posts[-_PAGE:] if adds_to_discussion(post))
            return [Remark(id=one.id, author=one.author.id, text=words, at=one.asked_at) for one, words in said]
    return None
