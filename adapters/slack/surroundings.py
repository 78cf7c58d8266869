"""Reads the posts around a Slack post."""

from dataclasses import dataclass

from adapters.posts import Post
from adapters.slack.events import read_posts
from adapters.slack.failures import optional
from adapters.slack.platform import Slack
from bot.messages import Author, Question

_MAX_POSTS = 200


@dataclass(frozen=True)
class SlackSurroundings:
    slack: Slack
    lets_apps_ask = True

    @property
    def hears_all(self) -> bool:
        return self.slack.hears_channels

    async def is_person(self, author: Author) -> bool:
        user = (await optional(self.slack.client.users_info(user=author.id))).get("user") or {}
        return user.get("is_bot") is False

    async def replied_to(self, question: Question) -> Post | None:
        """Gives none, since Slack has threads and no replies."""
        return None

    async def in_thread(self, question: Question, since: float) -> list[Post] | None:
        place = question.place
        found = await optional(
            self.slack.client.conversations_replies(
                channel=place.channel, ts=place.thread, oldest=f"{since:.6f}", limit=_MAX_POSTS
            )
        )
        if "messages" not in found or found.get("has_more"):
            return None
        messages = [one for one in found["messages"] if since < float(one["ts"]) < question.asked_at]
        return read_posts(messages, place, self.slack.bot_user)

    async def in_channel(self, question: Question, limit: int) -> list[Post]:
        place, history = question.place, self.slack.client.conversations_history
        found = await optional(history(channel=place.channel, latest=place.thread, limit=limit))
        return read_posts(found.get("messages") or (), place, self.slack.bot_user)
