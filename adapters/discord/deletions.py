"""Removes what came of a post or a file when that is deleted on Discord."""

from collections.abc import Iterable

import discord

from adapters.discord import events
from bot.channel.guides import read_guides
from bot.channel.thread import turn_records
from bot.channel.unread import unread_files
from bot.runtime.deletions import forget_posts, forget_upload
from bot.runtime.services import Services


async def forget_messages(
    client: discord.Client, services: Services, channel_id: int, guild_id: int | None, ids: Iterable[int]
) -> None:
    origin = await events.origin_of(client, channel_id, guild_id, client.get_channel(channel_id))
    await forget_posts(services, origin.place(origin.id), set(map(str, ids)))


async def forget_detached(
    client: discord.Client, services: Services, message: discord.Message, held: Iterable[str] = ()
) -> None:
    """Removes the files that the post no longer lists, read or not. `held` are those of a post not yet stored."""
    guild_id = events.guild_id_of(message)
    # A post that is hidden from the bot also lists no files.
    if message.author.bot or (guild_id and events.is_blank(message)):
        return
    origin = await events.origin_of(client, message.channel.id, guild_id, message.channel)
    channel = services.channel(origin.place(origin.id).channel_key)
    # A file moves from each of these places to the next, so none is missed in this order.
    uploaded = {*held, *(file.id for file in await unread_files(channel) if file.post_id == str(message.id))}
    origins = [*(one.origin for one in await channel.tables.all()), *(one.origin for one in await read_guides(channel))]
    uploaded |= {one.id for one in origins if one.post_id == str(message.id)}
    # Pasted cells are no attachment, and neither is a link or a saved table.
    for file_id in set(filter(str.isdecimal, uploaded)) - {str(file.id) for file in events.files_of(message)}:
        await forget_upload(services, "discord", origin.workspace, file_id)


async def forget_thread_posts(services: Services, gone: discord.RawThreadDeleteEvent) -> None:
    """Forgets a deleted thread's posts, which go unannounced. The channel's message that it hung from stays."""
    thread = str(gone.thread_id)
    scope = thread if gone.thread_type is discord.ChannelType.private_thread else str(gone.parent_id)
    index = events.Origin(thread, str(gone.guild_id), scope).place(thread)
    turns = await turn_records(services.channel(index.channel_key), index).all()
    questions = [turn.question for turn in turns.values() if turn.question.reply_to.channel == thread]
    await forget_posts(services, index, {question.post_id for question in questions})
