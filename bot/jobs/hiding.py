"""Holds back the questions that follow a `hide:` until it is done, although a channel's threads run side by side."""

from bot.messages import Question
from bot.store.interface import Entry, Store

_HIDING = "hiding-asked/"
"""For a channel, the `hide:` commands that are not yet done: when each was posted, and in which thread."""


def hiding_marks(question: Question, *, is_done: bool) -> list[Entry]:
    """For a `hide:`, the write that holds later questions back, or lets them go."""
    mark = None if is_done else f"{question.asked_at!r} {question.place.thread}"
    return [Entry(_HIDING + question.place.channel_key, question.id, mark)] if question.route.command == "hide" else []


async def follows_hiding(store: Store, question: Question) -> bool:
    """Whether a `hide:` that was posted before it, in another thread, is not yet done."""
    marks = (mark.partition(" ") for mark in (await store.items(_HIDING + question.place.channel_key)).values())
    return any(float(at) < question.asked_at and thread != question.place.thread for at, _, thread in marks)
