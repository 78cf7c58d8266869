"""Hands questions to the inbox, and shows the asker that they have arrived."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import discord

from adapters.arriving import Arriving, telling_if_stuck
from adapters.discord import events, permissions
from adapters.discord.events import Origin, author_with, interaction_author, question_of, read_file
from adapters.discord.failures import CALL_ERRORS, Code, describe, until_stored
from adapters.discord.heard import Progress
from adapters.discord.layout import echo_message
from adapters.discord.ownership import with_ownership
from adapters.discord.surroundings import DiscordSurroundings
from adapters.discord.text import quiet
from adapters.hearing import Hearing, with_hint
from adapters.pointing import ANSWERED_HERE, asking_about
from adapters.posts import Post
from adapters.private import COMING, take_unposted
from bot.errors import StoreUnavailable
from bot.jobs.inbox import Inbox
from bot.messages import Question
from bot.settings import Settings

log = logging.getLogger(__name__)

_SILENT_SECONDS = 0.7
_HIDDEN = "Discord hid that message from me. Mention me (the app, not the role of the same name), or use /ask."
_HELD = "My storage is full or out of reach. I will take that post up once it is back, so tell whoever runs me."
_NO_STORE = "I can't reach my storage, so I couldn't take that question. Ask again later."


class Intake:
    def __init__(
        self, client: discord.Client, intents: discord.Intents, inbox: Inbox, settings: Settings, progress: Progress
    ) -> None:
        self._progress = progress
        self._settings = settings
        self._client = client
        self._intents = intents
        self._inbox = inbox
        self._arriving = Arriving()

    async def take_message(self, message: discord.Message, *, is_missed: bool = False) -> Question | None:
        """Returns what it asked, if anything."""
        assert self._client.user
        guild_id = events.guild_id_of(message)
        if message.is_system() or message.author == self._client.user:
            return None
        if events.is_blank(message):
            if (
                guild_id
                and not (message.author.bot or message.stickers)
                and events.mentions_bot(message, self._client.user.id)
            ):
                await _say(message.channel, _HIDDEN)
            return None
        origin = await events.origin_of(self._client, message.channel.id, guild_id, message.channel)
        post = events.post_of(message, origin, self._client)
        with self._arriving.noting(post.question):
            post = replace(post, question=await self._vetted(post.question))
            is_asked = post.is_addressed and not post.is_by_app
            with telling_if_stuck(partial(_say, message.channel, _HELD), is_asked=is_asked):
                question = await until_stored(lambda: self._hearing(message).question_in(post))
        if question:
            await self.take(question, is_missed=is_missed)
        return question

    async def take_edit(self, message: discord.Message, *, is_missed: bool = False) -> Question | None:
        """Takes what an edited post asks. Discord also reports a new preview or thread as an edit, with no time."""
        if message.author.bot or not message.edited_at:
            return None
        origin = await events.origin_of(self._client, message.channel.id, events.guild_id_of(message), message.channel)
        edited = events.post_of(message, origin, self._client).question
        if question := await self._inbox.asked_again(edited, message.edited_at.timestamp()):
            await self.take(question, is_missed=is_missed)
        return question

    async def take(self, question: Question, *, is_missed: bool = False) -> None:
        asked_in = self._client.get_partial_messageable(int(question.reply_to.channel))
        life = asyncio.create_task(self._type_if_silent(question, asked_in))

        async def accept() -> None:
            hinted = await with_hint(question, self._inbox, hears_all=self._intents.message_content)
            await self._inbox.accept(await self._vetted(hinted))

        try:
            with self._arriving.noting(question):
                if not is_missed:
                    await self._progress.wait_for(question.place.channel_key)
                with telling_if_stuck(partial(_say, asked_in, _HELD)):
                    if not is_missed:
                        await self._arriving.wait_for_those_before(question)
                    await until_stored(accept)
            if not is_missed:
                await life
        finally:
            life.cancel()

    async def take_interaction(
        self,
        interaction: discord.Interaction,
        origin: Origin,
        text: str,
        files: Sequence[discord.Attachment] = (),
        *,
        thread: str | None = None,
        about: Post | None = None,
        link: str = "",
    ) -> None:
        """Takes an acknowledged interaction's question. Its response becomes the post that stands for that."""
        author = interaction_author(interaction)
        names = [file.name for file in (about.data if about else map(read_file, files))]
        content = echo_message(author.name, text, names, link) + lacking(interaction)
        echo = await _echo(interaction, origin, content)
        post_id, thread = (echo, thread) if echo else (interaction.id, thread or origin.id)
        question = question_of(post_id, origin, author, text, files, thread=thread)
        question = await self._vetted(question.replying(is_pressed=True, is_posted=bool(echo)))
        if about:
            question = asking_about(question, about, hears_all=self._intents.message_content)
        elif thread is None:
            question = await self._hearing().with_data(Post(question, text, is_in_thread=events.is_in_thread(question)))
        await self.take(question)

    async def take_private(
        self, interaction: discord.Interaction, origin: Origin, text: str, files: Sequence[discord.Attachment]
    ) -> None:
        """Takes the question of a privately acknowledged interaction. The channel sees nothing, not even typing."""
        question = question_of(interaction.id, origin, interaction_author(interaction), text, files)
        await self._progress.wait_for(question.place.channel_key)
        await self._arriving.wait_for_those_before(question)
        try:
            reply = await take_unposted(await self._vetted(question), self._settings, self._inbox.accept)
        except StoreUnavailable:
            reply = _NO_STORE
        with suppress(*CALL_ERRORS):
            await interaction.edit_original_response(content=reply)

    async def take_to_direct_message(self, interaction: discord.Interaction, text: str, about: Post) -> None:
        """Takes a privately acknowledged "Ask about this" to a direct message, where the bot cannot post."""
        try:
            opening = await interaction.user.send(ANSWERED_HERE)
        except CALL_ERRORS:
            reply = f"I can't post here, or send you a direct message.{lacking(interaction)}"
        else:
            reply, origin = COMING, Origin(str(opening.channel.id), "", str(opening.channel.id))
            author = author_with(interaction.user, discord.Permissions.none(), is_direct=True)
            question = question_of(opening.id, origin, author, text).replying(is_pressed=True)
            await self.take(asking_about(question, about, hears_all=False))
        with suppress(*CALL_ERRORS):
            await interaction.edit_original_response(content=reply)

    async def _vetted(self, question: Question) -> Question:
        return await with_ownership(question, self._client, self._settings)

    def _hearing(self, message: discord.Message | None = None) -> Hearing:
        return Hearing(DiscordSurroundings(self._client, message), self._inbox, self._settings)

    async def _type_if_silent(self, question: Question, asked_in: discord.PartialMessageable) -> None:
        """Shows the bot as typing if no reply comes soon: a question that waits for its turn has no trace yet."""

        def is_our_reply(message: discord.Message) -> bool:
            is_here = str(message.channel.id) in (question.place.thread, str(asked_in.id))
            return is_here and message.author == self._client.user and str(message.id) != question.id

        try:
            await self._client.wait_for("message", check=is_our_reply, timeout=_SILENT_SECONDS)
        except TimeoutError:
            with suppress(*CALL_ERRORS):
                await asked_in.typing()


async def _say(channel: discord.abc.Messageable, text: str) -> None:
    with suppress(*CALL_ERRORS):
        await channel.send(text)


async def acknowledge(interaction: discord.Interaction, *, thinking: bool = True, privately: bool = False) -> None:
    """Defers the response. Call it first, for Discord allows three seconds. A late question still counts."""
    try:
        await interaction.response.defer(thinking=thinking, ephemeral=privately)
    except (*CALL_ERRORS, TypeError, KeyError) as error:
        if getattr(error, "code", None) != Code.ALREADY_ACKNOWLEDGED:
            log.warning("An interaction could not be acknowledged (%s)", describe(error))


async def _echo(interaction: discord.Interaction, origin: Origin, content: str) -> int | None:
    with suppress(*CALL_ERRORS):
        return (await interaction.edit_original_response(content=content)).id
    with suppress(*CALL_ERRORS):
        channel = interaction.client.get_partial_messageable(int(origin.id))
        return (await channel.send(content, nonce=interaction.id, suppress_embeds=True)).id
    return None


def lacking(interaction: discord.Interaction) -> str:
    """A line that asks for the permissions that the answer needs. A command's response gets through without them."""
    granted = interaction.app_permissions
    if not interaction.guild_id or not granted.value:
        return ""
    needed = "Send Messages in Threads" if isinstance(interaction.channel, discord.Thread) else "Send Messages"
    names = [name for name in permissions.missing(granted) if name in ("View Channel", needed)]
    return f"\n{quiet(permissions.ask_for(*names))}" if names else ""
