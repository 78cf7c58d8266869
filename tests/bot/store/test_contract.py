import asyncio
from urllib.parse import urlsplit

import pytest
from redis.asyncio import Redis

from bot.errors import StoreUnavailable, ThreadsheetError
from bot.runtime.services import open_services
from bot.store.interface import Entry
from bot.store.opening import open_store
from bot.store.redis import RedisStore
from tests.fakes.loopback import free_port
from tests.fakes.redis import RedisServer
from tests.rig import settings_for


@pytest.fixture(params=["sqlite", "redis"])
def settings(request, tmp_path):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    return settings_for(tmp_path, redis_url=url)


@pytest.fixture
async def store(settings):
    store = await open_store(settings)
    yield store
    await store.close()


async def test_what_is_written_is_read_back_and_can_be_deleted(store):
    await store.commit([Entry("a", "x", '"销售"'), Entry("a", "y", "2"), Entry("b", "x", "3")])
    await store.commit([Entry("a", "y", None)])
    assert await store.items("a") == {"x": '"销售"'}
    assert await store.get("b", "x") == "3"
    assert (await store.get("b", "y")) is None


async def test_redis_lists_what_an_earlier_release_wrote_and_scans_only_once(redis_server):
    async with Redis.from_url(redis_server.url) as client:
        await client.hset("threadsheet:channel/old/notes", "1", "{}")
        store = RedisStore(redis_server.url)
        assert await store.collections("channel/") == ["channel/old/notes"]
        await client.config_resetstat()
        await store.commit([Entry("channel/old/notes", "1", None), Entry("channel/销售/notes", "1", "{}")])
        assert await store.collections("channel/") == ["channel/销售/notes"]
        assert "cmdstat_scan" not in await client.info("commandstats")
        await store.close()


async def test_a_commit_whose_expectation_fails_writes_nothing(store):
    await store.commit([Entry("a", "x", "1")])
    assert not await store.commit([Entry("a", "x", "9"), Entry("b", "x", "9")], expect=[Entry("a", "x", "2")])
    assert await store.get("a", "x") == "1"
    assert await store.items("b") == {}


async def test_of_two_clients_that_race_for_a_key_one_wins(store, settings):
    other = await open_store(settings)
    claims = [one.commit([Entry("a", "x", "1")], expect=[Entry("a", "x", None)]) for one in [store, other] * 10]
    assert sum(await asyncio.gather(*claims)) == 1
    await other.close()


async def test_a_prefix_is_not_a_pattern(store):
    await store.commit([Entry(name, "x", "1") for name in ("a*/1", "ab/1", "a%/1")])
    assert await store.collections("a*") == ["a*/1"]
    assert await store.collections("a%") == ["a%/1"]


async def test_a_newer_format_is_refused(store, settings):
    await store.commit([Entry("meta", "format", "99")])
    with pytest.raises(ThreadsheetError, match="format 99"):
        await open_store(settings)


async def test_a_home_of_a_newer_format_is_left_as_it_is(tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    store = await open_store(settings_for(tmp_path))
    await store.commit([Entry("meta", "format", "2.1")])
    await store.close()
    before = contents()
    with pytest.raises(ThreadsheetError, match="Upgrade"):
        async with open_services(settings_for(tmp_path)):
            pass
    assert contents() == before


async def test_a_burst_larger_than_the_pool_of_connections_gets_through(store):
    await asyncio.gather(*(store.commit([Entry("a", str(number), "1")]) for number in range(300)))
    assert len(await store.items("a")) == 300


async def test_a_home_that_was_made_for_the_bot_is_closed_to_others(tmp_path):
    tmp_path.chmod(0o755)
    store = await open_store(settings_for(tmp_path))
    assert {path.stat().st_mode & 0o077 for path in [tmp_path, *tmp_path.iterdir()]} == {0}
    await store.close()


async def test_an_absent_redis_is_named(tmp_path):
    with pytest.raises(StoreUnavailable, match="REDIS_URL"):
        await open_store(settings_for(tmp_path, redis_url=f"redis://127.0.0.1:{free_port()}"))


async def test_a_cancellation_is_never_swallowed(store):
    async def read_for_ever():
        while True:
            await store.get("a", "x")

    for turns_of_the_loop in range(20):
        reading = asyncio.create_task(read_for_ever())
        for _ in range(turns_of_the_loop):
            await asyncio.sleep(0)
        reading.cancel()
        await asyncio.wait([reading], timeout=5)
        assert reading.cancelled()


async def test_a_commit_waits_until_the_replicas_have_it(tmp_path):
    (folder := tmp_path / "replica").mkdir()
    with (
        RedisServer(tmp_path, "--repl-diskless-sync-delay", "0") as primary,
        RedisServer(folder, "--replicaof", "127.0.0.1", str(urlsplit(primary.url).port)) as replica,
    ):
        async with Redis.from_url(primary.url) as first, Redis.from_url(replica.url) as second:
            await first.wait(1, 30_000)
            await second.client_pause(200, all=False)
            store = RedisStore(primary.url)
            assert await store.commit([Entry("a", "x", "1")])
            assert await second.hget("threadsheet:a", "x") == b"1"
            await store.close()
