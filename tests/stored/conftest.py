import shutil
import sqlite3

import pytest
import redis


@pytest.fixture(params=["sqlite", "redis"])
def stored(request, folder, tmp_path):
    """Lays the data of `folder` out as its release did, and gives the settings and the records."""
    shutil.copytree(folder / "files", tmp_path / "home" / "files")
    db = sqlite3.connect(tmp_path / "home" / "threadsheet.db" if request.param == "sqlite" else ":memory:")
    db.executescript((folder / "threadsheet.sql").read_text(encoding="utf-8"))
    records = db.execute("SELECT collection, key, value FROM records").fetchall()
    db.close()
    if request.param == "sqlite":
        return {}, records
    url = request.getfixturevalue("redis_server").url
    with redis.Redis.from_url(url) as client:
        for collection, key, value in records:
            client.hset(f"threadsheet:{collection}", key, value)
    return {"redis_url": url}, records
