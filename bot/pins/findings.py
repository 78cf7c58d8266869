"""Words a run's finding with no model, to head its section of a report: its one value, or its leading row."""

import math
import re
from collections.abc import Collection

from bot.messages import MAX_TABLE_ROWS, Result, Step
from bot.pins.changes import LABEL, change_of, grids_of, is_number, key_count, printed_lines
from bot.pins.figures import figures
from bot.record import Value

_PERIOD = re.compile(r"(19|20)\d\d(-?[QW]\d+|-\d\d.*)?")
_TOTAL = re.compile(r"(?i)(grand )?total|all")
_LONGEST = 90


def finding_of(step: Step, old: Step | None) -> str:
    """Empty where the result has no one thing to say."""
    if grids := grids_of(step):
        before = next((one for one in grids_of(old)[:1] if one.columns == grids[0].columns), None)
        found = finding_in(grids[0], before)
    else:
        lines = printed_lines(step.output, step.lines, old.lines if old else ())
        found = lines[0] if len(lines) == 1 else ""
    return found if len(found) <= _LONGEST else ""


def finding_in(grid: Result, before: Result | None = None) -> str:
    if not grid.columns:
        value, was = grid.rows[0][0], before.rows[0][0] if before else None
        text, _ = figures([value, was])
        return text + _change(value, was, text)
    rows, keys = grid.known, key_count(grid)
    measures = [
        at
        for at, name in enumerate(grid.columns)
        if at >= keys and not LABEL.fullmatch(name) and any(is_number(row[at]) for row in rows)
    ]
    names = [" ".join(figures(row[:keys], is_label=True)).strip() for row in rows]
    # In a wide table, or a list of records, no one column is what it is about.
    is_plain = 0 < len(measures) <= 3 and keys <= 2 and len(set(names)) == len(names) == grid.total_rows
    if not is_plain:
        return f"{grid.total_rows:,} rows" if grid.total_rows > MAX_TABLE_ROWS else "" if rows else "no rows"
    column = measures[-1] if _TOTAL.fullmatch(grid.columns[measures[-1]]) else measures[0]
    shown, name = figures([row[column] for row in rows]), grid.columns[column].replace("_", " ")
    values = {at: value for at, row in enumerate(rows) if is_number(value := row[column])}
    if len(values) > 2 and _TOTAL.fullmatch(names[last := max(values)]):
        # A firm may be called Total too.
        if names[last] != "All" and not _is_a_sum(values[last], values.values()):
            return ""
        del values[last]
    is_dated = keys == 1 and all(_PERIOD.fullmatch(names[at]) for at in values)
    at, ordered = max(values, key=names.__getitem__ if is_dated else values.__getitem__), list(values.values())
    what = f"{name} " if measures[1:] and not _TOTAL.fullmatch(name) else ""
    kind = f"{grid.columns[0].replace('_', ' ')} " if is_number(rows[at][0]) else ""
    if is_dated or len(rows) == 1:
        text = f"{what}{shown[at]}" + (f" for {names[at]}" if keys else "")
    elif grid.columns[0] == "index" or not names[at] or ordered.count(values[at]) > 1 or _is_a_sum(values[at], ordered):
        # Rows with no name for their kind are different measures, and one that adds up the others may be a total.
        return ""
    elif ordered == sorted(ordered) and (kept := [names[one] for one in values]) != sorted(kept):
        # Rows that were sorted upwards may be the lowest few, or the highest few.
        return f"{what}from {shown[min(values)]} for {kind}{names[min(values)]} to {shown[at]} for {kind}{names[at]}"
    else:
        # The rows may be only some of their kind, such as the last few of a ranking.
        measure = f" in {name}" if kind or what else ""
        text = f"{kind}{names[at]} is the highest of {len(values):,}{measure}, at {shown[at]}"
    old = [row[column] for row in before.rows if row[:keys] == rows[at][:keys]] if before else []
    return text + _change(values[at], old[0] if len(old) == 1 else None, shown[at])


def _is_a_sum(value: float, values: Collection[float]) -> bool:
    """Whether it is the sum of all the other values."""
    return len(values) > 2 and math.isclose(sum(values), 2 * value, rel_tol=1e-4)


def _change(new: Value, old: Value, shown: str) -> str:
    change = change_of(new, old, shown) if is_number(new) and is_number(old) else ""
    return f", {'up' if change[0] == '+' else 'down'} {change[1:]} since the last run" if change else ""
