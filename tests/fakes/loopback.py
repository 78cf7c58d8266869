"""What the fakes share: a server on a free loopback port, and a way to wait for something to happen."""

import asyncio
import socket
from contextlib import asynccontextmanager
from weakref import WeakSet

from aiohttp import web


@asynccontextmanager
async def serving(routes):
    """Yields the server's address."""
    handlers = WeakSet()

    @web.middleware
    async def noting(request, handler):
        handlers.add(asyncio.current_task())
        return await handler(request)

    app = web.Application(client_max_size=2**28, middlewares=[noting])
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
        # It leaves those whose client has hung up.
        for task in list(handlers):
            task.cancel()


async def until(condition, seconds=60):
    """Returns the first true value of `condition()`."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
