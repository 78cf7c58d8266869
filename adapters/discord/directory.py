"""Asks Discord which channels a person can read."""

import asyncio
from dataclasses import dataclass

import discord

from adapters.discord.events import Origin, author_with
from adapters.discord.failures import CALL_ERRORS
from adapters.discord.ownership import is_owned
from bot.errors import ThreadsheetError
from bot.jobs.admission import unlisted_because
from bot.messages import Author, Membership
from bot.settings import Settings


@dataclass(frozen=True)
class Directory:
    client: discord.Client
    settings: Settings

    async def channels_of(self, person: Author, workspace: str) -> list[Membership]:
        """The channels that the person can read. It asks by REST, since the gateway's cache lacks the members."""
        client = self.client
        assert client.user
        try:
            server = await client.fetch_guild(int(workspace), with_counts=False)
            member, bot, channels = await asyncio.gather(
                server.fetch_member(int(person.id)), server.fetch_member(client.user.id), server.fetch_channels()
            )
        except (discord.NotFound, discord.Forbidden):
            return []
        except CALL_ERRORS:
            raise ThreadsheetError("Discord did not say which channels you can read. Try again.") from None
        is_own = await is_owned(server.id, client) if client.application and client.application.bot_public else None
        found = []
        for channel in (one for one in channels if not isinstance(one, discord.CategoryChannel)):
            granted = channel.permissions_for(member)
            place = Origin(str(channel.id), workspace, str(channel.id)).place("").model_copy(update={"is_own": is_own})
            can_read = granted.view_channel and granted.read_message_history
            if can_read and channel.permissions_for(bot).view_channel and not unlisted_because(place, self.settings):
                author = author_with(member, granted, is_direct=False)
                found.append(Membership(place=place, name=channel.name, author=author, may_post=granted.send_messages))
        return found
