"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from bot.tables.grid import Grid, grid_of_values
from bot.tables.sheet import Unreadable, check_width

_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\]\n]*\]\s*$)')
_LONG_NUMBER = re.compile(rb"\.(?<=[0-9]{14}\.)")


def is_json(text: bytes) -> bool:
    return bool(_START.match(text[:1000]))


def read_json(text: bytes) -> list[Grid]:
    """A grid for each list of records in the JSON, the longest first."""
    document = _load(text)
    found = sorted(_lists(document, ""), key=lambda pair: -len(pair[1]))
    if not found and isinstance(document, dict) and document:
        found = [("", _as_records(document))]
    return [replace(_grid(items), name=path if len(found) > 1 else None) for path, items in found]


def _load(text: bytes) -> Any:
    # Such a number is kept as it is written, to be checked like any other text.
    loads = partial(json.loads, parse_float=_float_or_text if _LONG_NUMBER.search(text) else None)
    try:
        try:
            return loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return loads(b"[%s]" % b",\n".join(line for line in text.splitlines() if line.strip()))
    except json.JSONDecodeError as error:
        raise Unreadable(f"its JSON is damaged at line {error.lineno}. Export it again and upload that.") from error
    except (RecursionError, ValueError) as error:
        raise Unreadable("its JSON is not a list of records. Export it as CSV and upload that.") from error


def _float_or_text(written: str) -> float | str:
    return written if _LONG_NUMBER.search(written.encode()) else float(written)


def _lists(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value and (not path or all(isinstance(item, dict | list) for item in value)):
        yield path, value
    elif isinstance(value, dict) and isinstance(value.get("data"), list) and isinstance(value.get("columns"), list):
        yield path, [value["columns"], *value["data"]]
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists(inner, f"{path}.{key}" if path else key or "_")


def _as_records(document: dict[str, Any]) -> list[Any]:
    values = list(document.values())
    if all(isinstance(value, list) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    if not all(isinstance(value, dict) for value in values):
        return [document]
    if all(key.isdigit() for key in values[0]):
        # pandas writes {column: {row: value}} unless told otherwise.
        return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
    return [{"key": key, **value} for key, value in document.items()]


def _grid(items: list[Any]) -> Grid:
    if all(isinstance(item, list) for item in items):
        check_width(max(map(len, items)))
        return grid_of_values(zip_longest(*items))
    records = [item if isinstance(item, dict) else {"value": item} for item in items]
    columns = dict(_columns(records, ""))
    return replace(grid_of_values([name, *cells] for name, cells in columns.items()), is_records=True)


def _columns(records: list[dict[str, Any]], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Each column's name and cells. An object inside a record becomes columns such as `address.city`."""
    names = dict.fromkeys(name for record in records for name in record)
    check_width(len(names))
    for name in names:
        cells = [record.get(name) for record in records]
        if any(cells) and all(cell is None or isinstance(cell, dict) for cell in cells):
            yield from _columns([cell or {} for cell in cells], f"{prefix}{name}.")
        else:
            yield prefix + name, cells
