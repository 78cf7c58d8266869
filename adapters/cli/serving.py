"""`threadsheet serve` and `threadsheet worker`."""

import asyncio
import importlib
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from adapters.cli.checks import require_fit_redis
from adapters.cli.health import Health, serving_http
from adapters.listening import Listening
from bot.errors import NoJail, ThreadsheetError
from bot.jobs.queue import open_jobs
from bot.runtime.services import Services, open_services
from bot.settings import Settings, load_settings
from bot.sources.databases.catalog import all_sources
from bot.stages.questions import prepare_for_questions
from bot.store.redis import RedisStore
from bot.store.sqlite import SqliteStore
from bot.telemetry import metrics
from bot.telemetry.logs import start_logging

log = logging.getLogger(__name__)

_SIGNALS = signal.SIGTERM, signal.SIGINT


async def serve(*, with_worker: bool) -> int:
    return await _run_until_signal(with_listeners=True, with_worker=with_worker)


async def work() -> int:
    return await _run_until_signal(with_listeners=False, with_worker=True)


async def _run_until_signal(*, with_listeners: bool, with_worker: bool) -> int:
    settings = load_settings()
    start_logging(settings)
    loop, ending = asyncio.get_running_loop(), asyncio.Event()
    async with running_bot(
        settings, with_listeners=with_listeners, with_worker=with_worker, drain_seconds=settings.drain_seconds
    ):
        for number in _SIGNALS:
            loop.add_signal_handler(number, ending.set)
        await ending.wait()
        for number in _SIGNALS:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
        log.info("Draining for up to %g s. A second signal ends the process at once", settings.drain_seconds)
    log.info("Stopped")
    return 0


@asynccontextmanager
async def running_bot(
    settings: Settings, *, with_listeners: bool = True, with_worker: bool = True, drain_seconds: float = 2
) -> AsyncIterator[None]:
    """Runs the bot while the context lasts. Each platform's package has `platform.connect` and `listener.listen`."""
    names = _platform_names(settings)
    if not (with_listeners and with_worker):
        _check_sharing(settings)
    if policy := await require_fit_redis(settings):
        log.warning("Redis has the eviction policy %s, so it will drop records when it is full", policy)
    async with AsyncExitStack() as opened:
        enter = opened.enter_async_context
        services = await enter(open_services(settings))
        await _prepare_storage(services)
        if with_worker:
            await _prepare_for_turns(services)
        else:
            await services.sandboxes.server.close()
        platforms = {
            name: await enter(importlib.import_module(f"adapters.{name}.platform").connect(settings)) for name in names
        }
        # The port opens last and closes after the drain, during which the probes must still be answered.
        port = await enter(AsyncExitStack())
        inbox = await enter(open_jobs(services, platforms, with_worker=with_worker, drain_seconds=drain_seconds))
        listeners: dict[str, Listening] = {}
        for name in names if with_listeners else ():
            listen = importlib.import_module(f"adapters.{name}.listener").listen
            listeners[name] = await enter(listen(platforms[name], inbox, services))
        health = Health(services.store, listeners, services.files)
        await port.enter_async_context(serving_http(health, listeners, settings))
        role = "Listening on" if with_listeners else "Working for"
        brain = f"the model {settings.model_name}" if with_worker else "no worker"
        log.info("%s %s with %s", role, " and ".join(names), brain)
        try:
            yield
        finally:
            health.is_draining = True


def _platform_names(settings: Settings) -> list[str]:
    tokens = {"slack": settings.slack_bot_token, "discord": settings.discord_token}
    if not any(tokens.values()):
        raise ThreadsheetError("No platform is set up. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN.")
    return [name for name, token in tokens.items() if token]


def _check_sharing(settings: Settings) -> None:
    if not settings.redis_url:
        raise ThreadsheetError(
            "Separate workers share their work through Redis. Set REDIS_URL, or run `threadsheet serve` alone."
        )
    if not settings.files_url:
        log.warning("THREADSHEET_FILES_URL is not set, so every process needs the same THREADSHEET_HOME")


async def _prepare_storage(services: Services) -> None:
    """Lists the files, so that a wrong bucket or key shows now, and sets some disk aside for a removal."""
    await services.files.of("").digests()
    if isinstance(services.store, SqliteStore):
        services.store.fill_reserve()
    if isinstance(services.store, RedisStore) and await services.store.is_forgetful():
        log.warning("Redis has appendonly off, so its crash would lose questions, tables and history")


async def _prepare_for_turns(services: Services) -> None:
    all_sources(services.settings)
    await prepare_for_questions(services)
    if services.settings.has_model and not await services.sandboxes.can_run_model_code():
        log.warning("The language model will not be used, and only the planner answers. %s", str(NoJail()))
    if services.settings.tools:
        from bot.agent.tools.custom import load_tools

        load_tools(services.settings.tools)
    metrics.IDLE_SANDBOXES.set_function(lambda: len(services.sandboxes.idle))
