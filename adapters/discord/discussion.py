"""Reads the discussion around a Discord question: the posts that it replies to, and those above it in its thread."""

from collections.abc import Sequence
from contextlib import suppress

import discord

from adapters.discord import events
from adapters.discord.failures import CALL_ERRORS
from bot.messages import Question, Remark

_MAX_POSTS, _LONGEST_CHAIN, _MOST_CHAINS = 50, 5, 2


async def thread_posts(client: discord.Client, question: Question, *, with_opening: bool) -> list[discord.Message]:
    """The posts above the question in its thread, newest first. Raises one of CALL_ERRORS."""
    thread = client.get_partial_messageable(int(question.reply_to.channel))
    posts = [post async for post in thread.history(limit=_MAX_POSTS, before=discord.Object(question.post_id))]
    if with_opening and question.place.channel != question.place.thread:
        # A thread that was started from a post has that post's id.
        with suppress(*CALL_ERRORS):
            posts.append(await client.get_partial_messageable(int(question.place.channel)).fetch_message(thread.id))
    return posts


async def read_discussion(
    client: discord.Client, question: Question, joining: Sequence[Question]
) -> list[Remark] | None:
    try:
        above = await thread_posts(client, question, with_opening=True) if events.is_in_thread(question) else []
    except CALL_ERRORS:
        return None
    posts = {post.id: post for post in above}
    for reply in [one for one in joining if one.reply_to.post][-_MOST_CHAINS:]:
        await _follow_replies(client, reply, posts)
    return [post.remark for post in events.posts_around(question, posts.values(), client) if post.adds_to_discussion]


async def _follow_replies(client: discord.Client, reply: Question, posts: dict[int, discord.Message]) -> None:
    """Adds to `posts`, as far as a post that is gone."""
    channel = client.get_partial_messageable(int(reply.reply_to.channel))
    number: int | None = int(reply.reply_to.post)
    with suppress(*CALL_ERRORS):
        for _ in range(_LONGEST_CHAIN):
            if number is None:
                return
            posts[number] = post = posts.get(number) or await channel.fetch_message(number)
            number = events.replied_id(post)
