import asyncio
import inspect
import os
import sys
from asyncio.selector_events import _SelectorTransport

import pytest
from hypothesis import settings

from bot.runtime.services import Services
from bot.sandbox.pool import Sandboxes
from bot.sandbox.processes import ForkServer
from bot.store.opening import open_store
from tests.fakes.google import fake_google
from tests.fakes.openai import fake_openai
from tests.fakes.redis import RedisServer
from tests.rig import Chat, settings_for

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_OURS = ("THREADSHEET_", "OPENAI_", "SLACK_", "DISCORD_", "REDIS_", "SERPAPI_", "LANGSMITH_", "LANGCHAIN_", "AWS_")
_OURS += ("ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "OLLAMA_")
for name in list(os.environ):
    if name.startswith(_OURS) or name.lower().endswith("_proxy"):
        del os.environ[name]
# Nothing listens there. Without it, a sheet's address in any test's message would be fetched from Google.
os.environ["THREADSHEET_GOOGLE_URL"] = "http://127.0.0.1:1"


def _only_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in ("127.0.0.1", "localhost", "::1", None):
        raise RuntimeError(f"Tests may only reach this machine, not {host}")


sys.addaudithook(_only_loopback)


def _collected(transport, close_socket=_SelectorTransport.__del__):
    """Marks a connection as closed when the collector closes its socket, which asyncio does not.

    Each test drops its model's client, which then closes its connections in a task. By then another socket may have
    the same number, and would be taken off the event loop, so that its reader waits for ever.
    """
    transport._closing, transport._conn_lost = True, 1
    close_socket(transport)


_SelectorTransport.__del__ = _collected


def pytest_make_parametrize_id(val, argname):
    """Keeps a file's bytes out of a test's name. A zip holds the time, so each worker would collect other names."""
    return argname if isinstance(val, bytes) else None


def _awaited_by(coroutine):
    while frame := getattr(coroutine, "cr_frame", None):
        yield f"{frame.f_code.co_filename}:{frame.f_lineno} in {frame.f_code.co_name}"
        coroutine = coroutine.cr_await


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Reports what each task was waiting for when a test ran out of time. The threads' stacks do not show that."""
    try:
        return (yield)
    except pytest.fail.Exception:
        for task in asyncio.all_tasks(asyncio.get_event_loop()) if inspect.iscoroutinefunction(item.function) else ():
            item.add_report_section("call", "task", "\n".join(_awaited_by(task.get_coro())))
        raise


@pytest.fixture(scope="session")
async def fork_server(tmp_path_factory):
    """It takes a second to start, so tests share one."""
    server = ForkServer(settings_for(tmp_path_factory.mktemp("home")))
    yield server
    await server.close()


@pytest.fixture
async def model():
    async with fake_openai() as fake:
        yield fake


@pytest.fixture
async def google():
    async with fake_google() as fake:
        yield fake


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
async def open_chat(fork_server, tmp_path):
    """Opens a channel with these settings. Opening the same name again is like a restart of the bot."""
    opened = []

    async def open_chat(name=None, **values):
        settings = settings_for(tmp_path / "home", **values)
        sandboxes = Sandboxes(fork_server, settings)
        opened.append(Services.of(settings, await open_store(settings), sandboxes))
        return Chat(opened[-1], name)

    yield open_chat
    for services in opened:
        services.sandboxes.close()
        await services.store.close()


@pytest.fixture
async def chat(open_chat, model):
    """A channel whose model is the scripted server."""
    return await open_chat(openai_base_url=model.url)


@pytest.fixture
async def planner(open_chat):
    """A channel with no model."""
    return await open_chat()
