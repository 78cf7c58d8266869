"""Decides which messages are questions."""

from contextlib import suppress
from dataclasses import dataclass

import discord

from adapters.addressing import is_dropped_for_bot, is_for_bot, is_remark, is_request, may_be_table
from adapters.discord import events
from adapters.discord.discussion import is_in_thread
from adapters.discord.earlier import EarlierPosts
from adapters.discord.failures import CALL_ERRORS
from adapters.discord.intake import Intake
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Question
from bot.settings import Settings

_HIDDEN = "Discord hid that message from me. Mention me (the app, not the role of the same name), or use /ask."


@dataclass(frozen=True)
class Posts:
    client: discord.Client
    intake: Intake
    inbox: Inbox
    settings: Settings

    @property
    def _bot_id(self) -> int:
        assert self.client.user
        return self.client.user.id

    async def take(self, message: discord.Message) -> None:
        if message.author.bot or message.is_system():
            return
        if not self._is_addressed(message):
            if question := await self._overheard(message):
                await self.intake.take(question)
        elif not events.is_blank(message):
            await self.intake.take(await self._with_data(await self._read(message), message, is_mention=True))
        elif events.guild_id_of(message) and not message.stickers:
            with suppress(*CALL_ERRORS):
                await message.channel.send(_HIDDEN)

    async def _read(self, message: discord.Message) -> Question:
        origin = await events.origin_of(self.client, message.channel.id, events.guild_id_of(message), message.channel)
        text = events.words_of(message, self._bot_id)
        return events.question_of(message.id, origin, events.message_author(message), text, events.files_of(message))

    async def _with_data(self, question: Question, message: discord.Message, *, is_mention: bool) -> Question:
        if closed_because(question, self.settings):
            return question
        return await EarlierPosts(self.client, self.inbox).with_data(question, message, is_mention=is_mention)

    def _is_addressed(self, message: discord.Message) -> bool:
        """A direct message, or a mention of the bot or its role. A reply that pings the bot is a mention."""
        return (
            events.guild_id_of(message) is None
            or any(user.id == self._bot_id for user in message.mentions)
            or bool(message.guild and message.guild.self_role in message.role_mentions)
            or bool(events.own_mentions(message, self._bot_id).search(message.content))
        )

    async def _overheard(self, message: discord.Message) -> Question | None:
        """A post with no mention counts if it drops a spreadsheet, or follows up in one of the bot's threads."""
        # A thread that is not in the cache arrives as a channel of unknown kind.
        may_follow_up = isinstance(message.channel, discord.Thread | discord.PartialMessageable) and message.content
        has_data = any(is_dropped_for_bot(file.filename, message.content) for file in events.files_of(message))
        if not (may_follow_up or has_data) or self._names_someone(message):
            return None
        question = await self._read(message)
        if closed_because(question, self.settings):
            return None
        if may_follow_up and (askers := await self.inbox.askers(question.place)):
            has_the_floor = question.author.id in askers and not self._answers_a_colleague(message)
            is_reply = _replied_to(message) == self._bot_id
            if is_for_bot(question.text, has_asked=has_the_floor or is_reply):
                files = tuple(file for file in question.files if may_be_table(file.name))
                return await self._with_data(question.model_copy(update={"files": files}), message, is_mention=False)
        text = question.text if is_request(question.text) else ""
        files = tuple(file for file in question.files if is_dropped_for_bot(file.name, question.text))
        joins = is_in_thread(question) or (not text and is_remark(question.text))
        heard = {"files": files, "text": text, "joins_discussion": joins, "is_unasked": not text}
        return question.model_copy(update=heard) if files else None

    def _names_someone(self, message: discord.Message) -> bool:
        if _replied_to(message) not in (None, self._bot_id, message.author.id):
            return True
        return bool(message.mentions or message.role_mentions or message.mention_everyone)

    def _answers_a_colleague(self, message: discord.Message) -> bool:
        """Whether the last other voice in the thread was a person's, and not speaking to the bot."""
        for other in reversed(list(self.client.cached_messages)):
            if other.channel.id == message.channel.id and other.id < message.id and other.author != message.author:
                return not (other.author.bot or self._is_addressed(other))
        return False


def _replied_to(message: discord.Message) -> int | None:
    replied = message.reference.resolved if message.reference else None
    return replied.author.id if isinstance(replied, discord.Message) else None
