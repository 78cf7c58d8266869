"""Tells the operator's own places from strangers', for an application that anyone can add to a server."""

import asyncio
from contextlib import suppress

import discord

from adapters.discord.failures import CALL_ERRORS
from bot.messages import Question
from bot.settings import Settings


async def with_ownership(question: Question, client: discord.Client, settings: Settings) -> Question:
    """Sets `place.is_own`. Only its owner can add a private application, so that needs no such check."""
    application, place = client.application, question.place
    if not (application and application.bot_public) or place.is_own is not None:
        return question
    if question.is_direct:
        is_own = await _is_one_of_ours(int(question.author.id), client, settings)
    else:
        is_own = await is_owned(int(place.workspace), client)
    return question.model_copy(update={"place": place.model_copy(update={"is_own": is_own})})


async def is_owned(server_id: int, client: discord.Client) -> bool:
    """Whether the server belongs to the application's owner, or to someone in its team."""
    with suppress(*CALL_ERRORS):
        server = client.get_guild(server_id)
        server = server if server and server.owner_id else await client.fetch_guild(server_id, with_counts=False)
        return server.owner_id in _owners(client)
    return False


async def _is_one_of_ours(user_id: int, client: discord.Client, settings: Settings) -> bool:
    async def is_in(server: discord.Guild) -> bool:
        with suppress(*CALL_ERRORS):
            return bool(await client.http.get_member(server.id, user_id))
        return False

    owners = _owners(client)
    servers = [one for one in client.guilds if one.owner_id in owners or str(one.id) in settings.allowed_servers]
    return user_id in owners or any(await asyncio.gather(*map(is_in, servers)))


def _owners(client: discord.Client) -> set[int]:
    assert client.application
    if team := client.application.team:
        return {one.id for one in team.members if one.membership_state is discord.TeamMembershipState.accepted}
    return {client.application.owner.id}
