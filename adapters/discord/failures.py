"""The ways in which a call to Discord, or the taking of one of its events, fails."""

import math
from enum import IntEnum
from functools import partial

import aiohttp
import discord

from bot.store.patient import patiently

NETWORK_ERRORS = (aiohttp.ClientError, OSError)
CALL_ERRORS = (discord.HTTPException, *NETWORK_ERRORS)
_PASSING = (401, 408, 429)
"""Like a 5xx, these say nothing about the call itself. After a 401, a restart with a new token can still make it."""


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    TOO_LARGE = 40005
    ALREADY_ACKNOWLEDGED = 40060
    THREAD_ARCHIVED = 50083
    THREAD_EXISTS = 160004
    THREAD_LOCKED = 160005
    TOO_MANY_THREADS = 160006
    BLOCKED_BY_AUTOMOD = 200000


def is_refusal(error: BaseException) -> bool:
    """Whether the same call would always fail."""
    return isinstance(error, discord.HTTPException) and 400 <= error.status < 500 and error.status not in _PASSING


def is_shut_out(error: discord.HTTPException) -> bool:
    """Whether it was the place that Discord refused, and not the message."""
    return error.status in (403, 404) or error.code in (Code.THREAD_ARCHIVED, Code.THREAD_LOCKED)


def describe(error: BaseException) -> str:
    """The error's status and code, or its class, without Discord's own text, which may quote the message."""
    if isinstance(error, discord.HTTPException):
        return f"HTTP {error.status}" + (f", code {error.code}" if error.code else "")
    return type(error).__name__


until_stored = partial(patiently, seconds=math.inf)
"""Discord sends no event twice, so one is tried again for as long as the store is away or full."""
