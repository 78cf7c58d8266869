"""A notebook has its own `sql`, which must give what the sandbox's gives."""

import zipfile
from contextlib import nullcontext
from importlib.resources import files

import pandas as pd
import pytest

from bot.sandbox.jailed.queries import Queries

WAITS = pd.DataFrame({"team": ["b", "a", "b"], "n": [5, 1, 2], "wait": pd.to_timedelta(["50h", "1h", None])})
WAITS["called"] = pd.Timestamp("2025-08-01 00:30", tz="Europe/Berlin")


@pytest.fixture
def notebook():
    namespace = {"pd": pd, "waits": WAITS}
    exec((files("bot.export") / "notebook_sql.txt").read_text(), namespace)
    return namespace


@pytest.mark.parametrize(
    "query",
    [
        "select team, sum(n) n from waits group by 1",
        "select sum(n) n from waits union all select min(n) from waits",
        "select day(called) as d from waits",
        "select n from waits where team is distinct from 'c'",
        "select max(wait) longest, max(extract(day from wait)) as whole_days, 0.1 tenth from waits",
    ],
)
def test_a_query_gives_the_same_frame(notebook, tmp_path, query):
    queries = Queries(tmp_path, {"memory_mb": 512, "spill_mb": 1, "processors": 1})
    pd.testing.assert_frame_equal(notebook["sql"](query), queries.run(query, {"waits": WAITS}, "UTC"))


@pytest.mark.parametrize("offset", ["+05:30", "-03:30", "+05:45", "+02:00", "-10:00"])
def test_a_day_ends_at_midnight_at_any_offset(notebook, tmp_path, offset):
    notebook["calls"] = calls = pd.DataFrame(
        {"t": pd.to_datetime([f"2025-08-01 {at}{offset}" for at in ("00:10", "23:50")])}
    )
    queries, query = (
        Queries(tmp_path, {"memory_mb": 512, "spill_mb": 1, "processors": 1}),
        "select t, day(t) d from calls",
    )
    for result in notebook["sql"](query), queries.run(query, {"calls": calls}, "UTC"):
        assert (list(result.d), list(map(str, result.t))) == ([1, 1], list(map(str, calls.t)))


def test_a_column_whose_name_is_part_of_a_word_gives_no_zone(notebook, tmp_path):
    notebook["calls"] = calls = pd.DataFrame({"call": WAITS.called.dt.tz_convert("UTC"), "here": WAITS.called})
    queries, query = (
        Queries(tmp_path, {"memory_mb": 512, "spill_mb": 1, "processors": 1}),
        "select day(here) d from calls",
    )
    assert notebook["sql"](query).d[0] == queries.run(query, {"calls": calls}, "UTC").d[0] == 1


def test_a_large_table_may_be_in_a_zip(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("orders.zip", "w") as archive:
        archive.writestr("export/orders.csv", "id,n\n1,5\n2,7\n")
    notebook["open_large_tables"](orders="orders.zip")
    assert notebook["sql"]("select sum(n) n from orders").n[0] == 12


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("2025-01-02;5.5\n2025-03-02;7", None),
        ("2025-01-02;5.5\n2025-03-02;7\n;12.5", "2 rows"),
        ("2025-01-02;5,5\n2025-03-02;7", "'n' should"),
        ("02/01/2025;5.5\n03/02/2025;7", "'day' should"),
    ],
)
def test_a_large_table_that_reads_otherwise_stops_the_notebook(notebook, tmp_path, rows, fault):
    (path := tmp_path / "orders.csv").write_text(f"day;n\n{rows}\n")
    notebook["open_large_tables"](orders=str(path))
    with pytest.raises(ValueError, match=fault) if fault else nullcontext():
        notebook["check_large_table"](notebook["orders"], 2, {"day": [0, "2025-01-02", "2025-03-02"], "n": [0, 5.5, 7]})
