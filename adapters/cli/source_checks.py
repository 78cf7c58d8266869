"""The doctor's checks of databases and of Google's service account."""

import asyncio

from adapters.findings import Finding
from bot.errors import UnreadableFile
from bot.runtime.loading import load
from bot.settings import Settings
from bot.sources.databases.catalog import Source, all_sources
from bot.sources.fetcher import Unreachable
from bot.text.shortening import clip, counted

_SELECT_ONLY = "Give its url a role that may only SELECT. See docs/live-data.md."


async def check_sources(settings: Settings) -> list[Finding]:
    if settings.sources and not (path := settings.sources.expanduser().absolute()).exists():
        return [Finding("fault", "Sources", f"There is no file {path}.", "Put it there, or mend THREADSHEET_SOURCES.")]
    sources = all_sources(settings).values()
    if settings.sources and not sources:
        return [Finding("note", "Sources", "The file that THREADSHEET_SOURCES names is empty.")]
    findings = [one for own in await asyncio.gather(*(_check(one, settings) for one in sources)) for one in own]
    if sources and not settings.has_model:
        findings.append(Finding("note", "Sources", "Only a language model can query a database, and none is set."))
    return findings


async def _check(source: Source, settings: Settings) -> list[Finding]:
    await load("bot.sources.databases.drivers")
    from bot.sources.databases.drivers import SourceDown, with_connection

    subject = f"Source {source.name}"
    try:
        schema, can_write, seen, advice = await with_connection(
            source,
            settings,
            lambda one: (own := one.schema(), one.can_write(), one.rows_seen(own.tables), one.advice()),
        )
    except Unreachable as error:
        cause = clip(error.cause, 400) if isinstance(error, SourceDown) else str(error)
        return [Finding("fault", subject, cause, "Check its url in THREADSHEET_SOURCES, and that the server is up.")]
    if not schema.tables:
        return [Finding("fault", subject, "Its role can read no table.", "Grant it SELECT on the tables to ask about.")]
    reach = f"{counted(len(schema.tables), 'table')}, for {counted(len(source.channels), 'channel')}."
    findings = [Finding("ok", subject, reach)]
    findings += [Finding("note", subject, text) for text in advice]
    if closed := ", ".join(table.label for table in seen if seen[table] == "none"):
        text = f"Row-level security lets its role see no row of {clip(closed, 300)}."
        findings.append(Finding("fault", subject, text, "Give the role a policy, or revoke its SELECT there."))
    if partly := ", ".join(table.label for table in seen if seen[table] == "some"):
        findings.append(Finding("note", subject, f"Row-level security may hide rows of {clip(partly, 300)}."))
    if can_write is not False:
        text = "Its role can write." if can_write else "I can't tell whether its role can write."
        findings.append(Finding("note", subject, text, _SELECT_ONLY))
    return findings


async def check_google(settings: Settings) -> list[Finding]:
    if not settings.google_service_account:
        return []
    await load("bot.sources.links.google")
    from bot.sources.links.download import open_session
    from bot.sources.links.google import access_token, service_account

    account = service_account(settings) or {}
    try:
        async with open_session("Google", settings) as session:
            await access_token(session, account)
    except UnreadableFile:
        return [Finding("fault", "Google", "Its sign-in service did not answer.", "Check the network and any proxy.")]
    return [Finding("ok", "Google", f"Private sheets can be shared with {account['client_email']}.")]
