"""Finds where the period starts that a cell's code counts from `today`."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.code.effects import syntax_tree

_MOST_BOUNDS = 20
_PROBE = """\
import datetime as _datetime, json as _json, re as _re, pandas as _pd

def _day(value):
    value = getattr(value, "start_time", value)
    if isinstance(value, _datetime.date) or (isinstance(value, str) and _re.match(r"\\d{{4}}-\\d\\d", value)):
        return _pd.Timestamp(value).date().isoformat()
    raise TypeError

def _start_of(part, number):
    period = _pd.Period(today, part[0].upper())
    return next(period - back for back in range(99) if getattr(period - back, part) == number)

_found = []
for _values, _start, _is_after in [{bounds}]:
    try:
        _start = _day(_start())
        _values = _values()
        _found.append([str(_values.name), _day(_values.dropna().max()), _start, _is_after])
    except Exception:
        pass
print(_json.dumps(_found))"""


def probe_for(codes: Sequence[str]) -> str:
    """A cell to run after these, or nothing if they set no lower bound.

    It prints a JSON list with, for each bound on dates: the column, its last day, the bound, and whether it is `>`.
    """
    found = (bound for code in codes for node in ast.walk(syntax_tree(code)) for bound in _lower_bounds(node))
    bounds = [f"(lambda: {ast.unparse(days)}, lambda: {ast.unparse(start)}, {after})" for days, start, after in found]
    return _PROBE.format(bounds=", ".join(list(dict.fromkeys(bounds))[:_MOST_BOUNDS])) if bounds else ""


def _lower_bounds(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr, bool]]:
    match node:
        case ast.Compare(
            left=ast.Attribute(value=ast.Attribute(value=days, attr="dt"), attr="year" | "quarter" | "month" as part),
            ops=[ast.Eq()],
            comparators=[number],
        ):
            yield days, ast.Call(ast.Name("_start_of"), [ast.Constant(part), number], []), False
        case ast.Call(func=ast.Attribute(value=frame, attr="query"), args=[ast.Constant(value=str(text)), *_]):
            for column, sign, variable in re.findall(r"(\w+) *(>=?) *@(\w+)(?! *[-+.])", text):
                yield ast.Subscript(frame, ast.Constant(column)), ast.Name(variable), sign == ">"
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
