"""Asks Discord whether the posts that a channel's records came from are still there, and as they were."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

import discord

from adapters.discord import events
from adapters.discord.deletions import forget_detached
from adapters.discord.failures import Code, is_refusal
from bot.channel.channel import Channel
from bot.channel.guides import read_guides
from bot.channel.thread import all_turns
from bot.messages import Place
from bot.runtime.deletions import forget_posts
from bot.runtime.services import Services

_PLAIN_TURNS = 100
"""Each post costs a call, so older questions that left nothing but their turn are not looked up."""


@dataclass(frozen=True)
class StoredPost:
    id: str
    asked_in: str
    """Where it was read. It is there, or in the channel above that thread."""
    file_ids: set[str] = field(default_factory=set)


async def stored_posts(channel: Channel) -> list[StoredPost]:
    """The posts that brought a table or a guide, and then those of turns, each newest first."""
    origins = [one.origin for one in (*await channel.tables.current(), *await read_guides(channel))]
    posts: dict[str, StoredPost] = {}
    for origin in sorted(origins, key=lambda one: -one.at):
        if origin.kind == "upload" and origin.asked_in:
            posts.setdefault(origin.post_id, StoredPost(origin.post_id, origin.asked_in)).file_ids.add(origin.id)
    turns = [turn for turn in await all_turns(channel) if turn.question.reply_to.is_posted and not turn.visitor]
    for age, turn in enumerate(sorted(turns, key=lambda turn: -turn.question.asked_at)):
        if age < _PLAIN_TURNS or turn.is_command:
            posts.setdefault(turn.question.post_id, StoredPost(turn.question.post_id, turn.question.reply_to.channel))
    return list(posts.values())


async def remaining(
    client: discord.Client, services: Services, place: Place, posts: Sequence[StoredPost]
) -> AsyncIterator[discord.Message]:
    """Removes what came of the posts and files that Discord says are gone, and gives the other posts."""
    for post in posts:
        for channel_id in dict.fromkeys([post.asked_in, place.channel]):
            channel = client.get_partial_messageable(int(channel_id), guild_id=int(place.workspace or 0) or None)
            try:
                message = await channel.fetch_message(int(post.id))
            except discord.HTTPException as error:
                if not is_refusal(error):
                    raise
                # Another bot's direct message would be unknown too.
                if error.code == Code.UNKNOWN_MESSAGE or (error.code == Code.UNKNOWN_CHANNEL and channel.guild):
                    continue
                # A forum has no messages of its own to ask for.
                if channel_id != post.asked_in and isinstance(client.get_channel(channel.id), discord.ForumChannel):
                    continue
                break
            if set(filter(str.isdecimal, post.file_ids)) - {str(file.id) for file in events.files_of(message)}:
                await forget_detached(client, services, message)
            yield message
            break
        else:
            await forget_posts(services, place, [post.id])
