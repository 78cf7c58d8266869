"""Finds the value that an answer stands for: what its code computed, as far as its words say the same."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

from bot.evaluation.cases import Match
from bot.messages import Answer, Number, Result, Step

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.(\d+))?")
_MATCHES: dict[type, Match] = {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "named"}


class Expected(NamedTuple):
    answer: JsonValue
    match: Match
    tolerance: float = 1e-9


def expected_of(answer: Answer, question: str) -> Expected | None:
    """The answer's value, which must be in the words that people judged. None if it has none, as a lone chart."""
    if answer.value not in (None, "", [], {}):
        return Expected(answer.value, _MATCHES[type(answer.value)], 0.005)
    results = (result for step in reversed(answer.steps) if step.ok for result in _results(step))
    return next(filter(None, (_as_said(result, answer.text, question) for result in results)), None)


def _results(step: Step) -> Iterator[Result]:
    """The step's results, last first. A printed line counts if it has one number."""
    yield from (part for part in (step.result, *reversed(step.parts)) if isinstance(part, Result))
    for line in reversed(step.lines):
        if len(numbers := [part.value for part in line if isinstance(part, Number)]) == 1:
            yield Result(columns=(), rows=((numbers[0],),), total_rows=1)


def _as_said(result: Result, text: str, question: str) -> Expected | None:
    said = [row for row in result.rows if row and _is_said(row[0], text)]
    if not said:
        return None
    if len(said[0]) == 1 and result.total_rows == 1:
        return _single(said[0][0], text)
    figures = {str(row[0]): row[-1] for row in said if len(row) > 1 and _slack(row[-1], text) is not None}
    if len(said) == 1:
        # "Which region?" is answered by the label, and "How much in the North?" by its figure.
        label, is_asked = said[0][0], _is_said(said[0][0], question)
        return _single(label, text) if not is_asked else _single(said[0][-1], text) if figures else None
    if len(figures) == len(said):
        return Expected(dict(figures), "named", max(_slack(one, text) or 0 for one in figures.values()))
    is_a_list = len(said) == result.total_rows and len(said[0]) == 1
    return Expected([row[0] for row in said], "list") if is_a_list else None


def _single(value: JsonValue, text: str) -> Expected:
    slack = _slack(value, text)
    return Expected(value, "contains") if slack is None else Expected(value, "number", slack)


def _is_said(value: object, text: str) -> bool:
    if isinstance(value, str):
        return bool(value and re.search(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", text))
    return _slack(value, text) is not None


def _slack(value: object, text: str) -> float | None:
    """How far a reply may be from this number, given how the text rounds it. None if the text does not have it."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    gaps = ((abs(float(one[0].replace(",", "")) - abs(value)), len(one[1] or "")) for one in _NUMBER.finditer(text))
    near = [gap for gap, digits in gaps if gap <= min(0.5001 / 10**digits, abs(value) / 20)]
    cents = 0 if value % 1 == 0 else min(0.005, abs(value) / 1000)
    return round(max(min(near), cents) + 1e-9, 9) if near else None
