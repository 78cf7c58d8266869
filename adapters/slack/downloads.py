"""Fetches what people upload. The token goes to Slack's own hosts only, and a sign-in page is never taken for data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.download import DownloadRefused, download
from adapters.slack.contents import read_file
from adapters.slack.failures import FAILURES, cause, how_to_grant, refusal
from bot.blob import Blob
from bot.errors import UnreadableFile
from bot.messages import Attachment

_SCOPE = "files:read"
_SLACK = (".slack.com", ".slack-gov.com")
_PAGE = re.compile(rb"\W*<.*?(doctype html|html[\s>])", re.IGNORECASE | re.DOTALL)
_UNREADABLE_MODES = {
    "tombstone": "it has been deleted. Upload it again.",
    "hidden_by_limit": "Slack hides it under this workspace's plan. Upload it again.",
    "external": "it is a link to a file that is kept outside Slack. Export it as .xlsx or .csv and upload that.",
}


class _NotTheFile(UnreadableFile):
    """The download worked, but brought something else."""


@dataclass(frozen=True)
class Downloads:
    client: AsyncWebClient
    session: aiohttp.ClientSession

    async def look_up(self, attachment: Attachment) -> Attachment:
        """The file as Slack now describes it."""
        name = attachment.name or attachment.id
        try:
            file = (await self.client.files_info(file=attachment.id)).get("file") or {}
        except FAILURES as error:
            code = refusal(error)
            raise UnreadableFile(name, cause(code, _SCOPE) if code else "Slack did not answer. Try again.") from None
        found = read_file({"id": attachment.id, "name": name, **file})
        if not (found.url or found.link):
            raise UnreadableFile(found.name, _UNREADABLE_MODES.get(file.get("mode", ""), "Slack gives no link to it."))
        return found

    async def download(self, attachment: Attachment, target: Blob, limit: int) -> None:
        if not attachment.url:
            return await self._fetch(await self.look_up(attachment), target, limit)
        try:
            return await self._fetch(attachment, target, limit)
        except (DownloadRefused, _NotTheFile) as first:
            # The link may have expired, or the file changed, while the question waited.
            try:
                fresh = await self.look_up(attachment)
            except UnreadableFile as second:
                raise (first if isinstance(first, _NotTheFile) else second) from None
        return await self._fetch(fresh, target, limit)

    async def _fetch(self, file: Attachment, target: Blob, limit: int) -> None:
        headers = partial(headers_for, first=file.url, api=URL(self.client.base_url), token=str(self.client.token))
        await download(self.session, file.name, file.url, headers, target, limit, proxy=self.client.proxy)
        # Some programs export HTML under the name .xls; such a file has the size that Slack gave.
        if len(target) != file.size and _PAGE.match(target.start(1024)):
            why = f"Slack sent a sign-in page in its place, as it does without the scope {_SCOPE}."
            raise _NotTheFile(file.name, f"{why} {how_to_grant(_SCOPE)}")
        if len(target) < min(file.size or 0, limit):
            raise _NotTheFile(file.name, "only a part of it arrived. Upload it again.")


def headers_for(url: URL, *, first: str, api: URL, token: str) -> Mapping[str, str] | None:
    """The headers for one hop of a download, or None if it is barred. Slack gets the token, and a CDN none."""
    host = url.host or ""
    if not host:
        return None
    if url.origin() == api.origin() or (url.scheme == "https" and f".{host}".endswith(_SLACK)):
        return {"Authorization": f"Bearer {token}"}
    is_cdn = url.scheme == "https" and str(url) != first and re.search(r"\.[a-z]{2,}$", host)
    return {} if is_cdn or host == api.host else None
