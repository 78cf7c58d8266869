import asyncio
import json
import resource
import socket
from contextlib import contextmanager

import pytest
import redis
from aiohttp import web

from adapters.cli.auditing import audit
from adapters.cli.health import Health, serving_http
from adapters.cli.serving import running_bot
from adapters.listening import Listening
from bot.channel.audit import record_change
from bot.errors import ThreadsheetError
from tests.fakes.loopback import free_port
from tests.fakes.slack import fake_slack
from tests.processes import get, metric
from tests.rig import settings_for


async def always():
    return True


async def pong(_):
    return web.Response(text="pong")


async def test_readiness_follows_the_platform_the_store_and_a_drain_and_liveness_none(
    open_chat, redis_server, monkeypatch
):
    hearing = [True]

    async def can_hear():
        return hearing[-1]

    async def unready():
        status, text = await get(port, "/readyz")
        assert (await get(port, "/healthz"))[0] == 200
        return status, {name for name, value in json.loads(text).items() if value == (name == "draining")}

    services = (await open_chat(redis_url=redis_server.url, port=(port := free_port()))).services
    listeners = {"slack": Listening(can_hear, [web.get("/ping", pong)])}
    async with serving_http(health := Health(services.store, listeners, services.files), listeners, services.settings):
        assert await unready() == (200, set())
        assert await get(port, "/ping") == (200, "pong")
        hearing.append(False)
        assert await unready() == (503, {"ready", "slack"})
        hearing.append(True)
        redis_server.stop()
        assert await unready() == (503, {"ready", "store"})
        redis_server.start()
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr("tempfile.tempdir", str(services.settings.home / "gone"))
            assert await unready() == (503, {"ready", "temporary_folder"})
        health.is_draining = True
        assert await unready() == (503, {"ready", "draining"})


async def test_metrics_count_a_turn(tmp_path):
    async with (
        fake_slack() as slack,
        running_bot(settings_for(tmp_path, port=(port := free_port()), **slack.environment)),
    ):
        before = await metric(port, "threadsheet_turns_total")
        await slack.said(await slack.post("help"), "Upload a spreadsheet")
        assert await metric(port, "threadsheet_turns_total") == before + 1


async def test_routes_with_no_port_and_a_port_in_use_are_explained(open_chat):
    listeners = {"slack": Listening(always, [web.get("/ping", pong)])}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, words in (None, "Set THREADSHEET_PORT"), (taken.getsockname()[1], "already in use"):
            services = (await open_chat(port=port)).services
            with pytest.raises(ThreadsheetError, match=words):
                async with serving_http(
                    Health(services.store, listeners, services.files), listeners, services.settings
                ):
                    pass


@pytest.mark.parametrize("role", [{"with_worker": False}, {"with_listeners": False}])
async def test_half_a_bot_needs_redis(tmp_path, role):
    async with fake_slack() as slack:
        with pytest.raises(ThreadsheetError, match="Set REDIS_URL"):
            async with running_bot(settings_for(tmp_path, **slack.environment), **role):
                pass


async def test_the_audit_record_prints_as_json_lines(planner, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THREADSHEET_HOME", str(planner.services.settings.home))
    for who in "U1", "U2":
        await record_change(planner.services.store, "slack:T1:C1", who, "removed table sales")
    await audit(None)
    assert [json.loads(line)["who"] for line in capsys.readouterr().out.splitlines()] == ["U1", "U2"]


@contextmanager
def full_redis(server):
    with redis.Redis.from_url(server.url) as client:
        client.config_set("maxmemory", 1)
        yield
        client.config_set("maxmemory", 0)


@contextmanager
def full_disk(_):
    """No file can grow past a page."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("on_redis", "full"), [(True, full_redis), (True, full_disk), (False, full_disk)])
async def test_a_store_that_takes_no_write_is_not_ready(open_chat, redis_server, caplog, on_redis, full):
    services = (await open_chat(redis_url=redis_server.url if on_redis else None, port=(port := free_port()))).services
    async with serving_http(Health(services.store, {}, services.files), {}, services.settings):
        with full(redis_server):
            status, _ = await get(port, "/readyz")
            _, metrics = await get(port, "/metrics")
        assert status == 503
        assert 'threadsheet_up{part="store"} 0.0' in metrics
        assert caplog.text.count("Nothing can be stored in the store") == 1
        assert (await get(port, "/readyz"))[0] == 200


async def test_a_bot_with_a_model_and_no_jail_warns_as_it_starts(tmp_path, model, monkeypatch, caplog):
    monkeypatch.setattr("bot.sandbox.processes.ForkServer.is_jailed", lambda _: asyncio.sleep(0, False))
    async with (
        fake_slack() as slack,
        running_bot(settings_for(tmp_path, openai_base_url=model.url, **slack.environment)),
    ):
        assert "only the planner answers" in caplog.text
