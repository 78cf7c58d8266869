import sqlite3
from contextlib import closing

import pytest

from examples.warehouse import query_warehouse

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(autouse=True)
def warehouse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAREHOUSE_DB", "shop.db")
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript("CREATE TABLE stock (item, units); INSERT INTO stock VALUES ('Tea, green', 12)")


def test_a_query_gives_its_rows_as_csv():
    assert query_warehouse.invoke("SELECT * FROM stock") == 'item,units\n"Tea, green",12\n'
    assert "CREATE TABLE stock" in query_warehouse.invoke("SELECT sql FROM sqlite_master")


def test_a_long_result_says_that_it_was_cut():
    assert query_warehouse.invoke(COUNTING + "SELECT i FROM n").endswith("\n50\nOnly the first 50 rows are shown.")


@pytest.mark.parametrize("sql", ["DELETE FROM stock", "ATTACH 'other.db' AS other", "VACUUM INTO 'copy.db'"])
def test_nothing_but_reading_is_allowed(sql):
    with pytest.raises(sqlite3.DatabaseError, match="authoriz"):
        query_warehouse.invoke(sql)


def test_an_endless_query_is_ended(monkeypatch):
    monkeypatch.setattr("examples.warehouse.MAX_SECONDS", 0)
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        query_warehouse.invoke(COUNTING + "SELECT count(*) FROM n")
