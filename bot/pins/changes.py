"""Shows a step's result in Markdown, beside how it differs from the last run's. No old number is shown again."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeGuard

from bot.code.effects import effects_of
from bot.messages import MAX_TABLE_ROWS, Result, Step
from bot.pins.figures import figure, figures, tidy_numbers
from bot.record import Value
from bot.text import markdown
from bot.text.shortening import clip, keep_ends

_SHOWN_TEXT = 3000
_NAMED = 10
_NUMBER = re.compile(
    r"(?<![\w.:/−-])([-−](?:(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3}) ?)?)?(\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?)(?![\w:/-]|\.\d)"
)
"""A currency may stand between the sign and the digits."""
_LABEL = re.compile(r"index|year|(.*[ _])?(id|code|no|zip)", re.IGNORECASE)


def show_result(step: Step, old: Step | None) -> str:
    """Each printed frame is compared with the one in the same place among the last run's."""
    parts, old_parts = parts_of(step), parts_of(old) if old else []
    old_grids = iter([part for part in old_parts if isinstance(part, Result)])
    old_text = "\n".join(part for part in old_parts if isinstance(part, str)) if old else None
    shown = [
        _text(part, old_text)
        if isinstance(part, str)
        else _value(part, next(old_grids, None), has_file=bool(step.files))
        for part in parts
    ]
    return "\n\n".join(filter(None, shown))


def parts_of(step: Step) -> Sequence[str | Result]:
    if step.parts:
        return step.parts
    value = step.result.rows[0][0] if step.result and not step.result.columns else None
    is_printing = any(effects.reads & {"print", "display"} for effects in effects_of(step.input))
    return [step.output] if step.result is None or is_printing or "\n" in str(value) else [step.result]


def _value(result: Result, old: Result | None, *, has_file: bool) -> str:
    before = old if old and old.columns[:1] == result.columns[:1] else None
    if result.columns:
        # A long table that is shown whole is sent as a file, which is of no use if the code has saved its own.
        return _grid(result, before, result.total_rows if _is_whole(result) and not has_file else MAX_TABLE_ROWS)
    value = result.rows[0][0]
    change = _change(value, before.rows[0][0]) if before else ""
    return f"**{markdown.escape(figure(value)) or 'No value'}**" + (f", {change}" if change else "")


def _change(new: Value, old: Value, *, with_share: bool = True) -> str:
    if not (is_number(new) and is_number(old)):
        return "" if new == old else "changed"
    if abs(difference := new - old) <= 1e-9 * abs(old):
        return ""
    share = f" ({difference / old:+.1%})" if with_share and old > 0 else ""
    return f"{'+' if difference > 0 else '-'}{figure(round(abs(difference), 10))}{share}"


def is_number(value: Value) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _grid(result: Result, before: Result | None, limit: int) -> str:
    if not result.rows:
        return "No rows."
    keys = max(key_count(one) for one in (result, before) if one and one.columns == result.columns)
    header = ["" if name in ("index", "0") else name for name in result.columns]
    labels = [index < keys or bool(_LABEL.fullmatch(name)) for index, name in enumerate(result.columns)]
    columns = zip(zip(*result.rows, strict=True), labels, strict=True)
    rows = [list(row) for row in zip(*(figures(values, is_label=label) for values, label in columns), strict=True)]
    notes = [f"These are the first {limit} of {result.total_rows:,} rows."] if result.total_rows > limit else []
    if before and _is_keyed(result, keys) and _is_keyed(before, keys):
        if any(changes := _row_changes(result, before, keys)):
            header, rows = [*header, "change"], [[*row, change] for row, change in zip(rows, changes, strict=True)]
        notes += _gone(result, before, keys)
    return "\n\n".join([markdown.table(header, rows[:limit], widest=200), *notes])


def key_count(result: Result) -> int:
    """How many of the first columns say what a row is about. A whole number does, until the rows are told apart."""
    keys = 0
    for index, name in enumerate(result.columns[: max(1, len(result.columns) - 1)]):
        values = [row[index] for row in result.rows]
        is_whole = not any(isinstance(value, float) and not value.is_integer() for value in values)
        tells_apart = is_whole and (not _is_keyed(result, keys) or _LABEL.fullmatch(name))
        if any(map(is_number, values)) and not tells_apart:
            break
        keys += 1
    return keys


def _is_keyed(result: Result, keys: int) -> bool:
    return len({row[:keys] for row in result.rows}) == len(result.rows)


def _row_changes(result: Result, before: Result, keys: int) -> list[str]:
    old_rows = {row[:keys]: dict(zip(before.columns, row, strict=True)) for row in before.rows}
    several = len(result.columns) - keys > 1
    changes = []
    for row in result.rows:
        if (old := old_rows.get(row[:keys])) is None:
            changes.append("new" if _is_whole(before) else "")
            continue
        cells = zip(result.columns[keys:], row[keys:], strict=True)
        found = [(name, _change(value, old.get(name), with_share=not several)) for name, value in cells]
        changes.append("; ".join(f"{name} {change}" if several else change for name, change in found if change))
    return changes


def _gone(result: Result, before: Result, keys: int) -> list[str]:
    present = {row[:keys] for row in result.rows}
    gone = [row[:keys] for row in before.rows if row[:keys] not in present and _is_whole(result)]
    names = [clip(" ".join(markdown.show(value, is_label=True) for value in key), 60) or "(none)" for key in gone]
    more = f", and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return [f"No longer there: {markdown.escape(', '.join(names[:_NAMED]))}{more}."] if names else []


def _is_whole(result: Result) -> bool:
    return len(result.rows) == result.total_rows


def _text(text: str, old_text: str | None) -> str:
    """The printed text with each number's change beside it. Lines are matched by their words."""
    lines = text.splitlines()
    if old_text is not None:
        old, new = _by_wording(old_text.splitlines()), _by_wording(lines)
        lines = [_annotated(line, old) if _split(line)[0] in new else line for line in lines]
    shown = keep_ends("\n".join(tidy_numbers(line).rstrip() for line in lines if line.strip("-= \t")), _SHOWN_TEXT)
    # Only text that is laid out in columns needs a fixed-width font.
    if len(re.findall(r"\S {2,}\S", text)) > 1:
        return markdown.fenced(shown)
    return "\n\n".join(
        re.sub(r"^(?=[#+-] )|(?<=^\d)(?=[.)] )", r"\\", markdown.escape(line)) for line in shown.splitlines()
    )


def _annotated(line: str, old: dict[str, list[float]]) -> str:
    wording, numbers = _split(line)
    changes = [
        _change(*pair, with_share=len(numbers) == 1) for pair in zip(numbers, old.get(wording, ()), strict=False)
    ]
    return f"{line} · change {', '.join(change or '0' for change in changes)}" if any(changes) else line


def _by_wording(lines: Sequence[str]) -> dict[str, list[float]]:
    """The numbers of each line whose wording no other line has."""
    split = list(map(_split, lines))
    counts = Counter(wording for wording, _ in split)
    return {wording: numbers for wording, numbers in split if counts[wording] == 1}


def _split(line: str) -> tuple[str, list[float]]:
    """A line's wording and its numbers. A number that opens a row is its label if it has no other, else its place."""
    label, rest = found.groups() if (found := re.fullmatch(r"\s*(\d+\s\s+)(\S.*)", line)) else ("", line)
    wording = " ".join(_NUMBER.sub("#", rest).split())
    if not wording.strip("# "):
        wording = label.strip() + wording
    return wording, numbers_in(rest)


def numbers_in(text: str) -> list[float]:
    """Without the parts of dates and times."""
    return [float(digits.replace(",", "")) * (-1 if sign else 1) for sign, digits in _NUMBER.findall(text)]
