"""The sending half of Discord. It uses REST only, so a worker needs no gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.request import getproxies, proxy_bypass

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from adapters.discord.directory import Directory
from adapters.discord.failures import CALL_ERRORS, describe
from adapters.discord.permissions import can_use_message_content
from adapters.discord.private import in_direct_message
from adapters.discord.replies import DiscordReplies
from adapters.private import PrivateReplies
from bot.errors import ThreadsheetError
from bot.faces import Receipts, Replies
from bot.messages import Question
from bot.settings import Settings

_API, _GATEWAY = Route.BASE, DiscordWebSocket.DEFAULT_GATEWAY
_HANDLERS = "discord.py: ", "CommandTree-invoker"


@dataclass(frozen=True)
class Discord:
    client: discord.Client
    session: aiohttp.ClientSession
    intents: discord.Intents
    """The client's own, which it reads whenever it identifies. `client.intents` is only a copy."""
    directory: Directory

    def replies(self, question: Question, receipts: Receipts) -> Replies:
        async def open_direct() -> Replies:
            direct = await in_direct_message(self.client, question, receipts)
            return DiscordReplies(self.client, self.session, direct, receipts, self.directory)

        here = DiscordReplies(self.client, self.session, question, receipts, self.directory)
        return PrivateReplies(here, open_direct) if question.is_private else here


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Discord]:
    assert settings.discord_token
    # discord.py has no option for either address.
    Route.BASE = (settings.discord_api_url or _API).rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord_gateway_url or _GATEWAY)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    intents = discord.Intents(guilds=True, messages=True)
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session,
        discord.Client(
            intents=intents, allowed_mentions=discord.AllowedMentions.none(), proxy=_proxy(URL(Route.BASE))
        ) as client,
    ):
        await _log_in(client, settings.discord_token.get_secret_value())
        # Asking for this intent while it is switched off closes the gateway.
        intents.message_content = can_use_message_content(client.application_flags)
        try:
            yield Discord(client, session, intents, Directory(client, settings))
        finally:
            await _end_handlers(client)


async def _end_handlers(client: discord.Client) -> None:
    """Ends the tasks that discord.py started for the gateway's events. It would leave them on a closed client."""
    if ready := client._connection._ready_task:
        ready.cancel()
    handlers = [task for task in asyncio.all_tasks() if client.ws and task.get_name().startswith(_HANDLERS)]
    await asyncio.gather(*(task for task in handlers if task.cancel()), return_exceptions=True)


def _proxy(api: URL) -> str | None:
    """The proxy that HTTPS_PROXY and NO_PROXY give for this address. discord.py does not read them."""
    return None if proxy_bypass(api.host or "") else getproxies().get(api.scheme)


async def _log_in(client: discord.Client, token: str) -> None:
    try:
        await client.login(token)
    except discord.LoginFailure:
        raise ThreadsheetError("Discord refused DISCORD_TOKEN. Reset it on the application's Bot page.") from None
    except CALL_ERRORS as error:
        raise ThreadsheetError(
            f"I can't reach Discord ({describe(error)}). Check the network and DISCORD_API_URL."
        ) from None
    except (KeyError, TypeError):
        raise ThreadsheetError("The reply to my login was not Discord's. Check DISCORD_API_URL.") from None
