"""`threadsheet serve`."""

import asyncio
import importlib
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from bot.errors import ThreadsheetError
from bot.jobs.worker import open_jobs
from bot.services import load_agent, open_services
from bot.settings import Settings, load_settings

log = logging.getLogger(__name__)


async def serve(*, with_worker: bool) -> int:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s %(message)s")
    log.setLevel(logging.INFO)
    ending = asyncio.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, ending.set)
    async with running_bot(load_settings()):
        await ending.wait()
    return 0


@asynccontextmanager
async def running_bot(settings: Settings) -> AsyncIterator[None]:
    """Each platform is a package with `platform.connect` and `listener.listen`."""
    tokens = {"slack": settings.slack_bot_token, "discord": settings.discord_token}
    names = [name for name, token in tokens.items() if token]
    if not names:
        raise ThreadsheetError("No platform is set up. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN.")
    async with AsyncExitStack() as opened:
        enter = opened.enter_async_context
        services = await enter(open_services(settings))
        await load_agent()
        platforms = {
            name: await enter(importlib.import_module(f"adapters.{name}.platform").connect(settings)) for name in names
        }
        inbox = await enter(open_jobs(services, platforms))
        for name, platform in platforms.items():
            await enter(importlib.import_module(f"adapters.{name}.listener").listen(platform, inbox, services))
        log.info("Listening on %s with the model %s", " and ".join(names), settings.model_name)
        yield
