"""Reads the discussion around a Discord question: the posts that it replies to, and those above it in its thread."""

from collections.abc import Sequence
from contextlib import suppress

import discord

from adapters.addressing import is_remark
from adapters.discord import events
from adapters.discord.failures import CALL_ERRORS
from bot.messages import Question, Remark

REPLIES_TO = "replies_to"
"""The key of `Question.reply_to` for the id of the post that it replies to, or was asked about."""
_MAX_POSTS, _LONGEST_CHAIN, _MOST_CHAINS = 50, 5, 2


def adds_to_discussion(message: discord.Message, client: discord.Client) -> bool:
    is_with_bot = client.user in (message.author, *message.mentions)
    return not (is_with_bot or message.is_system()) and is_remark(message.content)


async def thread_posts(client: discord.Client, question: Question, *, with_opening: bool) -> list[discord.Message]:
    """The posts above the question in its thread, newest first. Raises one of CALL_ERRORS."""
    thread = client.get_partial_messageable(int(question.reply_to["asked_in"]))
    posts = [post async for post in thread.history(limit=_MAX_POSTS, before=discord.Object(question.id))]
    if with_opening and question.place.channel != question.place.thread:
        # A thread that was started from a post has that post's id.
        with suppress(*CALL_ERRORS):
            posts.append(await client.get_partial_messageable(int(question.place.channel)).fetch_message(thread.id))
    return posts


def is_in_thread(question: Question) -> bool:
    return not question.is_direct and question.reply_to.keys().isdisjoint(("start_thread", "in_channel"))


async def read_discussion(
    client: discord.Client, question: Question, joining: Sequence[Question]
) -> list[Remark] | None:
    try:
        above = await thread_posts(client, question, with_opening=True) if is_in_thread(question) else []
    except CALL_ERRORS:
        return None
    posts = {post.id: post for post in above}
    for reply in [one for one in joining if REPLIES_TO in one.reply_to][-_MOST_CHAINS:]:
        await _follow_replies(client, reply, posts)
    return [
        Remark(id=str(post.id), author=str(post.author.id), text=post.content, at=post.created_at.timestamp())
        for post in posts.values()
        if adds_to_discussion(post, client)
    ]


async def _follow_replies(client: discord.Client, reply: Question, posts: dict[int, discord.Message]) -> None:
    """Adds to `posts`, as far as a post that is gone."""
    channel = client.get_partial_messageable(int(reply.reply_to["asked_in"]))
    number: int | None = int(reply.reply_to[REPLIES_TO])
    with suppress(*CALL_ERRORS):
        for _ in range(_LONGEST_CHAIN):
            if number is None:
                return
            posts[number] = post = posts.get(number) or await channel.fetch_message(number)
            number = events.replied_id(post)
