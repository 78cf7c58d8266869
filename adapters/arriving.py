"""Has a channel's posts stored in the order in which they were made. After an outage they would come in any order."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from bot.messages import Question

STUCK_SECONDS = 15.0
"""An asker whose post is not stored by then is told so."""
_AT_ONCE = "stop", "help"


class Arriving:
    """The posts that this process has heard and not yet stored."""

    def __init__(self) -> None:
        self._posts: dict[asyncio.Event, Question] = {}

    @contextmanager
    def noting(self, post: Question) -> Iterator[None]:
        self._posts[is_over := asyncio.Event()] = post
        try:
            yield
        finally:
            del self._posts[is_over]
            is_over.set()

    async def wait_for_those_before(self, question: Question) -> None:
        """Waits for the earlier posts of its thread, and for those that may change its channel."""
        while is_over := next((event for event, post in self._posts.items() if _must_precede(post, question)), None):
            await is_over.wait()


def _must_precede(post: Question, question: Question) -> bool:
    return (
        (post.asked_at, post.id) < (question.asked_at, question.id)
        and post.place.channel_key == question.place.channel_key
        and (post.place.thread == question.place.thread or post.has_data or post.route.is_instruction)
        and question.route.command not in _AT_ONCE
    )
