from datetime import UTC, datetime

import pytest

from tests.fakes.databases import PASSWORD, MariaDB, PostgreSQL, duckdb_database, running, sqlite_database

TODAY = datetime.now(UTC).date()


@pytest.fixture(scope="session")
def postgresql():
    with running(PostgreSQL()) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with running(MariaDB()) as server:
        yield server


@pytest.fixture
def shop(request, tmp_path):
    kind = getattr(request, "param", "sqlite")
    in_file = {"sqlite": sqlite_database, "duckdb": duckdb_database}.get(kind)
    made = in_file(tmp_path / "shop.db") if in_file else request.getfixturevalue(kind).new_database()
    made.kind = kind
    made.run(
        "create table orders (id integer primary key, day date, email varchar(40), total decimal(10, 2))",
        f"insert into orders values (1, '{TODAY}', 'ada@example.com', 10.25), (2, '{TODAY}', 'bo@example.com', 30.5)",
    )
    return made


@pytest.fixture
def open_shop(open_chat, shop, model, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)

    async def open_shop(name="finance", database=shop, **values):
        path = tmp_path / f"sources-{id(database)}.toml"
        path.write_text(f'[shop]\nurl = "{database.url}"\nchannels = ["finance"]\nabout = "Nightly orders"\n')
        return await open_chat(name, sources=path, openai_base_url=model.url, **values)

    return open_shop
