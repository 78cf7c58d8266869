"""Reads the discussion in a Slack thread."""

from slack_sdk.web.async_client import AsyncWebClient

from adapters.posts import Post
from adapters.slack.events import read_posts
from adapters.slack.failures import optional
from bot.messages import Question, Remark

_PAGE, _MOST_PAGES, _PAGE_SECONDS = 200, 10, 5


async def read_discussion(client: AsyncWebClient, question: Question, bot_user: str) -> list[Remark] | None:
    """The thread's recent remarks. Slack gives a thread from its start, so this reads on to the last page."""
    place, cursor = question.place, None
    posts: list[Post] = []
    for _ in range(_MOST_PAGES):
        reading = client.conversations_replies(channel=place.channel, ts=place.thread, limit=_PAGE, cursor=cursor)
        if "messages" not in (found := await optional(reading, _PAGE_SECONDS)):
            return None
        posts += read_posts(found["messages"], place, bot_user)
        if not (cursor := (found.get("response_metadata") or {}).get("next_cursor")):
            return [post.remark for post in posts[-_PAGE:] if post.adds_to_discussion]
    return None
