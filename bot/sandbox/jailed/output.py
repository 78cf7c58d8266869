"""What a cell prints and returns, bounded in size."""

import io
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from bot.tables.values import plain
from bot.text.markdown import LAST_ROWS
from bot.text.shortening import MAX_OUTPUT, clip, join_ends, keep_ends, without_padding

_KEPT = 20 * MAX_OUTPUT
"""Most of a wide frame is padding, which goes before any row does."""
_RESULT_ROWS, _RESULT_COLUMNS, _RESULT_TEXT = 100, 30, 500


class Printed(io.TextIOBase):
    """Keeps the head and the tail of any amount of text."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._size = 0

    def write(self, text: str) -> int:
        self._head += text[: _KEPT - len(self._head)]
        self._tail = (self._tail + text[-MAX_OUTPUT:])[-MAX_OUTPUT:]
        self._size += len(text)
        return len(text)

    def text(self) -> str:
        if self._size <= MAX_OUTPUT:
            return self._head.rstrip()
        head = without_padding(self._head)
        if self._size <= _KEPT:
            return keep_ends(head).rstrip()
        return join_ends(head, without_padding(self._tail), self._size).rstrip()


def set_display() -> None:
    """Has pandas announce what it leaves out, and print no digit hidden in an exponent."""
    for option, value in {
        "max_rows": 100,
        "min_rows": 40,
        "max_columns": 60,
        "width": 200,
        "max_colwidth": 300,
        "max_seq_items": 200,
        "float_format": lambda number: f"{number:.6f}".rstrip("0").rstrip(".") if abs(number) >= 1 else f"{number:.6g}",
    }.items():
        pd.set_option(f"display.{option}", value)
    np.set_printoptions(legacy="1.25", suppress=True)


def result_of(value: object, cells: int = 0) -> dict[str, object] | None:
    """The fields of a `Result`, for a value that has the shape of one. A frame gives up to so many `cells`."""
    if isinstance(value, pd.Series):
        value = value.to_frame("value" if value.name is None else value.name)
    if isinstance(value, pd.DataFrame) and value.shape[1]:
        width = min(value.shape[1], max(_RESULT_COLUMNS, cells // _RESULT_ROWS))
        first = max(_RESULT_ROWS, cells // max(1, width))
        is_small = len(value) <= first + LAST_ROWS
        top = value if is_small else value.iloc[[*range(first), *range(-LAST_ROWS, 0)]]
        top = top if width == value.shape[1] else top.iloc[:, :width]
        if any(top.index.names) or not pd.api.types.is_integer_dtype(top.index):
            top = top.reset_index(allow_duplicates=True)
        names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in top.columns]
        rows = [_plain_row(row) for row in zip(*(column for _, column in top.items()), strict=True)]
        return {"columns": names, "rows": rows[:_RESULT_ROWS], "more": rows[_RESULT_ROWS:], "total_rows": len(value)}
    if isinstance(value, int | float | str | date | np.generic) or value is pd.NA:
        return {"columns": [], "rows": [_plain_row([value])], "total_rows": 1}
    return None


def _plain_row(row: Iterable[object]) -> list[object]:
    values = (value.item() if isinstance(value, np.generic) else value for value in row)
    plains = (None if value is pd.NA or value is pd.NaT else plain(value) for value in values)
    return [clip(value, _RESULT_TEXT) if isinstance(value, str) else value for value in plains]
