"""Finds or makes the thread that a question is answered in."""

import asyncio
import logging
from contextlib import suppress
from typing import Final

import discord

from adapters.discord.failures import CALL_ERRORS, Code, describe, is_refusal
from adapters.discord.layout import thread_name
from adapters.discord.permissions import ask_for
from bot.errors import Undeliverable
from bot.faces import Receipts
from bot.messages import Question

log = logging.getLogger(__name__)

_A_DAY: Final = 1440


class Destination:
    def __init__(self, client: discord.Client, question: Question, receipts: Receipts) -> None:
        self.excuse = ""
        """Why the answer is not in a thread, where it should have been."""
        self._client = client
        self._question = question
        self._receipts = receipts
        self._id = ""
        self._finding = asyncio.Lock()

    async def find(self) -> discord.PartialMessageable:
        async with self._finding:
            self._id = self._id or await self._choose()
        return self._client.get_partial_messageable(int(self._id))

    def leave(self, thread: discord.PartialMessageable, refusal: discord.HTTPException) -> bool:
        """Moves from a public thread to its channel. A private one is its own channel, so nothing leaves it."""
        if str(thread.id) == self._question.place.channel or refusal.code == Code.UNKNOWN_CHANNEL:
            return False
        self._id = self._question.place.channel
        self.excuse = f"I couldn't answer in the thread. {_cause(refusal, 'Send Messages in Threads')}"
        return True

    async def _choose(self) -> str:
        question = self._question
        if question.is_scheduled:
            return await self._channel_or_forum_post()
        if question.reply_to.starts_thread:
            return await self._start_thread()
        return question.reply_to.channel or question.place.thread

    async def _start_thread(self) -> str:
        index = self._question.place
        try:
            await self._client.http.start_thread_with_message(
                index.channel, index.thread, name=thread_name(self._question), auto_archive_duration=_A_DAY
            )
        except discord.HTTPException as error:
            if error.code == Code.UNKNOWN_MESSAGE:
                raise Undeliverable("The question was deleted before it was answered.") from error
            if error.status == 429:
                raise
            if error.code != Code.THREAD_EXISTS:
                self.excuse = f"I couldn't start a thread. {_cause(error, 'Create Public Threads')}"
                return index.channel
        if self._question.reply_to.is_pressed:
            # The thread hangs from the bot's own post, so the asker is not yet a member.
            with suppress(*CALL_ERRORS):
                await self._client.http.add_user_to_thread(index.thread, self._question.author.id)
        # A thread has the id of the message that it hangs from.
        return index.thread

    async def _channel_or_forum_post(self) -> str:
        """The id to post to: the channel's or, since a forum holds only posts, a new post's for each run."""
        channel_id = self._question.place.channel
        if post := await self._receipts.get("forum-post"):
            return post
        try:
            channel = await self._client.fetch_channel(int(channel_id))
            if not isinstance(channel, discord.ForumChannel):
                return channel_id
            tags = [tag for tag in channel.available_tags if not tag.moderated][:1] if channel.flags.require_tag else []
            made = await channel.create_thread(
                name=thread_name(self._question), content="A scheduled run.", applied_tags=tags
            )
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            log.warning("Discord refused a look at channel %s, or a post in it (%s)", channel_id, describe(error))
            return channel_id
        await self._receipts.put("forum-post", str(made.thread.id))
        return str(made.thread.id)


def _cause(error: discord.HTTPException, permission: str) -> str:
    if error.code in (Code.THREAD_ARCHIVED, Code.THREAD_LOCKED):
        return "It is locked."
    if error.code == Code.TOO_MANY_THREADS:
        return "This server has too many active threads."
    return ask_for(permission) if error.status == 403 else f"Discord refused ({describe(error)})."
