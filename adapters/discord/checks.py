"""Discord's part of `threadsheet doctor`. It only reads, and opens no gateway, so the bot may be running."""

from collections.abc import Iterator

import discord

from adapters.discord.failures import CALL_ERRORS, describe
from adapters.discord.ownership import is_owned
from adapters.discord.permissions import can_use_message_content, invite_link, missing
from adapters.discord.platform import connect
from adapters.findings import Finding, fault_from
from bot.errors import ThreadsheetError
from bot.settings import Settings
from bot.text.shortening import counted

_SERVERS = "Discord servers"


async def check(settings: Settings) -> list[Finding]:
    try:
        async with connect(settings) as platform:
            application = platform.client.application
            assert application
            return [
                *_application(application),
                *await _servers(platform.client, settings),
                await _commands(platform.client),
            ]
    except ThreadsheetError as error:
        return [fault_from("Discord token", error)]


def _application(application: discord.AppInfo) -> Iterator[Finding]:
    yield Finding("ok", "Discord token", f"Logged in as {application.name}.")
    yield Finding("ok", "Discord invite", invite_link(application.id))
    if application.interactions_endpoint_url:
        text = "Commands and buttons go to an Interactions Endpoint URL, so they never reach the bot."
        yield Finding("fault", "Discord endpoint", text, "Clear it on the application's General Information page.")
    if application.bot_require_code_grant:
        text = "The application requires an OAuth2 code grant, so the invite link will not work."
        yield Finding("fault", "Discord invite", text, "Switch that off on the application's Bot page.")
    if can_use_message_content(application.flags):
        yield Finding("ok", "Discord intent", "Message Content is on, so follow-ups in a thread need no mention.")
    else:
        fix = "To do without, switch on Message Content Intent on the application's Bot page."
        yield Finding("note", "Discord intent", "Follow-ups in a thread need a mention.", fix)


async def _servers(client: discord.Client, settings: Settings) -> list[Finding]:
    try:
        servers = await client.http.get_guilds(200, with_counts=False)
    except CALL_ERRORS as error:
        return [Finding("note", _SERVERS, f"They could not be listed ({describe(error)}).")]
    if not servers:
        return [Finding("note", _SERVERS, "The bot is in no server yet.", "Open the invite link.")]
    fix = "Open the invite link again, or grant that to the bot's role in Server Settings > Roles."
    faults = [
        Finding("fault", _SERVERS, f"In {server['name']} the bot lacks {', '.join(lacking)}.", fix)
        for server in servers
        if "permissions" in server and (lacking := missing(discord.Permissions(int(server["permissions"]))))
    ]
    closed = [
        Finding(
            "note",
            _SERVERS,
            f"The bot does not answer in {server['name']}, which is not the application's owner's or team's.",
            f"If it should, add {server['id']} to THREADSHEET_ALLOWED_SERVERS.",
        )
        for server in (servers if client.application and client.application.bot_public else ())
        if str(server["id"]) not in settings.allowed_servers and not await is_owned(int(server["id"]), client)
    ]
    fine = Finding("ok", _SERVERS, f"In {counted(len(servers), 'server')}, with no permission missing.")
    return [*(faults or [fine]), *closed]


async def _commands(client: discord.Client) -> Finding:
    assert client.application_id
    subject = "Discord commands"
    try:
        registered = await client.http.get_global_commands(client.application_id)
    except CALL_ERRORS as error:
        return Finding("note", subject, f"They could not be listed ({describe(error)}).")
    if not registered:
        return Finding("note", subject, "None are registered yet.", "`threadsheet serve` registers them as it starts.")
    return Finding("ok", subject, ", ".join(f"/{command['name']}" for command in registered))
