"""What a platform's `listen` gives the process that runs it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from aiohttp import web


@dataclass(frozen=True)
class Listening:
    can_hear: Callable[[], Awaitable[bool]]
    """Whether an event that is sent now would arrive."""
    routes: Sequence[web.RouteDef] = ()
    """To be served on THREADSHEET_PORT, for a platform that sends its events over HTTP."""
