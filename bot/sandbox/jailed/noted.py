"""Notes the numbers that a cell puts into text, as it does so. A pin then needs to read none back out of its output."""

import ast
import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

NAME = "__noted__"
_MOST_TEXTS, _MOST_LINES, _LONGEST = 500, 100, 5000
_PERCENT_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[a-zA-Z%]")

Piece = str | dict[str, Any]
"""A text, or the fields of a `Number`."""


class Noted:
    """Its methods give the same text as the expressions that `noting` replaces by them."""

    def __init__(self) -> None:
        self._texts: dict[str, list[Piece]] = {}

    def field(self, value: object, conversion: int, spec: str) -> list[Piece]:
        text = format(value if conversion < 0 else {"s": str, "r": repr, "a": ascii}[chr(conversion)](value), spec)
        return self._pieces(value, text, spec)

    def join(self, *parts: str | list[Piece]) -> str:
        return self._note([piece for part in parts for piece in ([part] if isinstance(part, str) else part)])

    def format(self, template: str, /, *values: object, **named: object) -> str:
        text, fields = template.format(*values, **named), _Fields()
        fields.format(template, *values, **named)
        done, pieces = iter(fields.done), list[Piece]()
        for typed, name, _, _ in fields.parse(template):
            pieces += [typed, *(self._pieces(*next(done)) if name is not None else ())]
        self._note(pieces)
        return text

    def percent(self, template: str, values: Any) -> str:
        text, left, pieces = template % values, list(values if isinstance(values, tuple) else [values]), list[Piece]()
        with suppress(TypeError, IndexError, ValueError):
            for typed, field in zip(
                _PERCENT_FIELD.split(template), [*_PERCENT_FIELD.findall(template), ""], strict=True
            ):
                own = self._pieces(value := left.pop(0), field % (value,), field) if field.strip("%") else [field[:1]]
                pieces += [typed, *own]
            self._note(pieces)
        return str(text)

    def printed(self, *values: object) -> Sequence[object]:
        """Is given the arguments of `print`, and hands them on."""
        if len(self._texts) < _MOST_TEXTS and all(map(_is_small, values)):
            self._note([piece for value in values for piece in (" ", *self._shown(value, str(value)))][1:])
        return values

    def take(self, output: str) -> list[list[Piece]]:
        """The pieces of each line of the output that has a noted number. Forgets all that was noted."""
        known = {_text(line).strip(): line for pieces in self._texts.values() for line in _lines(pieces)}
        known = {text: line for text, line in known.items() if any(isinstance(piece, dict) for piece in line)}
        self._texts, found = {}, []
        for line in output.splitlines()[:_MOST_LINES] if known else ():
            # A bare number could be in any line by chance.
            within = (text for text in known if text in line and (text == line.strip() or known[text][1:]))
            if text := max(within, key=len, default=""):
                before, _, after = line.partition(text)
                found.append([piece for piece in (before, *_stripped(known[text]), after) if piece])
        return found

    def _shown(self, value: object, text: str) -> list[Piece]:
        if not isinstance(value, dict | list | tuple):
            return self._pieces(value, text, "")
        pieces: list[Piece] = []
        for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
            start = f"{key!r}: " if isinstance(value, dict) else ""
            before, _, text = text.partition(start + repr(item))
            pieces += [before + start, *self._pieces(item, repr(item), "")]
        return [*pieces, text]

    def _pieces(self, value: object, text: str, spec: str) -> list[Piece]:
        if value is pd.NA or value is None:
            value = math.nan
        if not isinstance(value, int | float | Decimal | np.integer | np.floating) or isinstance(value, bool):
            return self._texts.get(text, [text])
        number = int(value) if isinstance(value, int | np.integer) else float(value)
        number *= 100 if spec.endswith("%") else 1
        is_formatted = bool(re.search(r"[.,defg%]", spec.removeprefix("%")))
        return [{"text": text, "value": number if abs(number) < 1e300 else None, "is_formatted": is_formatted}]

    def _note(self, pieces: list[Piece]) -> str:
        text = _text(pieces)
        if len(self._texts) < _MOST_TEXTS and len(text) < _LONGEST:
            self._texts[text] = [piece for piece in pieces if piece]
        return text


class _Fields(string.Formatter):
    def __init__(self) -> None:
        self.done: list[tuple[object, str, str]] = []

    def format_field(self, value: object, format_spec: str) -> str:
        self.done.append((value, text := format(value, format_spec), format_spec))
        return text


def noting(tree: ast.Module) -> ast.Module:
    """Makes the cell's f-strings, `format`s and `print`s go through the `Noted` in its namespace."""
    typed = {
        target.id
        for line in tree.body
        if isinstance(line, ast.Assign) and isinstance(line.value, ast.Constant)
        for target in line.targets
        if isinstance(target, ast.Name)
    }
    stores = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    _Noting({name for name in typed if stores.count(name) == 1}).visit(tree)
    return ast.fix_missing_locations(tree)


class _Noting(ast.NodeTransformer):
    def __init__(self, typed: set[str]) -> None:
        self._typed = typed
        """The variables that only hold a number which was typed in. That is part of the wording, and no result."""

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Lambda() | ast.ClassDef() | ast.MatchValue():
                return node
            case ast.JoinedStr() | ast.BinOp(op=ast.Add()) if parts := self._parts(node):
                return ast.copy_location(_call("join", *parts), node)
        match node := self.generic_visit(node):
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()) as template, attr="format")):
                return ast.copy_location(_call("format", template, *node.args, keywords=node.keywords), node)
            case ast.BinOp(left=ast.Constant(value=str()) as template, op=ast.Mod(), right=values):
                return ast.copy_location(_call("percent", template, values), node)
            case ast.Call(func=ast.Name(id="print")):
                shown = [_call("join", _as_text(one)) if self._is_typed(one) else one for one in node.args]
                node.args = [ast.Starred(_call("printed", *shown), ast.Load())]
        return node

    def _parts(self, node: ast.expr) -> list[ast.expr]:
        """The arguments for `join`. Empty for a sum that may not be one of texts."""
        match node:
            case ast.Constant(value=str()):
                return [node]
            case ast.JoinedStr(values=values):
                return [part for value in values for part in self._parts(value)]
            case ast.FormattedValue(value=value) if self._is_typed(value):
                return [ast.JoinedStr([node])]
            case ast.FormattedValue(value=value, conversion=conversion, format_spec=spec):
                return [_call("field", self.visit(value), ast.Constant(conversion), spec or ast.Constant(""))]
            case ast.Call(func=ast.Name(id="str"), args=[value], keywords=[]):
                return self._parts(ast.FormattedValue(value, ord("s")))
            case ast.BinOp(left=left, op=ast.Add(), right=right) if _is_text(node):
                return [*self._parts(left), *self._parts(right)]
        return []

    def _is_typed(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and node.id in self._typed)


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _is_text(left) and _is_text(right)
        case ast.Constant(value=str()) | ast.JoinedStr() | ast.Call(func=ast.Name(id="str"), args=[_], keywords=[]):
            return True
    return False


def _as_text(node: ast.expr) -> ast.expr:
    return ast.JoinedStr([ast.FormattedValue(node, ord("s"))])


def _call(method: str, *arguments: ast.expr, keywords: Iterable[ast.keyword] = ()) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(NAME, ast.Load()), method, ast.Load()), list(arguments), list(keywords))


def _is_small(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= _MOST_LINES and all(map(pd.api.types.is_scalar, items))
    return bool(pd.api.types.is_scalar(value))


def _text(pieces: Iterable[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)


def _lines(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    line: list[Piece] = []
    for piece in pieces:
        first, *others = piece.split("\n") if isinstance(piece, str) else [piece]
        line += [first] if first else []
        for other in others:
            yield line
            line = [other] if other else []
    yield line


def _stripped(line: Sequence[Piece]) -> list[Piece]:
    """Without the spaces at its ends, which may be a number's padding."""
    pieces = list(line)
    for end, strip in (0, str.lstrip), (-1, str.rstrip):
        while isinstance(piece := pieces[end], str) and not piece.strip():
            del pieces[end]
        pieces[end] = strip(piece) if isinstance(piece, str) else piece | {"text": strip(piece["text"])}
    return pieces
