"""Makes one conversation of a person's direct messages, although each is answered in a thread of its own."""

from bot.messages import Question
from bot.store.interface import Entry, Store

_CONVERSATION = "direct"
"""The thread under which the core keeps it."""


async def in_conversation(question: Question, store: Store) -> Question:
    """Moves the question to the direct message's one conversation, unless the person did not start its thread."""
    place = question.place
    opening = Entry(f"channel/{place.channel_key}/conversation", place.thread, "1")
    if question.id == place.thread:
        await store.commit([opening])
    elif not await store.get(opening.collection, opening.key):
        return question
    moved = place.model_copy(update={"thread": _CONVERSATION})
    return question.model_copy(update={"place": moved}).replying(thread=place.thread)


def thread_of(question: Question) -> str:
    """Slack's thread, in which the question is answered."""
    return question.reply_to.thread or question.place.thread
