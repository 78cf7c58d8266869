import uuid

import pytest

from bot.errors import StoreUnavailable, ThreadsheetError
from bot.store.files import FileStore
from tests.fakes.loopback import free_port
from tests.fakes.s3 import fake_s3
from tests.rig import SALES, settings_for


@pytest.fixture(scope="module")
def s3_server():
    with fake_s3() as environment:
        yield environment


@pytest.fixture
def on_s3(s3_server, tmp_path):
    """Opens the files as a machine with a disk of its own would."""
    environment = s3_server | {"THREADSHEET_FILES_URL": f"s3://sheets/{uuid.uuid4().hex}"}
    values = {name.removeprefix("THREADSHEET_").lower(): value for name, value in environment.items()}
    return lambda machine, **more: FileStore(settings_for(tmp_path / machine, **(values | more)))


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    return request.getfixturevalue("on_s3")("a") if request.param == "s3" else FileStore(settings_for(tmp_path / "a"))


def on_disk(home):
    return sorted(path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_a_file_belongs_to_its_channel_until_it_is_deleted(store, tmp_path):
    ours, theirs = store.of("ours"), store.of("theirs")
    digest = await ours.put(memoryview(SALES))
    assert await ours.get(digest) == SALES
    assert await ours.digests() == [digest]
    assert (await theirs.has(digest)) is False
    assert await theirs.digests() == []
    await ours.delete(digest)
    await ours.delete(digest)
    assert await ours.digests() == []
    assert on_disk(tmp_path) == []
    with pytest.raises(ThreadsheetError, match="no longer stored"):
        await ours.get(digest)


async def test_local_data_is_for_its_owner_only(store, tmp_path):
    await store.of("c").put(SALES)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o700, 0o600}


async def test_a_deletion_reaches_another_machines_copy(on_s3, tmp_path):
    a, b = on_s3("a"), on_s3("b")
    gone, kept = await a.of("c").put(b"gone"), await a.of("c").put(b"kept")
    assert [await b.of("c").get(digest) for digest in (gone, kept)] == [b"gone", b"kept"]
    assert not await b.shelf.tidy()
    await a.of("c").delete(gone)
    assert await b.shelf.tidy()
    assert on_disk(tmp_path / "b") == [b"kept"]


async def test_a_stale_copy_does_not_stop_the_same_file_from_being_stored_again(on_s3):
    a, b = on_s3("a").of("c"), on_s3("b").of("c")
    await b.delete(await a.put(SALES))
    assert await b.get(await a.put(SALES)) == SALES


async def test_the_cache_drops_what_was_used_longest_ago_and_fetches_it_again(on_s3, tmp_path, monkeypatch):
    files = on_s3("a", cache_mb=250 / 2**20).of("c")
    first, second, third = (letter * 100 for letter in (b"1", b"2", b"3"))
    digests = [await files.put(data) for data in (first, second)]
    await files.path(digests[0])
    monkeypatch.setattr("bot.store.bucket.IN_USE_SECONDS", 0)
    await files.put(third)
    assert on_disk(tmp_path) == [first, third]
    monkeypatch.undo()
    assert await files.get(digests[1]) == second


async def test_a_file_larger_than_one_part_comes_back_whole(on_s3):
    data = bytes(range(256)) * 45_000
    assert await on_s3("b").of("c").get(await on_s3("a").of("c").put(memoryview(data))) == data


async def test_a_bucket_that_is_away_or_absent_is_named(on_s3):
    for wrong in {"aws_endpoint_url": f"http://127.0.0.1:{free_port()}"}, {"files_url": "s3://no-such-bucket"}:
        with pytest.raises(StoreUnavailable, match="THREADSHEET_FILES_URL"):
            await on_s3("a", **wrong).of("c").digests()
