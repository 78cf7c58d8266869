"""Holds a run's result against an alert's line. Where it is not plain which number is meant, nothing is guessed."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.errors import Refused, ThreadsheetError
from bot.messages import Result, Step
from bot.pins.alerts import Line
from bot.pins.changes import is_number, key_count, numbers_in, parts_of
from bot.pins.figures import figure
from bot.text import markdown
from bot.text.shortening import clip, counted, first_few

_NAMED = 5
_NO_VALUE = "Its result has no value, as when no row matches."
_MISSING = re.compile(r"(?i)\b(?:nan|nat|none|inf)\b|<na>")
_MAY_BE_NEGATIVE = re.compile(r"\([^\w()]{0,2}\d[\d,.]*[^\w()]{0,2}\)")


class NotAReading(Refused):
    """The result is of a kind that this line cannot be held against."""


@dataclass(frozen=True)
class Reading:
    is_crossed: bool
    words: str
    """Markdown that follows the pin's name, as in "is 536.37, above 500"."""


def read_against(line: Line, step: Step) -> Reading:
    """`step` is the pin's last. Raises NotAReading, or ThreadsheetError if a value is missing."""
    parts = [step.result] if step.result and _is_plain(step.result) else parts_of(step)
    grids = [part for part in parts if isinstance(part, Result)]
    if line.side == "on any row":
        if len(grids) != 1 or not grids[0].columns:
            raise NotAReading("Its result is not one table of rows. For a count, use `above 0`.")
        rows = grids[0].total_rows
        return Reading(rows > 0, f"has {counted(rows, 'row') if rows else 'no rows'}")
    if len(grids) == 1:
        return _of_grid(line, grids[0])
    text = "\n".join(part for part in parts if isinstance(part, str))
    if not grids and _MISSING.search(text):
        raise ThreadsheetError(_NO_VALUE)
    if not grids and _MAY_BE_NEGATIVE.search(text):
        raise NotAReading("Its result is in brackets, which may mean a minus. Pin one that gives a plain number.")
    if grids or len(numbers := numbers_in(text)) != 1:
        raise NotAReading("Its result is not one number, or one column of them. Pin a question that gives just that.")
    return _of_number(line, numbers[0])


def _is_plain(result: Result) -> bool:
    """The cell's value is its result, whatever it printed on the way. A text has yet to be read."""
    return bool(result.columns) or not isinstance(result.rows[0][0], str)


def _of_number(line: Line, number: float, which: str = "") -> Reading:
    is_crossed = line.is_crossed_by(number)
    # Rounding must not put the number on the line, or on its other side.
    shown = figure(number)
    if line.is_crossed_by(float(shown.replace(",", ""))) != is_crossed:
        shown = f"{number:,.15g}"
    return Reading(is_crossed, f"is {shown}{which}, which is {'' if is_crossed else 'not '}{line}")


def _of_grid(line: Line, grid: Result) -> Reading:
    if not grid.rows:
        raise ThreadsheetError("Its result has no rows.")
    columns = list(zip(*grid.rows, strict=True))
    keys = min(key_count(grid), len(columns) - 1) if grid.columns else 0
    places = [at for at in range(keys, len(columns)) if all(one is None or is_number(one) for one in columns[at])]
    if len(places) != 1:
        names = first_few([markdown.code(grid.columns[at]) for at in places], _NAMED)
        has = f"several columns of numbers: {names}" if places else "no number"
        raise NotAReading(f"Its result has {has}. Pin a question that gives one number, or one column of them.")
    numbers = [one for one in columns[places[0]] if is_number(one) and math.isfinite(one)]
    # Whole numbers were taken for the rows' names, and may be what was meant.
    which = f" in {markdown.code(grid.columns[places[0]])}" if any(map(is_number, grid.rows[0][:keys])) else ""
    if grid.total_rows == len(numbers) == 1:
        return _of_number(line, numbers[0], which)
    if crossed := [row for row in grid.rows if is_number(one := row[places[0]]) and line.is_crossed_by(one)]:
        named = [f"{_label(row[:keys])} ({figure(row[places[0]])})".strip() for row in crossed]
        return Reading(True, f"is {line}{which} for {first_few(named, _NAMED)}")
    if grid.total_rows > len(grid.rows):
        raise NotAReading(f"Its result has more than {len(grid.rows):,} rows. Pin the rows past the line instead.")
    if len(numbers) < grid.total_rows:
        raise ThreadsheetError(_NO_VALUE if grid.total_rows == 1 else "Some rows of its result have no value.")
    return Reading(False, f"is not {line}{which} in any of its {grid.total_rows:,} rows")


def _label(keys: Sequence[object]) -> str:
    return markdown.escape(clip(" ".join(str(key) for key in keys if key is not None), 60))
