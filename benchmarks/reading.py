"""Time and memory of reading a file, beside pandas in the same run, from 100,000 to 1,000,000 rows.

    python benchmarks/reading.py

Each reading is a fresh process, and the best of three counts. pandas is told the messy file's dialect, title rows
and date format; Threadsheet has to find them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from bot.tables.reader import read_file

SIZES = (100_000, 300_000, 1_000_000)
ROUNDS = 3


def orders(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order": np.arange(1, rows + 1),
            "date": np.datetime64("2022-01-01") + random.integers(0, 1000, rows).astype("timedelta64[D]"),
            "region": random.choice(["North", "South", "East", "West"], rows),
            "product": random.choice(["Tea", "Café crème", "Cocoa", "Milk jug", "Grinder"], rows),
            "units": random.integers(1, 50, rows),
            "revenue": random.integers(100, 500_000, rows) / 100,
        }
    )


def write_messy(frame: pd.DataFrame, path: Path) -> None:
    def euros(amount: float) -> str:
        return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))

    body = frame.assign(revenue=frame["revenue"].map(euros)).to_csv(sep=";", index=False, date_format="%d.%m.%Y")
    total = f"Total;;;;{frame['units'].sum()};{euros(frame['revenue'].sum())}"
    path.write_bytes(f"Orders\n\n{body}{total}\n\nSource: the shop\n".encode("cp1252"))


def with_pandas(path: Path) -> pd.DataFrame:
    if path.stem == "clean":
        return pd.read_csv(path, parse_dates=["date"])
    frame = pd.read_csv(
        path, sep=";", skiprows=2, encoding="cp1252", decimal=",", thousands=".", dtype={"date": str, "order": str}
    )[:-2]
    return frame.assign(order=frame["order"].astype(int), date=pd.to_datetime(frame["date"], format="%d.%m.%Y"))


READERS: dict[str, Callable[[Path], object]] = {
    "threadsheet": lambda path: read_file(path.read_bytes())[0].data,
    "pandas": with_pandas,
}


def peak_megabytes() -> float:
    """Linux's own figure, since `getrusage` would report the parent's peak."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def measure(reader: str, path: Path) -> None:
    before, started, used = peak_megabytes(), time.perf_counter(), time.process_time()
    table = READERS[reader](path)
    seconds, processor = time.perf_counter() - started, time.process_time() - used
    print(
        json.dumps(
            [seconds, processor, peak_megabytes() - before, len(table), float(np.sum(np.asarray(table["revenue"])))]
        )
    )


def best(reader: str, path: Path, frame: pd.DataFrame) -> np.ndarray:
    # The jail allocates in this way too.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    command = [sys.executable, __file__, reader, str(path)]
    runs = np.array([json.loads(subprocess.check_output(command, env=environment)) for _ in range(ROUNDS)])
    if not np.allclose(runs[:, 3:], [len(frame), frame["revenue"].sum()], rtol=1e-9):
        raise SystemExit(f"{reader} misread {path.name}")
    return runs[:, :3].min(axis=0)


def main() -> None:
    print(
        "| File | Rows | MB | Seconds | × pandas | CPU seconds | × pandas | Peak MB | × pandas |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind in "clean", "messy":
            for rows in SIZES:
                frame, path = orders(rows), Path(folder, f"{kind}.csv")
                frame.to_csv(path, index=False) if kind == "clean" else write_messy(frame, path)
                ours, theirs = (best(reader, path, frame) for reader in READERS)
                figures = [
                    f"{own:.{digits}f} | {own / other:.2f}"
                    for own, other, digits in zip(ours, theirs, (2, 2, 0), strict=True)
                ]
                print(f"| {kind} | {rows:,} | {path.stat().st_size / 2**20:.0f} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
