"""From conditions to the pandas code that picks their rows."""

import re
from datetime import timedelta

from bot.planner.query import Filter, Filters, Measure, Span

FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def picked(frame: str, filters: Filters) -> str:
    if not filters:
        return frame
    masks = [_mask(condition, frame) for condition in filters]
    if len(masks) == 1:
        return f"{frame}[{masks[0][0]}]"
    return f"{frame}[{' & '.join(f'({code})' if is_comparison else code for code, is_comparison in masks)}]"


def _mask(condition: Filter, frame: str) -> tuple[str, bool]:
    """The code, and whether it needs brackets beside `&`."""
    column = f"{frame}[{condition.column!r}]"
    if condition.part:
        column += ".dt.day_name()" if condition.part == "weekday" else f".dt.{condition.part}"
    no = "~" if condition.negated else ""
    match condition.test, condition.value:
        case "missing", _:
            return f"{column}.{'notna' if condition.negated else 'isna'}()", False
        case "mentions", str(text):
            return f"{no}{column}.str.contains({_as_word(text)!r}, case=False, na=False)", False
        case "in", (value,) if not condition.negated:
            return f"{column} == {value!r}", True
        case "in", _:
            return f"{no}{column}.isin({list(condition.values)!r})", False
        case _, Span() as span:
            return _in_time(column, condition.test, span)
        case "between", (low, high):
            return f"{column}.between({low!r}, {high!r})", False
        case operator, Measure(how):
            return f"{column} {operator} {column}.{how}()", True
    return f"{column} {condition.test} {condition.value!r}", True


def _in_time(column: str, test: str, span: Span) -> tuple[str, bool]:
    if span.period:
        # From `today`, so that a pinned cell moves with the calendar.
        frequency = FREQUENCIES[span.period]
        period = f"pd.Period(today, {frequency!r})" + (f" - {span.ago}" if span.ago else "")
        return f"{column}.dt.to_period({frequency!r}) {'==' if test == 'between' else test} {period}", True
    # Up to the start of the next day, since a date may carry a time.
    start, end = str(span.first), str(span.last + timedelta(1))
    if test == "between":
        return f"{column}.between({start!r}, {end!r}, inclusive='left')", False
    return f"{column} {'>=' if '>' in test else '<'} {end if test in ('>', '<=') else start!r}", True


def _as_word(text: str) -> str:
    """A pattern for the text as a whole word: "late" is not in "chocolate". Arrow finds word edges only in ASCII."""
    before, after = (r"\b" if re.match(r"\w", edge, re.ASCII) else "" for edge in (text[0], text[-1]))
    return before + re.escape(text).replace("\\ ", " ") + after
