"""Finds what was posted or deleted while the bot had no session, since Discord keeps no events for it."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

import discord

from adapters.discord import events
from adapters.discord.deletions import forget_detached
from adapters.discord.failures import Code, describe, is_refusal
from adapters.discord.gateway import Gateway
from adapters.discord.intake import Intake
from bot.channel.channel import channel_keys
from bot.channel.thread import all_turns
from bot.errors import StoreUnavailable
from bot.messages import Place, Question
from bot.runtime.deletions import forget_posts
from bot.runtime.services import Services
from bot.store.interface import Entry

log = logging.getLogger(__name__)

HEARD = Entry("heard", "discord", None)
"""Holds a time up to which every post has been taken."""
_NOTE_SECONDS = 30.0
_OVERLAP_SECONDS = 180
"""A dead connection looks open for a while, and an event may wait for the store. The inbox drops what comes twice."""
_LONGEST_SECONDS = 2 * 24 * 3600
"""Less than the time for which the inbox remembers a post."""
_PLAIN_TURNS = 100
_WITH_POSTS = discord.TextChannel, discord.VoiceChannel, discord.Thread


class Missed:
    def __init__(self, client: discord.Client, gateway: Gateway, intake: Intake, services: Services) -> None:
        self._client, self._gateway, self._intake, self._services = client, gateway, intake, services
        self._ready = 0
        """The last session whose channels are all in the client's cache."""
        self._news = asyncio.Event()

    async def on_ready(self) -> None:
        self._ready = self._gateway.sessions
        self._news.set()

    async def keep_taking(self) -> None:
        """Catches up once for each new session, and notes the time for as long as that session lasts."""
        taken, store = 0, self._services.store
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _NOTE_SECONDS)
            self._news.clear()
            session, now = self._ready, time.time()
            if session != self._gateway.sessions or not await self._gateway.can_hear():
                continue
            try:
                if session != taken and (heard := await store.get(HEARD.collection, HEARD.key)):
                    await self._take(max(float(heard) - _OVERLAP_SECONDS, now - _LONGEST_SECONDS))
                await store.commit([HEARD._replace(value=repr(now))])
                taken = session
            except Exception as error:
                cause = str(error) if isinstance(error, StoreUnavailable) else describe(error)
                log.warning("What was missed on Discord could not be read, and is tried again (%s)", cause)

    async def _take(self, since: float) -> None:
        places = map(Place.of_channel, await channel_keys(self._services.store))
        known = [place for place in places if place.platform == "discord"]
        after = datetime.fromtimestamp(since, UTC)
        direct = (self._client.get_partial_messageable(int(one.channel)) for one in known if not one.workspace)
        for channel in *self._active_since(after), *direct:
            try:
                async for message in channel.history(after=after, limit=None):
                    await self._intake.take_message(message)
            except discord.HTTPException as error:
                if not is_refusal(error):
                    raise
        for place in known:
            for question in await self._worth_checking(place):
                await self._follow_deletions(question)

    def _active_since(self, after: datetime) -> Iterator[discord.abc.Messageable]:
        for guild in self._client.guilds:
            for channel in (one for one in (*guild.channels, *guild.threads) if isinstance(one, _WITH_POSTS)):
                is_active = discord.utils.snowflake_time(channel.last_message_id or 0) > after
                # Discord bans a bot that is refused too often.
                with suppress(discord.ClientException):
                    if is_active and channel.permissions_for(guild.me).read_message_history:
                        yield channel

    async def _worth_checking(self, place: Place) -> list[Question]:
        """The channel's newest questions, and all that may have left a table, a guide or a note. Each costs a call."""
        channel = self._services.channel(place.channel_key)
        brought = {table.origin.post_id for table in await channel.tables.current()}
        turns = [turn for turn in await all_turns(channel) if turn.question.reply_to.is_posted and not turn.visitor]
        turns.sort(key=lambda turn: -turn.question.asked_at)
        return [
            turn.question
            for age, turn in enumerate(turns)
            if age < _PLAIN_TURNS or turn.is_command or turn.question.files or turn.question.post_id in brought
        ]

    async def _follow_deletions(self, question: Question) -> None:
        place, asked_in = question.place, question.reply_to.channel
        # A post that it pointed at is in its thread, or above that.
        posts = {file.post_id: {asked_in, place.channel} for file in question.files if file.post_id}
        for post_id, channels in (posts | {question.post_id: {asked_in}}).items():
            if all([await self._is_gone(post_id, channel_id, question) for channel_id in channels]):
                await forget_posts(self._services, place, [post_id])

    async def _is_gone(self, post_id: str, channel_id: str, question: Question) -> bool:
        """Only Discord's own word counts, and no other refusal. A post that is there loses the files that it lacks."""
        place = question.place
        channel = self._client.get_partial_messageable(int(channel_id), guild_id=int(place.workspace or 0) or None)
        try:
            message = await channel.fetch_message(int(post_id))
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            is_thread = bool(place.parent) or channel_id != place.channel
            return error.code == Code.UNKNOWN_MESSAGE or (is_thread and error.code == Code.UNKNOWN_CHANNEL)
        if {file.id for file in question.files} - {str(file.id) for file in events.files_of(message)}:
            await forget_detached(self._client, self._services, message)
        return False
