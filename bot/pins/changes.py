"""Shows a step's result in Markdown, beside how it differs from the last run's. No old number is shown again."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeGuard

from bot.code.effects import effects_of
from bot.messages import Number, Result, Step
from bot.pins.figures import figure, figures
from bot.record import Value
from bot.text import markdown
from bot.text.shortening import clip, keep_ends

_SHOWN_TEXT = 3000
_NAMED = 10
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00:00\b")
Pieces = Sequence[str | Number]
LABEL = re.compile(r"index|year|(.*[ _])?(id|code|no|zip)", re.IGNORECASE)


def show_result(step: Step, old: Step | None) -> str:
    """The step's result as text. Each frame is compared with the one in the same place among the last run's."""
    old_grids = iter(grids_of(old))
    shown = [
        _text(part, step.lines, old.lines if old else ())
        if isinstance(part, str)
        else _value(part, next(old_grids, None))
        for part in parts_of(step)
    ]
    return "\n\n".join(filter(None, shown))


def names_old_rows(step: Step, old: Step) -> bool:
    """Whether `show_result` may name rows that only the last run had."""
    new_grids, old_grids = grids_of(step), grids_of(old)
    return any(
        _gone(result, before, _keys_of_both(result, before))
        for result, before in zip(new_grids, old_grids, strict=False)
        if result.rows and result.columns and before.columns[:1] == result.columns[:1]
    )


def parts_of(step: Step) -> Sequence[str | Result]:
    if step.parts:
        return step.parts
    value = step.result.rows[0][0] if step.result and not step.result.columns else None
    is_printing = any(effects.reads & {"print", "display"} for effects in effects_of(step.input))
    return [step.output] if step.result is None or is_printing or "\n" in str(value) else [step.result]


def grids_of(step: Step | None) -> list[Result]:
    return [part for part in parts_of(step) if isinstance(part, Result)] if step else []


def _value(result: Result, old: Result | None) -> str:
    before = old if old and old.columns[:1] == result.columns[:1] else None
    if result.columns:
        return _grid(result, before)
    value, was = result.rows[0][0], before.rows[0][0] if before else None
    shown, _ = figures([value, was])
    change = change_of(value, was, shown) if before else ""
    return f"**{markdown.escape(shown) or 'No value'}**" + (f", {change}" if change else "")


def change_of(new: Value, old: Value, shown: str, *, with_share: bool = True) -> str:
    """`shown` is the new value as it is written. The change has at least its decimals."""
    if not (is_number(new) and is_number(old)):
        return "" if new == old else "changed"
    if abs(difference := new - old) <= 1e-9 * abs(old):
        return ""
    share = f" ({difference / old:+.1%})" if with_share and old > 0 else ""
    size = round(abs(difference), 10)
    return f"{'+' if difference > 0 else '-'}{size:,.{max(map(_decimals_in, (shown, figure(size))))}f}{share}"


def _decimals_in(text: str) -> int:
    return len(found[1]) if (found := re.search(r"\.(\d+)%?\s*$", text)) else 0


def is_number(value: Value) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _grid(result: Result, before: Result | None) -> str:
    if not result.rows:
        return "The result has no rows."
    keys = _keys_of_both(result, before)
    header = ["" if name in ("index", "0") else name for name in result.columns]
    labels = [index < keys or bool(LABEL.fullmatch(name)) for index, name in enumerate(result.columns)]
    columns = zip(zip(*result.known, strict=True), labels, strict=True)
    rows = [list(row) for row in zip(*(figures(values, is_label=label) for values, label in columns), strict=True)]
    notes = []
    if before and _is_keyed(result, keys) and _is_keyed(before, keys):
        if any(changes := _row_changes(result, before, keys, rows)):
            header, rows = [*header, "change"], [[*row, change] for row, change in zip(rows, changes, strict=True)]
        notes += _gone(result, before, keys)
        notes += [] if _is_whole(before) else [f"Only the last run's first {len(before.rows)} rows are compared."]
    # A long table that is whole is cut later, where it can be sent as a file.
    table = (
        markdown.table(header, rows, widest=200)
        if _is_whole(result)
        else markdown.ends_of(header, rows, result.total_rows)
    )
    return "\n\n".join([table, *notes])


def _keys_of_both(result: Result, before: Result | None) -> int:
    return max(key_count(one) for one in (result, before) if one and one.columns == result.columns)


def key_count(result: Result) -> int:
    """How many of the first columns say what a row is about. A whole number does, until the rows are told apart."""
    keys = 0
    for index, name in enumerate(result.columns[: max(1, len(result.columns) - 1)]):
        values = [row[index] for row in result.rows]
        is_whole = not any(isinstance(value, float) and not value.is_integer() for value in values)
        tells_apart = is_whole and (not _is_keyed(result, keys) or LABEL.fullmatch(name))
        if any(map(is_number, values)) and not tells_apart:
            break
        keys += 1
    return keys


def _is_keyed(result: Result, keys: int) -> bool:
    return len({row[:keys] for row in result.known}) == len(result.known)


def _row_changes(result: Result, before: Result, keys: int, shown: Sequence[Sequence[str]]) -> list[str]:
    old_rows = {row[:keys]: dict(zip(before.columns, row, strict=True)) for row in before.rows}
    several = len(result.columns) - keys > 1
    changes = []
    for row, texts in zip(result.known, shown, strict=True):
        if (old := old_rows.get(row[:keys])) is None:
            changes.append("new" if _is_whole(before) else "")
            continue
        cells = zip(result.columns[keys:], row[keys:], texts[keys:], strict=True)
        found = [
            (name, change_of(value, old.get(name), text, with_share=not several))
            for name, value, text in cells
            if name in old or old.keys() - {*result.columns}
        ]
        changes.append("; ".join(f"{name} {change}" if several else change for name, change in found if change))
    return changes


def _gone(result: Result, before: Result, keys: int) -> list[str]:
    present = {row[:keys] for row in result.known}
    gone = [row[:keys] for row in before.rows if row[:keys] not in present and _is_whole(result)]
    names = [clip(" ".join(markdown.show(value, is_label=True) for value in key), 60) or "(none)" for key in gone]
    more = f", and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return [f"No longer there: {markdown.escape(', '.join(names[:_NAMED]))}{more}."] if names else []


def _is_whole(result: Result) -> bool:
    return len(result.known) == result.total_rows


def printed_lines(text: str, lines: Sequence[Pieces], old_lines: Sequence[Pieces]) -> list[str]:
    """The printed text with each number's change beside it. Lines are matched by their words."""
    own, old, new = {text_of(line): line for line in lines}, _by_wording(old_lines), _by_wording(lines)

    def tidy(line: str) -> str:
        pieces = own.get(line, [line])
        before = old.get(_wording(pieces), ()) if _wording(pieces) in new else ()
        shown = "".join(piece if isinstance(piece, str) else _shown(piece) for piece in pieces)
        return _MIDNIGHT.sub("", shown).rstrip() + _changes(numbers_in(pieces), before)

    return [tidy(line) for line in text.splitlines() if line.strip("-= \t")]


def _text(text: str, lines: Sequence[Pieces], old_lines: Sequence[Pieces]) -> str:
    shown = keep_ends("\n".join(printed_lines(text, lines, old_lines)), _SHOWN_TEXT)
    # Only text that is laid out in columns needs a fixed-width font.
    if len(re.findall(r"\S {2,}\S", text)) > 1:
        return markdown.fenced(shown)
    return "\n\n".join(
        re.sub(r"^(?=[#+-] )|(?<=^\d)(?=[.)] )", r"\\", markdown.escape(line)) for line in shown.splitlines()
    )


def _shown(number: Number) -> str:
    """The number as text. An unformatted fraction is tidied, but not a whole number, which may be an id."""
    if number.value is None:
        return "no value"
    return number.text if number.is_formatted or isinstance(number.value, int) else figure(number.value)


def _changes(numbers: Sequence[Number], before: Sequence[Number]) -> str:
    pairs = zip(numbers, before, strict=False)
    changes = [
        change_of(_as_shown(new), _as_shown(old), _shown(new), with_share=len(numbers) == 1) for new, old in pairs
    ]
    return f" · change {', '.join(change or '0' for change in changes)}" if any(changes) else ""


def _as_shown(number: Number) -> Value:
    """Rounded as the code printed it, so that a change has no more digits than its number."""
    is_rounded = number.is_formatted and "e" not in number.text
    return round(number.value, _decimals_in(number.text)) if is_rounded and number.value else number.value


def _by_wording(lines: Sequence[Pieces]) -> dict[str, list[Number]]:
    """The numbers of each line whose wording no other line has."""
    counts = Counter(map(_wording, lines))
    return {_wording(line): numbers_in(line) for line in lines if counts[_wording(line)] == 1}


def _wording(line: Pieces) -> str:
    return " ".join("".join(piece if isinstance(piece, str) else "#" for piece in line).split())


def text_of(line: Pieces) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in line)


def numbers_in(line: Pieces) -> list[Number]:
    return [piece for piece in line if isinstance(piece, Number)]
