"""Removes a table or a guide when its upload is deleted on Discord."""

from collections.abc import Iterable

import discord

from adapters.discord import events
from bot.channel.guides import read_guides
from bot.channel.thread import turn_records
from bot.runtime.forgetting import forget_upload
from bot.runtime.services import Services


async def forget_posts(services: Services, guild_id: int | None, ids: Iterable[int | str]) -> None:
    for deleted_id in ids:
        await forget_upload(services, "discord", str(guild_id or ""), str(deleted_id))


async def forget_detached(client: discord.Client, services: Services, edit: discord.RawMessageUpdateEvent) -> None:
    """Removing one file from a post is an edit, which lists only the files that are left."""
    message = edit.message
    # A post that is hidden from the bot also lists no files.
    if message.author.bot or "attachments" not in edit.data or (edit.guild_id and events.is_blank(message)):
        return
    origin = await events.origin_of(client, message.channel.id, edit.guild_id, message.channel)
    channel = services.channel(origin.place(origin.id).channel_key)
    origins = [*(one.origin for one in await channel.tables.all()), *(one.origin for one in await read_guides(channel))]
    uploaded = {one.id for one in origins if one.post_id == str(message.id)}
    await forget_posts(services, edit.guild_id, uploaded - {str(file.id) for file in events.files_of(message)})


async def forget_thread_posts(services: Services, gone: discord.RawThreadDeleteEvent) -> None:
    """A thread's messages go with it, unannounced. The message in the channel that it hung from stays."""
    thread = str(gone.thread_id)
    scope = thread if gone.thread_type is discord.ChannelType.private_thread else str(gone.parent_id)
    index = events.Origin(thread, str(gone.guild_id), scope).place(thread)
    turns = await turn_records(services.channel(index.channel_key), index).all()
    questions = [turn.question for turn in turns.values() if turn.question.reply_to.channel == thread]
    await forget_posts(services, gone.guild_id, [question.id for question in questions if question.files])
