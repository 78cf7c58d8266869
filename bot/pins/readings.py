"""Holds a run's result against an alert's line. Where it is not plain which number is meant, nothing is guessed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.errors import Refused, ThreadsheetError
from bot.grounding.scales import may_be_a_unit, scale_at, units_in
from bot.messages import Number, Result, Step
from bot.pins.alerts import Line
from bot.pins.changes import LABEL, Pieces, is_number, key_count, numbers_in, parts_of, text_of
from bot.pins.figures import figure
from bot.pins.pin import digest_of
from bot.record import Value
from bot.tables.issues import letters
from bot.text import markdown
from bot.text.shortening import clip, counted, first_few

_NAMED = 5
_NO_VALUE = "Its result has no value, as when no row matches."
_MAY_BE_NEGATIVE = re.compile(r"(?:(?<!\w)[-−]|\()(?:[^\w\s()]|[A-Z]{3} ?){0,2}$")


class NotAReading(Refused):
    """The result is of a kind that this line cannot be held against."""


@dataclass(frozen=True)
class Reading:
    is_crossed: bool
    words: str
    """Markdown that follows the pin's name, as in "is 536.37, above 500"."""
    rows: Mapping[str, str] = field(default_factory=dict)
    """The rows that are past the line: by a digest of each, its name in Markdown."""
    total_rows: int = 0
    """Their number, where there are more than the result shows."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    """For a line that watches for a change, what later results are compared with."""


def read_against(line: Line, step: Step, before: Mapping[str, float] | None = None) -> Reading:
    """Holds the pin's last step against the line. Raises NotAReading, or ThreadsheetError if a value is missing."""
    parts = [step.result] if step.result and _is_plain(step.result) else parts_of(step)
    grids = [part for part in parts if isinstance(part, Result)]
    if line.counts_rows:
        if len(grids) != 1 or not grids[0].columns:
            raise NotAReading("Its result is not one table of rows. For a count, use `above 0` or `below 1`.")
        return _of_rows(line, grids[0])
    if len(grids) > 1:
        raise NotAReading("Its result is several tables. Pin a question that gives just one.")
    numbers, which, total = _of_grid(line, grids[0]) if grids else ({(): _of_text(line, step.lines)}, "", 1)
    known = {keys: number for keys, number in numbers.items() if number is not None}
    if line.side == "changes by":
        reading = _of_changes(line, known, before or {})
    elif total == len(known) == 1:
        reading = _of_number(line, next(iter(known.values())), which)
    else:
        crossed = {keys: number for keys, number in known.items() if line.is_crossed_by(number)}
        named = {_digest(keys): f"{_label(keys)} ({figure(number)})".strip() for keys, number in crossed.items()}
        words = f"for {first_few([*named.values()], _NAMED)}" if named else f"in any of its {total:,} rows"
        reading = Reading(
            bool(named), f"is {'' if named else 'not '}{markdown.escape(str(line))}{which} {words}", named
        )
    if not reading.is_crossed and total > len(numbers):
        raise NotAReading(f"Its result has more than {len(numbers):,} rows. Pin the rows past the line instead.")
    if not reading.is_crossed and len(known) < total:
        raise ThreadsheetError(_NO_VALUE if total == 1 else "Some rows of its result have no value.")
    return reading


def _is_plain(result: Result) -> bool:
    """Whether the cell's value is its result, whatever it printed. A text is not: its numbers are in the lines."""
    return bool(result.columns) or not isinstance(result.rows[0][0], str)


def _of_rows(line: Line, grid: Result) -> Reading:
    """The reading for an alert on rows. A row is known by its texts, dates and ids, since its amounts may change."""
    total = grid.total_rows
    words = f"has {counted(total, 'row') if total else 'no rows'}"
    if line.side == "on no rows":
        return Reading(not total, words)
    is_key = [
        bool(LABEL.fullmatch(name)) or not any(is_number(row[at]) for row in grid.rows)
        for at, name in enumerate(grid.columns)
    ]
    # Whole numbers in the first column are what the rows are called, under whatever heading.
    is_key[0] |= bool(is_key[1:]) and all(isinstance(row[0], int) for row in grid.rows)
    keys = [tuple(one for one, is_own in zip(row, is_key, strict=True) if is_own) or row[:1] for row in grid.rows]
    rows = {_digest((*row, keys[:at].count(row))): _label(row) for at, row in enumerate(keys)}
    return Reading(total > 0, words, rows, total if total > len(keys) else 0)


def _of_number(line: Line, number: float, which: str) -> Reading:
    is_crossed = line.is_crossed_by(number)
    # Rounding must not put the number on the line, or on its other side.
    shown = figure(number)
    if line.is_crossed_by(float(shown.replace(",", ""))) != is_crossed:
        shown = f"{number:,.15g}"
    return Reading(
        is_crossed, f"is {shown}{which}, which is {'' if is_crossed else 'not '}{markdown.escape(str(line))}"
    )


def _of_changes(line: Line, numbers: Mapping[tuple[Value, ...], float], before: Mapping[str, float]) -> Reading:
    """The reading for an alert on change. Each number is held against the last one told, so slow drift shows too."""
    told, named = {}, []
    for keys, number in numbers.items():
        old = told[_digest(keys)] = before.get(_digest(keys), number)
        if number != old and abs(number - old) * 100 >= abs(old) * line.value * (1 - 1e-12):
            told[_digest(keys)] = number
            share = f" ({(number - old) / abs(old):+.1%})" if old else ""
            named.append(
                f"from {figure(old)} to {figure(number)}{share}"
                + (f" for {_label(keys)}" if numbers.keys() - {keys} else "")
            )
    now = f"is {figure(*numbers.values())}" if len(numbers) == 1 else f"has {counted(len(numbers), 'row')}"
    return Reading(bool(named), f"has gone {first_few(named, _NAMED)}" if named else now, numbers=told)


def _of_grid(line: Line, grid: Result) -> tuple[dict[tuple[Value, ...], float | None], str, int]:
    """The watched number of each row by the row's names, words that say which column that is, and the count of rows."""
    if not grid.rows:
        raise ThreadsheetError("Its result has no rows.")
    columns = list(zip(*grid.rows, strict=True))
    keys = min(key_count(grid), len(columns) - 1) if grid.columns else 0
    numeric = [at for at, values in enumerate(columns) if all(one is None or is_number(one) for one in values)]
    named = [at for at in numeric if grid.columns and letters(grid.columns[at]) == letters(line.column)]
    if len(places := named if line.column else [at for at in numeric if at >= keys]) != 1:
        names = first_few([markdown.code(grid.columns[at]) for at in numeric if grid.columns], _NAMED)
        if len(places) > 1:
            raise NotAReading(f"Its result has several columns of numbers: {names}. Add `in COLUMN`.")
        has = f"no column of numbers {markdown.code(line.column)}" if line.column else "no number"
        raise NotAReading(f"Its result has {has}. Pin a question that gives one number, or a column of them.")
    [place], keys = places, min(keys, places[0])
    # Whole numbers were taken for the rows' names, and may be what was meant.
    is_unclear = any(map(is_number, grid.rows[0][:keys])) and not line.column
    numbers: dict[tuple[Value, ...], float | None] = {}
    for row in grid.rows:
        names_of_row = row[:keys] if row[:keys] not in numbers else (*row[:keys], f"row {len(numbers) + 1}")
        numbers[names_of_row] = one if is_number(one := row[place]) and math.isfinite(one) else None
    return numbers, f" in {markdown.code(grid.columns[place])}" if is_unclear else "", grid.total_rows


def _of_text(line: Line, lines: Sequence[Pieces]) -> float | None:
    """The one number that the code printed, times the scale that follows it, as in "1.7 million"."""
    own = [one for one in lines if letters(line.column) in letters(text_of(one))]
    if len(numbers := [number for one in own for number in numbers_in(one)]) != 1:
        several = " Add `in WORDS`, with words from the line that you mean." if own[1:] else ""
        raise NotAReading(f"Its result is not one number that the code computed, or one column of them.{several}")
    [pieces], [number] = own, numbers
    at = next(at for at, piece in enumerate(pieces) if isinstance(piece, Number))
    before, after = text_of(pieces[:at]), text_of(pieces[at + 1 :])
    if (sign := _MAY_BE_NEGATIVE.search(before)) and (sign[0][0] != "(" or re.match(r"[^\w(]{0,2}\)", after)):
        raise NotAReading("Its result has a typed sign or brackets, which may mean a minus. Pin a plain number.")
    start = len(after) - len(after.lstrip())
    end, powers = scale_at(after, start) or (0, ())
    if units_in(f"{before} {after[end:]}") or (
        max(powers, default=0) > 0 and (powers[1:] or may_be_a_unit(after[:end]))
    ):
        raise NotAReading("The words around its number may change its scale. Pin one that gives a plain number.")
    return None if number.value is None else float(f"{number.value * 10 ** max((0, *powers)):.15g}")


def _digest(keys: Sequence[object]) -> str:
    return digest_of(*map(str, keys))


def _label(keys: Sequence[object]) -> str:
    return markdown.escape(clip(" ".join(str(key) for key in keys if key is not None), 60))
