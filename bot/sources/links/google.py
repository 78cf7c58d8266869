"""Exports every tab of a Google Sheet. Each address is built from the sheet's id alone."""

import asyncio
import json
import time
from dataclasses import dataclass

import aiohttp
from yarl import URL

from bot.blob import Blob
from bot.errors import ThreadsheetError, UnreadableFile
from bot.settings import Settings
from bot.sources.links.download import following, open_session, require_listed, save

_DOCS, _DRIVE = "https://docs.google.com", "https://www.googleapis.com"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_SCOPE = "https://www.googleapis.com/auth/drive.readonly"
_TOKEN_SECONDS = 600
_PUBLIC = "In its Share dialog, set General access to “Anyone with the link”"


class _NotPublic(Exception):
    pass


@dataclass(frozen=True)
class Export:
    title: str
    is_private: bool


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


async def export_sheet(name: str, sheet: str, target: Blob, settings: Settings, *, is_allowed: bool) -> Export:
    """`is_allowed` says that an admin lets the service account read this sheet here. Raises UnreadableFile."""
    async with open_session(name, settings) as session:
        try:
            return Export(await _public(session, name, sheet, target, settings), is_private=False)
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
        return Export(await _private(session, name, sheet, target, settings, account, token), is_private=True)


async def access_token(session: aiohttp.ClientSession, account: dict[str, str]) -> str:
    """Raises ThreadsheetError."""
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


async def _public(session: aiohttp.ClientSession, name: str, sheet: str, target: Blob, settings: Settings) -> str:
    docs = URL(settings.google_url or _DOCS)
    path, query = ("pub", {"output": "xlsx"}) if sheet.startswith("e/") else ("export", {"format": "xlsx"})

    def headers_for(hop: URL) -> dict[str, str]:
        if hop.host == "accounts.google.com":
            raise _NotPublic
        _require_googles(name, hop, docs, settings)
        return {}

    async with following(session, name, (docs / "spreadsheets/d" / sheet / path) % query, headers_for) as response:
        if response.status in (401, 403, 404) or (response.ok and response.content_type == "text/html"):
            raise _NotPublic
        return (await save(response, name, target, settings)).removesuffix(".xlsx")


async def _private(
    session: aiohttp.ClientSession,
    name: str,
    sheet: str,
    target: Blob,
    settings: Settings,
    account: dict[str, str],
    token: str,
) -> str:
    drive = URL(settings.google_url or _DRIVE)
    file = drive / "drive/v3/files" / sheet

    def headers_for(hop: URL) -> dict[str, str]:
        _require_googles(name, hop, drive, settings)
        return {"Authorization": f"Bearer {token}"} if hop.origin() == drive.origin() else {}

    async with following(session, name, (file / "export") % {"mimeType": _XLSX}, headers_for) as response:
        if response.status in (403, 404):
            said = (await response.content.read(2**14)).decode(errors="replace")
            raise UnreadableFile(name, _why_refused(said, account["client_email"]))
        await save(response, name, target, settings)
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
    return f"it is not shared with me, or does not exist. Share it with `{email}` as a viewer."


def _require_googles(name: str, hop: URL, first: URL, settings: Settings) -> None:
    is_content = hop.scheme == "https" and (hop.host or "").endswith(".googleusercontent.com")
    if not (is_content or hop.origin() == first.origin()):
        require_listed(name, hop, settings)
