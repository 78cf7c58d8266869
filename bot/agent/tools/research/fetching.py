"""Asks a service at its configured address, and nowhere else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import aiohttp
from pydantic import ValidationError

from bot.record import Record

SECONDS = 20
MAX_BYTES = 4 * 2**20

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Passage:
    title: str
    url: str
    text: str


class Unavailable(Exception):
    """Its text never holds the address, in which there may be a key."""


async def fetch(service: str, url: str, parameters: Mapping[str, str], kind: type[R], contact: str | None = None) -> R:
    # Wikimedia refuses clients that do not name themselves, and slows those that name no operator.
    headers = {"User-Agent": f"Threadsheet ({contact or 'a self-hosted spreadsheet bot'})"}
    try:
        async with (
            aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(SECONDS), trust_env=True) as session,
            session.get(url, params=parameters, allow_redirects=False) as response,
        ):
            if response.status != 200:
                raise Unavailable(f"{service} replied with HTTP {response.status}.")
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise Unavailable(f"{service} sent too long a reply.")
        return kind.model_validate_json(body)
    except (aiohttp.ClientError, TimeoutError):
        raise Unavailable(f"{service} could not be reached.") from None
    except ValidationError:
        raise Unavailable(f"{service} sent a reply that made no sense.") from None
