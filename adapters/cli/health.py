"""What is served on THREADSHEET_PORT: liveness, readiness, metrics, and any platform's own routes."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from adapters.listening import Listening
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.jobs.lanes import WAITING
from bot.settings import Settings
from bot.store.files import FileStore
from bot.store.folder import check_room
from bot.store.interface import Entry, Store
from bot.telemetry import metrics

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2


class Health:
    def __init__(self, store: Store, listeners: Mapping[str, Listening], files: FileStore) -> None:
        self._store, self._files = store, files
        self._faults: dict[str, str] = {}
        self._checks = {name: one.can_hear for name, one in listeners.items()}
        for part, write in ("store", self._write_to_store), ("temporary_folder", check_room):
            self._checks[part] = partial(self._takes_writes, part, write)
        self.is_draining = False

    @property
    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._live), web.get("/readyz", self._ready), web.get("/metrics", self._metrics)]

    async def _live(self, _: web.Request) -> web.Response:
        """Says that the process is alive. It checks no other service: a restart would not mend their outage."""
        return web.json_response({"alive": True})

    async def _ready(self, _: web.Request) -> web.Response:
        parts = await self._parts()
        is_ready = all(parts.values()) and not self.is_draining
        body = {"ready": is_ready, "draining": self.is_draining, **parts}
        return web.json_response(body, status=200 if is_ready else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        for part, is_up in (await self._parts()).items():
            metrics.UP.labels(part).set(is_up)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _parts(self) -> dict[str, bool]:
        return dict(zip(self._checks, await asyncio.gather(*map(_passes, self._checks.values())), strict=True))

    async def _write_to_store(self) -> None:
        """Probes the store and the disk with a write, since a full disk or a full Redis can still be read."""
        metrics.WAITING_THREADS.set(len(await self._store.items(WAITING)))
        await self._store.commit([Entry("meta", "last-probe", repr(time.time()))])
        await self._files.shelf.check_room()

    async def _takes_writes(self, part: str, write: Callable[[], Awaitable[None]]) -> bool:
        """Logs each fault once."""
        fault = ""
        try:
            await write()
        except ThreadsheetError as error:
            fault = str(error)
        if fault and fault != self._faults.get(part):
            log.error("Nothing can be stored in the %s. %s", part.replace("_", " "), fault)
        self._faults[part] = fault
        return not fault


async def _passes(check: Callable[[], Awaitable[bool]]) -> bool:
    with suppress(StoreUnavailable, OSError):
        async with asyncio.timeout(_CHECK_SECONDS):
            return bool(await check())
    return False


@asynccontextmanager
async def serving_http(health: Health, listeners: Mapping[str, Listening], settings: Settings) -> AsyncIterator[None]:
    if settings.port is None:
        if name := next((name for name, listening in listeners.items() if listening.routes), None):
            raise ThreadsheetError(
                f"{name.title()} is set up to send its events over HTTP, but no port is open. "
                "Set THREADSHEET_PORT, and THREADSHEET_HOST=0.0.0.0 if they come from another machine."
            )
        yield
        return
    app = web.Application()
    app.add_routes([*health.routes, *(route for listening in listeners.values() for route in listening.routes)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CHECK_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise ThreadsheetError(
                f"I can't listen on THREADSHEET_HOST and THREADSHEET_PORT: {error.strerror}."
            ) from None
        yield
    finally:
        await runner.cleanup()
