"""The earlier posts that a question may point at: the one that it replies to, and those above it in its thread."""

from contextlib import suppress
from dataclasses import dataclass

import discord

from adapters.discord import events
from adapters.discord.failures import CALL_ERRORS
from adapters.pointing import UNSEEN_POSTS, EarlierPost, nearest_data, needs_data
from bot.jobs.inbox import Inbox
from bot.messages import Attachment, Question
from bot.turn import route_of

_MAX_POSTS = 50
_HIDDEN = (
    "Discord hides it from me. If it has a file, send that with your question. "
    "To ask about this channel's tables, ask without replying."
)


@dataclass(frozen=True)
class EarlierPosts:
    client: discord.Client
    inbox: Inbox

    async def with_data(self, question: Question, message: discord.Message, *, is_mention: bool) -> Question:
        """The question with the data that it points at, or with why that is out of reach."""
        if not route_of(question.text, has_files=bool(question.files)).takes_files:
            return question
        if replied := await self._replied_data(question, message):
            return question.model_copy(update={"files": (*replied, *question.files)})
        is_in_thread = not question.is_direct and "start_thread" not in question.reply_to
        if not (is_in_thread and needs_data(question)):
            return question
        askers = await self.inbox.askers(question.place)
        unread = await self._unread(question, message, max(askers.values(), default=0))
        if unread is None:
            return question if askers else question.model_copy(update={"caveats": (UNSEEN_POSTS,)})
        return question.model_copy(update={"files": nearest_data(unread, is_mention=is_mention)})

    async def _replied_data(self, question: Question, message: discord.Message) -> tuple[Attachment, ...]:
        reference = message.reference
        if message.type is not discord.MessageType.reply or not (reference and reference.message_id):
            return ()
        replied = reference.resolved
        if replied is None:
            with suppress(*CALL_ERRORS):
                replied = await message.channel.fetch_message(reference.message_id)
        if isinstance(replied, discord.Message) and not self._is_hidden(replied, question):
            return () if replied.author == self.client.user else _earlier(replied).data
        if isinstance(replied, discord.DeletedReferencedMessage) or not needs_data(question):
            return ()
        return (Attachment(id=str(reference.message_id), name="the message that you replied to", problem=_HIDDEN),)

    def _is_hidden(self, message: discord.Message, question: Question) -> bool:
        is_open = self.client.intents.message_content or question.is_direct or message.author == self.client.user
        return not (is_open or message.stickers) and events.is_blank(message)

    async def _unread(self, question: Question, message: discord.Message, since: float) -> list[EarlierPost] | None:
        """Oldest first. None if Discord does not show them."""
        if not self.client.intents.message_content:
            return None
        try:
            posts = [post async for post in message.channel.history(limit=_MAX_POSTS, before=message)]
        except CALL_ERRORS:
            return None
        if not since and question.place.channel != question.place.thread:
            # A thread that was started from a post has that post's id.
            with suppress(*CALL_ERRORS):
                parent = self.client.get_partial_messageable(int(question.place.channel))
                posts.append(await parent.fetch_message(message.channel.id))
        return [
            _earlier(post)
            for post in reversed(posts)
            if post.created_at.timestamp() > since and not post.is_system()
            if self.client.user not in (post.author, *post.mentions)
        ]


def _earlier(message: discord.Message) -> EarlierPost:
    return EarlierPost(str(message.id), message.content, tuple(map(events.read_file, events.files_of(message))))
