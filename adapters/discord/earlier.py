"""The earlier posts that a question may point at: the one that it replies to, and those above it."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import discord

from adapters.discord import events
from adapters.discord.discussion import REPLIES_TO, adds_to_discussion, is_in_thread, thread_posts
from adapters.discord.failures import CALL_ERRORS
from adapters.pointing import RECENT_POSTS, UNSEEN_POSTS, nearest_data, needs_data, points_above, with_file_above
from bot.jobs.inbox import Inbox
from bot.messages import Attachment, Question
from bot.turn import route_of

_HIDDEN = (
    "Discord hides it from me. Right-click it and choose Apps, then Ask about this. "
    "To ask about this channel's tables, ask without replying."
)


@dataclass(frozen=True)
class EarlierPosts:
    client: discord.Client
    inbox: Inbox

    async def with_data(self, question: Question, message: discord.Message | None, *, is_mention: bool) -> Question:
        """The question with the data that it points at, or with why that is out of reach. A command has no message."""
        if not route_of(question.text, has_files=bool(question.files)).takes_files:
            return question
        if message and (replied_id := events.replied_id(message)):
            question = await self._as_reply(question, message, replied_id)
        if not (is_in_thread(question) or points_above(question)):
            return question
        askers = await self.inbox.askers(question.place)
        if is_in_thread(question):
            question = await self._in_thread(question, max(askers.values(), default=0), is_mention, bool(askers))
        return await self._with_file_above(question) if points_above(question) and not askers else question

    async def _as_reply(self, question: Question, message: discord.Message, replied_id: int) -> Question:
        replied = message.reference.resolved if message.reference else None
        if replied is None:
            with suppress(*CALL_ERRORS):
                replied = await message.channel.fetch_message(replied_id)
        if isinstance(replied, discord.Message) and not self._is_hidden(replied, question):
            if replied.author == self.client.user:
                return question
            update = {
                "files": (*events.earlier_post(replied).data, *question.files),
                "joins_discussion": not question.is_direct,
                "reply_to": {**question.reply_to, REPLIES_TO: str(replied_id)},
            }
            return question.model_copy(update=update)
        if isinstance(replied, discord.DeletedReferencedMessage) or not needs_data(question):
            return question
        hidden = Attachment(id=str(replied_id), name="the message that you replied to", problem=_HIDDEN)
        return question.model_copy(update={"files": (hidden,)})

    def _is_hidden(self, message: discord.Message, question: Question) -> bool:
        is_open = self.client.intents.message_content or question.is_direct or message.author == self.client.user
        return not (is_open or message.stickers) and events.is_blank(message)

    async def _in_thread(self, question: Question, since: float, is_mention: bool, has_askers: bool) -> Question:
        if (unread := await self._unread(question, since)) is None:
            is_lost = needs_data(question) and not has_askers
            return question.model_copy(update={"caveats": (UNSEEN_POSTS,)}) if is_lost else question
        if any(adds_to_discussion(post, self.client) for post in unread):
            question = question.model_copy(update={"joins_discussion": True})
        if not needs_data(question):
            return question
        files = nearest_data(list(map(events.earlier_post, unread)), is_mention=is_mention)
        return question.model_copy(update={"files": files})

    async def _unread(self, question: Question, since: float) -> list[discord.Message] | None:
        """Oldest first. None if Discord does not show them."""
        if not self.client.intents.message_content:
            return None
        try:
            posts = await thread_posts(self.client, question, with_opening=not since)
        except CALL_ERRORS:
            return None
        return [
            post
            for post in reversed(posts)
            if post.created_at.timestamp() > since and not post.is_system()
            if self.client.user not in (post.author, *post.mentions)
        ]

    async def _with_file_above(self, question: Question) -> Question:
        place, posts = question.place, []
        before = discord.Object(place.thread if place.thread != place.channel else question.id)
        with suppress(*CALL_ERRORS):
            history = self.client.get_partial_messageable(int(place.channel)).history(limit=RECENT_POSTS, before=before)
            posts = [events.earlier_post(post) async for post in history if post.author != self.client.user]
        if not self.client.intents.message_content:
            # A post that comes blank may have the file, so none above it may be taken in its place.
            posts = list(takewhile(lambda post: post.text or post.files, posts))
        return with_file_above(question, posts, await self.inbox.cut_off(place))
