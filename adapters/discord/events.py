"""Reads a Discord message or command as a question."""

from collections.abc import Sequence

import discord

from bot.messages import Attachment, Author, Place, Question


def read_question(
    post_id: int,
    channel: object,
    author: discord.User | discord.Member,
    text: str,
    attachments: Sequence[discord.Attachment],
) -> Question:
    """`post_id` is the message that a new thread would hang from; a thread has the id of that message."""
    assert isinstance(channel, discord.abc.Snowflake)
    guild = getattr(channel, "guild", None)
    scope, thread, reply_to = channel.id, channel.id, {}
    if isinstance(channel, discord.Thread):
        scope = channel.id if channel.is_private() else channel.parent_id
    elif isinstance(channel, discord.TextChannel):
        thread, reply_to = post_id, {"start_thread": "yes"}
    return Question(
        id=str(post_id),
        place=Place(
            platform="discord", workspace=str(guild.id) if guild else "", channel=str(scope), thread=str(thread)
        ),
        author=Author(id=str(author.id), name=author.display_name),
        text=text.strip(),
        asked_at=discord.utils.snowflake_time(post_id).timestamp(),
        files=tuple(
            Attachment(id=str(file.id), name=file.filename, size=file.size, url=file.url) for file in attachments
        ),
        is_direct=guild is None,
        reply_to=reply_to,
    )
