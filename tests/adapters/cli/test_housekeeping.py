"""What the operator can do when the store or the disk is in trouble."""

import errno

import pytest
from redis.asyncio import Redis

from adapters.cli import checks
from adapters.cli.serving import running_bot
from bot.blob import Blob
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.store.opening import open_store
from bot.store.sqlite import RESERVE_BYTES
from tests.fakes.loopback import free_port
from tests.fakes.redis import RedisServer
from tests.fakes.slack import fake_slack
from tests.rig import SALES, notices_of, settings_for, threadsheet


async def test_a_full_redis_is_listed_and_freed(open_chat, redis_server, tmp_path):
    chat = await open_chat("finance", redis_url=redis_server.url)
    for text, files in (
        ("total revenue", {"sales.csv": SALES}),
        ("pin: total", None),
        ("schedule: total every hour", None),
    ):
        await chat.ask(text, files)
    async with Redis.from_url(redis_server.url) as redis:
        await redis.config_set("maxmemory", 1)
    with pytest.raises(StoreUnavailable, match="Redis is full"):
        await chat.ask("teach: Revenue is net.")

    async def operator(*words):
        status, out, error = await threadsheet(
            *words, cwd=tmp_path, REDIS_URL=redis_server.url, THREADSHEET_HOME=str(chat.services.settings.home)
        )
        assert (status, error) == (0, "")
        return out

    key, _, _, tables, _, schedules, _ = (await operator("channels")).splitlines()[1].split()
    assert (key, tables, schedules) == (chat.channel.key, "1", "1")
    await operator("forget", "finance", "schedule", "total")
    assert await chat.services.store.items("schedules/due") == {}
    assert "I removed everything" in await operator("forget", key, "--yes")
    assert await chat.channel.tables.all() == []


async def test_the_doctor_fails_on_an_eviction_policy_and_on_a_cluster(tmp_path):
    with RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server:
        [finding] = await checks.check_store(settings_for(tmp_path, redis_url=server.url))
        assert (finding.level, "allkeys-lru" in finding.text) == ("fault", True)
    (folder := tmp_path / "cluster").mkdir()
    cluster = RedisServer(folder, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with cluster as server, pytest.raises(ThreadsheetError, match="cluster mode"):
        await checks.check_store(settings_for(tmp_path, redis_url=server.url))


async def test_the_doctor_fails_on_a_missing_sources_file(tmp_path):
    status, out, _ = await threadsheet("doctor", cwd=tmp_path, THREADSHEET_SOURCES="missing.toml")
    assert (status, "THREADSHEET_SOURCES" in out) == (1, True)


async def test_a_full_disk_is_named_and_a_links_last_version_still_answers(open_chat, google, monkeypatch):
    chat, google.files["sales.csv"] = await open_chat(link_hosts=google.host), SALES
    await chat.ask(f"link: {google.url}/files/sales.csv")

    async def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("bot.blob.Blob.fill", fill)
    answer = await chat.ask("total revenue", thread="new")
    assert ("65" in answer.text, "No space left" in notices_of(answer)[0]) == (True, True)
    for text in "refresh", f"link: {google.url}/files/sales.csv as other":
        assert "I can't write to my disk (No space left on device)" in (await chat.ask(text)).text


async def test_a_download_that_fills_the_disk_gives_its_space_back_at_once(tmp_path):
    async def pieces():
        yield bytes(2**16)
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        await (blob := Blob.empty(tmp_path)).fill(pieces(), 2**20)
    assert len(blob) == 0


async def test_a_removal_has_the_disk_that_serve_set_aside_and_gives_it_back(tmp_path):
    async with fake_slack() as slack, running_bot(settings := settings_for(tmp_path, **slack.environment)):
        assert (reserve := tmp_path / "threadsheet.reserve").stat().st_size == RESERVE_BYTES
    store = await open_store(settings, even_if_full=True)
    assert not reserve.exists()
    await store.close()
    assert reserve.stat().st_size == RESERVE_BYTES
