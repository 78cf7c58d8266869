"""Finds where the period starts that a cell's code, or its question, counts from `today`."""

import ast
import calendar
import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise

from bot.code.ageing import relative_phrase
from bot.code.effects import syntax_tree

_MOST_BOUNDS = 20
_PROBE = """\
import datetime as _datetime, json as _json, re as _re, pandas as _pd

def _day(value):
    value = getattr(value, "start_time", value)
    if isinstance(value, _datetime.date) or (isinstance(value, str) and _re.match(r"\\d{{4}}-\\d\\d", value)):
        return _pd.Timestamp(value).date().isoformat()
    raise TypeError

_found = []
for _values, _start, _is_after in [{bounds}]:
    try:
        _start = _day(_start())
        _values = _values()
        _found.append([str(_values.name), _day(_values.dropna().max()), _start, _is_after])
    except Exception:
        pass
print(_json.dumps(_found))"""
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SHORT = {"yesterday": "last day", "ytd": "this year", "qtd": "this quarter", "mtd": "this month", "wtd": "this week"}
_PHRASE = re.compile(r"(this|current|last|past|previous|prior) (?:(\d{1,3}|[a-z]+) )?(day|week|month|quarter|year)s?")


def probe_for(codes: Sequence[str]) -> str:
    """A cell to run after these, or nothing if they set no lower bound.

    It prints a JSON list with, for each bound on dates: the column, its last day, the bound, and whether it is `>`.
    """
    found = (bound for code in codes for node in ast.walk(syntax_tree(code)) for bound in _lower_bounds(node))
    bounds = [f"(lambda: {ast.unparse(days)}, lambda: {ast.unparse(start)}, {after})" for days, start, after in found]
    return _PROBE.format(bounds=", ".join(list(dict.fromkeys(bounds))[:_MOST_BOUNDS])) if bounds else ""


def _lower_bounds(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr, bool]]:
    match node:
        case ast.Compare(left=first, ops=tests, comparators=others):
            for test, (left, right) in zip(tests, pairwise([first, *others]), strict=True):
                if isinstance(test, ast.Gt | ast.GtE | ast.Eq):
                    yield left, right, isinstance(test, ast.Gt)
                if isinstance(test, ast.Lt | ast.LtE | ast.Eq):
                    yield right, left, isinstance(test, ast.Lt)
        case ast.Call(func=ast.Attribute(value=days, attr="between" | "ge" | "gt" | "eq" as how), args=[start, *_]):
            yield days, start, how == "gt"
        case ast.Subscript(value=ast.Attribute(value=frame, attr="loc"), slice=ast.Slice(lower=ast.expr() as start)):
            yield ast.Attribute(frame, "index"), start, False


def earliest_start(question: str, today: date) -> date | None:
    """The first day that a phrase such as "last week" can mean, by the calendar or counted back."""
    phrase = " ".join((relative_phrase(question) or "").lower().split())
    if not (found := _PHRASE.fullmatch(re.sub(r"(\w+)[ -]to[ -]date", r"this \1", _SHORT.get(phrase, phrase)))):
        return None
    which, count, unit = found[1], found[2] or "1", found[3]
    if not (count.isdigit() or count in _COUNTS):
        return None
    back = 0 if which in ("this", "current") else int(count) if count.isdigit() else _COUNTS.index(count) + 1
    if unit == "day":
        return today - timedelta(back)
    if unit == "week":
        return today - timedelta((today.weekday() - calendar.SUNDAY) % 7 or 7, weeks=back)
    months = today.year * 12 + today.month - 1
    year, month = divmod(months - months % _MONTHS[unit] - back * _MONTHS[unit], 12)
    return date(year, month + 1, 1)
