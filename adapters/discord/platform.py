"""The sending half of Discord. It uses REST only, so a worker needs no gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from adapters.discord.replies import DiscordReplies
from bot.errors import ThreadsheetError
from bot.messages import Question, Receipts
from bot.settings import Settings


@dataclass(frozen=True)
class Discord:
    client: discord.Client
    session: aiohttp.ClientSession

    def replies(self, question: Question, receipts: Receipts) -> DiscordReplies:
        return DiscordReplies(self.client, self.session, question, receipts)


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Discord]:
    assert settings.discord_token
    # discord.py has no option for either address.
    if settings.discord_api_url:
        Route.BASE = settings.discord_api_url.rstrip("/")
    if settings.discord_gateway_url:
        DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    intents = discord.Intents(guilds=True, messages=True)
    async with (
        aiohttp.ClientSession() as session,
        discord.Client(intents=intents, allowed_mentions=discord.AllowedMentions.none()) as client,
    ):
        try:
            await client.login(settings.discord_token.get_secret_value())
        except discord.LoginFailure:
            raise ThreadsheetError("Discord refused DISCORD_TOKEN. Reset it on the application's Bot page.") from None
        except aiohttp.ClientError:
            raise ThreadsheetError("I can't reach Discord. Check the network and DISCORD_API_URL.") from None
        yield Discord(client, session)
