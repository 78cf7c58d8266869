"""Has a channel's posts stored in the order in which they were made. After an outage they would come in any order."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager

from bot.messages import Question

STUCK_SECONDS = 15.0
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


@contextmanager
def telling_if_stuck(tell: Callable[[], Awaitable[object]], *, is_asked: bool = True) -> Iterator[None]:
    """Calls `tell` if a post that asks the bot something is slow to be stored, as when the store is away or full."""

    async def in_time() -> None:
        await asyncio.sleep(STUCK_SECONDS)
        await tell()

    with ExitStack() as ending:
        if is_asked:
            ending.callback(asyncio.create_task(in_time()).cancel)
        yield


def _must_precede(post: Question, question: Question) -> bool:
    return (
        (post.asked_at, post.id) < (question.asked_at, question.id)
        and post.place.channel_key == question.place.channel_key
        and (post.place.thread == question.place.thread or post.has_data or post.route.is_instruction)
        and question.route.command not in _AT_ONCE
    )
