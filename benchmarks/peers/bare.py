"""Times a reader with nothing around it: `python -m benchmarks.peers.bare FILE`. It prints JSON."""

import json
import statistics
import sys
import time
from pathlib import Path

from benchmarks.peers.script import RESULT_MARK, query_for


def duckdb_on(file: Path) -> dict[str, float]:
    import duckdb

    database, parquet, started = duckdb.connect(), file.with_suffix(".parquet"), time.perf_counter()
    database.execute("SET enable_progress_bar = false")
    database.read_csv(str(file)).write_parquet(str(parquet))
    first, follow_ups = time.perf_counter() - started, []
    database.register("df", database.read_parquet(str(parquet)))
    for _ in range(3):
        started = time.perf_counter()
        totals = dict(database.sql(query_for("sum")).fetchall())
        follow_ups.append(time.perf_counter() - started)
    parquet.unlink()
    return {"first": first, "follow-up": statistics.median(follow_ups), "total": totals[RESULT_MARK]}


def calamine_on(file: Path) -> dict[str, float]:
    from python_calamine import CalamineWorkbook

    started = time.perf_counter()
    header, *rows = CalamineWorkbook.from_path(file).get_sheet_by_index(0).to_python()
    first, region, revenue = time.perf_counter() - started, header.index("region"), header.index("revenue")
    return {"first": first, "total": sum(row[revenue] for row in rows if row[region] == RESULT_MARK)}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    print(json.dumps(calamine_on(path) if path.suffix == ".xlsx" else duckdb_on(path)))
