"""What the text of an SQL query names, and which of its numbers and words come out as they were typed."""

import ast
import re
from functools import lru_cache

from bot.code.flow import Flow, Literal

FILLED_IN = "filled_in"
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_PIECE = re.compile(rf"""{_COMMENT.pattern}|'((?:[^']|'')*)'|"([^"]+)"|(\w+)""", re.DOTALL)
"""A comment, a text, a quoted name or a word. Read in one pass, since any of the first three may hold an apostrophe."""


def query_of(call: ast.Call) -> ast.expr | None:
    """The argument, if this is a call of `sql`."""
    is_sql = isinstance(call.func, ast.Name) and call.func.id == "sql"
    return next(iter([*call.args, *(option.value for option in call.keywords)]), None) if is_sql else None


def text_of(query: ast.expr) -> str | None:
    """The query as written, with FILLED_IN for each gap of an f-string. None if it is put together in another way."""
    if isinstance(query, ast.JoinedStr):
        return "".join(str(part.value) if isinstance(part, ast.Constant) else FILLED_IN for part in query.values)
    return query.value if isinstance(query, ast.Constant) and isinstance(query.value, str) else None


def is_query(text: str) -> bool:
    return bool(re.match(r"(?is)\W*(?:(?:select|with)\b.*\bfrom|from|pivot)\s", _COMMENT.sub("", text)))


def queries_in(cell: ast.Module) -> list[str]:
    texts = (text_of(node) for node in ast.walk(cell) if isinstance(node, ast.expr))
    return [text for text in texts if text and is_query(text)]


def words_in(query: str) -> set[str]:
    """Whatever may name a table or a column."""
    names = {name or word for _, name, word in _PIECE.findall(query)} - {""}
    return names.union(*(re.findall(r"\w+", name) for name in names))


def texts_in(query: str) -> set[str]:
    return {piece[1].replace("''", "'") for piece in _PIECE.finditer(query) if piece[1] is not None}


def fills_in_a_table(query: str) -> bool:
    return bool(re.search(rf'(?i)(?:^|\bfrom|\bjoin)\s*"?\w*{FILLED_IN}', query))


@lru_cache(maxsize=256)
def flow_of(query: str, data: frozenset[str] = frozenset()) -> tuple[Flow, frozenset[Literal]]:
    """What is in a query's result, and the thresholds that it applies. `data` are the names that hold data."""
    from sqlglot import exp, parse
    from sqlglot.errors import SqlglotError
    from sqlglot.optimizer.simplify import simplify

    try:
        trees = [tree for tree in parse(query, "duckdb") if tree]
    except SqlglotError:
        return Flow(bool(words_in(query) & data), frozenset(re.findall(r"\b\d[\d.]*", query))), frozenset()
    typed, settings = set[Literal](), set[Literal]()
    clauses = exp.Select, exp.Limit, exp.Offset, exp.Group, exp.Order, exp.Where
    for literal in (one for tree in trees for one in tree.find_all(exp.Literal)):
        # The largest expression around the literal that has no data in it.
        constant: exp.Expr = literal
        while (around := constant.parent) and not (isinstance(around, clauses) or around.find(exp.Column, exp.Star)):
            constant = around
        # A number that a CASE gives comes out as it is, unless it is there to be counted.
        is_given = isinstance(literal.parent, exp.If | exp.Case) and literal.arg_key != "this" and literal.is_number
        if is_given and not literal.find_ancestor(exp.AggFunc, exp.Order, exp.Where):
            typed.add(literal.name)
        elif isinstance(around, exp.Select | exp.Add | exp.Coalesce | exp.DPipe | exp.Concat | None):
            typed |= {literal.name, *(one.name for one in simplify(constant.copy()).find_all(exp.Literal))}
        else:
            settings.add(literal.name)
    is_data = any(table.name in data or FILLED_IN in table.name for tree in trees for table in tree.find_all(exp.Table))
    return Flow(is_data, frozenset(typed)), frozenset(settings)
