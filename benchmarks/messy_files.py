"""Scores the reader on a folder of awkward files with an `expected.jsonl`.

python benchmarks/messy_files.py FOLDER

A file that is misread with no doubt is silent.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from bot.notices.kinds import Level
from bot.tables.reader import read_file
from bot.tables.sheet import Unreadable
from bot.tables.values import plain


def faults(folder: Path, expected: dict[str, Any]) -> list[str]:
    """How the reading differs from the expected rows, columns, header, cells and any column's `sum`."""
    try:
        sheets = read_file((folder / expected["file"]).read_bytes())
    except Unreadable as refusal:
        return [str(refusal)]
    table = next(sheet.data for sheet in sheets if expected.get("sheet") in (None, sheet.name))
    if table.shape != (expected["rows"], expected["columns"]):
        return [f"{table.shape} rows and columns, not {expected['rows'], expected['columns']}"]
    header = expected["header"] or []
    found = [
        f"column {name!r}, not {wanted!r}"
        for name, wanted in zip(table.column_names, header, strict=False)
        if not _is_named(name, wanted, is_repeated=header.count(wanted) > 1)
    ]
    for row, column, wanted in expected["cells"]:
        if not _is_same(value := plain(table[column][row].as_py()), wanted, table[column].type):
            found.append(f"cell {row}, {column} is {value!r}, not {wanted!r}")
    sums = (pc.sum(column).as_py() for column in table.columns if str(column.type) in ("int64", "double"))
    if "sum" in expected and not any(_is_same(total, expected["sum"], None) for total in sums):
        found.append(f"no column adds up to {expected['sum']}")
    return found


def _is_named(name: str, wanted: str, *, is_repeated: bool) -> bool:
    name, wanted = ("".join(filter(str.isalnum, text.casefold())) for text in (name, wanted))
    return name.startswith(wanted) if is_repeated or not wanted else name == wanted


def _is_same(value: object, wanted: object, kind: object) -> bool:
    if isinstance(wanted, int | float):
        return isinstance(value, int | float) and math.isclose(value, wanted, rel_tol=1e-9)
    if not isinstance(wanted, str) or not isinstance(value, str):
        return value == wanted
    if len(wanted) == 10 and wanted[4] == wanted[7] == "-":
        return str(kind).startswith(("date", "timestamp")) and value[:10] == wanted
    return value.split() == wanted.split()


def doubts(folder: Path, expected: dict[str, Any]) -> list[str]:
    """The kinds of doubt that the reader has about the table. A refusal counts as one."""
    try:
        sheets = read_file((folder / expected["file"]).read_bytes())
    except Unreadable:
        return ["refused"]
    sheet = next(sheet for sheet in sheets if expected.get("sheet") in (None, sheet.name))
    return [notice.kind.value for notice in sheet.notices if notice.kind.level == Level.DOUBT]


def labels_in(folder: Path) -> list[dict[str, Any]]:
    return [*map(json.loads, (folder / "expected.jsonl").read_text().splitlines())]


def score(folder: Path) -> dict[str, list[str]]:
    return {expected["file"]: faults(folder, expected) for expected in labels_in(folder)}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    results = score(folder)
    doubted = {expected["file"]: doubts(folder, expected) for expected in labels_in(folder)}
    for file, found in results.items():
        if found or doubted[file]:
            print(f"{file}: {'; '.join(found) or 'right'} ({', '.join(doubted[file]) or 'silent'})")
    right = [file for file, found in results.items() if not found]
    silent = sum(bool(found) and not doubted[file] for file, found in results.items())
    print(
        f"{len(right)} of {len(results)} fully right, {sum(bool(doubted[one]) for one in right)} of them with a doubt"
    )
    print(f"{silent} misread in silence")
