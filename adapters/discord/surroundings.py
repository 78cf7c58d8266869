"""Reads the posts around a Discord message or command."""

from contextlib import suppress
from dataclasses import dataclass

import discord

from adapters.discord import events
from adapters.discord.discussion import thread_posts
from adapters.discord.failures import CALL_ERRORS
from adapters.posts import Post
from bot.messages import Author, Question


@dataclass(frozen=True)
class DiscordSurroundings:
    client: discord.Client
    message: discord.Message | None = None
    """A command has none."""
    lets_apps_ask = False

    @property
    def hears_all(self) -> bool:
        return self.client.intents.message_content

    async def is_person(self, author: Author) -> bool:
        return False

    async def replied_to(self, question: Question) -> Post | None:
        message = self.message
        if not (message and message.reference and (replied_id := events.replied_id(message))):
            return None
        if (replied := message.reference.resolved) is None:
            with suppress(*CALL_ERRORS):
                replied = await message.channel.fetch_message(replied_id)
        if replied is None:
            return events.hidden_post(replied_id, question)
        posts = events.posts_around(question, [replied], self.client) if isinstance(replied, discord.Message) else []
        return next(iter(posts), None)

    async def in_thread(self, question: Question, since: float) -> list[Post] | None:
        try:
            messages = await thread_posts(self.client, question, with_opening=not since)
        except CALL_ERRORS:
            return None
        unread = (message for message in reversed(messages) if message.created_at.timestamp() > since)
        return events.posts_around(question, unread, self.client)

    async def in_channel(self, question: Question, limit: int) -> list[Post]:
        place, messages = question.place, []
        before = discord.Object(place.thread if place.thread != place.channel else question.id)
        with suppress(*CALL_ERRORS):
            history = self.client.get_partial_messageable(int(place.channel)).history(limit=limit, before=before)
            messages = [message async for message in history]
        return events.posts_around(question, messages, self.client)
