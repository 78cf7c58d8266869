"""Downloads an attachment, following redirects by hand so that each hop is checked."""

from collections.abc import Callable, Mapping

import aiohttp
from yarl import URL

from bot.blob import Blob
from bot.errors import UnreadableFile

_MAX_HOPS = 5

HeadersFor = Callable[[URL], Mapping[str, str] | None]
"""The headers to send to an address, or None if it must not be asked at all."""


class DownloadRefused(UnreadableFile):
    def __init__(self, name: str, status: int) -> None:
        super().__init__(name, f"the download failed (HTTP {status}). Upload it again.")
        self.http_status = status


async def download(
    session: aiohttp.ClientSession,
    name: str,
    address: str,
    headers_for: HeadersFor,
    target: Blob,
    limit: int,
    *,
    proxy: str | None = None,
) -> None:
    """Fills `target`, and stops once that has more than `limit` bytes."""
    try:
        url = URL(address, encoded=True)
        for _ in range(_MAX_HOPS):
            if (headers := headers_for(url)) is None:
                raise UnreadableFile(name, "it is kept outside the chat platform. Upload the file itself.")
            async with session.get(
                url, headers=headers, allow_redirects=False, proxy=proxy, read_bufsize=2**22
            ) as response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"], encoded=True))
                    continue
                if response.status != 200:
                    raise DownloadRefused(name, response.status)
                return await target.fill(response.content.iter_any(), limit)
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise UnreadableFile(name, "the download broke off. Upload it again.") from error
    raise UnreadableFile(name, "its link redirects too often. Upload it again.")
