import os
import uuid
from pathlib import Path

import pytest
from aiohttp import web

from bot.blob import Blob
from bot.errors import FileLost, StoreUnavailable, ThreadsheetError
from bot.store.files import FileStore
from tests.fakes.loopback import free_port, serving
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
    digest = await ours.put(Blob.of(SALES, tmp_path))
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


async def test_a_large_file_goes_to_the_bucket_in_parts_and_reaches_another_machine(on_s3, tmp_path):
    data = os.urandom(20 * 2**20)
    digest = await on_s3("a").of("c").put(Blob.of(b"before" + data + b"after", tmp_path).part(6, 6 + len(data)))
    assert await on_s3("b").of("c").get(digest) == data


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


async def test_a_damaged_local_copy_is_fetched_again(on_s3):
    files = on_s3("a").of("c")
    (await files.path(digest := await files.put(SALES))).write_bytes(b"other bytes")
    assert await files.get(digest) == SALES


async def test_a_damaged_file_is_refused_until_it_is_stored_again(store):
    files = store.of("c")
    digest = await files.put(SALES)
    [name] = await store.shelf.names(files._prefix)
    await store.shelf.put(name, b"other bytes")
    with pytest.raises(FileLost, match="damaged"):
        await files.get(digest)
    assert await files.get(await files.put(SALES)) == SALES


async def test_a_file_is_on_the_disk_before_it_has_its_name_and_then_so_is_the_name(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(Path(f"/proc/self/fd/{descriptor}").readlink()))
    files = FileStore(settings_for(tmp_path)).of("c")
    path = await files.path(await files.put(SALES))
    assert synced[0].name.startswith(f"{path.name}-partial-")
    assert synced[1:] == list(path.parents[:3])


async def test_a_delete_needs_no_bulk_request_and_a_bucket_elsewhere_names_the_region(on_s3):
    calls = []

    async def answer(request):
        calls.append(request.method)
        return web.Response(status=301 if request.method == "GET" else 200, headers={"ETag": '"1"'})

    async with serving([web.route("*", "/{path:.*}", answer)]) as address:
        files = on_s3("a", aws_endpoint_url=address).of("c")
        await files.delete("a", "b")
        assert calls == ["DELETE", "DELETE", "PUT"]
        with pytest.raises(StoreUnavailable, match="AWS_REGION"):
            await files.digests()
