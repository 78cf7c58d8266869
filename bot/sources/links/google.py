"""Exports every tab of a Google Sheet. Each address is built anew, from the sheet's id."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from yarl import URL

from bot.blob import Blob
from bot.errors import ThreadsheetError, UnreadableFile
from bot.settings import Settings
from bot.sources.links.addresses import Sheet
from bot.sources.links.download import Download, following, open_session, require_listed, save

_DOCS, _DRIVE = "https://docs.google.com", "https://www.googleapis.com"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_SCOPE = "https://www.googleapis.com/auth/drive.readonly"
_TOKEN_SECONDS = 600
_PUBLIC = "In its Share dialog, set General access to “Anyone with the link”"


class _NotPublic(Exception):
    pass


def service_account(settings: Settings) -> dict[str, str] | None:
    """The fields of its key. Raises ThreadsheetError."""
    if not settings.google_service_account:
        return None
    try:
        key = json.loads(settings.google_service_account.get_secret_value())
        return {name: str(key[name]) for name in ("client_email", "private_key", "token_uri")}
    except (ValueError, KeyError, TypeError):
        raise ThreadsheetError(
            "THREADSHEET_GOOGLE_SERVICE_ACCOUNT is not a service account's key. Give it the JSON file from Google."
        ) from None


async def export_sheet(name: str, sheet: Sheet, target: Blob, settings: Settings, *, is_allowed: bool) -> Download:
    """Downloads the sheet, as the service account if need be and an admin has allowed that. Raises UnreadableFile."""
    async with open_session(name, settings) as session:
        try:
            async with _export(session, name, sheet, settings, "xlsx") as response:
                title = (await save(response, name, target, settings)).removesuffix(".xlsx")
            return Download(f"{title}.xlsx" if title else "", tab=await _tab(session, name, sheet, settings, title))
        except _NotPublic:
            pass
        try:
            if not (account := service_account(settings)):
                raise UnreadableFile(name, f"it is private, or does not exist. {_PUBLIC}, or upload it as a file.")
            if not is_allowed:
                raise UnreadableFile(
                    name,
                    f"it is private, or does not exist. {_PUBLIC}. Or share it with `{account['client_email']}`, "
                    "and have an admin say `link:` and its address in the channel.",
                )
            token = await access_token(session, account)
        except UnreadableFile:
            raise
        except ThreadsheetError as error:
            raise UnreadableFile(name, f"it is private. {error}") from None
        title = await _private(session, name, sheet, target, settings, account, token)
        tab = await _tab(session, name, sheet, settings, title, token)
        return Download(f"{title.removesuffix('.xlsx')}.xlsx" if title else "", is_private=True, tab=tab)


async def access_token(session: aiohttp.ClientSession, account: dict[str, str]) -> str:
    """Trades the service account's key for a token. Raises ThreadsheetError."""
    grant = {
        "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
        "assertion": await asyncio.to_thread(_assertion, account),
    }
    async with session.post(account["token_uri"], data=grant, allow_redirects=False) as response:
        if response.status != 200 or not (token := (await response.json()).get("access_token")):
            raise ThreadsheetError(
                f"Google refused the service account's key (HTTP {response.status}). "
                "Whoever runs me can check THREADSHEET_GOOGLE_SERVICE_ACCOUNT."
            )
        return str(token)


def _assertion(account: dict[str, str]) -> str:
    from google.auth import crypt, jwt

    now = int(time.time())
    claims = {"iss": account["client_email"], "scope": _SCOPE, "aud": account["token_uri"]}
    try:
        signer = crypt.RSASigner.from_string(account["private_key"])
    except ValueError:
        raise ThreadsheetError("The key in THREADSHEET_GOOGLE_SERVICE_ACCOUNT is damaged. Make a new one.") from None
    return str(jwt.encode(signer, claims | {"iat": now, "exp": now + _TOKEN_SECONDS}).decode())


@asynccontextmanager
async def _export(
    session: aiohttp.ClientSession, name: str, sheet: Sheet, settings: Settings, kind: str, token: str = ""
) -> AsyncIterator[aiohttp.ClientResponse]:
    """The whole workbook as "xlsx", or the address's tab as "csv". Raises _NotPublic."""
    docs = URL(settings.google_url or _DOCS)
    path, query = ("pub", {"output": kind}) if sheet.id.startswith("e/") else ("export", {"format": kind})
    query |= {"gid": sheet.gid} if kind == "csv" else {}
    query |= {"resourcekey": sheet.resource_key} if sheet.resource_key else {}

    def headers_for(hop: URL) -> dict[str, str]:
        if hop.host == "accounts.google.com":
            raise _NotPublic
        _require_googles(name, hop, docs, settings)
        return {"Authorization": f"Bearer {token}"} if token and hop.origin() == docs.origin() else {}

    async with following(session, name, (docs / "spreadsheets/d" / sheet.id / path) % query, headers_for) as response:
        if response.status in (401, 403, 404) or (response.ok and response.content_type == "text/html"):
            raise _NotPublic
        yield response


async def _tab(
    session: aiohttp.ClientSession, name: str, sheet: Sheet, settings: Settings, title: str, token: str = ""
) -> str | None:
    """A workbook has no tab's number in it. One tab's export is named "TITLE - TAB.csv", and only that is read."""
    if sheet.gid.isdigit():
        with suppress(_NotPublic):
            async with _export(session, name, sheet, settings, "csv", token) as response:
                named = (response.ok and response.content_disposition and response.content_disposition.filename) or ""
                return named.removesuffix(".csv").split(" - ", title.count(" - ") + 1)[-1]
    return "" if sheet.gid else None


async def _private(
    session: aiohttp.ClientSession,
    name: str,
    sheet: Sheet,
    target: Blob,
    settings: Settings,
    account: dict[str, str],
    token: str,
) -> str:
    drive = URL(settings.google_url or _DRIVE)
    file = drive / "drive/v3/files" / sheet.id
    key = {"X-Goog-Drive-Resource-Keys": f"{sheet.id}/{sheet.resource_key}"} if sheet.resource_key else {}

    def headers_for(hop: URL) -> dict[str, str]:
        _require_googles(name, hop, drive, settings)
        return {"Authorization": f"Bearer {token}", **key} if hop.origin() == drive.origin() else {}

    # A workbook that is kept in Drive has a sheet's address too, and is downloaded as it is.
    for url in (file / "export") % {"mimeType": _XLSX}, file % {"alt": "media", "supportsAllDrives": "true"}:
        async with following(session, name, url, headers_for) as response:
            if response.status not in (403, 404):
                await save(response, name, target, settings)
                break
            said = (await response.content.read(2**14)).decode(errors="replace")
        if "fileNotExportable" not in said or "alt" in url.query:
            raise UnreadableFile(name, _why_refused(said, account["client_email"]))
    async with following(
        session, name, file % {"fields": "name", "supportsAllDrives": "true"}, headers_for
    ) as response:
        return str((await response.json()).get("name", "")) if response.ok else ""


def _why_refused(said: str, email: str) -> str:
    if "exportSizeLimitExceeded" in said:
        return "Google exports a private sheet only up to 10 MB. Upload it as a file."
    if "accessNotConfigured" in said:
        return "the Drive API is switched off in the service account's project. Whoever runs me can enable it."
    if "ateLimitExceeded" in said:
        return "Google is limiting my requests. Try again later."
    if "cannotExportFile" in said or "cannotDownloadFile" in said:
        return "its owner has turned off downloads for viewers. They can allow that in its Share dialog's settings."
    if (found := re.search(r'"reason":\s*"(\w{1,60})"', said)) and found[1] != "notFound":
        return f"Google refused it, for the reason `{found[1]}`."
    return f"it is not shared with me, or does not exist. Share it with `{email}` as a viewer."


def _require_googles(name: str, hop: URL, first: URL, settings: Settings) -> None:
    is_content = hop.scheme == "https" and (hop.host or "").endswith(".googleusercontent.com")
    if not (is_content or hop.origin() == first.origin()):
        require_listed(name, hop, settings)
