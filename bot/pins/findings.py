"""Words a run's finding with no model, to head its section of a report: its one value, or its leading row."""

import math
import re
from collections.abc import Sequence

from bot.messages import Result, Step
from bot.pins.changes import LABEL, change_of, is_number, key_count, parts_of, printed_lines
from bot.pins.figures import figure, figures
from bot.record import Value

_PERIOD = re.compile(r"(19|20)\d\d(-?[QW]\d+|-\d\d.*)?")
_LONGEST = 90


def finding_of(step: Step, old: Step | None) -> str:
    """Empty where the result has no one thing to say."""
    grids, old_grids = (
        [part for part in parts_of(one) if isinstance(part, Result)] if one else [] for one in (step, old)
    )
    if grids:
        before = next((one for one in old_grids[:1] if one.columns == grids[0].columns), None)
        found = _of_grid(grids[0], before)
    else:
        lines = printed_lines(step.output, step.lines, old.lines if old else ())
        found = lines[0] if len(lines) == 1 else ""
    return found if len(found) <= _LONGEST else ""


def _of_grid(grid: Result, before: Result | None) -> str:
    if not grid.columns:
        return _with_change(figure(grid.rows[0][0]), grid.rows[0][0], before.rows[0][0] if before else None)
    rows, keys = list(grid.known), key_count(grid)
    if len(rows) < grid.total_rows or len(rows) < 2:
        return f"{grid.total_rows:,} rows" if grid.total_rows > 1 else "" if rows else "no rows"
    measures = [
        at
        for at, name in enumerate(grid.columns)
        if at >= keys and not LABEL.fullmatch(name) and any(is_number(row[at]) for row in rows)
    ]
    names = [" ".join(figures(row[:keys], is_label=True)).strip() for row in rows]
    # In a wide table, or a list of records, no one column is what it is about.
    if not 0 < len(measures) <= 3 or not 0 < keys <= 2 or len(set(names)) < len(names):
        return f"{len(rows):,} rows"
    column = measures[0]
    values = {at: value for at, row in enumerate(rows) if is_number(value := row[column])}
    if _ends_with_a_total(names, list(values.values())):
        values.pop(len(rows) - 1, None)
    if not values:
        return ""
    is_dated = keys == 1 and all(_PERIOD.fullmatch(names[at]) for at in values)
    at = max(values, key=names.__getitem__ if is_dated else values.__getitem__)
    if not names[at] or (not is_dated and list(values.values()).count(values[at]) > 1):
        return ""
    shown, name = figures([row[column] for row in rows])[at], grid.columns[column].replace("_", " ")
    if is_dated:
        text = f"{name} was " * bool(measures[1:]) + f"{shown} in {names[at]}"
    else:
        text = f"{names[at]} is highest{f' in {name}' * bool(measures[1:])}, at {shown}"
    old = [row[column] for row in before.rows if row[:keys] == rows[at][:keys]] if before else []
    return _with_change(text, values[at], old[0] if len(old) == 1 else None)


def _ends_with_a_total(names: Sequence[str], values: Sequence[float]) -> bool:
    is_sum = len(values) > 2 and math.isclose(sum(values[:-1]), values[-1], rel_tol=1e-4)
    return is_sum or names[-1].casefold() in ("total", "all", "grand total")


def _with_change(text: str, new: Value, old: Value) -> str:
    change = change_of(new, old) if is_number(new) and is_number(old) else ""
    return f"{text}, {'up' if change[0] == '+' else 'down'} {change[1:]} since the last run" if change else text
