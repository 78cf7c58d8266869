"""Goes through what each channel missed, in the order in which it happened."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

import discord

from adapters.discord import events
from adapters.discord.failures import describe, is_refusal
from adapters.discord.gateway import Gateway
from adapters.discord.heard import Progress
from adapters.discord.intake import Intake
from adapters.discord.missed.stored_posts import StoredPost, remaining, stored_posts
from bot.channel.channel import channel_keys
from bot.jobs.lanes import WAITING, Lane
from bot.messages import Place, Question
from bot.runtime.services import Services

log = logging.getLogger(__name__)

_FIRST_POSTS = 10
"""So many of a channel's stored posts are looked up before it gets any answer, and the rest afterwards."""
_RETRY_SECONDS, _LOOK_SECONDS = 30, 0.05
_WITH_POSTS = discord.TextChannel, discord.VoiceChannel, discord.Thread


class CatchingUp:
    def __init__(
        self, client: discord.Client, gateway: Gateway, progress: Progress, intake: Intake, services: Services
    ) -> None:
        self._client, self._gateway, self._progress = client, gateway, progress
        self._intake, self._services = intake, services
        self._ready: asyncio.Queue[int] = asyncio.Queue()
        """The sessions whose channels are all in the client's cache."""

    async def on_ready(self) -> None:
        self._ready.put_nowait(self._gateway.sessions)

    async def run(self) -> None:
        """Catches up once for each new session. Older posts are looked up until the next begins."""
        async with asyncio.TaskGroup() as tasks:
            work: asyncio.Task[None] | None = None
            while True:
                session = await self._ready.get()
                if work and work.cancel():
                    await asyncio.wait([work])
                work = tasks.create_task(self._until_done(session)) if self._progress.is_behind else None

    async def _until_done(self, session: int) -> None:
        since = self._progress.heard
        while True:
            try:
                return await self._catch_up(session, since)
            except Exception as error:
                log.warning("What was missed on Discord could not be read, and is tried again (%s)", describe(error))
            self._progress.hold_only(session, set())
            await asyncio.sleep(_RETRY_SECONDS)

    async def _catch_up(self, session: int, since: int) -> None:
        stored = [key for key in await channel_keys(self._services.store) if key.startswith("discord:")]
        missed: dict[str, list[discord.Message]] = {key: [] for key in stored}
        for channel in self._channels(since, list(map(Place.of_channel, stored))) if self._progress.is_behind else ():
            if messages := await self._posts_in(channel, since):
                origin = await events.origin_of(self._client, channel.id, events.guild_id_of(messages[0]), channel)
                missed.setdefault(origin.place("").channel_key, []).extend(messages)
        self._progress.hold_only(session, set(missed))
        async with asyncio.TaskGroup() as tasks:
            rest = {key: tasks.create_task(self._replay(key, own, since)) for key, own in missed.items()}
        self._progress.caught_up(session)
        for key, posts in rest.items():
            await self._look_up(key, posts.result(), since)

    def _channels(
        self, since: int, stored: Sequence[Place]
    ) -> Iterator[discord.TextChannel | discord.VoiceChannel | discord.Thread | discord.PartialMessageable]:
        """Those that may have later posts. Discord lists no direct messages, so only the stored ones are known."""
        yield from (self._client.get_partial_messageable(int(one.channel)) for one in stored if not one.workspace)
        for guild in self._client.guilds:
            for channel in (one for one in (*guild.channels, *guild.threads) if isinstance(one, _WITH_POSTS)):
                # Discord bans a bot that is refused too often.
                with suppress(discord.ClientException):
                    if (channel.last_message_id or 0) > since and channel.permissions_for(
                        guild.me
                    ).read_message_history:
                        yield channel

    async def _posts_in(self, channel: discord.abc.Messageable, since: int) -> list[discord.Message]:
        try:
            return [message async for message in channel.history(after=discord.Object(since), limit=None)]
        except discord.HTTPException as error:
            if is_refusal(error):
                return []
            raise

    async def _replay(self, key: str, messages: Sequence[discord.Message], since: int) -> list[StoredPost]:
        """Takes a channel's missed messages in order. Returns the stored posts that are still to be looked up."""
        posts = await stored_posts(self._services.channel(key))
        await self._look_up(key, posts[:_FIRST_POSTS], since)
        members: dict[int, discord.Member] = {}
        for message in sorted(messages, key=lambda one: one.id):
            if message.guild and not (message.author.bot or events.is_blank(message)):
                # A history does not have its authors' roles.
                with suppress(discord.NotFound):
                    member = members.get(message.author.id) or await message.guild.fetch_member(message.author.id)
                    message.author = members[member.id] = member
            with self._progress.taking(message):
                await self._until_settled(await self._intake.take_message(message, is_missed=True))
        self._progress.release(key)
        return posts[_FIRST_POSTS:]

    async def _look_up(self, key: str, posts: Sequence[StoredPost], since: int) -> None:
        async for message in remaining(self._client, self._services, Place.of_channel(key), posts):
            if message.edited_at and message.edited_at > discord.utils.snowflake_time(since):
                await self._until_settled(await self._intake.take_edit(message, is_missed=True))

    async def _until_settled(self, question: Question | None) -> None:
        """Waits for a question that changes the channel to end, since threads run side by side."""
        if question and (question.has_data or question.route.is_instruction or question.replaces_pasted):
            with suppress(TimeoutError):
                async with asyncio.timeout(self._services.settings.turn_seconds):
                    while await self._services.store.get(WAITING, Lane.of(question.place).key):  # noqa: ASYNC110
                        await asyncio.sleep(_LOOK_SECONDS)
