"""Reads dates, and finds the column that a year, a month or a period refers to."""

import calendar
import re
from datetime import date, timedelta
from typing import cast

from bot.planner.lexing.tokens import Kind, Token
from bot.planner.query import Declined, Key, Period, Span, either
from bot.planner.schema import Schema
from bot.planner.words import Phrase, singular, stems
from bot.text import markdown

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_WEEKDAYS = {name.lower(): name for name in calendar.day_name}
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = (
    r"(?P<year>\d{4})-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    rf"{_DAY} (?:of )?(?P<month>[a-z]+) (?P<year>\d{{4}})",
    rf"(?P<month>[a-z]+) {_DAY} (?P<year>\d{{4}})",
)
_MOVING = re.compile(r"(this|last) (week|month|quarter|year)")
_MONTHS_IN: dict[Period, int] = {"month": 1, "quarter": 3, "year": 12}
_MOST_DAYS_SHOWN = 92


def date_token(phrase: Phrase, today: date) -> Token | None:
    text = " ".join(phrase)
    if singular(text) in _WEEKDAYS:
        return Token(Kind.WEEKDAY, text, _WEEKDAYS[singular(text)])
    span = _moving(text, today) or _written(" ".join(stems(phrase)))
    return Token(Kind.DATE, text, span=span) if span else None


def months(year: int, first: int, count: int) -> Span:
    """The span of `count` months from the month `first`, which may lie outside 1 to 12."""
    start, end = (date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1) for month in (first, first + count))
    return Span(start, end - timedelta(1))


def time_key(period: Period, schema: Schema, named: str | None = None) -> Key:
    """A column of dates with the period to take of it, or a column of numbers that holds the period itself."""
    if named and (schema.is_date(named) or period == "year"):
        return Key(named, period if schema.is_date(named) else None)
    own = [name.column for name in schema.spelling((period,)) if schema.is_number(name.column)]
    if own and (period == "year" or not schema.dates):
        return Key(own[0])
    choices = schema.dates + (schema.years if period == "year" else [])
    if not choices and period == "year":
        choices = [column for column in schema.columns if _holds_years(column, schema)]
    if len(choices) > 1:
        ways = f"“by {period} of {markdown.escape(choices[0])}” or “where {markdown.escape(choices[0])} is in …”"
        raise Declined(f"the {period} could be that of {either(choices)}; say {ways}")
    if not choices:
        raise Declined("this table has no dates")
    return Key(choices[0], period if schema.is_date(choices[0]) else None)


def period_key(token: Token, schema: Schema) -> Key:
    if token.meaning != "time":
        return time_key(cast(Period, token.meaning), schema, token.column)
    if len(schema.dates) != 1:
        return time_key("month" if schema.dates else "year", schema)
    column = schema.columns[schema.dates[0]]
    first, last = (date.fromisoformat(str(end or date.min)[:10]) for end in (column.low, column.high))
    days = (last - first).days
    return Key(column.name, "day" if days <= _MOST_DAYS_SHOWN else "month" if days <= 3660 else "year")


def _holds_years(column: str, schema: Schema) -> bool:
    """Whether the column holds years, judged by its numbers alone, since its name may not be English."""
    low, high = schema.bounds(column)
    is_plain = schema.columns[column].type == "integer" and schema.is_measure(column) and not schema.adds_up(column)
    return is_plain and 1900 <= low <= high <= 2100


def _written(text: str) -> Span | None:
    if not (found := next(filter(None, (re.fullmatch(form, text, re.ASCII) for form in _FORMS)), None)):
        return None
    try:
        day = date(int(found["year"]), _MONTHS.get(found["month"]) or int(found["month"]), int(found["day"] or 1))
        return Span(day, day) if found["day"] else months(day.year, day.month, 1)
    except ValueError:
        return None


def _moving(text: str, today: date) -> Span | None:
    if text in ("today", "yesterday"):
        ago = int(text == "yesterday")
        return Span(today - timedelta(ago), today - timedelta(ago), "day", ago)
    if not (found := _MOVING.fullmatch(text)):
        return None
    period, ago = cast(Period, found[2]), int(found[1] == "last")
    if period == "week":
        monday = today - timedelta(today.weekday() + 7 * ago)
        return Span(monday, monday + timedelta(6), period, ago)
    length = _MONTHS_IN[period]
    span = months(today.year, today.month - (today.month - 1) % length - length * ago, length)
    return Span(span.first, span.last, period, ago)
