"""The two ways in which Slack's events arrive: a socket that the bot opens, or signed requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.listening import Listening
from adapters.slack.failures import FAILURES
from adapters.slack.platform import Slack, token_fault
from bot.errors import ThreadsheetError
from bot.settings import Settings

PATH = "/slack/events"
_PING_SECONDS = 10


@asynccontextmanager
async def open_transport(app: AsyncApp, slack: Slack, settings: Settings) -> AsyncIterator[Listening]:
    if settings.slack_app_token:
        token = settings.slack_app_token.get_secret_value()
        async with _over_socket(app, token, await socket_address(slack, token)) as listening:
            yield listening
    else:
        yield _over_http(app, signing_secret(settings))


async def socket_address(slack: Slack, app_token: str) -> str:
    """Asks Slack for a socket's address. Left to the SDK, a wrong token would be tried for ever."""
    try:
        return str((await slack.client.apps_connections_open(app_token=app_token))["url"])
    except FAILURES as error:
        raise token_fault("SLACK_APP_TOKEN", error) from None


def signing_secret(settings: Settings) -> str:
    if not settings.slack_signing_secret:
        raise ThreadsheetError(
            "Slack has no way to reach me. Set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope "
            "connections:write, or SLACK_SIGNING_SECRET and THREADSHEET_PORT to take events over HTTP."
        )
    if not settings.port:
        raise ThreadsheetError(f"Slack over HTTP needs a port on which to serve {PATH}. Set THREADSHEET_PORT.")
    return settings.slack_signing_secret.get_secret_value()


@asynccontextmanager
async def _over_socket(app: AsyncApp, token: str, address: str) -> AsyncIterator[Listening]:
    handler = AsyncSocketModeHandler(app, token, ping_interval=_PING_SECONDS)
    handler.client.wss_uri = address
    renewing = asyncio.create_task(_renew_address(handler.client))
    try:
        await handler.client.connect()  # type: ignore[no-untyped-call]
        yield Listening(handler.client.is_connected)
    finally:
        renewing.cancel()
        await handler.client.close()  # type: ignore[no-untyped-call]


async def _renew_address(client: SocketModeClient) -> None:
    """Drops the socket's address while it is disconnected. That soon expires, and the SDK would ask for no other."""
    while True:
        await asyncio.sleep(client.ping_interval / 2)
        if not await client.is_connected():
            client.wss_uri = None


def _over_http(app: AsyncApp, secret: str) -> Listening:
    verifier = SignatureVerifier(secret)

    async def receive(request: web.Request) -> web.Response:
        try:
            is_signed = verifier.is_valid_request(await request.read(), dict(request.headers))
        except (ValueError, TypeError):
            is_signed = False
        if not is_signed:
            raise web.HTTPUnauthorized
        return await to_aiohttp_response(await app.async_dispatch(await to_bolt_request(request)))

    async def can_hear() -> bool:
        return True

    return Listening(can_hear, [web.post(PATH, receive)])
