"""Compares a final value with the right answer."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from bot.evaluation.cases import Case
from bot.messages import Step

_NUMBER = re.compile(r"(?<![\w.])-?[$€£]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d+)?")
_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:[t ]\d\d:\d\d.*)?")
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
# How pandas, matplotlib and the planner each spell a kind of chart.
_DRAWS = {"line": r"\.plot\((?![^)]*kind\s*=)|\.line\(", "histogram": r"hist"}


def is_right(case: Case, value: JsonValue) -> bool:
    answer, tolerance = case.answer, case.tolerance
    if case.match == "list" and isinstance(answer, list):
        return _same_items(value if isinstance(value, list) else [value], answer, tolerance)
    if case.match == "named" and isinstance(answer, dict):
        return _has_named(value, answer, tolerance)
    if case.match == "contains":
        return value is not None and _text(answer) in _text(value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or isinstance(value, list | dict):
        return False
    if case.match == "bool":
        return _TRUTHS.get(re.split(r"\W", _text(value))[0]) is answer
    if case.match == "number":
        numbers = _NUMBER.findall(_text(value))
        return len(numbers) == 1 and _same(numbers[0], answer, tolerance)
    return _text(value) == _text(answer)


def draws(steps: Sequence[Step], kind: str) -> bool:
    """Whether a step made a chart with code that asks for this kind."""
    word = re.escape(kind)
    asks = "|".join(filter(None, [rf"\.{word}h?\(|kind\s*=\s*.{word}", _DRAWS.get(kind)]))
    return any(step.charts and re.search(asks, step.input) for step in steps)


def _has_named(value: JsonValue, answer: dict[str, JsonValue], tolerance: float) -> bool:
    if not isinstance(value, dict):
        return len(answer) == 1 and _same(value, next(iter(answer.values())), tolerance)
    given = {_text(name): item for name, item in value.items()}
    return all(_text(name) in given and _same(given[_text(name)], item, tolerance) for name, item in answer.items())


def _same_items(given: list[JsonValue], wanted: list[JsonValue], tolerance: float) -> bool:
    """Whether the lists agree once sorted. Unsorted, a number could take another's partner within the tolerance."""

    def order(item: JsonValue) -> tuple[float, str]:
        number = _number(item)
        return (float("inf"), _text(item)) if number is None else (number, "")

    pairs = zip(sorted(given, key=order), sorted(wanted, key=order), strict=False)
    return len(given) == len(wanted) and all(_same(one, other, tolerance) for one, other in pairs)


def _same(given: JsonValue, wanted: JsonValue, tolerance: float) -> bool:
    if isinstance(given, list) and isinstance(wanted, list):
        return _same_items(given, wanted, tolerance)
    one, other = _number(given), _number(wanted)
    if one is not None and other is not None:
        # Subtracting floats can overshoot a difference that is exactly the tolerance.
        return abs(one - other) <= tolerance + 1e-15 * max(abs(one), abs(other))
    day = _DAY.fullmatch(_text(given))
    return _text(wanted) in (_text(given), day and day[1])


def _number(value: JsonValue) -> float | None:
    text = _text(value).removesuffix("%")
    return float(re.sub("[,$€£]", "", text)) if text and _NUMBER.fullmatch(text) and text[-1].isdigit() else None


def _text(value: JsonValue) -> str:
    if isinstance(value, list | dict):
        return " | ".join(map(_text, value.values() if isinstance(value, dict) else value))
    return " ".join(str(value).replace("−", "-").casefold().split()).strip("\"'“”‘’ ")
