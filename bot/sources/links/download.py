"""Streams an address to a file. Redirects are followed by hand, so that each hop is checked before it is asked."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from yarl import URL

from bot.blob import Blob
from bot.errors import UnreadableFile
from bot.runtime.waiting import only_waiting
from bot.settings import Settings

_MAX_HOPS, _CONNECT_SECONDS, _CHUNK = 5, 5, 2**20
_MOST_DOWNLOADS, _TAIL = 4, 2**14
_SHOWS_ITS_END = b"PK\x03\x04", b"PAR1", b"%PDF", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
"""How the formats start whose readers notice a missing end."""
_ANY_HEADER = 32 + zlib.MAX_WBITS

HeadersFor = Callable[[URL], Mapping[str, str]]
"""The headers to send to an address. Raises UnreadableFile if it must not be asked."""


def is_listed(url: URL, settings: Settings) -> bool:
    """Whether the address's host is listed. One that is listed without a port is listed with 80 and 443."""
    host = f"[{url.raw_host}]" if ":" in (url.raw_host or "") else url.raw_host
    names = [f"{host}:{url.port}", *([host] if url.port in (80, 443) else [])]
    listed = {one.lower() for one in settings.link_hosts}
    return url.scheme in ("http", "https") and not listed.isdisjoint(names)


def require_listed(name: str, url: URL, settings: Settings) -> None:
    """Refuses an address with a login or an unlisted host. It never repeats a path or a query, which may be signed."""
    if url.raw_user or url.raw_password:
        raise UnreadableFile(name, "its address has a login in it. No secret belongs in chat, so change that password.")
    if not is_listed(url, settings):
        host = url.host_port_subcomponent or "that address"
        raise UnreadableFile(
            name,
            f"I don't fetch from `{host}`. Whoever runs me can add it to THREADSHEET_LINK_HOSTS, or upload the file.",
        )


@asynccontextmanager
async def open_session(name: str, settings: Settings) -> AsyncIterator[aiohttp.ClientSession]:
    """One fetch's session, with its deadline. A client's error is dropped, since its text has the address."""
    waits = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS)
    try:
        async with (
            only_waiting(),
            asyncio.timeout(settings.fetch_seconds),
            aiohttp.ClientSession(
                timeout=waits, trust_env=True, auto_decompress=False, headers={"Accept-Encoding": "identity"}
            ) as session,
        ):
            yield session
    except (aiohttp.ClientError, ValueError, zlib.error):
        raise UnreadableFile(name, "its server could not be reached, or broke off. Try again later.") from None
    except TimeoutError:
        limit = f"{settings.fetch_seconds:g} seconds (THREADSHEET_FETCH_SECONDS)"
        raise UnreadableFile(name, f"it did not arrive within {limit}.") from None


@asynccontextmanager
async def following(
    session: aiohttp.ClientSession, name: str, url: URL, headers_for: HeadersFor
) -> AsyncIterator[aiohttp.ClientResponse]:
    """The first response that is no redirect."""
    for _ in range(_MAX_HOPS):
        async with session.get(url, headers=headers_for(url), allow_redirects=False) as response:
            if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
                yield response
                return
            url = url.join(URL(response.headers["Location"], encoded=True))
    raise UnreadableFile(name, "its address redirects too often.")


async def save(response: aiohttp.ClientResponse, name: str, target: Blob, settings: Settings) -> str:
    """Returns the name that the server gives the file, if any."""
    if response.status != 200:
        raise UnreadableFile(name, f"its server answered HTTP {response.status}.")
    if (response.content_length or 0) <= settings.max_upload_bytes:
        await target.fill(_decoded(response), settings.max_upload_bytes)
    if max(len(target), response.content_length or 0) > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
        raise UnreadableFile(name, f"it is larger than the limit of {limit}.")
    return (response.content_disposition and response.content_disposition.filename) or ""


def _is_packed(response: aiohttp.ClientResponse) -> bool:
    return response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")


async def _decoded(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The body, unpacked here: the client's own decompression takes a stream that stops halfway for a whole one."""
    is_packed = _is_packed(response)
    stream = zlib.decompressobj(_ANY_HEADER)
    async for piece in response.content.iter_chunked(_CHUNK):
        if not is_packed:
            yield piece
        while is_packed and piece:
            stream = zlib.decompressobj(_ANY_HEADER) if stream.eof else stream
            yield stream.decompress(piece, _CHUNK)
            piece = stream.unused_data if stream.eof else stream.unconsumed_tail
    if is_packed:
        yield stream.flush()
        if not stream.eof:
            raise aiohttp.ClientPayloadError


@dataclass(frozen=True)
class Download:
    name: str
    """As the server gives it, if it does."""
    is_private: bool = False
    """It took the service account."""
    tab: str | None = None
    ends_its_lines: bool = False
    may_be_cut: bool = False
    """It is a text whose last line is not ended, and only the closing of the connection marked its end."""


async def download_file(name: str, url: URL, target: Blob, settings: Settings) -> Download:
    """Fetches a listed host's file. Where only the closing of the connection ends it, two downloads must end alike."""

    def headers_for(hop: URL) -> dict[str, str]:
        require_listed(name, hop, settings)
        return {"Cache-Control": "no-cache", "Accept-Encoding": "gzip"}

    ends: list[tuple[int, int]] = []
    async with open_session(name, settings) as session:
        for _ in range(_MOST_DOWNLOADS):
            async with following(session, name, url, headers_for) as response:
                given = await save(response, name, target, settings)
            tail = bytes(target.part(max(0, len(target) - _TAIL), len(target))).replace(b"\0", b"")
            *rows, rest = re.split(rb"\r\n?|\n", tail)
            if (start := target.start(4)).startswith(_SHOWS_ITS_END) or start[:1] + tail.rstrip()[-1:] == b"[]":
                return Download(given)
            rest = b"" if start[:1] + rest[-1:] in (b"{}", b"<>") else rest
            if (
                _is_packed(response)
                or response.content_length
                or "chunked" in response.headers.get("Transfer-Encoding", "").lower()
            ):
                return Download(given, ends_its_lines=not rest)
            # Lines are counted, since a report's values or its time may differ from one download to the next.
            end = await asyncio.to_thread(sum, (one.count(b"\n") + one.count(b"\r") for one in target)), len(rest)
            if end == max(ends, default=None) and not _is_half_a_row(rest, rows[1:]):
                return Download(given, ends_its_lines=not rest, may_be_cut=bool(rest))
            ends.append(end)
    raise UnreadableFile(name, "its server gives no length, and broke off or kept changing the file. Try again later.")


def _is_half_a_row(rest: bytes, rows: Sequence[bytes]) -> bool:
    """Whether an unended last line has fewer separators than each line before it, and is no footnote."""
    marks = (mark for mark in (b",", b";", b"\t", b"|") if rest and (mark in rest or b" " not in rest))
    return any(rest.count(mark) < min((row.count(mark) for row in rows), default=0) for mark in marks)
