"""Seeded tables of orders, of any length."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv


def write_orders(folder: Path, rows: int) -> Path:
    chance = np.random.default_rng(rows)

    def one_of(names: list[str]) -> pa.Array:
        return pa.array(names).take(chance.integers(len(names), size=rows))

    table = pa.table(
        {
            "order_id": np.arange(rows),
            "date": np.datetime64("2024-01-01") + chance.integers(730, size=rows),
            "region": one_of(["Central", "East", "North", "South", "West"]),
            "product": one_of([f"product-{number}" for number in range(200)]),
            "units": chance.integers(1, 20, size=rows),
            "revenue": chance.gamma(2, 50, size=rows).round(2),
        }
    )
    path = folder / f"orders_{rows}.csv"
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none", quoting_header="none"))
    return path
